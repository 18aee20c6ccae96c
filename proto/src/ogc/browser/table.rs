//! The games of all registries as one list.
//!
//! Listings of one host, port and game are one place. The table shows what the most believed
//! source says of each place, and keeps what the others say for when that one falls silent. The
//! IPv6 row of a game that has both families lies hidden in the place of its IPv4 row.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::hash::{BuildHasher, Hash, Hasher};
use core::net::{IpAddr, SocketAddr};
use core::ops::RangeInclusive;

use super::twins::{Bond, Pair, Row, Twins};
use super::{BrowserEvent, Out};
use crate::engine::KeyedHasher;
use crate::ogc::game::hash_name;
use crate::ogc::wire::extended::Epoch;
use crate::ogc::{Listing, Origin, twin};

/// The most stale rows that are dropped in one go, so that a long list stalls no loop.
const SWEPT_AT_ONCE: usize = 1024;

/// Where a listing was read. Ids mean nothing from one round to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    pub registry: usize,
    pub round: u32,
}

#[derive(Debug)]
pub(super) struct Table {
    shown: Rows,
    hidden: Rows,
    /// For each registry, by round and id.
    keys: Vec<BTreeMap<(u32, u32), Key>>,
    /// For each registry, the round before which all is being dropped, until it has been.
    sweeps: Vec<Option<u32>>,
    twins: Twins,
    max_games: usize,
    hasher: KeyedHasher,
}

type Rows = BTreeMap<Key, Arc<Listing>>;
type Key = (Place, Rank, u32);
/// An address, a port, and the hash of the host and the game's name.
type Place = (Option<IpAddr>, u16, u64);
/// The most believed is the least: no twin, the best vouched for, the first registry, its newest
/// round.
type Rank = (bool, Reverse<Origin>, usize, Reverse<u32>);

impl Table {
    pub fn new(registries: usize, max_games: usize, hasher: KeyedHasher) -> Table {
        let (keys, sweeps) = (vec![BTreeMap::new(); registries], vec![None; registries]);
        let (shown, hidden, twins) = Default::default();
        Table { shown, hidden, keys, sweeps, twins, max_games, hasher }
    }

    pub fn games(&self) -> impl ExactSizeIterator<Item = &Listing> {
        self.shown.values().map(Arc::as_ref)
    }

    /// Each registry that can introduce a game, with its id there.
    pub fn introducers(&self, game: &Listing) -> Vec<(usize, u32)> {
        let all = at(self.place(&game.borrowed()));
        let shown = self.shown.range(all.clone());
        // Of several games in one place, the id says which is meant.
        let is_there = shown.clone().any(|(_, other)| other.id == game.id);
        let meant = shown.filter(|(_, other)| !is_there || other.id == game.id);
        let sightings = meant.chain(self.hidden.range(all));
        let proven = sightings.filter(|(_, listing)| listing.origin == Origin::Proven);
        proven.map(|(&(_, (_, _, registry, _), id), _)| (registry, id)).collect()
    }

    /// `run` is the registry's epoch, for a game at whatever address the registry was reached.
    pub fn put(
        &mut self,
        source: Source,
        listing: Listing<&[u8]>,
        run: Option<Epoch>,
        out: &mut Out<'_>,
    ) {
        let (keys, row) = (&self.keys[source.registry], (source, listing.id));
        let has_room = keys.len() < self.max_games || keys.contains_key(&(source.round, row.1));
        if !has_room && !self.drop_stale(source, out) {
            return;
        }
        let (listing, named) = twin::split(listing);
        let member = self.bond(&listing, named, run);
        if self.twins.get(row) != member {
            self.part(row, out);
        }
        let Some(member @ (bond, _)) = member else { return self.file(source, listing, None, out) };
        let before = self.twins.pair(bond);
        self.twins.insert(row, member);
        self.file(source, listing, self.twins.pair(bond), out);
        self.refile(bond, before, out);
    }

    pub fn remove(&mut self, source: Source, id: u32, out: &mut Out<'_>) {
        self.part((source, id), out);
        self.unfile(source, id, out);
    }

    /// Starts to drop what a registry said in rounds before `current`.
    pub fn sweep(&mut self, current: Source, out: &mut Out<'_>) {
        let is_unfinished = (0..SWEPT_AT_ONCE).all(|_| self.drop_stale(current, out));
        self.sweeps[current.registry] = is_unfinished.then_some(current.round);
    }

    /// The same in one turn, where no stale row may be seen afterwards.
    pub fn sweep_at_once(&mut self, current: Source, out: &mut Out<'_>) {
        while self.drop_stale(current, out) {}
        self.sweeps[current.registry] = None;
    }

    pub fn is_sweeping(&self, registry: usize) -> bool {
        self.sweeps[registry].is_some()
    }

    pub fn go_on_sweeping(&mut self, registry: usize, out: &mut Out<'_>) {
        if let Some(round) = self.sweeps[registry] {
            self.sweep(Source { registry, round }, out);
            out.progressed();
        }
    }

    fn drop_stale(&mut self, current: Source, out: &mut Out<'_>) -> bool {
        let oldest = self.keys[current.registry].keys().next().copied();
        let stale = oldest.filter(|&(round, _)| round < current.round);
        stale.map(|(round, id)| self.remove(Source { round, ..current }, id, out)).is_some()
    }

    /// What a row has in common with its twin, if it may have one, and its own address.
    fn bond(
        &self,
        listing: &Listing<&[u8]>,
        named: Option<SocketAddr>,
        run: Option<Epoch>,
    ) -> Option<(Bond, SocketAddr)> {
        let (addr, mut hasher) = (listing.socket_addr()?, self.hasher.build_hasher());
        match named {
            Some(named) => (addr.min(named), addr.max(named)).hash(&mut hasher),
            None => (run.filter(|_| self.keys.len() > 1)?, listing.id).hash(&mut hasher),
        }
        hash_name(listing.game.game, &mut hasher);
        Some((hasher.finish(), addr))
    }

    /// Takes a row from its twins, which then stand alone.
    fn part(&mut self, row: Row, out: &mut Out<'_>) {
        if let Some((bond, _)) = self.twins.get(row) {
            let before = self.twins.pair(bond);
            self.twins.remove(row);
            self.refile(bond, before, out);
        }
    }

    /// Files the rows of a bond again, unless its addresses are as `before`.
    fn refile(&mut self, bond: Bond, before: Option<Pair>, out: &mut Out<'_>) {
        let pair = self.twins.pair(bond);
        if pair == before {
            return;
        }
        for (source, id) in self.twins.rows(bond) {
            let key = self.keys[source.registry].get(&(source.round, id));
            let row = key.and_then(|key| self.shown.get(key).or_else(|| self.hidden.get(key)));
            if let Some(row) = row.cloned() {
                self.file(source, row.borrowed(), pair, out);
            }
        }
    }

    fn file(
        &mut self,
        source: Source,
        mut listing: Listing<&[u8]>,
        pair: Option<Pair>,
        out: &mut Out<'_>,
    ) {
        let is_v6 = listing.host.ip().is_some_and(|ip| ip.is_ipv6());
        let behind = pair.filter(|_| is_v6).map(|[v4, _]| v4);
        listing.also = pair.filter(|_| !is_v6).map(|[_, v6]| v6);
        let place = match behind {
            Some(v4) => {
                self.place(&Listing { host: v4.ip().into(), port: v4.port(), ..listing.clone() })
            }
            None => self.place(&listing),
        };
        let rank =
            (behind.is_some(), Reverse(listing.origin), source.registry, Reverse(source.round));
        let key = (place, rank, listing.id);
        match self.keys[source.registry].get(&(source.round, listing.id)) {
            Some(&known) if known == key => return self.update(key, &listing, out),
            Some(_) => self.unfile(source, listing.id, out),
            None => {}
        }
        self.keys[source.registry].insert((source.round, listing.id), key);
        self.insert(key, Arc::new(listing.owned()), out);
    }

    fn unfile(&mut self, source: Source, id: u32, out: &mut Out<'_>) {
        let Some(key @ (place, ..)) = self.keys[source.registry].remove(&(source.round, id)) else {
            return;
        };
        let Some(gone) = self.shown.remove(&key) else {
            self.hidden.remove(&key);
            return;
        };
        match best(&self.hidden, place).filter(|_| best(&self.shown, place).is_none()) {
            Some(rank) => {
                let heirs = transfer(&mut self.hidden, &mut self.shown, place, rank);
                tell_of_switch(&[gone], &heirs, out);
            }
            None => out.emit(BrowserEvent::Removed(gone)),
        }
    }

    fn insert(&mut self, key: Key, listing: Arc<Listing>, out: &mut Out<'_>) {
        let (place, rank, _) = key;
        match best(&self.shown, place) {
            Some(shown) if shown < rank => {
                self.hidden.insert(key, listing);
                return;
            }
            Some(shown) if shown > rank => {
                let ousted = transfer(&mut self.shown, &mut self.hidden, place, shown);
                tell_of_switch(&ousted, core::slice::from_ref(&listing), out);
            }
            _ => out.emit(BrowserEvent::Added(listing.clone())),
        }
        self.shown.insert(key, listing);
    }

    /// Reuses the row's memory, unless the application still holds an event about it.
    fn update(&mut self, key: Key, listing: &Listing<&[u8]>, out: &mut Out<'_>) {
        let shown = self.shown.get_mut(&key);
        let is_shown = shown.is_some();
        let row = shown.or_else(|| self.hidden.get_mut(&key));
        if let Some(row) = row.filter(|row| row.borrowed() != *listing) {
            let own = Arc::make_mut(row);
            own.game.copy_from(&listing.game);
            own.also = listing.also;
            if is_shown {
                out.emit(BrowserEvent::Changed(row.clone()));
            }
        }
    }

    fn place(&self, listing: &Listing<&[u8]>) -> Place {
        let mut hasher = self.hasher.build_hasher();
        listing.host.hash(&mut hasher);
        hash_name(listing.game.game, &mut hasher);
        (listing.host.ip(), listing.port, hasher.finish())
    }
}

fn at(place: Place) -> RangeInclusive<Key> {
    let first = (false, Reverse(Origin::Own), 0, Reverse(u32::MAX));
    let last = (true, Reverse(Origin::Plain), usize::MAX, Reverse(0));
    (place, first, 0)..=(place, last, u32::MAX)
}

fn best(rows: &Rows, place: Place) -> Option<Rank> {
    rows.range(at(place)).next().map(|(&(_, rank, _), _)| rank)
}

/// Moves what one source says of a place, and returns it.
fn transfer(from: &mut Rows, to: &mut Rows, place: Place, rank: Rank) -> Vec<Arc<Listing>> {
    let moved = from.extract_if((place, rank, 0)..=(place, rank, u32::MAX), |_, _| true);
    moved.map(|(key, listing)| to.entry(key).or_insert(listing).clone()).collect()
}

fn tell_of_switch(before: &[Arc<Listing>], after: &[Arc<Listing>], out: &mut Out<'_>) {
    match (before, after) {
        _ if before == after => {}
        ([_], [after]) => out.emit(BrowserEvent::Changed(after.clone())),
        _ => {
            before.iter().for_each(|listing| out.emit(BrowserEvent::Removed(listing.clone())));
            after.iter().for_each(|listing| out.emit(BrowserEvent::Added(listing.clone())));
        }
    }
}
