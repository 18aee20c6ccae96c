//! The client: it dials, joins and resumes, and keeps a replica of what it may see.

mod actions;
mod clock;
mod connection;
mod event;
mod message;
mod packets;
mod remote;

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::time::Duration;

use slab::Slab;

use self::clock::Clock;
pub use self::event::{Ending, ReplicaError, ReplicaEvent};
pub use self::message::Message;
pub use self::remote::Remote;
use super::wire::{Scale, Token, Version};
use super::{ClientId, EntityId, Pose, ReplicaConfig};
use crate::engine::{Backoff, Batch, ConnId, Input, Machine, Outbox, Time};

/// Version 1 does not say how long a tick is.
const USUAL_TICK: Duration = Duration::from_millis(50);

/// A client of the feed.
///
/// Its requests need no outbox, and go out at the engine's next flush.
pub struct Replica {
    config: ReplicaConfig,
    phase: Phase,
    heard_at: Time,
    next_sync: Time,
    redial: Backoff,
    seat: Option<(ClientId, Token)>,
    tick: Duration,
    scale: Scale,
    clock: Clock,
    bytes_received: u64,

    entities: Slab<Remote>,
    by_id: BTreeMap<EntityId, usize>,
    by_slot: Vec<Option<u32>>,
    /// The memory that all properties hold.
    value_bytes: usize,
    loaded: bool,

    requests: Batch,
    leaving: bool,
    step: u64,
    /// The latest Steers, for replaying on top of a Correction.
    steps: VecDeque<actions::SentStep>,
    data: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    DialAt(Time),
    Dialling(ConnId),
    Greeting(ConnId),
    Joining(ConnId),
    Playing(ConnId),
    Ended,
}

/// What the application asks of a [`Replica`]: any of its requests, from any thread.
pub type ReplicaCommand = Box<dyn FnOnce(&mut Replica, Time) + Send>;

type Out<'a> = Outbox<'a, ReplicaEvent>;

impl Replica {
    /// A replica that dials at its first turn.
    pub fn new(config: ReplicaConfig) -> Replica {
        Replica {
            config,
            phase: Phase::DialAt(Time::ZERO),
            heard_at: Time::ZERO,
            next_sync: Time::ZERO,
            redial: connection::REDIAL,
            seat: None,
            tick: USUAL_TICK,
            scale: Scale::EXACT,
            clock: Clock::default(),
            bytes_received: 0,
            entities: Slab::new(),
            by_id: BTreeMap::new(),
            by_slot: Vec::new(),
            value_bytes: 0,
            loaded: false,
            requests: Batch::default(),
            leaving: false,
            step: 0,
            steps: VecDeque::new(),
            data: Vec::new(),
        }
    }

    /// Whether it has joined, and still has that connection.
    pub fn is_connected(&self) -> bool {
        matches!(self.phase, Phase::Playing(_))
    }

    /// Whether the world has [loaded](ReplicaEvent::Loaded) since it last joined.
    pub fn is_loaded(&self) -> bool {
        self.loaded
    }

    /// The server's name for this client, in version 2.
    pub fn client(&self) -> Option<ClientId> {
        self.seat.map(|(client, _)| client)
    }

    /// An entity, if it is in view.
    pub fn entity(&self, id: EntityId) -> Option<&Remote> {
        self.by_id.get(&id).map(|&index| &self.entities[index])
    }

    /// The entities in view, by id.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = &Remote> {
        self.by_id.values().map(|&index| &self.entities[index])
    }

    /// Each entity, and where to draw it in a frame at `now`.
    pub fn poses(&self, now: Time) -> impl ExactSizeIterator<Item = (&Remote, Pose)> {
        let time = self.view_time(now).unwrap_or(Time::MAX);
        self.entities().map(move |entity| (entity, entity.pose_at(time)))
    }

    /// The moment that a frame at `now` shows, once the server's clock is known.
    pub fn view_time(&self, now: Time) -> Option<Time> {
        let one = self.config.version == Version::One;
        Some(if one { now } else { self.clock.news_time(now)? } - self.delay())
    }

    /// The server's clock at `now`, in version 2.
    pub fn server_time(&self, now: Time) -> Option<Time> {
        self.clock.server_time(now)
    }

    /// The latest round-trip time, in version 2.
    pub fn round_trip(&self) -> Option<Duration> {
        self.clock.round_trip()
    }

    /// The bytes of all packets received, with two for the framing of each.
    pub fn bytes_received(&self) -> u64 {
        self.bytes_received
    }

    fn delay(&self) -> Duration {
        self.config.delay.unwrap_or(self.tick.saturating_mul(2))
    }
}

impl Machine for Replica {
    type Command = ReplicaCommand;
    type Event = ReplicaEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Opened { conn, .. } if self.phase == Phase::Dialling(conn) => {
                self.greet(conn, out);
            }
            Input::Message { conn, payload } if self.conn() == Some(conn) => {
                self.heard_at = now;
                self.bytes_received += payload.len() as u64 + 2;
                if let Err(why) = self.receive(now, conn, payload, out) {
                    self.end(now, why, out);
                }
            }
            Input::Closed { conn, why } if self.conn() == Some(conn) => {
                self.end(now, Ending::Closed(why), out);
            }
            Input::Timer => self.on_timer(now, out),
            Input::Stop => {
                self.leave();
                self.on_timer(now, out);
            }
            _ => {}
        }
    }

    fn command(&mut self, now: Time, command: ReplicaCommand, _: &mut Out<'_>) {
        command(self, now);
    }

    fn deadline(&self) -> Option<Time> {
        match self.phase {
            Phase::Ended => None,
            _ if self.leaving || !self.requests.is_empty() => Some(Time::ZERO),
            Phase::DialAt(at) => Some(at),
            _ => Time::earliest([Some(self.heard_at + self.config.silence), self.sync_deadline()]),
        }
    }
}
