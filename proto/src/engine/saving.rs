//! What passes between a machine and the store that lets it outlive its process.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;
use core::time::Duration;

use super::{Encode, Machine, Printable, Time};

/// A machine whose state can outlive it.
///
/// It saves nothing until it has been restored, from an empty [`Stored`] the first time. From then
/// on it emits each [`Save`] as an event, and takes the [`Receipt`] as a command. It keeps working
/// if saves fail or go unanswered. A [`Saver`](super::Saver) does the bookkeeping.
pub trait Restore: Machine<Command: From<Receipt>> {
    /// Takes up what an earlier run saved. Call it once, before any input.
    ///
    /// `wall` is the time since the Unix epoch at `now`, by which the downtime is known.
    ///
    /// # Errors
    ///
    /// If `stored` is damaged, or is of a later format. Drop the machine, and leave the store alone.
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError>;
}

/// Changes to a machine's records. A store applies saves in order, each one wholly or not at all.
#[derive(Clone, PartialEq, Eq)]
pub struct Save {
    number: u64,
    format: u32,
    bytes: Vec<u8>,
    /// Where each key ends, and its value unless it is deleted.
    ends: Vec<(usize, Option<usize>)>,
}

impl Save {
    /// A save with no change yet.
    pub fn new(number: u64, format: u32) -> Save {
        Save { number, format, bytes: Vec::new(), ends: Vec::new() }
    }

    /// Sets a record.
    pub fn put(&mut self, key: impl Encode, value: impl Encode) {
        key.encode(&mut self.bytes);
        let key_end = self.bytes.len();
        value.encode(&mut self.bytes);
        self.ends.push((key_end, Some(self.bytes.len())));
    }

    /// Removes a record, if there is one.
    pub fn delete(&mut self, key: impl Encode) {
        key.encode(&mut self.bytes);
        self.ends.push((self.bytes.len(), None));
    }

    /// Its place among this run's saves, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The version of the records' format, to be kept with them as [`Stored::format`].
    pub fn format(&self) -> u32 {
        self.format
    }

    /// The bytes of its keys and values.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Each key in order, with its new value or none if it is deleted.
    pub fn changes(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        self.ends.iter().scan(0, |start, &(key_end, value_end)| {
            let key = &self.bytes[*start..key_end];
            *start = value_end.unwrap_or(key_end);
            Some((key, value_end.map(|end| &self.bytes[key_end..end])))
        })
    }

    /// The answer once it is safely stored. `wall` is the time since the Unix epoch, with which
    /// the machine follows a clock that has been set.
    pub fn saved(&self, wall: Duration) -> Receipt {
        Receipt { number: self.number, saved_at: Some(wall) }
    }

    /// The answer if it could not be stored. The machine tries again later.
    pub fn failed(&self) -> Receipt {
        Receipt { number: self.number, saved_at: None }
    }
}

/// Records hold secrets, which must not reach a log.
impl core::fmt::Debug for Save {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Save({}, {} changes)", self.number, self.ends.len())
    }
}

/// A store's answer to a [`Save`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// The save's [number](Save::number).
    pub number: u64,
    /// When it was stored, since the Unix epoch. None if it failed.
    pub saved_at: Option<Duration>,
}

/// All that a machine has saved. With [`apply`](Self::apply), it is a store in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stored {
    /// The format of the last save, or 0 if there was none.
    pub format: u32,
    /// The values, by key.
    pub records: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Stored {
    /// Makes a save's changes.
    pub fn apply(&mut self, save: &Save) {
        self.format = save.format;
        for (key, value) in save.changes() {
            match value {
                Some(value) => self.records.insert(key.to_vec(), value.to_vec()),
                None => self.records.remove(key),
            };
        }
    }
}

/// Why a machine could not be restored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestoreError {
    /// A later version wrote the records.
    #[error("it has format {found}, and this version reads up to {known}")]
    Newer {
        /// The store's format.
        found: u32,
        /// The machine's.
        known: u32,
    },
    /// A record makes no sense.
    #[error("its record {} is damaged: {why}", Printable(.key))]
    Damaged {
        /// The record's key.
        key: Vec<u8>,
        /// What is wrong with it.
        why: String,
    },
}

impl RestoreError {
    /// Says what is wrong with a record.
    pub fn damaged(key: &[u8], why: impl Display) -> RestoreError {
        RestoreError::Damaged { key: key.to_vec(), why: why.to_string() }
    }
}
