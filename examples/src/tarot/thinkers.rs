//! The threads on which a server's bots think.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::{io, thread};

use oudler_runtimes::proto::tarot::{ServerCommand, Thought};

/// A pool of threads. They end when it is dropped.
///
/// Its queue needs no limit of its own, as the server asks for only so many thoughts at once.
pub struct Thinkers(mpsc::Sender<Thought>);

impl Thinkers {
    /// One for each core but the loop's. The server is to be told the same number.
    pub fn default_count() -> usize {
        thread::available_parallelism().map_or(1, NonZeroUsize::get).saturating_sub(1).max(1)
    }

    /// Starts `count` threads, which give each answer to `send`.
    pub fn start(
        count: usize,
        send: impl Fn(ServerCommand) + Clone + Send + 'static,
    ) -> io::Result<Thinkers> {
        let (sender, queue) = mpsc::channel::<Thought>();
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..count {
            let (queue, send) = (Arc::clone(&queue), send.clone());
            let next = move || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
            thread::Builder::new().name("thinker".into()).spawn(move || {
                std::iter::from_fn(next).for_each(|thought| send(thought.think()));
            })?;
        }
        Ok(Thinkers(sender))
    }

    /// Queues a thought, without waiting.
    pub fn think(&self, thought: Thought) {
        // With no thread left, the server's own cheap bot plays.
        let _ = self.0.send(thought);
    }
}
