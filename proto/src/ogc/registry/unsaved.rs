//! Which games the store is behind on.
//!
//! To its [`Saver`], which paces the saves, the whole registry is one record. Here a game is a bit,
//! so that a change costs no lookup and a million games no table.

use alloc::vec::Vec;
use core::time::Duration;

use crate::engine::{Saver, Seed, Time};

/// The version of the records.
const FORMAT: u32 = 3;

#[derive(Debug)]
pub(super) struct Unsaved {
    pub saver: Saver<()>,
    /// Whether the latest save is stored.
    pub is_stored: bool,
    /// The ids whose records it holds, until it is.
    pub sent: Vec<u32>,
    /// The keys that only an earlier format had, until a save has deleted them.
    pub obsolete: Vec<Vec<u8>>,
    pub backlog: Backlog,
    pub uptime: Uptime,
}

/// The clock of the records: how long the registry has run, over all of its runs. Neither downtime
/// nor the wall clock moves it, so neither can end a game.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Uptime {
    pub started: Time,
    /// In milliseconds, at that start.
    pub before: u64,
}

/// What no save has taken yet. However long the store fails, it holds no more than the registry
/// and the store have games.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    changed: Slots,
    /// The games that the store may have.
    stored: Slots,
    /// The ids of such games that have left.
    gone: Vec<u32>,
}

impl Unsaved {
    pub fn new(seed: &Seed) -> Unsaved {
        let (sent, obsolete, backlog, uptime) = Default::default();
        let saver = Saver::new(FORMAT, seed);
        Unsaved { saver, sent, is_stored: true, obsolete, backlog, uptime }
    }

    /// Notes a game that was read from the store.
    pub fn restored(&mut self, slot: u32) {
        self.backlog.stored.insert(slot);
    }

    pub fn changed(&mut self, now: Time, slot: u32) {
        if self.saver.is_on() {
            self.wake(now);
            self.backlog.changed.insert(slot);
        }
    }

    pub fn removed(&mut self, now: Time, slot: u32, id: u32) {
        self.backlog.changed.remove(slot);
        if self.backlog.stored.remove(slot) {
            self.discard(now, id);
        }
    }

    /// Has a game's record deleted.
    pub fn discard(&mut self, now: Time, id: u32) {
        self.wake(now);
        self.backlog.gone.push(id);
    }

    /// Has the next save go out as soon as one can.
    pub fn hurry(&mut self, now: Time) {
        self.saver.changed(now, ());
        self.saver.hurry(now);
    }

    fn wake(&mut self, now: Time) {
        if self.backlog.is_empty() {
            self.saver.changed(now, ());
        }
    }
}

impl Uptime {
    pub fn millis_at(self, time: Time) -> u64 {
        self.before.saturating_add((time - self.started).as_millis() as u64)
    }

    pub fn time_at(self, millis: u64) -> Time {
        self.started + Duration::from_millis(millis.saturating_sub(self.before))
    }
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.changed.len == 0 && self.gone.is_empty()
    }

    /// The id of a game that has left.
    pub fn take_gone(&mut self) -> Option<u32> {
        self.gone.pop()
    }

    /// The slot of a game that has changed. Each has its turn, however often others change.
    pub fn take_changed(&mut self) -> Option<u32> {
        let slot = self.changed.take_next()?;
        self.stored.insert(slot);
        Some(slot)
    }
}

/// A set, as a bit for each slot.
#[derive(Debug, Default)]
struct Slots {
    words: Vec<u64>,
    len: usize,
    /// The word that is being taken from.
    cursor: usize,
}

impl Slots {
    fn insert(&mut self, slot: u32) {
        let (index, bit) = place(slot);
        if self.words.len() <= index {
            self.words.resize(index + 1, 0);
        }
        self.len += usize::from(self.words[index] & bit == 0);
        self.words[index] |= bit;
    }

    fn remove(&mut self, slot: u32) -> bool {
        let (index, bit) = place(slot);
        let word = self.words.get_mut(index).filter(|word| **word & bit != 0);
        self.len -= usize::from(word.is_some());
        word.map(|word| *word &= !bit).is_some()
    }

    fn take_next(&mut self) -> Option<u32> {
        let mut ring = (self.cursor..self.words.len()).chain(0..self.cursor);
        self.cursor = (self.len > 0).then(|| ring.find(|&index| self.words[index] != 0))??;
        let slot = self.cursor as u32 * u64::BITS + self.words[self.cursor].trailing_zeros();
        self.remove(slot);
        Some(slot)
    }
}

fn place(slot: u32) -> (usize, u64) {
    ((slot / u64::BITS) as usize, 1 << (slot % u64::BITS))
}
