//! Dialling, greeting, keeping time, and dialling again.

use core::time::Duration;

use super::{Ending, Out, Phase, Replica, ReplicaEvent};
use crate::engine::{Backoff, CloseReason, ConnId, Limits, Random, Seed, Time};
use crate::feed::wire::{MAX_PACKET, ToServer, Version, micros};

pub(super) const REDIAL: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(3));
/// The first few Syncs come quickly, for a good estimate soon.
const QUICK_SYNCS: usize = 4;
const QUICK_SYNC_INTERVAL: Duration = Duration::from_millis(150);
const SYNC_INTERVAL: Duration = Duration::from_secs(2);

impl Replica {
    pub(super) fn conn(&self) -> Option<ConnId> {
        match self.phase {
            Phase::Dialling(it) | Phase::Greeting(it) | Phase::Joining(it) | Phase::Playing(it) => {
                Some(it)
            }
            Phase::DialAt(_) | Phase::Ended => None,
        }
    }

    pub(super) fn greet(&mut self, conn: ConnId, out: &mut Out<'_>) {
        let limits = Limits { max_message: MAX_PACKET, pause_reading: false, ..Limits::default() };
        out.set_limits(conn, limits);
        out.send(conn, ToServer::Handshake { version: self.config.version as i32 });
        if self.config.version >= Version::Two {
            let token = self.seat.map(|(_, token)| token);
            out.send(conn, ToServer::Join { token, credentials: &self.config.credentials });
        }
        self.phase = Phase::Greeting(conn);
    }

    pub(super) fn on_timer(&mut self, now: Time, out: &mut Out<'_>) {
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

    pub(super) fn sync_deadline(&self) -> Option<Time> {
        (self.is_connected() && self.config.version >= Version::Two).then_some(self.next_sync)
    }

    /// Drops the connection, and dials again if that may help.
    pub(super) fn end(&mut self, now: Time, why: Ending, out: &mut Out<'_>) {
        if let Some(conn) = self.conn() {
            let joined = !matches!(self.phase, Phase::Dialling(_));
            if why == Ending::Left && joined && self.config.version >= Version::Two {
                out.send(conn, ToServer::Leave);
            }
            match why {
                Ending::Malformed => out.close_for(conn, CloseReason::Malformed),
                _ => out.close(conn),
            }
        }
        self.requests.clear();
        self.leaving = false;
        let was_playing = self.is_connected();
        let has_played = was_playing || self.redial.is_failing();
        if has_played
            && why.is_passing()
            && self.redial.failing_for(now) < self.config.give_up_after
        {
            self.phase = Phase::DialAt(now + self.redial.fail(now, &mut self.jitter(now)));
            if was_playing {
                out.emit(ReplicaEvent::Reconnecting(why));
            }
        } else if self.phase != Phase::Ended {
            self.phase = Phase::Ended;
            out.emit(ReplicaEvent::Ended(why));
        }
    }

    /// A replica has no seed, and needs only to differ from the others: by its token in version 2,
    /// and by its own clock and traffic in both.
    fn jitter(&self, now: Time) -> Random {
        let token = self.seat.map(|(_, token)| token).unwrap_or_default();
        let parts = [&token[..], &now.as_nanos().to_le_bytes(), &self.bytes_received.to_le_bytes()];
        Seed::new(parts.concat().try_into().expect("16, 8 and 8 bytes")).random()
    }
}
