//! An engine with its machine's type erased, so that one world can hold many kinds.

use alloc::vec::Vec;
use core::any::Any;
use core::net::SocketAddr;

use super::fabric::{Arrival, Plug};
use crate::engine::{ConnId, Engine, Framing, HostName, Machine, Service, Time, Wait};

pub(super) trait Process: Any {
    fn datagram(&mut self, now: Time, service: Service, from: SocketAddr, payload: &[u8]);
    fn accept(
        &mut self,
        now: Time,
        to: Service,
        peer: SocketAddr,
        framing: Framing,
    ) -> Option<ConnId>;
    fn resolved(&mut self, now: Time, name: &HostName, found: &[SocketAddr]);
    fn wants_input(&self, conn: ConnId) -> bool;
    fn arrive(&mut self, now: Time, conn: ConnId, arrival: Arrival);
    fn writable(&mut self, conn: ConnId);
    fn flush(&mut self, now: Time, plug: &mut Plug<'_>) -> Wait;
}

pub(super) struct Running<M: Machine> {
    pub engine: Engine<M>,
    pub events: Vec<M::Event>,
}

impl<M: Machine + 'static> Process for Running<M> {
    fn datagram(&mut self, now: Time, service: Service, from: SocketAddr, payload: &[u8]) {
        self.engine.datagram(now, service, from, payload);
    }

    fn accept(
        &mut self,
        now: Time,
        to: Service,
        peer: SocketAddr,
        framing: Framing,
    ) -> Option<ConnId> {
        self.engine.accept(now, to, peer, framing).ok()
    }

    fn resolved(&mut self, now: Time, name: &HostName, found: &[SocketAddr]) {
        self.engine.resolved(now, name, found);
    }

    fn wants_input(&self, conn: ConnId) -> bool {
        self.engine.wants_input(conn)
    }

    fn arrive(&mut self, now: Time, conn: ConnId, arrival: Arrival) {
        match arrival {
            Arrival::Connected => self.engine.connected(now, conn),
            Arrival::Bytes(bytes) => self.engine.receive(now, conn, &bytes),
            Arrival::Finished => self.engine.end_of_input(now, conn),
            Arrival::Reset => self.engine.broken(now, conn),
        }
    }

    fn writable(&mut self, conn: ConnId) {
        self.engine.writable(conn);
    }

    fn flush(&mut self, now: Time, plug: &mut Plug<'_>) -> Wait {
        let wait = self.engine.flush(now, plug);
        self.events.extend(core::iter::from_fn(|| self.engine.next_event()));
        wait
    }
}
