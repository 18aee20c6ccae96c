//! When the next tick is.

use core::time::Duration;

use crate::engine::{ConnId, Outbox, Time};

pub struct Ticker {
    period: Duration,
    next: Time,
    /// The last connection to be sent the last tick, and the bytes that it had taken before that.
    last_recipient: Option<(ConnId, u64)>,
}

impl Ticker {
    pub fn new(period: Duration) -> Ticker {
        Ticker { period, next: Time::ZERO, last_recipient: None }
    }

    pub fn deadline(&self) -> Time {
        self.next
    }

    /// Whether a tick is due, and the engine has written the last. It writes to a few hundred
    /// connections in a turn, so ticks that overran and took every turn would starve the others.
    pub fn is_due<E>(&self, now: Time, out: &Outbox<'_, E>) -> bool {
        let is_unwritten = |(conn, taken)| {
            out.bytes_taken(conn) == taken && out.backlog(conn) > 0 && !out.is_behind(conn)
        };
        self.next <= now && !self.last_recipient.is_some_and(is_unwritten)
    }

    /// Returns the time of the tick that is due. A late tick keeps to the beat, so that clients see
    /// an even pace. In a game that is not `awake`, a change after a rest starts a new beat.
    pub fn begin(&mut self, now: Time, awake: bool) -> Time {
        let late = now - self.next;
        let keeps_beat = awake || late < self.period / 4;
        let off_beat = if keeps_beat { late.as_nanos() % self.period.as_nanos() } else { 0 };
        let time = now - Duration::from_nanos(off_beat as u64);
        self.next = time + self.period;
        time
    }

    pub fn end<E>(&mut self, last_recipient: Option<ConnId>, out: &Outbox<'_, E>) {
        let waiting = last_recipient.filter(|&conn| out.backlog(conn) > 0);
        self.last_recipient = waiting.map(|conn| (conn, out.bytes_taken(conn)));
    }
}
