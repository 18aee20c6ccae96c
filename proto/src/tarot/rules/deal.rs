//! A whole deal, hidden cards included.

use super::{
    Action, Board, Card, Cards, HouseRules, Illegal, Knowledge, Layout, Misere, Phase, Seat,
    Settlement,
};

/// A deal from the first bid to the score. A refused action changes nothing.
///
/// ```
/// use oudler_proto::tarot::bot::{self, Budget, Level};
/// use oudler_proto::tarot::rules::{Deal, HouseRules, Layout, Players};
/// use rand::SeedableRng;
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
/// let layout = Layout::shuffled(Players::Four, &mut rng);
/// let mut deal = Deal::new(layout, Players::Four.dealer(0), HouseRules::default());
/// while let Some(seat) = deal.turn() {
///     let action = bot::decide(&deal.knowledge(seat), Level::Easy, Budget::ZERO, 0);
///     deal.apply(seat, action.expect("it is this seat's turn"))?;
/// }
/// let scores = deal.settlement().map_or([0; 5], |settled| settled.scores);
/// assert_eq!(scores.iter().sum::<i32>(), 0);
/// # Ok::<(), oudler_proto::tarot::rules::Illegal>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deal {
    board: Board,
    layout: Layout,
    /// Each seat's cards, those that it has played included.
    hands: [Cards; Seat::MAX],
    aside: Cards,
    phase: Phase,
    /// The answer to [`Deal::choices`], kept so that a card is judged once.
    choices: Cards,
}

impl Deal {
    /// Deals `layout`. A petit sec leaves the deal over at once, unless it is imprenable.
    pub fn new(layout: Layout, dealer: Seat, rules: HouseRules) -> Self {
        let players = layout.players();
        let mut board = Board::new(players, rules, dealer);
        let is_sec = |&seat: &Seat| layout.hand(seat) - Cards::PLAIN == Cards::of(Card::PETIT);
        if let Some(seat) = players.seats().find(is_sec) {
            board.declare_petit_sec(seat);
        }
        let (hands, aside) = (layout.hands, layout.chien());
        Self { board, layout, hands, aside, phase: board.phase, choices: Cards::EMPTY }
    }

    /// What the whole table sees.
    #[inline]
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The cards as they were dealt.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What the seat to act is asked.
    #[inline]
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Whose turn it is, until the deal is over.
    #[inline]
    pub fn turn(&self) -> Option<Seat> {
        self.board.turn()
    }

    /// The cards that `seat` holds now. The taker's include the chien during the discard.
    #[inline]
    pub fn hand(&self, seat: Seat) -> Cards {
        self.hands[seat.index()] - self.board.played[seat.index()]
    }

    /// What lies aside: the discard once there is one, and the chien otherwise.
    pub fn aside(&self) -> Cards {
        self.aside
    }

    /// Each card that can be part of a legal call, discard, poignée or play. The lowest six, or
    /// three, make a legal discard. For bids, see [`Board::legal_bids`].
    #[inline]
    pub fn choices(&self) -> Cards {
        self.choices
    }

    /// The call of a taker who names none: the lowest callable card not in hand.
    pub fn default_call(&self) -> Option<Card> {
        let not_held = self.choices - self.hand(self.board.turn);
        not_held.lowest().filter(|_| self.phase == Phase::Call)
    }

    /// Takes `action` for `seat`, or says why the rules forbid it.
    #[inline(always)]
    pub fn apply(&mut self, seat: Seat, action: Action) -> Result<(), Illegal> {
        match action {
            Action::Card(card)
                if seat == self.board.turn
                    && self.phase == Phase::Card
                    && self.choices.contains(card) =>
            {
                self.play(card);
                Ok(())
            }
            _ => self.judge(seat, action),
        }
    }

    /// All that `seat` has seen, and nothing else.
    pub fn knowledge(&self, seat: Seat) -> Knowledge {
        let discarded = self.board.taker() == Some(seat)
            && self.board.phase > Phase::Discard
            && !self.board.chien.is_empty();
        let acting = self.turn() == Some(seat);
        Knowledge {
            board: self.board,
            seat,
            hand: self.hand(seat),
            discard: if discarded { self.aside } else { Cards::EMPTY },
            poignee_answered: acting && self.phase != self.board.question(self.hand(seat), false),
        }
    }

    /// The result, once the last trick is played. A void deal has none.
    pub fn settlement(&self) -> Option<Settlement> {
        self.board.settle(self.aside)
    }

    /// Every action so far, in order: applied to a new deal of the same layout, they give this one.
    pub fn history(&self) -> impl Iterator<Item = (Seat, Action)> {
        let mut replay = Self::new(self.layout, self.board.dealer, self.board.rules);
        let mut cards = self.board.plays();
        core::iter::from_fn(move || {
            // Only a replay tells who was asked about a poignée, which the first trick settles.
            if !replay.board.is_first_trick() {
                return cards.next().map(|(seat, card)| (seat, Action::Card(card)));
            }
            let seat = replay.turn().filter(|_| replay.progress() != self.progress())?;
            let action = match replay.phase {
                Phase::Bid => Action::Bid(self.board.bids[seat.index()]?),
                Phase::Call => Action::Call(self.board.called?),
                Phase::Discard => Action::Discard(self.aside),
                Phase::Chelem => Action::Chelem(self.board.chelem),
                Phase::Poignee => Action::Poignee(self.board.poignee(seat)),
                Phase::Card | Phase::Over => Action::Card(cards.next()?.1),
            };
            replay.apply(seat, action).ok().map(|()| (seat, action))
        })
    }

    /// Plays a legal card, which is nearly all that a deal does.
    #[inline(always)]
    fn play(&mut self, card: Card) {
        let (seat, first_trick) = (self.board.turn, self.board.is_first_trick());
        if first_trick && self.board.rules.misere {
            self.declare_misere(seat);
        }
        self.board.play(card);
        if first_trick {
            return self.ask(false);
        }
        self.phase = self.board.phase;
        self.choices = self.board.contest.legal(self.hand(self.board.turn), self.board.wild);
    }

    /// Takes an action other than a card, or refuses any.
    fn judge(&mut self, seat: Seat, action: Action) -> Result<(), Illegal> {
        if seat != self.board.turn && self.phase != Phase::Over {
            return Err(Illegal::NotYourTurn(self.board.turn));
        }
        if action.phase() != self.phase {
            return Err(Illegal::WrongPhase(self.phase));
        }
        self.board.check(self.hand(seat), action)?;
        if let Action::Discard(cards) = action {
            self.hands[seat.index()] -= cards;
            self.aside = cards;
        }
        self.board.advance(action);
        if self.board.phase == Phase::Discard {
            self.board.show_chien(self.aside);
            self.hands[self.board.turn.index()] |= self.aside;
        }
        self.ask(action.phase() == Phase::Poignee);
        Ok(())
    }

    fn ask(&mut self, poignee_answered: bool) {
        let hand = self.hand(self.board.turn);
        self.phase = self.board.question(hand, poignee_answered);
        self.choices = self.board.choices(self.phase, hand);
    }

    /// Differs between any two moments of one deal.
    fn progress(&self) -> (Phase, Seat, u8) {
        (self.phase, self.board.turn, self.board.play_count)
    }

    /// The taker's discard counts, so that nobody discards their way to a misère.
    fn declare_misere(&mut self, seat: Seat) {
        let known = self.knowledge(seat);
        self.board.miseres[seat.index()] = Misere::of(known.hand | known.discard);
    }
}
