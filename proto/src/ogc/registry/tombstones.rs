//! The removals that browsers may lack.
//!
//! Forgetting one that a proven browser needs makes it list afresh. So those that none can need,
//! which a forger makes the most cheaply, are kept apart and crowd out nothing of theirs.

use alloc::collections::VecDeque;
use core::iter;

use super::names::Name;
use super::shards::ShardedMap;
use crate::engine::{KeyedHasher, Time};

#[derive(Debug)]
pub(super) struct Tombstones {
    /// The position of the newest one that was forgotten though a proven browser may need it.
    pub horizon: u64,
    /// No proven browser has been sent anything that stands after this position.
    pub shown: u64,
    for_all: VecDeque<Tombstone>,
    for_plain: VecDeque<Tombstone>,
    /// For each of the two.
    limit: usize,
    /// The position of the last tombstone of each game that has left a name and not come back.
    renamings: ShardedMap<(u32, Name), u64>,
}

/// A game left a name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tombstone {
    pub position: u64,
    /// The position at which the game was first listed.
    pub born: u64,
    pub died: Time,
    pub id: u32,
    pub name: Name,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It took another. Proven browsers learn that from its record.
    Renamed,
    /// It is gone, and never had another.
    Removed,
    /// It is gone, and has had others.
    RemovedAfterRenaming,
}

impl Tombstones {
    pub fn new(limit: usize, hasher: &KeyedHasher) -> Tombstones {
        let (for_all, for_plain, renamings) =
            (VecDeque::new(), VecDeque::new(), ShardedMap::new(hasher));
        Tombstones { horizon: 0, shown: 0, for_all, for_plain, limit, renamings }
    }

    pub fn add(&mut self, new: Tombstone) {
        let is_for_all = new.fate != Fate::Renamed && new.born <= self.shown;
        let queue = if is_for_all { &mut self.for_all } else { &mut self.for_plain };
        let oldest = (queue.len() >= self.limit).then(|| queue.pop_front()).flatten();
        queue.push_back(new);
        match oldest {
            Some(oldest) if is_for_all => self.horizon = oldest.position,
            Some(Tombstone { fate: Fate::Renamed, id, name, position, .. }) => {
                self.renamings.revise(&(id, name), |last| *last != position);
            }
            _ => {}
        }
        if new.fate == Fate::Renamed {
            *self.renamings.entry((new.id, new.name)) = new.position;
        }
    }

    /// Notes that a game has taken a name, which it may have left before.
    pub fn revoke(&mut self, id: u32, name: Name) {
        self.renamings.revise(&(id, name), |_| false);
    }

    /// Those after a position that a proven browser may need, oldest first.
    pub fn for_proven(&self, after: u64) -> impl Iterator<Item = &Tombstone> {
        rest(&self.for_all, after)
    }

    /// All after a position, oldest first.
    pub fn for_plain(&self, after: u64) -> impl Iterator<Item = &Tombstone> {
        let [mut one, mut other] =
            [&self.for_all, &self.for_plain].map(|queue| rest(queue, after).peekable());
        iter::from_fn(move || {
            let bound = other.peek().map_or(u64::MAX, |it| it.position);
            one.next_if(|it| it.position < bound).or_else(|| other.next())
        })
    }

    /// A position after which lie exactly those made at `time` or later, if there are any.
    pub fn position_at(&self, time: Time) -> Option<u64> {
        let firsts = [&self.for_all, &self.for_plain]
            .map(|queue| queue.get(queue.partition_point(|it| it.died < time)));
        firsts.into_iter().flatten().map(|it| it.position - 1).min()
    }

    /// Whether one holds for a plain browser of `name`, or of all games. However often a game has
    /// left a name, only the last time can.
    pub fn concerns_plain(&self, it: &Tombstone, name: Option<Name>) -> bool {
        let is_last = || self.renamings.get(&(it.id, it.name)) == Some(it.position);
        match it.fate {
            Fate::Renamed => name == Some(it.name) && is_last(),
            _ => name.is_none_or(|name| name == it.name),
        }
    }
}

impl Tombstone {
    /// Whether a proven browser of `name`, or of all games, may have the game.
    pub fn concerns_proven(&self, name: Option<Name>) -> bool {
        self.fate == Fate::RemovedAfterRenaming || name.is_none_or(|name| name == self.name)
    }
}

fn rest(queue: &VecDeque<Tombstone>, after: u64) -> impl Iterator<Item = &Tombstone> {
    // Most who ask lack nothing, and need no search.
    let start = match queue.back() {
        Some(newest) if newest.position > after => queue.partition_point(|it| it.position <= after),
        _ => queue.len(),
    };
    queue.range(start..)
}
