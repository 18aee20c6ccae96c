//! What the engine asks of a loop.

use core::net::SocketAddr;
use core::slice;

use super::output::QueuedDatagram;
use super::{ConnId, HostName, Route, Service, Time};

/// A loop's sockets, as [`Engine::flush`](super::Engine::flush) sees them. No method may block.
///
/// A loop that only accepts streams implements `write` and `close`; one that has only datagrams
/// implements `send_datagrams`.
pub trait Wire {
    /// Sends this turn's datagrams, each from the socket of its service. They come together so
    /// that they can share a system call.
    fn send_datagrams(&mut self, datagrams: Datagrams<'_>) {
        log::warn!("dropped {} datagrams: this loop sends none", datagrams.len());
    }

    /// Starts looking a name up, off the loop, and later reports
    /// [`resolved`](super::Engine::resolved).
    fn resolve(&mut self, _name: &HostName) -> Result<(), Broken> {
        Err(Broken)
    }

    /// Starts connecting, and later reports [`connected`](super::Engine::connected) or
    /// [`broken`](super::Engine::broken). For a name with several addresses it can come again with
    /// the same `conn`: drop the earlier socket.
    fn dial(&mut self, _conn: ConnId, _addr: SocketAddr) -> Result<(), Broken> {
        Err(Broken)
    }

    /// Writes what it can, and returns how much that was: 0 for `WouldBlock`. After a short
    /// write the engine keeps the rest until [`writable`](super::Engine::writable).
    fn write(&mut self, _conn: ConnId, _bytes: &[u8]) -> Result<usize, Broken> {
        Err(Broken)
    }

    /// The connection [wants input](super::Engine::wants_input) again. A loop that asks before
    /// each read need not care.
    fn resume(&mut self, _conn: ConnId) {}

    /// All is written: shut down the writing side, and go on reading. Closing outright with input
    /// unread would reset the connection, and the peer could lose its last message.
    fn finish(&mut self, _conn: ConnId) {}

    /// Drops the socket. This comes exactly once for each connection, accepted or dialled.
    fn close(&mut self, _conn: ConnId) {}
}

/// A socket failed for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the socket failed")]
pub struct Broken;

/// What a loop does after a flush.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[must_use = "a loop that ignores this misses timers"]
pub enum Wait {
    /// There is more to do: take the events, look at the sockets without waiting, and flush again.
    Again,
    /// Wait for the sockets, but flush by this time.
    Until(Time),
    /// Wait for the sockets.
    Idle,
}

impl Wait {
    /// How long the loop may sleep, in the form that polling calls take.
    pub fn timeout(self, now: Time) -> Option<core::time::Duration> {
        match self {
            Wait::Again => Some(core::time::Duration::ZERO),
            Wait::Until(deadline) => Some(deadline - now),
            Wait::Idle => None,
        }
    }
}

/// A datagram to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datagram<'a> {
    /// Whose socket sends it.
    pub service: Service,
    /// Where it goes.
    pub route: Route,
    /// Its bytes.
    pub payload: &'a [u8],
}

/// One turn's datagrams, in order.
#[derive(Clone, Debug)]
pub struct Datagrams<'a> {
    pub(super) queue: slice::Iter<'a, QueuedDatagram>,
    pub(super) bytes: &'a [u8],
}

impl<'a> Iterator for Datagrams<'a> {
    type Item = Datagram<'a>;

    #[inline]
    fn next(&mut self) -> Option<Datagram<'a>> {
        let QueuedDatagram { service, route, span } = self.queue.next()?;
        Some(Datagram { service: *service, route: *route, payload: &self.bytes[span.clone()] })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.queue.size_hint()
    }
}

impl ExactSizeIterator for Datagrams<'_> {}
