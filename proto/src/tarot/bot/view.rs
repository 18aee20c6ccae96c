//! What one seat can tell from the cards that it has seen.

use crate::tarot::rules::{Board, Card, Cards, Contest, Knowledge, Lane, Seat};

/// A seat's [`Knowledge`], borrowed. Instinct gets nothing more, even in an imagined deal.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub board: &'a Board,
    pub memory: &'a Memory,
    pub seat: Seat,
    pub hand: Cards,
    pub discard: Cards,
}

/// What another seat is to this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Ally,
    Foe,
    /// It may hold the called card.
    Unknown,
}

impl<'a> View<'a> {
    pub fn new(known: &'a Knowledge, memory: &'a Memory) -> Self {
        let (seat, hand, discard) = (known.seat(), known.hand(), known.discard());
        Self { board: known.board(), memory, seat, hand, discard }
    }

    /// The cards that are with the other seats, or lie aside unseen.
    #[inline]
    pub fn unseen(&self) -> Cards {
        self.memory.unplayed - self.hand - self.discard - self.board.discarded_trumps()
    }

    #[inline]
    pub fn is_taker(&self) -> bool {
        self.board.taker() == Some(self.seat)
    }

    #[inline]
    pub fn attacks(&self) -> bool {
        self.is_taker()
            || self.memory.caller == Some(self.seat)
            || self.board.called().is_some_and(|card| self.hand.contains(card))
    }

    /// The called card, while it may be with a seat other than the taker and this one.
    #[inline]
    pub fn hidden_call(&self) -> Option<Card> {
        self.board.called().filter(|&card| (self.unseen() - self.board.chien()).contains(card))
    }

    #[inline]
    pub fn relation(&self, other: Seat) -> Relation {
        let attacks = self.board.taker() == Some(other) || self.memory.caller == Some(other);
        let may_hold = |card| !self.memory.lacks[other.index()].contains(card);
        if !attacks && self.hidden_call().is_some_and(may_hold) {
            Relation::Unknown
        } else if attacks == self.attacks() {
            Relation::Ally
        } else {
            Relation::Foe
        }
    }
}

/// What the cards played so far show to everyone.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub unplayed: Cards,
    /// The cards that each seat cannot hold, or it would have had to play otherwise.
    pub lacks: [Cards; Seat::MAX],
    /// Who played the called card.
    pub caller: Option<Seat>,
    /// How often each lane was led.
    pub rounds: [u8; 5],
    /// Who led each lane first.
    pub opener: [Option<Seat>; 5],
}

impl Memory {
    pub fn of(board: &Board) -> Self {
        let mut memory = Self {
            unplayed: Cards::ALL,
            lacks: [Cards::EMPTY; Seat::MAX],
            caller: None,
            rounds: [0; 5],
            opener: [None; 5],
        };
        moments(board).for_each(|at| memory.note(board, &at.contest, at.seat, at.card));
        memory
    }

    /// Learns from `card`, about to be played to `contest`.
    #[inline]
    pub fn note(&mut self, board: &Board, contest: &Contest, seat: Seat, card: Card) {
        self.unplayed = self.unplayed.without(card);
        if board.called() == Some(card) {
            self.caller = Some(seat);
        }
        if board.wild().contains(card) {
            return;
        }
        if contest.led.is_empty() {
            let lane = Lane::of(card).index();
            self.rounds[lane] += 1;
            self.opener[lane].get_or_insert(seat);
        } else {
            // Whatever the rules would have preferred to this card is not in that hand.
            let (suit, trumps) = (contest.led & Cards::PLAIN, Cards::TRUMPS - board.wild());
            let duties = [suit, trumps & contest.beating, trumps];
            let unmet = duties.into_iter().take_while(|duty| !duty.contains(card));
            unmet.for_each(|duty| self.lacks[seat.index()] |= duty);
        }
    }
}

/// A card of the past, and the trick as its player found it.
pub(super) struct Moment {
    pub seat: Seat,
    pub card: Card,
    pub contest: Contest,
    /// Who won that trick in the end.
    pub winner: Option<Seat>,
}

pub(super) fn moments(board: &Board) -> impl Iterator<Item = Moment> {
    board.tricks().chain([board.trick()]).flat_map(|trick| {
        trick.plays().scan(
            Contest::new(trick.leader, board.wild()),
            move |contest, (seat, card)| {
                let moment = Moment { seat, card, contest: *contest, winner: trick.winner };
                contest.play(seat, card);
                Some(moment)
            },
        )
    })
}
