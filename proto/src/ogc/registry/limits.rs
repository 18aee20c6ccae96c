//! Counting what each address and site uses.

use core::hash::Hash;
use core::net::IpAddr;
use core::time::Duration;

use hashbrown::hash_map::Entry;

use crate::engine::{Bucket, KeyedHasher, KeyedMap, Rate, Time, host_block, site_block};
use crate::ogc::{Budget, Quota, Refusal};

/// Which limits an address is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Trusted,
    Raised(u32),
    Ordinary,
}

/// An address or site in eight bytes: no IPv6 sender starts as an IPv4 one does here.
type Block = [u8; 8];

fn blocks(ip: IpAddr) -> [Block; 2] {
    [host_block(ip), site_block(ip)].map(|block| match block {
        IpAddr::V4(ip) => (u64::MAX << 32 | u64::from(ip.to_bits())).to_be_bytes(),
        IpAddr::V6(ip) => ((ip.to_bits() >> 64) as u64).to_be_bytes(),
    })
}

/// Holds a count to its [`Quota`].
#[derive(Debug)]
pub(super) struct Tally {
    quota: Quota,
    total: u32,
    /// By address, then by site.
    counts: [KeyedMap<Block, u32>; 2],
}

impl Tally {
    pub fn new(quota: Quota, hasher: &KeyedHasher) -> Tally {
        Tally { quota, total: 0, counts: [(); 2].map(|()| KeyedMap::with_hasher(hasher.clone())) }
    }

    pub fn total(&self) -> usize {
        self.total as usize
    }

    /// Whether there is room for one more. [`Refusal::Full`] means that the address has some.
    pub fn check(&self, ip: IpAddr, standing: Standing) -> Result<(), Refusal> {
        let used = |level: usize| self.counts[level].get(&blocks(ip)[level]).copied().unwrap_or(0);
        let within = match standing {
            Standing::Trusted => true,
            Standing::Raised(limit) => used(0) < limit,
            Standing::Ordinary => used(0) < self.quota.per_address && used(1) < self.quota.per_site,
        };
        match (within, self.total < self.quota.total) {
            (false, _) => Err(Refusal::Quota),
            (true, false) => Err(Refusal::Full),
            (true, true) => Ok(()),
        }
    }

    pub fn add(&mut self, ip: IpAddr, standing: Standing) {
        self.total += 1;
        for (counts, block) in self.levels(ip, standing) {
            *counts.entry(block).or_insert(0) += 1;
        }
    }

    pub fn remove(&mut self, ip: IpAddr, standing: Standing) {
        self.total -= 1;
        for (counts, block) in self.levels(ip, standing) {
            if let Entry::Occupied(mut count) = counts.entry(block) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
    }

    fn levels(
        &mut self,
        ip: IpAddr,
        standing: Standing,
    ) -> impl Iterator<Item = (&mut KeyedMap<Block, u32>, Block)> {
        self.counts.iter_mut().zip(blocks(ip)).take(match standing {
            Standing::Trusted => 0,
            Standing::Raised(_) => 1,
            Standing::Ordinary => 2,
        })
    }
}

/// A bucket for each key. One is forgotten only once it is full, so nothing refills it early.
#[derive(Debug)]
pub(super) struct Ledger<K> {
    buckets: KeyedMap<K, Bucket>,
    sweep_at_len: usize,
    swept: Time,
}

impl<K: Hash + Eq> Ledger<K> {
    const FEW: usize = 256;
    const CROWDED: usize = 1 << 17;

    pub fn new(hasher: &KeyedHasher) -> Self {
        let buckets = KeyedMap::with_hasher(hasher.clone());
        Ledger { buckets, sweep_at_len: Self::FEW, swept: Time::ZERO }
    }

    pub fn get(&self, key: &K) -> Bucket {
        self.buckets.get(key).copied().unwrap_or_default()
    }

    /// For buckets whose number something else bounds.
    pub fn entry(&mut self, now: Time, key: K) -> &mut Bucket {
        if self.buckets.len() >= self.sweep_at_len {
            self.sweep(now);
        }
        self.buckets.entry(key).or_default()
    }

    /// Takes one unit. While the ledger is crowded, strangers get none.
    pub fn take(&mut self, now: Time, key: K, rate: Rate) -> Result<(), Refusal> {
        if self.buckets.len() >= Self::CROWDED && now - self.swept >= Duration::from_secs(1) {
            self.sweep(now);
        }
        let known = self.buckets.len() < Self::CROWDED || self.buckets.contains_key(&key);
        if known && self.entry(now, key).take(now, rate, 1) {
            Ok(())
        } else {
            Err(Refusal::TooFast)
        }
    }

    fn sweep(&mut self, now: Time) {
        self.buckets.retain(|_, bucket| bucket.full_at() > now);
        (self.sweep_at_len, self.swept) = (Self::FEW.max(2 * self.buckets.len()), now);
        self.buckets.shrink_to(4 * self.sweep_at_len);
    }
}

/// Holds the bytes sent to untrusted addresses to their [`Budget`]. The total bounds the ledgers.
#[derive(Debug)]
pub(super) struct Purse {
    budget: Budget,
    total: Bucket,
    addresses: Ledger<Block>,
    sites: Ledger<Block>,
}

impl Purse {
    pub fn new(budget: Budget, hasher: &KeyedHasher) -> Purse {
        let (addresses, sites) = (Ledger::new(hasher), Ledger::new(hasher));
        Purse { budget, total: Bucket::default(), addresses, sites }
    }

    /// The bytes that may go to `ip` now.
    pub fn available(&self, now: Time, ip: IpAddr) -> u32 {
        let [address, site] = self.own(ip).map(|(bucket, rate)| bucket.available(now, rate));
        address.min(site).min(self.total.available(now, self.budget.total))
    }

    /// When `bytes`, or a whole burst if that is less, may go to `ip`.
    pub fn ready_at(&self, ip: IpAddr, bytes: u32) -> Time {
        let ready = |(bucket, rate): (Bucket, Rate)| bucket.ready_at(rate, bytes.min(rate.burst()));
        let [address, site] = self.own(ip).map(ready);
        address.max(site).max(self.total_ready_at(bytes))
    }

    /// The same for the budget that all share.
    pub fn total_ready_at(&self, bytes: u32) -> Time {
        self.total.ready_at(self.budget.total, bytes.min(self.budget.total.burst()))
    }

    pub fn charge(&mut self, now: Time, ip: IpAddr, bytes: u32) {
        let [address, site] = blocks(ip);
        self.total.charge(now, self.budget.total, bytes);
        self.addresses.entry(now, address).charge(now, self.budget.per_address, bytes);
        self.sites.entry(now, site).charge(now, self.budget.per_site, bytes);
    }

    fn own(&self, ip: IpAddr) -> [(Bucket, Rate); 2] {
        let [address, site] = blocks(ip);
        [
            (self.addresses.get(&address), self.budget.per_address),
            (self.sites.get(&site), self.budget.per_site),
        ]
    }
}

/// What a datagram weighs with its IP and UDP headers.
pub(super) fn weight(to: IpAddr, payload: usize) -> u32 {
    payload as u32 + if to.is_ipv4() { 20 + 8 } else { 40 + 8 }
}
