//! Putting a registry's pages back in order.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::ogc::wire::extended::{Epoch, Next, Page};

/// The most pages kept behind a gap.
const MAX_HELD: usize = 1024;

/// How much of one run of a registry a browser has read.
#[derive(Debug, Default)]
pub(super) struct History {
    pub epoch: Epoch,
    pub since: u64,
    /// All up to here is in the table.
    pub applied: u64,
    /// The furthest that any page has reached.
    pub furthest: u64,
    /// Whether that page was the end of the list.
    ended: bool,
    /// The pages that came early, by where they start: where they end, and their items.
    held: BTreeMap<u64, (u64, Vec<u8>)>,
}

impl History {
    pub fn new(epoch: Epoch, since: u64) -> History {
        History { epoch, since, ..History::default() }
    }

    /// Whether the table is as the registry's was when it sent its newest page.
    pub fn is_whole(&self) -> bool {
        self.ended && self.applied == self.furthest
    }

    /// Takes a page, passes on the items of each whose turn has come, and says if it was news.
    ///
    /// A page that overlaps what is applied does no harm: it was packed later than that.
    pub fn take(&mut self, page: Page, items: &[u8], mut apply: impl FnMut(&[u8])) -> bool {
        let is_news =
            page.to > self.applied && self.held.get(&page.from).is_none_or(|&(to, _)| to < page.to);
        if page.from > self.applied {
            if !is_news || page.to < page.from || self.held.len() >= MAX_HELD {
                return false;
            }
            self.held.insert(page.from, (page.to, items.to_vec()));
        } else if is_news {
            apply(items);
            self.applied = page.to;
            while let Some(next) = self.held.first_entry().filter(|it| *it.key() <= self.applied) {
                let (to, items) = next.remove();
                if to > self.applied {
                    apply(&items);
                    self.applied = to;
                }
            }
        }
        if page.to >= self.furthest {
            self.ended = page.next == Next::End || (self.ended && page.to == self.furthest);
            self.furthest = page.to;
        }
        is_news
    }

    /// The stretches before `furthest` that no page has covered.
    pub fn gaps(&self) -> impl Iterator<Item = (u64, u64)> + Clone {
        let gaps = self.held.iter().scan(self.applied, |covered, (&from, &(to, _))| {
            Some((core::mem::replace(covered, to.max(*covered)), from))
        });
        gaps.filter(|(after, until)| after < until)
    }
}
