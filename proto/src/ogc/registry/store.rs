//! The games, by owner, by id and in order of change.

use alloc::vec::Vec;
use core::net::{IpAddr, Ipv6Addr, SocketAddr};

use super::kinds::Kinds;
use super::log::Log;
use super::names::Name;
use super::shards::Shards;
use super::tombstones::{Fate, Tombstone, Tombstones};
use crate::engine::{Encode, KeyedHasher, Route, Time};
use crate::ogc::filter::Traits;
use crate::ogc::wire::extended::{Item, Nonce, Record};
use crate::ogc::{Address, Game, Listing, Origin, RegistryConfig};

#[derive(Debug)]
pub(super) struct Store {
    pub log: Log,
    pub kinds: Kinds,
    pub tombstones: Tombstones,
    /// The position of the newest change.
    pub head: u64,
    /// The position of the newest change to a game that has had several names.
    pub last_renamed: u64,
    /// The names that changed, each with the head just before, until subscribers are woken.
    pub news: Vec<(Name, u64)>,
    slots: Vec<Slot>,
    spare: Vec<u32>,
    by_key: Shards<u32>,
    by_id: Shards<u32>,
    /// The addresses of ours that hosts have asked, so that a slot holds one in a byte.
    locals: Vec<IpAddr>,
    scratch: Vec<u8>,
}

/// The keyed hash of whatever gives the right to change a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(pub u64);

/// What is kept of a game besides its record.
#[derive(Debug)]
pub(super) struct Slot {
    pub id: u32,
    pub origin: Origin,
    pub revision: u32,
    pub nonce: Nonce,
    pub key: Key,
    /// The port that it is listed with.
    pub game_port: u16,
    born: u64,
    ip: Ipv6Addr,
    port: u16,
    local: u8,
    /// Whether it was given another life, since its host last spoke.
    was_reprieved: bool,
}

impl Slot {
    pub fn sender(&self) -> SocketAddr {
        SocketAddr::new(self.ip.to_canonical(), self.port)
    }
}

impl Store {
    pub fn new(config: &RegistryConfig, hasher: KeyedHasher) -> Store {
        Store {
            log: Log::default(),
            tombstones: Tombstones::new(config.tombstones, &hasher),
            kinds: Kinds::new(hasher),
            head: 0,
            last_renamed: 0,
            news: Vec::new(),
            slots: Vec::new(),
            spare: Vec::new(),
            by_key: Shards::new(),
            by_id: Shards::new(),
            locals: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.spare.len()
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

    /// Makes a slot, which must be [described](Self::describe) next.
    pub fn create(&mut self, key: Key, origin: Origin, id: u32) -> u32 {
        let (born, ip) = (self.head + 1, Ipv6Addr::UNSPECIFIED);
        let new = Slot {
            id,
            origin,
            revision: 0,
            nonce: [0; 8],
            key,
            game_port: 0,
            born,
            ip,
            port: 0,
            local: 0,
            was_reprieved: false,
        };
        let slot = self.spare.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(old) => *old = new,
            None => self.slots.push(new),
        }
        self.by_key.insert(key.0, slot, |&slot| self.slots[slot as usize].key.0);
        self.by_id.insert(spread(id), slot, |&slot| spread(self.slots[slot as usize].id));
        slot
    }

    /// Notes where a game's host last spoke from, and in what words. Says whether that is new.
    pub fn heard(&mut self, slot: u32, from: Route, nonce: Nonce, revision: u32) -> bool {
        let local = from.local.and_then(|ip| self.local_index(ip)).unwrap_or(u8::MAX);
        let word = (mapped(from.remote.ip()), from.remote.port(), local, nonce, revision);
        let slot = &mut self.slots[slot as usize];
        let is_new = (slot.ip, slot.port, slot.local, slot.nonce, slot.revision) != word;
        (slot.ip, slot.port, slot.local, slot.nonce, slot.revision) = word;
        slot.was_reprieved = false;
        is_new
    }

    /// Whether a game may have another life unheard, which it may once.
    pub fn take_reprieve(&mut self, slot: u32) -> bool {
        !core::mem::replace(&mut self.slots[slot as usize].was_reprieved, true)
    }

    /// Sets all that is listed of a game. If that changes nothing, nobody hears of it.
    pub fn describe(
        &mut self,
        now: Time,
        slot: u32,
        (host, port): (Address<&[u8]>, u16),
        game: Game<&[u8]>,
    ) {
        self.slots[slot as usize].game_port = port;
        let Slot { id, origin, born, .. } = *self.slot(slot);
        let old = (born <= self.head).then(|| *self.log.get(slot).0);
        let kept = old.map(|old| old.kind).filter(|&old| self.kinds.describes(old, &game));
        let kind = kept.unwrap_or_else(|| self.kinds.acquire(&game));
        let (name, traits) = (self.kinds.name(kind), Traits::of(&host, &game));
        self.scratch.clear();
        let listing = Listing { id, host, port, also: None, origin, game };
        Item::Game(Record::new(&listing, kind)).encode(&mut self.scratch);

        let mut is_renamed = old.is_some_and(|old| old.is_renamed());
        if let Some(old) = old {
            if self.log.get(slot).1 == self.scratch {
                return;
            }
            self.log.strike(slot);
            if self.kinds.name(old.kind) != name {
                self.bury(now, slot, self.kinds.name(old.kind), Fate::Renamed);
                self.tombstones.revoke(id, name);
                is_renamed = true;
            }
            if kept.is_none() {
                self.kinds.release(old.kind);
            }
        }
        let position = self.advance(name);
        if is_renamed {
            self.last_renamed = position;
        }
        let only_name = (!is_renamed).then_some(name);
        self.log.append(slot, position, (kind, only_name, traits), &self.scratch);
    }

    pub fn remove(&mut self, now: Time, slot: u32) {
        let (&Slot { key, id, .. }, mark) = (self.slot(slot), *self.log.get(slot).0);
        self.by_key.remove(key.0, |&other| other == slot);
        self.by_id.remove(spread(id), |&other| other == slot);
        self.log.strike(slot);
        let fate = if mark.is_renamed() { Fate::RemovedAfterRenaming } else { Fate::Removed };
        self.bury(now, slot, self.kinds.name(mark.kind), fate);
        if mark.is_renamed() {
            self.last_renamed = self.head;
        }
        self.kinds.release(mark.kind);
        self.spare.push(slot);
    }

    fn bury(&mut self, died: Time, slot: u32, name: Name, fate: Fate) {
        let (position, &Slot { born, id, .. }) = (self.advance(name), self.slot(slot));
        self.tombstones.add(Tombstone { position, born, died, id, name, fate });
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

/// For numbers that no peer can choose, such as ids, which need no keyed hash.
pub(super) fn spread(id: u32) -> u64 {
    let product = u64::from(id).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}
