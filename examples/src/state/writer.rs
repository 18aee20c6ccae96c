//! The thread that writes a store, so that the loop never waits for the disk.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem};

use oudler_runtimes::proto::engine::{Receipt, Save};
use oudler_runtimes::proto::tarot::FinishedDeal;

use super::{Retention, Store, deals, wall_time};

/// How many records of deals may wait for a store that hangs or fails. Later ones are lost.
const MAX_WAITING_DEALS: usize = 8192;

type Finished = Vec<(Duration, FinishedDeal)>;
type Job = (Save, Finished);

/// A store's thread. Dropping it waits until all that it was given is written.
///
/// Its queue needs no limit of its own, as a machine has one save on its way at a time.
pub struct Writer {
    /// They go with the next save, which the server sends before it tells their results.
    finished: Finished,
    thread: Option<(Sender<Job>, JoinHandle<()>)>,
}

impl Writer {
    /// `answer` takes each receipt back to the machine. Only a tarot server has a `retention`.
    ///
    /// # Errors
    ///
    /// If the thread cannot be started.
    pub fn start(
        store: Store,
        retention: Option<Retention>,
        answer: impl Fn(Receipt) + Send + 'static,
    ) -> io::Result<Writer> {
        let (sender, queue) = mpsc::channel();
        let thread = thread::Builder::new().name("store".into());
        let thread = thread.spawn(move || write_all(store, retention, queue, answer))?;
        Ok(Writer { finished: Vec::new(), thread: Some((sender, thread)) })
    }

    /// Keeps a deal's record, with the next save.
    pub fn record(&mut self, deal: FinishedDeal) {
        if self.finished.len() < MAX_WAITING_DEALS {
            self.finished.push((wall_time(), deal));
        }
    }

    /// Queues a save, without waiting.
    pub fn save(&mut self, save: Save) {
        if let Some((sender, _)) = &self.thread {
            // With the thread gone no receipt comes, and the machine takes that for a failure.
            let _ = sender.send((save, mem::take(&mut self.finished)));
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            // A panic has already been printed.
            let _ = thread.join();
        }
    }
}

fn write_all(
    mut store: Store,
    retention: Option<Retention>,
    queue: Receiver<Job>,
    answer: impl Fn(Receipt),
) {
    let (path, mut waiting, mut failing) = (store.path().display().to_string(), Vec::new(), false);
    for (save, finished) in queue {
        waiting.extend(finished.into_iter().take(MAX_WAITING_DEALS - waiting.len()));
        let written = store.write(&save, |transaction| {
            retention.map_or(Ok(()), |retention| deals::write(transaction, &waiting, retention))
        });
        match (&written, failing) {
            (Err(why), false) => {
                log::error!("cannot save to {path}: {why}; serving on, and trying again")
            }
            (Ok(()), true) => log::warn!("saving to {path} again"),
            _ => {}
        }
        failing = written.is_err();
        if failing {
            answer(save.failed());
        } else {
            waiting.clear();
            answer(save.saved(wall_time()));
        }
    }
    if failing {
        log::error!("stopping with changes that could not be saved to {path}");
    }
}
