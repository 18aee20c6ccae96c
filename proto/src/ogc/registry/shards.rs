//! Hash tables that grow a little at a time.
//!
//! A table that is full moves all of its entries at once, which among a million holds up the loop
//! for tens of milliseconds. So each of these is many small ones.

use alloc::boxed::Box;
use core::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::engine::KeyedHasher;

pub(super) const SHARDS: usize = 256;

#[derive(Debug)]
pub(super) struct Shards<T>(Box<[HashTable<T>; SHARDS]>);

impl<T> Shards<T> {
    pub fn new() -> Self {
        Shards(Box::new([const { HashTable::new() }; SHARDS]))
    }

    pub fn find(&self, hash: u64, is_it: impl FnMut(&T) -> bool) -> Option<&T> {
        self.0[shard_of(hash)].find(hash, is_it)
    }

    /// All that have this hash, and perhaps some others.
    pub fn candidates(&self, hash: u64) -> impl Iterator<Item = &T> {
        self.0[shard_of(hash)].iter_hash(hash)
    }

    /// Adds what is not there yet.
    pub fn insert(&mut self, hash: u64, value: T, rehash: impl Fn(&T) -> u64) {
        self.0[shard_of(hash)].insert_unique(hash, value, rehash);
    }

    pub fn remove(&mut self, hash: u64, is_it: impl FnMut(&T) -> bool) -> Option<T> {
        self.0[shard_of(hash)].find_entry(hash, is_it).ok().map(|entry| entry.remove().0)
    }
}

/// A map whose keys a peer may choose.
#[derive(Debug)]
pub(super) struct ShardedMap<K, V> {
    shards: Shards<(K, V)>,
    hasher: KeyedHasher,
    len: usize,
}

impl<K: Hash + Eq, V: Copy + Default> ShardedMap<K, V> {
    pub fn new(hasher: &KeyedHasher) -> Self {
        ShardedMap { shards: Shards::new(), hasher: hasher.clone(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.shards.find(self.hasher.hash_one(key), |(it, _)| it == key).map(|&(_, value)| value)
    }

    /// The value of `key`, which starts as the default.
    pub fn entry(&mut self, key: K) -> &mut V {
        let hash = self.hasher.hash_one(&key);
        let rehash = |(it, _): &(K, V)| self.hasher.hash_one(it);
        let entry = self.shards.0[shard_of(hash)].entry(hash, |(it, _)| *it == key, rehash);
        self.len += usize::from(matches!(entry, Entry::Vacant(_)));
        &mut entry.or_insert((key, V::default())).into_mut().1
    }

    /// Shows `keep` the value of `key`, if it has one, and removes it unless that says yes.
    pub fn revise(&mut self, key: &K, keep: impl FnOnce(&mut V) -> bool) {
        let hash = self.hasher.hash_one(key);
        if let Ok(mut entry) = self.shards.0[shard_of(hash)].find_entry(hash, |(it, _)| it == key)
            && !keep(&mut entry.get_mut().1)
        {
            entry.remove();
            self.len -= 1;
        }
    }

    /// Removes from one of the [`SHARDS`] what `keep` does not want.
    pub fn sweep(&mut self, shard: usize, keep: impl Fn(&V) -> bool) {
        self.len -= self.shards.0[shard].extract_if(|(_, value)| !keep(value)).count();
    }
}

/// The last shard gets twice the share of the first. With equal shares, all would grow together.
fn shard_of(hash: u64) -> usize {
    const ALL: u64 = 1 << u16::BITS;
    // A table itself goes by the lowest bits, and by the highest seven.
    let bits = (hash >> 40) % ALL;
    (bits * (4 * ALL - bits) * SHARDS as u64 / (3 * ALL * ALL)) as usize
}
