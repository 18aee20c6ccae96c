//! Every limit and timer of the server and the player.

use alloc::vec::Vec;
use core::num::NonZeroU32;
use core::time::Duration;

use super::Destination;
use super::bot::Level;
use super::rules::Layout;
use super::wire::{MAX_LINE, Name};
use crate::engine::{ConnectionCaps, Endpoint, Limits, Rate, Seed};

/// The settings of a [`Server`](super::Server).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerConfig {
    /// The caps on connections, and who is free of all limits for each address.
    pub connections: ConnectionCaps,
    /// The limits of each connection.
    pub limits: Limits,
    /// How many lines an untrusted connection may send besides its accepted moves. One more ends it.
    /// It is also how often such connections may take one seat.
    pub requests: Rate,
    /// How many lines of chat a seat, or one watcher, may send.
    pub chat: Rate,
    /// How many all the watchers of a table may send together.
    pub watchers_chat: Rate,
    /// How long a client in the lobby may say nothing.
    pub lobby_silence: Duration,
    /// How long a client may stay in the lobby, whatever it says.
    pub lobby_stay: Duration,

    /// How many tables may be open. Those that nobody is using give way to a new one.
    pub max_tables: usize,
    /// How many of them one untrusted address may have opened: a fixed number, or
    /// [`ConnectionCaps::SHARE`].
    pub tables_per_address: usize,
    /// How many closed tables may wait for their players. Past that, the address that has most
    /// loses the one that was played longest ago.
    pub max_waiting: usize,
    /// How many bytes of memory those may take that cannot be [fetched](super::Fetch) from a store.
    pub waiting_memory: usize,
    /// How many may watch one table.
    pub max_watchers: usize,
    /// How many rows of the score sheet a table keeps for those who arrive or return.
    pub sheet_rows: usize,
    /// The time for a move, while several people are at the table.
    pub turn_clock: Option<Duration>,
    /// How long a game with no person present stays open, before it closes and waits. Before a
    /// game, it is how long its absent creator's seat is reserved.
    pub absence: Duration,
    /// How long any other absent player's seat is reserved before a game, if that is shorter.
    pub reservation: Duration,
    /// For how long no bot moves for a player whose connection drops, once in a turn.
    pub redial: Duration,
    /// The same once a table is woken, for those who were playing when it closed.
    pub regroup: Duration,
    /// How long a table stays open without a move.
    pub idle_table: Duration,
    /// For how long after a question is withdrawn an answer is taken to have crossed that, even
    /// though a new question of the same kind is open.
    pub crossing: Duration,

    /// How many [thoughts](super::Thought) the application works on at once. Budgets shrink when
    /// more than 16 times as many are waiting. With 0, none is asked for and the cheap bot plays.
    pub thinkers: usize,
    /// How many thoughts may be waiting. Past that, the cheap bot plays.
    pub max_thoughts: usize,
    /// How long a thought may take before the cheap bot plays instead.
    pub thinking_timeout: Duration,
    /// How long a thought seems to take, so that its true length tells nothing of a hand. One that
    /// takes longer is held until a multiple of this. Zero holds none.
    pub bot_pace: Duration,

    /// The first deals of every table that is not `solo`. One of another size is shuffled instead.
    /// Players are told that these can be known.
    pub deals: Vec<Layout>,
    /// Makes shuffles and bots repeatable, so whoever knows or guesses it knows every hand, and
    /// players are told so. Tokens and codes never come from it, and a server that is restored
    /// goes on with shuffles that it has not dealt.
    pub shuffle_seed: Option<Seed>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        ServerConfig {
            connections: ConnectionCaps::default(),
            limits: Limits { max_message: MAX_LINE, max_backlog: 256 << 10, ..Limits::default() },
            requests: Rate::new(100, 10),
            chat: Rate::new(8, 1),
            watchers_chat: Rate::new(32, 4),
            lobby_silence: Duration::from_mins(5),
            lobby_stay: Duration::from_mins(60),
            max_tables: 8192,
            tables_per_address: ConnectionCaps::SHARE,
            max_waiting: 200_000,
            waiting_memory: 128 << 20,
            max_watchers: 256,
            sheet_rows: 64,
            turn_clock: Some(Duration::from_mins(2)),
            absence: Duration::from_mins(15),
            reservation: Duration::from_secs(45),
            redial: Duration::from_secs(3),
            regroup: Duration::from_secs(30),
            idle_table: Duration::from_mins(60),
            crossing: Duration::from_secs(2),
            thinkers: 1,
            max_thoughts: 1024,
            thinking_timeout: Duration::from_secs(2),
            bot_pace: Duration::from_millis(50),
            deals: Vec::new(),
            shuffle_seed: None,
        }
    }
}

/// The settings of a [`Player`](super::Player).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlayerConfig {
    /// The server.
    pub server: Endpoint,
    /// The player's nick.
    pub nick: Name,
    /// Where to go from the lobby. With none, the player waits there for a command.
    pub destination: Option<Destination>,
    /// Whether a bot answers every question of the game.
    pub autoplay: Option<Autoplay>,
    /// How long each move of a bot that searches takes while other people are at the table, so that
    /// they cannot tell a forced card from a choice.
    pub autoplay_pace: Duration,
    /// How long the server may be silent before it is pinged, and then before it is given up for dead.
    pub ping_after: Duration,
    /// The wait before dialling again. It doubles with each failure.
    pub first_retry: Duration,
    /// The longest such wait.
    pub longest_retry: Duration,
    /// For how long a lost server is dialled again. One that was never reached is not.
    pub give_up_after: Duration,
    /// How many rows of the score sheet are kept.
    pub sheet_rows: usize,
}

impl PlayerConfig {
    /// A player who waits in the lobby of `server`.
    pub fn new(server: Endpoint, nick: Name) -> Self {
        PlayerConfig {
            server,
            nick,
            destination: None,
            autoplay: None,
            autoplay_pace: Duration::from_millis(25),
            ping_after: Duration::from_secs(15),
            first_retry: Duration::from_millis(250),
            longest_retry: Duration::from_secs(8),
            give_up_after: Duration::from_mins(15),
            sheet_rows: 1024,
        }
    }
}

/// How a [`Player`](super::Player) plays by itself.
///
/// Its bot thinks inside the machine. Where that would hold up other work, leave this off, give
/// [`Player::knowledge`](super::Player::knowledge) to a thread, and send the action as a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Autoplay {
    /// How well it plays.
    pub level: Level,
    /// After how many played deals it declines another. Void deals do not count.
    pub deals: Option<NonZeroU32>,
}
