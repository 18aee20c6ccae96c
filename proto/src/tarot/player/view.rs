//! A table and its deal as a client sees them, built from the server's lines with no rules.

use alloc::collections::VecDeque;
use core::time::Duration;

use crate::engine::Time;
use crate::tarot::rules::{Bid, Card, Cards, Contract, Misere, Seat};
use crate::tarot::wire::{
    Announcement, BySeat, Chien, Choices, Ending, Holder, Name, ServerLine, Setup, SheetRow, Topic,
    Working,
};

/// The table that a [`Player`](super::Player) is at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableView {
    /// Its id, which for a private table is the code to give to friends.
    pub id: Name,
    /// Its type, size and options.
    pub setup: Setup,
    /// The player's own seat. A watcher has none.
    pub seat: Option<Seat>,
    /// Who has each seat.
    pub nicks: BySeat<Name>,
    /// Who plays each seat now.
    pub holders: BySeat<Holder>,
    /// Each seat's score so far.
    pub totals: BySeat<i32>,
    /// The latest played deals, oldest first.
    pub sheet: VecDeque<SheetRow>,
    /// The turn clock, while it runs.
    pub clock: Option<Clock>,
    /// The deal being played or just over, once the game has started.
    pub deal: Option<DealView>,
}

/// A running turn clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// The time allowed for each turn.
    pub turn: Duration,
    /// When the current turn's time is up.
    pub ends: Time,
}

/// A deal at one moment, ready to draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DealView {
    /// Its number at the table, from 1.
    pub number: u32,
    /// Who dealt.
    pub dealer: Seat,
    /// The player's cards. The taker's include the chien during the discard.
    pub hand: Cards,
    /// Who was dealt a petit sec.
    pub petit_sec: Option<Seat>,
    /// The bids so far.
    pub bids: BySeat<Bid>,
    /// Who took, and what, once the bids are over.
    pub taker: Option<(Seat, Contract)>,
    /// The card that the taker called.
    pub called: Option<Card>,
    /// The taker's partner, once that card has fallen.
    pub partner: Option<Seat>,
    /// The chien, if it was shown.
    pub chien: Cards,
    /// The player's own discard.
    pub discard: Cards,
    /// The trumps in the taker's discard.
    pub discarded_trumps: Cards,
    /// Whether the taker announced a chelem.
    pub chelem: bool,
    /// The poignées shown.
    pub poignees: BySeat<Cards>,
    /// The misères declared.
    pub miseres: BySeat<Misere>,
    /// The cards on the table. A whole trick lies here until its winner is told.
    pub trick: BySeat<Card>,
    /// The last finished trick, and who won it.
    pub last_trick: Option<(BySeat<Card>, Seat)>,
    /// How many tricks each seat has won.
    pub tricks_won: [u8; Seat::MAX],
    /// What the table waits for, and from whom.
    pub turn: Option<(Topic, Seat)>,
    /// What the player is asked and has yet to answer.
    pub question: Option<Question>,
    /// The score's working, once a played deal is over.
    pub working: Option<Working>,
    /// The result, once the deal is over.
    pub ending: Option<Ending>,
}

/// A question of the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    /// What it is about.
    pub topic: Topic,
    /// The bids or cards that can be part of the answer.
    pub choices: Choices,
}

/// What just happened in a deal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The player arrived or returned, and finds the deal thus.
    CaughtUp,
    /// A new deal starts. The hand follows.
    Started,
    /// The player was dealt their hand, took the chien into it, or discarded from it.
    Hand,
    /// This seat has a petit sec.
    PetitSec(Seat),
    /// This seat bid.
    Bid(Seat, Bid),
    /// The bids are over, and there is a taker.
    Taken,
    /// The chien is shown.
    Chien,
    /// The taker's discard holds trumps.
    TrumpsDiscarded,
    /// This seat called, or announced something.
    Announced(Seat, Announcement),
    /// This seat played a card.
    Card(Seat, Card),
    /// This seat picked up the trick.
    Trick(Seat),
    /// The table waits for another seat, or for another kind of move.
    Turn,
    /// The player is asked a question, perhaps again.
    Asked,
    /// This seat's time was up, for so many turns in a row, and a bot moves for it.
    TimedOut(Seat, u8),
    /// The deal is over.
    Ended,
}

impl TableView {
    pub(super) fn new(id: Name, setup: Setup) -> TableView {
        let (nicks, holders, totals, sheet) = Default::default();
        TableView { id, setup, seat: None, nicks, holders, totals, sheet, clock: None, deal: None }
    }

    /// Takes in a line about the table as a whole, and returns whether it was one.
    pub(super) fn observe(&mut self, now: Time, line: &ServerLine<'_>, max_rows: usize) -> bool {
        match *line {
            // `Resume` always follows.
            ServerLine::Seats(holders) => {
                self.holders = holders;
                return false;
            }
            ServerLine::Resume(seat, _, nicks, totals) => {
                (self.seat, self.nicks, self.totals) = (seat, nicks, totals);
            }
            ServerLine::Sheet(row) => {
                self.totals = row.totals;
                self.sheet.push_back(row);
                self.sheet.drain(..self.sheet.len().saturating_sub(max_rows));
            }
            ServerLine::Clock(turn, left) => {
                let seconds = |count: u32| Duration::from_secs(count.into());
                let clock = |(turn, left)| Clock { turn: seconds(turn), ends: now + seconds(left) };
                self.clock = turn.zip(left).map(clock);
            }
            _ => return false,
        }
        true
    }
}

impl DealView {
    /// Takes in a line about the deal, for the player at `own`, and returns what is to be shown.
    pub(super) fn observe(&mut self, line: &ServerLine<'_>, own: Option<Seat>) -> Option<Change> {
        Some(match *line {
            ServerLine::Deal(number, dealer) => {
                *self = DealView { number, dealer, ..DealView::default() };
                Change::Started
            }
            ServerLine::Hand(hand) => {
                self.hand = hand;
                Change::Hand
            }
            ServerLine::PetitSec(seat) => Change::PetitSec(*self.petit_sec.insert(seat)),
            ServerLine::Bids(bids) => {
                let (seat, bid) = update(&mut self.bids, bids)?;
                Change::Bid(seat, bid)
            }
            ServerLine::Taker(seat, contract) => {
                self.taker = Some((seat, contract));
                Change::Taken
            }
            ServerLine::Chien(Chien(cards)) => {
                self.chien = cards;
                Change::Chien
            }
            ServerLine::TrumpsInChien(cards) => {
                self.discarded_trumps = cards;
                Change::TrumpsDiscarded
            }
            ServerLine::Announce(seat, announcement) => {
                self.note(seat, announcement);
                Change::Announced(seat, announcement)
            }
            ServerLine::Board(cards) | ServerLine::EndOfTurn(cards) => {
                let (seat, card) = update(&mut self.trick, cards)?;
                (self.hand, self.turn) = (self.hand.without(card), None);
                Change::Card(seat, card)
            }
            ServerLine::TrickWinner(seat) => {
                self.last_trick = Some((core::mem::take(&mut self.trick), seat));
                self.tricks_won[seat.index()] = self.tricks_won[seat.index()].saturating_add(1);
                Change::Trick(seat)
            }
            ServerLine::Order(topic, Some(seat)) if topic.phase().is_some() => {
                // Only one seat hears of a poignée, and for the table it is the turn of its card.
                let turn = Some((if topic == Topic::Poignee { Topic::Card } else { topic }, seat));
                if core::mem::replace(&mut self.turn, turn) == turn {
                    return None;
                }
                Change::Turn
            }
            ServerLine::Timeout(seat, count) => {
                self.question = self.question.filter(|_| own != Some(seat));
                Change::TimedOut(seat, count)
            }
            ServerLine::EndOfGame(ending) => {
                (self.ending, self.turn) = (Some(ending), None);
                Change::Ended
            }
            _ => {
                self.observe_quietly(line);
                return None;
            }
        })
    }

    /// Takes in what shows with the next change.
    fn observe_quietly(&mut self, line: &ServerLine<'_>) {
        match *line {
            ServerLine::ChienIsValid(Chien(cards)) => self.discard = cards,
            ServerLine::Partner(seat) => self.partner = Some(seat),
            ServerLine::Tricks(won) => self.tricks_won = won.map(Option::unwrap_or_default),
            ServerLine::Score(working) => self.working = Some(working),
            _ => {}
        }
    }

    fn note(&mut self, seat: Seat, announcement: Announcement) {
        match announcement {
            Announcement::Call(card) => self.called = Some(card),
            Announcement::Chelem => self.chelem = true,
            Announcement::Poignee(cards) => self.poignees[seat.index()] = Some(cards),
            Announcement::Misere(misere) => self.miseres[seat.index()] = Some(misere),
            Announcement::None => {}
        }
    }
}

/// Replaces `slots`, and returns the one that was filled.
fn update<T: Copy>(slots: &mut BySeat<T>, new: BySeat<T>) -> Option<(Seat, T)> {
    let old = core::mem::replace(slots, new);
    let index = (0..Seat::MAX).find(|&index| old[index].is_none() && new[index].is_some())?;
    Seat::from_index(index).zip(new[index])
}
