//! The pages of recent first lists, kept for the next browsers that ask the same.
//!
//! A page that was packed a moment ago is only as stale as one that the network delayed: later
//! pages correct it, provided that the browser asks for the removals since before it was packed.
//! So for a second all new browsers are told one `since`, and no kept page needs revising.

use alloc::vec::Vec;
use core::time::Duration;

use super::names::Name;
use super::pages::Order;
use super::store::Store;
use crate::engine::Time;
use crate::ogc::filter::Traits;
use crate::ogc::wire::extended::MAX_DATAGRAM;

const MAX_STALENESS: Duration = Duration::from_secs(1);
const EDITIONS: usize = 8;
const MAX_PAGES: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Editions {
    since: u64,
    renewed: Time,
    all: [Edition; EDITIONS],
}

/// The first pages of one list.
#[derive(Debug, Default)]
pub(super) struct Edition {
    of: Option<(u64, Option<Name>, Traits)>,
    /// Each with the position that it reaches.
    pages: Vec<(u64, [u8; MAX_DATAGRAM])>,
}

impl Editions {
    /// Retires stale editions, and returns the `since` for a browser with an empty table.
    pub fn renew(&mut self, now: Time, store: &Store) -> u64 {
        if now - self.renewed >= MAX_STALENESS || self.since < store.tombstones.horizon {
            (self.since, self.renewed) = (store.head, now);
        }
        self.since
    }

    /// The edition that serves an order, which a first list takes over if it holds another.
    pub fn of(&mut self, order: &Order<'_>) -> Option<&mut Edition> {
        let is_usual = order.filter.version.is_none() && order.filter.tags.is_empty();
        if !is_usual || order.since != self.since || order.from != order.at || order.until.is_some()
        {
            return None;
        }
        let wanted = Some((order.since, order.name, order.unwanted()));
        let edition = &mut self.all[order.name.map_or(0, |name| name.0 as usize) % EDITIONS];
        if edition.of != wanted && order.from == 0 {
            edition.of = wanted;
            edition.pages.clear();
        }
        (edition.of == wanted).then_some(edition)
    }
}

impl Edition {
    /// The pages from the one that starts after `position`, if one does.
    pub fn after(&mut self, position: u64) -> &mut [(u64, [u8; MAX_DATAGRAM])] {
        match self.pages.binary_search_by_key(&position, |&(to, _)| to) {
            Ok(before) => &mut self.pages[before + 1..],
            Err(_) if position == 0 => &mut self.pages,
            Err(_) => &mut [],
        }
    }

    /// Keeps a padded page, if it is the next.
    pub fn keep(&mut self, from: u64, to: u64, page: &[u8; MAX_DATAGRAM]) {
        let end = self.pages.last().map_or(0, |&(to, _)| to);
        if from == end && from < to && self.pages.len() < MAX_PAGES {
            self.pages.push((to, *page));
        }
    }
}
