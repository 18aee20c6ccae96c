//! Finding tables by id, and listing them.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::Out;
use crate::engine::{Batch, ConnId};
use crate::tarot::table::{Table, TableId};
use crate::tarot::wire::{Listing, Name, ServerLine};

const MAX_LISTED: usize = 100;

/// Its keys are [folded](Name::folded) ids.
#[derive(Debug, Default)]
pub(super) struct Directory {
    by_id: BTreeMap<Name, TableId>,
    /// The public tables, by whether they are full and then by id.
    listed: BTreeMap<(bool, Name), Listing>,
    page: Vec<Listing>,
    /// The line for no prefix, which everyone in the lobby gets. Empty after any change.
    first_page: Batch,
}

impl Directory {
    pub fn find(&self, id: &Name) -> Option<TableId> {
        self.by_id.get(&id.folded()).copied()
    }

    pub fn insert(&mut self, id: &Name, table: TableId) {
        self.by_id.insert(id.folded(), table);
    }

    pub fn update(&mut self, table: &Table) {
        self.unlist(&table.id);
        if let Some(listing) = table.listing() {
            self.listed.insert((listing.is_full(), table.id.folded()), listing);
        }
    }

    pub fn remove(&mut self, table: &Table) {
        self.unlist(&table.id);
        self.by_id.remove(&table.id.folded());
    }

    /// Sends the list of tables whose id starts with `prefix`, at a cost that only its length sets.
    pub fn send_list(&mut self, conn: ConnId, prefix: &str, out: &mut Out<'_>) {
        if !prefix.is_empty() {
            self.turn_to(prefix);
            return out.send(conn, ServerLine::GameList(Cow::Borrowed(&self.page)));
        }
        if self.first_page.is_empty() {
            self.turn_to("");
            self.first_page.push(ServerLine::GameList(Cow::Borrowed(&self.page)));
        }
        out.send_batch(conn, &mut self.first_page, ..);
    }

    fn turn_to(&mut self, prefix: &str) {
        self.page.clear();
        if let Ok(prefix) = Name::prefix(prefix.chars()).map(Name::folded) {
            let matching = [false, true].into_iter().flat_map(|full| {
                let prefix = &prefix;
                self.listed.range((full, *prefix)..).take_while(move |((is_full, id), _)| {
                    *is_full == full && id.as_bytes().starts_with(prefix.as_bytes())
                })
            });
            self.page.extend(matching.map(|(_, listing)| listing).take(MAX_LISTED));
        }
    }

    fn unlist(&mut self, id: &Name) {
        self.first_page.clear();
        for full in [false, true] {
            self.listed.remove(&(full, id.folded()));
        }
    }
}
