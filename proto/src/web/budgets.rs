//! What each address may take of the server's time and memory.

use alloc::collections::btree_map::{BTreeMap, Entry};
use core::net::IpAddr;

use super::Config;
use crate::engine::{Bucket, Time, fair_share, host_block};

/// The most addresses that are remembered. Past it, a newcomer takes another's place.
const MAX_ADDRESSES: usize = 65_536;
/// The bytes of unread answers that addresses have shares of, and the least of those shares.
const UNREAD_BYTES: usize = 256 << 20;
const LEAST_UNREAD_BYTES: usize = 1 << 20;

/// Each address's token buckets.
#[derive(Debug, Default)]
pub(super) struct RateLimiter(BTreeMap<IpAddr, Buckets>);

#[derive(Debug, Default)]
struct Buckets {
    requests: Bucket,
    queries: Bucket,
}

impl RateLimiter {
    /// Books a request's turn and says when that is, unless it would wait past the timeout.
    pub fn reserve(
        &mut self,
        now: Time,
        client: IpAddr,
        is_query: bool,
        config: &Config,
    ) -> Option<Time> {
        let block = host_block(client);
        self.forget_neighbour(now, block);
        let Buckets { requests, queries } = self.0.entry(block).or_default();
        let mut turn = requests.ready_at(config.requests, 1);
        if is_query {
            turn = turn.max(queries.ready_at(config.queries, 1));
        }
        if turn > now + config.timeout {
            return None;
        }
        requests.charge(now, config.requests, 1);
        queries.charge(now, config.queries, is_query.into());
        Some(turn)
    }

    /// Each request looks at one neighbour, which is enough to keep full buckets from piling up.
    fn forget_neighbour(&mut self, now: Time, block: IpAddr) {
        let neighbour = self.0.range(..block).next_back().or(self.0.last_key_value());
        if let Some((&other, Buckets { requests, queries })) = neighbour
            && other != block
            && (requests.full_at().max(queries.full_at()) <= now || self.0.len() >= MAX_ADDRESSES)
        {
            self.0.remove(&other);
        }
    }
}

/// The bytes of large answers that each address has yet to read.
#[derive(Debug, Default)]
pub(super) struct UnreadBytes {
    total: usize,
    by_block: BTreeMap<IpAddr, usize>,
}

impl UnreadBytes {
    pub fn has_room(&self, client: IpAddr) -> bool {
        let share = fair_share(UNREAD_BYTES, self.total, LEAST_UNREAD_BYTES);
        self.by_block.get(&host_block(client)).is_none_or(|&bytes| bytes < share)
    }

    pub fn add(&mut self, client: IpAddr, bytes: usize) {
        self.total += bytes;
        *self.by_block.entry(host_block(client)).or_default() += bytes;
    }

    pub fn remove(&mut self, client: IpAddr, bytes: usize) {
        self.total -= bytes;
        if let Entry::Occupied(mut held) = self.by_block.entry(host_block(client)) {
            *held.get_mut() -= bytes;
            if *held.get() == 0 {
                held.remove();
            }
        }
    }
}
