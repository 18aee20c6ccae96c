//! Counting connections, in all and for each address.

use alloc::collections::btree_map::{BTreeMap, Entry};
use core::net::IpAddr;

use super::{Trust, host_block};

/// How many connections a [`Gate`] lets in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionCaps {
    /// In all.
    pub total: usize,
    /// From one untrusted IPv4 address or IPv6 /64.
    pub per_address: usize,
    /// Who is free of the cap for each address.
    pub trust: Trust,
}

impl Default for ConnectionCaps {
    fn default() -> Self {
        ConnectionCaps { total: 16_384, per_address: 32, trust: Trust::default() }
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
    inside: usize,
    by_block: BTreeMap<IpAddr, usize>,
}

impl Gate {
    /// A gate with nobody inside.
    pub fn new(caps: ConnectionCaps) -> Gate {
        Gate { caps, inside: 0, by_block: BTreeMap::new() }
    }

    /// Counts a connection in, unless that would pass a cap.
    pub fn admit(&mut self, ip: IpAddr) -> Result<(), Refusal> {
        if self.inside >= self.caps.total {
            return Err(Refusal::Full);
        }
        if let Some(block) = self.counted_block(ip) {
            let count = self.by_block.get(&block).copied().unwrap_or(0);
            if count >= self.caps.per_address {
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

    fn counted_block(&self, ip: IpAddr) -> Option<IpAddr> {
        (!self.caps.trust.contains(ip)).then(|| host_block(ip))
    }
}
