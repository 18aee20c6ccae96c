//! The server: connections, their timers and their packets, around a game and its world.

mod admission;
mod game;
mod requests;
mod session;
mod turn;

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::net::SocketAddr;

use self::admission::Seat;
pub use self::game::{Call, Game, Joiner, Step};
use self::session::{Phase, Session};
use super::wire::{MAX_PACKET, Reason, Token};
use super::world::HIGH_WATER;
use super::{ClientId, Rule, ServerConfig, Snapshot, Stats, World};
use crate::engine::{
    CloseReason, ConnId, ConnMap, Gate, Input, KeyedMap, Limits, Machine, Outbox, Random, Seed,
    Time, Timers,
};

/// Runs a [`Game`] on a [`World`], and replicates that to clients of both versions.
pub struct Server<G> {
    game: G,
    world: World,
    sessions: ConnMap<Session>,
    /// The end of each handshake, and then each ping.
    timers: Timers<ConnId>,
    gate: Gate,
    seats: BTreeMap<ClientId, Seat>,
    by_token: KeyedMap<Token, ClientId>,
    /// When each grace period ends.
    absences: BTreeSet<(Time, ClientId)>,
    /// Those who are gone for good, and whom the game has yet to hear of.
    leavers: BTreeSet<ClientId>,
    tokens: Random,
    next_tick: Time,
    /// While the game is in the midst of a tick: its time, and the next part.
    playing: Option<(Time, usize)>,
    too_slow: Vec<ConnId>,
}

/// What the application asks of a [`Server`]: any change to its game and world, from any thread.
/// On the server's own thread, [`world_mut`](Server::world_mut) needs no box.
pub type ServerCommand<G> = Box<dyn FnOnce(&mut G, &mut World) + Send>;

/// What a [`Server`] tells the application. The [`Game`] hears of much more, and sooner.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client was admitted.
    Joined(ClientId),
    /// Its connection dropped, and it may resume.
    Dropped(ClientId),
    /// It has resumed.
    Resumed(ClientId),
    /// It is gone for good.
    Left(ClientId),
    /// The snapshot that [`World::start_saving`] asked for.
    Saved(Snapshot),
}

type Out<'a> = Outbox<'a, ServerEvent>;

impl<G: Game> Server<G> {
    /// A server with an empty world. Tokens come from `seed`, so it must be secret.
    pub fn new(game: G, config: ServerConfig, seed: Seed) -> Self {
        const { Rule::assert_distinct(G::COMMANDS) };
        Server {
            game,
            sessions: ConnMap::new(),
            timers: Timers::default(),
            gate: Gate::new(config.connections.clone()),
            seats: BTreeMap::new(),
            by_token: KeyedMap::with_hasher(seed.hasher()),
            absences: BTreeSet::new(),
            leavers: BTreeSet::new(),
            tokens: seed.derive("tokens").random(),
            next_tick: Time::ZERO,
            playing: None,
            too_slow: Vec::new(),
            world: World::new(config, &seed),
        }
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change it. Clients are told at the engine's next flush.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// The game and the world, to change both.
    pub fn parts_mut(&mut self) -> (&mut G, &mut World) {
        (&mut self.game, &mut self.world)
    }

    /// How many clients are connected.
    pub fn players(&self) -> usize {
        self.world.connected()
    }

    /// How many there may be.
    pub fn max_players(&self) -> usize {
        self.world.config().connections.total
    }

    /// Its gauges and counters, at no cost.
    pub fn stats(&self) -> Stats {
        self.world.stats()
    }

    fn open(&mut self, now: Time, conn: ConnId, peer: SocketAddr, out: &mut Out<'_>) {
        let config = self.world.config();
        let limits = Limits {
            max_message: MAX_PACKET,
            high_water: HIGH_WATER,
            // Only a backstop: the world closes a slow reader sooner, and tells it why.
            max_backlog: config.max_backlog.saturating_mul(4),
            // Pongs are read even from a client that is behind, and they decide when it is dead.
            pause_reading: false,
            stall_timeout: None,
        };
        out.set_limits(conn, limits);
        self.timers.set(conn, now + config.handshake_timeout);
        self.sessions.insert(conn, Session::new(peer));
    }

    fn closed(&mut self, conn: ConnId, why: CloseReason, out: &mut Out<'_>) {
        self.world.deliver(out, &mut self.too_slow);
        match why {
            CloseReason::TooLong | CloseReason::Malformed => {
                self.say_goodbye(conn, Reason::Malformed, &why, out);
            }
            CloseReason::Stopping => {
                self.say_goodbye(conn, Reason::Stopping, &why, out);
                self.depart_leavers(out);
            }
            _ => self.end_session(conn, true, out),
        }
    }
}

impl<G: Game> Machine for Server<G> {
    type Command = ServerCommand<G>;
    type Event = ServerEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.world.set_now(now);
        match input {
            Input::Opened { conn, peer } => self.open(now, conn, peer, out),
            Input::Message { conn, payload } => {
                if let Err(why) = self.receive(now, conn, payload, out) {
                    self.dismiss(conn, Reason::Malformed, &why, out);
                }
            }
            Input::Drained { conn } => {
                if let Some(session) = self.sessions.get_mut(conn)
                    && let Phase::Playing(client) = session.phase
                {
                    session.progress_at = now;
                    self.world.drained(client);
                }
            }
            Input::Closed { conn, why } => self.closed(conn, why, out),
            Input::Timer => self.on_timer(now, out),
            Input::Stop => self.depart_leavers(out),
            Input::Datagram { .. } | Input::Resolved { .. } => {}
        }
    }

    fn command(&mut self, now: Time, command: Self::Command, _: &mut Out<'_>) {
        self.world.set_now(now);
        command(&mut self.game, &mut self.world);
    }

    fn clock(&self) -> Time {
        self.world.now()
    }

    fn deadline(&self) -> Option<Time> {
        let is_settled =
            self.playing.is_none() && self.too_slow.is_empty() && self.leavers.is_empty();
        if self.world.has_news() || !is_settled {
            return Some(self.world.now());
        }
        let absence = self.absences.first().map(|&(end, _)| end);
        Time::earliest([self.timers.deadline(), absence, self.tick_deadline()])
    }
}
