//! Keeping a connection up: noticing that it is dead, and dialling again.

use core::time::Duration;

use crate::engine::{Backoff, ConnId, Outbox, Random, Time};
use crate::tarot::PlayerConfig;
use crate::tarot::wire::ClientLine;

#[derive(Debug)]
pub(super) struct Link {
    state: State,
    /// Whether the server has ever been heard to speak this protocol.
    reached: bool,
    backoff: Backoff,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Waiting {
        until: Time,
    },
    Dialling(ConnId),
    Up {
        conn: ConnId,
        silent_until: Time,
        pinged: bool,
    },
    /// Given up for dead, and about to be reported closed.
    Dead(ConnId),
    Stopped,
}

impl Link {
    pub fn new(config: &PlayerConfig) -> Link {
        let backoff = Backoff::new(config.first_retry, config.longest_retry);
        Link { state: State::Waiting { until: Time::ZERO }, reached: false, backoff }
    }

    pub fn owns(&self, conn: ConnId) -> bool {
        self.conn() == Some(conn)
    }

    pub fn is_dead(&self) -> bool {
        matches!(self.state, State::Dead(_))
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self.state, State::Stopped)
    }

    pub fn send<E>(&self, line: ClientLine<'_>, out: &mut Outbox<'_, E>) {
        if let State::Up { conn, .. } = self.state {
            out.send(conn, line);
        }
    }

    /// The connection opened, or something came over it.
    pub fn heard(&mut self, now: Time, conn: ConnId, config: &PlayerConfig) {
        self.state = State::Up { conn, silent_until: now + config.ping_after, pinged: false };
    }

    /// The server let the player in, which ends any outage.
    pub fn established(&mut self) {
        self.reached = true;
        self.backoff.succeed();
    }

    /// The connection ended. Returns the wait before the next dial, if there is to be one.
    pub fn lost(
        &mut self,
        now: Time,
        config: &PlayerConfig,
        random: &mut Random,
    ) -> Option<Duration> {
        if !self.reached || self.backoff.failing_for(now) >= config.give_up_after {
            return None;
        }
        let wait = self.backoff.fail(now, random);
        self.state = State::Waiting { until: now + wait };
        Some(wait)
    }

    /// Ends the connection as though it were lost.
    pub fn hang_up<E>(&mut self, out: &mut Outbox<'_, E>) {
        if let State::Up { conn, .. } = self.state {
            out.close(conn);
            self.state = State::Dead(conn);
        }
    }

    pub fn stop<E>(&mut self, out: &mut Outbox<'_, E>) {
        self.conn().into_iter().for_each(|conn| out.close(conn));
        self.state = State::Stopped;
    }

    pub fn deadline(&self) -> Option<Time> {
        match self.state {
            State::Waiting { until } | State::Up { silent_until: until, .. } => Some(until),
            _ => None,
        }
    }

    pub fn expire<E>(&mut self, now: Time, config: &PlayerConfig, out: &mut Outbox<'_, E>) {
        self.state = match self.state {
            State::Waiting { .. } => State::Dialling(out.dial(&config.server)),
            State::Up { conn, pinged: false, .. } => {
                out.send(conn, ClientLine::Ping);
                State::Up { conn, silent_until: now + config.ping_after, pinged: true }
            }
            State::Up { .. } => return self.hang_up(out),
            other => other,
        };
    }

    fn conn(&self) -> Option<ConnId> {
        match self.state {
            State::Dialling(conn) | State::Up { conn, .. } | State::Dead(conn) => Some(conn),
            State::Waiting { .. } | State::Stopped => None,
        }
    }
}
