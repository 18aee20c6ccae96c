//! Counting the cards, and turning the count into scores.

use core::fmt;
use core::str::FromStr;

use tinyvec::ArrayVec;

use super::{
    Board, Card, Cards, Contract, Phase, Players, Poignee, Seat, Trick, UnknownWord, word,
};

/// The facts of a played deal that its score depends on.
///
/// ```
/// use oudler_proto::tarot::rules::{Contract, Outcome, Players};
///
/// let score = Outcome::new(Players::Five, Contract::Garde, 2, "40.5".parse()?).score();
/// assert_eq!((score.taker, score.partner, score.defender), (-104, Some(-52), 52));
/// # Ok::<(), oudler_proto::tarot::rules::BadPoints>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The size of the table.
    pub players: Players,
    /// The taker's contract.
    pub contract: Contract,
    /// The attack's oudlers.
    pub oudlers: u8,
    /// The attack's card points.
    pub points: Points,
    /// Whether the taker had no partner, as is always so with three or four players.
    pub alone: bool,
    /// The side that made the petit au bout.
    pub petit_au_bout: Option<Side>,
    /// The poignées shown, by either side.
    pub poignees: ArrayVec<[Poignee; Seat::MAX]>,
    /// Whether the taker announced a chelem.
    pub chelem_announced: bool,
    /// The side that took every trick.
    pub all_tricks: Option<Side>,
}

impl Outcome {
    /// An outcome with no bonus, and with a partner if there are five players.
    pub fn new(players: Players, contract: Contract, oudlers: u8, points: Points) -> Self {
        Self {
            players,
            contract,
            oudlers,
            points,
            alone: players != Players::Five,
            petit_au_bout: None,
            poignees: ArrayVec::new(),
            chelem_announced: false,
            all_tricks: None,
        }
    }

    /// The score, with its working.
    #[inline]
    pub fn score(&self) -> Score {
        let target = [56, 51, 41, 36][usize::from(self.oudlers.min(3))];
        let halves = i32::from(self.points.halves()) - 2 * target;
        let (made, margin) = (halves >= 0, (halves.abs() + 1) / 2);
        let sign = if made { 1 } else { -1 };
        let multiplier = self.contract.multiplier();
        let contract = sign * (25 + margin) * multiplier;
        let poignees = sign * self.poignees.iter().map(|size| size.bonus()).sum::<i32>();
        let petit_au_bout = self.petit_au_bout.map_or(0, Side::sign) * 10 * multiplier;
        let chelem = match (self.chelem_announced, self.all_tricks) {
            (true, Some(Side::Attack)) => 400,
            (announced, side) => 200 * (side.map_or(0, Side::sign) - i32::from(announced)),
        };
        let unit = contract + poignees + petit_au_bout + chelem;
        let partner = (self.players == Players::Five && !self.alone).then_some(unit);
        let shares = if partner.is_some() { 2 } else { self.players.count() as i32 - 1 };
        Score {
            target,
            made,
            margin,
            multiplier,
            contract,
            poignees,
            petit_au_bout,
            chelem,
            unit,
            taker: shares * unit,
            partner,
            defender: -unit,
        }
    }
}

/// A score and its working. The four parts of `unit` are signed as the attack sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Score {
    /// The card points that the attack needed.
    pub target: i32,
    /// Whether it reached them.
    pub made: bool,
    /// By how much it made or missed them, rounded up: never negative.
    pub margin: i32,
    /// The contract's multiplier.
    pub multiplier: i32,
    /// ±(25 + `margin`) × `multiplier`.
    pub contract: i32,
    /// The poignées, which go to the side that wins the deal.
    pub poignees: i32,
    /// ±10 × `multiplier`, or 0.
    pub petit_au_bout: i32,
    /// The chelem's bonus or penalty.
    pub chelem: i32,
    /// The sum of the four parts.
    pub unit: i32,
    /// What the taker scores.
    pub taker: i32,
    /// What the partner scores, where there is one.
    pub partner: Option<i32>,
    /// What each defender scores.
    pub defender: i32,
}

/// The result of a played deal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settlement {
    /// Who took.
    pub taker: Seat,
    /// Who held the called card, if not the taker.
    pub partner: Option<Seat>,
    /// The count.
    pub outcome: Outcome,
    /// The working.
    pub score: Score,
    /// What each seat gains or pays for misères.
    pub miseres: [i32; Seat::MAX],
    /// What each seat scores, misères included. The sum is zero.
    pub scores: [i32; Seat::MAX],
}

impl Board {
    /// The result once the last trick is played, given what lay aside. A void deal has none.
    pub fn settle(&self, aside: Cards) -> Option<Settlement> {
        let last = self.last_trick().filter(|_| self.phase == Phase::Over)?;
        let (taker, contract) = self.taker?;
        let partner = self.partner();
        let tricks = self.won_by(taker) | partner.map_or(Cards::EMPTY, |seat| self.won_by(seat));
        let all_tricks = match tricks {
            Cards::EMPTY => Some(Side::Defence),
            _ => (tricks == self.played()).then_some(Side::Attack),
        };

        let pile = if contract == Contract::Contre { tricks } else { tricks | aside };
        let (mut halves, mut oudlers) = (pile.points().0, pile.oudlers());
        for card in self.wild {
            let Some(side) = self.player_of(card).map(|seat| self.side(seat)) else { continue };
            let forfeited =
                card == Card::EXCUSE && last.cards.contains(&card) && all_tricks != Some(side);
            // The oudler and four points change piles; the half point stays with the trick.
            match ((side == Side::Attack) != forfeited, pile.contains(card)) {
                (true, false) => (halves, oudlers) = (halves + 8, oudlers + 1),
                (false, true) => (halves, oudlers) = (halves - 8, oudlers - 1),
                _ => {}
            }
        }

        let sizes = self.poignees.iter().filter(|shown| !shown.is_empty());
        let outcome = Outcome {
            alone: partner.is_none(),
            petit_au_bout: self.petit_au_bout(last),
            poignees: sizes.filter_map(|shown| Poignee::of(self.players, shown.len())).collect(),
            chelem_announced: self.chelem,
            all_tricks,
            ..Outcome::new(self.players, contract, oudlers, Points(halves))
        };
        let score = outcome.score();
        let declared: i32 = self.miseres.iter().map(|misere| misere.bonus()).sum();
        let (mut miseres, mut scores) = ([0; Seat::MAX], [0; Seat::MAX]);
        for seat in self.players.seats() {
            let at = seat.index();
            miseres[at] = self.miseres[at].bonus() * self.players.count() as i32 - declared;
            let share = score.partner.filter(|_| Some(seat) == partner).unwrap_or(score.defender);
            scores[at] = miseres[at] + if seat == taker { score.taker } else { share };
        }
        Some(Settlement { taker, partner, outcome, score, miseres, scores })
    }

    /// The side of `seat`, as far as the cards played show it.
    pub(super) fn side(&self, seat: Seat) -> Side {
        let called = self.called.is_some_and(|card| self.played_by(seat).contains(card));
        if called || self.taker() == Some(seat) { Side::Attack } else { Side::Defence }
    }

    fn petit_au_bout(&self, last: Trick<'_>) -> Option<Side> {
        let excuse_won = last.cards[0] == Card::EXCUSE && last.winner == Some(last.leader);
        let mut ends = self.tricks().rev().take(1 + usize::from(excuse_won));
        let end = ends.find(|trick| trick.cards.contains(&Card::PETIT))?;
        end.winner.filter(|_| !self.wild.contains(Card::PETIT)).map(|seat| self.side(seat))
    }
}

/// One of the two sides of a deal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The taker, and any partner.
    Attack,
    /// The others.
    Defence,
}

impl Side {
    fn sign(self) -> i32 {
        if self == Self::Attack { 1 } else { -1 }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Attack { "attack" } else { "defence" })
    }
}

impl FromStr for Side {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        let words = [("attack attaque", Self::Attack), ("defence defense", Self::Defence)];
        word(text, &words, "attack or defence")
    }
}

/// Card points, in halves from 0 to 91. They display as `41` or `40.5`, and also parse from `40,5`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Points(pub(super) u8);

impl Points {
    /// The whole pack's 91.
    pub const ALL: Self = Cards::ALL.points();

    /// Twice the points.
    #[inline]
    pub const fn halves(self) -> u8 {
        self.0
    }
}

impl fmt::Display for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0 / 2, if self.0 % 2 == 1 { ".5" } else { "" })
    }
}

impl FromStr for Points {
    type Err = BadPoints;

    fn from_str(text: &str) -> Result<Self, BadPoints> {
        let text = text.trim();
        let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
        let half = ["", "5"].iter().position(|&half| half == fraction.trim_end_matches('0'));
        let whole = whole.parse::<u8>().ok().filter(|&whole| whole <= 91);
        let halves = whole.zip(half).map(|(whole, half)| 2 * whole + half as u8);
        halves.map(Self).filter(|&points| points <= Self::ALL).ok_or(BadPoints)
    }
}

/// Text that is no count of card points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("card points go from 0 to 91 by halves, as in 41 or 40.5")]
pub struct BadPoints;
