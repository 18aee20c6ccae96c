//! Numbers, cards, names and lists as words.

use alloc::vec::Vec;
use core::net::IpAddr;

use super::field::{Field, Words, write_word};
use super::{BadLine, BySeat, Name};
use crate::engine::{Encode, Printable};
use crate::tarot::rules::{Bid, Card, Cards, Contract, Players, Points, Seat};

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

/// The commonest word of all, and so written without a copy of unknown length.
impl Field<'_> for Card {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        words.convert("a card from 0 to 77", |word| Card::new(number(word)?))
    }

    #[inline]
    fn write(&self, line: &mut Vec<u8>) {
        match [self.number() / 10, self.number() % 10].map(|digit| b'0' + digit) {
            [b'0', units] => [b' ', units].encode(line),
            [tens, units] => [b' ', tens, units].encode(line),
        }
    }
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
        Ok(words.rest())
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
