//! The words about a deal.

use alloc::vec::Vec;

use super::field::{Field, Words, fields, keywords, write_word};
use super::{BadLine, BySeat};
use crate::tarot::rules::{Bid, Card, Cards, Contract, Misere, Phase, Points, Seat};

keywords! {
    /// What the server waits for.
    pub enum Topic, expecting "a kind of question" {
        /// A card.
        Card = "card",
        /// A nick.
        Nick = "nick",
        /// A table to go to.
        Game = "game",
        /// A bid.
        Bid = "bid",
        /// The taker's call.
        Call = "call",
        /// The taker's discard.
        Chien = "chien",
        /// Whether the taker announces a chelem.
        Chelem = "chelem",
        /// Whether a player shows a poignée.
        Poignee = "poignee",
        /// Whether a player wants another deal.
        PlayAgain = "play_again",
    }
}

impl Topic {
    /// The phase of a deal in which it is asked, if it is asked in one.
    pub fn phase(self) -> Option<Phase> {
        use Phase::{Bid, Call, Card, Chelem, Discard, Poignee};
        [Card, Bid, Call, Discard, Chelem, Poignee].into_iter().find(|&phase| self == phase.into())
    }
}

impl From<Phase> for Topic {
    fn from(phase: Phase) -> Topic {
        match phase {
            Phase::Bid => Topic::Bid,
            Phase::Call => Topic::Call,
            Phase::Discard => Topic::Chien,
            Phase::Chelem => Topic::Chelem,
            Phase::Poignee => Topic::Poignee,
            Phase::Card => Topic::Card,
            Phase::Over => Topic::PlayAgain,
        }
    }
}

/// Each bid or card that can be part of a legal answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    bids: [bool; Bid::ALL.len()],
    cards: Cards,
}

impl Choices {
    /// The bids, ascending.
    pub fn bids(self) -> impl Iterator<Item = Bid> + Clone {
        Bid::ALL.into_iter().zip(self.bids).filter_map(|(bid, allowed)| allowed.then_some(bid))
    }

    /// The cards.
    pub fn cards(self) -> Cards {
        self.cards
    }
}

impl From<Cards> for Choices {
    fn from(cards: Cards) -> Choices {
        Choices { cards, ..Choices::default() }
    }
}

impl FromIterator<Bid> for Choices {
    fn from_iter<I: IntoIterator<Item = Bid>>(bids: I) -> Choices {
        let mut choices = Choices::default();
        for allowed in bids {
            choices.bids.iter_mut().zip(Bid::ALL).for_each(|(slot, bid)| *slot |= bid == allowed);
        }
        choices
    }
}

impl Field<'_> for Choices {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        let bids = Bid::ALL.map(|bid| words.accept(bid.name()));
        Ok(Choices { bids, cards: words.read()? })
    }

    fn write(&self, line: &mut Vec<u8>) {
        self.bids().for_each(|bid| bid.write(line));
        self.cards.write(line);
    }
}

/// Cards that lie aside, written in six slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chien(pub Cards);

impl Field<'_> for Chien {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        words.read().map(Chien)
    }

    fn write(&self, line: &mut Vec<u8>) {
        self.0.write(line);
        (self.0.len()..6).for_each(|_| write_word(line, "-"));
    }
}

/// What a player declares to the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Announcement {
    /// Nothing. Only a client says it.
    None,
    /// The card whose holder is the taker's partner.
    Call(Card),
    /// That the attack will take every trick.
    Chelem,
    /// A poignée of these cards.
    Poignee(Cards),
    /// A misère. Only the server says it, for the player.
    Misere(Misere),
}

impl Field<'_> for Announcement {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        if words.accept("NONE") {
            Ok(Self::None)
        } else if words.accept("CALL") {
            words.read().map(Self::Call)
        } else if words.accept("CHELEM") {
            Ok(Self::Chelem)
        } else if words.accept("POIGNEE") || words.accept("POIGNÉE") || words.accept("poignée") {
            words.read().map(Self::Poignee)
        } else if words.accept("MISERE") {
            let trumps = words.accept("TRUMPS");
            Ok(Self::Misere(Misere { trumps, heads: words.accept("HEADS") }))
        } else {
            Err(BadLine::Expected("NONE, CALL, CHELEM or POIGNEE"))
        }
    }

    fn write(&self, line: &mut Vec<u8>) {
        match *self {
            Self::None => write_word(line, "NONE"),
            Self::Call(card) => {
                write_word(line, "CALL");
                card.write(line);
            }
            Self::Chelem => write_word(line, "CHELEM"),
            Self::Poignee(cards) => {
                write_word(line, "POIGNEE");
                cards.write(line);
            }
            Self::Misere(Misere { trumps, heads }) => {
                let words = [("MISERE", true), ("TRUMPS", trumps), ("HEADS", heads)];
                words.iter().filter(|(_, said)| *said).for_each(|(word, _)| write_word(line, word));
            }
        }
    }
}

/// How a deal ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The result, unless the deal was void.
    pub verdict: Option<Verdict>,
    /// What lay aside: the discard if there was one, and the chien otherwise.
    pub aside: Cards,
}

fields! {
    /// The result of a played deal.
    pub struct Verdict {
        /// What the taker undertook.
        pub contract: Contract,
        /// Whether the attack made it.
        pub made: bool,
        /// The attack's card points.
        pub points: Points,
        /// The attack's oudlers.
        pub oudlers: u8,
        /// What each seat scores.
        pub scores: BySeat<i32>,
    }
}

impl Field<'_> for Ending {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        let verdict = if words.accept("PASSE") { None } else { Some(words.read()?) };
        Ok(Ending { verdict, aside: words.read()? })
    }

    fn write(&self, line: &mut Vec<u8>) {
        match &self.verdict {
            Some(verdict) => verdict.write(line),
            None => write_word(line, "PASSE - - - - - - - -"),
        }
        Chien(self.aside).write(line);
    }
}

fields! {
    /// How a score was reached. The four parts of `unit` are signed as the attack sees them.
    pub struct Working {
        /// Who took.
        pub taker: Seat,
        /// Who held the called card, if not the taker.
        pub partner: Option<Seat>,
        /// The card points that the attack needed.
        pub target: i32,
        /// By how much it made or missed them, rounded up.
        pub margin: i32,
        /// The contract's multiplier.
        pub multiplier: i32,
        /// ±(25 + `margin`) × `multiplier`.
        pub contract: i32,
        /// The poignées.
        pub poignees: i32,
        /// The petit au bout.
        pub petit_au_bout: i32,
        /// The chelem's bonus or penalty.
        pub chelem: i32,
        /// The sum of the four parts, which each defender pays.
        pub unit: i32,
        /// What each seat gains or pays for misères, on top.
        pub miseres: BySeat<i32>,
    }
}

fields! {
    /// A played deal on the score sheet.
    pub struct SheetRow {
        /// Its number at the table, from 1, counting void deals.
        pub deal: u32,
        /// Who took.
        pub taker: Seat,
        /// The taker's partner.
        pub partner: Option<Seat>,
        /// What the taker undertook.
        pub contract: Contract,
        /// Whether the attack made it.
        pub made: bool,
        /// What each seat scored.
        pub scores: BySeat<i32>,
        /// Each seat's total after it.
        pub totals: BySeat<i32>,
    }
}
