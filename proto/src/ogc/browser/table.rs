//! The games of all registries as one list.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{BrowserEvent, Out};
use crate::ogc::game::folded;
use crate::ogc::{Address, Listing};

/// What makes two listings one game: its host, port and kind.
type Identity = (Address, u16, Vec<u8>);

/// Where a listing was read. Ids mean nothing from one round to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    pub registry: usize,
    pub round: u32,
}

#[derive(Debug)]
pub(super) struct Table {
    /// Each game's sightings, the most believed first.
    games: BTreeMap<Identity, Vec<(Source, Listing)>>,
    /// For each registry, by round and id.
    rows: Vec<BTreeMap<(u32, u32), Identity>>,
    max_games: usize,
}

impl Table {
    pub fn new(registries: usize, max_games: usize) -> Table {
        Table { games: BTreeMap::new(), rows: alloc::vec![BTreeMap::new(); registries], max_games }
    }

    pub fn games(&self) -> impl ExactSizeIterator<Item = &Listing> {
        self.games.values().map(|sightings| &sightings[0].1)
    }

    /// All that any registry says of the same game as `listing`, the most believed first.
    pub fn sightings(&self, listing: &Listing) -> &[(Source, Listing)] {
        self.games.get(&identity(listing)).map_or(&[], Vec::as_slice)
    }

    pub fn put(&mut self, source: Source, listing: Listing, out: &mut Out<'_>) {
        let (id, identity) = (listing.id, identity(&listing));
        let rows = &self.rows[source.registry];
        let is_full = rows.len() >= self.max_games;
        match rows.get(&(source.round, id)).map(|known| *known == identity) {
            Some(true) => {}
            None if is_full && !self.drop_stale(source, out) => return,
            _ => {
                self.remove(source, id, out);
                self.rows[source.registry].insert((source.round, id), identity.clone());
            }
        }
        self.replace(identity, (source, id), Some(listing), out);
    }

    pub fn remove(&mut self, source: Source, id: u32, out: &mut Out<'_>) {
        if let Some(identity) = self.rows[source.registry].remove(&(source.round, id)) {
            self.replace(identity, (source, id), None, out);
        }
    }

    /// Drops what a registry said in rounds before `current`.
    pub fn sweep(&mut self, current: Source, out: &mut Out<'_>) {
        while self.drop_stale(current, out) {}
    }

    fn drop_stale(&mut self, current: Source, out: &mut Out<'_>) -> bool {
        let oldest = self.rows[current.registry].keys().next().copied();
        let stale = oldest.filter(|&(round, _)| round < current.round);
        stale.map(|(round, id)| self.remove(Source { round, ..current }, id, out)).is_some()
    }

    /// Changes one sighting, and tells the application if that changes what is believed.
    fn replace(
        &mut self,
        identity: Identity,
        (source, id): (Source, u32),
        listing: Option<Listing>,
        out: &mut Out<'_>,
    ) {
        let mut entry = match self.games.entry(identity) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Vec::with_capacity(1)),
        };
        let sightings = entry.get_mut();
        let index = sightings.iter().position(|(from, old)| (*from, old.id) == (source, id));
        if index.map(|index| &sightings[index].1) == listing.as_ref() && index.is_some() {
            return;
        }
        let before = sightings.first().map(|(_, believed)| believed.clone());
        index.map(|index| sightings.remove(index));
        sightings.extend(listing.map(|listing| (source, listing)));
        // A higher id is a host that restarted, beside the entry that it left to expire.
        sightings.sort_unstable_by_key(|(from, it)| {
            (Reverse(it.origin), from.registry, Reverse((from.round, it.id)))
        });
        match (before, sightings.first()) {
            (None, Some((_, after))) => out.emit(BrowserEvent::Added(after.clone())),
            (Some(before), Some((_, after))) if before != *after => {
                out.emit(BrowserEvent::Changed(after.clone()));
            }
            (Some(_), Some(_)) => {}
            (before, None) => {
                entry.remove();
                before.into_iter().for_each(|before| out.emit(BrowserEvent::Removed(before)));
            }
        }
    }
}

fn identity(listing: &Listing) -> Identity {
    (listing.host.clone(), listing.port, folded(&listing.game.game).collect())
}
