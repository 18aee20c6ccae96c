//! Saving the heartbeats that change nothing but a lifetime.
//!
//! Rewriting a game's record for each would touch the store all over. So those of a save share one
//! new record, which is deleted once all that it says has expired.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use crate::engine::{RestoreError, Save, Time, WallClock};
use crate::ogc::wire::extended::append;

pub(super) const PREFIX: &str = "renewals ";
/// The most records that one save deletes.
const DELETED_AT_ONCE: usize = 256;

/// A game's id, and its expiry in milliseconds since the Unix epoch.
pub(super) type Renewal = (u32, u64);

#[derive(Debug, Default)]
pub(super) struct Renewals {
    /// Those that the store may have, oldest first.
    records: VecDeque<Record>,
    /// How many renewals they hold.
    len: usize,
    /// The newest one's value, until it is known to be stored.
    open: Vec<u8>,
    /// How many of the oldest the latest save deletes.
    deleted: usize,
    /// The latest expiry of them all.
    until: Time,
}

#[derive(Debug)]
struct Record {
    number: u64,
    len: usize,
    /// Its latest expiry.
    until: Time,
}

impl Renewals {
    pub fn len(&self) -> usize {
        self.len
    }

    /// When all the records will have expired, if there are any.
    pub fn end(&self) -> Option<Time> {
        (!self.records.is_empty()).then_some(self.until)
    }

    /// Reads the records of an earlier run, in order. No renewal can outlast `longest`.
    pub fn restore(
        &mut self,
        (key, mut value): (&[u8], &[u8]),
        (longest, clock): (Time, WallClock),
        mut renew: impl FnMut(Renewal),
    ) -> Result<(), RestoreError> {
        let digits = str::from_utf8(&key[PREFIX.len()..]).ok();
        let digits = digits.filter(|it| it.len() == 16 && it.bytes().all(|it| it.is_ascii_digit()));
        let number = digits.and_then(|digits| digits.parse().ok());
        let number = number.ok_or_else(|| RestoreError::damaged(key, "no such key"))?;
        let (mut len, mut latest) = (0, 0);
        while !value.is_empty() {
            let renewal: Renewal;
            (renewal, value) =
                postcard::take_from_bytes(value).map_err(|why| RestoreError::damaged(key, why))?;
            renew(renewal);
            (len, latest) = (len + 1, latest.max(renewal.1));
        }
        let until = clock.to_time(latest).min(longest);
        self.records.push_back(Record { number, len, until });
        (self.len, self.until) = (self.len + len, self.until.max(until));
        Ok(())
    }

    pub fn add(&mut self, id: u32, expires: Time, clock: WallClock) {
        if self.open.is_empty() {
            let number = self.records.back().map_or(0, |newest| newest.number + 1);
            self.records.push_back(Record { number, len: 0, until: expires });
        }
        let record = self.records.back_mut().expect("the open one is there");
        (record.len, record.until) = (record.len + 1, record.until.max(expires));
        (self.len, self.until) = (self.len + 1, self.until.max(expires));
        append(&(id, clock.to_millis(expires)), &mut self.open);
    }

    /// Puts what was added, again if need be, and deletes what has expired.
    pub fn write(&mut self, now: Time, save: &mut Save) {
        let closed = self.records.len() - usize::from(!self.open.is_empty());
        if let Some(Record { number, .. }) = self.records.get(closed) {
            save.put(format_args!("{PREFIX}{number:016}"), &self.open);
        }
        let oldest = self.records.iter().take(closed.min(DELETED_AT_ONCE));
        self.deleted = oldest.take_while(|record| record.until <= now).count();
        for Record { number, .. } in self.records.range(..self.deleted) {
            save.delete(format_args!("{PREFIX}{number:016}"));
        }
    }

    /// Notes that the latest save is stored.
    pub fn stored(&mut self) {
        self.open.clear();
        let deleted = self.records.drain(..core::mem::take(&mut self.deleted));
        self.len -= deleted.map(|record| record.len).sum::<usize>();
    }
}
