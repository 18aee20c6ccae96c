//! The server: the machine that joins sessions, a world and a game.

mod requests;
mod ticker;

use alloc::boxed::Box;
use alloc::string::ToString;
use core::fmt::Display;

use self::requests::Requester;
use self::ticker::Ticker;
use super::replication::Alert;
use super::session::{Expired, Parting, PostponedJoin, Received, Sessions};
use super::wire::{MAX_DATA, Malformed, Reason, Token};
use super::{ClientId, Game, Joiner, Rule, ServerConfig, Snapshot, Stats, World};
use crate::engine::{CloseReason, ConnId, Input, Machine, Outbox, Printable, Seed, Time};

/// How many clients time out in one turn, and how many are kicked. Each one's leaving may be told
/// to all the others, so a whole crowd's in one turn would cost the square of its size.
const DEPARTURES_PER_TURN: usize = 32;
/// Likewise, how many of the joiners that have had to wait are admitted.
const JOINS_PER_TURN: usize = 64;

/// Runs a [`Game`] on a [`World`], and replicates that to clients of both versions.
pub struct Server<G> {
    game: G,
    world: World,
    sessions: Sessions,
    ticker: Ticker,
    counters: Stats,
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
        let config = config.normalized();
        Server {
            game,
            ticker: Ticker::new(config.tick),
            sessions: Sessions::new(config.clone(), &seed),
            world: World::new(config, &seed),
            counters: Stats::default(),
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
        self.world.stats(self.counters)
    }

    fn receive(
        &mut self,
        conn: ConnId,
        payload: &[u8],
        out: &mut Out<'_>,
    ) -> Result<(), Malformed> {
        match self.sessions.receive(self.world.now(), conn, payload, out)? {
            None => {}
            Some(Received::UnknownVersion(asked)) => {
                self.dismiss(conn, Reason::Refused, &format_args!("version {asked}"), out);
            }
            Some(Received::Join { token, credentials }) => {
                if self.world.has_time_for_joiner() && !self.sessions.has_postponed() {
                    self.join(conn, token, credentials, out);
                } else {
                    let credentials = credentials.to_vec();
                    self.sessions.postpone(conn, PostponedJoin { token, credentials }, out);
                }
            }
            Some(Received::RoundTrip(client, time)) => self.world.set_round_trip(client, time),
            Some(Received::Leave) => {
                self.world.flush(out);
                out.close(conn);
                self.end_session(conn, false, out);
            }
            Some(Received::Request(client, packet)) => {
                let session = self.sessions.get_mut(conn).expect("it has just been read");
                let (game, world) = (&mut self.game, &mut self.world);
                match (Requester { client, session, game, world }).request(packet)? {
                    true => self.counters.calls += 1,
                    false => self.counters.dropped += 1,
                }
            }
        }
        Ok(())
    }

    fn join(&mut self, conn: ConnId, token: Option<Token>, credentials: &[u8], out: &mut Out<'_>) {
        if let Some(client) = token.and_then(|token| self.sessions.seats.find(token)) {
            return self.resume(conn, client, out);
        }
        let Some(session) = self.sessions.get_mut(conn) else { return };
        let (client, peer, version) = (self.world.next_client(), session.addr, session.version);
        if let Err(why) = self.sessions.seats.add(client, conn, peer.ip()) {
            return self.dismiss(conn, Reason::Full, &why, out);
        }
        let joiner = Joiner { client, peer, version, credentials };
        if let Err(why) = self.game.admit(&self.world, &joiner) {
            self.sessions.seats.remove(client);
            return self.dismiss(conn, Reason::Refused, &why, out);
        }
        self.sessions.welcome(self.world.now(), conn, client, false, out);
        self.world.add_client();
        self.world.connect(client, conn, version);
        self.game.joined(&mut self.world, &joiner);
        self.world.set_default_view(client);
        self.counters.joins += 1;
        out.emit(ServerEvent::Joined(client));
    }

    fn resume(&mut self, conn: ConnId, client: ClientId, out: &mut Out<'_>) {
        if let Some(old) = self.sessions.seats.conn(client) {
            self.dismiss(old, Reason::Replaced, &"another connection took its place", out);
        }
        let version = self.sessions.welcome(self.world.now(), conn, client, true, out);
        self.world.connect(client, conn, version);
        self.game.resumed(&mut self.world, client);
        self.counters.resumes += 1;
        out.emit(ServerEvent::Resumed(client));
    }

    /// Closes a connection, and tells it why.
    fn dismiss(&mut self, conn: ConnId, reason: Reason, why: &dyn Display, out: &mut Out<'_>) {
        self.say_goodbye(conn, reason, why, out);
        out.close_for(conn, close_reason(reason));
    }

    /// Ends the session of a connection that is about to close.
    fn say_goodbye(&mut self, conn: ConnId, reason: Reason, why: &dyn Display, out: &mut Out<'_>) {
        let Some(addr) = self.sessions.get_mut(conn).map(|session| session.addr) else { return };
        let text = why.to_string();
        let text = &text[..text.floor_char_boundary(MAX_DATA)];
        self.world.flush(out);
        self.sessions.say_goodbye(conn, reason, text, out);
        let counter = match reason {
            Reason::Refused | Reason::Full => Some(&mut self.counters.refusals),
            Reason::Replaced | Reason::Stopping => None,
            _ => Some(&mut self.counters.expulsions),
        };
        if let Some(counter) = counter {
            *counter += 1;
            log::info!("feed client at {addr} closed, {reason}: {}", Printable(text));
        }
        self.end_session(conn, reason.is_passing() || reason == Reason::Replaced, out);
    }

    fn closed(&mut self, conn: ConnId, why: CloseReason, out: &mut Out<'_>) {
        match why {
            CloseReason::TooLong | CloseReason::Malformed => {
                self.say_goodbye(conn, Reason::Malformed, &why, out);
            }
            CloseReason::Stopping => {
                self.say_goodbye(conn, Reason::Stopping, &why, out);
                self.emit_saved(out);
            }
            _ => {
                self.world.flush(out);
                self.end_session(conn, true, out);
            }
        }
    }

    fn end_session(&mut self, conn: ConnId, may_resume: bool, out: &mut Out<'_>) {
        match self.sessions.end(self.world.now(), conn, may_resume) {
            Some(Parting::Away(client)) => {
                self.world.disconnect(client);
                out.emit(ServerEvent::Dropped(client));
            }
            Some(Parting::Gone(client)) => self.remove_client(client, out),
            None => {}
        }
    }

    fn remove_client(&mut self, client: ClientId, out: &mut Out<'_>) {
        self.sessions.seats.remove(client);
        self.world.disconnect(client);
        self.game.leaving(&mut self.world, client);
        self.world.remove_client(client);
        out.emit(ServerEvent::Left(client));
    }

    fn end_turn(&mut self, now: Time, out: &mut Out<'_>) {
        for _ in 0..DEPARTURES_PER_TURN {
            let Some(expired) = self.sessions.next_expired(now, out) else { break };
            match expired {
                Expired::Connection(conn, why) => self.dismiss(conn, Reason::TimedOut, &why, out),
                Expired::GracePeriod(client) => self.remove_client(client, out),
            }
        }
        self.world.allow_joiners();
        for _ in 0..JOINS_PER_TURN {
            let join = self.world.has_time_for_joiner().then(|| self.sessions.next_postponed(out));
            let Some((conn, join)) = join.flatten() else { break };
            self.join(conn, join.token, &join.credentials, out);
        }
        if self.wants_ticks() && self.ticker.is_due(now, out) {
            self.tick(now, out);
        }
        self.world.end_turn(out);
        self.emit_saved(out);
        while let Some((conn, alert)) = self.world.next_alert() {
            match alert {
                Alert::Busy => self.sessions.hasten_first_ping(now, conn),
                Alert::TooSlow => {
                    self.dismiss(conn, Reason::TooSlow, &"it fell too far behind", out)
                }
            }
        }
        for _ in 0..DEPARTURES_PER_TURN {
            let Some((client, why)) = self.world.next_kicked() else { break };
            out.progressed();
            match self.sessions.seats.conn(client) {
                Some(conn) => self.dismiss(conn, Reason::Kicked, &why, out),
                None if self.sessions.seats.contains(client) => self.remove_client(client, out),
                None => {}
            }
        }
    }

    fn emit_saved(&mut self, out: &mut Out<'_>) {
        self.world.take_saved().into_iter().for_each(|it| out.emit(ServerEvent::Saved(it)));
    }

    fn wants_ticks(&self) -> bool {
        self.world.needs_tick() || self.game.is_awake(&self.world)
    }

    /// A tick is atomic: the game steps, and then its state is published.
    fn tick(&mut self, now: Time, out: &mut Out<'_>) {
        let awake = self.game.is_awake(&self.world);
        let time = self.ticker.begin(now, awake);
        if awake {
            self.game.tick(&mut self.world);
        }
        let last_recipient = self.world.tick(time, out);
        self.ticker.end(last_recipient, out);
        self.counters.ticks += 1;
    }
}

impl<G: Game> Machine for Server<G> {
    type Command = ServerCommand<G>;
    type Event = ServerEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.world.set_now(now);
        match input {
            Input::Opened { conn, peer } => self.sessions.open(now, conn, peer, out),
            Input::Message { conn, payload } => {
                if let Err(why) = self.receive(conn, payload, out) {
                    self.dismiss(conn, Reason::Malformed, &why, out);
                }
            }
            Input::Drained { conn } => {
                self.sessions.drained(now, conn).into_iter().for_each(|it| self.world.drained(it));
            }
            Input::Closed { conn, why } => self.closed(conn, why, out),
            Input::Timer => self.end_turn(now, out),
            // A server that stops has no more turns.
            Input::Stop => self.emit_saved(out),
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
        if self.world.has_work() || self.sessions.has_postponed() {
            return Some(self.world.now());
        }
        let tick = self.wants_ticks().then(|| self.ticker.deadline());
        Time::earliest([self.sessions.deadline(), tick])
    }
}

/// What a WebSocket's close code is to say.
fn close_reason(reason: Reason) -> CloseReason {
    match reason {
        Reason::Malformed => CloseReason::Malformed,
        Reason::TimedOut => CloseReason::Stalled,
        Reason::TooSlow => CloseReason::Overflow,
        Reason::Stopping => CloseReason::Stopping,
        Reason::Refused | Reason::Full | Reason::Kicked | Reason::Replaced => CloseReason::Local,
    }
}
