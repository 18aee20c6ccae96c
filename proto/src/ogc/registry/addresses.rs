//! The proven games, by the address and port at which they are listed.

use core::hash::BuildHasher;
use core::net::SocketAddr;

use super::shards::Shards;
use super::store::spread;
use crate::engine::{KeyedHasher, host_block};
use crate::ogc::RegistryConfig;

/// The games that are found together: those of one address, or of one port of a trusted address.
/// It is a short hash, so a stranger's may be among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Group(u32);

#[derive(Debug)]
pub(super) struct Addresses {
    slots: Shards<(Group, u32)>,
    hasher: KeyedHasher,
}

impl Addresses {
    pub fn new(hasher: KeyedHasher) -> Addresses {
        Addresses { slots: Shards::new(), hasher }
    }

    pub fn group(&self, config: &RegistryConfig, addr: SocketAddr) -> Group {
        let port = config.trust.contains(addr.ip()).then_some(addr.port());
        Group(self.hasher.hash_one((host_block(addr.ip()), port)) as u32)
    }

    pub fn slots(&self, group: Group) -> impl Iterator<Item = u32> {
        let candidates = self.slots.candidates(spread(group.0));
        candidates.filter(move |(other, _)| *other == group).map(|&(_, slot)| slot)
    }

    pub fn insert(&mut self, group: Group, slot: u32) {
        self.slots.insert(spread(group.0), (group, slot), |(group, _)| spread(group.0));
    }

    pub fn remove(&mut self, group: Group, slot: u32) {
        self.slots.remove(spread(group.0), |&other| other == (group, slot));
    }
}
