//! What passes between a player and its application.

use alloc::string::String;
use core::time::Duration;

use super::{Change, DealView};
use crate::engine::CloseReason;
use crate::tarot::rules::{Action, Seat};
use crate::tarot::wire::{Closure, Entry, ErrorCode, Name, Setup};

/// Where a player goes from the lobby.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Exactly there.
    Entry(Entry),
    /// To the table with this id, which is created if it does not exist.
    JoinOrCreate(Name, Setup),
}

impl From<Entry> for Destination {
    fn from(entry: Entry) -> Destination {
        Destination::Entry(entry)
    }
}

/// What an application tells a [`Player`](super::Player).
///
/// `Go`, `Nick` and `Quit` hold across a lost connection. The others are dropped while there is
/// none, and so is an answer when no such question is open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlayerCommand {
    /// Goes to a table, leaving the present one if need be.
    Go(Destination),
    /// Changes the nick, for the next table.
    Nick(Name),
    /// Asks for the tables whose id starts with this.
    List(String),
    /// Answers the open question.
    Act(Action),
    /// Answers whether to play another deal.
    PlayAgain(bool),
    /// Asks what the server's best bot would do.
    Hint,
    /// Gives the empty seats of a `casual` table to bots.
    Bots,
    /// Says something to the table. What does not fit in a line is cut off.
    Chat(String),
    /// Goes back to the lobby.
    Leave,
    /// Closes the connection for good.
    Quit,
}

/// What a [`Player`](super::Player) tells its application. All text in it is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "a box would allocate for each event")]
pub enum PlayerEvent {
    /// The player is in the lobby with nowhere to go.
    Lobby,
    /// [`Player::tables`](super::Player::tables) has the server's latest list.
    Listed,
    /// The player is at a table, for the first time or again, and is up to date.
    Arrived,
    /// The seats, the totals, the sheet or the clock of [`Player::table`](super::Player::table)
    /// changed.
    Table,
    /// Something happened in the deal, which then looked like this. The server never waits for
    /// show, so an application that animates queues these and draws each in its time.
    Deal(Change, DealView),
    /// The answer to [`PlayerCommand::Hint`].
    Hint(Action),
    /// Someone at the table spoke.
    Chat {
        /// Their seat, unless they are watching.
        seat: Option<Seat>,
        /// Their nick.
        nick: Name,
        /// What they said.
        text: String,
    },
    /// The server has something to say to people.
    Notice(String),
    /// The server refused a line. If it was an answer, the question comes again.
    Refused(ErrorCode, String),
    /// The player is no longer at the table.
    Left(Departure),
    /// The connection is lost. The player dials again, and goes back to its table if it can.
    Reconnecting {
        /// What ended it.
        why: CloseReason,
        /// How long until the next dial.
        wait: Duration,
    },
    /// The player has stopped for good.
    Stopped(Stop),
}

/// Why a player is no longer at its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Departure {
    /// It left, or declined another deal.
    #[error("you left the table")]
    Chosen,
    /// Its time was up too often.
    #[error("you ran out of time too often")]
    TimedOut,
    /// The player of this seat left a `tarot` table.
    #[error("place {0} left, which stops the game")]
    GameStopped(Seat),
    /// The server closed the table. A `casual` or `solo` one waits, and its tickets stay good.
    #[error("the table closed: {}", if *.0 == Closure::Idle { "nobody moved" } else { "no player is left" })]
    Closed(Closure),
    /// The connection was lost, and the seat with it.
    #[error("the connection was lost, and your seat with it")]
    Lost,
}

/// Why a player stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// It was told to.
    #[error("you quit")]
    Quit,
    /// The server could not be reached, at first or for too long.
    #[error(transparent)]
    Unreachable(CloseReason),
    /// The server closed the connection, for this reason.
    #[error("the server closed the connection: {0}")]
    Dismissed(String),
    /// Another connection took the seat, with its token.
    #[error("your seat was taken over from another connection")]
    Replaced,
}
