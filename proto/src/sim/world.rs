//! Many engines on one virtual clock.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::any::Any;
use core::marker::PhantomData;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use super::fabric::{Arrival, End, EndId, Fabric, InFlight, Interface, Plug};
use super::process::{Process, Running};
use super::{Faults, Traffic};
use crate::engine::{ConnMap, Engine, Framing, Machine, Outbox, Seed, Service, Time, Wait};

/// More turns than any honest machine takes while the clock stands still.
const MAX_TURNS_AT_ONE_INSTANT: u32 = 10_000_000;

/// Hosts, the network between them, and their clock. The same seed and calls give the same run.
pub struct World {
    fabric: Fabric,
    hosts: Vec<Slot>,
    /// Which hosts want a turn, and when.
    agenda: BTreeSet<(Time, usize)>,
}

/// A host of a [`World`], which runs a machine of type `M`.
pub struct Host<M> {
    index: usize,
    machine: PhantomData<fn() -> M>,
}

impl<M> Clone for Host<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Host<M> {}

struct Slot {
    process: Box<dyn Process>,
    next_turn: Option<Time>,
    reading: bool,
    /// Ends with something to read.
    readable: BTreeSet<EndId>,
}

impl World {
    /// An empty world at [`Time::ZERO`].
    pub fn new(seed: u64) -> World {
        let fabric = Fabric::new(Seed::from_number(seed).derive("network").random());
        World { fabric, hosts: Vec::new(), agenda: BTreeSet::new() }
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.fabric.now
    }

    /// Sets what the network does from now on.
    pub fn set_faults(&mut self, faults: Faults) {
        self.fabric.faults = faults;
    }

    /// Starts an engine at `ip`, which other hosts may share.
    pub fn add<M: Machine + 'static>(&mut self, ip: IpAddr, engine: Engine<M>) -> Host<M> {
        let index = self.hosts.len();
        let (ports, ends, traffic) = (BTreeMap::new(), ConnMap::new(), Traffic::default());
        self.fabric.interfaces.push(Interface { ip, ports, ends, traffic, reachable: true });
        let process = Box::new(Running { engine, events: Vec::new() });
        self.hosts.push(Slot {
            process,
            next_turn: None,
            reading: true,
            readable: BTreeSet::new(),
        });
        self.wake(index);
        Host { index, machine: PhantomData }
    }

    /// Accepts streams on a port, 0 for any.
    pub fn listen<M>(
        &mut self,
        host: Host<M>,
        port: u16,
        service: Service,
        framing: Framing,
    ) -> SocketAddr {
        let addr = self.fabric.address(host.index, port);
        self.fabric.listeners.insert(addr, (host.index, service, framing));
        addr
    }

    /// Gives a service its datagram port, 0 for any. A second call moves it, as a NAT might. A
    /// service that sends with none gets one by itself.
    pub fn bind<M>(&mut self, host: Host<M>, port: u16, service: Service) -> SocketAddr {
        self.fabric.bind(host.index, port, service)
    }

    /// A host's machine.
    pub fn machine<M: Machine + 'static>(&self, host: Host<M>) -> &M {
        let process: &dyn Any = &*self.hosts[host.index].process;
        process.downcast_ref::<Running<M>>().expect("a host of another world").engine.machine()
    }

    /// Gives a host's machine a command.
    pub fn command<M: Machine + 'static>(&mut self, host: Host<M>, command: M::Command) {
        self.with(host, |machine, now, out| machine.command(now, command, out));
    }

    /// Borrows a host's machine, as [`Engine::with`] does.
    pub fn with<M: Machine + 'static, R>(
        &mut self,
        host: Host<M>,
        act: impl FnOnce(&mut M, Time, &mut Outbox<'_, M::Event>) -> R,
    ) -> R {
        let now = self.now();
        self.wake(host.index);
        self.running(host).engine.with(now, act)
    }

    /// Takes the events that a host has raised in its turns so far.
    pub fn events<M: Machine + 'static>(&mut self, host: Host<M>) -> Vec<M::Event> {
        core::mem::take(&mut self.running(host).events)
    }

    /// What a host has sent.
    pub fn traffic<M>(&self, host: Host<M>) -> Traffic {
        self.fabric.interfaces[host.index].traffic
    }

    /// Makes a host stop reading its streams, or start again.
    pub fn set_reading<M>(&mut self, host: Host<M>, reading: bool) {
        self.hosts[host.index].reading = reading;
        self.wake(host.index);
    }

    /// Unplugs a host, or plugs it back in. Meanwhile its datagrams and dials are lost, both ways,
    /// and its streams stand still.
    pub fn set_reachable<M>(&mut self, host: Host<M>, reachable: bool) {
        self.fabric.interfaces[host.index].reachable = reachable;
        (0..self.hosts.len()).for_each(|index| self.wake(index));
    }

    /// Resets all of a host's streams, at both ends.
    pub fn reset_connections<M>(&mut self, host: Host<M>) {
        let now = self.now();
        for conn in self.fabric.interfaces[host.index].ends.keys().collect::<Vec<_>>() {
            self.fabric.drop_end(host.index, conn, Arrival::Reset);
            self.hosts[host.index].process.arrive(now, conn, Arrival::Reset);
        }
        self.wake(host.index);
    }

    /// Crashes a host, and starts `engine` on the same ports.
    pub fn restart<M: Machine + 'static>(&mut self, host: Host<M>, engine: Engine<M>) {
        self.reset_connections(host);
        self.fabric.interfaces[host.index].ends = ConnMap::new();
        *self.running(host) = Running { engine, events: Vec::new() };
    }

    /// Stops a host cleanly, as [`Engine::stop`] does.
    pub fn stop<M: Machine + 'static>(&mut self, host: Host<M>) {
        let now = self.now();
        self.running(host).engine.stop(now);
        self.wake(host.index);
    }

    /// Lets `span` go by.
    pub fn run_for(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Runs until `done`, asked whenever the clock is about to move, or until `limit` has gone
    /// by. Returns whether it was done.
    ///
    /// # Panics
    ///
    /// If the machines keep each other busy for ever without letting the clock move.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&mut World) -> bool) -> bool {
        let end = self.now() + limit;
        loop {
            self.finish_instant();
            if done(self) {
                return true;
            }
            let arrival = self.fabric.in_flight.first_key_value().map(|(&(at, _), _)| at);
            let next = Time::earliest([arrival, self.agenda.first().map(|&(at, _)| at)]);
            self.fabric.now = next.map_or(end, |next| next.min(end)).max(self.now());
            if next.is_none_or(|next| next > end) {
                return false;
            }
        }
    }

    fn finish_instant(&mut self) {
        let now = self.now();
        for _ in 0..MAX_TURNS_AT_ONE_INSTANT {
            while let Some(due) = self.fabric.in_flight.first_entry().filter(|e| e.key().0 <= now) {
                let what = due.remove();
                self.land(what);
            }
            match self.agenda.first() {
                Some(&(at, host)) if at <= now => self.turn(host),
                _ => return,
            }
        }
        panic!("the machines never let the clock move on from {now:?}");
    }

    fn land(&mut self, what: InFlight) {
        match what {
            InFlight::Datagram { from, to, payload } => {
                if let Some(&(host, service)) = self.fabric.sockets.get(&to)
                    && self.fabric.interfaces[host].reachable
                {
                    self.hosts[host].process.datagram(self.fabric.now, service, from, &payload);
                    self.wake(host);
                }
            }
            InFlight::Dial { from, source, to } => self.answer_dial(from, source, to),
            InFlight::Stream { to, arrival } => {
                if let Some(end) = self.fabric.ends.get_mut(to) {
                    end.arrived.push_back(arrival);
                    let host = end.host;
                    self.hosts[host].readable.insert(to);
                    self.wake(host);
                }
            }
        }
    }

    fn answer_dial(&mut self, from: EndId, source: SocketAddr, to: SocketAddr) {
        let fabric = &mut self.fabric;
        let Some(caller) = fabric.ends.get(from) else { return };
        let Some(&(host, service, framing)) = fabric.listeners.get(&to) else {
            return fabric.send_on_stream(from, Arrival::Reset);
        };
        if !(fabric.interfaces[host].reachable && fabric.interfaces[caller.host].reachable) {
            return;
        }
        fabric.send_on_stream(from, Arrival::Connected);
        match self.hosts[host].process.accept(fabric.now, service, source, framing) {
            Some(conn) => {
                let end = fabric.ends.insert(End::new(host, conn, from));
                fabric.interfaces[host].ends.insert(conn, end);
                fabric.ends[from].other = end;
                self.wake(host);
            }
            None => fabric.send_on_stream(from, Arrival::Finished),
        }
    }

    fn turn(&mut self, host: usize) {
        for end in core::mem::take(&mut self.hosts[host].readable) {
            self.read(host, end);
        }
        let (slot, now) = (&mut self.hosts[host], self.fabric.now);
        let wait = slot.process.flush(now, &mut Plug { fabric: &mut self.fabric, host });
        let resumed = self.hosts[host].readable.iter().any(|&end| self.can_read(end));
        let wait = if resumed { Wait::Again } else { wait };
        self.schedule(host, wait.timeout(now).map(|timeout| now + timeout));
    }

    fn can_read(&self, end: EndId) -> bool {
        let Some(end) = self.fabric.ends.get(end) else { return false };
        let (slot, plugged) =
            (&self.hosts[end.host], |host: usize| self.fabric.interfaces[host].reachable);
        let linked = plugged(end.host)
            && self.fabric.ends.get(end.other).is_none_or(|other| plugged(other.host));
        linked
            && end.arrived.front().is_some_and(|arrival| match arrival {
                Arrival::Connected | Arrival::Reset => true,
                Arrival::Bytes(_) | Arrival::Finished => {
                    slot.reading && slot.process.wants_input(end.conn)
                }
            })
    }

    fn read(&mut self, host: usize, id: EndId) {
        while self.can_read(id)
            && let Some(arrival) = self.fabric.ends[id].arrived.pop_front()
        {
            let End { conn, other, .. } = self.fabric.ends[id];
            if let (Arrival::Bytes(bytes), Some(writer)) =
                (&arrival, self.fabric.ends.get_mut(other))
            {
                writer.unread -= bytes.len();
                if core::mem::take(&mut writer.blocked) {
                    let writer_host = writer.host;
                    self.hosts[writer_host].process.writable(writer.conn);
                    self.wake(writer_host);
                }
            }
            self.hosts[host].process.arrive(self.fabric.now, conn, arrival);
        }
        if self.fabric.ends.get(id).is_some_and(|end| !end.arrived.is_empty()) {
            self.hosts[host].readable.insert(id);
        }
    }

    fn wake(&mut self, host: usize) {
        self.schedule(host, Some(self.now()));
    }

    fn schedule(&mut self, host: usize, at: Option<Time>) {
        if let Some(old) = core::mem::replace(&mut self.hosts[host].next_turn, at) {
            self.agenda.remove(&(old, host));
        }
        self.agenda.extend(at.map(|at| (at, host)));
    }

    fn running<M: Machine + 'static>(&mut self, host: Host<M>) -> &mut Running<M> {
        let process: &mut dyn Any = &mut *self.hosts[host.index].process;
        process.downcast_mut().expect("a host of another world")
    }
}
