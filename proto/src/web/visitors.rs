//! The open HTTP connections, and the room that they take.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use core::mem;
use core::net::{IpAddr, SocketAddr};

use super::budgets::UnreadBytes;
use super::response::ResponseOptions;
use super::routes::Action;
use crate::engine::{ConnId, ConnMap, ConnectionCaps, Gate, Refusal, Time, host_block};

#[derive(Debug)]
pub(super) struct Visitor {
    pub peer: SocketAddr,
    /// Whom it counts for: behind a proxy, whoever made the latest request.
    pub client: IpAddr,
    /// How the latest request wants its answer.
    pub options: ResponseOptions,
    pub state: State,
}

/// A connection serves one request at a time. In the last three states, its input is paused.
#[derive(Debug)]
pub(super) enum State {
    /// It awaits a request.
    Ready { since: Time },
    /// It has awaited one for long enough to give way to another connection.
    Idle { since: Time },
    /// Its request waits for its address's rate.
    Delayed(Box<Action>),
    /// The parent owes it an answer.
    Asking,
    /// It has yet to take a large answer.
    Sending { bytes: usize },
}

#[derive(Debug)]
pub(super) struct Visitors {
    all: ConnMap<Visitor>,
    gate: Gate,
    /// Those in [`State::Idle`], by address.
    idle: BTreeSet<(IpAddr, Option<ConnId>)>,
    unread: UnreadBytes,
}

impl Visitors {
    pub fn new(caps: ConnectionCaps) -> Visitors {
        let (all, idle, unread) = Default::default();
        Visitors { all, gate: Gate::new(caps), idle, unread }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn get(&self, conn: ConnId) -> Option<&Visitor> {
        self.all.get(conn)
    }

    /// Whether the client has read enough of its answers to be given another large one.
    pub fn has_room_for_answer(&self, client: IpAddr) -> bool {
        self.unread.has_room(client)
    }

    /// Lets a visitor in. If there is no other room, idle ones are removed and given to `evict`.
    pub fn admit(
        &mut self,
        conn: ConnId,
        visitor: Visitor,
        mut evict: impl FnMut(ConnId),
    ) -> Result<(), Refusal> {
        let block = host_block(visitor.client);
        while let Err(refusal) = self.gate.admit(visitor.client) {
            let own = self.idle.range((block, None)..).next().filter(|(it, _)| *it == block);
            let idle = if refusal == Refusal::Full { own.or(self.idle.first()) } else { own };
            let idle = idle.and_then(|&(_, conn)| conn).ok_or(refusal)?;
            self.remove(idle);
            evict(idle);
        }
        self.all.insert(conn, visitor);
        Ok(())
    }

    pub fn set_options(&mut self, conn: ConnId, options: ResponseOptions) {
        self.all[conn].options = options;
    }

    /// Returns the state that the visitor was in.
    pub fn set_state(&mut self, conn: ConnId, state: State) -> State {
        let Visitor { client, state: current, .. } = &mut self.all[conn];
        let before = mem::replace(current, state);
        match before {
            State::Idle { .. } => drop(self.idle.remove(&(host_block(*client), Some(conn)))),
            State::Sending { bytes } => self.unread.remove(*client, bytes),
            _ => {}
        }
        match *current {
            State::Idle { .. } => drop(self.idle.insert((host_block(*client), Some(conn)))),
            State::Sending { bytes } => self.unread.add(*client, bytes),
            _ => {}
        }
        before
    }

    /// Gives back all the room that a visitor took.
    pub fn remove(&mut self, conn: ConnId) -> Option<Visitor> {
        self.gate.release(self.all.get(conn)?.client);
        self.set_state(conn, State::Ready { since: Time::ZERO });
        self.all.remove(conn)
    }
}
