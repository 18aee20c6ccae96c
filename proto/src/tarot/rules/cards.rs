//! A set of cards.

use core::fmt;
use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use super::bits::{self, ABOVE, ALONE};
use super::{Card, Points, Rank};

/// A set of cards, as bits. It iterates in ascending order, and `|`, `&` and `-` combine sets.
///
/// ```
/// use oudler_proto::tarot::rules::{Card, Cards};
///
/// let hand = Cards::from_iter([Card::EXCUSE, Card::PETIT]);
/// assert_eq!((hand & Cards::TRUMPS).to_string(), "T1");
/// assert_eq!(hand.points().to_string(), "9");
/// ```
// The low word holds the four suits, and the high word the trumps and the Excuse.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Cards(pub(super) u128);

impl Cards {
    /// No card.
    pub const EMPTY: Self = Self(0);
    /// The 56 cards of the four suits.
    pub const PLAIN: Self = Self((1 << 56) - 1);
    /// The 21 trumps, without the Excuse.
    pub const TRUMPS: Self = Self(((1 << 21) - 1) << 64);
    /// The whole pack.
    pub const ALL: Self = Self(Self::PLAIN.0 | Self::TRUMPS.0).with(Card::EXCUSE);
    /// The petit, the 21 and the Excuse.
    pub const OUDLERS: Self = Self::of(Card::PETIT).with(Card::TWENTY_ONE).with(Card::EXCUSE);
    /// The four kings.
    pub const KINGS: Self = Rank::KING.cards();
    /// The jacks, knights, queens and kings.
    pub const COURTS: Self = Self(Rank::JACK.cards().0 * 0b1111);

    /// The set that holds only `card`.
    #[inline]
    pub const fn of(card: Card) -> Self {
        Self(ALONE[card.0 as usize % 128])
    }

    /// Every card with a higher number than `card`.
    #[inline]
    pub const fn above(card: Card) -> Self {
        Self(ABOVE[card.0 as usize % 128])
    }

    /// This set and `card`.
    #[inline]
    #[must_use]
    pub const fn with(self, card: Card) -> Self {
        Self(self.0 | Self::of(card).0)
    }

    /// This set less `card`.
    #[inline]
    #[must_use]
    pub const fn without(self, card: Card) -> Self {
        Self(self.0 & !Self::of(card).0)
    }

    /// This set, or `other` if this one is empty.
    #[inline]
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        core::hint::select_unpredictable(self.is_empty(), other, self)
    }

    /// Whether `card` is in the set.
    #[inline]
    pub const fn contains(self, card: Card) -> bool {
        self.0 & Self::of(card).0 != 0
    }

    /// Whether the two sets share a card.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the set has no card.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many cards it has.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The card with the lowest number.
    #[inline]
    pub const fn lowest(self) -> Option<Card> {
        if self.is_empty() { None } else { Some(Card(self.0.trailing_zeros() as u8)) }
    }

    /// The card with the highest number.
    #[inline]
    pub const fn highest(self) -> Option<Card> {
        if self.is_empty() { None } else { Some(Card(self.0.ilog2() as u8)) }
    }

    /// One of its cards, each as likely as the others.
    #[inline]
    pub fn choose(self, rng: &mut impl rand::Rng) -> Option<Card> {
        (!self.is_empty()).then(|| Card(bits::pick(self.0, rng.next_u32())))
    }

    /// The cards, ascending.
    #[inline]
    pub const fn iter(self) -> CardsIter {
        CardsIter(self)
    }

    /// What the cards count together.
    #[inline]
    pub const fn points(self) -> Points {
        const JACKS: u64 = Rank::JACK.cards().0 as u64;
        let plain = self.0 as u64;
        // Each suit's whole points add up in the bits from its jack on.
        let by_suit = (plain & JACKS)
            + 2 * (plain >> 1 & JACKS)
            + 3 * (plain >> 2 & JACKS)
            + 4 * (plain >> 3 & JACKS);
        let courts = (by_suit >> 10).wrapping_mul(JACKS >> 10) >> 42 & 0x3f;
        Points(self.len() as u8 + 2 * courts as u8 + 8 * self.oudlers())
    }

    /// How many oudlers it has.
    #[inline]
    pub const fn oudlers(self) -> u8 {
        self.contains(Card::PETIT) as u8
            + self.contains(Card::TWENTY_ONE) as u8
            + self.contains(Card::EXCUSE) as u8
    }
}

macro_rules! operator {
    ($trait:ident $method:ident, $assign_trait:ident $assign:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $trait for Cards {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($bits)
            }
        }

        impl $assign_trait for Cards {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
}

operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
operator!(Sub sub, SubAssign sub_assign, |a, b| a & !b);

impl FromIterator<Card> for Cards {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Card>>(cards: I) -> Self {
        cards.into_iter().fold(Self::EMPTY, Self::with)
    }
}

impl IntoIterator for Cards {
    type Item = Card;
    type IntoIter = CardsIter;

    #[inline]
    fn into_iter(self) -> CardsIter {
        self.iter()
    }
}

impl fmt::Display for Cards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(index, card)| {
            f.write_str(if index == 0 { "" } else { " " })?;
            card.fmt(f)
        })
    }
}

impl fmt::Debug for Cards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

/// The cards of a set, ascending.
#[derive(Clone, Debug)]
pub struct CardsIter(Cards);

impl Iterator for CardsIter {
    type Item = Card;

    #[inline]
    fn next(&mut self) -> Option<Card> {
        let card = self.0.lowest()?;
        self.0.0 &= self.0.0 - 1;
        Some(card)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for CardsIter {
    #[inline]
    fn next_back(&mut self) -> Option<Card> {
        let card = self.0.highest()?;
        self.0 = self.0.without(card);
        Some(card)
    }
}

impl ExactSizeIterator for CardsIter {}
