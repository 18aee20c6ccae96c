//! Counting what each address and site uses.

use core::hash::Hash;
use core::net::IpAddr;
use core::time::Duration;

use super::shards::{SHARDS, ShardedMap};
use crate::engine::{Bucket, KeyedHasher, Rate, Time, fair_share, host_block, site_block};
use crate::ogc::{Budget, Quota, Refusal};

/// What an address, then a site, can have however short room runs.
const LEAST_SHARES: [usize; 2] = [16, 128];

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
    counts: [ShardedMap<Block, u32>; 2],
}

impl Tally {
    pub fn new(quota: Quota, hasher: &KeyedHasher) -> Tally {
        Tally { quota, total: 0, counts: [(); 2].map(|()| ShardedMap::new(hasher)) }
    }

    pub fn total(&self) -> usize {
        self.total as usize
    }

    /// Whether there is room for one more. [`Refusal::Full`] means that the address has some.
    pub fn check(&self, ip: IpAddr, standing: Standing) -> Result<(), Refusal> {
        self.check_within(1, ip, standing)
    }

    /// The same for one that had room before, which a neighbour may have taken since. Its address
    /// and site may go to twice their quotas.
    pub fn check_return(&self, ip: IpAddr, standing: Standing) -> Result<(), Refusal> {
        self.check_within(2, ip, standing)
    }

    fn check_within(&self, quotas: usize, ip: IpAddr, standing: Standing) -> Result<(), Refusal> {
        let has_room = |level: usize, limit: u32| {
            let limit = match limit {
                Quota::SHARE => {
                    fair_share(self.quota.total as usize, self.total(), LEAST_SHARES[level])
                }
                fixed => fixed as usize,
            };
            self.counts[level].get(&blocks(ip)[level]).unwrap_or(0) as usize / quotas < limit
        };
        let within = match standing {
            Standing::Trusted => true,
            Standing::Raised(limit) => has_room(0, limit),
            Standing::Ordinary => {
                has_room(0, self.quota.per_address) && has_room(1, self.quota.per_site)
            }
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
            *counts.entry(block) += 1;
        }
    }

    pub fn remove(&mut self, ip: IpAddr, standing: Standing) {
        self.total -= 1;
        for (counts, block) in self.levels(ip, standing) {
            counts.revise(&block, |count| {
                *count -= 1;
                *count > 0
            });
        }
    }

    fn levels(
        &mut self,
        ip: IpAddr,
        standing: Standing,
    ) -> impl Iterator<Item = (&mut ShardedMap<Block, u32>, Block)> {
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
    buckets: ShardedMap<K, Bucket>,
    /// How many entries were asked for, which paces the sweeping.
    uses: usize,
    swept: Time,
    next_shard: usize,
}

impl<K: Hash + Eq> Ledger<K> {
    const CROWDED: usize = 1 << 17;

    pub fn new(hasher: &KeyedHasher) -> Self {
        Ledger { buckets: ShardedMap::new(hasher), uses: 0, swept: Time::ZERO, next_shard: 0 }
    }

    pub fn get(&self, key: &K) -> Bucket {
        self.buckets.get(key).unwrap_or_default()
    }

    /// For buckets whose number something else bounds.
    pub fn entry(&mut self, now: Time, key: K) -> &mut Bucket {
        // A round of all the shards thus ends before the ledger has grown by half.
        self.uses += 1;
        if self.buckets.len() > SHARDS && 2 * SHARDS * self.uses >= self.buckets.len() {
            self.sweep(now);
        }
        self.buckets.entry(key)
    }

    /// Takes one unit. While the ledger is crowded, strangers get none.
    pub fn take(&mut self, now: Time, key: K, rate: Rate) -> Result<(), Refusal> {
        if self.buckets.len() >= Self::CROWDED && now - self.swept >= Duration::from_millis(1) {
            self.sweep(now);
        }
        let known = self.buckets.len() < Self::CROWDED || self.buckets.get(&key).is_some();
        if known && self.entry(now, key).take(now, rate, 1) {
            Ok(())
        } else {
            Err(Refusal::TooFast)
        }
    }

    fn sweep(&mut self, now: Time) {
        self.buckets.sweep(self.next_shard, |bucket| bucket.full_at() > now);
        (self.uses, self.swept, self.next_shard) = (0, now, (self.next_shard + 1) % SHARDS);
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
