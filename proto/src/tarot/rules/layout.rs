//! Who is dealt what: by a shuffle, or from a file.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use rand::seq::SliceRandom;

use super::names::Reading;
use super::{BadCard, Card, Cards, Players, Seat};

/// The 78 cards, split into hands and a chien. It displays as, and parses from, a line of a deals
/// file: each place's hand and then the chien, separated by `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    players: Players,
    pub(super) hands: [Cards; Seat::MAX],
    chien: Cards,
}

impl Layout {
    /// A fair shuffle.
    pub fn shuffled(players: Players, rng: &mut impl rand::Rng) -> Self {
        let mut pack: [Card; 78] =
            core::array::from_fn(|at| Card::new(at as u8).unwrap_or(Card::EXCUSE));
        pack.shuffle(rng);
        let (chien, dealt) = pack.split_at(players.chien_size());
        let mut hands = [Cards::EMPTY; Seat::MAX];
        for (hand, cards) in hands.iter_mut().zip(dealt.chunks_exact(players.hand_size())) {
            *hand = cards.iter().copied().collect();
        }
        Self { players, hands, chien: chien.iter().copied().collect() }
    }

    /// These hands, from place 1, and this chien.
    pub fn new(dealt: &[Cards], chien: Cards) -> Result<Self, BadLayout> {
        let players = Players::new(dealt.len()).ok_or(BadLayout::Parts(dealt.len() + 1))?;
        let mut seen = chien;
        let mut hands = [Cards::EMPTY; Seat::MAX];
        for (seat, &hand) in players.seats().zip(dealt) {
            if let Some(card) = (hand & seen).lowest() {
                return Err(BadLayout::Twice(card));
            }
            if hand.len() != players.hand_size() {
                return Err(BadLayout::Hand { seat, cards: hand.len(), due: players.hand_size() });
            }
            seen |= hand;
            hands[seat.index()] = hand;
        }
        match (Cards::ALL - seen).lowest() {
            Some(missing) => Err(BadLayout::Missing(missing)),
            None => Ok(Self { players, hands, chien }),
        }
    }

    /// The size of table that it is for.
    pub fn players(&self) -> Players {
        self.players
    }

    /// The hand dealt to `seat`.
    pub fn hand(&self, seat: Seat) -> Cards {
        self.hands[seat.index()]
    }

    /// The chien.
    pub fn chien(&self) -> Cards {
        self.chien
    }

    /// The same hands in the same order, turned so that place 1 has that of `first`.
    #[must_use]
    pub fn starting_at(mut self, first: Seat) -> Self {
        let count = self.players.count();
        self.hands[..count].rotate_left(first.index() % count);
        self
    }

    /// Reads `line` one way. `seen` tells how far it got.
    fn read(line: &str, reading: Reading, seen: &mut Cards) -> Result<Self, BadLayout> {
        let count = line.split('|').count();
        Players::new(count - 1).ok_or(BadLayout::Parts(count))?;
        let mut parts = [Cards::EMPTY; Seat::MAX + 1];
        for (part, text) in parts.iter_mut().zip(line.split('|')) {
            reading.cards(text, |card| {
                if seen.contains(card) {
                    return Err(BadLayout::Twice(card));
                }
                (*part, *seen) = (part.with(card), seen.with(card));
                Ok(())
            })?;
        }
        Self::new(&parts[..count - 1], parts[count - 1])
    }
}

impl FromStr for Layout {
    type Err = BadLayout;

    /// Each card is there once, so only the reading that its writer meant can succeed. Where none
    /// does, the fault is that of the reading which got furthest.
    fn from_str(line: &str) -> Result<Self, BadLayout> {
        let line = &with_bars(line);
        let mut furthest = (None, BadLayout::Parts(0));
        for (french, bare_trumps) in [(false, false), (true, false), (false, true), (true, true)] {
            let mut seen = Cards::EMPTY;
            match Self::read(line, Reading { french, bare_trumps }, &mut seen) {
                Ok(layout) => return Ok(layout),
                Err(fault) if Some(seen.len()) > furthest.0 => furthest = (Some(seen.len()), fault),
                Err(_) => {}
            }
        }
        Err(furthest.1)
    }
}

/// Spreadsheets and tables put other marks between the hands, quotes around them, and empty cells.
fn with_bars(line: &str) -> String {
    let is_cell = |cell: &&str| !cell.is_empty();
    let cells = |mark| -> Vec<_> {
        line.split(mark).map(|cell| cell.trim().trim_matches('"')).filter(is_cell).collect()
    };
    let mut splits = ['|', '\t', ';', ','].into_iter().map(cells);
    splits.find(|cells| (4..=6).contains(&cells.len())).map_or(line.into(), |cells| cells.join("|"))
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.players.seats().try_for_each(|seat| write!(f, "{:#} | ", self.hand(seat)))?;
        write!(f, "{:#}", self.chien)
    }
}

/// Why cards do not make a deal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLayout {
    /// The number of parts is wrong.
    #[error("a deal is 3, 4 or 5 hands and then the chien, separated by `|`; parts here: {0}")]
    Parts(usize),
    /// A word is no card.
    #[error(transparent)]
    Card(#[from] BadCard),
    /// A card is dealt twice.
    #[error("{0} (card {number}) is dealt twice", number = .0.number())]
    Twice(Card),
    /// A hand has the wrong size.
    #[error("place {seat} has {cards} cards, not {due}")]
    Hand {
        /// Whose hand it is.
        seat: Seat,
        /// How many cards it has.
        cards: usize,
        /// How many it should have.
        due: usize,
    },
    /// The hands are whole, but the chien is not.
    #[error("the chien lacks {0} (card {number})", number = .0.number())]
    Missing(Card),
}
