//! What one seat knows.

use super::{
    Action, Bid, Board, Card, Cards, HouseRules, Illegal, Misere, Phase, Players, Poignee, Seat,
};

/// One seat's own cards and the [`Board`]: all that a bot is ever given.
///
/// A server gets it from [`Deal::knowledge`](super::Deal::knowledge). A client builds the same
/// value by observing what it is told. An observation that cannot be true is an error, never a
/// panic.
///
/// ```
/// use oudler_proto::tarot::rules::{Cards, HouseRules, Knowledge, Phase, Players};
///
/// let seat = Players::Four.seat(2).unwrap();
/// let hand = Cards::TRUMPS.iter().take(18).collect();
/// let mut known = Knowledge::new(Players::Four, HouseRules::default(), seat, hand)?;
/// known.observe_order(Phase::Bid, seat)?;
/// assert_eq!(known.question(), Some(Phase::Bid));
/// # Ok::<(), oudler_proto::tarot::rules::Illegal>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Knowledge {
    pub(super) board: Board,
    pub(super) seat: Seat,
    pub(super) hand: Cards,
    pub(super) discard: Cards,
    pub(super) poignee_answered: bool,
}

impl Knowledge {
    /// What `seat` knows on being dealt `hand`. The first [order](Self::observe_order) to bid
    /// tells it who dealt.
    pub fn new(
        players: Players,
        rules: HouseRules,
        seat: Seat,
        hand: Cards,
    ) -> Result<Self, Illegal> {
        possible(seat.index() < players.count() && hand.len() == players.hand_size())?;
        let board = Board::new(players, rules, players.dealer(0));
        Ok(Self { board, seat, hand, discard: Cards::EMPTY, poignee_answered: false })
    }

    /// What the whole table sees.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Whose knowledge it is.
    pub fn seat(&self) -> Seat {
        self.seat
    }

    /// The cards held now. The taker's include the chien during the discard.
    pub fn hand(&self) -> Cards {
        self.hand
    }

    /// The seat's own discard, if it made one.
    pub fn discard(&self) -> Cards {
        self.discard
    }

    /// What this seat is asked, if it is its turn.
    pub fn question(&self) -> Option<Phase> {
        let acting = self.board.turn() == Some(self.seat);
        acting.then(|| self.board.question(self.hand, self.poignee_answered))
    }

    /// Each card that can be part of a legal answer to its [question](Self::question).
    pub fn choices(&self) -> Cards {
        self.question().map_or(Cards::EMPTY, |phase| self.board.choices(phase, self.hand))
    }

    /// Whether the rules allow this seat to take `action` now.
    pub fn check(&self, action: Action) -> Result<(), Illegal> {
        match (self.question(), self.board.turn()) {
            (Some(phase), _) if phase == action.phase() => self.board.check(self.hand, action),
            (None, Some(turn)) => Err(Illegal::NotYourTurn(turn)),
            (phase, _) => Err(Illegal::WrongPhase(phase.unwrap_or(Phase::Over))),
        }
    }

    /// Learns that the table waits for `phase` from `seat`. This also settles what is never
    /// announced: who dealt, another's discard, and a chelem or a poignée that was declined.
    pub fn observe_order(&mut self, phase: Phase, seat: Seat) -> Result<(), Illegal> {
        let Board { players, bids, .. } = self.board;
        if phase == Phase::Bid && bids == [None; Seat::MAX] {
            possible(seat.index() < players.count())?;
            let petit_sec = self.board.petit_sec;
            self.board = Board::new(players, self.board.rules, players.before(seat));
            petit_sec.into_iter().for_each(|holder| self.board.declare_petit_sec(holder));
        }
        self.reach(phase, seat)?;
        if seat == self.seat && self.board.phase == Phase::Card {
            let can_show = self.board.question(self.hand, false) == Phase::Poignee;
            self.poignee_answered = can_show && phase == Phase::Card;
        }
        Ok(())
    }

    /// Learns that `seat` was dealt a petit sec.
    pub fn observe_petit_sec(&mut self, seat: Seat) -> Result<(), Illegal> {
        possible(seat.index() < self.board.players.count() && self.board.play_count == 0)?;
        self.board.declare_petit_sec(seat);
        Ok(())
    }

    /// Learns the bids so far, by seat. Those already known are skipped.
    pub fn observe_bids(&mut self, bids: &[Option<Bid>; Seat::MAX]) -> Result<(), Illegal> {
        while let (Phase::Bid, Some(bid)) = (self.board.phase, bids[self.board.turn.index()]) {
            self.observe(self.board.turn, Action::Bid(bid))?;
        }
        Ok(())
    }

    /// Learns the chien. The taker's hand gains it.
    pub fn observe_chien(&mut self, chien: Cards) -> Result<(), Illegal> {
        if chien != self.board.chien {
            possible(self.board.phase == Phase::Discard && self.board.chien.is_empty())?;
            possible(chien.len() == self.board.players.chien_size())?;
            possible(!chien.intersects(self.hand))?;
            self.board.show_chien(chien);
            if self.board.turn == self.seat {
                self.hand |= chien;
            }
        }
        Ok(())
    }

    /// Learns which trumps the taker discarded.
    pub fn observe_discarded_trumps(&mut self, trumps: Cards) -> Result<(), Illegal> {
        if trumps != self.board.discarded_trumps {
            possible(self.board.phase == Phase::Discard && self.board.turn != self.seat)?;
            possible(trumps.len() <= self.board.players.chien_size())?;
            possible((trumps - (Cards::TRUMPS - self.hand)).is_empty())?;
            self.board.advance(Action::Discard(trumps));
        }
        Ok(())
    }

    /// Learns that `seat` declared a misère. A second kind adds to the first.
    pub fn observe_misere(&mut self, seat: Seat, misere: Misere) -> Result<(), Illegal> {
        possible(seat.index() < self.board.players.count())?;
        let known = &mut self.board.miseres[seat.index()];
        *known = Misere { trumps: known.trumps | misere.trumps, heads: known.heads | misere.heads };
        Ok(())
    }

    /// Learns a trick, finished or not, by seat. Cards already known are skipped.
    pub fn observe_trick(&mut self, cards: &[Option<Card>; Seat::MAX]) -> Result<(), Illegal> {
        if cards.iter().any(Option::is_some) {
            self.pass_silent_steps(Phase::Card);
        }
        while let (Phase::Card, Some(card)) = (self.board.phase, cards[self.board.turn.index()]) {
            if self.board.played_by(self.board.turn).contains(card) {
                break;
            }
            self.observe(self.board.turn, Action::Card(card))?;
        }
        Ok(())
    }

    /// Learns one action: anyone's bid, call, chelem, poignée or card, or the seat's own discard.
    /// Of another's discard it keeps only the trumps.
    pub fn observe(&mut self, seat: Seat, action: Action) -> Result<(), Illegal> {
        let mut next = *self;
        next.reach(action.phase(), seat)?;
        if seat == self.seat {
            next.board.check(self.hand, action)?;
            match action {
                Action::Card(card) => next.hand = self.hand.without(card),
                Action::Discard(cards) => {
                    possible(!self.board.chien.is_empty())?;
                    (next.hand, next.discard) = (self.hand - cards, cards);
                }
                _ => {}
            }
            next.poignee_answered = action.phase() == Phase::Poignee;
        } else {
            let unseen = Cards::ALL - self.hand - self.discard - self.board.played();
            match action {
                Action::Bid(_) => next.board.check(Cards::EMPTY, action)?,
                Action::Call(card) => possible(Cards::COURTS.contains(card))?,
                Action::Card(card) => possible(unseen.contains(card))?,
                Action::Poignee(Some(shown)) => possible(
                    Poignee::of(self.board.players, shown.len()).is_some()
                        && (shown - (unseen - Cards::PLAIN)).is_empty(),
                )?,
                _ => {}
            }
        }
        next.board.advance(action);
        *self = next;
        Ok(())
    }

    fn reach(&mut self, phase: Phase, seat: Seat) -> Result<(), Illegal> {
        self.pass_silent_steps(phase);
        let public = if phase == Phase::Poignee { Phase::Card } else { phase };
        if self.board.phase != public || public == Phase::Over {
            return Err(Illegal::WrongPhase(self.board.phase));
        }
        possible(phase != Phase::Poignee || self.board.is_first_trick())?;
        if seat == self.board.turn { Ok(()) } else { Err(Illegal::NotYourTurn(self.board.turn)) }
    }

    /// Moves towards `phase` over the steps that end without a word to this seat.
    fn pass_silent_steps(&mut self, phase: Phase) {
        let board = &mut self.board;
        if board.phase == Phase::Discard && phase > Phase::Discard && board.turn != self.seat {
            board.advance(Action::Discard(Cards::EMPTY));
        }
        if board.phase == Phase::Chelem && phase > Phase::Chelem {
            board.advance(Action::Chelem(false));
        }
    }
}

fn possible(holds: bool) -> Result<(), Illegal> {
    if holds { Ok(()) } else { Err(Illegal::Contradiction) }
}
