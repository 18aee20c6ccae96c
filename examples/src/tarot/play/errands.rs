//! A thread that writes a file, so that a slow disk holds up no game.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::{io, panic};

/// Its queue needs no limit, as it fills only as fast as one person plays.
pub struct Errands<T, R>(Sender<T>, JoinHandle<R>);

impl<T: Send + 'static, R: Send + 'static> Errands<T, R> {
    pub fn start(
        name: &str,
        work: impl FnOnce(Receiver<T>) -> R + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, queue) = mpsc::channel();
        Ok(Errands(sender, thread::Builder::new().name(name.into()).spawn(|| work(queue))?))
    }

    pub fn send(&self, errand: T) {
        // A thread that has given up says why at the finish.
        let _ = self.0.send(errand);
    }

    /// Waits until all are done.
    pub fn finish(self) -> R {
        drop(self.0);
        self.1.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}
