//! One trick: who wins it, and what may be played to it.

use core::hint::select_unpredictable;

use super::{Card, Cards, Lane, Players, Seat};

/// A trick, finished or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trick<'a> {
    pub(super) players: Players,
    /// Who leads it.
    pub leader: Seat,
    /// Its cards so far, in the order played.
    pub cards: &'a [Card],
    /// Who won it, once it is finished.
    pub winner: Option<Seat>,
}

impl<'a> Trick<'a> {
    /// Who played what, in order.
    pub fn plays(self) -> impl Iterator<Item = (Seat, Card)> + Clone + 'a {
        self.players.from(self.leader).zip(self.cards.iter().copied())
    }

    /// Its cards as a list by seat.
    pub fn by_seat(self) -> [Option<Card>; Seat::MAX] {
        let mut slots = [None; Seat::MAX];
        self.plays().for_each(|(seat, card)| slots[seat.index()] = Some(card));
        slots
    }
}

/// A trick in progress, reduced to what decides the next card. Deals and bots share it.
///
/// `wild` is the cards that neither follow nor win: the Excuse, and a petit imprenable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Contest {
    /// The suit to follow, which may be trumps; empty until a card sets it.
    pub led: Cards,
    /// The cards that would take the lead.
    pub beating: Cards,
    pub cards: Cards,
    pub winner: Seat,
}

impl Contest {
    #[inline]
    pub fn new(leader: Seat, wild: Cards) -> Self {
        Self { led: Cards::EMPTY, beating: Cards::ALL - wild, cards: Cards::EMPTY, winner: leader }
    }

    /// The cards of `hand` that may be played.
    #[inline]
    pub fn legal(&self, hand: Cards, wild: Cards) -> Cards {
        if self.led.is_empty() {
            return hand;
        }
        let trumps = (hand & Cards::TRUMPS) - wild;
        (hand & self.led & Cards::PLAIN).or((trumps & self.beating).or(trumps)).or(hand)
            | hand & wild
    }

    #[inline]
    pub fn play(&mut self, seat: Seat, card: Card) {
        let wins = self.beating.contains(card);
        if self.led.is_empty() && wins {
            self.led = Lane::of(card).cards();
            self.beating &= self.led | Cards::TRUMPS;
        }
        self.beating = select_unpredictable(wins, self.beating & Cards::above(card), self.beating);
        self.winner = select_unpredictable(wins, seat, self.winner);
        self.cards = self.cards.with(card);
    }
}
