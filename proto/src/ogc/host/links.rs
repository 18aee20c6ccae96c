//! The addresses that a host announces to: all that its registries have.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::ops::{Index, IndexMut};
use core::time::Duration;

use slotmap::SlotMap;

use crate::engine::Time;
use crate::ogc::Dialect;
use crate::ogc::contact::Contact;
use crate::ogc::wire::extended::Epoch;

/// An address that has been silent for less than this may only be losing datagrams.
const BRIEF_SILENCE: Duration = Duration::from_secs(5);

slotmap::new_key_type! {
    pub(super) struct LinkId;
}

#[derive(Debug, Default)]
pub(super) struct Links {
    all: SlotMap<LinkId, Link>,
    /// Those in use, in the order of their registries. The others wait for their withdrawals.
    current: Vec<LinkId>,
}

#[derive(Debug)]
pub(super) struct Link {
    pub contact: Contact,
    /// The game that was sent in the plain dialect, and when to send it again.
    pub plain: Option<(u64, Time)>,
    /// Tells whether two addresses are of one registry.
    pub epoch: Epoch,
    /// Its place in the directory.
    registry: usize,
    entries: usize,
}

impl Links {
    pub fn current(&self) -> &[LinkId] {
        &self.current
    }

    /// Takes each registry's addresses, and says whether they are new.
    pub fn set(&mut self, registries: Vec<Vec<SocketAddr>>) -> bool {
        let mut old = core::mem::take(&mut self.current);
        let mut is_new = false;
        for (registry, addrs) in registries.into_iter().enumerate() {
            for addr in addrs {
                let known = old.iter().position(|&id| self.all[id].contact.addr == addr);
                is_new |= known.is_none();
                let id = known.map(|index| old.swap_remove(index)).unwrap_or_else(|| {
                    let (contact, epoch) = (Contact::new(addr), Epoch::default());
                    self.all.insert(Link { contact, plain: None, epoch, registry, entries: 0 })
                });
                self.all[id].registry = registry;
                self.current.push(id);
            }
        }
        old.iter().for_each(|&id| self.drop_if_unused(id));
        is_new || !old.is_empty()
    }

    /// Keeps a link for an entry, until it is [released](Self::release).
    pub fn acquire(&mut self, id: LinkId) {
        self.all[id].entries += 1;
    }

    pub fn release(&mut self, id: LinkId) {
        self.all[id].entries -= 1;
        self.drop_if_unused(id);
    }

    pub fn has_both_families(&self) -> bool {
        let is_v4 = |&id: &LinkId| self.all[id].contact.addr.is_ipv4();
        self.current.iter().any(is_v4) && !self.current.iter().all(is_v4)
    }

    /// Whether a link's registry speaks the extended dialect at another of its addresses.
    pub fn answers_elsewhere(&self, now: Time, id: LinkId) -> bool {
        let others = self.current.iter().filter(|&&other| other != id).map(|&it| &self.all[it]);
        others.filter(|other| other.registry == self.all[id].registry).any(
            |Link { contact, .. }| {
                contact.dialect == Some(Dialect::Extended) && contact.silence(now) < BRIEF_SILENCE
            },
        )
    }

    /// Of the addresses that a game is listed at, the one of the other family to name beside
    /// `own`: that of the same registry, or else one that gives away no private address.
    pub fn twin(
        &self,
        own: (LinkId, SocketAddr),
        all: impl Iterator<Item = (LinkId, SocketAddr)>,
    ) -> Option<SocketAddr> {
        let (own_link, own_ip) = (&self.all[own.0], own.1.ip());
        let rank = |(id, addr): (LinkId, SocketAddr)| {
            // Any registry could claim another's epoch, so a name counts for more.
            let Link { registry, epoch, .. } = self.all[id];
            let is_alike = is_private(addr.ip()) == is_private(own_ip);
            let ties = [registry == own_link.registry, epoch == own_link.epoch, is_alike];
            Some((ties.iter().position(|&tie| tie)?, addr))
        };
        let others = all.filter(|(_, addr)| addr.is_ipv4() != own_ip.is_ipv4());
        others.filter_map(rank).min_by_key(|&(rank, _)| rank).map(|(_, addr)| addr)
    }

    fn drop_if_unused(&mut self, id: LinkId) {
        if self.all[id].entries == 0 && !self.current.contains(&id) {
            self.all.remove(id);
        }
    }
}

impl Index<LinkId> for Links {
    type Output = Link;

    fn index(&self, id: LinkId) -> &Link {
        &self.all[id]
    }
}

impl IndexMut<LinkId> for Links {
    fn index_mut(&mut self, id: LinkId) -> &mut Link {
        &mut self.all[id]
    }
}

fn is_private(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_private() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
    }
}
