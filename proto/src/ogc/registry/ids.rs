//! Giving ids that no crash makes the registry give again.
//!
//! Ids are leased: each save reserves some ahead, and the next run starts past them. So a crash
//! skips ids, and repeats none, though the games of its last moments are lost.

use rand::RngExt;

use crate::engine::{Receipt, Seed};

pub(super) const MAX_ID: u32 = i32::MAX as u32;
const LEASED: u64 = 1 << 16;

#[derive(Debug)]
pub(super) struct Ids {
    /// How many have been given or skipped, counting on past each wrap.
    used: u64,
    /// How far the store's count reaches.
    saved: u64,
    /// The latest save, and its count.
    sent: (u64, u64),
    /// How far past `used` the next id lies that is given without a lease.
    detour: u64,
}

impl Ids {
    /// Ids that need no lease, until they are [restored](Self::restore).
    pub fn new(first: u32, seed: &Seed) -> Ids {
        let quarter = u64::from(MAX_ID / 4);
        let detour = seed.derive("ids").random().random_range(quarter..3 * quarter);
        let used = u64::from(first.clamp(1, MAX_ID) - 1);
        Ids { used, saved: u64::MAX, sent: (0, u64::MAX), detour }
    }

    /// Goes on from the store's count, if it has one.
    pub fn restore(&mut self, count: Option<u64>) {
        self.used = count.map_or(self.used, |count| count.min(u64::MAX / 2));
        (self.saved, self.sent) = (self.used, (0, self.used));
    }

    /// The next id, which a game of an earlier time may still have.
    ///
    /// When the lease has run out and the store cannot renew it, the next run will count on from
    /// here. Ids then come from a far part of the range, which each run picks at random.
    pub fn take(&mut self, store_fails: bool) -> u32 {
        let count = if store_fails && self.used >= self.saved {
            self.detour += 1;
            self.used + self.detour
        } else {
            self.used += 1;
            self.used - 1
        };
        (count % u64::from(MAX_ID)) as u32 + 1
    }

    /// Whether one is in use that a crash would give out again.
    pub fn is_overdrawn(&self) -> bool {
        self.used > self.saved
    }

    /// Whether it is time for a save to reserve more.
    pub fn is_short(&self) -> bool {
        self.used + LEASED / 2 > self.sent.1
    }

    /// The count for the save of that number to hold. The last of a run reserves nothing.
    pub fn reserve(&mut self, save: u64, is_last: bool) -> u64 {
        self.sent = (save, self.used + if is_last { 0 } else { LEASED });
        self.sent.1
    }

    /// Takes the store's answer, and says whether the latest save is now stored.
    pub fn answered(&mut self, receipt: Receipt) -> bool {
        let is_stored = receipt.number == self.sent.0 && receipt.saved_at.is_some();
        if is_stored {
            self.saved = self.sent.1;
        }
        is_stored
    }
}
