//! The games, by owner, by id and in order of change; and the removals that browsers may lack.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv6Addr, SocketAddr};

use hashbrown::HashTable;

use super::kinds::Kinds;
use super::log::{Log, Name};
use crate::engine::{Encode, KeyedHasher, KeyedMap, Route, Time};
use crate::ogc::filter::Traits;
use crate::ogc::wire::extended::{Item, Nonce, Record};
use crate::ogc::{Address, Game, Listing, Origin, RegistryConfig};

pub(super) const MAX_ID: u32 = i32::MAX as u32;
/// The indexes start with room for the games allowed, up to this: growing one stalls the loop.
const MAX_RESERVED: u32 = 1 << 20;

#[derive(Debug)]
pub(super) struct Store {
    pub log: Log,
    pub kinds: Kinds,
    /// The position of the newest change.
    pub head: u64,
    /// The position of the newest removal that was forgotten.
    pub horizon: u64,
    /// How many ids have been given or skipped, counting on past each wrap.
    pub ids_used: u64,
    /// The names that changed, each with the head just before, until subscribers are woken.
    pub news: Vec<(Name, u64)>,
    slots: Vec<Slot>,
    spare: Vec<u32>,
    by_key: HashTable<u32>,
    by_id: HashTable<u32>,
    tombstones: VecDeque<Tombstone>,
    max_tombstones: usize,
    /// The position of the last tombstone of each game that has left a name and not come back.
    renamings: KeyedMap<(u32, Name), u64>,
    /// The addresses of ours that hosts have asked, so that a slot holds one in a byte.
    locals: Vec<IpAddr>,
    scratch: Vec<u8>,
}

/// The keyed hash of whatever gives the right to change a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(pub u64);

/// What is kept of a game besides its record.
#[derive(Debug)]
pub(super) struct Slot {
    pub id: u32,
    pub origin: Origin,
    pub revision: u32,
    pub nonce: Nonce,
    pub key: Key,
    born: u64,
    ip: Ipv6Addr,
    port: u16,
    local: u8,
}

impl Slot {
    pub fn sender(&self) -> SocketAddr {
        SocketAddr::new(self.ip.to_canonical(), self.port)
    }
}

/// A game left a name, for another or for good.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tombstone {
    pub position: u64,
    /// The position at which the game was first listed.
    pub born: u64,
    pub died: Time,
    pub id: u32,
    name: Name,
    renamed: bool,
}

impl Store {
    pub fn new(config: &RegistryConfig, hasher: KeyedHasher) -> Store {
        let reserved = config.plain.games.total.max(config.proven.games.total).min(MAX_RESERVED);
        Store {
            log: Log::default(),
            kinds: Kinds::new(hasher.clone()),
            head: 0,
            horizon: 0,
            news: Vec::new(),
            slots: Vec::new(),
            spare: Vec::new(),
            by_key: HashTable::with_capacity(reserved as usize),
            by_id: HashTable::with_capacity(reserved as usize),
            ids_used: u64::from(config.first_id.clamp(1, MAX_ID) - 1),
            tombstones: VecDeque::new(),
            max_tombstones: config.tombstones,
            renamings: KeyedMap::with_hasher(hasher),
            locals: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn find(&self, key: Key) -> Option<u32> {
        self.by_key.find(key.0, |&slot| self.slot(slot).key == key).copied()
    }

    pub fn find_id(&self, id: u32) -> Option<u32> {
        self.by_id.find(spread(id), |&slot| self.slot(slot).id == id).copied()
    }

    pub fn slot(&self, slot: u32) -> &Slot {
        &self.slots[slot as usize]
    }

    /// The way to a game's host.
    pub fn route(&self, slot: u32) -> Route {
        let slot = self.slot(slot);
        Route { remote: slot.sender(), local: self.locals.get(usize::from(slot.local)).copied() }
    }

    pub fn listing<'a>(&'a self, record: &'a [u8]) -> Listing<&'a [u8]> {
        let record = decode(record);
        record.listing(self.kinds.get(record.kind))
    }

    pub fn take_id(&mut self) -> u32 {
        loop {
            let id = (self.ids_used % u64::from(MAX_ID)) as u32 + 1;
            self.ids_used += 1;
            if self.find_id(id).is_none() {
                return id;
            }
        }
    }

    /// Makes a slot, which must be [described](Self::describe) next.
    pub fn create(&mut self, key: Key, origin: Origin, id: u32) -> u32 {
        let (born, ip) = (self.head + 1, Ipv6Addr::UNSPECIFIED);
        let new = Slot { id, origin, revision: 0, nonce: [0; 8], key, born, ip, port: 0, local: 0 };
        let slot = self.spare.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(old) => *old = new,
            None => self.slots.push(new),
        }
        self.by_key.insert_unique(key.0, slot, |&slot| self.slots[slot as usize].key.0);
        self.by_id.insert_unique(spread(id), slot, |&slot| spread(self.slots[slot as usize].id));
        slot
    }

    /// Notes where a game's host last spoke from, and in what words.
    pub fn heard(&mut self, slot: u32, from: Route, nonce: Nonce, revision: u32) {
        let local = from.local.and_then(|ip| self.local_index(ip)).unwrap_or(u8::MAX);
        let slot = &mut self.slots[slot as usize];
        slot.ip = mapped(from.remote.ip());
        (slot.port, slot.local) = (from.remote.port(), local);
        (slot.nonce, slot.revision) = (nonce, revision);
    }

    /// Sets all that is listed of a game. If that changes nothing, nobody hears of it.
    pub fn describe(
        &mut self,
        now: Time,
        slot: u32,
        (host, port): (Address<&[u8]>, u16),
        game: Game<&[u8]>,
    ) {
        let Slot { id, origin, born, .. } = *self.slot(slot);
        let old = (born <= self.head).then(|| self.log.get(slot).0.kind);
        let kept = old.filter(|&old| self.kinds.describes(old, &game));
        let kind = kept.unwrap_or_else(|| self.kinds.acquire(&game));
        let (name, traits) = (self.kinds.name(kind), Traits::of(&host, &game));
        self.scratch.clear();
        let listing = Listing { id, host, port, origin, game };
        Item::Game(Record::new(&listing, kind)).encode(&mut self.scratch);

        if let Some(old) = old {
            if self.log.get(slot).1 == self.scratch {
                return;
            }
            self.log.strike(slot);
            if self.kinds.name(old) != name {
                self.bury(now, slot, self.kinds.name(old), true);
                self.renamings.remove(&(id, name));
            }
            if kept.is_none() {
                self.kinds.release(old);
            }
        }
        let position = self.advance(name);
        self.log.append(slot, position, (kind, name, traits), &self.scratch);
    }

    pub fn remove(&mut self, now: Time, slot: u32) {
        let (Slot { key, id, .. }, kind) = (&self.slots[slot as usize], self.log.get(slot).0.kind);
        for (index, hash) in [(&mut self.by_key, key.0), (&mut self.by_id, spread(*id))] {
            if let Ok(entry) = index.find_entry(hash, |&other| other == slot) {
                entry.remove();
            }
        }
        self.log.strike(slot);
        self.bury(now, slot, self.kinds.name(kind), false);
        self.kinds.release(kind);
        self.spare.push(slot);
    }

    /// The removals after a position, oldest first.
    pub fn tombstones(&self, after: u64) -> impl Iterator<Item = &Tombstone> {
        // Most who ask lack nothing, and need no search.
        let start = match self.tombstones.back() {
            Some(newest) if newest.position > after => {
                self.tombstones.partition_point(|tombstone| tombstone.position <= after)
            }
            _ => self.tombstones.len(),
        };
        self.tombstones.range(start..)
    }

    /// A position after which lie exactly the removals made at `time` or later.
    pub fn position_at(&self, time: Time) -> u64 {
        let first = self.tombstones.partition_point(|tombstone| tombstone.died < time);
        self.tombstones.get(first).map_or(self.head, |tombstone| tombstone.position - 1)
    }

    /// Whether a removal holds for a browser of `name`, or of all games. However often a game
    /// has left a name, only the last time can.
    pub fn concerns(&self, tombstone: &Tombstone, name: Option<Name>) -> bool {
        let Some(name) = name else { return !tombstone.renamed };
        tombstone.name == name && (!tombstone.renamed || self.is_last_renaming(tombstone))
    }

    fn is_last_renaming(&self, tombstone: &Tombstone) -> bool {
        tombstone.renamed
            && self.renamings.get(&(tombstone.id, tombstone.name)) == Some(&tombstone.position)
    }

    fn bury(&mut self, died: Time, slot: u32, name: Name, renamed: bool) {
        let (position, &Slot { born, id, .. }) = (self.advance(name), self.slot(slot));
        if self.tombstones.len() >= self.max_tombstones
            && let Some(oldest) = self.tombstones.pop_front()
        {
            self.horizon = oldest.position;
            if self.is_last_renaming(&oldest) {
                self.renamings.remove(&(oldest.id, oldest.name));
            }
        }
        if renamed {
            self.renamings.insert((id, name), position);
        }
        self.tombstones.push_back(Tombstone { position, born, died, id, name, renamed });
    }

    fn advance(&mut self, name: Name) -> u64 {
        self.news.push((name, self.head));
        self.head += 1;
        self.head
    }

    fn local_index(&mut self, ip: IpAddr) -> Option<u8> {
        let index = self.locals.iter().position(|&known| known == ip).unwrap_or(self.locals.len());
        let index = u8::try_from(index).ok().filter(|&index| index < u8::MAX)?;
        if usize::from(index) == self.locals.len() {
            self.locals.push(ip);
        }
        Some(index)
    }
}

pub(super) fn decode(record: &[u8]) -> Record<'_> {
    match Item::decode_all(record).next() {
        Some(Item::Game(record)) => record,
        _ => unreachable!("a game is stored as its item"),
    }
}

pub(super) fn mapped(ip: IpAddr) -> Ipv6Addr {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    }
}

/// Ids are ours and come in order, so they need no keyed hash.
fn spread(id: u32) -> u64 {
    u64::from(id).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
