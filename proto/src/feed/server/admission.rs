//! Joining, resuming and leaving.

use alloc::string::ToString;
use core::fmt::Display;
use core::mem;
use core::net::IpAddr;

use rand::RngExt;

use super::session::{Phase, Use};
use super::{Game, Joiner, Out, Server, ServerEvent};
use crate::engine::{CloseReason, ConnId, Printable, Time};
use crate::feed::ClientId;
use crate::feed::buckets::Buckets;
use crate::feed::wire::{MAX_DATA, Reason, ToClient, Token, Version};

/// A client's place at the server, which may outlast its connection.
pub struct Seat {
    pub conn: Option<ConnId>,
    /// The address under which the gate counted it.
    ip: IpAddr,
    token: Token,
    /// The end of its grace period, while it is away.
    away_until: Option<Time>,
    /// What is left of its rates while it is away, so that resuming does not refill them.
    buckets: Buckets<Use>,
}

impl<G: Game> Server<G> {
    pub(super) fn greet(&mut self, conn: ConnId, asked: i32, out: &mut Out<'_>) {
        match Version::new(asked) {
            None => {
                out.send(conn, answer(Version::Two, false));
                self.dismiss(conn, Reason::Refused, &format_args!("version {asked}"), out);
            }
            // Its handshake is also its Join, so the answer says whether it is admitted.
            Some(Version::One) => self.join(conn, None, &[], out),
            Some(version) => {
                out.send(conn, answer(version, true));
                let session = &mut self.sessions[conn];
                (session.version, session.phase) = (version, Phase::Joining);
            }
        }
    }

    pub(super) fn join(
        &mut self,
        conn: ConnId,
        token: Option<Token>,
        credentials: &[u8],
        out: &mut Out<'_>,
    ) {
        if let Some(&client) = token.and_then(|token| self.by_token.get(&token)) {
            return self.resume(conn, client, out);
        }
        let (peer, version) = (self.sessions[conn].peer, self.sessions[conn].version);
        if let Err(why) = self.gate.admit(peer.ip()) {
            return self.refuse(conn, Reason::Full, &why, out);
        }
        let client = self.world.next_client();
        let joiner = Joiner { client, peer, version, credentials };
        if let Err(why) = self.game.admit(&self.world, &joiner) {
            self.gate.release(peer.ip());
            return self.refuse(conn, Reason::Refused, &why, out);
        }
        let token = self.tokens.random();
        self.by_token.insert(token, client);
        let seat = Seat {
            conn: None,
            ip: peer.ip(),
            token,
            away_until: None,
            buckets: Buckets::default(),
        };
        self.seats.insert(client, seat);
        self.world.add_client();
        self.seat(conn, client, false, out);
        self.game.joined(&mut self.world, &joiner);
        self.world.default_view(client);
        self.world.stats.joins += 1;
        out.emit(ServerEvent::Joined(client));
    }

    /// Closes a connection, and tells it why if it speaks version 2.
    pub(super) fn dismiss(
        &mut self,
        conn: ConnId,
        reason: Reason,
        why: &dyn Display,
        out: &mut Out<'_>,
    ) {
        self.say_goodbye(conn, reason, why, out);
        out.close_for(conn, close_reason(reason));
    }

    /// Ends the session of a connection that is about to close.
    pub(super) fn say_goodbye(
        &mut self,
        conn: ConnId,
        reason: Reason,
        why: &dyn Display,
        out: &mut Out<'_>,
    ) {
        let Some(session) = self.sessions.get(conn) else { return };
        let text = why.to_string();
        let text = &text[..text.floor_char_boundary(MAX_DATA)];
        self.world.deliver(out, &mut self.too_slow);
        if session.version >= Version::Two {
            out.send(conn, ToClient::Goodbye { reason, text });
        }
        let count = match reason {
            Reason::Refused | Reason::Full => Some(&mut self.world.stats.refusals),
            Reason::Replaced | Reason::Stopping => None,
            _ => Some(&mut self.world.stats.expulsions),
        };
        if let Some(count) = count {
            *count += 1;
            log::info!("feed client at {} closed, {reason}: {}", session.peer, Printable(text));
        }
        self.end_session(conn, reason.is_passing() || reason == Reason::Replaced, out);
    }

    /// Forgets a connection. Its client leaves, unless it `may_resume` and has the means to.
    pub(super) fn end_session(&mut self, conn: ConnId, may_resume: bool, out: &mut Out<'_>) {
        let Some(session) = self.sessions.remove(conn) else { return };
        self.timers.cancel(conn);
        let Phase::Playing(client) = session.phase else { return };
        self.world.disconnect(client);
        if !may_resume || session.version == Version::One {
            return self.see_out(client, out);
        }
        let until = self.world.now() + self.world.config().grace;
        let seat = self.seat_mut(client);
        (seat.conn, seat.away_until, seat.buckets) = (None, Some(until), session.buckets);
        self.absences.insert((until, client));
        out.emit(ServerEvent::Dropped(client));
    }

    /// Ends a client that has no connection.
    pub(super) fn depart(&mut self, client: ClientId, out: &mut Out<'_>) {
        self.end_absence(client);
        self.leavers.remove(&client);
        let seat = self.seats.remove(&client).expect("a client leaves once");
        self.by_token.remove(&seat.token);
        self.gate.release(seat.ip);
        self.game.leaving(&mut self.world, client);
        self.world.remove_client(client);
        out.emit(ServerEvent::Left(client));
    }

    /// Has all who wait for it depart now, as a server that stops has no more turns.
    pub(super) fn depart_leavers(&mut self, out: &mut Out<'_>) {
        while let Some(client) = self.leavers.pop_first() {
            self.depart(client, out);
        }
    }

    /// Has a client depart: in a later turn, if a crowd's leaving has used this one up.
    fn see_out(&mut self, client: ClientId, out: &mut Out<'_>) {
        if self.world.effort().has_time() {
            return self.depart(client, out);
        }
        self.seat_mut(client).conn = None;
        self.by_token.remove(&self.seats[&client].token);
        self.leavers.insert(client);
    }

    fn refuse(&mut self, conn: ConnId, reason: Reason, why: &dyn Display, out: &mut Out<'_>) {
        if self.sessions[conn].version == Version::One {
            out.send(conn, answer(Version::One, false));
        }
        self.dismiss(conn, reason, why, out);
    }

    fn resume(&mut self, conn: ConnId, client: ClientId, out: &mut Out<'_>) {
        if let Some(old) = self.seat_mut(client).conn {
            self.dismiss(old, Reason::Replaced, &"another connection took its place", out);
        }
        self.end_absence(client);
        self.seat(conn, client, true, out);
        self.game.resumed(&mut self.world, client);
        self.world.stats.resumes += 1;
        out.emit(ServerEvent::Resumed(client));
    }

    fn seat(&mut self, conn: ConnId, client: ClientId, resumed: bool, out: &mut Out<'_>) {
        self.seat_mut(client).conn = Some(conn);
        self.sessions[conn].buckets = mem::take(&mut self.seat_mut(client).buckets);
        let (session, config) = (&mut self.sessions[conn], self.world.config());
        session.phase = Phase::Playing(client);
        self.timers.set(conn, self.world.now() + config.ping_interval);
        if session.version >= Version::Two {
            let (token, tick) = (self.seats[&client].token, config.tick.as_micros() as u64);
            out.send(conn, ToClient::Welcome { client, token, resumed, tick, scale: config.scale });
        } else {
            out.send(conn, answer(Version::One, true));
        }
        self.world.connect(client, conn, session.version);
    }

    fn end_absence(&mut self, client: ClientId) {
        if let Some(until) = self.seat_mut(client).away_until.take() {
            self.absences.remove(&(until, client));
        }
    }

    fn seat_mut(&mut self, client: ClientId) -> &mut Seat {
        self.seats.get_mut(&client).expect("every client has a seat")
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

fn answer(version: Version, accepted: bool) -> ToClient<'static> {
    ToClient::HandshakeAnswer { version: version as i32, accepted }
}
