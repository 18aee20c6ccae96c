//! Output that waits in memory for a thread of its own, so that no writer waits for its reader.

use std::io;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// How long a reader may take nothing before it counts as stuck.
const STALL: Duration = Duration::from_secs(1);

pub struct Spool {
    queue: Sender<Vec<u8>>,
    waiting: Arc<Waiting>,
}

/// The bytes that are queued or being written.
#[derive(Default)]
struct Waiting {
    bytes: Mutex<usize>,
    shrunk: Condvar,
}

impl Spool {
    /// Starts the thread, which gives each piece to `write` in order.
    pub fn start(name: &str, mut write: impl FnMut(&[u8]) + Send + 'static) -> io::Result<Spool> {
        let ((queue, pieces), waiting) = (mpsc::channel::<Vec<u8>>(), Arc::<Waiting>::default());
        let shared = Arc::clone(&waiting);
        thread::Builder::new().name(name.into()).spawn(move || {
            for piece in pieces {
                write(&piece);
                *shared.bytes() -= piece.len();
                shared.shrunk.notify_all();
            }
        })?;
        Ok(Spool { queue, waiting })
    }

    /// Queues a piece, or returns `false` if `room` bytes already wait.
    pub fn push(&self, piece: &[u8], room: usize) -> bool {
        let mut bytes = self.waiting.bytes();
        let is_queued = *bytes < room && self.queue.send(piece.into()).is_ok();
        if is_queued {
            *bytes += piece.len();
        }
        is_queued
    }

    /// How many bytes wait.
    pub fn waiting(&self) -> usize {
        *self.waiting.bytes()
    }

    /// Waits until all is written, or until the reader is stuck and `is_urgent` says so.
    pub fn drain(&self, is_urgent: impl Fn() -> bool) {
        let mut bytes = self.waiting.bytes();
        while *bytes > 0 {
            let woken = self.waiting.shrunk.wait_timeout(bytes, STALL);
            let (left, wait) = woken.unwrap_or_else(PoisonError::into_inner);
            if wait.timed_out() && is_urgent() {
                return;
            }
            bytes = left;
        }
    }
}

impl Waiting {
    fn bytes(&self) -> MutexGuard<'_, usize> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
