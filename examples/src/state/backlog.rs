//! The records of deals that wait to be written.

use std::collections::BTreeMap;
use std::time::Instant;

use oudler_runtimes::proto::engine::{Claim, Holdings};
use oudler_runtimes::proto::tarot::FinishedDeal;

/// How many may wait for a store that hangs or fails.
const ROOM: usize = 8192;

/// Deals in the order in which they ended, each with that moment.
#[derive(Default)]
pub struct Backlog {
    deals: BTreeMap<u64, (Instant, FinishedDeal)>,
    holdings: Holdings<()>,
    lost: u64,
}

impl Backlog {
    pub fn push(&mut self, at: Instant, deal: FinishedDeal) {
        let number = self.deals.last_key_value().map_or(0, |(last, _)| last + 1);
        self.holdings.insert(Claim::new(deal.address, number, 0), (), 1);
        self.deals.insert(number, (at, deal));
        if self.holdings.total() > ROOM
            && let Some((&claim, ())) = self.holdings.first_to_go()
        {
            self.holdings.remove(claim, 1);
            self.deals.remove(&claim.last_use());
            if self.lost == 0 {
                log::error!(
                    "{ROOM} records of deals wait to be saved, and no more can; from now on the \
                     address that has most of them loses its oldest"
                );
            }
            self.lost += 1;
        }
    }

    pub fn append(&mut self, later: Backlog) {
        self.lost += later.lost;
        later.deals.into_values().for_each(|(at, deal)| self.push(at, deal));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &(Instant, FinishedDeal)> {
        self.deals.values()
    }

    /// How many found no room.
    pub fn lost(&self) -> u64 {
        self.lost
    }
}
