//! What a server says.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::fields::{COMMAND, Fields, HANDSHAKE, RPC, command, rpc};
use super::{FIRST_GAME_COMMAND, MOVE, Malformed, OWNERSHIP, Placement, Scale, Token};
use crate::engine::Encode;
use crate::feed::{ClientId, EntityId, Pose, data};

/// A packet from the server.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the fields are those of the wire's page")]
pub enum ToClient<'a> {
    /// Accepts the client's version, or names the server's highest.
    HandshakeAnswer { version: i32, accepted: bool },
    /// Asks for a pong.
    Ping { timestamp: i64 },
    /// An entity comes into view, in version 1.
    Spawn { entity: EntityId, template: u32, pose: Pose },
    /// An entity is gone, or out of view.
    Destroy { entity: EntityId },
    /// An entity has moved, in version 1.
    Move { entity: EntityId, pose: Pose },
    /// The client has gained or lost an entity.
    Ownership { entity: EntityId, owned: bool },
    /// One of the game's RPCs.
    Rpc { entity: EntityId, rpc: u8, data: &'a [u8] },
    /// The client is admitted.
    Welcome { client: ClientId, token: Token, resumed: bool, tick: u64, scale: Scale },
    /// Why the connection ends.
    Goodbye { reason: Reason, text: &'a str },
    /// The server's time.
    Clock { stamp: u64, time: u64 },
    /// An entity comes into view, or into another slot.
    Enter { entity: EntityId, template: u32, slot: u32, placement: Placement },
    /// A tick's movement, which [`Records`](super::Records) reads.
    Moves { time: u64, records: &'a [u8] },
    /// A property's value.
    Property { entity: EntityId, property: u8, value: &'a [u8] },
    /// A property is no longer this client's to know.
    Unset { entity: EntityId, property: u8 },
    /// Where an owned entity truly is, after that step.
    Correction { entity: EntityId, step: u64, pose: Pose },
    /// All that is in view has been sent.
    Loaded,
    /// A claim was refused.
    Denied { entity: EntityId },
    /// One of the game's commands.
    Command { command: u8, data: &'a [u8] },
}

/// Why a server ends a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Reason {
    /// The game did not admit the client.
    #[error("refused")]
    Refused,
    /// There are too many clients, in all or from its address.
    #[error("no room")]
    Full,
    /// It broke the protocol.
    #[error("malformed")]
    Malformed,
    /// It did not join, or did not answer pings.
    #[error("timed out")]
    TimedOut,
    /// It fell too far behind.
    #[error("too slow")]
    TooSlow,
    /// The game put it out.
    #[error("kicked")]
    Kicked,
    /// Another connection resumed with its token.
    #[error("replaced")]
    Replaced,
    /// The server is stopping.
    #[error("stopping")]
    Stopping,
}

impl Reason {
    /// Whether a client that was playing does well to dial again.
    pub(in crate::feed) fn is_passing(self) -> bool {
        matches!(self, Reason::Full | Reason::TimedOut | Reason::TooSlow | Reason::Stopping)
    }
}

impl<'a> ToClient<'a> {
    /// Reads a packet of either version.
    pub fn decode(packet: &'a [u8]) -> Result<Self, Malformed> {
        let mut it = Fields(packet);
        let packet = match it.take()? {
            HANDSHAKE => Self::HandshakeAnswer { version: it.i32()?, accepted: it.take()? },
            COMMAND => Self::command(&mut it)?,
            RPC => match (it.entity()?, it.take()?) {
                (entity, MOVE) => Self::Move { entity, pose: it.take()? },
                (entity, OWNERSHIP) => Self::Ownership { entity, owned: it.take()? },
                (entity, rpc) => Self::Rpc { entity, rpc, data: it.rest() },
            },
            _ => return Err(Malformed),
        };
        it.end(packet)
    }

    fn command(it: &mut Fields<'a>) -> Result<Self, Malformed> {
        Ok(match it.take()? {
            0 => Self::Ping { timestamp: it.i64()? },
            10 => {
                let (entity, template) = (it.entity()?, it.i32()?.cast_unsigned());
                Self::Spawn { entity, template, pose: it.take()? }
            }
            11 => Self::Destroy { entity: it.entity()? },
            16 => {
                let (client, token, resumed, tick, scale) = it.take()?;
                Self::Welcome { client, token, resumed, tick, scale }
            }
            17 => {
                let reason = it.take()?;
                Self::Goodbye { reason, text: str::from_utf8(it.rest()).or(Err(Malformed))? }
            }
            18 => Self::Clock { stamp: it.take()?, time: it.take()? },
            19 => {
                let (entity, template, slot, placement) = it.take()?;
                Self::Enter { entity, template, slot, placement }
            }
            20 => Self::Moves { time: it.take()?, records: it.rest() },
            21 => Self::Property { entity: it.take()?, property: it.take()?, value: it.rest() },
            22 => Self::Unset { entity: it.take()?, property: it.take()? },
            23 => Self::Correction { entity: it.take()?, step: it.take()?, pose: it.take()? },
            24 => Self::Loaded,
            25 => Self::Denied { entity: it.take()? },
            command @ FIRST_GAME_COMMAND.. => Self::Command { command, data: it.rest() },
            _ => return Err(Malformed),
        })
    }
}

impl Encode for ToClient<'_> {
    #[inline]
    fn encode(&self, buf: &mut Vec<u8>) {
        match *self {
            Self::HandshakeAnswer { version, accepted } => {
                data::append(&(HANDSHAKE, version.to_le_bytes(), accepted), buf);
            }
            Self::Ping { timestamp } => command(buf, 0, timestamp.to_le_bytes(), &[]),
            Self::Spawn { entity, template, pose } => {
                command(buf, 10, (entity.0.to_le_bytes(), template.to_le_bytes(), pose), &[]);
            }
            Self::Destroy { entity } => command(buf, 11, entity.0.to_le_bytes(), &[]),
            Self::Move { entity, pose } => rpc(buf, entity, MOVE, pose, &[]),
            Self::Ownership { entity, owned } => rpc(buf, entity, OWNERSHIP, owned, &[]),
            Self::Rpc { entity, rpc: id, data } => rpc(buf, entity, id, (), data),
            Self::Welcome { client, token, resumed, tick, scale } => {
                command(buf, 16, (client, token, resumed, tick, scale), &[]);
            }
            Self::Goodbye { reason, text } => command(buf, 17, reason, text.as_bytes()),
            Self::Clock { stamp, time } => command(buf, 18, (stamp, time), &[]),
            Self::Enter { entity, template, slot, placement } => {
                command(buf, 19, (entity, template, slot, placement), &[]);
            }
            Self::Moves { time, records } => command(buf, 20, time, records),
            Self::Property { entity, property, value } => {
                command(buf, 21, (entity, property), value);
            }
            Self::Unset { entity, property } => command(buf, 22, (entity, property), &[]),
            Self::Correction { entity, step, pose } => command(buf, 23, (entity, step, pose), &[]),
            Self::Loaded => command(buf, 24, (), &[]),
            Self::Denied { entity } => command(buf, 25, entity, &[]),
            Self::Command { command: id, data } => command(buf, id, (), data),
        }
    }
}
