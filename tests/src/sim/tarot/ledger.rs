//! Every deal that the server has finished, and what is safe on disk.

use std::collections::{BTreeMap, BTreeSet};

use oudler_proto::engine::{Save, Stored};
use oudler_proto::tarot::FinishedDeal;
use oudler_proto::tarot::rules::{Cards, Deal, parse_records};
use oudler_proto::tarot::wire::{Name, Token};

use crate::sim::stage::Counts;

/// A table's id, which a later table may have again, and a deal's number there.
pub type DealId = (Name, u32);

#[derive(Default)]
pub struct Ledger {
    /// A crash can make a deal end twice.
    endings: BTreeMap<DealId, Vec<Ending>>,
    /// The endings that no save has yet followed, then those of each save under way.
    unsaved: Vec<(DealId, usize)>,
    saving: BTreeMap<u64, Vec<(DealId, usize)>>,
    /// The words of all that was ever written that are as long as a token.
    saved_tokens: BTreeSet<Vec<u8>>,
    hands: BTreeMap<Vec<u8>, DealId>,
    /// The seat that the server owes each person, if any.
    pub owed: BTreeMap<Name, Option<Token>>,
}

pub struct Ending {
    pub deal: Deal,
    pub saved: bool,
}

impl Ledger {
    pub fn finished(&mut self, finished: FinishedDeal, durable: bool, counts: &mut Counts) {
        let FinishedDeal { table, number, deal, .. } = finished;
        let scores = deal.settlement().map_or([0; 5], |settled| settled.scores);
        assert_eq!(scores.iter().sum::<i32>(), 0, "the scores of {deal:?} do not cancel out");
        let record = finished.record().expect("a finished deal is over");
        assert_eq!(parse_records(&record.to_string()), Ok(vec![record]), "a record changed");

        let endings = self.endings.entry((table, number)).or_default();
        let again = endings.iter().any(|it| it.saved && it.deal.layout() == deal.layout());
        assert!(!(durable && again), "deal {number} at {table} ended, was saved, and ended again");
        self.unsaved.push(((table, number), endings.len()));
        endings.push(Ending { deal, saved: false });
        counts.add("tarot: deals finished");
    }

    pub fn saving(&mut self, save: &Save) {
        self.saving.insert(save.number(), std::mem::take(&mut self.unsaved));
    }

    pub fn saved(&mut self, save: &Save) {
        for (id, index) in self.saving.remove(&save.number()).into_iter().flatten() {
            self.endings.entry(id).or_default()[index].saved = true;
        }
        let lines = save.changes().filter_map(|(_, value)| value).flat_map(|value| {
            value.split(|&byte| byte == b'\n').take_while(|line| !line.starts_with(b"hand"))
        });
        let words = lines.flat_map(|line| line.split(|&byte| byte == b' '));
        self.saved_tokens.extend(words.filter(|word| word.len() == 32).map(Vec::from));
    }

    pub fn crashed(&mut self) {
        self.unsaved.clear();
        self.saving.clear();
    }

    pub fn endings(&self, id: &DealId) -> impl Iterator<Item = &Ending> {
        self.endings.get(id).into_iter().flatten().rev()
    }

    pub fn has_saved(&self, token: Token) -> bool {
        self.saved_tokens.contains(token.to_string().as_bytes())
    }

    /// Each seat that is owed waits in the store.
    pub fn check_seats(&self, stored: &Stored, counts: &mut Counts) {
        let records: Vec<_> =
            stored.records.values().map(|it| String::from_utf8_lossy(it)).collect();
        for (nick, token) in &self.owed {
            let Some(token) = token.map(|token| token.to_string()) else { continue };
            assert!(records.iter().any(|it| it.contains(&token)), "{nick}'s seat does not wait");
            counts.add("tarot: seats found waiting in the aftermath");
        }
    }

    /// Notes a hand that a player was dealt. The same one in another deal is a repeated shuffle.
    pub fn dealt(&mut self, id: DealId, hand: Cards) {
        let cards = hand.iter().map(|card| card.number()).collect();
        let first = self.hands.entry(cards).or_insert(id);
        assert_eq!(*first, id, "a shuffle was repeated");
    }
}
