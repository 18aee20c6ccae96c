//! The virtual network: ports, pipes, and what is in flight between them.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use rand::RngExt;
use slotmap::SlotMap;

use crate::engine::{
    Broken, ConnId, ConnMap, Datagrams, Framing, HostName, Random, Service, Time, Wire,
};

const FIRST_EPHEMERAL_PORT: u16 = 49_152;

/// What the network does to traffic. The default only delays it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Faults {
    /// The least time that anything takes to arrive.
    pub latency: Duration,
    /// The most that is added to it at random. This reorders datagrams, but never a stream.
    pub jitter: Duration,
    /// The chance that a datagram is lost.
    pub loss: f64,
    /// The chance that a datagram arrives twice.
    pub duplication: f64,
    /// The chance that a write is cut short at a random byte.
    pub short_writes: f64,
    /// The unread bytes that a stream holds before its writer blocks.
    pub window: usize,
}

impl Default for Faults {
    fn default() -> Self {
        Faults {
            latency: Duration::from_millis(1),
            jitter: Duration::ZERO,
            loss: 0.0,
            duplication: 0.0,
            short_writes: 0.0,
            window: 64 << 10,
        }
    }
}

/// What one host has sent, whether or not it arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Datagrams.
    pub datagrams: u64,
    /// Their payloads' bytes.
    pub datagram_bytes: u64,
    /// Bytes written to streams.
    pub stream_bytes: u64,
}

slotmap::new_key_type! {
    pub(super) struct EndId;
}

/// One end of a stream.
#[derive(Debug)]
pub(super) struct End {
    pub host: usize,
    pub conn: ConnId,
    pub other: EndId,
    pub arrived: VecDeque<Arrival>,
    /// Bytes sent from here that the other end has not read.
    pub unread: usize,
    pub blocked: bool,
    last_arrival: Time,
}

impl End {
    pub fn new(host: usize, conn: ConnId, other: EndId) -> End {
        let (arrived, last_arrival) = (VecDeque::new(), Time::ZERO);
        End { host, conn, other, arrived, unread: 0, blocked: false, last_arrival }
    }
}

#[derive(Debug)]
pub(super) enum Arrival {
    Connected,
    Bytes(Vec<u8>),
    Finished,
    Reset,
}

#[derive(Debug)]
pub(super) enum InFlight {
    Datagram { from: SocketAddr, to: SocketAddr, payload: Vec<u8> },
    Lookup { host: usize, name: HostName },
    Dial { from: EndId, source: SocketAddr, to: SocketAddr },
    Stream { to: EndId, arrival: Arrival },
}

/// One host's sockets.
#[derive(Debug)]
pub(super) struct Interface {
    pub ip: IpAddr,
    pub ports: BTreeMap<Service, u16>,
    pub ends: ConnMap<EndId>,
    pub traffic: Traffic,
    pub reachable: bool,
}

type Tap = Box<dyn FnMut(SocketAddr, SocketAddr, &[u8])>;

pub(super) struct Fabric {
    pub tap: Option<Tap>,
    pub now: Time,
    pub faults: Faults,
    pub interfaces: Vec<Interface>,
    pub listeners: BTreeMap<SocketAddr, (usize, Service, Framing)>,
    pub sockets: BTreeMap<SocketAddr, (usize, Service)>,
    pub names: BTreeMap<String, Vec<IpAddr>>,
    pub ends: SlotMap<EndId, End>,
    /// By arrival, then in the order sent.
    pub in_flight: BTreeMap<(Time, u64), InFlight>,
    sent: u64,
    next_port: u16,
    random: Random,
}

impl Fabric {
    pub fn new(random: Random) -> Fabric {
        Fabric {
            tap: None,
            now: Time::ZERO,
            faults: Faults::default(),
            interfaces: Vec::new(),
            listeners: BTreeMap::new(),
            sockets: BTreeMap::new(),
            names: BTreeMap::new(),
            ends: SlotMap::with_key(),
            in_flight: BTreeMap::new(),
            sent: 0,
            next_port: FIRST_EPHEMERAL_PORT,
            random,
        }
    }

    /// An address of `host`, on a free port if `port` is 0.
    pub fn address(&mut self, host: usize, port: u16) -> SocketAddr {
        let mut addr = SocketAddr::new(self.interfaces[host].ip, port);
        while addr.port() == 0 || (port == 0 && self.sockets.contains_key(&addr)) {
            addr.set_port(self.next_port);
            self.next_port = self.next_port.checked_add(1).unwrap_or(FIRST_EPHEMERAL_PORT);
        }
        addr
    }

    pub fn bind(&mut self, host: usize, port: u16, service: Service) -> SocketAddr {
        let addr = self.address(host, port);
        if let Some(old_port) = self.interfaces[host].ports.insert(service, addr.port()) {
            self.sockets.remove(&SocketAddr::new(addr.ip(), old_port));
        }
        self.sockets.insert(addr, (host, service));
        addr
    }

    /// Sends something to an end of a stream, behind all that was sent to it before.
    pub fn send_on_stream(&mut self, to: EndId, arrival: Arrival) {
        let at = self.arrival_time();
        if let Some(end) = self.ends.get_mut(to) {
            end.last_arrival = end.last_arrival.max(at);
            let at = end.last_arrival;
            self.launch(at, InFlight::Stream { to, arrival });
        }
    }

    /// Removes an end, and tells the other that it finished or was reset.
    pub fn drop_end(&mut self, host: usize, conn: ConnId, how: Arrival) {
        let end = self.interfaces[host].ends.remove(conn).and_then(|end| self.ends.remove(end));
        if let Some(end) = end {
            self.send_on_stream(end.other, how);
        }
    }

    fn arrival_time(&mut self) -> Time {
        let jitter = self.random.random_range(Duration::ZERO..=self.faults.jitter);
        self.now + self.faults.latency + jitter
    }

    fn launch(&mut self, at: Time, what: InFlight) {
        self.sent += 1;
        self.in_flight.insert((at, self.sent), what);
    }
}

/// The fabric as one host's engine sees it.
pub(super) struct Plug<'a> {
    pub fabric: &'a mut Fabric,
    pub host: usize,
}

impl Plug<'_> {
    fn end(&self, conn: ConnId) -> Option<EndId> {
        self.fabric.interfaces[self.host].ends.get(conn).copied()
    }
}

impl Wire for Plug<'_> {
    fn send_datagrams(&mut self, datagrams: Datagrams<'_>) {
        let Plug { fabric, host } = self;
        for datagram in datagrams {
            let interface = &mut fabric.interfaces[*host];
            interface.traffic.datagrams += 1;
            interface.traffic.datagram_bytes += datagram.payload.len() as u64;
            let reachable = interface.reachable;
            let from = match interface.ports.get(&datagram.service) {
                Some(&port) => SocketAddr::new(interface.ip, port),
                None => fabric.bind(*host, 0, datagram.service),
            };
            if let Some(tap) = &mut fabric.tap {
                tap(from, datagram.route.remote, datagram.payload);
            }
            if !reachable || fabric.random.random_bool(fabric.faults.loss) {
                continue;
            }
            for _ in 0..=u8::from(fabric.random.random_bool(fabric.faults.duplication)) {
                let (at, to) = (fabric.arrival_time(), datagram.route.remote);
                fabric
                    .launch(at, InFlight::Datagram { from, to, payload: datagram.payload.into() });
            }
        }
    }

    fn resolve(&mut self, name: &HostName) -> Result<(), Broken> {
        let at = self.fabric.arrival_time();
        self.fabric.launch(at, InFlight::Lookup { host: self.host, name: name.clone() });
        Ok(())
    }

    fn dial(&mut self, conn: ConnId, to: SocketAddr) -> Result<(), Broken> {
        let Plug { fabric, host } = self;
        fabric.drop_end(*host, conn, Arrival::Reset);
        let from = fabric.ends.insert(End::new(*host, conn, EndId::default()));
        fabric.interfaces[*host].ends.insert(conn, from);
        let (at, source) = (fabric.arrival_time(), fabric.address(*host, 0));
        fabric.launch(at, InFlight::Dial { from, source, to });
        Ok(())
    }

    fn write(&mut self, conn: ConnId, bytes: &[u8]) -> Result<usize, Broken> {
        let id = self.end(conn).ok_or(Broken)?;
        let fabric = &mut *self.fabric;
        let end = &mut fabric.ends[id];
        let mut taken = bytes.len().min(fabric.faults.window.saturating_sub(end.unread));
        if taken > 1 && fabric.random.random_bool(fabric.faults.short_writes) {
            taken = fabric.random.random_range(1..taken);
        }
        end.unread += taken;
        end.blocked = taken < bytes.len();
        let other = end.other;
        if !fabric.ends.contains_key(other) {
            fabric.send_on_stream(id, Arrival::Reset);
        } else if taken > 0 {
            fabric.send_on_stream(other, Arrival::Bytes(bytes[..taken].into()));
        }
        fabric.interfaces[self.host].traffic.stream_bytes += taken as u64;
        Ok(taken)
    }

    fn finish(&mut self, conn: ConnId) {
        if let Some(end) = self.end(conn) {
            self.fabric.send_on_stream(self.fabric.ends[end].other, Arrival::Finished);
        }
    }

    fn close(&mut self, conn: ConnId) {
        self.fabric.drop_end(self.host, conn, Arrival::Finished);
    }
}
