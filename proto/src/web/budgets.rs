//! How many requests each address has left.

use alloc::collections::BTreeMap;
use core::net::IpAddr;

use crate::engine::{Bucket, Rate, Time, host_block};

/// The most addresses that are remembered. Past it, a newcomer takes another's place.
const MAX_ADDRESSES: usize = 65_536;

#[derive(Debug, Default)]
pub(super) struct Budgets(BTreeMap<IpAddr, Bucket>);

impl Budgets {
    /// Takes one request, and says whether there was one left.
    pub fn take(&mut self, now: Time, client: IpAddr, rate: Rate) -> bool {
        // Each request looks at one neighbour, which is enough to keep full buckets from piling up.
        let block = host_block(client);
        let neighbour = self.0.range(..block).next_back().or(self.0.last_key_value());
        if let Some((&other, bucket)) = neighbour
            && other != block
            && (bucket.full_at() <= now || self.0.len() >= MAX_ADDRESSES)
        {
            self.0.remove(&other);
        }
        self.0.entry(block).or_default().take(now, rate, 1)
    }
}
