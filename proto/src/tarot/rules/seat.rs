//! Table sizes and seats.

use core::fmt;
use core::str::FromStr;

use super::UnknownWord;

/// The size of a table. It displays as, and parses from, its number of seats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Players {
    /// Hands of 24.
    Three = 3,
    /// Hands of 18.
    Four = 4,
    /// Hands of 15, and the taker calls a partner.
    Five = 5,
}

impl Players {
    /// Every size, ascending.
    pub const ALL: [Self; 3] = [Self::Three, Self::Four, Self::Five];

    /// The size with `count` seats, if tarot has one.
    pub const fn new(count: usize) -> Option<Self> {
        match count {
            3 => Some(Self::Three),
            4 => Some(Self::Four),
            5 => Some(Self::Five),
            _ => None,
        }
    }

    /// How many seats there are.
    pub const fn count(self) -> usize {
        self as usize
    }

    /// The cards in each hand, which is also the number of tricks.
    #[inline]
    pub const fn hand_size(self) -> usize {
        match self {
            Self::Three => 24,
            Self::Four => 18,
            Self::Five => 15,
        }
    }

    /// The cards in the chien.
    pub const fn chien_size(self) -> usize {
        [6, 6, 3][self as usize - 3]
    }

    /// The seats, from place 1.
    pub fn seats(self) -> impl DoubleEndedIterator<Item = Seat> + ExactSizeIterator + Clone {
        (0..self as u8).map(Seat)
    }

    /// The seat at `place`, counted from 1, if this table has one.
    pub fn seat(self, place: usize) -> Option<Seat> {
        Seat::from_place(place).filter(|_| place <= self.count())
    }

    /// The seat that plays after `seat`.
    #[inline]
    pub const fn after(self, seat: Seat) -> Seat {
        Seat(if seat.0 + 1 >= self as u8 { 0 } else { seat.0 + 1 })
    }

    /// The seat that plays before `seat`.
    pub const fn before(self, seat: Seat) -> Seat {
        Seat((seat.0 + self as u8 - 1) % self as u8)
    }

    /// Every seat once, in the order of play from `first`.
    pub fn from(self, first: Seat) -> impl Iterator<Item = Seat> + Clone {
        core::iter::successors(Some(first), move |&seat| Some(self.after(seat))).take(self.count())
    }

    /// Who deals after `deals` earlier deals: the last place first, then each place in turn.
    pub const fn dealer(self, deals: usize) -> Seat {
        self.before(Seat((deals % self.count()) as u8))
    }
}

impl fmt::Display for Players {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.count().fmt(f)
    }
}

impl FromStr for Players {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        let size = text.trim().parse().ok().and_then(Self::new);
        size.ok_or(UnknownWord("3, 4 or 5 players"))
    }
}

/// A seat at a table. It displays as its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seat(u8);

impl Seat {
    /// The seats of the largest table, and so the length of every list by seat.
    pub const MAX: usize = 5;

    /// The seat at `index`, counted from 0.
    pub const fn from_index(index: usize) -> Option<Self> {
        if index < Self::MAX { Some(Self(index as u8)) } else { None }
    }

    /// The seat at `place`, counted from 1.
    pub const fn from_place(place: usize) -> Option<Self> {
        Self::from_index(place.wrapping_sub(1))
    }

    /// Its slot in a list by seat, from 0.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Its place, from 1.
    pub const fn place(self) -> usize {
        self.index() + 1
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().fmt(f)
    }
}
