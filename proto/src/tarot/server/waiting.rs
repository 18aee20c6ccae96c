//! The tables that wait for their players, as records.
//!
//! Such a table has no timer and is in no list. Its record is in memory only until a store that
//! can be fetched from has it.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::net::IpAddr;

use tinyvec::TinyVec;

use crate::engine::{Claim, Holdings};
use crate::tarot::ServerConfig;
use crate::tarot::table::TableKey;
use crate::tarot::wire::Name;

/// About what a table costs besides its record.
const INDEX_BYTES: usize = 512;

#[derive(Debug, Default)]
pub(super) struct Waiting {
    tables: BTreeMap<ShortKey, Entry>,
    /// Each weighs 1.
    all: Holdings<ShortKey>,
    /// Each weighs its bytes.
    in_memory: Holdings<ShortKey>,
    /// Uses are counted and not timed, so that no clock can change which table is the oldest.
    last_use: u64,
    serial: u64,
}

#[derive(Debug)]
pub(super) struct Entry {
    /// A table that wakes and waits again has a new one.
    pub claim: Claim,
    pub record: Option<Box<[u8]>>,
}

/// A [`TableKey`] in a quarter of the room.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ShortKey(TinyVec<[u8; 20]>, u32);

impl From<TableKey> for ShortKey {
    fn from(key: TableKey) -> ShortKey {
        ShortKey(key.id.as_bytes().into(), key.namesake)
    }
}

impl From<&ShortKey> for TableKey {
    fn from(key: &ShortKey) -> TableKey {
        TableKey { id: Name::from_bytes(&key.0), namesake: key.1 }
    }
}

impl Waiting {
    pub fn len(&self) -> usize {
        self.tables.len()
    }

    /// A [`Claim::last_use`] that is later than any other.
    pub fn next_use(&mut self) -> u64 {
        self.last_use = self.last_use.saturating_add(1);
        self.last_use
    }

    pub fn get(&self, key: TableKey) -> Option<&Entry> {
        self.tables.get(&key.into())
    }

    /// The last to have been opened under `id`.
    pub fn latest(&self, id: Name) -> Option<TableKey> {
        let [first, last] = [0, u32::MAX].map(|number| ShortKey::from(TableKey::new(id, number)));
        self.tables.range(first..=last).next_back().map(|(key, _)| key.into())
    }

    pub fn insert(
        &mut self,
        key: TableKey,
        creator: Option<IpAddr>,
        last_use: u64,
        record: Option<&[u8]>,
    ) {
        (self.last_use, self.serial) = (self.last_use.max(last_use), self.serial + 1);
        let claim = Claim::new(creator, last_use, self.serial);
        let key = ShortKey::from(key);
        self.all.insert(claim, key.clone(), 1);
        if let Some(record) = record {
            self.in_memory.insert(claim, key.clone(), record.len() + INDEX_BYTES);
        }
        self.tables.insert(key, Entry { claim, record: record.map(Box::from) });
    }

    /// Leaves a table's record to the store.
    pub fn unload(&mut self, key: TableKey) {
        if let Some(entry) = self.tables.get_mut(&key.into())
            && let Some(record) = entry.record.take()
        {
            self.in_memory.remove(entry.claim, record.len() + INDEX_BYTES);
        }
    }

    pub fn remove(&mut self, key: TableKey) {
        self.unload(key);
        if let Some(entry) = self.tables.remove(&key.into()) {
            self.all.remove(entry.claim, 1);
        }
    }

    /// Removes one table, if a room has run out.
    pub fn evict(&mut self, config: &ServerConfig) -> Option<TableKey> {
        let rooms = [
            (&self.all, config.max_waiting, "max_waiting"),
            (&self.in_memory, config.waiting_memory, "waiting_memory"),
        ];
        let (room, _, limit) = rooms.into_iter().find(|(room, size, _)| room.total() > *size)?;
        let (claim, key) = room.first_to_go()?;
        let (holder, key) = (claim.holder(), TableKey::from(key));
        log::warn!("{limit} is reached: removed the table {}, the oldest of {holder}", key.id);
        self.remove(key);
        Some(key)
    }
}
