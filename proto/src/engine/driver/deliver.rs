//! Telling the machine what happened, one input at a time.

use core::mem;
use core::net::SocketAddr;

use super::Engine;
use crate::engine::connection::{Hold, Phase};
use crate::engine::framing::{Codec, Content, Frame};
use crate::engine::transport::Notice;
use crate::engine::{
    CloseReason, ConnId, Framing, Input, Machine, Outbox, Service, Time, Wire, canonical,
};

impl<M: Machine> Engine<M> {
    pub(super) fn resume_connections(&mut self, wire: &mut impl Wire) {
        // Those that this input resumes wait for the next turn.
        for _ in 0..self.transport.resumed.len() {
            let Some(conn) = self.transport.resumed.pop_front() else { break };
            if let Some(connection) = self.transport.connections.get_mut(conn)
                && connection.hold == Hold::Lifting
            {
                connection.hold = Hold::None;
                self.read_again(conn, wire);
            }
        }
        while let Some(conn) = self.transport.drained.pop_front() {
            let Some(connection) = self.transport.open_mut(conn) else { continue };
            // Input goes first, or a machine that always fills its room would never read again.
            if mem::take(&mut connection.paused) {
                self.read_again(conn, wire);
            }
            // That input may have closed it, or handed it over.
            if let Some(service) = self.transport.open(conn).map(|it| it.service) {
                self.deliver(service, Input::Drained { conn });
            }
        }
    }

    fn read_again(&mut self, conn: ConnId, wire: &mut impl Wire) {
        wire.resume(conn);
        self.receive(self.now, conn, &[]);
        if self.transport.open(conn).is_some_and(|connection| connection.peer_finished) {
            self.end_of_input(self.now, conn);
        }
    }

    pub(super) fn open_dialled(&mut self, conn: ConnId) {
        let connection = &mut self.transport.connections[conn];
        connection.phase = Phase::Open;
        let (service, peer) = (connection.service, connection.peer);
        self.transport.timers.cancel(conn);
        self.deliver(service, Input::Opened { conn, peer });
    }

    /// Delivers the whole messages of `input`, and returns how many bytes they took.
    pub(super) fn read_messages(&mut self, conn: ConnId, input: &[u8]) -> usize {
        let mut rest = input;
        let mut decoded = mem::take(&mut self.decoded);
        while !rest.is_empty()
            && let Some(connection) = self.transport.reading_mut(conn)
        {
            if connection.hold != Hold::None {
                break;
            }
            if connection.paused || (connection.limits.pause_reading && connection.room() == 0) {
                connection.paused = true;
                break;
            }
            let service = connection.service;
            let max = connection.limits.max_message;
            match connection.codec.decode(rest, max, &mut decoded) {
                Ok(Some(Frame { content, len })) => {
                    connection.incomplete_since = None;
                    match content {
                        Content::Message(payload) => {
                            self.deliver(service, Input::Message { conn, payload })
                        }
                        Content::Reply(bytes) => self.transport.queue_framed(conn, bytes),
                        Content::Welcome => self.open_dialled(conn),
                        Content::Nothing => {}
                    }
                    rest = &rest[len..];
                }
                Ok(None) => {
                    connection.incomplete_since.get_or_insert(self.now);
                    break;
                }
                Err(why) => self.close_with_last_words(conn, why),
            }
        }
        self.decoded = decoded;
        self.settle();
        input.len() - rest.len()
    }

    /// Tells the machine while the connection can still be written to, then closes it.
    pub(super) fn close_with_last_words(&mut self, conn: ConnId, why: CloseReason) {
        if let Some(connection) = self.transport.open_mut(conn) {
            connection.reported_closed = true;
            let service = connection.service;
            self.deliver(service, Input::Closed { conn, why });
        }
        self.transport.close(conn, why);
        self.settle();
    }

    fn hand_over(&mut self, conn: ConnId, service: Service, framing: Framing, peer: SocketAddr) {
        let limits = self.transport.config.limits;
        let Some(connection) = self.transport.open_mut(conn) else { return };
        if connection.reported_closed {
            return;
        }
        let giver = mem::replace(&mut connection.service, service);
        (connection.codec, connection.limits) = (Codec::new(framing), limits);
        connection.owed_drained |= connection.room() == 0;
        self.transport.resume_input(conn);
        self.tell(giver, Input::Closed { conn, why: CloseReason::HandedOver });
        self.tell(service, Input::Opened { conn, peer: canonical(peer) });
    }

    pub(super) fn deliver(&mut self, service: Service, input: Input<'_>) {
        self.tell(service, input);
        self.settle();
    }

    /// Tells the machine what its own actions caused. It is never re-entered.
    pub(super) fn settle(&mut self) {
        while let Some(notice) = self.transport.notices.pop_front() {
            match notice {
                Notice::Closed { conn, service, why } => {
                    self.tell(service, Input::Closed { conn, why });
                }
                Notice::HandOver { conn, service, framing, peer } => {
                    self.hand_over(conn, service, framing, peer);
                }
            }
        }
    }

    fn tell(&mut self, service: Service, input: Input<'_>) {
        self.call(service, |machine, now, out| machine.handle(now, input, out));
    }

    pub(super) fn call<R>(
        &mut self,
        service: Service,
        act: impl FnOnce(&mut M, Time, &mut Outbox<'_, M::Event>) -> R,
    ) -> R {
        let mut out = Outbox { transport: &mut self.transport, events: &mut self.raised, service };
        act(&mut self.machine, self.now, &mut out)
    }
}
