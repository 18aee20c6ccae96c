//! Many engines on one virtual clock.

mod turn;

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::any::Any;
use core::marker::PhantomData;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use super::fabric::{Arrival, EndId, Fabric, Interface};
use super::process::{Process, Running};
use super::{Faults, Traffic};
use crate::engine::{ConnMap, Engine, Framing, Machine, Outbox, Seed, Service, Time};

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
    /// A moment on the world's clock, and the same on the host's.
    clocks: (Time, Time),
    crashed: bool,
    reading: bool,
    /// Ends with something to read.
    readable: BTreeSet<EndId>,
}

impl Slot {
    fn time(&self, now: Time) -> Time {
        self.clocks.1 + (now - self.clocks.0)
    }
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

    /// Shows `tap` each datagram as it is sent, whether or not it arrives: its source, its
    /// destination and its payload.
    pub fn set_tap(&mut self, tap: impl FnMut(SocketAddr, SocketAddr, &[u8]) + 'static) {
        self.fabric.tap = Some(Box::new(tap));
    }

    /// Sets the addresses that lookups of `host` find from now on. With none, they fail.
    pub fn set_name(&mut self, host: &str, ips: &[IpAddr]) {
        self.fabric.names.insert(host.to_ascii_lowercase(), ips.into());
    }

    /// Starts an engine at `ip`, which other hosts may share. If its time is ahead of the world's,
    /// the host's [clock](Self::clock) counts on from there.
    pub fn add<M: Machine + 'static>(&mut self, ip: IpAddr, engine: Engine<M>) -> Host<M> {
        let index = self.hosts.len();
        let (ports, ends, traffic) = (BTreeMap::new(), ConnMap::new(), Traffic::default());
        self.fabric.interfaces.push(Interface { ip, ports, ends, traffic, reachable: true });
        let clocks = (self.now(), self.now().max(engine.now()));
        let process = Box::new(Running { engine, events: Vec::new() });
        self.hosts.push(Slot {
            process,
            next_turn: None,
            clocks,
            crashed: false,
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
        let now = self.clock(host);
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

    /// The time on a host's own clock: the world's, unless it has been [set](Self::set_clock).
    pub fn clock<M>(&self, host: Host<M>) -> Time {
        self.local_time(host.index)
    }

    /// Makes a host's clock jump to `time` and run on from there. After a jump back, its machine
    /// sees time stand still until the clock has caught up.
    pub fn set_clock<M>(&mut self, host: Host<M>, time: Time) {
        self.hosts[host.index].clocks = (self.now(), time);
        self.wake(host.index);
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
        let now = self.clock(host);
        for conn in self.fabric.interfaces[host.index].ends.keys().collect::<Vec<_>>() {
            self.fabric.drop_end(host.index, conn, Arrival::Reset);
            self.hosts[host.index].process.arrive(now, conn, Arrival::Reset);
        }
        self.wake(host.index);
    }

    /// Kills a host's process: its machine hears nothing more, and its streams are reset. Until a
    /// [`restart`](Self::restart), dials to it are refused and datagrams lost.
    pub fn crash<M>(&mut self, host: Host<M>) {
        for conn in self.fabric.interfaces[host.index].ends.keys().collect::<Vec<_>>() {
            self.fabric.drop_end(host.index, conn, Arrival::Reset);
        }
        self.fabric.interfaces[host.index].ends = ConnMap::new();
        self.hosts[host.index].crashed = true;
        self.schedule(host.index, None);
    }

    /// Crashes a host if it is running, and starts `engine` on the same ports and clock.
    pub fn restart<M: Machine + 'static>(&mut self, host: Host<M>, engine: Engine<M>) {
        self.crash(host);
        *self.running(host) = Running { engine, events: Vec::new() };
        self.hosts[host.index].crashed = false;
        self.wake(host.index);
    }

    /// Stops a host cleanly, as [`Engine::stop`] does.
    pub fn stop<M: Machine + 'static>(&mut self, host: Host<M>) {
        let now = self.clock(host);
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

    fn running<M: Machine + 'static>(&mut self, host: Host<M>) -> &mut Running<M> {
        let process: &mut dyn Any = &mut *self.hosts[host.index].process;
        process.downcast_mut().expect("a host of another world")
    }
}
