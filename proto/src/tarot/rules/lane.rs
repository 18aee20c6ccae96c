//! The four suits and trumps, treated alike.

use super::{Card, Cards, Suit};

/// A suit, where trumps are the fifth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lane(u8);

impl Lane {
    pub const TRUMPS: Self = Self(4);
    pub const PLAIN: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];
    pub const ALL: [Self; 5] = [Self(0), Self(1), Self(2), Self(3), Self::TRUMPS];

    /// The lane of `card`. The Excuse is given that of trumps, though it is not among its cards.
    #[inline]
    pub fn of(card: Card) -> Self {
        Self((card.0 / 14).min(4))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn cards(self) -> Cards {
        use Suit::{Clubs, Diamonds, Hearts, Spades};
        const CARDS: [Cards; 5] =
            [Clubs.cards(), Spades.cards(), Hearts.cards(), Diamonds.cards(), Cards::TRUMPS];
        CARDS[self.index()]
    }

    /// Those of `cards` that are in this lane, with its lowest card as bit 0.
    #[inline]
    pub fn bits(self, cards: Cards) -> u32 {
        match self {
            Self::TRUMPS => ((cards & Cards::TRUMPS).0 >> 64) as u32,
            _ => (cards.0 as u64 >> (14 * self.0)) as u32 & 0x3fff,
        }
    }

    /// The card that has `bit` in [`Lane::bits`].
    #[inline]
    pub fn card(self, bit: u32) -> Card {
        Card(bit as u8 + if self == Self::TRUMPS { Card::PETIT.0 } else { 14 * self.0 })
    }
}
