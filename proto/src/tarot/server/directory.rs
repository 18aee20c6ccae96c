//! Finding tables by id, and listing them.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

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

    /// The list of tables whose id starts with `prefix`, at a cost that only its length sets.
    pub fn list(&mut self, prefix: &str) -> ServerLine<'_> {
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
        ServerLine::GameList(Cow::Borrowed(&self.page))
    }

    fn unlist(&mut self, id: &Name) {
        for full in [false, true] {
            self.listed.remove(&(full, id.folded()));
        }
    }
}
