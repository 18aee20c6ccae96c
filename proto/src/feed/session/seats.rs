//! Admission, and the tokens with which clients resume.

use alloc::collections::{BTreeMap, BTreeSet};
use core::mem;
use core::net::IpAddr;

use rand::RngExt;

use crate::engine::{ConnId, ConnectionCaps, Gate, KeyedMap, Random, Refusal, Seed, Time};
use crate::feed::ClientId;
use crate::feed::buckets::TokenBuckets;
use crate::feed::wire::Token;

/// A seat is a client's place at the server, which may outlast its connection.
pub struct Seats {
    seats: BTreeMap<ClientId, Seat>,
    by_token: KeyedMap<Token, ClientId>,
    /// When each grace period ends.
    absences: BTreeSet<(Time, ClientId)>,
    gate: Gate,
    tokens: Random,
}

struct Seat {
    /// The address under which the gate counted it.
    ip: IpAddr,
    token: Token,
    presence: Presence,
}

enum Presence {
    Connected(ConnId),
    /// It keeps its rate limits, so that resuming does not refill them.
    Away {
        until: Time,
        rates: RateLimits,
    },
}

pub type RateLimits = TokenBuckets<Limited>;

/// What a client may do only so often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limited {
    Sync,
    Claim,
    Command(u8),
    Rpc { template: u32, rpc: u8 },
}

impl Seats {
    pub fn new(caps: ConnectionCaps, seed: &Seed) -> Seats {
        Seats {
            seats: BTreeMap::new(),
            by_token: KeyedMap::with_hasher(seed.hasher()),
            absences: BTreeSet::new(),
            gate: Gate::new(caps),
            tokens: seed.derive("tokens").random(),
        }
    }

    pub fn find(&self, token: Token) -> Option<ClientId> {
        self.by_token.get(&token).copied()
    }

    pub fn contains(&self, client: ClientId) -> bool {
        self.seats.contains_key(&client)
    }

    pub fn conn(&self, client: ClientId) -> Option<ConnId> {
        match self.seats.get(&client)?.presence {
            Presence::Connected(conn) => Some(conn),
            Presence::Away { .. } => None,
        }
    }

    /// Seats a new client, unless that would pass a cap.
    pub fn add(&mut self, client: ClientId, conn: ConnId, ip: IpAddr) -> Result<(), Refusal> {
        self.gate.admit(ip)?;
        let token = self.tokens.random();
        self.by_token.insert(token, client);
        self.seats.insert(client, Seat { ip, token, presence: Presence::Connected(conn) });
        Ok(())
    }

    /// Gives a seat to a connection. Returns its token and what is left of its rate limits.
    pub fn occupy(&mut self, client: ClientId, conn: ConnId) -> (Token, RateLimits) {
        let seat = self.seats.get_mut(&client).expect("every client has a seat");
        match mem::replace(&mut seat.presence, Presence::Connected(conn)) {
            Presence::Connected(_) => (seat.token, RateLimits::default()),
            Presence::Away { until, rates } => {
                self.absences.remove(&(until, client));
                (seat.token, rates)
            }
        }
    }

    /// Keeps the seat of a client whose connection has dropped.
    pub fn hold(&mut self, client: ClientId, until: Time, rates: RateLimits) {
        let seat = self.seats.get_mut(&client).expect("every client has a seat");
        seat.presence = Presence::Away { until, rates };
        self.absences.insert((until, client));
    }

    pub fn remove(&mut self, client: ClientId) {
        let seat = self.seats.remove(&client).expect("a client leaves once");
        if let Presence::Away { until, .. } = seat.presence {
            self.absences.remove(&(until, client));
        }
        self.by_token.remove(&seat.token);
        self.gate.release(seat.ip);
    }

    /// The grace period that ends first.
    pub fn first_absence(&self) -> Option<(Time, ClientId)> {
        self.absences.first().copied()
    }
}
