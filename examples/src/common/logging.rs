//! Logs that no peer can flood or forge, and that hold up no loop.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use log::{Level, Log, Metadata, Record};
use oudler_runtimes::proto::engine::{Bucket, Printable, Rate, Time};

use super::console;

/// For each place in the code, so that a flood of one kind hides no other.
const LINES: Rate = Rate::new(20, 1);

/// Sends logs to standard error, at `level` unless `RUST_LOG` says otherwise.
pub fn start_logging(level: &str) {
    let env = env_logger::Env::default().default_filter_or(level);
    let inner = env_logger::Builder::new()
        .target(env_logger::Target::Pipe(Box::new(console::Log)))
        .write_style(anstream::AutoStream::choice(&std::io::stderr()).into())
        .parse_env(env)
        .build();
    log::set_max_level(inner.filter());
    let logger = Limited { inner, start: Instant::now(), places: Mutex::default() };
    log::set_boxed_logger(Box::new(logger)).expect("logging starts once");
}

type FileAndLine = (Option<&'static str>, Option<u32>);

struct Limited {
    inner: env_logger::Logger,
    start: Instant,
    places: Mutex<BTreeMap<FileAndLine, Place>>,
}

#[derive(Default)]
struct Place {
    bucket: Bucket,
    skipped: u64,
}

impl Limited {
    /// How many lines like this were skipped since the last, or `None` to skip this one too.
    fn admit(&self, record: &Record<'_>) -> Option<u64> {
        // Whoever asks for debug lines wants them all, and a short command has only so many.
        if record.level() > Level::Info || !console::is_detached() {
            return Some(0);
        }
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        let place = places.entry((record.file_static(), record.line())).or_default();
        if place.bucket.take(Time::from(self.start.elapsed()), LINES, 1) {
            return Some(std::mem::take(&mut place.skipped));
        }
        place.skipped += 1;
        None
    }
}

impl Log for Limited {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        self.inner.enabled(metadata)
    }

    fn log(&self, record: &Record<'_>) {
        let Some(skipped) = self.inner.matches(record).then(|| self.admit(record)).flatten() else {
            return;
        };
        let mut text = Printable(record.args().to_string()).to_string();
        if skipped > 0 {
            text += &format!(" ({skipped} more like this were not logged)");
        }
        let args = format_args!("{text}");
        self.inner.log(&Record::builder().metadata(record.metadata().clone()).args(args).build());
    }

    fn flush(&self) {
        self.inner.flush();
    }
}
