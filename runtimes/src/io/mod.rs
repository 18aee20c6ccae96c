//! All the non-blocking I/O, written once. A runtime adds only the waiting, as a [`Reactor`].

mod clock;
mod local;
#[cfg(target_os = "linux")]
mod neighbours;
pub(crate) mod open;
mod port;
mod read;
mod resolver;
#[cfg(target_os = "linux")]
mod sendmmsg;
mod sockets;
mod turn;

use std::io;

use socket2::Socket;

pub(crate) use sockets::Role;
#[cfg(any(feature = "mio", feature = "smol", feature = "async-io"))]
pub(crate) use turn::{Loop, Next};

/// Only Linux charges a socket for the datagrams that wait for ARP.
#[cfg(not(target_os = "linux"))]
mod neighbours {
    pub(super) fn any_is_unresolved() -> std::io::Result<bool> {
        Ok(false)
    }
}

/// On Linux a short read or write proves that the next would block, which saves that call.
const SHORT_IO_MEANS_BLOCKED: bool = cfg!(target_os = "linux");

/// Names a socket to its reactor. Tokens are used again; a stale one costs a wasted read.
pub(crate) type Token = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

impl Direction {
    #[cfg(any(feature = "smol", feature = "async-io"))]
    pub const BOTH: [Direction; 2] = [Direction::Read, Direction::Write];
}

/// A way to wait for sockets. It reports them through [`Loop::ready`].
pub(crate) trait Reactor {
    /// A socket that is being watched. Dropping it closes the socket.
    type Watched;

    /// Takes a non-blocking socket. Only one that `writes` is ever armed for writing.
    fn watch(&mut self, token: Token, socket: Socket, writes: bool) -> io::Result<Self::Watched>;

    /// Makes a non-blocking call on the socket.
    fn attempt<T>(
        watched: &Self::Watched,
        call: impl FnOnce(&Socket) -> io::Result<T>,
    ) -> io::Result<T>;

    /// The socket would block: report it when it no longer would.
    fn arm(watched: &Self::Watched, direction: Direction);
}
