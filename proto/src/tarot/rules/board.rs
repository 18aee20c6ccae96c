//! What the whole table sees of a deal.

use super::{
    Action, Bid, Card, Cards, Contest, Contract, HouseRules, Misere, Phase, Players, Seat, Trick,
};

/// The public part of a deal: bids, announcements and every card played. It holds no secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    pub(super) players: Players,
    pub(super) rules: HouseRules,
    pub(super) dealer: Seat,
    pub(super) phase: Phase,
    pub(super) turn: Seat,
    pub(super) petit_sec: Option<Seat>,
    pub(super) bids: [Option<Bid>; Seat::MAX],
    pub(super) taker: Option<(Seat, Contract)>,
    pub(super) called: Option<Card>,
    pub(super) chien: Cards,
    pub(super) discarded_trumps: Cards,
    pub(super) chelem: bool,
    pub(super) poignees: [Cards; Seat::MAX],
    pub(super) miseres: [Misere; Seat::MAX],
    pub(super) wild: Cards,
    pub(super) contest: Contest,
    pub(super) played: [Cards; Seat::MAX],
    pub(super) won: [Cards; Seat::MAX],
    /// Every card played, in order.
    plays: [Card; 75],
    pub(super) play_count: u8,
    /// Who leads each trick, and so who won the one before.
    leaders: [Seat; 25],
    trick_count: u8,
    trick_len: u8,
}

impl Board {
    /// The size of the table.
    #[inline]
    pub fn players(&self) -> Players {
        self.players
    }

    /// The house rules in force.
    pub fn rules(&self) -> HouseRules {
        self.rules
    }

    /// Who dealt.
    pub fn dealer(&self) -> Seat {
        self.dealer
    }

    /// What the table waits for. Never [`Phase::Poignee`], which only the player asked knows of.
    #[inline]
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Whose turn it is, until the deal is over.
    #[inline]
    pub fn turn(&self) -> Option<Seat> {
        (self.phase != Phase::Over).then_some(self.turn)
    }

    /// Whether the deal ended unplayed, by a petit sec or because all passed.
    pub fn is_void(&self) -> bool {
        self.phase == Phase::Over && self.play_count == 0
    }

    /// Who was dealt a petit sec. It voids the deal, unless the house rules make it imprenable.
    pub fn petit_sec(&self) -> Option<Seat> {
        self.petit_sec
    }

    /// The bids so far, by seat.
    pub fn bids(&self) -> [Option<Bid>; Seat::MAX] {
        self.bids
    }

    /// The highest bidder so far.
    pub fn taker(&self) -> Option<Seat> {
        self.taker.map(|(seat, _)| seat)
    }

    /// The highest contract so far.
    pub fn contract(&self) -> Option<Contract> {
        self.taker.map(|(_, contract)| contract)
    }

    /// The card that the taker called.
    pub fn called(&self) -> Option<Card> {
        self.called
    }

    /// The taker's partner, once the called card has fallen.
    pub fn partner(&self) -> Option<Seat> {
        self.player_of(self.called?).filter(|&seat| Some(seat) != self.taker())
    }

    /// The chien if it has been shown, and no card otherwise.
    pub fn chien(&self) -> Cards {
        self.chien
    }

    /// The trumps in the taker's discard, which are shown.
    pub fn discarded_trumps(&self) -> Cards {
        self.discarded_trumps
    }

    /// Whether the taker announced a chelem.
    pub fn chelem_announced(&self) -> bool {
        self.chelem
    }

    /// The poignée that `seat` showed.
    pub fn poignee(&self, seat: Seat) -> Option<Cards> {
        Some(self.poignees[seat.index()]).filter(|shown| !shown.is_empty())
    }

    /// The misère that `seat` declared with its first card.
    pub fn misere(&self, seat: Seat) -> Option<Misere> {
        Some(self.miseres[seat.index()]).filter(|misere| misere.bonus() > 0)
    }

    /// Every card played so far.
    pub fn played(&self) -> Cards {
        self.played.iter().fold(Cards::EMPTY, |all, &cards| all | cards)
    }

    /// The cards that `seat` has played.
    pub fn played_by(&self, seat: Seat) -> Cards {
        self.played[seat.index()]
    }

    /// The cards of the tricks that `seat` has won, before any Excuse goes back.
    pub fn won_by(&self, seat: Seat) -> Cards {
        self.won[seat.index()]
    }

    /// The trick being played. It has no card between two tricks.
    pub fn trick(&self) -> Trick<'_> {
        self.trick_at(self.trick_count.into())
    }

    /// The finished tricks, in order.
    pub fn tricks(&self) -> impl DoubleEndedIterator<Item = Trick<'_>> + ExactSizeIterator {
        (0..self.trick_count.into()).map(|index| self.trick_at(index))
    }

    /// The trick that was finished last.
    pub fn last_trick(&self) -> Option<Trick<'_>> {
        self.tricks().next_back()
    }

    /// Who played what, from the first card to the latest.
    pub fn plays(&self) -> impl Iterator<Item = (Seat, Card)> {
        self.tricks().chain([self.trick()]).flat_map(Trick::plays)
    }

    pub(crate) fn show_chien(&mut self, chien: Cards) {
        self.chien = chien;
    }

    pub(crate) fn wild(&self) -> Cards {
        self.wild
    }

    pub(crate) fn contest(&self) -> Contest {
        self.contest
    }

    pub(super) fn new(players: Players, rules: HouseRules, dealer: Seat) -> Self {
        let first = players.after(dealer);
        let wild = Cards::of(Card::EXCUSE);
        Self {
            players,
            rules,
            dealer: players.before(first),
            phase: Phase::Bid,
            turn: first,
            petit_sec: None,
            bids: [None; Seat::MAX],
            taker: None,
            called: None,
            chien: Cards::EMPTY,
            discarded_trumps: Cards::EMPTY,
            chelem: false,
            poignees: [Cards::EMPTY; Seat::MAX],
            miseres: [Misere::default(); Seat::MAX],
            wild,
            contest: Contest::new(first, wild),
            played: [Cards::EMPTY; Seat::MAX],
            won: [Cards::EMPTY; Seat::MAX],
            plays: [Card::EXCUSE; 75],
            play_count: 0,
            leaders: [first; 25],
            trick_count: 0,
            trick_len: 0,
        }
    }

    pub(super) fn declare_petit_sec(&mut self, seat: Seat) {
        self.petit_sec = Some(seat);
        if self.rules.petit_imprenable {
            self.wild = self.wild.with(Card::PETIT);
        } else {
            self.phase = Phase::Over;
        }
    }

    /// Every transition of a deal. The caller has checked that `action` answers the phase.
    #[inline]
    pub(crate) fn advance(&mut self, action: Action) {
        match action {
            Action::Bid(bid) => self.bid(bid),
            Action::Call(card) => {
                self.called = Some(card);
                self.reach_chien();
            }
            Action::Discard(cards) => {
                self.discarded_trumps = cards & Cards::TRUMPS;
                self.phase = Phase::Chelem;
            }
            Action::Chelem(announced) => {
                self.chelem = announced;
                self.phase = Phase::Card;
                self.lead(if announced { self.turn } else { self.players.after(self.dealer) });
            }
            Action::Poignee(shown) => self.poignees[self.turn.index()] = shown.unwrap_or_default(),
            Action::Card(card) => self.play(card),
        }
    }

    fn bid(&mut self, bid: Bid) {
        let seat = self.turn;
        self.bids[seat.index()] = Some(bid);
        if let Bid::Take(contract) = bid {
            self.taker = Some((seat, contract));
        }
        match self.taker {
            _ if seat != self.dealer => self.turn = self.players.after(seat),
            None => self.phase = Phase::Over,
            Some((taker, _)) => {
                self.turn = taker;
                match self.players {
                    Players::Five => self.phase = Phase::Call,
                    _ => self.reach_chien(),
                }
            }
        }
    }

    fn reach_chien(&mut self) {
        let discards = self.contract().is_some_and(Contract::takes_chien);
        self.phase = if discards { Phase::Discard } else { Phase::Chelem };
    }

    #[inline(always)]
    pub(super) fn play(&mut self, card: Card) {
        let seat = self.turn;
        self.contest.play(seat, card);
        let Contest { cards, mut winner, .. } = self.contest;
        self.played[seat.index()] |= Cards::of(card);
        self.plays[usize::from(self.play_count)] = card;
        self.play_count += 1;
        self.trick_len += 1;
        if usize::from(self.trick_len) < self.players.count() {
            self.turn = self.players.after(seat);
            return;
        }
        if usize::from(self.trick_count) + 1 == self.players.hand_size() {
            self.phase = Phase::Over;
            winner = self.excuse_for_chelem().unwrap_or(winner);
        }
        self.won[winner.index()] |= cards;
        self.trick_count += 1;
        self.lead(winner);
    }

    #[inline]
    fn lead(&mut self, leader: Seat) {
        self.turn = leader;
        self.trick_len = 0;
        self.leaders[usize::from(self.trick_count)] = leader;
        self.contest = Contest::new(leader, self.wild);
    }

    /// Who led the Excuse to this last trick, if their side won all the others.
    fn excuse_for_chelem(&self) -> Option<Seat> {
        let Trick { leader, cards, .. } = self.trick();
        let swept = || {
            let mut others =
                self.players.seats().filter(|&seat| self.side(seat) != self.side(leader));
            others.all(|seat| self.won_by(seat).is_empty())
        };
        (cards[0] == Card::EXCUSE && swept()).then_some(leader)
    }

    pub(super) fn player_of(&self, card: Card) -> Option<Seat> {
        self.players.seats().find(|&seat| self.played_by(seat).contains(card))
    }

    fn trick_at(&self, index: usize) -> Trick<'_> {
        let start = index * self.players.count();
        let end = (start + self.players.count()).min(self.play_count.into());
        Trick {
            players: self.players,
            leader: self.leaders[index],
            cards: &self.plays[start..end],
            winner: (index < self.trick_count.into()).then(|| self.leaders[index + 1]),
        }
    }
}
