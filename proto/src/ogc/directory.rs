//! The registries that a client was given, and the addresses that their names stand for.

use alloc::vec;
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use crate::engine::{Backoff, HostName, Outbox, Random, Seed, Time, canonical};

/// A name is looked up again even while its registry answers, as the old address may live on.
const LOOKUP_INTERVAL: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_secs(1);
/// An address is kept until so many answers in a row have lacked it, as a name service may give
/// only some of a name's addresses each time.
const MISSED_ANSWERS: u8 = 2;

#[derive(Debug)]
pub(super) struct Directory {
    /// Those given by address, then those given by name.
    registries: Vec<Registry>,
    first_name: usize,
    bound_address: Option<IpAddr>,
    random: Random,
}

#[derive(Debug)]
struct Registry {
    /// `None` if there is nothing to look up.
    name: Option<HostName>,
    /// The newest first, each with the answers in a row that have lacked it.
    addrs: Vec<(SocketAddr, u8)>,
    /// `None` while a lookup is under way.
    next_lookup: Option<Time>,
    backoff: Backoff,
}

/// What came of a lookup, if it is news.
#[derive(Debug)]
pub(super) enum Lookup {
    Found,
    /// The name of that index has begun to fail. The addresses that it had are kept.
    Failed(usize),
}

impl Directory {
    /// Addresses that a socket at `bound_address` cannot reach are left out.
    pub fn new(
        (addrs, names): (&[SocketAddr], &[HostName]),
        bound_address: Option<IpAddr>,
        seed: &Seed,
    ) -> Directory {
        let named = names.iter().map(|name| match name.host().parse() {
            Ok(ip) => (None, Some(SocketAddr::new(ip, name.port()))),
            Err(_) => (Some(name.clone()), None),
        });
        let all = addrs.iter().map(|&addr| (None, Some(addr))).chain(named);
        let registries = all.map(|(name, addr): (_, Option<SocketAddr>)| {
            let addr = addr.map(canonical).filter(|addr| reaches(bound_address, addr.ip()));
            Registry {
                next_lookup: name.is_some().then_some(Time::ZERO),
                name,
                addrs: addr.map(|addr| (addr, 0)).into_iter().collect(),
                backoff: Backoff::new(FIRST_RETRY, LOOKUP_INTERVAL),
            }
        });
        let random = seed.derive("lookups").random();
        Directory {
            registries: registries.collect(),
            first_name: addrs.len(),
            bound_address,
            random,
        }
    }

    pub fn len(&self) -> usize {
        self.registries.len()
    }

    /// The addresses of the name of that index.
    pub fn addresses(&self, name: usize) -> impl Iterator<Item = SocketAddr> {
        self.registries[self.first_name..].get(name).into_iter().flat_map(Registry::addrs)
    }

    /// The index of each name that has had no address yet.
    pub fn unresolved(&self) -> impl Iterator<Item = usize> {
        let names = self.registries[self.first_name..].iter().enumerate();
        names.filter(|(_, registry)| registry.addrs.is_empty()).map(|(index, _)| index)
    }

    /// Each registry's addresses. Two that share one are the same, and the earlier gets all.
    pub fn distinct(&self) -> Vec<Vec<SocketAddr>> {
        let mut all = vec![Vec::new(); self.len()];
        for (index, registry) in self.registries.iter().enumerate() {
            let owner_of =
                |all: &[Vec<_>], addr| all.iter().position(|addrs| addrs.contains(&addr));
            let owner = registry.addrs().find_map(|addr| owner_of(&all, addr)).unwrap_or(index);
            for addr in registry.addrs() {
                if owner_of(&all, addr).is_none() {
                    all[owner].push(addr);
                }
            }
        }
        all
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest(self.registries.iter().map(|registry| registry.next_lookup))
    }

    pub fn on_timer<E>(&mut self, now: Time, out: &mut Outbox<'_, E>) {
        for Registry { name, next_lookup, .. } in &mut self.registries {
            if next_lookup.take_if(|due| *due <= now).is_some() {
                name.iter().for_each(|name| out.resolve(name));
            }
        }
    }

    pub fn on_resolved(&mut self, now: Time, name: &HostName, found: &[SocketAddr]) -> Vec<Lookup> {
        let is_usable = |addr: &&SocketAddr| {
            !addr.ip().is_unspecified() && reaches(self.bound_address, addr.ip())
        };
        let found: Vec<_> = found.iter().filter(is_usable).map(|&addr| (addr, 0)).collect();
        let mut news = Vec::new();
        for (index, registry) in self.registries[self.first_name..].iter_mut().enumerate() {
            if registry.name.as_ref() != Some(name) {
                continue;
            }
            if found.is_empty() {
                news.extend((!registry.backoff.is_failing()).then_some(Lookup::Failed(index)));
                registry.next_lookup = Some(now + registry.backoff.fail(now, &mut self.random));
                continue;
            }
            let missing = registry.addrs.iter().filter(|(addr, _)| !found.contains(&(*addr, 0)));
            let missing = missing.map(|&(addr, missed)| (addr, missed + 1));
            let kept = missing.filter(|&(_, missed)| missed < MISSED_ANSWERS);
            registry.addrs = found.iter().copied().chain(kept).collect();
            registry.next_lookup = Some(now + LOOKUP_INTERVAL);
            registry.backoff.succeed();
            news.push(Lookup::Found);
        }
        news
    }
}

impl Registry {
    fn addrs(&self) -> impl Iterator<Item = SocketAddr> {
        self.addrs.iter().map(|&(addr, _)| addr)
    }
}

/// Whether a datagram can come to `registry` from an address that a socket at `bound` serves.
pub(super) fn reaches(bound: Option<IpAddr>, registry: IpAddr) -> bool {
    let Some(bound) = bound else { return true };
    let (bound, registry) = (bound.to_canonical(), registry.to_canonical());
    let is_dual_stack = bound.is_ipv6() && bound.is_unspecified();
    (is_dual_stack || bound.is_ipv4() == registry.is_ipv4())
        && (registry.is_loopback() || !bound.is_loopback())
}
