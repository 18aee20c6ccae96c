//! Every reason for an `ERROR` line.

use crate::engine;
use crate::tarot::rules::{Illegal, Phase};
use crate::tarot::wire::{BadLine, ErrorCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(in crate::tarot) enum Refusal {
    #[error(transparent)]
    Line(BadLine),
    #[error(transparent)]
    Illegal(#[from] Illegal),

    #[error("give your nick first")]
    NoNick,
    #[error("you are not at a table")]
    InLobby,
    #[error("you are at a table: leave it first")]
    AtTable,
    #[error("you are only watching")]
    Watching,
    #[error("you have not been asked anything")]
    NotAsked,
    #[error("you are asked for {0}")]
    AskedFor(Phase),
    #[error("you are asked whether to play again")]
    AskedToPlayAgain,
    #[error("bots take seats only at a casual table that has not started")]
    NoBots,

    #[error("a table already has that id")]
    IdTaken,
    #[error("someone at that table has your nick")]
    NickTaken,
    #[error("no table has that id")]
    NoTable,
    #[error("nobody is at that table, which waits for its own players")]
    TableWaits,
    #[error("that table is gone, or no longer keeps that seat")]
    NoSeat,
    #[error("every seat is taken; you can watch")]
    TableFull,

    #[error(transparent)]
    Gate(engine::Refusal),
    #[error("the server has no room for another table")]
    TooManyTables,
    #[error("too many tables were opened from your address")]
    TooManyOwnTables,
    #[error("that table cannot be read just now; try again")]
    Unreadable,
    #[error("that table has too many watchers")]
    TooManyWatchers,
    #[error("you are chatting too fast")]
    ChatTooFast,
    #[error("this table's watchers are chatting too fast")]
    WatchersChatTooFast,
    #[error("that seat has been taken too often; try again in a second")]
    RestlessSeat,
    #[error("the line is too long")]
    LineTooLong,
    #[error("too many requests")]
    Flood,
    #[error("you have been idle in the lobby for too long")]
    LobbyTimeout,
}

impl Refusal {
    /// Whether it is an ordinary answer to someone who looks for a game.
    pub fn is_miss(self) -> bool {
        use Refusal::*;
        matches!(self, IdTaken | NoTable | TableWaits | NoSeat | TableFull)
    }

    pub fn code(self) -> ErrorCode {
        use Refusal::*;
        match self {
            Line(BadLine::Twice(_)) | Illegal(_) => ErrorCode::Illegal,
            Line(_) => ErrorCode::Syntax,
            NoNick | InLobby | AtTable | Watching | NotAsked | AskedFor(_) | AskedToPlayAgain
            | NoBots => ErrorCode::Unexpected,
            IdTaken | NickTaken => ErrorCode::NameTaken,
            NoTable | TableWaits | NoSeat => ErrorCode::NoTable,
            TableFull => ErrorCode::TableFull,
            Gate(_) | TooManyTables | TooManyOwnTables | Unreadable | TooManyWatchers
            | ChatTooFast | WatchersChatTooFast | RestlessSeat | LineTooLong | Flood
            | LobbyTimeout => ErrorCode::Limit,
        }
    }
}
