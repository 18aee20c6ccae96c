//! What a replica tells its application.

use alloc::string::String;

use crate::engine::{CloseReason, Printable};
use crate::feed::wire::Reason;
use crate::feed::{EntityId, Message};

/// What a [`Replica`](super::Replica) tells the application. Movement raises no event: draw from
/// [`poses`](super::Replica::poses) at each frame.
///
/// Events wait in a queue, so an entity that one names may have changed or gone since.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ReplicaEvent {
    /// The server has taken the client in. Whatever an earlier connection left has been destroyed,
    /// and the world follows.
    Joined {
        /// Whether it is the same client as before, with its entities.
        resumed: bool,
    },
    /// All that is in view has arrived, after joining or a change of view. Version 2 only.
    Loaded,
    /// An entity has come into view.
    Spawned(EntityId),
    /// An entity is gone, or out of view.
    Destroyed(EntityId),
    /// The client has gained an entity, or with false, lost it.
    Owned(EntityId, bool),
    /// A claim was refused.
    Denied(EntityId),
    /// The property with that id has a new value, or no longer has one.
    Changed(EntityId, u8),
    /// The server has put a predicted entity somewhere else.
    Corrected(EntityId),
    /// An RPC.
    Called(EntityId, Message),
    /// One of the game's commands.
    Commanded(Message),
    /// The connection is lost, and the server is being dialled again. The replica stands still.
    Reconnecting(Ending),
    /// The replica has finished, and does nothing more.
    Ended(Ending),
}

/// Why a replica's connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Ending {
    /// The application had it [leave](super::Replica::leave).
    #[error("left")]
    Left,
    /// The server said why.
    #[error("the server closed the connection ({}): {}", .0, Printable(.1))]
    Dismissed(Reason, String),
    /// The server does not speak this version. It names its highest.
    #[error("the server speaks only up to version {0} of the feed")]
    Version(i32),
    /// The server turned the client away, and version 1 does not say why.
    #[error("the server is full, or does not admit this client")]
    Refused,
    /// The server broke the protocol.
    #[error("the server does not speak the feed's protocol")]
    Malformed,
    /// The server sent more than the [configuration](crate::feed::ReplicaConfig) allows.
    #[error("the world has too many entities or properties")]
    TooLarge,
    /// The server said nothing for too long.
    #[error("the server has gone silent")]
    Silent,
    /// The connection ended, or could not be made.
    #[error("{0}")]
    Closed(CloseReason),
}

impl Ending {
    pub(super) fn is_passing(&self) -> bool {
        match self {
            Ending::Dismissed(reason, _) => reason.is_passing(),
            Ending::Silent | Ending::Refused => true,
            Ending::Closed(why) => *why != CloseReason::Stopping,
            _ => false,
        }
    }
}

/// Why a [`Replica`](super::Replica) sent nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplicaError {
    /// It has not joined, or has lost its connection.
    #[error("not connected")]
    NotConnected,
    /// Version 1 has no such request.
    #[error("that needs version 2")]
    Version,
    /// The entity is not in the replica.
    #[error("there is no such entity")]
    Gone,
    /// The RPC belongs to another template than the entity's.
    #[error("the entity's template does not declare that")]
    Undeclared,
    /// The client does not have the right.
    #[error("this client may not do that")]
    Forbidden,
    /// The data is past its `max_len`.
    #[error("the data is longer than its declaration allows")]
    TooLong,
    /// The step is not finite.
    #[error("the step is not finite")]
    NotFinite,
}
