//! Who holds how much of a room, and so what goes first when it runs out.

use alloc::collections::{BTreeMap, BTreeSet};
use core::cmp::Reverse;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Things that addresses hold, each with a weight.
///
/// The first to go is the oldest of the address that holds most, in the site that holds most. So
/// the many addresses of one IPv6 /48 cannot pass for many modest holders.
///
/// ```
/// use oudler_proto::engine::{Claim, Holdings};
///
/// let mut room = Holdings::default();
/// for (age, ip) in [(1, "192.0.2.1"), (2, "2001:db8:0:1::1"), (3, "2001:db8:0:2::1")] {
///     room.insert(Claim::new(Some(ip.parse()?), age, 0), ip, 1);
/// }
/// assert_eq!(room.first_to_go().map(|(_, &item)| item), Some("2001:db8:0:1::1"));
/// # Ok::<(), core::net::AddrParseError>(())
/// ```
#[derive(Debug)]
pub struct Holdings<T> {
    items: BTreeMap<Claim, T>,
    hosts: Ranking,
    sites: Ranking,
    total: usize,
}

/// Whose a thing is, and how old.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    host: Host,
    last_use: u64,
    serial: u64,
}

impl Claim {
    /// The lesser `last_use` is the older. Two things that may have the same `holder` and
    /// `last_use` must differ in `serial`. Those with no holder count as one address's.
    pub fn new(holder: Option<IpAddr>, last_use: u64, serial: u64) -> Claim {
        Claim { host: holder.into(), last_use, serial }
    }

    /// The IPv4 address, or the start of the IPv6 /64.
    pub fn holder(&self) -> IpAddr {
        self.host.address()
    }

    /// As it was given.
    pub fn last_use(&self) -> u64 {
        self.last_use
    }
}

/// An IPv4 address or an IPv6 /64, in 64 bits of which the first 48 are its site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Host(u64);

/// The start of a multicast address, from which nobody connects.
const IPV4: u64 = 0xffff << 48;
/// The one group that sites are ranked in.
const WORLD: u64 = 0;

impl Host {
    fn address(self) -> IpAddr {
        if self.0 < IPV4 {
            return Ipv6Addr::from_bits(u128::from(self.0) << 64).into();
        }
        Ipv4Addr::from_bits((self.site() as u32) << 8 | u32::from(self.0 as u8)).into()
    }

    fn site(self) -> u64 {
        self.0 >> 16
    }
}

impl From<Option<IpAddr>> for Host {
    fn from(ip: Option<IpAddr>) -> Host {
        Host(match ip.map(|ip| ip.to_canonical()) {
            Some(IpAddr::V4(ip)) => {
                let bits = u64::from(ip.to_bits());
                IPV4 | (bits >> 8) << 16 | (bits & 0xff)
            }
            Some(IpAddr::V6(ip)) => (ip.to_bits() >> 64) as u64,
            None => 0,
        })
    }
}

impl<T> Default for Holdings<T> {
    fn default() -> Self {
        let (items, hosts, sites, total) = Default::default();
        Holdings { items, hosts, sites, total }
    }
}

impl<T> Holdings<T> {
    /// Adds a thing, under a claim that no other has.
    pub fn insert(&mut self, claim: Claim, item: T, weight: usize) {
        self.items.insert(claim, item);
        self.reweigh(claim.host, |held| held + weight);
    }

    /// Removes a thing, if it is there. `weight` is what it was added with.
    pub fn remove(&mut self, claim: Claim, weight: usize) {
        if self.items.remove(&claim).is_some() {
            self.reweigh(claim.host, |held| held - weight);
        }
    }

    /// The weight of all that is held.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The oldest thing of whoever holds most.
    pub fn first_to_go(&self) -> Option<(&Claim, &T)> {
        let (_, site) = self.sites.first(WORLD)?;
        self.oldest_at(Host(self.hosts.first(site)?.1))
    }

    /// The oldest thing of one address.
    pub fn oldest_of(&self, holder: IpAddr) -> Option<(&Claim, &T)> {
        self.oldest_at(Some(holder).into())
    }

    fn oldest_at(&self, host: Host) -> Option<(&Claim, &T)> {
        let mut from = self.items.range(Claim { host, last_use: 0, serial: 0 }..);
        from.next().filter(|(claim, _)| claim.host == host)
    }

    fn reweigh(&mut self, host: Host, change: impl Fn(usize) -> usize) {
        let oldest = self.oldest_at(host).map(|(claim, _)| claim.last_use);
        self.hosts.update(host.site(), host.0, &change, oldest);
        let oldest = self.hosts.first(host.site()).map(|((_, oldest), _)| oldest);
        self.sites.update(WORLD, host.site(), &change, oldest);
        self.total = change(self.total);
    }
}

/// A holder's weight, and the last use of what it would lose. The least loses first.
type Standing = (Reverse<usize>, u64);

/// Holders, in order within each group.
#[derive(Debug, Default)]
struct Ranking {
    standings: BTreeMap<u64, Standing>,
    order: BTreeSet<(u64, Standing, u64)>,
}

impl Ranking {
    fn first(&self, group: u64) -> Option<(Standing, u64)> {
        let least = (group, (Reverse(usize::MAX), 0), 0);
        let &(found, standing, holder) = self.order.range(least..).next()?;
        (found == group).then_some((standing, holder))
    }

    /// A holder with no `oldest` holds nothing any more.
    fn update(
        &mut self,
        group: u64,
        holder: u64,
        change: impl Fn(usize) -> usize,
        oldest: Option<u64>,
    ) {
        let before = self.standings.remove(&holder);
        before.into_iter().for_each(|before| _ = self.order.remove(&(group, before, holder)));
        if let Some(oldest) = oldest {
            let standing = (Reverse(change(before.map_or(0, |(weight, _)| weight.0))), oldest);
            self.standings.insert(holder, standing);
            self.order.insert((group, standing, holder));
        }
    }
}
