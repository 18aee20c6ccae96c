//! Whose record goes when room runs out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use oudler_runtimes::proto::engine::{host_block, site_block};

/// The numbers of records, by the address that each counts against. Lower numbers are older.
///
/// Sites are compared first, and then the addresses of a site. So nobody gains by spreading over a
/// network, and neighbours do not pay for each other.
#[derive(Default)]
pub struct Holdings {
    numbers: BTreeMap<Group, BTreeSet<u64>>,
    /// Within each parent, the group that holds most is last, and of equals the one with the oldest.
    ranking: BTreeSet<(Parent, usize, Reverse<u64>, Holder)>,
    len: u64,
}

/// Records whose address is not known count as one holder's.
pub type Holder = Option<IpAddr>;

type Group = (Parent, Holder);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Parent {
    Site(Holder),
    Everyone,
}

impl Holdings {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn insert(&mut self, holder: Holder, number: u64) {
        self.change(holder, |numbers| numbers.insert(number));
        self.len += 1;
    }

    pub fn remove(&mut self, holder: Holder, number: u64) {
        self.change(holder, |numbers| numbers.remove(&number));
        self.len -= 1;
    }

    /// The oldest record of whoever holds most.
    pub fn next_to_go(&self) -> Option<(Holder, u64)> {
        let (site, _) = self.largest(Parent::Everyone)?;
        self.largest(Parent::Site(site))
    }

    fn largest(&self, parent: Parent) -> Option<(Holder, u64)> {
        let above = (parent, usize::MAX, Reverse(0), None);
        let &(_, _, Reverse(oldest), holder) = self.ranking.range(..above).next_back()?;
        Some((holder, oldest))
    }

    fn change(&mut self, holder: Holder, change: impl Fn(&mut BTreeSet<u64>) -> bool) {
        let (site, host) = (holder.map(site_block), holder.map(host_block));
        for group @ (parent, holder) in [(Parent::Everyone, site), (Parent::Site(site), host)] {
            let rank = |it: &BTreeSet<u64>| Some((parent, it.len(), Reverse(*it.first()?), holder));
            let numbers = self.numbers.entry(group).or_default();
            if let Some(old) = rank(numbers) {
                self.ranking.remove(&old);
            }
            change(numbers);
            match rank(numbers) {
                Some(new) => _ = self.ranking.insert(new),
                None => _ = self.numbers.remove(&group),
            }
        }
    }
}
