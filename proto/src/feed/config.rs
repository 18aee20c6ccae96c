//! Every limit and timer of the server and the replica.

use alloc::vec::Vec;
use core::time::Duration;

use super::wire::{Scale, Version};
use super::{EntityId, Room, View};
use crate::engine::{ConnectionCaps, Endpoint, Rate};

/// The backlog at which a client is lagging, and how much of the world it is sent in one turn.
pub(super) const HIGH_WATER: usize = 64 << 10;
/// The bytes of a Destroy, framed.
const DESTROY_BYTES: usize = 8;

/// The settings of a [`Server`](super::Server).
#[derive(Clone, Debug, PartialEq)]
pub struct ServerConfig {
    /// The caps on clients, those who may yet resume included.
    pub connections: ConnectionCaps,
    /// How long a connection may take to join.
    pub handshake_timeout: Duration,
    /// The time between pings.
    pub ping_interval: Duration,
    /// How long a client may owe a pong while it takes none of its backlog. One whose last pong
    /// was slow gets up to four times that.
    pub pong_timeout: Duration,
    /// How long a version 2 client whose connection dropped keeps its entities.
    pub grace: Duration,
    /// How often a client may ask for the time, and apart from that, for an entity.
    pub requests: Rate,
    /// The bytes that cannot be dropped, past which a slow reader is closed: 128 KiB or more.
    /// One burst, such as the Destroys of a large view, does not count.
    pub max_backlog: usize,
    /// The bytes a second that a client starts with: see [`set_budget`](super::World::set_budget).
    pub budget: Option<u32>,

    /// The time between ticks, at least a millisecond.
    pub tick: Duration,
    /// How finely version 2 sends positions. One too fine to span the bounds becomes exact.
    pub scale: Scale,
    /// How far from 0 an entity may be, on each axis.
    pub bounds: f32,
    /// How far back [rewindable](super::Template::rewindable) entities are remembered.
    pub rewind: Duration,
    /// How many entities there may be.
    pub max_entities: usize,
    /// The first entity's id. Ids wrap, and run out just before it.
    pub first_id: EntityId,

    /// What a client sees until the game says otherwise.
    pub view: View,
    /// How far past a view's radius an entity stays in it, as a part of the radius.
    pub view_margin: f32,
    /// The side of a cell of the spatial grid. About a view's radius is best.
    pub cell_size: f32,
}

impl Default for ServerConfig {
    fn default() -> Self {
        ServerConfig {
            connections: ConnectionCaps::default(),
            handshake_timeout: Duration::from_secs(5),
            ping_interval: Duration::from_secs(5),
            pong_timeout: Duration::from_secs(15),
            grace: Duration::from_secs(30),
            requests: Rate::new(20, 10),
            max_backlog: 1 << 20,
            budget: None,
            tick: Duration::from_millis(50),
            scale: Scale(64),
            bounds: 1e6,
            rewind: Duration::from_secs(1),
            max_entities: 1 << 20,
            first_id: EntityId(1),
            view: View::Room(Room(0)),
            view_margin: 0.1,
            cell_size: 32.0,
        }
    }
}

impl ServerConfig {
    /// The nearest settings that a server can work with.
    pub(super) fn normalized(mut self) -> ServerConfig {
        // Whole microseconds, as the wire has them.
        let micros = u64::try_from(self.tick.as_micros()).unwrap_or(u64::MAX);
        self.tick = Duration::from_micros(micros.max(1000));
        if f64::from(self.bounds) * f64::from(self.scale.0) > f64::from(i32::MAX) {
            self.scale = Scale::EXACT;
        }
        (self.view_margin, self.cell_size) = (self.view_margin.max(0.0), self.cell_size.max(1e-3));
        // A joiner is sent that much at once, and must not be closed for it.
        self.max_backlog = self.max_backlog.max(2 * HIGH_WATER);
        self
    }

    /// The backlog at which the engine drops a connection. The server closes a slow reader sooner,
    /// and tells it why, so this only bounds a burst. It has room for the whole world's Destroys.
    pub(super) fn hard_backlog(&self) -> usize {
        let destroys = self.max_entities.saturating_mul(DESTROY_BYTES);
        self.max_backlog.saturating_mul(4).saturating_add(destroys)
    }
}

/// The settings of a [`Replica`](super::Replica).
#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaConfig {
    /// The server.
    pub server: Endpoint,
    /// The version to speak.
    pub version: Version,
    /// What the game admits this client by. Version 1 sends none.
    pub credentials: Vec<u8>,
    /// How far behind the news the world is drawn. Two of the server's ticks if none.
    pub delay: Option<Duration>,
    /// How long the server may say nothing before the connection counts as lost.
    pub silence: Duration,
    /// For how long a lost server is dialled again. With zero, a loss is the end.
    pub give_up_after: Duration,
    /// How many entities the replica may hold.
    pub max_entities: usize,
    /// How much memory all of their properties may take.
    pub max_property_bytes: usize,
}

impl ReplicaConfig {
    /// The usual settings for a client of `server`.
    pub fn new(server: Endpoint) -> ReplicaConfig {
        ReplicaConfig {
            server,
            version: Version::Two,
            credentials: Vec::new(),
            delay: None,
            silence: Duration::from_secs(15),
            give_up_after: Duration::from_secs(30),
            max_entities: 1 << 20,
            max_property_bytes: 256 << 20,
        }
    }
}
