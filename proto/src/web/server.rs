//! The machine behind the web port.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};

use siphasher::sip::SipHasher13;

use super::budgets::Budgets;
use super::request::Request;
use super::response::Manner;
use super::{Answer, Asset, Config, MAX_HEADERS, Query, Response, Status};
use crate::engine::{
    CloseReason, ConnId, ConnMap, ConnectionCaps, Framing, Gate, Input, Limits, Machine, Outbox,
    Printable, Time, Timers,
};

/// Serves assets, passes other paths to its parent, and upgrades WebSockets.
#[derive(Debug)]
pub struct Server {
    config: Config,
    /// Each asset's entity tag.
    tags: Vec<u64>,
    gate: Gate,
    visitors: ConnMap<Visitor>,
    timers: Timers<ConnId>,
    /// The parent is asked one of these a turn, as an answer may take it a while.
    queries: VecDeque<Query>,
    budgets: Budgets,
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
    /// The requests and connections so far that were refused.
    pub refused: u64,
}

#[derive(Debug)]
struct Visitor {
    peer: SocketAddr,
    /// Who made the latest request, which behind a proxy is not the peer.
    client: IpAddr,
    /// Set while the parent owes an answer.
    awaiting: Option<Manner>,
}

type Out<'a> = Outbox<'a, Query>;

impl Server {
    /// A server with no visitor yet.
    pub fn new(config: Config) -> Server {
        let trust = config.connections.trust.union(&config.proxies);
        Server {
            tags: config.assets.iter().map(|asset| SipHasher13::new().hash(asset.body)).collect(),
            gate: Gate::new(ConnectionCaps { trust, ..config.connections }),
            visitors: ConnMap::new(),
            timers: Timers::default(),
            queries: VecDeque::new(),
            budgets: Budgets::default(),
            stats: Stats::default(),
            config,
        }
    }

    /// Its counts.
    pub fn stats(&self) -> Stats {
        Stats { connections: self.visitors.len(), ..self.stats }
    }

    fn admit(&mut self, now: Time, conn: ConnId, peer: SocketAddr, out: &mut Out<'_>) {
        if let Err(refusal) = self.gate.admit(peer.ip()) {
            let response = Response::refusal(Status::SERVICE_UNAVAILABLE, refusal);
            return self.refuse(conn, peer.ip(), &response, out);
        }
        let (max_message, max_backlog) = (self.config.max_request, self.config.max_response);
        out.set_limits(conn, Limits { max_message, max_backlog, ..Limits::default() });
        self.visitors.insert(conn, Visitor { peer, client: peer.ip(), awaiting: None });
        self.timers.set(conn, now + self.config.timeout);
    }

    fn serve(
        &mut self,
        now: Time,
        conn: ConnId,
        head: &[u8],
        out: &mut Out<'_>,
    ) -> Result<(), Response> {
        let refuse = |status, cause| Response::refusal(status, cause);
        let Some(&mut Visitor { peer, ref mut awaiting, .. }) = self.visitors.get_mut(conn) else {
            return Ok(());
        };
        if let Some(manner) = awaiting {
            // Answers must keep their order, so the one that is owed is the last. A client that
            // pipelined asks again for the rest.
            manner.keep_alive = false;
            return Ok(());
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let request = Request::parse(head, &mut headers).ok_or_else(not_http)?;
        let client = request.client(peer.ip(), &self.config.proxies);
        let client = client
            .ok_or_else(|| refuse(Status::BAD_REQUEST, "X-Forwarded-For holds no address"))?;
        self.visitors[conn].client = client;
        let is_trusted = self.config.connections.trust.contains(client);
        if !is_trusted && !self.budgets.take(now, client, self.config.requests) {
            return Err(refuse(Status::TOO_MANY_REQUESTS, "too many requests from your address"));
        }
        if !matches!(request.method, "GET" | "HEAD") {
            return Err(refuse(Status::METHOD_NOT_ALLOWED, "only GET and HEAD are served"));
        }
        if request.has_body() {
            return Err(refuse(Status::PAYLOAD_TOO_LARGE, "a request may have no body"));
        }
        if request.wants_websocket() {
            return self.upgrade(conn, SocketAddr::new(client, peer.port()), &request, out);
        }
        self.fetch(now, conn, &request, out);
        Ok(())
    }

    fn upgrade(
        &self,
        conn: ConnId,
        client: SocketAddr,
        request: &Request<'_>,
        out: &mut Out<'_>,
    ) -> Result<(), Response> {
        let upgrade = self.config.upgrades.iter().find(|upgrade| upgrade.path == request.path);
        let upgrade = upgrade.ok_or_else(Response::not_found)?;
        if !request.is_from_allowed_origin(&self.config.allowed_origins) {
            return Err(Response::refusal(
                Status::FORBIDDEN,
                "pages of that origin may not connect",
            ));
        }
        let broken =
            || Response::refusal(Status::BAD_REQUEST, "not a WebSocket handshake of version 13");
        out.send(conn, request.upgrade_response().ok_or_else(broken)?);
        out.hand_over(conn, upgrade.service, Framing::WebSocket(upgrade.payload), client);
        Ok(())
    }

    fn fetch(&mut self, now: Time, conn: ConnId, request: &Request<'_>, out: &mut Out<'_>) {
        let manner = Manner {
            head_only: request.method == "HEAD",
            keep_alive: request.keeps_alive(),
            cross_origin: request.origin().is_some()
                && request.is_from_allowed_origin(&self.config.allowed_origins),
            tag: None,
        };
        match self
            .config
            .assets
            .iter()
            .zip(&self.tags)
            .find(|(asset, _)| asset.path == request.path)
        {
            Some((&Asset { content_type, body, .. }, &tag)) => {
                let status = if request.is_cached(tag) { Status::NOT_MODIFIED } else { Status::OK };
                let response = Response { status, content_type, body: body.into() };
                self.respond(now, conn, &response, Manner { tag: Some(tag), ..manner }, out);
            }
            None => {
                self.visitors[conn].awaiting = Some(manner);
                self.timers.set(conn, now + self.config.timeout);
                let (path, query) = (request.path.into(), request.query.into());
                let host = request.host().unwrap_or_default().into();
                // Those who left stay queued until their turn, which a flood could outrun.
                if self.queries.len() > 2 * self.visitors.len() {
                    self.queries.retain(|query| self.visitors.contains_key(query.conn));
                }
                self.queries.push_back(Query { conn, path, query, host });
            }
        }
    }

    fn respond(
        &mut self,
        now: Time,
        conn: ConnId,
        response: &Response,
        manner: Manner,
        out: &mut Out<'_>,
    ) {
        out.send(conn, (response, manner));
        if manner.keep_alive {
            self.timers.set(conn, now + self.config.timeout);
        } else {
            out.close(conn);
        }
    }

    fn refuse(&mut self, conn: ConnId, client: IpAddr, refusal: &Response, out: &mut Out<'_>) {
        self.stats.refused += 1;
        log::info!("web: refused {client}: {}", Printable(refusal.body.trim_ascii()));
        out.send(conn, (refusal, Manner::default()));
        out.close(conn);
    }

    fn part(&mut self, conn: ConnId, why: CloseReason, out: &mut Out<'_>) {
        let last_words = match why {
            CloseReason::TooLong => Some(Response::refusal(
                Status::REQUEST_HEADER_FIELDS_TOO_LARGE,
                "the request is too long",
            )),
            CloseReason::Malformed => Some(not_http()),
            _ => None,
        };
        self.timers.cancel(conn);
        let Some(visitor) = self.visitors.remove(conn) else { return };
        self.gate.release(visitor.peer.ip());
        if let Some(refusal) = last_words {
            self.refuse(conn, visitor.client, &refusal, out);
        }
    }
}

impl Machine for Server {
    type Command = Answer;
    type Event = Query;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Opened { conn, peer } => self.admit(now, conn, peer, out),
            Input::Message { conn, payload } => {
                self.stats.requests += 1;
                if let Err(refusal) = self.serve(now, conn, payload, out) {
                    self.refuse(conn, self.visitors[conn].client, &refusal, out);
                }
            }
            Input::Closed { conn, why } => self.part(conn, why, out),
            Input::Timer => {
                while let Some(conn) = self.timers.pop_due(now) {
                    let response =
                        Response::refusal(Status::REQUEST_TIMEOUT, "no whole request came in time");
                    self.respond(now, conn, &response, Manner::default(), out);
                }
                let mut queries = core::iter::from_fn(|| self.queries.pop_front());
                let wanted = queries.find(|query| self.visitors.contains_key(query.conn));
                wanted.into_iter().for_each(|query| out.emit(query));
            }
            _ => {}
        }
    }

    fn command(&mut self, now: Time, Answer { conn, response }: Answer, out: &mut Out<'_>) {
        if let Some(manner) =
            self.visitors.get_mut(conn).and_then(|visitor| visitor.awaiting.take())
        {
            self.respond(now, conn, &response, manner, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        if self.queries.is_empty() { self.timers.deadline() } else { Some(Time::ZERO) }
    }
}

fn not_http() -> Response {
    Response::refusal(Status::BAD_REQUEST, "this port speaks plain HTTP")
}
