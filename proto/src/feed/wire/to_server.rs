//! What a client says.

use alloc::vec::Vec;

use super::fields::{COMMAND, Fields, HANDSHAKE, RPC, command, rpc};
use super::{FIRST_GAME_COMMAND, MOVE, Malformed, Token, Version};
use crate::engine::Encode;
use crate::feed::{EntityId, Pose, data};

/// A packet from a client.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[allow(missing_docs, reason = "the fields are those of the wire's page")]
pub enum ToServer<'a> {
    /// Names the version to speak.
    Handshake { version: i32 },
    /// Answers a ping.
    Pong { timestamp: i64 },
    /// Puts an owned entity somewhere.
    Move { entity: EntityId, pose: Pose },
    /// Calls any other RPC.
    Rpc { entity: EntityId, rpc: u8, data: &'a [u8] },
    /// Asks to be admitted, or to resume.
    Join { token: Option<Token>, credentials: &'a [u8] },
    /// Leaves for good.
    Leave,
    /// Asks for the server's time.
    Sync { stamp: u64 },
    /// Moves an owned entity by some displacement.
    Steer { entity: EntityId, step: u64, by: [f32; 3], rotation: u8 },
    /// Says what moment the player was looking at.
    Seen { time: u64 },
    /// Asks to own an entity.
    Claim { entity: EntityId },
    /// Gives an entity back.
    Release { entity: EntityId },
    /// One of the game's commands.
    Command { command: u8, data: &'a [u8] },
}

impl<'a> ToServer<'a> {
    /// Reads a packet of either version.
    pub fn decode(packet: &'a [u8]) -> Result<Self, Malformed> {
        let mut it = Fields(packet);
        let packet = match it.take()? {
            HANDSHAKE => Self::Handshake { version: it.i32()? },
            COMMAND => match it.take()? {
                0 => Self::Pong { timestamp: it.i64()? },
                16 => Self::Join { token: it.take()?, credentials: it.rest() },
                17 => Self::Leave,
                18 => Self::Sync { stamp: it.take()? },
                19 => {
                    let (entity, step, by, rotation) = it.take()?;
                    Self::Steer { entity, step, by, rotation }
                }
                20 => Self::Seen { time: it.take()? },
                21 => Self::Claim { entity: it.take()? },
                22 => Self::Release { entity: it.take()? },
                command @ FIRST_GAME_COMMAND.. => Self::Command { command, data: it.rest() },
                _ => return Err(Malformed),
            },
            RPC => match (it.entity()?, it.take()?) {
                (entity, MOVE) => Self::Move { entity, pose: it.take()? },
                (entity, rpc) => Self::Rpc { entity, rpc, data: it.rest() },
            },
            _ => return Err(Malformed),
        };
        it.end(packet)
    }

    /// The first version that has this packet.
    pub fn version(&self) -> Version {
        match self {
            Self::Handshake { .. } | Self::Pong { .. } | Self::Move { .. } | Self::Rpc { .. } => {
                Version::One
            }
            _ => Version::Two,
        }
    }
}

impl Encode for ToServer<'_> {
    fn encode(&self, buf: &mut Vec<u8>) {
        match *self {
            Self::Handshake { version } => data::append(&(HANDSHAKE, version.to_le_bytes()), buf),
            Self::Pong { timestamp } => command(buf, 0, timestamp.to_le_bytes(), &[]),
            Self::Move { entity, pose } => rpc(buf, entity, MOVE, pose, &[]),
            Self::Rpc { entity, rpc: id, data } => rpc(buf, entity, id, (), data),
            Self::Join { token, credentials } => command(buf, 16, token, credentials),
            Self::Leave => command(buf, 17, (), &[]),
            Self::Sync { stamp } => command(buf, 18, stamp, &[]),
            Self::Steer { entity, step, by, rotation } => {
                command(buf, 19, (entity, step, by, rotation), &[]);
            }
            Self::Seen { time } => command(buf, 20, time, &[]),
            Self::Claim { entity } => command(buf, 21, entity, &[]),
            Self::Release { entity } => command(buf, 22, entity, &[]),
            Self::Command { command: id, data } => command(buf, id, (), data),
        }
    }
}
