//! The table of sockets, and the engine's [`Wire`] onto it.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use oudler_proto::engine::{
    Broken, ConnId, ConnMap, Datagram, Datagrams, Framing, HostName, Service, Time, Wire,
};
use slab::Slab;
use socket2::Socket;

use super::port::Port;
use super::resolver::Resolver;
use super::{Direction, Reactor, SHORT_IO_MEANS_BLOCKED, Token, neighbours, open};

pub(crate) enum Role {
    Listener { service: Service, framing: Framing },
    Port(Box<Port>),
    Dialling(ConnId),
    Stream(ConnId),
}

pub(super) struct Entry<R: Reactor> {
    pub watched: R::Watched,
    pub role: Role,
    /// In a queue of sockets to read.
    pub queued: bool,
    /// The end of input waits behind the data, and an edge-triggered reactor will not say so again.
    pub hung_up: bool,
    /// Its last read was more than a quiet peer sends.
    pub heavy: bool,
}

pub(super) struct Sockets<R: Reactor> {
    pub reactor: R,
    pub entries: Slab<Entry<R>>,
    /// The readable sockets of quiet peers, and those that all peers share.
    pub quiet: VecDeque<Token>,
    /// The other readable sockets, which get only a few reads a turn.
    pub heavy: VecDeque<Token>,
    pub resolver: Resolver,
    streams: ConnMap<Token>,
    ports: Vec<Token>,
    /// The services whose sockets the application bound. They never get another.
    bound_services: Vec<Service>,
}

impl<R: Reactor> Sockets<R> {
    pub fn new(reactor: R, bound: Vec<(Socket, Role)>) -> io::Result<Self> {
        let mut sockets = Sockets {
            reactor,
            entries: Slab::new(),
            quiet: VecDeque::new(),
            heavy: VecDeque::new(),
            resolver: Resolver::new(),
            streams: ConnMap::new(),
            ports: Vec::new(),
            bound_services: Vec::new(),
        };
        for (socket, role) in bound {
            if let Role::Port(port) = &role {
                sockets.bound_services.push(port.service);
            }
            sockets.add(socket, role)?;
        }
        Ok(sockets)
    }

    pub fn add(&mut self, socket: Socket, role: Role) -> io::Result<Token> {
        let token = self.entries.vacant_key();
        let writes = matches!(role, Role::Dialling(_) | Role::Stream(_));
        let watched = self.reactor.watch(token, socket, writes)?;
        match role {
            Role::Dialling(conn) | Role::Stream(conn) => drop(self.streams.insert(conn, token)),
            Role::Port(_) => self.ports.push(token),
            Role::Listener { .. } => {}
        }
        let dialling = matches!(role, Role::Dialling(_));
        R::arm(&watched, if dialling { Direction::Write } else { Direction::Read });
        Ok(self.entries.insert(Entry {
            watched,
            role,
            queued: false,
            hung_up: false,
            heavy: false,
        }))
    }

    pub fn mark_readable(&mut self, token: Token) {
        if let Some(entry) = self.entries.get_mut(token)
            && !std::mem::replace(&mut entry.queued, true)
        {
            self.enqueue(token);
        }
    }

    pub fn has_readable(&self) -> bool {
        !self.quiet.is_empty() || !self.heavy.is_empty()
    }

    pub fn enqueue(&mut self, token: Token) {
        if self.entries[token].heavy { &mut self.heavy } else { &mut self.quiet }.push_back(token);
    }

    /// Sends the datagrams that did not fit earlier, and returns whether some still wait.
    pub fn retry_datagrams(&mut self, now: Time) -> bool {
        let mut waiting = false;
        for index in 0..self.ports.len() {
            let mut clogged = false;
            self.with_port(self.ports[index], |port, socket| {
                if port.has_deferred() {
                    clogged = port.retry(now, socket);
                    waiting |= port.has_deferred();
                }
            });
            if clogged && let Err(error) = self.replace_port(index) {
                log::debug!("cannot replace a clogged socket: {error}");
            }
        }
        waiting
    }

    /// Whether a port has made way for another, and is kept only to be read to its end.
    pub fn is_replaced(&self, token: Token) -> bool {
        !self.ports.contains(&token)
    }

    /// Linux charges a socket for the datagrams that wait for ARP, for three seconds. So a few
    /// peers that have left the LAN fill its buffer, and only a new socket can reach the others.
    fn replace_port(&mut self, index: usize) -> io::Result<()> {
        // Behind a slow link, a new socket would only overflow the link's queue.
        if !neighbours::any_is_unresolved()? {
            return Ok(());
        }
        let old = self.ports[index];
        let Entry { watched, role: Role::Port(port), .. } = &self.entries[old] else {
            return Ok(());
        };
        let (socket, port) = R::attempt(watched, |socket| open::successor(socket, port.service))?;
        let new = self.add(socket, Role::Port(Box::new(port)))?;
        self.ports.swap_remove(index);
        if let Some((Entry { role: Role::Port(old), .. }, Entry { role: Role::Port(new), .. })) =
            self.entries.get2_mut(old, new)
        {
            new.take_over(old);
        }
        self.mark_readable(old);
        Ok(())
    }

    fn with_port(&mut self, token: Token, act: impl FnOnce(&mut Port, &Socket)) {
        if let Entry { watched, role: Role::Port(port), .. } = &mut self.entries[token] {
            // The port deals with its own errors.
            let _ = R::attempt(watched, |socket| {
                act(port, socket);
                Ok(())
            });
        }
    }

    fn find_port(&self, datagram: Datagram<'_>) -> Option<Token> {
        self.ports.iter().copied().find(|&token| match &self.entries[token].role {
            Role::Port(port) => port.service == datagram.service && port.serves(datagram.route),
            _ => false,
        })
    }

    fn open_port(&mut self, Datagram { service, route, .. }: Datagram<'_>) -> io::Result<Token> {
        if self.bound_services.contains(&service) {
            return Err(io::ErrorKind::AddrNotAvailable.into());
        }
        let any: IpAddr = if route.remote.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let (socket, port) = open::datagram_port(SocketAddr::new(any, 0), service)?;
        self.add(socket, Role::Port(Box::new(port)))
    }

    fn stream(&self, conn: ConnId) -> Result<&R::Watched, Broken> {
        self.streams.get(conn).map(|&token| &self.entries[token].watched).ok_or(Broken)
    }
}

impl<R: Reactor> Wire for Sockets<R> {
    fn send_datagrams(&mut self, mut datagrams: Datagrams<'_>) {
        while let Some(first) = datagrams.clone().next() {
            let mut count = 1;
            match self.find_port(first).map_or_else(|| self.open_port(first), Ok) {
                Ok(token) => {
                    let same_port = |next: &Datagram<'_>| self.find_port(*next) == Some(token);
                    count += datagrams.clone().skip(1).take_while(same_port).count();
                    let run = datagrams.clone().take(count).map(|next| (next.route, next.payload));
                    self.with_port(token, |port, socket| port.send(socket, run));
                }
                Err(error) => log::debug!("no socket reaches {}: {error}", first.route.remote),
            }
            datagrams.nth(count - 1);
        }
    }

    fn resolve(&mut self, name: &HostName) -> Result<(), Broken> {
        let started = self.resolver.start(name);
        started.inspect_err(|error| log::debug!("cannot look up {name}: {error}")).or(Err(Broken))
    }

    fn dial(&mut self, conn: ConnId, addr: SocketAddr) -> Result<(), Broken> {
        self.close(conn);
        let dialled = open::dial(addr).and_then(|socket| self.add(socket, Role::Dialling(conn)));
        dialled
            .map(drop)
            .inspect_err(|error| log::debug!("cannot dial {addr}: {error}"))
            .or(Err(Broken))
    }

    fn write(&mut self, conn: ConnId, bytes: &[u8]) -> Result<usize, Broken> {
        #[cfg(target_os = "linux")]
        const FLAGS: i32 = libc::MSG_NOSIGNAL;
        #[cfg(not(target_os = "linux"))]
        const FLAGS: i32 = 0;

        let stream = self.stream(conn)?;
        let mut written = 0;
        loop {
            match R::attempt(stream, |socket| socket.send_with_flags(&bytes[written..], FLAGS)) {
                Ok(count) => written += count,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(_) => return Err(Broken),
            }
            if written == bytes.len() {
                return Ok(written);
            }
            if SHORT_IO_MEANS_BLOCKED {
                break;
            }
        }
        R::arm(stream, Direction::Write);
        Ok(written)
    }

    fn resume(&mut self, conn: ConnId) {
        if let Some(&token) = self.streams.get(conn) {
            self.mark_readable(token);
        }
    }

    fn finish(&mut self, conn: ConnId) {
        if let Ok(stream) = self.stream(conn) {
            // If this fails the stream is broken, which the next read reports.
            let _ = R::attempt(stream, |socket| socket.shutdown(std::net::Shutdown::Write));
        }
    }

    fn close(&mut self, conn: ConnId) {
        if let Some(token) = self.streams.remove(conn) {
            self.entries.remove(token);
        }
    }
}
