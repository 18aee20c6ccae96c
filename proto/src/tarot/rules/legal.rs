//! Which answers are legal, and why the others are not.

use super::{Action, Bid, Board, Card, Cards, Contract, Phase, Poignee, Rank, Seat, Suit};

/// Why an action is refused. It displays as a sentence for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    /// Another seat is to act.
    #[error("it is the turn of place {0}")]
    NotYourTurn(Seat),
    /// The deal waits for another kind of action.
    #[error("the deal is waiting for {0}")]
    WrongPhase(Phase),
    /// A bid that is no higher than this one.
    #[error("you must pass or bid above {0}")]
    BidTooLow(Contract),
    /// A call below this rank.
    #[error("you must call {}", callable(*.0))]
    NotCallable(Rank),
    /// A card that the player does not hold.
    #[error("you do not hold {0} (card {number})", number = .0.number())]
    NotInHand(Card),
    /// A discard of another size than this.
    #[error("you must discard {0} different cards")]
    DiscardSize(usize),
    /// A king or an oudler in the discard.
    #[error("you may not discard a king or an oudler, such as {0}")]
    DiscardKept(Card),
    /// A trump in the discard while this card could go.
    #[error("you may not discard a trump while you keep {0}")]
    DiscardTrump(Card),
    /// A poignée of another size than these.
    #[error("a poignée has exactly {}, {} or {} trumps", .0[0], .0[1], .0[2])]
    PoigneeSize([usize; 3]),
    /// A plain card in a poignée.
    #[error("a poignée has only trumps, and {0} is not one")]
    NotATrump(Card),
    /// The Excuse in a poignée that hides a trump.
    #[error("you may show the Excuse only if no trump stays hidden")]
    ExcuseHidesTrump,
    /// A first lead in the called suit.
    #[error("the deal may not open in the called suit, except with {0}")]
    CalledSuit(Card),
    /// A card of another suit, from a hand that can follow.
    #[error("you must follow suit in {0}")]
    MustFollow(Suit),
    /// A plain card, from a hand that must trump.
    #[error("you must play a trump")]
    MustTrump,
    /// A card that is no trump above this value, from a hand that has one.
    #[error("you must play a trump above the {0}")]
    MustOvertrump(u8),
    /// An observation that cannot be true after those before it.
    #[error("that contradicts what was seen earlier in the deal")]
    Contradiction,
}

fn callable(lowest: Rank) -> &'static str {
    match lowest {
        Rank::KING => "a king",
        Rank::QUEEN => "a king or a queen",
        Rank::KNIGHT => "a king, a queen or a knight",
        _ => "a court card",
    }
}

impl Board {
    /// The bids that the next bidder may make, ascending.
    pub fn legal_bids(&self) -> impl Iterator<Item = Bid> + Clone + use<> {
        let highest = self.contract().map_or(Bid::Pass, Bid::Take);
        Bid::ALL.into_iter().filter(move |&bid| bid == Bid::Pass || bid > highest)
    }

    /// What the seat to act is asked, given its hand and whether it has answered about a poignée.
    #[inline]
    pub(super) fn question(&self, hand: Cards, poignee_answered: bool) -> Phase {
        let first_card = self.phase == Phase::Card && self.is_first_trick();
        if first_card && !poignee_answered && !self.showable(hand).is_empty() {
            Phase::Poignee
        } else {
            self.phase
        }
    }

    #[inline]
    pub(super) fn is_first_trick(&self) -> bool {
        usize::from(self.play_count) < self.players.count()
    }

    /// Each card that can be part of a legal answer in `phase`.
    #[inline]
    pub(crate) fn choices(&self, phase: Phase, hand: Cards) -> Cards {
        match phase {
            Phase::Card => self.playable(hand),
            Phase::Call => lowest_callable(hand).1,
            Phase::Discard => self.discardable(hand),
            Phase::Poignee => self.showable(hand),
            Phase::Bid | Phase::Chelem | Phase::Over => Cards::EMPTY,
        }
    }

    /// Judges an action of the seat to act, which holds `hand`.
    #[inline]
    pub(super) fn check(&self, hand: Cards, action: Action) -> Result<(), Illegal> {
        match action {
            Action::Card(card) if self.playable(hand).contains(card) => Ok(()),
            Action::Card(card) => Err(self.why_unplayable(hand, card)),
            Action::Bid(bid) => match self.contract() {
                Some(highest) if self.legal_bids().all(|legal| legal != bid) => {
                    Err(Illegal::BidTooLow(highest))
                }
                _ => Ok(()),
            },
            Action::Call(card) => {
                let (rank, callable) = lowest_callable(hand);
                if callable.contains(card) { Ok(()) } else { Err(Illegal::NotCallable(rank)) }
            }
            Action::Discard(cards) => self.check_discard(hand, cards),
            Action::Poignee(Some(shown)) => self.check_poignee(hand, shown),
            Action::Poignee(None) | Action::Chelem(_) => Ok(()),
        }
    }

    #[inline]
    fn playable(&self, hand: Cards) -> Cards {
        match self.called {
            Some(called) if self.play_count == 0 => {
                hand - called.suit().map_or(Cards::EMPTY, Suit::cards).without(called)
            }
            _ => self.contest.legal(hand, self.wild),
        }
    }

    #[cold]
    fn why_unplayable(&self, hand: Cards, card: Card) -> Illegal {
        let due = (self.playable(hand) - self.wild).lowest();
        let to_beat = ((self.contest.cards & Cards::TRUMPS) - self.wild).highest();
        match (self.called, due.and_then(Card::suit), to_beat.and_then(Card::trump_value)) {
            _ if !hand.contains(card) => Illegal::NotInHand(card),
            (Some(called), ..) if self.play_count == 0 => Illegal::CalledSuit(called),
            (_, Some(suit), _) => Illegal::MustFollow(suit),
            (_, _, Some(value)) if due > to_beat => Illegal::MustOvertrump(value),
            _ => Illegal::MustTrump,
        }
    }

    fn discardable(&self, hand: Cards) -> Cards {
        let allowed = hand - Cards::KINGS - Cards::OUDLERS;
        let plain = allowed & Cards::PLAIN;
        if plain.len() >= self.players.chien_size() { plain } else { allowed }
    }

    fn check_discard(&self, hand: Cards, cards: Cards) -> Result<(), Illegal> {
        none_of(cards - hand, Illegal::NotInHand)?;
        if cards.len() != self.players.chien_size() {
            return Err(Illegal::DiscardSize(self.players.chien_size()));
        }
        none_of(cards & (Cards::KINGS | Cards::OUDLERS), Illegal::DiscardKept)?;
        if cards.intersects(Cards::TRUMPS) {
            none_of((hand & Cards::PLAIN) - Cards::KINGS - cards, Illegal::DiscardTrump)?;
        }
        Ok(())
    }

    /// The trumps that count towards a poignée of the seat to act.
    fn own_trumps(&self, hand: Cards) -> Cards {
        let is_taker = self.taker() == Some(self.turn);
        hand & Cards::TRUMPS | if is_taker { self.discarded_trumps } else { Cards::EMPTY }
    }

    fn showable(&self, hand: Cards) -> Cards {
        let trumps = self.own_trumps(hand);
        let count = trumps.len();
        if hand.contains(Card::EXCUSE) && Poignee::of(self.players, count + 1).is_some() {
            trumps.with(Card::EXCUSE)
        } else if count >= Poignee::Single.trumps(self.players) {
            trumps
        } else {
            Cards::EMPTY
        }
    }

    fn check_poignee(&self, hand: Cards, shown: Cards) -> Result<(), Illegal> {
        let trumps = self.own_trumps(hand);
        none_of(shown - hand - trumps, Illegal::NotInHand)?;
        none_of(shown & Cards::PLAIN, Illegal::NotATrump)?;
        if Poignee::of(self.players, shown.len()).is_none() {
            return Err(Illegal::PoigneeSize(Poignee::ALL.map(|size| size.trumps(self.players))));
        }
        if shown.contains(Card::EXCUSE) && !(trumps - shown).is_empty() {
            return Err(Illegal::ExcuseHidesTrump);
        }
        Ok(())
    }
}

/// The lowest rank that `hand` may call, and every card that it may call.
fn lowest_callable(hand: Cards) -> (Rank, Cards) {
    let mut callable = (Rank::KING, Cards::KINGS);
    for rank in [Rank::QUEEN, Rank::KNIGHT, Rank::JACK] {
        if (callable.1 - hand).is_empty() {
            callable = (rank, callable.1 | rank.cards());
        }
    }
    callable
}

fn none_of(offending: Cards, why: fn(Card) -> Illegal) -> Result<(), Illegal> {
    offending.lowest().map_or(Ok(()), |card| Err(why(card)))
}
