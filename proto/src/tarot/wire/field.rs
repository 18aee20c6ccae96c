//! The words that lines are made of. Each kind is read and written in one place.

use alloc::vec::Vec;
use core::net::IpAddr;

use super::{BadName, BySeat, Name};
use crate::engine::{Encode, Printable};
use crate::tarot::rules::{Bid, Card, Cards, Contract, Players, Points, Seat};

/// Why a line cannot be read. It displays as a sentence for its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLine {
    /// It has no word.
    #[error("the line is empty")]
    Empty,
    /// It is not UTF-8.
    #[error("the line is not UTF-8")]
    NotUtf8,
    /// Its first word is no command.
    #[error("unknown command")]
    Unknown,
    /// A word is missing, or is not this.
    #[error("expected {0}")]
    Expected(&'static str),
    /// It goes on after its last word.
    #[error("too many words")]
    TooManyWords,
    /// A list of cards has this one twice.
    #[error("card {} is named twice", .0.number())]
    Twice(Card),
    /// A nick or an id is unfit.
    #[error(transparent)]
    Name(#[from] BadName),
}

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Words(text.trim_ascii())
    }

    /// Reads all of `line` as one `T`.
    pub fn whole<T: Field<'a>>(line: &'a [u8]) -> Result<T, BadLine> {
        let text = str::from_utf8(line).map_err(|_| BadLine::NotUtf8)?;
        let mut words = Words::new(text.trim_start_matches('\u{feff}'));
        let value = words.read()?;
        if words.is_empty() { Ok(value) } else { Err(BadLine::TooManyWords) }
    }

    pub fn read<T: Field<'a>>(&mut self) -> Result<T, BadLine> {
        T::read(self)
    }

    /// The next word, as `convert` understands it.
    pub fn convert<T>(
        &mut self,
        expected: &'static str,
        convert: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, BadLine> {
        self.next().and_then(convert).ok_or(BadLine::Expected(expected))
    }

    /// Takes the next word if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if found {
            *self = ahead;
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let end = self.0.bytes().position(|b| b.is_ascii_whitespace()).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(end);
        self.0 = rest.trim_ascii_start();
        (!word.is_empty()).then_some(word)
    }
}

/// A value of any number of words.
pub(super) trait Field<'a>: Sized {
    fn read(words: &mut Words<'a>) -> Result<Self, BadLine>;

    /// Appends each word, after a space.
    fn write(&self, line: &mut Vec<u8>);
}

#[inline]
pub(super) fn write_word(line: &mut Vec<u8>, word: impl Encode) {
    line.push(b' ');
    word.encode(line);
}

/// Defines an enum whose values are keywords, and which displays as and parses from them.
macro_rules! keywords {
    (
        $(#[$meta:meta])*
        pub enum $name:ident, expecting $expected:literal {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// The protocol's word for it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $name {
            type Err = BadLine;

            fn from_str(text: &str) -> Result<Self, BadLine> {
                let spelt = |value: &Self| value.name().eq_ignore_ascii_case(text);
                [$(Self::$variant),*].into_iter().find(spelt).ok_or(BadLine::Expected($expected))
            }
        }

        impl Field<'_> for $name {
            fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
                words.next().unwrap_or_default().parse()
            }

            fn write(&self, line: &mut Vec<u8>) {
                write_word(line, self.name());
            }
        }
    };
}

/// Defines a struct whose fields follow each other on the wire.
macro_rules! fields {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl Field<'_> for $name {
            fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
                Ok(Self { $($field: words.read()?,)* })
            }

            fn write(&self, line: &mut Vec<u8>) {
                $(self.$field.write(line);)*
            }
        }
    };
}

pub(super) use {fields, keywords};

/// Implements [`Field`] for values of one word: what is expected, how to read it, how to write it.
macro_rules! single_words {
    ($($type:ty: $expected:literal, $read:expr, |$value:ident| $word:expr;)*) => {$(
        impl Field<'_> for $type {
            fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
                words.convert($expected, $read)
            }

            #[inline]
            fn write(&self, line: &mut Vec<u8>) {
                let $value = *self;
                write_word(line, $word);
            }
        }
    )*};
}

single_words! {
    u8: "a number", number, |value| itoa::Buffer::new().format(value);
    u32: "a number", number, |value| itoa::Buffer::new().format(value);
    u64: "a number", number, |value| itoa::Buffer::new().format(value);
    IpAddr: "an address", number, |ip| format_args!("{ip}");
    i32: "a number", number, |value| itoa::Buffer::new().format(value);
    Points: "card points", number, |points| format_args!("{points}");
    Card: "a card from 0 to 77", |word| Card::new(number(word)?),
        |card| itoa::Buffer::new().format(card.number());
    Seat: "a place from 1 to 5", |word| Seat::from_place(number(word)?),
        |seat| [b'0' + seat.place() as u8];
    Players: "3, 4 or 5 players", |word| Players::new(number(word)?),
        |players| [b'0' + players.count() as u8];
    Bid: "PASSE, PRISE, GARDE, SANS or CONTRE", bid, |bid| bid.name();
    Contract: "PRISE, GARDE, SANS or CONTRE", |word| word.parse().ok(), |contract| contract.name();
    bool: "YES or NO", |word| [false, true].into_iter().find(|&b| yes_no(b).eq_ignore_ascii_case(word)),
        |yes| yes_no(yes);
}

fn number<T: core::str::FromStr>(word: &str) -> Option<T> {
    word.parse().ok()
}

fn bid(word: &str) -> Option<Bid> {
    Bid::ALL.into_iter().find(|bid| bid.name().eq_ignore_ascii_case(word))
}

fn yes_no(yes: bool) -> &'static str {
    if yes { "YES" } else { "NO" }
}

impl Field<'_> for Name {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        Ok(words.next().unwrap_or_default().parse()?)
    }

    fn write(&self, line: &mut Vec<u8>) {
        write_word(line, self.as_bytes());
    }
}

/// The rest of the line, as free text. It is written harmless, and read as it came.
impl<'a> Field<'a> for &'a str {
    fn read(words: &mut Words<'a>) -> Result<Self, BadLine> {
        Ok(core::mem::take(&mut words.0))
    }

    fn write(&self, line: &mut Vec<u8>) {
        if !self.is_empty() {
            write_word(line, format_args!("{}", Printable(self)));
        }
    }
}

/// The rest of the line, where `-` is a filler.
impl Field<'_> for Cards {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        let mut cards = Cards::EMPTY;
        while !words.is_empty() {
            match words.read()? {
                Some(card) if cards.contains(card) => return Err(BadLine::Twice(card)),
                Some(card) => cards = cards.with(card),
                None => {}
            }
        }
        Ok(cards)
    }

    fn write(&self, line: &mut Vec<u8>) {
        self.iter().for_each(|card| card.write(line));
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    fn read(words: &mut Words<'a>) -> Result<Self, BadLine> {
        if words.accept("-") { Ok(None) } else { words.read().map(Some) }
    }

    #[inline]
    fn write(&self, line: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(line),
            None => write_word(line, "-"),
        }
    }
}

impl<'a, T: Field<'a> + Copy> Field<'a> for BySeat<T> {
    fn read(words: &mut Words<'a>) -> Result<Self, BadLine> {
        let mut slots = [None; Seat::MAX];
        for slot in &mut slots {
            *slot = words.read()?;
        }
        Ok(slots)
    }

    fn write(&self, line: &mut Vec<u8>) {
        self.iter().for_each(|slot| slot.write(line));
    }
}
