//! Which games the store is behind on.
//!
//! To its [`Saver`], which paces the saves, the whole registry is one record. Here a game is a bit,
//! so that a heartbeat costs no lookup and a million games no table.

use alloc::vec::Vec;

use super::renewals::Renewals;
use crate::engine::{Saver, Seed, Time};

/// The version of the records.
const FORMAT: u32 = 2;
/// The store holds at most so many renewals, or so many for each game if that is more. Hosts that
/// beat faster have their records rewritten instead.
const MAX_RENEWALS: (usize, usize) = (1 << 20, 8);

#[derive(Debug)]
pub(super) struct Unsaved {
    pub saver: Saver<()>,
    /// Whether the latest save is stored.
    pub is_stored: bool,
    /// The ids whose records it holds, until it is.
    pub sent: Vec<u32>,
    pub renewals: Renewals,
    pub backlog: Backlog,
}

/// What no save has taken yet. However long the store fails, it holds no more than the registry
/// and the store have games.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    changed: Slots,
    /// The games of which only the lifetime has.
    renewed: Slots,
    /// The games that the store may have.
    stored: Slots,
    /// The ids of such games that have left.
    gone: Vec<u32>,
}

impl Unsaved {
    pub fn new(seed: &Seed) -> Unsaved {
        let (sent, renewals, backlog) = Default::default();
        Unsaved { saver: Saver::new(FORMAT, seed), sent, is_stored: true, renewals, backlog }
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

    pub fn renewed(&mut self, now: Time, slot: u32) {
        if self.renewals.len() >= MAX_RENEWALS.0.max(MAX_RENEWALS.1 * self.backlog.stored.len) {
            self.changed(now, slot);
        } else if self.saver.is_on() {
            self.wake(now);
            self.backlog.renewed.insert(slot);
        }
    }

    pub fn removed(&mut self, now: Time, slot: u32, id: u32) {
        self.backlog.renewed.remove(slot);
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

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.saver.deadline(), self.sweep_at()])
    }

    /// Has the last renewals deleted once they have expired. Earlier ones go with other changes.
    pub fn sweep(&mut self, now: Time) {
        if self.sweep_at().is_some_and(|at| at <= now) {
            self.saver.changed(now, ());
        }
    }

    fn sweep_at(&self) -> Option<Time> {
        self.renewals.end().filter(|_| self.is_stored && !self.saver.is_pending(()))
    }

    fn wake(&mut self, now: Time) {
        if self.backlog.is_empty() {
            self.saver.changed(now, ());
        }
    }
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.changed.len == 0 && self.renewed.len == 0 && self.gone.is_empty()
    }

    /// The id of a game that has left.
    pub fn take_gone(&mut self) -> Option<u32> {
        self.gone.pop()
    }

    /// The slot of a game that has changed. Each has its turn, however often others change.
    pub fn take_changed(&mut self) -> Option<u32> {
        let slot = self.changed.take_next()?;
        self.renewed.remove(slot);
        self.stored.insert(slot);
        Some(slot)
    }

    pub fn take_renewed(&mut self) -> Option<u32> {
        self.renewed.take_next()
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
