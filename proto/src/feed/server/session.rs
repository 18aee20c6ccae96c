//! One connection: how far it has come, and whether it is still alive.

use core::net::SocketAddr;

use tinyvec::ArrayVec;

use super::{Game, Out, Server};
use crate::engine::{ConnId, Time};
use crate::feed::ClientId;
use crate::feed::buckets::Buckets;
use crate::feed::wire::{Reason, ToClient, Version, micros};

/// A slow reader's system takes nothing more until it has read a whole buffer, so it can seem dead
/// for long. It gets this many of its last round trips, up to so many of the usual timeouts.
const PATIENT_ROUND_TRIPS: u32 = 8;
const PATIENT_TIMEOUTS: u32 = 4;

pub struct Session {
    pub peer: SocketAddr,
    pub version: Version,
    pub phase: Phase,
    /// What its last Seen said, until a call uses that.
    pub seen: Option<Time>,
    /// When it last took some of a backlog.
    pub progress_at: Time,
    /// How much it had taken at the last ping, if it was behind then.
    taken_when_behind: Option<u64>,
    pinged: bool,
    /// When the pings that it has yet to answer were sent.
    pings: ArrayVec<[Time; 8]>,
    pub buckets: Buckets<Use>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Greeting,
    /// A version 2 client has yet to send Join.
    Joining,
    Playing(ClientId),
}

/// What a client may do only so often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Sync,
    Claim,
    Command(u8),
    Rpc { template: u32, rpc: u8 },
}

impl Session {
    pub fn new(peer: SocketAddr) -> Session {
        Session {
            peer,
            version: Version::One,
            phase: Phase::Greeting,
            seen: None,
            progress_at: Time::ZERO,
            taken_when_behind: None,
            pinged: false,
            pings: ArrayVec::new(),
            buckets: Buckets::default(),
        }
    }

    /// When the ping that `timestamp` echoes was sent, if it echoes one.
    pub fn pong(&mut self, timestamp: i64) -> Option<Time> {
        let at = self.pings.iter().position(|&sent| micros(sent).cast_signed() == timestamp)?;
        self.pings.drain(..=at).last()
    }
}

impl<G: Game> Server<G> {
    /// Brings forward the first ping of those who are being sent much, so that it is not buried,
    /// and its round trip shows how slowly they read.
    pub(super) fn hasten_first_pings(&mut self, now: Time) {
        for conn in self.world.busy.drain(..) {
            if self.sessions.get(conn).is_some_and(|session| !session.pinged) {
                self.timers.set(conn, now);
            }
        }
    }

    pub(super) fn ping(&mut self, now: Time, conn: ConnId, client: ClientId, out: &mut Out<'_>) {
        let (session, config) = (&mut self.sessions[conn], self.world.config());
        // What the system takes at once says nothing of the peer, so only a backlog counts.
        let taken = out.bytes_taken(conn);
        if session.taken_when_behind.is_some_and(|before| taken > before) {
            session.progress_at = now;
        }
        session.taken_when_behind = out.is_behind(conn).then_some(taken);

        let owed_since = session.pings.first().map(|&sent| sent.max(session.progress_at));
        let round_trip = self.world.round_trip(client).unwrap_or_default();
        let patience = round_trip
            .saturating_mul(PATIENT_ROUND_TRIPS)
            .clamp(config.pong_timeout, config.pong_timeout.saturating_mul(PATIENT_TIMEOUTS));
        if owed_since.is_some_and(|since| since + patience <= now) {
            return self.dismiss(conn, Reason::TimedOut, &"it answers no ping", out);
        }
        session.pinged = true;
        if session.pings.try_push(now).is_none() {
            out.send(conn, ToClient::Ping { timestamp: micros(now).cast_signed() });
        }
        self.timers.set(conn, now + config.ping_interval.max(config.tick));
    }
}
