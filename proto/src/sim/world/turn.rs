//! One instant of a world: what arrives, and the turns that it gives the hosts.

use alloc::vec::Vec;
use core::net::SocketAddr;

use super::World;
use crate::engine::{Time, Wait};
use crate::sim::fabric::{Arrival, End, EndId, InFlight, Plug};

/// More turns than any honest machine takes while the clock stands still.
const MAX_TURNS_AT_ONE_INSTANT: u32 = 10_000_000;

impl World {
    pub(super) fn finish_instant(&mut self) {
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
                    && !self.hosts[host].crashed
                {
                    let now = self.local_time(host);
                    self.hosts[host].process.datagram(now, service, from, &payload);
                    self.wake(host);
                }
            }
            InFlight::Lookup { host, .. } if self.hosts[host].crashed => {}
            InFlight::Lookup { host, name } => {
                let reachable = self.fabric.interfaces[host].reachable;
                let ips = self.fabric.names.get(name.host()).filter(|_| reachable);
                let found: Vec<_> =
                    ips.into_iter().flatten().map(|&ip| SocketAddr::new(ip, name.port())).collect();
                let now = self.local_time(host);
                self.hosts[host].process.resolved(now, &name, &found);
                self.wake(host);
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
        let slot = &mut self.hosts[host];
        if slot.crashed {
            return fabric.send_on_stream(from, Arrival::Reset);
        }
        fabric.send_on_stream(from, Arrival::Connected);
        match slot.process.accept(slot.time(fabric.now), service, source, framing) {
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
        let (now, slot) = (self.local_time(host), &mut self.hosts[host]);
        let wait = slot.process.flush(now, &mut Plug { fabric: &mut self.fabric, host });
        let resumed = self.hosts[host].readable.iter().any(|&end| self.can_read(end));
        let wait = if resumed { Wait::Again } else { wait };
        self.schedule(host, wait.timeout(now).map(|timeout| self.now() + timeout));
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
            let now = self.local_time(host);
            self.hosts[host].process.arrive(now, conn, arrival);
        }
        if self.fabric.ends.get(id).is_some_and(|end| !end.arrived.is_empty()) {
            self.hosts[host].readable.insert(id);
        }
    }

    pub(super) fn local_time(&self, host: usize) -> Time {
        self.hosts[host].time(self.now())
    }

    pub(super) fn wake(&mut self, host: usize) {
        let now = Some(self.now());
        if !self.hosts[host].crashed && self.hosts[host].next_turn != now {
            self.schedule(host, now);
        }
    }

    pub(super) fn schedule(&mut self, host: usize, at: Option<Time>) {
        if let Some(old) = core::mem::replace(&mut self.hosts[host].next_turn, at) {
            self.agenda.remove(&(old, host));
        }
        self.agenda.extend(at.map(|at| (at, host)));
    }
}
