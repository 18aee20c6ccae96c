//! The addresses that a host announces to: all that its registries have.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::ops::{Index, IndexMut};
use core::time::Duration;

use slotmap::SlotMap;

use crate::engine::Time;
use crate::ogc::contact::Contact;
use crate::ogc::wire::extended::Epoch;
use crate::ogc::{Dialect, Family};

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
    epoch: Epoch,
    /// When it first gave that epoch.
    epoch_since: Option<Time>,
    /// Its place in the directory.
    registry: usize,
    entries: usize,
}

impl Link {
    fn new(addr: SocketAddr, registry: usize) -> Link {
        let (contact, epoch) = (Contact::new(addr), Epoch::default());
        Link { contact, plain: None, epoch, epoch_since: None, registry, entries: 0 }
    }

    pub fn set_epoch(&mut self, now: Time, epoch: Epoch) {
        if self.epoch_since.is_none() || self.epoch != epoch {
            (self.epoch, self.epoch_since) = (epoch, Some(now));
        }
    }

    fn is_answering(&self, now: Time) -> bool {
        self.contact.dialect == Some(Dialect::Extended) && self.contact.silence(now) < BRIEF_SILENCE
    }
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
                let id = known.map(|index| old.swap_remove(index));
                let id = id.unwrap_or_else(|| self.all.insert(Link::new(addr, registry)));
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
        self.siblings(id).any(|(_, other)| other.is_answering(now))
    }

    /// Whether another address of a link's name is the one to announce a game at: the same process
    /// answered there first, and would list it twice, or the game is of that one's family alone.
    pub fn is_spare(&self, now: Time, id: LinkId, family: Option<Family>) -> bool {
        let own = &self.all[id];
        self.siblings(id).any(|(other_id, other)| {
            let its_family = if other.contact.addr.is_ipv4() { Family::V4 } else { Family::V6 };
            if other.contact.addr.is_ipv4() != own.contact.addr.is_ipv4() {
                return family == Some(its_family);
            }
            let since = other.epoch_since.zip(own.epoch_since);
            let was_first = since.is_some_and(|(its, ours)| (its, other_id) < (ours, id));
            was_first && other.epoch == own.epoch && other.is_answering(now)
        })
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

    /// The other addresses of a link's name.
    fn siblings(&self, id: LinkId) -> impl Iterator<Item = (LinkId, &Link)> {
        let all = self.current.iter().map(|&other| (other, &self.all[other]));
        all.filter(move |(other, link)| *other != id && link.registry == self.all[id].registry)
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
