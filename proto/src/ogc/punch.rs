//! Opening a path between two peers that were introduced: both send until both have heard.

use alloc::vec::Vec;
use core::net::SocketAddr;
use core::time::Duration;

use super::wire::extended::{Answer, Nonce, Reply};
use crate::engine::{Outbox, Route, Time, fair_share, host_block};

const INTERVAL: Duration = Duration::from_millis(200);
/// The punching toward one address that is always allowed, while there is room at all.
const LEAST_SHARE: usize = 64;
/// How long an introduction may take.
pub(super) const PUNCH_TIME: Duration = Duration::from_secs(5);

/// The punching under way, each for a `T` of the client's.
#[derive(Debug)]
pub(super) struct Punches<T> {
    all: Vec<Punch<T>>,
    limit: usize,
}

#[derive(Debug)]
struct Punch<T> {
    ticket: Nonce,
    route: Route,
    /// Taken once the peer is heard.
    purpose: Option<T>,
    next: Time,
    ends: Time,
}

impl<T> Punches<T> {
    pub fn new(limit: usize) -> Self {
        Punches { all: Vec::new(), limit }
    }

    /// Starts punching toward `peer`, from the address that the registry reached.
    pub fn start(&mut self, now: Time, ticket: Nonce, route: Route, purpose: T) {
        let block = host_block(route.remote.ip());
        let toward_it = self.all.iter().filter(|it| host_block(it.route.remote.ip()) == block);
        let has_room = self.all.len() < self.limit
            && toward_it.count() < fair_share(self.limit, self.all.len(), LEAST_SHARE);
        if has_room && self.all.iter().all(|punch| punch.ticket != ticket) {
            let (purpose, ends) = (Some(purpose), now + PUNCH_TIME);
            self.all.push(Punch { ticket, route, purpose, next: now, ends });
        }
    }

    /// Takes a punch, and returns what it was for if it is the peer's first. The ticket counts
    /// and the address does not, as a NAT may show each peer another port.
    pub fn on_punch<E>(
        &mut self,
        from: Route,
        (ticket, echo): (Nonce, bool),
        out: &mut Outbox<'_, E>,
    ) -> Option<(T, SocketAddr)> {
        let punch = self.all.iter_mut().find(|punch| punch.ticket == ticket)?;
        if !echo {
            out.send_to(from, Reply { nonce: ticket, answer: Answer::Punch { echo: true } });
        }
        // It stays until its end, to answer a peer that has not heard yet.
        punch.next = punch.ends;
        Some((punch.purpose.take()?, from.remote))
    }

    pub fn on_timer<E>(&mut self, now: Time, out: &mut Outbox<'_, E>) {
        self.all.retain(|punch| punch.ends > now);
        for punch in self.all.iter_mut().filter(|punch| punch.next <= now) {
            let answer = Answer::Punch { echo: false };
            out.send_to(punch.route, Reply { nonce: punch.ticket, answer });
            punch.next = punch.ends.min(now + INTERVAL);
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.all.iter().map(|punch| punch.next).min()
    }
}
