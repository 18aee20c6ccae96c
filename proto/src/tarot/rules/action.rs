//! What players are asked, what they answer, and the options of a table.

use core::fmt;
use core::str::FromStr;

use super::{Card, Cards, Players, names};

/// What a deal waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// A bid.
    Bid,
    /// The taker's call, with five players.
    Call,
    /// The taker's discard, in a prise or a garde.
    Discard,
    /// Whether the taker announces a chelem.
    Chelem,
    /// Whether a player who can show a poignée does. The other seats see [`Phase::Card`].
    Poignee,
    /// A card.
    Card,
    /// Nothing: the deal was played out, or is void.
    Over,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bid => "a bid",
            Self::Call => "a call",
            Self::Discard => "a discard",
            Self::Chelem => "an answer about a chelem",
            Self::Poignee => "an answer about a poignée",
            Self::Card => "a card",
            Self::Over => "nothing more",
        })
    }
}

/// A player's answer. There is one kind for each [`Phase`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Passes or takes.
    Bid(Bid),
    /// Calls the partner's card.
    Call(Card),
    /// Puts these cards aside.
    Discard(Cards),
    /// Announces a chelem, or does not.
    Chelem(bool),
    /// Shows a poignée, or does not.
    Poignee(Option<Cards>),
    /// Plays a card.
    Card(Card),
}

impl Action {
    /// The phase that it answers.
    #[inline]
    pub const fn phase(self) -> Phase {
        match self {
            Self::Bid(_) => Phase::Bid,
            Self::Call(_) => Phase::Call,
            Self::Discard(_) => Phase::Discard,
            Self::Chelem(_) => Phase::Chelem,
            Self::Poignee(_) => Phase::Poignee,
            Self::Card(_) => Phase::Card,
        }
    }
}

/// A pass or a contract, ordered by strength. It displays as `PASSE`, or as its contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bid {
    /// Passe.
    Pass,
    /// An offer to take.
    Take(Contract),
}

impl Bid {
    /// Every bid, ascending.
    pub const ALL: [Self; 5] = [
        Self::Pass,
        Self::Take(Contract::Prise),
        Self::Take(Contract::Garde),
        Self::Take(Contract::Sans),
        Self::Take(Contract::Contre),
    ];

    /// The protocol's word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pass => "PASSE",
            Self::Take(contract) => contract.name(),
        }
    }
}

impl fmt::Display for Bid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Bid {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        word(text, &[("passe pass", Self::Pass)], "")
            .or_else(|_| text.parse().map(Self::Take))
            .map_err(|_| UnknownWord("passe, prise, garde, sans or contre"))
    }
}

/// What the taker undertakes. It displays as `PRISE`, `GARDE`, `SANS` or `CONTRE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Contract {
    /// The taker takes the chien and discards.
    Prise,
    /// The same, for twice the stakes.
    Garde,
    /// Garde sans: the unseen chien counts for the attack.
    Sans,
    /// Garde contre: the unseen chien counts for the defence.
    Contre,
}

impl Contract {
    /// The protocol's word for it.
    pub const fn name(self) -> &'static str {
        ["PRISE", "GARDE", "SANS", "CONTRE"][self as usize]
    }

    /// What it multiplies the score by.
    pub const fn multiplier(self) -> i32 {
        [1, 2, 4, 6][self as usize]
    }

    /// Whether the chien is shown, and the taker discards.
    pub const fn takes_chien(self) -> bool {
        matches!(self, Self::Prise | Self::Garde)
    }
}

impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Contract {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        let words = [
            ("prise petite", Self::Prise),
            ("garde", Self::Garde),
            ("sans gardesans", Self::Sans),
            ("contre gardecontre", Self::Contre),
        ];
        word(text, &words, "prise, garde, sans or contre")
    }
}

/// The size of a poignée.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Poignee {
    /// Worth 20.
    #[default]
    Single,
    /// Worth 30.
    Double,
    /// Worth 40.
    Triple,
}

impl Poignee {
    /// Every size, ascending.
    pub const ALL: [Self; 3] = [Self::Single, Self::Double, Self::Triple];

    /// The poignée of exactly `trumps` cards.
    pub fn of(players: Players, trumps: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|size| size.trumps(players) == trumps)
    }

    /// How many trumps it shows.
    pub const fn trumps(self, players: Players) -> usize {
        [[13, 15, 18], [10, 13, 15], [8, 10, 13]][players.count() - 3][self as usize]
    }

    /// What it is worth to the side that wins the deal.
    pub const fn bonus(self) -> i32 {
        20 + 10 * self as i32
    }

    /// The largest that can be made from `showable`, and its cards. They are the highest, so that
    /// the petit stays hidden if it can.
    pub fn largest(players: Players, showable: Cards) -> Option<(Self, Cards)> {
        let size = Self::ALL.into_iter().rfind(|size| size.trumps(players) <= showable.len())?;
        Some((size, showable.iter().rev().take(size.trumps(players)).collect()))
    }
}

impl FromStr for Poignee {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        let words =
            [("single simple", Self::Single), ("double", Self::Double), ("triple", Self::Triple)];
        word(text, &words, "single, double or triple")
    }
}

/// A table's departures from the federation's rules. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HouseRules {
    /// A [`Misere`] is declared with its holder's first card, and paid by every other player.
    pub misere: bool,
    /// A petit sec does not void the deal: that petit plays as a second Excuse, and is never lost.
    pub petit_imprenable: bool,
}

/// What a hand lacks, under the house rule of misère. The default lacks nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Misere {
    /// It has no trump, and not the Excuse.
    pub trumps: bool,
    /// It has no court card and no oudler.
    pub heads: bool,
}

impl Misere {
    /// What each other player pays the holder: 10 for each kind.
    pub const fn bonus(self) -> i32 {
        10 * (self.trumps as i32 + self.heads as i32)
    }

    pub(super) fn of(hand: Cards) -> Self {
        let lacks = |kind: Self| !hand.intersects(kind.lacking());
        Self {
            trumps: lacks(Self { trumps: true, heads: false }),
            heads: lacks(Self { trumps: false, heads: true }),
        }
    }

    /// The cards that its holder cannot have.
    pub(crate) fn lacking(self) -> Cards {
        let trumps = if self.trumps { Cards::ALL - Cards::PLAIN } else { Cards::EMPTY };
        trumps | if self.heads { Cards::COURTS | Cards::OUDLERS } else { Cards::EMPTY }
    }
}

/// A word that is none of those expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct UnknownWord(pub(super) &'static str);

/// Looks `text` up among spellings, whatever its case, accents and punctuation.
pub(crate) fn word<T: Copy>(
    text: &str,
    words: &[(&str, T)],
    expected: &'static str,
) -> Result<T, UnknownWord> {
    let letters = || names::fold(text).filter(|letter| letter.is_alphanumeric());
    let spelt = |spellings: &str| spellings.split(' ').any(|word| letters().eq(word.chars()));
    let found = words.iter().find(|(spellings, _)| spelt(spellings));
    found.map(|&(_, value)| value).ok_or(UnknownWord(expected))
}
