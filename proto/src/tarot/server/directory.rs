//! Finding open tables by id, and listing them.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::Out;
use crate::engine::{Batch, ConnId};
use crate::tarot::table::{TableId, TableKey};
use crate::tarot::wire::{Listing, Name, ServerLine};

const MAX_LISTED: usize = 100;
/// The parts of the list: the prominent tables and then the others, each with the full ones last.
const PARTS: u8 = 4;

#[derive(Debug, Default)]
pub(super) struct Directory {
    by_key: BTreeMap<TableKey, TableId>,
    /// The public tables, by their part of the list and then by [folded](Name::folded) id.
    listed: BTreeMap<(u8, Name), Listing>,
    page: Vec<Listing>,
    /// The line for no prefix, which everyone in the lobby gets. Empty after any change.
    first_page: Batch,
}

impl Directory {
    pub fn get(&self, key: TableKey) -> Option<TableId> {
        self.by_key.get(&key).copied()
    }

    /// The table that `id` stands for: the last to have been opened under it.
    pub fn find(&self, id: Name) -> Option<TableId> {
        let namesakes = TableKey::new(id, 0)..=TableKey::new(id, u32::MAX);
        self.by_key.range(namesakes).next_back().map(|(_, &table)| table)
    }

    pub fn insert(&mut self, key: TableKey, table: TableId) {
        self.by_key.insert(key, table);
    }

    pub fn remove(&mut self, key: TableKey) {
        self.by_key.remove(&key);
    }

    /// Sets what the list says of `id`, and whether that is prominent.
    pub fn list(&mut self, id: Name, entry: Option<(Listing, bool)>) {
        self.first_page.clear();
        (0..PARTS).for_each(|part| _ = self.listed.remove(&(part, id.folded())));
        if let Some((listing, is_prominent)) = entry {
            let part = 2 * u8::from(!is_prominent) + u8::from(listing.is_full());
            self.listed.insert((part, id.folded()), listing);
        }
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
            let matching = (0..PARTS).flat_map(|part| {
                let prefix = &prefix;
                self.listed.range((part, *prefix)..).take_while(move |((its_part, id), _)| {
                    *its_part == part && id.as_bytes().starts_with(prefix.as_bytes())
                })
            });
            self.page.extend(matching.map(|(_, listing)| listing).take(MAX_LISTED));
        }
    }
}
