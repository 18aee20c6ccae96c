//! The client: it dials, joins and resumes, and keeps a replica of what it may see.

mod actions;
mod clock;
mod event;
mod news;
mod remote;

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::time::Duration;

use slab::Slab;

use self::clock::Clock;
pub use self::event::{Ending, ReplicaError, ReplicaEvent};
pub use self::remote::Remote;
use super::wire::{MAX_PACKET, Scale, ToServer, Token, Version, micros};
use super::{ClientId, EntityId, Pose, ReplicaConfig};
use crate::engine::{Batch, ConnId, Input, Limits, Machine, Outbox, Time};

/// Version 1 does not say how long a tick is.
const USUAL_TICK: Duration = Duration::from_millis(50);
const FIRST_REDIAL: Duration = Duration::from_millis(100);
const LONGEST_REDIAL: Duration = Duration::from_secs(3);
/// The first few Syncs come quickly, for a good estimate soon.
const QUICK_SYNCS: usize = 4;
const QUICK_SYNC_INTERVAL: Duration = Duration::from_millis(150);
const SYNC_INTERVAL: Duration = Duration::from_secs(2);

/// A client of the feed.
///
/// Its requests need no outbox, and go out at the engine's next flush.
pub struct Replica {
    config: ReplicaConfig,
    phase: Phase,
    heard_at: Time,
    next_sync: Time,
    /// When the last good connection was lost, until there is another.
    lost_at: Option<Time>,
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
    steps: VecDeque<actions::Stride>,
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
            lost_at: None,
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

    fn conn(&self) -> Option<ConnId> {
        match self.phase {
            Phase::Dialling(it) | Phase::Greeting(it) | Phase::Joining(it) | Phase::Playing(it) => {
                Some(it)
            }
            Phase::DialAt(_) | Phase::Ended => None,
        }
    }

    fn greet(&mut self, conn: ConnId, out: &mut Out<'_>) {
        let limits = Limits { max_message: MAX_PACKET, pause_reading: false, ..Limits::default() };
        out.set_limits(conn, limits);
        out.send(conn, ToServer::Handshake { version: self.config.version as i32 });
        if self.config.version >= Version::Two {
            let token = self.seat.map(|(_, token)| token);
            out.send(conn, ToServer::Join { token, credentials: &self.config.credentials });
        }
        self.phase = Phase::Greeting(conn);
    }

    fn on_timer(&mut self, now: Time, out: &mut Out<'_>) {
        if let Phase::Playing(conn) = self.phase {
            out.send_batch(conn, &mut self.requests, ..);
            if self.sync_deadline().is_some_and(|due| due <= now) {
                out.send(conn, ToServer::Sync { stamp: micros(now) });
                let quick = self.clock.samples() < QUICK_SYNCS;
                self.next_sync = now + if quick { QUICK_SYNC_INTERVAL } else { SYNC_INTERVAL };
            }
        }
        self.requests.clear();
        match self.phase {
            _ if self.leaving => self.end(now, Ending::Left, out),
            Phase::DialAt(at) if at <= now => {
                (self.phase, self.heard_at) = (Phase::Dialling(out.dial(&self.config.server)), now);
            }
            _ if self.conn().is_some() && self.heard_at + self.config.silence <= now => {
                self.end(now, Ending::Silent, out);
            }
            _ => {}
        }
    }

    fn sync_deadline(&self) -> Option<Time> {
        (self.is_connected() && self.config.version >= Version::Two).then_some(self.next_sync)
    }

    /// Drops the connection, and dials again if that may help.
    fn end(&mut self, now: Time, why: Ending, out: &mut Out<'_>) {
        if let Some(conn) = self.conn() {
            let joined = !matches!(self.phase, Phase::Dialling(_));
            if why == Ending::Left && joined && self.config.version >= Version::Two {
                out.send(conn, ToServer::Leave);
            }
            out.close(conn);
        }
        self.requests.clear();
        self.leaving = false;
        let was_playing = self.is_connected();
        self.lost_at = self.lost_at.or(was_playing.then_some(now));
        let waited = self.lost_at.map(|since| now - since);
        match waited.filter(|&waited| why.is_passing() && waited < self.config.give_up_after) {
            Some(waited) => {
                self.phase = Phase::DialAt(now + waited.clamp(FIRST_REDIAL, LONGEST_REDIAL));
                if was_playing {
                    out.emit(ReplicaEvent::Reconnecting(why));
                }
            }
            None if self.phase == Phase::Ended => {}
            None => {
                self.phase = Phase::Ended;
                out.emit(ReplicaEvent::Ended(why));
            }
        }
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
