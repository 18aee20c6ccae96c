//! The machine behind the web port.

use alloc::collections::VecDeque;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use super::budgets::RateLimiter;
use super::request::Request;
use super::response::{DateHeader, ResponseOptions};
use super::routes::{Action, Routes};
use super::visitors::{State, Visitor, Visitors};
use super::{Answer, Config, Query, Response, Status};
use crate::engine::{
    CloseReason, ConnId, ConnectionCaps, Encode, Framing, Input, Limits, MAX_HEADERS, Machine,
    Outbox, Printable, Time, Timers,
};

/// With this much unread, a connection's next request waits, and the bytes count for its address.
const HIGH_WATER: usize = 16 << 10;

/// Serves assets, passes other paths to its parent, and upgrades WebSockets.
#[derive(Debug)]
pub struct Server {
    config: Config,
    routes: Routes,
    visitors: Visitors,
    timers: Timers<ConnId>,
    /// The parent is asked one of these a turn, as an answer may take it a while.
    queries: VecDeque<Query>,
    rates: RateLimiter,
    /// A moment on both clocks.
    clocks: Option<(Time, Duration)>,
    latest: Time,
    stats: Stats,
}

/// A web server's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The HTTP connections that are open.
    pub connections: usize,
    /// The requests so far, upgrades included.
    pub requests: u64,
    /// The requests so far that had to wait for their address's rate.
    pub delayed: u64,
    /// The requests and connections so far that were refused.
    pub refused: u64,
}

type Out<'a> = Outbox<'a, Query>;

impl Server {
    /// A server with no visitor yet.
    pub fn new(config: Config) -> Server {
        let trust = config.connections.trust.union(&config.proxies);
        Server {
            routes: Routes::new(&config.assets),
            visitors: Visitors::new(ConnectionCaps { trust, ..config.connections }),
            timers: Timers::default(),
            queries: VecDeque::new(),
            rates: RateLimiter::default(),
            clocks: None,
            latest: Time::ZERO,
            stats: Stats::default(),
            config,
        }
    }

    /// Says that at `now` it is `wall` since the Unix epoch. From then on, each answer has a `Date`.
    /// Say it again whenever the wall clock may have been set.
    pub fn set_wall_clock(&mut self, now: Time, wall: Duration) {
        (self.latest, self.clocks) = (now, Some((now, wall)));
    }

    /// Its counts.
    pub fn stats(&self) -> Stats {
        Stats { connections: self.visitors.len(), ..self.stats }
    }

    fn open(&mut self, now: Time, conn: ConnId, peer: SocketAddr, out: &mut Out<'_>) {
        let (max_message, max_backlog) = (self.config.max_request, self.config.max_response);
        let high_water = HIGH_WATER;
        out.set_limits(conn, Limits { max_message, max_backlog, high_water, ..Limits::default() });
        let (options, state) = (ResponseOptions::default(), State::Ready { since: now });
        if self.admit(now, conn, Visitor { peer, client: peer.ip(), options, state }, out) {
            self.await_request(now, conn, out);
        }
    }

    /// Counts a connection for its client, or refuses it.
    fn admit(&mut self, now: Time, conn: ConnId, visitor: Visitor, out: &mut Out<'_>) -> bool {
        let Visitor { client, options, .. } = visitor;
        let admitted = self.visitors.admit(conn, visitor, |idle| out.close(idle));
        if let Err(cause) = admitted {
            let refusal = Response::refusal(Status::SERVICE_UNAVAILABLE, cause);
            self.send_refusal(now, conn, client, (&refusal, options), out);
        }
        admitted.is_ok()
    }

    fn receive(
        &mut self,
        now: Time,
        conn: ConnId,
        head: &[u8],
        out: &mut Out<'_>,
    ) -> Result<(), Response> {
        let Some(&Visitor { peer, client: counted, .. }) = self.visitors.get(conn) else {
            return Ok(());
        };
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let request = Request::parse(head, &mut headers).ok_or_else(not_http)?;
        let (head_only, keep_alive) = (request.is_head(), request.keeps_alive());
        let mut options = ResponseOptions { head_only, keep_alive, ..Default::default() };
        let action = self.routes.route(conn, &request, &self.config, &mut options);
        self.visitors.set_options(conn, options);

        let client = request.client(peer.ip(), &self.config.proxies)?;
        if client != counted
            && let Some(visitor) = self.visitors.remove(conn)
            && !self.admit(now, conn, Visitor { client, ..visitor }, out)
        {
            return Ok(());
        }
        let action = action?;
        let turn = self.reserve_turn(now, client, &action)?;
        if turn <= now {
            self.perform(now, conn, action, out);
        } else {
            self.stats.delayed += 1;
            self.visitors.set_state(conn, State::Delayed(action.into()));
            self.timers.set(conn, turn);
            out.pause_input(conn);
        }
        Ok(())
    }

    fn reserve_turn(&mut self, now: Time, client: IpAddr, it: &Action) -> Result<Time, Response> {
        if self.config.connections.trust.contains(client) {
            return Ok(now);
        }
        let turn = self.rates.reserve(now, client, matches!(it, Action::Ask(_)), &self.config);
        turn.ok_or_else(|| too_many("too many requests from your address"))
    }

    fn perform(&mut self, now: Time, conn: ConnId, action: Action, out: &mut Out<'_>) {
        match action {
            Action::Respond(response) => self.respond(now, conn, &response, out),
            Action::Ask(query) => {
                self.visitors.set_state(conn, State::Asking);
                self.timers.set(conn, now + self.config.timeout);
                out.pause_input(conn);
                // Those who left stay queued until their turn, which a flood could outrun.
                if self.queries.len() > 2 * self.visitors.len() {
                    self.queries.retain(|query| self.visitors.get(query.conn).is_some());
                }
                self.queries.push_back(query);
            }
            Action::Upgrade(upgrade, mut head) => {
                let Some(Visitor { peer, client, .. }) = self.visitors.remove(conn) else { return };
                self.date(now).encode(&mut head);
                "\r\n".encode(&mut head);
                out.send(conn, head);
                let client = SocketAddr::new(client, peer.port());
                out.hand_over(conn, upgrade.service, Framing::WebSocket(upgrade.payload), client);
            }
        }
    }

    fn ask_parent(&mut self, now: Time, out: &mut Out<'_>) {
        while let Some(query) = self.queries.pop_front() {
            let Some(&Visitor { client, .. }) = self.visitors.get(query.conn) else { continue };
            let is_trusted = self.config.connections.trust.contains(client);
            if is_trusted || self.visitors.has_room_for_answer(client) {
                return out.emit(query);
            }
            self.refuse(now, query.conn, &too_many("your address has too much left to read"), out);
        }
    }

    fn respond(&mut self, now: Time, conn: ConnId, response: &Response, out: &mut Out<'_>) {
        let Some(&Visitor { options, .. }) = self.visitors.get(conn) else { return };
        out.send(conn, (response, options, self.date(now)));
        if out.room(conn) > 0 {
            return self.finish_answer(now, conn, out);
        }
        // The engine ends a connection that takes nothing.
        self.timers.cancel(conn);
        self.visitors.set_state(conn, State::Sending { bytes: out.backlog(conn) });
        out.pause_input(conn);
    }

    fn finish_answer(&mut self, now: Time, conn: ConnId, out: &mut Out<'_>) {
        if self.visitors.get(conn).is_some_and(|visitor| visitor.options.keep_alive) {
            self.await_request(now, conn, out);
        } else {
            self.visitors.remove(conn);
            out.close(conn);
        }
    }

    fn await_request(&mut self, now: Time, conn: ConnId, out: &mut Out<'_>) {
        self.visitors.set_options(conn, ResponseOptions::default());
        self.visitors.set_state(conn, State::Ready { since: now });
        self.timers.set(conn, now + self.config.timeout.min(self.config.idle_timeout));
        out.resume_input(conn);
    }

    fn expire(&mut self, now: Time, conn: ConnId, out: &mut Out<'_>) {
        if self.visitors.get(conn).is_none() {
            return;
        }
        match self.visitors.set_state(conn, State::Ready { since: now }) {
            State::Ready { since } | State::Idle { since } => {
                self.check_idle(now, conn, since, out)
            }
            State::Delayed(action) => self.perform(now, conn, *action, out),
            State::Asking | State::Sending { .. } => {
                let late = Response::refusal(Status::SERVICE_UNAVAILABLE, "no answer came in time");
                self.refuse(now, conn, &late, out);
            }
        }
    }

    /// A machine hears only whole requests, so it looks once in each timeout for one that has begun.
    fn check_idle(&mut self, now: Time, conn: ConnId, since: Time, out: &mut Out<'_>) {
        let Config { timeout, idle_timeout, .. } = self.config;
        let began = out.incomplete_since(conn);
        let end = began.map_or(since + idle_timeout, |began| began + timeout);
        if now < end {
            self.visitors.set_state(conn, State::Idle { since });
            self.timers.set(conn, end.min(now + timeout));
        } else if began.is_some() {
            let late = Response::refusal(Status::REQUEST_TIMEOUT, "no whole request came in time");
            self.refuse(now, conn, &late, out);
        } else {
            // Whatever was said now would pass for the answer to a request that is on its way.
            self.visitors.remove(conn);
            out.close(conn);
        }
    }

    fn refuse(&mut self, now: Time, conn: ConnId, refusal: &Response, out: &mut Out<'_>) {
        if let Some(Visitor { client, options, .. }) = self.visitors.remove(conn) {
            self.send_refusal(now, conn, client, (refusal, options), out);
        }
    }

    fn send_refusal(
        &mut self,
        now: Time,
        conn: ConnId,
        client: IpAddr,
        (refusal, options): (&Response, ResponseOptions),
        out: &mut Out<'_>,
    ) {
        self.stats.refused += 1;
        log::info!("web: refused {client}: {}", Printable(refusal.body.trim_ascii()));
        let options = ResponseOptions { keep_alive: false, tag: None, ..options };
        out.send(conn, (refusal, options, self.date(now)));
        out.close(conn);
    }

    fn part(&mut self, now: Time, conn: ConnId, why: CloseReason, out: &mut Out<'_>) {
        self.timers.cancel(conn);
        let too_long = |status| Response::refusal(status, "the request is too long");
        let last_words = match why {
            CloseReason::TooLong => too_long(Status::REQUEST_HEADER_FIELDS_TOO_LARGE),
            CloseReason::TargetTooLong => too_long(Status::URI_TOO_LONG),
            CloseReason::Malformed => not_http(),
            _ => return drop(self.visitors.remove(conn)),
        };
        self.refuse(now, conn, &last_words, out);
    }

    fn date(&self, now: Time) -> DateHeader {
        DateHeader(self.clocks.map(|(at, wall)| wall.saturating_add(now - at)))
    }

    fn state(&self, conn: ConnId) -> Option<&State> {
        self.visitors.get(conn).map(|visitor| &visitor.state)
    }
}

impl Machine for Server {
    type Command = Answer;
    type Event = Query;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.latest = now;
        match input {
            Input::Opened { conn, peer } => self.open(now, conn, peer, out),
            Input::Message { conn, payload } => {
                self.stats.requests += 1;
                if let Err(refusal) = self.receive(now, conn, payload, out) {
                    self.refuse(now, conn, &refusal, out);
                }
            }
            // This may tell of an earlier answer, hence the look at its room.
            Input::Drained { conn }
                if matches!(self.state(conn), Some(State::Sending { .. }))
                    && out.room(conn) > 0 =>
            {
                self.finish_answer(now, conn, out);
            }
            Input::Closed { conn, why } => self.part(now, conn, why, out),
            Input::Timer => {
                while let Some(conn) = self.timers.pop_due(now) {
                    self.expire(now, conn, out);
                }
                self.ask_parent(now, out);
            }
            _ => {}
        }
    }

    fn command(&mut self, now: Time, Answer { conn, response }: Answer, out: &mut Out<'_>) {
        self.latest = now;
        if matches!(self.state(conn), Some(State::Asking)) {
            self.respond(now, conn, &response, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        if self.queries.is_empty() { self.timers.deadline() } else { Some(Time::ZERO) }
    }

    fn clock(&self) -> Time {
        self.latest
    }
}

fn not_http() -> Response {
    Response::refusal(Status::BAD_REQUEST, "this port speaks plain HTTP")
}

fn too_many(cause: &str) -> Response {
    Response::refusal(Status::TOO_MANY_REQUESTS, cause)
}
