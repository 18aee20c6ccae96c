//! What the past says about the hidden cards: where each can be, and where it is likely to be.

use super::instinct::{CLASSES, class, length};
use super::net::{Head, Input};
use super::view::{View, moments};
use super::world::{ASIDE, Holdings};
use crate::tarot::rules::{Bid, Card, Cards, Lane, Phase, Rank, Seat};

/// A place for hidden cards: a seat's index, or [`ASIDE`].
pub(super) type Holder = usize;
pub(super) const HOLDERS: usize = ASIDE + 1;

/// The networks' output for a factor of e in likelihood.
pub(super) const NAT: f32 = 200.0;

pub(super) struct Clues<'a> {
    view: View<'a>,
    /// The cards whose place this seat does not see.
    pub hidden: Cards,
    /// The hidden cards that each holder can have.
    pub possible: Holdings,
    /// How many hidden cards each holder has.
    pub sizes: [usize; HOLDERS],
    habits: [Habits; HOLDERS],
}

/// The choices that one seat made, as they bear on each card that it may still hold.
#[derive(Clone, Copy, Default)]
struct Habits {
    /// Cards that it could have played for a higher one of their suit, and lost or won the trick.
    kept_lower: [Cards; 2],
    /// Cards that it could have played for a lower one, by the same outcomes.
    kept_higher: [Cards; 2],
    /// Cards that would have taken the lead from a foe, where its own card did not.
    kept_winner: Cards,
    leads: [u8; 5],
    latest: [Option<Card>; 5],
}

impl<'a> Clues<'a> {
    pub fn new(view: View<'a>) -> Self {
        let board = view.board;
        let hidden = view.memory.unplayed - view.hand - view.discard;
        let (mut possible, mut sizes) = ([Cards::EMPTY; HOLDERS], [0; HOLDERS]);
        for seat in board.players().seats().filter(|&seat| seat != view.seat) {
            possible[seat.index()] = hidden - view.memory.lacks[seat.index()];
            sizes[seat.index()] = board.players().hand_size() - board.played_by(seat).len();
        }
        possible[ASIDE] = hidden;
        sizes[ASIDE] = hidden.len().saturating_sub(sizes.iter().sum());
        let mut clues = Self { view, hidden, possible, sizes, habits: Default::default() };
        clues.read_announcements();
        clues.read_opening();
        clues.read_habits();
        clues
    }

    /// Describes `holder` having `card`.
    pub fn holding<I: Input>(&self, input: I, holder: Holder, card: Card) -> I {
        let (board, habits, lane) = (self.view.board, &self.habits[holder], Lane::of(card));
        let flags = |sets: [Cards; 2]| {
            sets.iter().fold(0, |all, set| all * 2 + u32::from(set.contains(card)))
        };
        let latest = habits.latest[lane.index()];
        let gap = latest.map_or(0, |latest| {
            match i32::from(card.number()) - i32::from(latest.number()) {
                gap @ -2..=2 => gap + 5,
                ..-6 => 1,
                -6..=-3 => 2,
                3..=6 => 8,
                _ => 9,
            }
        });
        self.suit(input.ask(Head::Holding), holder, lane)
            .with(class(card), CLASSES)
            .with(class(card) * KINDS + self.kind(holder), CLASSES * KINDS)
            .with(flags(habits.kept_lower) * 4 + flags(habits.kept_higher), 16)
            .with(habits.kept_winner.contains(card), 2)
            .with(latest.map_or(CLASSES, class), CLASSES + 1)
            .with(gap as u32, 10)
            .with(
                u32::from(board.called() == Some(card)) * 2
                    + u32::from(board.chien().contains(card)),
                4,
            )
    }

    /// Describes `holder` having `count` hidden cards of `lane`.
    pub fn length<I: Input>(&self, input: I, holder: Holder, lane: Lane, count: u32) -> I {
        let dealt = count + length(lane, self.played(holder));
        let trumps = u32::from(lane == Lane::TRUMPS);
        self.suit(input.ask(Head::Length), holder, lane)
            .with(count * 2 + trumps, 24)
            .with((dealt.min(13) * 2 + trumps) * KINDS + self.kind(holder), 28 * KINDS)
            .with(length(lane, self.hidden), 16)
    }

    /// The features of a holder and a suit, which both networks take.
    fn suit<I: Input>(&self, input: I, holder: Holder, lane: Lane) -> I {
        let (board, habits) = (self.view.board, &self.habits[holder]);
        let bid = board.bids().get(holder).copied().flatten();
        let contract = board.contract().map_or(0, |contract| 1 + contract as u32);
        let called = board.called().is_some_and(|card| Lane::of(card) == lane);
        let opener = self.view.memory.opener[lane.index()];
        let opened = opener.map_or(0, |seat| 1 + u32::from(seat.index() == holder));
        let seats = board.players().count();
        let after_taker = board.taker().map_or(0, |taker| (holder + seats - taker.index()) % seats);
        input
            .with(self.kind(holder) * 5 + contract, KINDS * 5)
            .with(u32::from(bid.is_some()) * 5 + after_taker as u32, 10)
            .with(board.tricks().len() as u32 / 2, 11)
            .with(length(lane, self.played(holder)) * 2 + u32::from(lane == Lane::TRUMPS), 16)
            .with(length(lane, board.chien()) * 2 + u32::from(called), 8)
            .with(u32::from(self.view.memory.rounds[lane.index()]) * 3 + opened, 12)
            .with(habits.leads[lane.index()], 4)
            .with(habits.leads.iter().sum::<u8>(), 6)
            .with(habits.leads[Lane::TRUMPS.index()], 3)
    }

    fn kind(&self, holder: Holder) -> u32 {
        let board = self.view.board;
        let chien_taken = u32::from(!board.chien().is_empty());
        match Seat::from_index(holder) {
            None => chien_taken,
            seat if seat == board.taker() => 2 + chien_taken,
            seat if seat == self.view.memory.caller => 4,
            _ if board.bids()[holder] > Some(Bid::Pass) => 5,
            _ => 6,
        }
    }

    fn played(&self, holder: Holder) -> Cards {
        Seat::from_index(holder).map_or(Cards::EMPTY, |seat| self.view.board.played_by(seat))
    }

    fn read_announcements(&mut self) {
        let board = self.view.board;
        let unplain = Cards::ALL - Cards::PLAIN;
        for seat in board.players().seats() {
            let at = seat.index();
            if let Some(shown) = board.poignee(seat) {
                self.confine(shown - board.discarded_trumps(), &[at]);
                if shown.contains(Card::EXCUSE) {
                    self.possible[at] -= Cards::TRUMPS - shown;
                }
            }
            self.possible[at] -= board.misere(seat).unwrap_or_default().lacking();
            if board.petit_sec() == Some(seat) {
                self.confine(Cards::of(Card::PETIT), &[at]);
                self.possible[at] -= unplain.without(Card::PETIT) - board.chien();
            }
        }
    }

    fn read_opening(&mut self) {
        let board = self.view.board;
        let Some(taker) = board.taker().map(Seat::index) else { return };
        // A queen is called only from a hand with every king, and so on down.
        let called = board.called().and_then(Card::rank).map_or(14, Rank::value);
        for rank in (called + 1..=14).filter_map(Rank::new) {
            self.confine(rank.cards(), &[taker, ASIDE]);
        }
        if board.phase() > Phase::Discard && !board.chien().is_empty() {
            let trumps = board.discarded_trumps();
            self.confine(board.chien(), &[taker, ASIDE]);
            self.confine(trumps, &[ASIDE]);
            self.possible[ASIDE] &= (Cards::PLAIN - Cards::KINGS) | trumps;
            if !trumps.is_empty() {
                self.possible[taker] -= Cards::PLAIN - Cards::KINGS;
            }
        }
    }

    fn read_habits(&mut self) {
        let (board, caller) = (self.view.board, self.view.memory.caller);
        let attacks = |seat| board.taker() == Some(seat) || caller == Some(seat);
        for moment in moments(board).filter(|moment| !board.wild().contains(moment.card)) {
            let (card, contest, lane) = (moment.card, moment.contest, Lane::of(moment.card));
            let habits = &mut self.habits[moment.seat.index()];
            let takes_lead = contest.beating.contains(card);
            let mut others = lane.cards();
            if lane == Lane::TRUMPS && takes_lead {
                others &= contest.beating;
            }
            let friendly = |seat| attacks(seat) == attacks(moment.seat);
            let won = usize::from(moment.winner.is_some_and(friendly));
            habits.kept_lower[won] |= others - Cards::above(card);
            habits.kept_higher[won] |= others & Cards::above(card);
            if !takes_lead && !friendly(contest.winner) {
                habits.kept_winner |= others & contest.beating;
            }
            habits.leads[lane.index()] += u8::from(contest.led.is_empty());
            habits.latest[lane.index()] = Some(card);
        }
    }

    /// Learns that `cards` can only be with `holders`.
    fn confine(&mut self, cards: Cards, holders: &[Holder]) {
        for other in (0..HOLDERS).filter(|holder| !holders.contains(holder)) {
            self.possible[other] -= cards;
        }
    }
}

/// The values of [`Clues::kind`].
const KINDS: u32 = 7;
