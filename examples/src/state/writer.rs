//! The thread that writes and reads a store, so that the loop never waits for the disk.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use anyhow::{Context, anyhow};
use oudler_runtimes::proto::engine::{Receipt, Save};
use oudler_runtimes::proto::tarot::{Fetch, FinishedDeal, ServerCommand};
use redb::WriteTransaction;

use super::archive::{Archive, Retention};
use super::backlog::Backlog;
use super::clock::Reading;
use super::store::{self, Store};

/// How often a store that nobody writes to looks after its file and its limits.
const UPKEEP: Duration = Duration::from_secs(10);
/// How long a stop waits for the disk.
const PATIENCE: Duration = Duration::from_secs(20);
/// More than a server has clients. Only a disk that hangs lets so many wait.
const MAX_FETCHES: usize = 32_768;

/// A store's thread. [`close`](Self::close) it to know that all is written.
///
/// A machine has one save on its way at a time, so only fetches need a limit in its queue.
pub struct Writer {
    /// They go with the next save, which the server sends before it tells their results.
    finished: Backlog,
    jobs: Sender<Job>,
    /// Each fetch in the queue holds a clone.
    fetches: Arc<()>,
    failing: Arc<AtomicBool>,
    path: PathBuf,
    outcome: Receiver<anyhow::Result<()>>,
}

/// A store's thread, at its last writes.
#[must_use]
pub struct Closing {
    path: PathBuf,
    outcome: Receiver<anyhow::Result<()>>,
    deadline: Instant,
}

enum Job {
    Save(Save, Backlog),
    Fetch(Fetch, Box<dyn FnOnce(ServerCommand) + Send>),
    Close(Backlog),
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
        let ((jobs, queue), (done, outcome)) = (mpsc::channel(), mpsc::channel());
        let path = store.path().to_owned();
        let archive = retention.map(|retention| Archive::new(retention, Reading::now()));
        let (waiting, failing) = (Backlog::default(), Arc::<AtomicBool>::default());
        let worker = Worker { store, archive, waiting, unsaved: None, failing: failing.clone() };
        let thread = thread::Builder::new().name("store".into());
        thread.spawn(move || done.send(worker.run(&queue, answer)))?;
        Ok(Writer {
            finished: Backlog::default(),
            jobs,
            fetches: Arc::new(()),
            failing,
            path,
            outcome,
        })
    }

    /// Whether its last write or upkeep failed. A machine with nothing to save does not know.
    pub fn is_failing(&self) -> bool {
        self.failing.load(Relaxed)
    }

    /// Keeps a deal's record, with the next save.
    pub fn record(&mut self, deal: FinishedDeal) {
        self.finished.push(Instant::now(), deal);
    }

    /// Queues a save, without waiting.
    pub fn save(&mut self, save: Save) {
        // With the thread gone no receipt comes, and the machine takes that for a failure.
        let _ = self.jobs.send(Job::Save(save, mem::take(&mut self.finished)));
    }

    /// Queues the reading of a record, without waiting.
    pub fn fetch(&self, fetch: Fetch, answer: impl FnOnce(ServerCommand) + Send + 'static) {
        if Arc::strong_count(&self.fetches) > MAX_FETCHES {
            return answer(fetch.failed());
        }
        let counted = self.fetches.clone();
        let answer = move |outcome| {
            drop(counted);
            answer(outcome);
        };
        let _ = self.jobs.send(Job::Fetch(fetch, Box::new(answer)));
    }

    /// Has what is queued written, and the store closed, without waiting.
    pub fn close(self) -> Closing {
        let _ = self.jobs.send(Job::Close(self.finished));
        Closing { path: self.path, outcome: self.outcome, deadline: Instant::now() + PATIENCE }
    }
}

impl Closing {
    /// Waits until the store is closed.
    ///
    /// # Errors
    ///
    /// If something is not on disk, or the disk hangs.
    pub fn wait(self) -> anyhow::Result<()> {
        let outcome = self.outcome.recv_timeout(self.deadline - Instant::now());
        let outcome = outcome.unwrap_or_else(|why| match why {
            RecvTimeoutError::Timeout => Err(anyhow!("the disk has not answered in {PATIENCE:?}")),
            RecvTimeoutError::Disconnected => Err(anyhow!("the thread that saves has failed")),
        });
        outcome.with_context(|| format!("stopped with changes unsaved to {}", self.path.display()))
    }
}

struct Worker {
    store: Store,
    archive: Option<Archive>,
    waiting: Backlog,
    /// The last save, if it failed. The machine's next one has all of its records too.
    unsaved: Option<Save>,
    failing: Arc<AtomicBool>,
}

impl Worker {
    fn run(mut self, queue: &Receiver<Job>, answer: impl Fn(Receipt)) -> anyhow::Result<()> {
        let mut tended_at = Instant::now();
        loop {
            let job = queue.recv_timeout(UPKEEP.saturating_sub(tended_at.elapsed()));
            // A write looks after the store too, and a read does not.
            if !matches!(job, Ok(Job::Fetch(..))) {
                tended_at = Instant::now();
            }
            match job {
                Ok(Job::Save(save, finished)) => {
                    self.waiting.append(finished);
                    let written = self.write(Some(&save));
                    self.note(&written);
                    answer(
                        written
                            .as_ref()
                            .map_or(save.failed(), |()| save.saved(Reading::now().wall)),
                    );
                    self.unsaved = written.is_err().then_some(save);
                }
                Ok(Job::Fetch(fetch, answer)) => match self.store.get(fetch.key()) {
                    Ok(record) => answer(fetch.found(record)),
                    Err(why) => {
                        log::error!(
                            "cannot read a table from {}: {why}",
                            self.store.path().display()
                        );
                        answer(fetch.failed());
                    }
                },
                Ok(Job::Close(finished)) => return self.close(finished),
                Err(RecvTimeoutError::Disconnected) => return self.close(Backlog::default()),
                // The machine is about to try again.
                Err(RecvTimeoutError::Timeout) if self.unsaved.is_some() => {}
                Err(RecvTimeoutError::Timeout) => {
                    let kept = self.idle();
                    self.note(&kept);
                }
            }
        }
    }

    fn write(&mut self, save: Option<&Save>) -> anyhow::Result<()> {
        let apply = |it: &WriteTransaction| save.map_or(Ok(()), |save| store::apply(it, save));
        match &mut self.archive {
            Some(archive) => {
                archive.write(&mut self.store, Reading::now(), &self.waiting, apply)?
            }
            None => self.store.write(apply)?,
        }
        let lost = mem::take(&mut self.waiting).lost();
        if lost > 0 {
            log::error!("the records of {lost} deals were lost while saves failed");
        }
        Ok(())
    }

    fn idle(&mut self) -> anyhow::Result<()> {
        self.store.keep_in_place()?;
        self.archive.as_mut().map_or(Ok(()), |it| it.idle(&mut self.store, Reading::now()))
    }

    fn note(&self, outcome: &anyhow::Result<()>) {
        let path = self.store.path().display();
        match (outcome, self.failing.swap(outcome.is_err(), Relaxed)) {
            (Err(why), false) => {
                log::error!("cannot save to {path}: {why}; serving on, and trying again")
            }
            (Ok(()), true) => log::warn!("saving to {path} again"),
            _ => {}
        }
    }

    fn close(mut self, finished: Backlog) -> anyhow::Result<()> {
        self.waiting.append(finished);
        let deals = self.waiting.iter().len() as u64 + self.waiting.lost();
        let closed = match self.unsaved.take() {
            None if deals == 0 => self.store.keep_in_place(),
            save => self.write(save.as_ref()),
        };
        self.archive.iter_mut().for_each(|archive| archive.report(Instant::now()));
        match deals {
            0 => closed,
            1 => closed.context("the record of one deal is lost"),
            _ => closed.with_context(|| format!("the records of {deals} deals are lost")),
        }
    }
}
