//! Sessions: the handshake, admission, pings, resuming and rate limits.
//!
//! This layer answers the packets that concern only the connection, and passes the others up. It
//! knows nothing of entities.

mod keepalive;
mod seats;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::net::SocketAddr;
use core::time::Duration;

use self::keepalive::Keepalive;
pub use self::seats::Limited;
use self::seats::{RateLimits, Seats};
use super::config::HIGH_WATER;
use super::wire::{
    MAX_PACKET, Malformed, Reason, ToClient, ToServer, Token, Version, from_micros, micros,
};
use super::{ClientId, ServerConfig};
use crate::engine::{ConnId, ConnMap, Limits, Outbox, Seed, Time, Timers};

pub struct Sessions {
    pub seats: Seats,
    by_conn: ConnMap<Session>,
    /// The end of each handshake, and then each ping.
    timers: Timers<ConnId>,
    /// The connections whose Join has been put off, oldest first. Some may have closed.
    waiting: VecDeque<ConnId>,
    config: ServerConfig,
}

/// One connection.
pub struct Session {
    pub addr: SocketAddr,
    pub version: Version,
    pub rates: RateLimits,
    /// What its last Seen said, until a call uses that.
    pub seen: Option<Time>,
    phase: Phase,
    keepalive: Keepalive,
    postponed: Option<PostponedJoin>,
}

/// A Join that waits for a later turn.
pub struct PostponedJoin {
    pub token: Option<Token>,
    pub credentials: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Greeting,
    Joining,
    Playing(ClientId),
}

/// A packet that the server must act on.
pub enum Received<'a> {
    /// A handshake for that version has been answered with a refusal.
    UnknownVersion(i32),
    Join {
        token: Option<Token>,
        credentials: &'a [u8],
    },
    RoundTrip(ClientId, Duration),
    Leave,
    /// Anything else from a client that has joined.
    Request(ClientId, ToServer<'a>),
}

/// What has run out of time.
pub enum Expired {
    Connection(ConnId, &'static str),
    GracePeriod(ClientId),
}

/// What has become of the client of a session that has ended.
pub enum Parting {
    /// It may resume within its grace period.
    Away(ClientId),
    Gone(ClientId),
}

impl Sessions {
    pub fn new(config: ServerConfig, seed: &Seed) -> Sessions {
        let seats = Seats::new(config.connections.clone(), seed);
        let (timers, waiting) = (Timers::default(), VecDeque::new());
        Sessions { seats, by_conn: ConnMap::new(), timers, waiting, config }
    }

    pub fn get_mut(&mut self, conn: ConnId) -> Option<&mut Session> {
        self.by_conn.get_mut(conn)
    }

    pub fn open<E>(&mut self, now: Time, conn: ConnId, addr: SocketAddr, out: &mut Outbox<'_, E>) {
        let limits = Limits {
            max_message: MAX_PACKET,
            high_water: HIGH_WATER,
            max_backlog: self.config.hard_backlog(),
            // Pongs are read even from a client that is behind, and they decide when it is dead.
            pause_reading: false,
            stall_timeout: None,
        };
        out.set_limits(conn, limits);
        self.timers.set(conn, now + self.config.handshake_timeout);
        let session = Session {
            addr,
            version: Version::One,
            rates: RateLimits::default(),
            seen: None,
            phase: Phase::Greeting,
            keepalive: Keepalive::default(),
            postponed: None,
        };
        self.by_conn.insert(conn, session);
    }

    #[inline]
    pub fn receive<'a, E>(
        &mut self,
        now: Time,
        conn: ConnId,
        payload: &'a [u8],
        out: &mut Outbox<'_, E>,
    ) -> Result<Option<Received<'a>>, Malformed> {
        let Some(session) = self.by_conn.get_mut(conn) else { return Ok(None) };
        let packet = ToServer::decode(payload)?;
        if packet.version() > session.version {
            return Err(Malformed);
        }
        Ok(match (session.phase, packet) {
            (Phase::Greeting, ToServer::Handshake { version: asked }) => {
                let Some(version) = Version::new(asked) else {
                    out.send(conn, answer(Version::Two, false));
                    return Ok(Some(Received::UnknownVersion(asked)));
                };
                (session.version, session.phase) = (version, Phase::Joining);
                // In version 1 this is also the Join, and is answered once that is decided.
                if version == Version::One {
                    return Ok(Some(Received::Join { token: None, credentials: &[] }));
                }
                out.send(conn, answer(version, true));
                None
            }
            (Phase::Joining, ToServer::Join { token, credentials }) => {
                Some(Received::Join { token, credentials })
            }
            (Phase::Playing(client), ToServer::Pong { timestamp }) => {
                session.keepalive.pong(now, timestamp).map(|it| Received::RoundTrip(client, it))
            }
            (Phase::Playing(_), ToServer::Sync { stamp }) => {
                // Behind a backlog, the answer would only measure that, and add to it.
                if session.rates.spend(now, Limited::Sync, self.config.requests)
                    && out.room(conn) > 0
                {
                    out.send(conn, ToClient::Clock { stamp, time: micros(now) });
                }
                None
            }
            (Phase::Playing(_), ToServer::Seen { time }) => {
                session.seen = Some(from_micros(time));
                None
            }
            (Phase::Playing(_), ToServer::Leave) => Some(Received::Leave),
            (Phase::Playing(client), packet) => Some(Received::Request(client, packet)),
            _ => return Err(Malformed),
        })
    }

    /// Puts off a Join, and all that follows it. The wait does not count toward the handshake's time.
    pub fn postpone<E>(&mut self, conn: ConnId, join: PostponedJoin, out: &mut Outbox<'_, E>) {
        self.by_conn[conn].postponed = Some(join);
        self.waiting.push_back(conn);
        self.timers.cancel(conn);
        out.pause_input(conn);
    }

    pub fn has_postponed(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The Join that has waited longest.
    pub fn next_postponed<E>(
        &mut self,
        out: &mut Outbox<'_, E>,
    ) -> Option<(ConnId, PostponedJoin)> {
        loop {
            let conn = self.waiting.pop_front()?;
            if let Some(join) = self.by_conn.get_mut(conn).and_then(|it| it.postponed.take()) {
                out.resume_input(conn);
                return Some((conn, join));
            }
        }
    }

    /// Makes a connection that of a client who has a seat, and tells it so. Returns its version.
    pub fn welcome<E>(
        &mut self,
        now: Time,
        conn: ConnId,
        client: ClientId,
        resumed: bool,
        out: &mut Outbox<'_, E>,
    ) -> Version {
        let (session, (token, rates)) = (&mut self.by_conn[conn], self.seats.occupy(client, conn));
        (session.phase, session.rates) = (Phase::Playing(client), rates);
        self.timers.set(conn, now + self.config.ping_interval);
        let (tick, scale) = (self.config.tick.as_micros() as u64, self.config.scale);
        match session.version {
            Version::One => out.send(conn, answer(Version::One, true)),
            Version::Two => {
                out.send(conn, ToClient::Welcome { client, token, resumed, tick, scale })
            }
        }
        session.version
    }

    /// Tells a connection why it is about to be closed, as far as its version can.
    pub fn say_goodbye<E>(
        &self,
        conn: ConnId,
        reason: Reason,
        text: &str,
        out: &mut Outbox<'_, E>,
    ) {
        match (self.by_conn[conn].version, self.by_conn[conn].phase) {
            (Version::One, Phase::Joining) => out.send(conn, answer(Version::One, false)),
            (Version::One, _) => {}
            (Version::Two, _) => out.send(conn, ToClient::Goodbye { reason, text }),
        }
    }

    /// Forgets a connection. Its client is only away if it `may_resume` and has the means to.
    pub fn end(&mut self, now: Time, conn: ConnId, may_resume: bool) -> Option<Parting> {
        let session = self.by_conn.remove(conn)?;
        self.timers.cancel(conn);
        let Phase::Playing(client) = session.phase else { return None };
        if !may_resume || session.version == Version::One {
            return Some(Parting::Gone(client));
        }
        self.seats.hold(client, now + self.config.grace, session.rates);
        Some(Parting::Away(client))
    }

    /// A connection has taken its whole backlog. Returns its client.
    pub fn drained(&mut self, now: Time, conn: ConnId) -> Option<ClientId> {
        let session = self.by_conn.get_mut(conn)?;
        let Phase::Playing(client) = session.phase else { return None };
        session.keepalive.drained(now);
        Some(client)
    }

    /// Brings forward the first ping of a connection that is being sent much, so that it is not
    /// buried, and its round trip shows how slowly the client reads.
    pub fn hasten_first_ping(&mut self, now: Time, conn: ConnId) {
        if self.by_conn.get(conn).is_some_and(|session| !session.keepalive.has_pinged()) {
            self.timers.set(conn, now);
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.timers.deadline(), self.seats.first_absence().map(|(end, _)| end)])
    }

    /// Sends the pings that are due, until it finds something that the server must end.
    pub fn next_expired<E>(&mut self, now: Time, out: &mut Outbox<'_, E>) -> Option<Expired> {
        while let Some(conn) = self.timers.pop_due(now) {
            let session = &mut self.by_conn[conn];
            if !matches!(session.phase, Phase::Playing(_)) {
                return Some(Expired::Connection(conn, "it did not join in time"));
            }
            if !session.keepalive.ping(now, conn, self.config.pong_timeout, out) {
                return Some(Expired::Connection(conn, "it answers no ping"));
            }
            self.timers.set(conn, now + self.config.ping_interval.max(self.config.tick));
        }
        let (end, client) = self.seats.first_absence()?;
        (end <= now).then_some(Expired::GracePeriod(client))
    }
}

fn answer(version: Version, accepted: bool) -> ToClient<'static> {
    ToClient::HandshakeAnswer { version: version as i32, accepted }
}
