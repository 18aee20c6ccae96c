//! The plain dialect: a command, a colon, and fields separated by tabs.
//!
//! ```
//! use oudler_proto::ogc::wire::plain::Request;
//!
//! assert_eq!(Request::decode(b"listgames: Chess \r\n"), Ok(Request::List(Some(b"Chess"))));
//! ```

use alloc::vec::Vec;
use core::str::FromStr;

use tinyvec::ArrayVec;

use crate::engine::Encode;
use crate::ogc::game::clean;
use crate::ogc::{Address, Game, Listing, Origin, Refusal};

/// What a client says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request<'a> {
    /// `GAME`: list my game, or replace what is listed of it.
    Game(Game<&'a [u8]>),
    /// `QUIT`: remove my game.
    Quit,
    /// `LISTGAMES` or `LISTALL`: send the games of one name or all, then each change.
    List(Option<&'a [u8]>),
    /// `LISTQUIT`: stop sending.
    ListQuit,
}

impl<'a> Request<'a> {
    /// Reads a datagram.
    pub fn decode(datagram: &'a [u8]) -> Result<Self, Refusal> {
        let (command, rest) = split(datagram);
        let is = |name: &[u8]| command.eq_ignore_ascii_case(name);
        if is(b"GAME") {
            let fields = fields(rest, 7).ok_or(Refusal::FieldCount)?;
            let count = |field| number(field).ok_or(Refusal::PlayerCount);
            Ok(Request::Game(Game {
                game: fields[0],
                version: fields[1],
                name: fields[2],
                net_type: fields[3],
                players: count(fields[4])?,
                max_players: count(fields[5])?,
                status: fields[6],
                data: fields.get(7).copied(),
                tags: &[],
            }))
        } else if is(b"LISTGAMES") {
            match rest.trim_ascii() {
                [] => Err(Refusal::NoGame),
                game => Ok(Request::List(Some(game))),
            }
        } else if is(b"LISTALL") {
            Ok(Request::List(None))
        } else if is(b"QUIT") {
            Ok(Request::Quit)
        } else if is(b"LISTQUIT") {
            Ok(Request::ListQuit)
        } else {
            Err(Refusal::UnknownCommand)
        }
    }
}

impl Encode for Request<'_> {
    fn encode(&self, buf: &mut Vec<u8>) {
        match self {
            Request::Game(game) => {
                buf.extend(b"GAME:".iter().copied().chain(clean(game.game)));
                [game.version, game.name, game.net_type].iter().for_each(|text| put(buf, text));
                put_number(buf, game.players);
                put_number(buf, game.max_players);
                [game.status].iter().chain(&game.data).for_each(|text| put(buf, text));
            }
            Request::Quit => "QUIT:".encode(buf),
            Request::List(Some(game)) => {
                buf.extend(b"LISTGAMES:".iter().copied().chain(clean(game)));
            }
            Request::List(None) => "LISTALL:".encode(buf),
            Request::ListQuit => "LISTQUIT:".encode(buf),
        }
    }
}

/// What a registry says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply<'a> {
    /// `ENTRY`: a game, new or changed.
    Entry(Listing<&'a [u8]>),
    /// `DELENTRY`: the game of that id is gone.
    DelEntry(u32),
    /// `ERROR`: why a datagram was refused.
    Error(&'a [u8]),
}

impl<'a> Reply<'a> {
    /// Reads a datagram.
    pub fn decode(datagram: &'a [u8]) -> Option<Self> {
        let (command, rest) = split(datagram);
        if command.eq_ignore_ascii_case(b"ENTRY") {
            let fields = fields(rest, 10)?;
            let game = Game {
                game: fields[3],
                version: fields[4],
                net_type: fields[5],
                name: fields[6],
                status: fields[7],
                players: number(fields[8])?,
                max_players: number(fields[9])?,
                data: fields.get(10).copied(),
                tags: &[],
            };
            let (id, host, port) =
                (number(fields[0])?, Address::parse(fields[1]), number(fields[2])?);
            Some(Reply::Entry(Listing { id, host, port, also: None, origin: Origin::Plain, game }))
        } else if command.eq_ignore_ascii_case(b"DELENTRY") {
            number(rest).map(Reply::DelEntry)
        } else {
            command.eq_ignore_ascii_case(b"ERROR").then_some(Reply::Error(rest))
        }
    }

    /// Whether a datagram bears a registry's command, well formed or not. Answering one could
    /// set two registries talking for ever.
    pub(in crate::ogc) fn is_meant(datagram: &[u8]) -> bool {
        let (command, _) = split(datagram);
        ["ENTRY", "DELENTRY", "ERROR"].iter().any(|it| command.eq_ignore_ascii_case(it.as_bytes()))
    }
}

impl Encode for Reply<'_> {
    fn encode(&self, buf: &mut Vec<u8>) {
        match self {
            Reply::Entry(Listing { id, host, port, game, .. }) => {
                format_args!("ENTRY:{id}\t{host}").encode(buf);
                put_number(buf, *port);
                let texts = [game.game, game.version, game.net_type, game.name, game.status];
                texts.iter().for_each(|text| put(buf, text));
                put_number(buf, game.players);
                put_number(buf, game.max_players);
                game.data.iter().for_each(|text| put(buf, text));
            }
            Reply::DelEntry(id) => format_args!("DELENTRY:{id}").encode(buf),
            Reply::Error(cause) => buf.extend(b"ERROR:".iter().copied().chain(clean(cause))),
        }
    }
}

/// The command and what follows its colon.
fn split(mut datagram: &[u8]) -> (&[u8], &[u8]) {
    while let [rest @ .., b'\r' | b'\n' | 0] = datagram {
        datagram = rest;
    }
    match memchr::memchr(b':', datagram) {
        Some(colon) => (datagram[..colon].trim_ascii(), &datagram[colon + 1..]),
        None => (datagram.trim_ascii(), &[]),
    }
}

/// `count` fields, and perhaps Data after them.
fn fields(text: &[u8], count: usize) -> Option<ArrayVec<[&[u8]; 12]>> {
    let fields: ArrayVec<_> = text.split(|&byte| byte == b'\t').take(count + 2).collect();
    (count..=count + 1).contains(&fields.len()).then_some(fields)
}

fn number<N: FromStr>(field: &[u8]) -> Option<N> {
    str::from_utf8(field.trim_ascii()).ok()?.parse().ok()
}

fn put(buf: &mut Vec<u8>, field: &[u8]) {
    buf.push(b'\t');
    buf.extend(clean(field));
}

fn put_number(buf: &mut Vec<u8>, number: u16) {
    put(buf, itoa::Buffer::new().format(number).as_bytes());
}
