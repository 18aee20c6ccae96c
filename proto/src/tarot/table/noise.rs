//! The lines that a client makes the whole table read, apart from its moves.
//!
//! A connection's own limits start afresh with each new one. These stay with the table, so that
//! nobody can fill another's backlog, and so have them cut off, by dialling again and again.

use super::{Context, Role, Table};
use crate::engine::{Bucket, ConnId, Time};
use crate::tarot::ServerConfig;
use crate::tarot::rules::Seat;
use crate::tarot::server::Refusal;
use crate::tarot::wire::{BadLine, ServerLine};

#[derive(Debug, Default)]
pub(super) struct Noise {
    arrivals: [Bucket; Seat::MAX],
    chat: [Bucket; Seat::MAX],
    watchers_chat: Bucket,
}

impl Table {
    /// A watcher's arrival is free, as nobody is told of it.
    pub fn pay_for_arrival(
        &mut self,
        now: Time,
        role: Role,
        config: &ServerConfig,
    ) -> Result<(), Refusal> {
        let (Role::Newcomer(seat, _) | Role::Standby(seat, ..) | Role::Returner(seat)) = role
        else {
            return Ok(());
        };
        let paid = self.noise.arrivals[seat.index()].take(now, config.requests, 1);
        paid.then_some(()).ok_or(Refusal::RestlessSeat)
    }

    pub(super) fn chat(
        &mut self,
        conn: ConnId,
        text: &str,
        cx: &mut Context<'_, '_>,
    ) -> Result<(), Refusal> {
        if text.is_empty() {
            return Err(Refusal::Line(BadLine::Expected("something to say")));
        }
        let (seat, client) = (self.audience.seat_of(conn), &mut cx.clients[conn]);
        let own = seat.map_or(&mut client.chat, |seat| &mut self.noise.chat[seat.index()]);
        if !own.take(cx.now, cx.config.chat, 1) {
            return Err(Refusal::ChatTooFast);
        }
        if seat.is_none() && !self.noise.watchers_chat.take(cx.now, cx.config.watchers_chat, 1) {
            return Err(Refusal::WatchersChatTooFast);
        }
        let nick = client.nick.ok_or(Refusal::NoNick)?;
        self.tell(ServerLine::Chat(seat, nick, text), cx);
        Ok(())
    }
}
