//! An engine with its sockets, before any runtime has it.

use std::io;
use std::net::SocketAddr;

use oudler_proto::engine::{Engine, Framing, Machine, Service};
use socket2::Socket;

use crate::handle::{Handle, Mailbox};
use crate::io::{Role, open};

/// An engine with its sockets, ready for any runtime.
///
/// Sockets are bound as they are added, so a port in use is reported here, and peers can connect
/// before the loop starts. A client needs none: its machine dials, and a service that sends a
/// datagram with no socket bound gets a free port.
pub struct Node<M: Machine> {
    pub(crate) engine: Engine<M>,
    pub(crate) sockets: Vec<(Socket, Role)>,
    pub(crate) mailbox: Mailbox<M::Command>,
}

impl<M: Machine> Node<M> {
    /// A node with no socket yet.
    pub fn new(engine: Engine<M>) -> Self {
        Node { engine, sockets: Vec::new(), mailbox: Mailbox::new() }
    }

    /// Accepts TCP connections for `service`, and returns the address that was bound. Port 0 picks
    /// a free one, and `::` serves both IPv4 and IPv6.
    pub fn listen(
        &mut self,
        addr: SocketAddr,
        service: Service,
        framing: Framing,
    ) -> io::Result<SocketAddr> {
        self.add(open::listener(addr)?, Role::Listener { service, framing })
    }

    /// Gives `service` a UDP socket, and returns the address that was bound, as
    /// [`listen`](Self::listen) does.
    pub fn bind(&mut self, addr: SocketAddr, service: Service) -> io::Result<SocketAddr> {
        let (socket, port) = open::datagram_port(addr, service)?;
        self.add(socket, Role::Port(Box::new(port)))
    }

    /// A handle that commands or stops this node from any thread.
    pub fn handle(&self) -> Handle<M::Command> {
        self.mailbox.handle()
    }

    fn add(&mut self, socket: Socket, role: Role) -> io::Result<SocketAddr> {
        let addr = open::local_addr(&socket)?;
        self.sockets.push((socket, role));
        Ok(addr)
    }
}
