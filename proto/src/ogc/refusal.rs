//! Why a registry says no.

use serde::{Deserialize, Serialize};

/// Why a message was refused whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Refusal {
    /// It could not be read.
    #[error("malformed message")]
    Malformed,
    /// Its command is none of the protocol's.
    #[error("unknown command")]
    UnknownCommand,
    /// A plain GAME has too few fields, or too many.
    #[error("GAME takes seven or eight fields, separated by tabs")]
    FieldCount,
    /// A player count is no number, or too great.
    #[error("player counts are numbers from 0 to 65535")]
    PlayerCount,
    /// Game is empty.
    #[error("Game is empty")]
    NoGame,
    /// Something is over its [limit](super::FieldLimits).
    #[error("{0:?} is too long")]
    TooLong(Field),
    /// The operator has banned the sender's address.
    #[error("your address is banned")]
    Banned,
    /// The operator lists only some games.
    #[error("this registry does not list that game")]
    GameNotAllowed,
    /// The operator has turned the plain dialect off.
    #[error("this registry speaks only the extended dialect")]
    PlainRefused,
    /// A table is full.
    #[error("the registry is full")]
    Full,
    /// The sender's address or site has used up its quota.
    #[error("too many from your address or network")]
    Quota,
    /// The sender has used up a rate, and may try again shortly.
    #[error("too fast: try again shortly")]
    TooFast,
    /// No game of that id can be introduced.
    #[error("no such game, or its host cannot be introduced")]
    NoSuchHost,
}

impl Refusal {
    /// Whether the same request may succeed later, with no change by anyone's operator.
    pub fn may_pass(self) -> bool {
        matches!(self, Refusal::Full | Refusal::Quota | Refusal::TooFast)
    }
}

/// What can be too long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Field {
    /// The whole message.
    Message,
    /// [`Game::game`](super::Game::game).
    Game,
    /// [`Game::version`](super::Game::version).
    Version,
    /// [`Game::name`](super::Game::name).
    NetName,
    /// [`Game::net_type`](super::Game::net_type).
    NetType,
    /// [`Game::data`](super::Game::data).
    Data,
    /// [`Game::tags`](super::Game::tags).
    Tags,
}
