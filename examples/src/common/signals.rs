//! Stopping cleanly at SIGINT, SIGTERM or SIGHUP.

use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use super::console;

/// The status of a program that a signal cut short.
const INTERRUPTED: i32 = 130;
/// The longest that a stop may take, whatever it waits for.
const LONGEST_STOP: Duration = Duration::from_secs(30);
/// Signals this close are one request: `timeout` sends each twice, as does a closing terminal.
const ECHO: Duration = Duration::from_secs(1);

type Stop = Box<dyn FnOnce() + Send>;

static STOP: Mutex<Option<Stop>> = Mutex::new(None);
static FIRST_SIGNAL: OnceLock<Instant> = OnceLock::new();

/// Has a signal call `stop`, in place of whatever was given before.
///
/// A program that can be asked to stop must be able to answer, so from here on nobody waits for
/// the [`console`].
pub fn on_signal(stop: impl FnOnce() + Send + 'static) {
    static INSTALL: Once = Once::new();
    *pending_stop() = Some(Box::new(stop));
    INSTALL.call_once(|| {
        if let Err(error) = console::detach() {
            log::warn!("output that nobody reads will hold this program up: {error}");
        }
        if let Err(error) = install() {
            log::warn!("a signal will not stop this program cleanly: {error}");
        }
    });
    if was_signalled() {
        self::stop();
    }
}

/// Asks the command to stop.
pub(super) fn stop() {
    let stop = pending_stop().take();
    stop.into_iter().for_each(|stop| stop());
}

pub(super) fn was_signalled() -> bool {
    FIRST_SIGNAL.get().is_some()
}

fn pending_stop() -> MutexGuard<'static, Option<Stop>> {
    STOP.lock().unwrap_or_else(PoisonError::into_inner)
}

fn handle(is_ctrl_c: bool) {
    match FIRST_SIGNAL.get() {
        // Only a person's second request gives up the last save.
        Some(first) if is_ctrl_c && first.elapsed() > ECHO => process::exit(INTERRUPTED),
        Some(_) => {}
        None => {
            FIRST_SIGNAL.get_or_init(Instant::now);
            stop();
            // Without the thread, a stop merely has no deadline.
            let _ = thread::Builder::new().name("deadline".into()).spawn(|| {
                thread::sleep(LONGEST_STOP);
                process::exit(INTERRUPTED)
            });
        }
    }
}

#[cfg(not(unix))]
fn install() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| handle(true))?)
}

#[cfg(unix)]
fn install() -> anyhow::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // `nohup` works by leaving SIGHUP ignored.
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    // SIGXFSZ would kill a server whose store or log reaches `ulimit -f`. Caught, the write fails.
    let caught = [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup);
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        signals.forever().filter(|&it| it != SIGXFSZ).for_each(|it| handle(it == SIGINT));
    })?;
    Ok(())
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and given no new action the call only fills in `old`.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut old) == 0
            && old.sa_sigaction == libc::SIG_IGN
    }
}
