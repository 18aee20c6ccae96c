//! The packets of both versions, with one codec for both roles. `docs/feed-wire.md` has the bytes.

mod fields;
mod moves;
mod records;
mod to_client;
mod to_server;

use core::time::Duration;

pub use moves::{Placement, Record, Records, Scale};
pub(super) use records::{Code, Codes, MovesWriter};
pub use to_client::{Reason, ToClient};
pub use to_server::ToServer;

use crate::engine::Time;

/// The longest packet.
pub(super) const MAX_PACKET: usize = 16 << 10;
/// The longest arguments, value or credentials: what fits a packet after any header.
pub const MAX_DATA: usize = MAX_PACKET - 32;
/// The RPC that moves an entity, and the first that is not a game's.
pub(super) const MOVE: u8 = 240;
/// The RPC that tells a client whether it owns an entity.
pub(super) const OWNERSHIP: u8 = 241;
/// The first command that is a game's.
pub(super) const FIRST_GAME_COMMAND: u8 = 128;

/// The secret with which a client resumes.
pub type Token = [u8; 16];

/// A version of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Spawn, Destroy and RPCs.
    One = 1,
    /// Batched movement, properties, admission, resuming, a clock and prediction.
    Two = 2,
}

impl Version {
    /// The version of that number.
    pub fn new(number: i32) -> Option<Version> {
        [Version::One, Version::Two].into_iter().find(|&version| version as i32 == number)
    }
}

/// Bytes that are no packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a malformed packet")]
pub struct Malformed;

/// A moment as the wire has it.
pub(super) fn micros(time: Time) -> u64 {
    time.as_nanos() / 1000
}

pub(super) fn from_micros(micros: u64) -> Time {
    Duration::from_micros(micros).into()
}
