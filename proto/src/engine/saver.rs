//! When to save what: the bookkeeping of a machine that implements [`Restore`](super::Restore).

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::hash::Hash;
use core::time::Duration;

use super::{KeyedMap, Receipt, RestoreError, Save, Seed, Stored, Time};

/// How long a change waits for others. With the write, that stays within a second.
const DELAY: Duration = Duration::from_millis(400);
/// The store counts as failing after so many waits, each from the end of the last. So a pause of
/// the whole process, or a jump of its clock, uses up only one.
const PATIENCE: u8 = 5;
const WAIT: Duration = Duration::from_secs(1);
/// The wait after a failure.
const RETRY: Duration = Duration::from_secs(2);
/// A save stops growing here, so that writing it holds up no turn of the loop.
const FULL_SAVE: usize = 512 << 10;
/// Even a removal is work, so each record counts as at least so many bytes of that.
const LEAST_RECORD: usize = 256;

/// Knows which records, named by `K`, have changed, and keeps one [`Save`] on its way at a time.
///
/// Until it is [started](Self::start) it does nothing, at no cost. However long the store fails,
/// it holds no more keys than the machine and the store have records.
///
/// ```
/// use core::time::Duration;
/// use oudler_proto::engine::{Saver, Seed, Stored, Time};
///
/// let (mut store, wall) = (Stored::default(), Duration::from_secs(1_800_000_000));
/// let mut saver = Saver::new(1, &Seed::from_number(1));
/// saver.start(Time::ZERO, wall, &store)?;
///
/// saver.changed(Time::ZERO, 7);
/// let now = saver.deadline().unwrap();
/// let save = saver.poll(now, |id, save| save.put(format_args!("game {id}"), "open")).unwrap();
/// store.apply(&save);
/// saver.answered(now, save.saved(wall));
/// assert!(!saver.is_pending(7) && saver.deadline().is_none());
/// assert_eq!(store.records[&b"game 7"[..]], b"open");
/// # Ok::<(), oudler_proto::engine::RestoreError>(())
/// ```
#[derive(Debug)]
pub struct Saver<K> {
    format: u32,
    /// A moment on both clocks. None until started.
    clocks: Option<(Time, Duration)>,
    marks: KeyedMap<K, Mark>,
    /// Changed records, oldest first. An entry whose mark is not `changed` is skipped.
    queue: VecDeque<(Checkpoint, K)>,
    /// The latest change to be queued, to be sent and to be saved.
    queued_to: Checkpoint,
    sent_to: Checkpoint,
    saved_to: Checkpoint,
    due: Option<Time>,
    /// The records of the save that is on its way, or that failed.
    sent: Vec<K>,
    /// While it is on its way: when the present wait for it ends, and how many have.
    awaited: Option<(Time, u8)>,
    number: u64,
    failing: bool,
}

/// All the changes up to some moment. See [`Saver::hurry`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Checkpoint(u64);

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    changed: bool,
    sent: bool,
    /// Whether the store may have it.
    stored: bool,
    removed: bool,
}

impl<K: Copy + Eq + Hash> Saver<K> {
    /// A saver for records of version `format`, counted from 1.
    pub fn new(format: u32, seed: &Seed) -> Self {
        Saver {
            format,
            clocks: None,
            marks: KeyedMap::with_hasher(seed.hasher()),
            queue: VecDeque::new(),
            queued_to: Checkpoint(0),
            sent_to: Checkpoint(0),
            saved_to: Checkpoint(0),
            due: None,
            sent: Vec::new(),
            awaited: None,
            number: 0,
            failing: false,
        }
    }

    /// Turns saving on. Call [`restored`](Self::restored) next for each record that is read.
    ///
    /// # Errors
    ///
    /// If `stored` is of a later format.
    pub fn start(
        &mut self,
        now: Time,
        wall: Duration,
        stored: &Stored,
    ) -> Result<(), RestoreError> {
        if stored.format > self.format {
            return Err(RestoreError::Newer { found: stored.format, known: self.format });
        }
        self.clocks = Some((now, wall));
        Ok(())
    }

    /// Notes a record that the store has, even one that is to be removed at once.
    pub fn restored(&mut self, key: K) {
        if self.is_on() {
            self.marks.entry(key).or_default().stored = true;
        }
    }

    /// Stops keeping track of a record that is saved, and returns whether it is. Call
    /// [`restored`](Self::restored) before it is changed or removed.
    pub fn forget(&mut self, key: K) -> bool {
        !self.is_pending(key) && self.marks.remove(&key).is_some()
    }

    /// Notes that a record is new or has changed.
    pub fn changed(&mut self, now: Time, key: K) {
        if self.is_on() {
            self.enqueue(now, key).removed = false;
        }
    }

    /// Notes that a record is gone.
    pub fn removed(&mut self, now: Time, key: K) {
        if self.marks.get(&key).is_some_and(|mark| mark.stored) {
            self.enqueue(now, key).removed = true;
        } else if self.marks.remove(&key).is_some() && self.queue.len() > 2 * self.marks.len() {
            // Each record keeps its first entry only.
            let marks = &mut self.marks;
            self.queue.retain(|(_, key)| {
                marks.get_mut(key).is_some_and(|mark| core::mem::take(&mut mark.changed))
            });
            self.queue.iter().for_each(|&(_, key)| marks.entry(key).or_default().changed = true);
        }
    }

    /// Saves what has changed without delay, as somebody waits for it: until the checkpoint
    /// [is saved](Self::has_saved).
    pub fn hurry(&mut self, now: Time) -> Checkpoint {
        if !self.failing {
            self.due = self.due.map(|due| due.min(now));
        }
        self.queued_to
    }

    /// When to [`poll`](Self::poll).
    pub fn deadline(&self) -> Option<Time> {
        match self.awaited {
            Some((until, _)) => (!self.failing).then_some(until),
            None => self.due,
        }
    }

    /// The save to emit, if one is due. `write` puts or deletes a record, as it now stands.
    pub fn poll(&mut self, now: Time, write: impl FnMut(K, &mut Save)) -> Option<Save> {
        self.deadline().filter(|&deadline| deadline <= now)?;
        if let Some((until, waits)) = &mut self.awaited {
            (*until, *waits) = (now + WAIT, *waits + 1);
            self.failing = *waits >= PATIENCE;
            return None;
        }
        // What failed is tried alone, so that the keys which the store may have do not pile up.
        let room = if self.sent.is_empty() { FULL_SAVE } else { 0 };
        self.gather(now, room, write)
    }

    /// All that is not known to be saved, to emit at [`Stop`](super::Input::Stop).
    pub fn finish(&mut self, now: Time, write: impl FnMut(K, &mut Save)) -> Option<Save> {
        self.gather(now, usize::MAX, write)
    }

    /// Takes the store's answer.
    pub fn answered(&mut self, now: Time, receipt: Receipt) {
        if receipt.number != self.number || self.awaited.take().is_none() {
            return;
        }
        self.failing = receipt.saved_at.is_none();
        let Some(wall) = receipt.saved_at else {
            self.due = Some(now + RETRY);
            return;
        };
        (self.clocks, self.saved_to) = (Some((now, wall)), self.sent_to);
        for key in self.sent.drain(..) {
            let mark = self.marks.entry(key).or_default();
            mark.sent = false;
            if mark.removed && !mark.changed {
                self.marks.remove(&key);
            }
        }
    }

    /// Whether it has been started.
    pub fn is_on(&self) -> bool {
        self.clocks.is_some()
    }

    /// Whether the last save failed, or is long overdue. Nobody should be kept waiting meanwhile.
    pub fn is_failing(&self) -> bool {
        self.failing
    }

    /// Whether a record has a change that is not known to be saved.
    pub fn is_pending(&self, key: K) -> bool {
        self.marks.get(&key).is_some_and(|mark| mark.changed || mark.sent)
    }

    /// Whether every change up to `checkpoint` is saved.
    pub fn has_saved(&self, checkpoint: Checkpoint) -> bool {
        checkpoint <= self.saved_to
    }

    /// Converts between the machine's time and the time that records hold.
    pub fn wall_clock(&self) -> WallClock {
        let (at, wall) = self.clocks.unwrap_or_default();
        WallClock { origin: wall.saturating_sub(at - Time::ZERO) }
    }

    fn enqueue(&mut self, now: Time, key: K) -> &mut Mark {
        let mark = self.marks.entry(key).or_default();
        if !core::mem::replace(&mut mark.changed, true) {
            self.queued_to.0 += 1;
            self.queue.push_back((self.queued_to, key));
            self.due.get_or_insert(now + DELAY);
        }
        mark
    }

    fn gather(
        &mut self,
        now: Time,
        room: usize,
        mut write: impl FnMut(K, &mut Save),
    ) -> Option<Save> {
        let mut save = Save::new(self.number + 1, self.format);
        self.sent.iter().for_each(|&key| write(key, &mut save));
        while save.size().max(self.sent.len() * LEAST_RECORD) < room
            && let Some((_, key)) = self.queue.pop_front()
        {
            let Some(mark) = self.marks.get_mut(&key).filter(|mark| mark.changed) else { continue };
            (mark.changed, mark.stored) = (false, true);
            if !core::mem::replace(&mut mark.sent, true) {
                self.sent.push(key);
                write(key, &mut save);
            }
        }
        self.due = (!self.queue.is_empty()).then_some(now);
        self.sent_to =
            self.queue.front().map_or(self.queued_to, |(next, _)| Checkpoint(next.0 - 1));
        if self.sent.is_empty() {
            self.saved_to = self.sent_to;
            return None;
        }
        (self.number, self.awaited) = (save.number(), Some((now + WAIT, 0)));
        Some(save)
    }
}

/// Relates a machine's [`Time`] to milliseconds since the Unix epoch, which outlive it.
///
/// Store deadlines rather than past moments, as no `Time` is earlier than this run.
#[derive(Clone, Copy, Debug)]
pub struct WallClock {
    origin: Duration,
}

impl WallClock {
    /// A moment, as a record holds it.
    pub fn to_millis(self, time: Time) -> u64 {
        u64::try_from(self.origin.saturating_add(time - Time::ZERO).as_millis()).unwrap_or(u64::MAX)
    }

    /// A stored moment, or [`Time::ZERO`] for one before this run. The clock may have been set back
    /// since, so cap a deadline at the longest that it can be.
    pub fn to_time(self, millis: u64) -> Time {
        Time::from(Duration::from_millis(millis).saturating_sub(self.origin))
    }
}
