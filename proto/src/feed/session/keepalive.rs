//! Pings, which measure a client's round trip and show that it is alive.

use core::time::Duration;

use tinyvec::ArrayVec;

use crate::engine::{ConnId, Outbox, Time};
use crate::feed::wire::{ToClient, micros};

/// A slow reader's system takes nothing more until it has read a whole buffer, so it can seem dead
/// for long. It gets this many of its last round trips, up to so many of the usual timeouts.
const PATIENT_ROUND_TRIPS: u32 = 8;
const PATIENT_TIMEOUTS: u32 = 4;

#[derive(Default)]
pub struct Keepalive {
    /// When the pings that it has yet to answer were sent.
    unanswered: ArrayVec<[Time; 8]>,
    round_trip: Duration,
    /// When it last took some of a backlog.
    progress_at: Time,
    /// How much it had taken at the last ping, if it was behind then.
    taken_when_behind: Option<u64>,
    has_pinged: bool,
}

impl Keepalive {
    pub fn has_pinged(&self) -> bool {
        self.has_pinged
    }

    pub fn drained(&mut self, now: Time) {
        self.progress_at = now;
    }

    /// Sends a ping, or returns false if the client has owed a pong for too long.
    pub fn ping<E>(
        &mut self,
        now: Time,
        conn: ConnId,
        timeout: Duration,
        out: &mut Outbox<'_, E>,
    ) -> bool {
        // What the system takes at once says nothing of the peer, so only a backlog counts.
        let taken = out.bytes_taken(conn);
        if self.taken_when_behind.is_some_and(|before| taken > before) {
            self.progress_at = now;
        }
        self.taken_when_behind = out.is_behind(conn).then_some(taken);

        let patience = self.round_trip.saturating_mul(PATIENT_ROUND_TRIPS);
        let patience = patience.clamp(timeout, timeout.saturating_mul(PATIENT_TIMEOUTS));
        let owed_since = self.unanswered.first().map(|&sent| sent.max(self.progress_at));
        if owed_since.is_some_and(|since| since + patience <= now) {
            return false;
        }
        self.has_pinged = true;
        if self.unanswered.try_push(now).is_none() {
            out.send(conn, ToClient::Ping { timestamp: micros(now).cast_signed() });
        }
        true
    }

    /// The round trip, if `timestamp` echoes a ping.
    pub fn pong(&mut self, now: Time, timestamp: i64) -> Option<Duration> {
        let at = self.unanswered.iter().position(|&it| micros(it).cast_signed() == timestamp)?;
        self.round_trip = now - self.unanswered.drain(..=at).last()?;
        Some(self.round_trip)
    }
}
