//! What passes between a server and its application.

use core::net::IpAddr;

use super::{Decision, Fetch, Fetched, Thought};
use crate::engine::{Receipt, Save};
use crate::tarot::rules::{Deal, Record, Seat};
use crate::tarot::wire::{BySeat, Name};

/// What a [`Server`](super::Server) tells its application.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a box would allocate for each event")]
pub enum ServerEvent {
    /// A bot's move or a hint is wanted. Call [`Thought::think`] off the loop, and give the server
    /// the command that it returns.
    Think(Thought),
    /// A deal was played out, or was void.
    Finished(FinishedDeal),
    /// The player of this seat left the `tarot` table of this id, which stops its game.
    GameStopped(Name, Seat),
    /// Changes to store, once the server has been [restored](crate::engine::Restore). One follows
    /// each `Finished`, and nobody hears that deal's result until it is answered: keep the deal
    /// with it.
    Save(Save),
    /// Someone asks for a table that waits in the store. It comes only after
    /// [`restore_index`](super::Server::restore_index).
    Fetch(Fetch),
}

/// What an application tells a [`Server`](super::Server).
#[derive(Clone, Debug)]
pub enum ServerCommand {
    /// The answer to a [`ServerEvent::Think`].
    Decided(Decision),
    /// The answer to a [`ServerEvent::Save`].
    Saved(Receipt),
    /// The answer to a [`ServerEvent::Fetch`].
    Fetched(Fetched),
}

impl From<Receipt> for ServerCommand {
    fn from(receipt: Receipt) -> ServerCommand {
        ServerCommand::Saved(receipt)
    }
}

/// A server's figures at one moment. The counts run from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// The clients that are connected.
    pub clients: usize,
    /// The tables that are open.
    pub tables: usize,
    /// The tables that have closed, and wait for their players.
    pub waiting: usize,
    /// The thoughts that the application has yet to answer.
    pub thoughts: usize,
    /// Whether saves fail or are long overdue.
    pub saving_fails: bool,
    /// How many deals have ended, void ones included.
    pub deals: u64,
    /// How many moves people and bots have made.
    pub moves: u64,
    /// How many turns have run out of time.
    pub timeouts: u64,
    /// How many lines and connections were refused, apart from `misses`.
    pub refusals: u64,
    /// How often a client found no such table or seat, a full table, or an id taken. That is part
    /// of looking for a game.
    pub misses: u64,
    /// How many waiting tables were removed for lack of room.
    pub evictions: u64,
}

/// A deal that is over.
#[derive(Clone, Debug)]
pub struct FinishedDeal {
    /// The table's id, which for a private table is its secret code.
    pub table: Name,
    /// The deal's number at that table, from 1.
    pub number: u32,
    /// The address that the deal counts against, by which a store can share its room: that of the
    /// table's creator if they played in it, and otherwise that of someone who did.
    pub address: Option<IpAddr>,
    /// Who had each seat.
    pub nicks: BySeat<Name>,
    /// How many moves a bot made for the person of each seat, who was away or out of time.
    pub stand_ins: [u8; Seat::MAX],
    /// Every card and every move.
    pub deal: Deal,
}

impl FinishedDeal {
    /// Its record, which displays as the text of a file. There is none if `deal` is not over.
    pub fn record(&self) -> Option<Record> {
        let record = Record::new(self.deal, self.nicks.iter().flatten().map(Name::as_str))?;
        Some(record.with_stand_ins(self.stand_ins))
    }
}
