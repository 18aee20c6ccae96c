//! One card.

use core::fmt;

use super::{Cards, Points};

/// One of the 78 cards. Cards are ordered as their numbers are.
///
/// It displays as `K♥`, `T21` or `EX`, and with `{:#}` in ASCII, as `KH`. It parses from its
/// number, or from its name in English or French.
///
/// ```
/// use oudler_proto::tarot::rules::{Card, Rank, Suit};
///
/// let king = Card::plain(Suit::Hearts, Rank::KING);
/// assert_eq!(king.number(), 41);
/// assert_eq!("Roi de cœur".parse(), Ok(king));
/// assert_eq!(king.to_string(), "K♥");
/// ```
// Holds the card's bit in a `Cards`, where trumps start a word of their own.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card(pub(super) u8);

const PLAIN_CARDS: u8 = 56;
const FIRST_TRUMP: u8 = 64;

impl Card {
    /// The trump 1.
    pub const PETIT: Self = Self(FIRST_TRUMP);
    /// The trump 21.
    pub const TWENTY_ONE: Self = Self(FIRST_TRUMP + 20);
    /// The Excuse.
    pub const EXCUSE: Self = Self(FIRST_TRUMP + 21);

    /// The card with Maitretarot's `number`, 0 to 77.
    #[inline]
    pub const fn new(number: u8) -> Option<Self> {
        match number {
            0..PLAIN_CARDS => Some(Self(number)),
            PLAIN_CARDS..78 => Some(Self(number - PLAIN_CARDS + FIRST_TRUMP)),
            _ => None,
        }
    }

    /// A card of one of the four suits.
    #[inline]
    pub const fn plain(suit: Suit, rank: Rank) -> Self {
        Self(suit as u8 * 14 + rank.0 - 1)
    }

    /// The trump of `value`, 1 to 21.
    pub const fn trump(value: u8) -> Option<Self> {
        if matches!(value, 1..=21) { Some(Self(FIRST_TRUMP + value - 1)) } else { None }
    }

    /// Maitretarot's number: clubs 0–13, spades 14–27, hearts 28–41, diamonds 42–55, trumps
    /// 56–76, the Excuse 77.
    #[inline]
    pub const fn number(self) -> u8 {
        if self.0 < FIRST_TRUMP { self.0 } else { self.0 - FIRST_TRUMP + PLAIN_CARDS }
    }

    /// Its suit, unless it is a trump or the Excuse.
    #[inline]
    pub const fn suit(self) -> Option<Suit> {
        if self.0 < PLAIN_CARDS { Some(Suit::ALL[self.0 as usize / 14]) } else { None }
    }

    /// Its rank in its suit, unless it is a trump or the Excuse.
    #[inline]
    pub const fn rank(self) -> Option<Rank> {
        if self.0 < PLAIN_CARDS { Some(Rank(self.0 % 14 + 1)) } else { None }
    }

    /// Its value from 1 to 21, if it is a trump.
    #[inline]
    pub const fn trump_value(self) -> Option<u8> {
        if self.is_trump() { Some(self.0 - FIRST_TRUMP + 1) } else { None }
    }

    /// Whether it is one of the 21 trumps. The Excuse is not.
    #[inline]
    pub const fn is_trump(self) -> bool {
        self.0 >= FIRST_TRUMP && self.0 < Self::EXCUSE.0
    }

    /// Whether it is the petit, the 21 or the Excuse.
    #[inline]
    pub const fn is_oudler(self) -> bool {
        Cards::OUDLERS.contains(self)
    }

    /// What it counts, from 0.5 to 4.5.
    #[inline]
    pub const fn points(self) -> Points {
        const HALVES: [u8; 128] = {
            let (mut halves, mut bit) = ([0; 128], 0);
            while bit < 128 {
                halves[bit] = Cards::of(Card(bit as u8)).points().halves();
                bit += 1;
            }
            halves
        };
        Points(HALVES[self.0 as usize % 128])
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.rank().zip(self.suit()), self.trump_value()) {
            (Some((rank, suit)), _) if f.alternate() => {
                write!(f, "{rank}{}", ['C', 'S', 'H', 'D'][suit as usize])
            }
            (Some((rank, suit)), _) => write!(f, "{rank}{}", suit.symbol()),
            (None, Some(value)) => write!(f, "T{value}"),
            (None, None) => f.write_str("EX"),
        }
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// One of the four plain suits. It displays as its English name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suit {
    /// Trèfle.
    Clubs,
    /// Pique.
    Spades,
    /// Cœur.
    Hearts,
    /// Carreau.
    Diamonds,
}

impl Suit {
    /// Every suit, in the order of the cards' numbers.
    pub const ALL: [Self; 4] = [Self::Clubs, Self::Spades, Self::Hearts, Self::Diamonds];

    /// Its 14 cards.
    #[inline]
    pub const fn cards(self) -> Cards {
        Cards((0x3fff_u64 << (14 * self as u32)) as u128)
    }

    /// One of `♣♠♥♦`.
    pub const fn symbol(self) -> char {
        ['♣', '♠', '♥', '♦'][self as usize]
    }
}

impl fmt::Display for Suit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["clubs", "spades", "hearts", "diamonds"][*self as usize])
    }
}

/// A rank in a plain suit, from the ace, which is lowest, to the king.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank(u8);

impl Rank {
    /// Valet.
    pub const JACK: Self = Self(11);
    /// Cavalier.
    pub const KNIGHT: Self = Self(12);
    /// Dame.
    pub const QUEEN: Self = Self(13);
    /// Roi.
    pub const KING: Self = Self(14);

    /// The rank of `value`: 1 to 10, then 11 to 14 from the jack to the king.
    pub const fn new(value: u8) -> Option<Self> {
        if matches!(value, 1..=14) { Some(Self(value)) } else { None }
    }

    /// From 1 for the ace to 14 for the king.
    #[inline]
    pub const fn value(self) -> u8 {
        self.0
    }

    /// Its four cards.
    #[inline]
    pub const fn cards(self) -> Cards {
        Cards((1 | 1 << 14 | 1 << 28 | 1 << 42) << (self.0 - 1))
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..=10 => self.0.fmt(f),
            head => f.pad(["J", "C", "Q", "K"][usize::from(head - 11)]),
        }
    }
}
