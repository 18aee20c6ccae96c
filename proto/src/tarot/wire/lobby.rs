//! The words about tables and seats.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use subtle::ConstantTimeEq;

use super::field::{Field, Words, fields, keywords, write_word};
use super::{BadLine, Name};
use crate::engine::Encode;
use crate::tarot::bot::Level;
use crate::tarot::rules::{HouseRules, Players};

/// A way from the lobby to a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Opens a table with this id, and takes place 1.
    Create(Name, Setup),
    /// Takes the lowest free place.
    Join(Name),
    /// Follows the game without a seat.
    Watch(Name),
    /// Takes one's seat back.
    Resume(Ticket),
}

impl Field<'_> for Entry {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        if words.accept("create") {
            let plain = Setup::new(words.read()?, words.read()?);
            Ok(Entry::Create(read_id(words)?, plain.read_options(words)?))
        } else if words.accept("join") {
            read_target(words).map(Entry::Join)
        } else if words.accept("watch") {
            read_target(words).map(Entry::Watch)
        } else if words.accept("resume") {
            words.read().map(Entry::Resume)
        } else {
            Err(BadLine::Expected("create, join, watch or resume"))
        }
    }

    fn write(&self, line: &mut Vec<u8>) {
        match self {
            Entry::Create(id, setup) => {
                write_word(line, format_args!("create {} {} {id}", setup.kind, setup.players));
                setup.write_options(line);
            }
            Entry::Join(id) => write_word(line, format_args!("join {id}")),
            Entry::Watch(id) => write_word(line, format_args!("watch {id}")),
            Entry::Resume(ticket) => write_word(line, format_args!("resume {ticket}")),
        }
    }
}

fn read_id(words: &mut Words<'_>) -> Result<Name, BadLine> {
    Ok(Name::id(words.next().ok_or(BadLine::Expected("a table's id"))?)?)
}

/// An id, which old clients send after a type and a number of players.
fn read_target(words: &mut Words<'_>) -> Result<Name, BadLine> {
    let ahead = *words;
    if ahead.count() == 3 {
        words.nth(1);
    }
    read_id(words)
}

keywords! {
    /// A table's type, which decides what becomes of a seat that its player leaves.
    pub enum Kind, expecting "tarot, casual or solo" {
        /// People only: leaving stops the game.
        Tarot = "tarot",
        /// A bot stands in until the player returns, and bots can take the empty seats.
        Casual = "casual",
        /// One person against bots.
        Solo = "solo",
    }
}

/// What a table's creator chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// The table's type.
    pub kind: Kind,
    /// Its size.
    pub players: Players,
    /// How well its bots play.
    pub level: Level,
    /// Its departures from the federation's rules.
    pub rules: HouseRules,
    /// Whether it is unlisted, with a code drawn by the server as its id.
    pub private: bool,
}

impl Setup {
    /// A public table with the federation's rules and the best bots.
    pub fn new(kind: Kind, players: Players) -> Setup {
        let (level, rules) = Default::default();
        Setup { kind, players, level, rules, private: false }
    }

    fn flags(&mut self) -> [(&'static str, &mut bool); 3] {
        [
            ("private", &mut self.private),
            ("misere", &mut self.rules.misere),
            ("petit_imprenable", &mut self.rules.petit_imprenable),
        ]
    }

    fn read_options(mut self, words: &mut Words<'_>) -> Result<Setup, BadLine> {
        const UNKNOWN: BadLine =
            BadLine::Expected("level=easy|medium|hard, private, misere or petit_imprenable");
        for word in words {
            if let Some((key, level)) = word.split_once('=')
                && key.eq_ignore_ascii_case("level")
            {
                self.level = level.parse().map_err(|_| UNKNOWN)?;
            } else {
                let mut flags = self.flags().into_iter();
                *flags.find(|(name, _)| name.eq_ignore_ascii_case(word)).ok_or(UNKNOWN)?.1 = true;
            }
        }
        Ok(self)
    }

    fn write_options(mut self, line: &mut Vec<u8>) {
        write_word(line, format_args!("level={}", self.level));
        for (name, _) in self.flags().into_iter().filter(|(_, set)| **set) {
            write_word(line, name);
        }
    }
}

impl Field<'_> for Setup {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        Setup::new(words.read()?, words.read()?).read_options(words)
    }

    fn write(&self, line: &mut Vec<u8>) {
        self.kind.write(line);
        self.players.write(line);
        self.write_options(line);
    }
}

fields! {
    /// What takes a player back to their seat. It displays as, and parses from, `id token`.
    pub struct Ticket {
        /// The table's id.
        pub table: Name,
        /// The seat's secret.
        pub token: Token,
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.table, self.token)
    }
}

impl FromStr for Ticket {
    type Err = BadLine;

    fn from_str(text: &str) -> Result<Self, BadLine> {
        Words::whole(text.as_bytes())
    }
}

/// A seat's secret, of 128 bits, at least 96 of them random. It is compared in constant time, and `Debug` hides it.
#[derive(Clone, Copy, Eq)]
pub struct Token(pub(crate) u128);

impl PartialEq for Token {
    fn eq(&self, other: &Token) -> bool {
        self.0.to_le_bytes().ct_eq(&other.0.to_le_bytes()).into()
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

impl Field<'_> for Token {
    fn read(words: &mut Words<'_>) -> Result<Self, BadLine> {
        words.convert("a seat's token", |word| u128::from_str_radix(word, 16).ok().map(Token))
    }

    fn write(&self, line: &mut Vec<u8>) {
        write_word(line, format_args!("{self}"));
    }
}

keywords! {
    /// Who plays a seat.
    pub enum Holder, expecting "PERSON, BOT or AWAY" {
        /// A connected client.
        Person = "PERSON",
        /// One of the server's bots.
        Bot = "BOT",
        /// A bot, until the seat's player returns.
        Away = "AWAY",
    }
}

/// A table in the lobby's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    /// Its id.
    pub id: Name,
    /// Its type.
    pub kind: Kind,
    /// How many of its seats are taken.
    pub seated: u8,
    /// Its size.
    pub players: Players,
}

impl Listing {
    /// Whether no seat is free.
    pub fn is_full(&self) -> bool {
        usize::from(self.seated) >= self.players.count()
    }

    fn from_word(word: &str) -> Option<Listing> {
        let (id, rest) = word.split_once(':')?;
        let (kind, seats) = rest.split_once(':')?;
        let (seated, players) = seats.split_once('/')?;
        Some(Listing {
            id: id.parse().ok()?,
            kind: kind.parse().ok()?,
            seated: seated.parse().ok()?,
            players: Words::new(players).read().ok()?,
        })
    }
}

impl<'a> Field<'a> for Cow<'a, [Listing]> {
    fn read(words: &mut Words<'a>) -> Result<Self, BadLine> {
        let listings: Option<Vec<Listing>> = words.map(Listing::from_word).collect();
        listings.map(Cow::Owned).ok_or(BadLine::Expected("id:type:seated/seats"))
    }

    fn write(&self, line: &mut Vec<u8>) {
        for Listing { id, kind, seated, players } in self.iter() {
            id.write(line);
            line.push(b':');
            kind.name().encode(line);
            line.push(b':');
            itoa::Buffer::new().format(*seated).encode(line);
            [b'/', b'0' + players.count() as u8].encode(line);
        }
    }
}
