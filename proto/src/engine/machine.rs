//! The trait that a protocol implements, and what it is told.

use core::net::SocketAddr;

use super::{HostName, Outbox, Route, Time};

/// A protocol's logic, on either side of the wire, with no I/O of its own.
///
/// A machine is built from its configuration and a [`Seed`](super::Seed). From then on, the same
/// inputs at the same times give the same output.
pub trait Machine {
    /// What the application asks of the machine.
    type Command;
    /// What the machine tells the application.
    type Event;

    /// Reacts to the network or the clock. `now` never runs backwards.
    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, Self::Event>);

    /// Carries out a command of the application.
    fn command(&mut self, now: Time, command: Self::Command, out: &mut Outbox<'_, Self::Event>);

    /// When the machine next wants [`Input::Timer`]. It is asked on every turn, so it must be cheap.
    ///
    /// A client that must act first returns [`Time::ZERO`] until it has. A machine with more work
    /// than suits one turn leaves its deadline in the past, and is called again on the next.
    fn deadline(&self) -> Option<Time> {
        None
    }

    /// The latest time that the machine has been told. A loop that is given a machine which has
    /// run before counts on from there, so that its time never runs backwards.
    ///
    /// A machine that keeps no times, or never runs twice, can leave this as it is.
    fn clock(&self) -> Time {
        Time::ZERO
    }
}

/// Something that happened. [`Outbox::service`] says on which service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A datagram arrived.
    Datagram {
        /// Where it came from, and the way to answer.
        from: Route,
        /// Its bytes.
        payload: &'a [u8],
    },
    /// A connection was accepted, or a dial succeeded.
    Opened {
        /// The connection.
        conn: ConnId,
        /// Who is at its other end.
        peer: SocketAddr,
    },
    /// A whole message arrived.
    Message {
        /// The connection.
        conn: ConnId,
        /// The message, without its framing.
        payload: &'a [u8],
    },
    /// A connection that was out of [room](Outbox::room) or [behind](Outbox::is_behind) has taken
    /// all that was queued for it.
    Drained {
        /// The connection.
        conn: ConnId,
    },
    /// A connection ended or a dial failed. It comes exactly once, whoever closed it.
    ///
    /// If the peer can still be written to, what the machine sends now goes out as its last words.
    Closed {
        /// The connection.
        conn: ConnId,
        /// What ended it.
        why: CloseReason,
    },
    /// A [lookup](Outbox::resolve) has ended.
    Resolved {
        /// What was looked up.
        name: &'a HostName,
        /// Up to 16 addresses in the order in which to try them, or none if it failed.
        addrs: &'a [SocketAddr],
    },
    /// The machine's [deadline](Machine::deadline) has passed.
    Timer,
    /// The loop is stopping: the last chance to say goodbye. Every connection is closed next.
    Stop,
}

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CloseReason {
    /// The machine called [`Outbox::close`].
    #[error("closed on this side")]
    Local,
    /// The peer finished sending. It may still read.
    #[error("closed by the peer")]
    PeerClosed,
    /// The transport failed.
    #[error("the connection was lost")]
    Lost,
    /// A dial was refused or timed out.
    #[error("nothing answers at that address")]
    Unreachable,
    /// A dial found no address for its host name.
    #[error("no address was found for that name")]
    UnknownName,
    /// The server answered a WebSocket dial with no upgrade, and not because it is busy or down.
    #[error("the server has no WebSocket at that path")]
    Rejected,
    /// A message was longer than [`Limits::max_message`](super::Limits::max_message), or than its
    /// framing can carry.
    #[error("a message was too long")]
    TooLong,
    /// The target of an HTTP request was by itself too long for a message.
    #[error("a request's target was too long")]
    TargetTooLong,
    /// The peer broke the framing, or the machine [says](Outbox::close_for) that it broke the
    /// protocol.
    #[error("the peer speaks another protocol")]
    Malformed,
    /// More than [`Limits::max_backlog`](super::Limits::max_backlog) was queued.
    #[error("the peer fell too far behind")]
    Overflow,
    /// The peer took nothing for [`Limits::stall_timeout`](super::Limits::stall_timeout).
    #[error("the peer stopped reading")]
    Stalled,
    /// The machine [says](Outbox::close_for) that the peer passed a limit of number, rate or time.
    #[error("the peer passed a limit")]
    OverLimit,
    /// The connection lives on under another service: see [`Outbox::hand_over`].
    #[error("handed over to another service")]
    HandedOver,
    /// The loop is stopping.
    #[error("this side is stopping")]
    Stopping,
}

/// A label that the application gives each listener and datagram socket, so that a machine made of
/// others knows whose input it holds. A lone machine needs only [`Service::MAIN`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Service(pub u16);

impl Service {
    /// The service of a lone machine, and the one under which timers and commands run.
    pub const MAIN: Service = Service(0);
}

slotmap::new_key_type! {
    /// Names a connection. It is generational: kept past its `Closed`, it names no later one.
    pub struct ConnId;
}

/// A value for each connection, found by index and iterated in a repeatable order.
pub type ConnMap<T> = slotmap::SecondaryMap<ConnId, T>;
