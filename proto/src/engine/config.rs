//! The engine's limits.

use core::time::Duration;

use super::ConnectionCaps;

/// The limits of an [`Engine`](super::Engine).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EngineConfig {
    /// The backstop on accepted connections, those that are still closing included.
    pub connections: ConnectionCaps,
    /// What a connection starts with, until its machine [sets its own](super::Outbox::set_limits).
    pub limits: Limits,
    /// How long a dial may take, once any name has been looked up.
    pub dial_timeout: Duration,
    /// How long a closed connection may go without taking its last bytes, and then without
    /// closing its own end.
    pub linger: Duration,
    /// The datagrams that one turn can send. Any more are dropped.
    pub max_datagrams_per_turn: usize,
}

impl Default for EngineConfig {
    fn default() -> Self {
        EngineConfig {
            connections: ConnectionCaps { total: 65_536, ..Default::default() },
            limits: Limits::default(),
            dial_timeout: Duration::from_secs(10),
            linger: Duration::from_secs(5),
            max_datagrams_per_turn: 65_536,
        }
    }
}

/// The limits of one connection, in bytes where not said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest message that the peer may send, without its framing.
    pub max_message: usize,
    /// The backlog at which the connection is out of [room](super::Outbox::room).
    pub high_water: usize,
    /// The backlog past which it is closed.
    pub max_backlog: usize,
    /// Whether a peer that is out of room stops being read until it has drained. A dialled
    /// connection starts without this, as two ends that both pause would wait for each other.
    pub pause_reading: bool,
    /// How long the peer may take none of its backlog before it is closed.
    pub stall_timeout: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            max_message: 64 << 10,
            high_water: 64 << 10,
            max_backlog: 1 << 20,
            pause_reading: true,
            stall_timeout: Some(Duration::from_secs(30)),
        }
    }
}
