//! The engine: the one interface through which every loop drives every machine.

mod deliver;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;
use core::net::SocketAddr;
use core::time::Duration;

use super::candidates::Candidates;
use super::connection::{Connection, Phase};
use super::framing::Codec;
use super::lookups::Asker;
use super::transport::Transport;
use super::{
    CloseReason, ConnId, EngineConfig, Framing, HostName, Input, Machine, Outbox, Refusal, Route,
    Service, Stats, Time, Wait, Wire, canonical,
};

/// How long a machine rests whose timer did nothing and left its deadline in the past.
const STUCK_TIMER_REST: Duration = Duration::from_millis(1);

/// Wraps a [`Machine`] in buffers, framing, backpressure, limits and timers, with no I/O.
///
/// One turn of a loop tells the engine what happened, takes its [events](Self::next_event), and
/// calls [`flush`](Self::flush), which says how long to wait. A stale [`ConnId`] is ignored
/// everywhere, and so is a `now` earlier than the last.
pub struct Engine<M: Machine> {
    machine: M,
    transport: Transport,
    raised: Vec<M::Event>,
    events: VecDeque<M::Event>,
    /// A message that had to be unmasked or joined, and so is not a slice of the input.
    decoded: Vec<u8>,
    now: Time,
    stopping: bool,
}

impl<M: Machine> Engine<M> {
    /// Wraps `machine`, with the default limits.
    pub fn new(machine: M) -> Self {
        Engine::with_config(machine, EngineConfig::default())
    }

    /// Wraps `machine`.
    pub fn with_config(machine: M, config: EngineConfig) -> Self {
        Engine {
            now: machine.clock(),
            machine,
            transport: Transport::new(config),
            raised: Vec::new(),
            events: VecDeque::new(),
            decoded: Vec::new(),
            stopping: false,
        }
    }

    /// Says how many connections the system lets this loop hold, such as its limit on open files.
    /// If that is under the engine's own total, each address's share is of that.
    pub fn set_capacity(&mut self, connections: usize) {
        self.transport.gate.set_capacity(connections);
    }

    /// A datagram arrived on the socket of `service`.
    pub fn datagram(
        &mut self,
        now: Time,
        service: Service,
        from: impl Into<Route>,
        payload: &[u8],
    ) {
        self.advance(now);
        self.transport.stats.bytes_in += payload.len() as u64;
        let Route { remote, local } = from.into();
        let from = Route { remote: canonical(remote), local: local.map(|ip| ip.to_canonical()) };
        if !self.stopping {
            self.deliver(service, Input::Datagram { from, payload });
        }
    }

    /// A listener of `service` accepted a connection. On a refusal, drop the socket.
    pub fn accept(
        &mut self,
        now: Time,
        service: Service,
        peer: SocketAddr,
        framing: Framing,
    ) -> Result<ConnId, Refusal> {
        self.advance(now);
        if self.stopping {
            return Err(Refusal::Stopping);
        }
        let (peer, limits) = (canonical(peer), self.transport.config.limits);
        self.transport.gate.admit(peer.ip()).inspect_err(|_| self.transport.stats.refused += 1)?;
        self.transport.stats.accepted += 1;
        let mut connection = Connection::new(service, peer, Codec::new(framing), limits);
        (connection.phase, connection.accepted) = (Phase::Open, true);
        let conn = self.transport.connections.insert(connection);
        self.deliver(service, Input::Opened { conn, peer });
        Ok(conn)
    }

    /// A [lookup](Wire::resolve) ended. If it failed, `found` is empty.
    pub fn resolved(&mut self, now: Time, name: &HostName, found: &[SocketAddr]) {
        self.advance(now);
        let (askers, addrs) = self.transport.lookups.finish(name, found);
        for asker in askers {
            match asker {
                Asker::Machine(_) if self.stopping => {}
                Asker::Machine(service) => {
                    self.deliver(service, Input::Resolved { name, addrs: &addrs });
                }
                Asker::Dial(conn) => {
                    let known = self.transport.lookups.last_known(name).to_vec();
                    self.transport.dial_each(self.now, conn, &known);
                    self.settle();
                }
            }
        }
    }

    /// A [dial](Wire::dial) succeeded.
    pub fn connected(&mut self, now: Time, conn: ConnId) {
        self.advance(now);
        let Some(connection) = self.transport.connections.get_mut(conn) else { return };
        if connection.phase != Phase::Dialling {
            return;
        }
        let greeting = connection.codec.greeting();
        self.transport.dial_answered(self.now, conn);
        match greeting {
            Some(greeting) => {
                self.transport.connections[conn].phase = Phase::Greeting;
                self.transport.queue_framed(conn, &greeting);
            }
            None => self.open_dialled(conn),
        }
    }

    /// Whether the loop should read from the connection. It should not while the peer is too far
    /// behind on what it was sent.
    pub fn wants_input(&self, conn: ConnId) -> bool {
        self.transport.connections.get(conn).is_some_and(Connection::wants_input)
    }

    /// Bytes arrived on a connection, cut anywhere.
    pub fn receive(&mut self, now: Time, conn: ConnId, bytes: &[u8]) {
        self.advance(now);
        self.transport.stats.bytes_in += bytes.len() as u64;
        let Some(connection) = self.transport.reading_mut(conn) else { return };
        // Holds for a loop that does not ask `wants_input`, too.
        if connection.is_paused() && connection.held.len() > connection.limits.max_backlog {
            self.transport.abort(conn, CloseReason::Overflow);
            return self.settle();
        }
        let mut held = mem::take(&mut connection.held);
        if held.is_empty() {
            let rest = &bytes[self.read_messages(conn, bytes)..];
            if rest.is_empty() {
                return;
            }
            self.transport.pool.equip(&mut held);
            held.extend_from_slice(rest);
        } else {
            held.extend_from_slice(bytes);
            let read = self.read_messages(conn, &held);
            held.drain(..read);
        }
        match self.transport.reading_mut(conn) {
            Some(connection) if !held.is_empty() => connection.held = held,
            _ => self.transport.pool.recycle(held),
        }
    }

    /// A connection whose last write was short can take more.
    pub fn writable(&mut self, conn: ConnId) {
        if let Some(connection) = self.transport.connections.get_mut(conn)
            && mem::take(&mut connection.blocked)
        {
            self.transport.touch(conn);
        }
    }

    /// A read returned 0. The peer still gets what is queued for it; keep the socket until
    /// [`Wire::close`].
    pub fn end_of_input(&mut self, now: Time, conn: ConnId) {
        self.advance(now);
        let Some(connection) = self.transport.connections.get_mut(conn) else { return };
        connection.peer_finished = true;
        match connection.phase {
            // It comes after the input that waits.
            Phase::Open if connection.is_paused() => {}
            Phase::Open => self.close_with_last_words(conn, CloseReason::PeerClosed),
            Phase::Closing => {}
            _ => self.broken(now, conn),
        }
    }

    /// A read or a dial failed. [`Wire::close`] follows, or the dial of a name's next address.
    pub fn broken(&mut self, now: Time, conn: ConnId) {
        self.advance(now);
        let Some(connection) = self.transport.connections.get(conn) else { return };
        if connection.phase >= Phase::Open {
            self.transport.abort(conn, CloseReason::Lost);
        } else {
            self.transport.dial_failed(conn, Candidates::refused);
        }
        self.settle();
    }

    /// Gives the machine a command.
    pub fn command(&mut self, now: Time, command: M::Command) {
        self.with(now, |machine, now, out| machine.command(now, command, out));
    }

    /// Borrows the machine, with the time and an outbox.
    pub fn with<R>(
        &mut self,
        now: Time,
        act: impl FnOnce(&mut M, Time, &mut Outbox<'_, M::Event>) -> R,
    ) -> R {
        self.advance(now);
        let result = self.call(Service::MAIN, act);
        self.settle();
        result
    }

    /// Takes the machine's oldest event. Until all are taken, a flush returns [`Wait::Again`].
    pub fn next_event(&mut self) -> Option<M::Event> {
        self.events.extend(self.raised.drain(..));
        self.events.pop_front()
    }

    /// How many events wait to be taken.
    pub fn pending_events(&self) -> usize {
        self.raised.len() + self.events.len()
    }

    /// Ends a turn: fires timers, hands output to `wire` with at most one write for each
    /// connection, and says how long the loop may wait. Output for more than a few hundred
    /// connections takes several turns.
    pub fn flush(&mut self, now: Time, wire: &mut impl Wire) -> Wait {
        self.advance(now);
        self.transport.expire(self.now);
        self.settle();
        while let Some(name) = self.transport.lookups.pop_overdue(self.now) {
            self.resolved(self.now, &name, &[]);
        }
        self.resume_connections(wire);
        let stuck = self.fire_timer();
        self.transport.transmit(self.now, wire);
        self.settle();

        if self.has_work() {
            return Wait::Again;
        }
        let machine =
            if stuck { Some(self.now + STUCK_TIMER_REST) } else { self.machine_deadline() };
        match Time::earliest([machine, self.transport.deadline()]) {
            Some(deadline) if deadline <= self.now => Wait::Again,
            Some(deadline) => Wait::Until(deadline),
            None => Wait::Idle,
        }
    }

    /// Ends a turn as [`flush`](Self::flush) does, but fires no timer, so the loop must not wait
    /// after it. It is for a loop that has been paused, until it has read what came in meanwhile:
    /// an answer that came in time must not lose to its timeout.
    pub fn flush_without_timers(&mut self, now: Time, wire: &mut impl Wire) {
        self.advance(now);
        self.resume_connections(wire);
        self.transport.transmit(self.now, wire);
        self.settle();
    }

    /// Begins a clean stop: the machine says goodbye, and every connection is closed. Go on
    /// turning until [`is_stopped`](Self::is_stopped), or for as long as you care to wait.
    pub fn stop(&mut self, now: Time) {
        self.advance(now);
        if !mem::replace(&mut self.stopping, true) {
            self.deliver(Service::MAIN, Input::Stop);
            for conn in self.transport.connections.keys().collect::<Vec<_>>() {
                self.close_with_last_words(conn, CloseReason::Stopping);
            }
        }
    }

    /// Whether a [`stop`](Self::stop) has nothing left to do.
    pub fn is_stopped(&self) -> bool {
        self.stopping && self.transport.connections.is_empty() && !self.has_work()
    }

    /// The machine.
    pub fn machine(&self) -> &M {
        &self.machine
    }

    /// The latest time that it has been told. A new engine has its machine's
    /// [clock](Machine::clock), from which a loop should count on.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Its counts.
    pub fn stats(&self) -> Stats {
        Stats { connections: self.transport.connections.len(), ..self.transport.stats }
    }

    /// Gives the machine back.
    pub fn into_machine(self) -> M {
        self.machine
    }

    fn advance(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    fn has_work(&self) -> bool {
        self.transport.has_work() || self.pending_events() > 0
    }

    fn machine_deadline(&self) -> Option<Time> {
        self.machine.deadline().filter(|_| !self.stopping)
    }

    /// Returns whether the timer fired to no effect, which would spin the loop.
    fn fire_timer(&mut self) -> bool {
        let Some(due) = self.machine_deadline().filter(|&due| due <= self.now) else {
            return false;
        };
        self.deliver(Service::MAIN, Input::Timer);
        let progressed = mem::take(&mut self.transport.progressed);
        !progressed && self.machine.deadline() == Some(due) && !self.has_work()
    }
}
