//! What passes between a server and its application.

use super::{Decision, Thought};
use crate::tarot::rules::Deal;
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
}

/// What an application tells a [`Server`](super::Server).
#[derive(Clone, Copy, Debug)]
pub enum ServerCommand {
    /// The answer to a [`ServerEvent::Think`].
    Decided(Decision),
}

/// A deal that is over.
#[derive(Clone, Debug)]
pub struct FinishedDeal {
    /// The table's id, which for a private table is its secret code.
    pub table: Name,
    /// The deal's number at that table, from 1.
    pub number: u32,
    /// Who had each seat.
    pub nicks: BySeat<Name>,
    /// Every card and every move.
    pub deal: Deal,
}
