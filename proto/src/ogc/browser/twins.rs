//! Which rows of a browser's table are one game at [two addresses](crate::ogc::twin).

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::net::SocketAddr;

use super::table::Source;

/// The keyed hash of what a game's IPv4 and IPv6 rows both say of it.
pub(super) type Bond = u64;
/// A listing, by where it was read and its id there.
pub(super) type Row = (Source, u32);
/// A game's IPv4 address, and its IPv6 one.
pub(super) type Pair = [SocketAddr; 2];

#[derive(Debug, Default)]
pub(super) struct Twins {
    by_row: BTreeMap<Row, (Bond, SocketAddr)>,
    /// By bond, then IPv4 before IPv6.
    by_bond: BTreeMap<(Bond, bool, Option<Row>), SocketAddr>,
}

impl Twins {
    pub fn get(&self, row: Row) -> Option<(Bond, SocketAddr)> {
        self.by_row.get(&row).copied()
    }

    pub fn insert(&mut self, row: Row, (bond, addr): (Bond, SocketAddr)) {
        self.by_row.insert(row, (bond, addr));
        self.by_bond.insert((bond, addr.is_ipv6(), Some(row)), addr);
    }

    pub fn remove(&mut self, row: Row) {
        if let Some((bond, addr)) = self.by_row.remove(&row) {
            self.by_bond.remove(&(bond, addr.is_ipv6(), Some(row)));
        }
    }

    /// A bond's addresses, if it has rows of both families.
    pub fn pair(&self, bond: Bond) -> Option<Pair> {
        let first = |is_v6| {
            let (&(its_bond, its_family, _), &addr) =
                self.by_bond.range((bond, is_v6, None)..).next()?;
            ((its_bond, its_family) == (bond, is_v6)).then_some(addr)
        };
        Some([first(false)?, first(true)?])
    }

    pub fn rows(&self, bond: Bond) -> Vec<Row> {
        let keys = self.by_bond.range((bond, false, None)..).map(|(&key, _)| key);
        keys.take_while(|&(its_bond, ..)| its_bond == bond).filter_map(|(.., row)| row).collect()
    }
}
