//! Counting connections, in all and for each address.

use alloc::collections::btree_map::{BTreeMap, Entry};
use core::net::IpAddr;

use super::{Trust, fair_share, host_block};

/// What an address can have however short room runs.
const LEAST_SHARE: usize = 32;

/// How many connections a [`Gate`] lets in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionCaps {
    /// In all.
    pub total: usize,
    /// From one untrusted IPv4 address or IPv6 /64: a fixed number, or [`SHARE`](Self::SHARE).
    pub per_address: usize,
    /// Who is free of the cap for each address.
    pub trust: Trust,
}

impl ConnectionCaps {
    /// As `per_address`: no fixed number, but a [`fair_share`] of the total, and at least 32.
    pub const SHARE: usize = usize::MAX;
}

impl Default for ConnectionCaps {
    fn default() -> Self {
        ConnectionCaps { total: 16_384, per_address: Self::SHARE, trust: Trust::default() }
    }
}

/// Why a [`Gate`] turned a connection away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// There are too many connections in all.
    #[error("the server is full")]
    Full,
    /// There are too many from that address.
    #[error("too many connections from your address")]
    Crowded,
    /// The loop is stopping.
    #[error("the server is stopping")]
    Stopping,
}

/// Holds connections to their caps.
///
/// A server keeps its own, so that it can refuse in its protocol's words. The engine's is a
/// wider backstop that refuses in silence.
#[derive(Debug)]
pub struct Gate {
    caps: ConnectionCaps,
    /// What the shares are of: the total, unless the system has room for less.
    capacity: usize,
    inside: usize,
    by_block: BTreeMap<IpAddr, usize>,
}

impl Gate {
    /// A gate with nobody inside.
    pub fn new(caps: ConnectionCaps) -> Gate {
        Gate { capacity: caps.total, caps, inside: 0, by_block: BTreeMap::new() }
    }

    pub(super) fn set_capacity(&mut self, connections: usize) {
        self.capacity = connections.min(self.caps.total);
    }

    /// Counts a connection in, unless that would pass a cap.
    pub fn admit(&mut self, ip: IpAddr) -> Result<(), Refusal> {
        if self.inside >= self.caps.total {
            return Err(Refusal::Full);
        }
        if let Some(block) = self.counted_block(ip) {
            let count = self.by_block.get(&block).copied().unwrap_or(0);
            if count >= self.per_address() {
                return Err(Refusal::Crowded);
            }
            self.by_block.insert(block, count + 1);
        }
        self.inside += 1;
        Ok(())
    }

    /// Counts out a connection that was admitted.
    pub fn release(&mut self, ip: IpAddr) {
        self.inside = self.inside.saturating_sub(1);
        if let Some(block) = self.counted_block(ip)
            && let Entry::Occupied(mut count) = self.by_block.entry(block)
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }

    fn per_address(&self) -> usize {
        match self.caps.per_address {
            ConnectionCaps::SHARE => fair_share(self.capacity, self.inside, LEAST_SHARE),
            fixed => fixed,
        }
    }

    fn counted_block(&self, ip: IpAddr) -> Option<IpAddr> {
        (!self.caps.trust.contains(ip)).then(|| host_block(ip))
    }
}
