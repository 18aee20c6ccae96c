//! A machine with no mind of its own.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::net::SocketAddr;

use crate::engine::{CloseReason, ConnId, HostName, Input, Machine, Outbox, Route, Time};

/// A peer for tests. It notes all that it hears, and speaks through
/// [`World::with`](super::World::with).
#[derive(Debug, Default)]
pub struct Probe {
    /// The answers to its lookups.
    pub resolved: Vec<(HostName, Vec<SocketAddr>)>,
    /// The connections that opened.
    pub opened: Vec<ConnId>,
    /// The messages from all of its connections.
    pub messages: Vec<Vec<u8>>,
    /// The datagrams, with their senders.
    pub datagrams: Vec<(Route, Vec<u8>)>,
    /// The connections that closed.
    pub closed: Vec<(ConnId, CloseReason)>,
}

impl Machine for Probe {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, _: Time, input: Input<'_>, _: &mut Outbox<'_, Infallible>) {
        match input {
            Input::Datagram { from, payload } => self.datagrams.push((from, payload.into())),
            Input::Opened { conn, .. } => self.opened.push(conn),
            Input::Message { payload, .. } => self.messages.push(payload.into()),
            Input::Closed { conn, why } => self.closed.push((conn, why)),
            Input::Resolved { name, addrs } => self.resolved.push((name.clone(), addrs.into())),
            Input::Drained { .. } | Input::Timer | Input::Stop => {}
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}
}
