//! Standard output and standard error, for a program whose loop must not wait for them.
//!
//! Both are written directly until [`detach`], so a short command loses nothing and keeps its order.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::signals;
use super::spool::Spool;

/// The longest list of games fits.
const OUTPUT_ROOM: usize = 64 << 20;
const LOG_ROOM: usize = 256 << 10;

static OUTPUT: OnceLock<Spool> = OnceLock::new();
/// Whether the command exists for its output, and so ends with it.
static OUTPUT_MATTERS: AtomicBool = AtomicBool::new(false);
static OUTPUT_FAILED: AtomicBool = AtomicBool::new(false);
static OUTPUT_ERROR: Mutex<Option<io::Error>> = Mutex::new(None);
static LOG: OnceLock<Spool> = OnceLock::new();
static DROPPED_LINES: AtomicU64 = AtomicU64::new(0);

/// From now on each stream is written by a thread of its own. Call it once.
pub(super) fn detach() -> io::Result<()> {
    let output = Spool::start("stdout", |piece| {
        let mut stdout = io::stdout().lock();
        stdout.write_all(piece).and_then(|()| stdout.flush()).unwrap_or_else(fail_output);
    })?;
    let mut told = 0;
    let log = Spool::start("stderr", move |line| {
        if io::stderr().write_all(line).is_err() {
            DROPPED_LINES.fetch_add(1, Relaxed);
        } else if dropped_log_lines() > told && LOG.get().is_some_and(has_caught_up) {
            let dropped = dropped_log_lines() - told;
            log::warn!("{dropped} log lines were dropped, as standard error did not take them");
            told += dropped;
        }
    })?;
    OUTPUT.get_or_init(|| output);
    LOG.get_or_init(|| log);
    Ok(())
}

pub(super) fn is_detached() -> bool {
    LOG.get().is_some()
}

/// Prints a line of progress. The command goes on whether or not anybody can read it.
pub fn report(line: impl Display) {
    print(format!("{line}\n").as_bytes());
}

/// Standard output, for a command that exists for it. If it fails, the command is stopped as if by
/// a signal, and [`finish_output`] has the error.
pub fn stdout() -> Stdout {
    OUTPUT_MATTERS.store(true, Relaxed);
    Stdout
}

pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        print(bytes);
        Ok(bytes.len())
    }

    /// In one piece, so that no log line lands within it.
    fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> io::Result<()> {
        self.write_all(text.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Waits for standard output to be read. After a signal, it does not wait for a stuck reader.
pub fn finish_output() -> io::Result<()> {
    OUTPUT.get().into_iter().for_each(|spool| spool.drain(signals::was_signalled));
    OUTPUT_ERROR.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
}

/// Standard error. Each write is one line, which is dropped and counted if it cannot wait.
pub(super) struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if !log(line, LOG_ROOM) {
            DROPPED_LINES.fetch_add(1, Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn dropped_log_lines() -> u64 {
    DROPPED_LINES.load(Relaxed)
}

/// Adds the program's error, which is never dropped, and waits as [`finish_output`] does.
pub fn finish_log(error: Option<impl Display>) {
    if let Some(error) = error {
        log(format!("error: {error}\n").as_bytes(), usize::MAX);
    }
    LOG.get().into_iter().for_each(|spool| spool.drain(signals::was_signalled));
}

fn print(bytes: &[u8]) {
    match OUTPUT.get() {
        // What follows a gap would mislead.
        _ if OUTPUT_FAILED.load(Relaxed) => {}
        None => io::stdout().write_all(bytes).unwrap_or_else(fail_output),
        Some(spool) if spool.push(bytes, OUTPUT_ROOM) => {}
        Some(_) => fail_output(io::Error::other(format!("{} MiB wait unread", OUTPUT_ROOM >> 20))),
    }
}

fn fail_output(why: io::Error) {
    if OUTPUT_FAILED.swap(true, Relaxed) {
        return;
    }
    if OUTPUT_MATTERS.load(Relaxed) {
        *OUTPUT_ERROR.lock().unwrap_or_else(PoisonError::into_inner) = Some(why);
        signals::stop();
    } else {
        log::warn!("cannot write to standard output: {why}; going on without it");
    }
}

fn log(line: &[u8], room: usize) -> bool {
    match LOG.get() {
        Some(spool) => spool.push(line, room),
        None => io::stderr().write_all(line).is_ok(),
    }
}

/// Until then, a line that tells of a gap would only start the next one.
fn has_caught_up(log: &Spool) -> bool {
    log.waiting() < LOG_ROOM / 2
}
