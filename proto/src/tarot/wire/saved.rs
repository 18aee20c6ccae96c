//! The lines of a server's saved records, which are made of the protocol's words.
//!
//! Every later version must read them: add lines, and change none.

use alloc::vec::Vec;
use core::net::IpAddr;

use super::field::{Field, Words, fields, write_word};
use super::lines::lines;
use super::{BadLine, ClientLine, Holder, Name, Setup, SheetRow, Token};
use crate::engine::Encode;
use crate::tarot::rules::{Cards, Seat};

lines! {
    #[derive(Clone, Copy, Debug)]
    pub enum SavedLine<'a> {
        /// The server's whole record: how often it has started.
        "runs" => Runs(count: u32),

        /// The first line of a table's record. Of two tables, the one that was played later has the
        /// greater `last_use`.
        "table" => Table(id: Name, creator: Option<IpAddr>, last_use: u64, setup: Setup),
        "seat" => Seat(seat: SavedSeat),
        "standby" => Standby(nick: Name, token: Token),
        "sheet" => Sheet(row: SheetRow),
        /// One for each place in turn, as it was dealt.
        "hand" => Hand(cards: Cards),
        /// It follows the hands.
        "deal" => Deal(number: u32, dealer: Seat, chien: Cards),
        "move" => Move(answer: ClientLine<'a>),
        /// How many of those a bot made for the person at a place.
        "stand_in" => StandIn(place: Seat, moves: u8),
    }
}

fields! {
    /// A taken seat.
    pub struct SavedSeat {
        pub place: Seat,
        pub nick: Name,
        pub holder: Holder,
        pub total: i32,
        pub agreed: bool,
        pub token: Option<Token>,
        /// Format 1 had the moment at which the seat expired.
        pub unused: Option<u64>,
    }
}

impl SavedLine<'_> {
    /// Appends it to a record.
    pub fn write_to(self, record: &mut Vec<u8>) {
        self.encode(record);
        record.push(b'\n');
    }

    /// Reads the lines of a record.
    pub fn read_all(record: &[u8]) -> impl Iterator<Item = Result<SavedLine<'_>, BadLine>> {
        record.split_inclusive(|&byte| byte == b'\n').map(SavedLine::parse)
    }
}
