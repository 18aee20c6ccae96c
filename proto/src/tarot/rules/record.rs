//! The record of a finished deal, and how it is written.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::{Action, Deal, Seat};

/// The first word of a record, before the version of its format.
pub(super) const MAGIC: &str = "oudler-record";
/// Version 2 adds the `stand-in` line. A record without one is written as version 1.
pub(super) const VERSIONS: [&str; 2] = ["1", "2"];

/// A finished deal and who played it. It displays as the text that
/// [`parse_records`](super::parse_records) reads; a file is any number of these, end to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    deal: Deal,
    nicks: Vec<String>,
    stand_ins: [u8; Seat::MAX],
}

impl Record {
    /// The record of `deal`, if it is over. `nicks` go by place: a missing one is written `-`, and
    /// a space or a control character `_`.
    pub fn new(deal: Deal, nicks: impl IntoIterator<Item: AsRef<str>>) -> Option<Self> {
        let mut given = nicks.into_iter();
        let nick = |_| match given.next() {
            Some(nick) if !nick.as_ref().is_empty() => {
                nick.as_ref().replace(|c: char| c.is_whitespace() || c.is_control(), "_")
            }
            _ => "-".into(),
        };
        let nicks = deal.board().players().seats().map(nick).collect();
        deal.turn().is_none().then_some(Self { deal, nicks, stand_ins: [0; Seat::MAX] })
    }

    /// Says how many of each place's [moves](Self::moves) a bot made for the person who sat there.
    #[must_use]
    pub fn with_stand_ins(mut self, moves: [u8; Seat::MAX]) -> Self {
        for (seat, moves) in self.deal.board().players().seats().zip(moves) {
            self.stand_ins[seat.index()] = if moves > 0 { moves.min(self.moves(seat)) } else { 0 };
        }
        self
    }

    /// How many moves of `seat` the record shows: its bid, its cards, and anything that it called,
    /// discarded or announced.
    pub fn moves(&self, seat: Seat) -> u8 {
        self.deal.history().filter(|&(mover, it)| mover == seat && Self::writes(it)).count() as u8
    }

    /// How many of those a bot made for the person who sat there.
    pub fn stand_in_moves(&self, seat: Seat) -> u8 {
        self.stand_ins[seat.index()]
    }

    /// Whether an action shows in a record.
    pub(crate) fn writes(action: Action) -> bool {
        !matches!(action, Action::Chelem(false) | Action::Poignee(None))
    }

    /// The deal as it ended. Its [history](Deal::history) has every action.
    pub fn deal(&self) -> &Deal {
        &self.deal
    }

    /// Who sat at `seat`.
    pub fn nick(&self, seat: Seat) -> &str {
        self.nicks.get(seat.index()).map_or("-", String::as_str)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let board = self.deal.board();
        let version = VERSIONS[usize::from(self.stand_ins != [0; Seat::MAX])];
        writeln!(f, "{MAGIC} {version}\nplayers {}", self.nicks.join(" "))?;
        for (seat, moves) in board.players().seats().zip(self.stand_ins).filter(|it| it.1 > 0) {
            writeln!(f, "stand-in {seat} {moves}")?;
        }
        let rules = board.rules();
        for (name, set) in [("misere", rules.misere), ("petit-imprenable", rules.petit_imprenable)]
        {
            if set {
                writeln!(f, "rule {name}")?;
            }
        }
        writeln!(f, "dealer {}\ndeal {}", board.dealer(), self.deal.layout())?;
        for (seat, action) in self.deal.history() {
            match action {
                Action::Bid(bid) => writeln!(f, "bid {seat} {bid}")?,
                Action::Call(card) => writeln!(f, "call {seat} {card:#}")?,
                Action::Discard(cards) => writeln!(f, "discard {seat} {cards:#}")?,
                Action::Chelem(true) => writeln!(f, "chelem {seat}")?,
                Action::Poignee(Some(cards)) => writeln!(f, "poignee {seat} {cards:#}")?,
                Action::Chelem(false) | Action::Poignee(None) | Action::Card(_) => {}
            }
        }
        for trick in board.tricks() {
            write!(f, "trick {}", trick.leader)?;
            trick.cards.iter().try_for_each(|card| write!(f, " {card:#}"))?;
            writeln!(f)?;
        }
        writeln!(f, "scores {}\n", scores(&self.deal))
    }
}

/// Each place's score, as a record has them: all 0 for a void deal.
pub(super) fn scores(deal: &Deal) -> String {
    let scores = deal.settlement().map_or([0; Seat::MAX], |settled| settled.scores);
    let seats = deal.board().players().seats();
    seats.map(|seat| alloc::format!("{}", scores[seat.index()])).collect::<Vec<_>>().join(" ")
}
