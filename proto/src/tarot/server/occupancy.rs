//! The room for open tables: whom each counts against, and which would give way to another.

use core::net::IpAddr;

use slotmap::{Key, SecondaryMap};

use super::Refusal;
use crate::engine::{self, Claim, ConnectionCaps, Gate, Holdings};
use crate::tarot::ServerConfig;
use crate::tarot::table::{Disuse, TableId};

/// So many tables of one address are listed among the others. The rest come after them all.
const PROMINENT_TABLES: usize = 32;

#[derive(Debug)]
pub(super) struct Occupancy {
    gate: Gate,
    prominent: Gate,
    leases: SecondaryMap<TableId, (Lease, Option<(Disuse, Claim)>)>,
    /// By their [`Disuse`].
    spare: [Holdings<TableId>; 2],
}

/// The room for one table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lease {
    ip: IpAddr,
    is_prominent: bool,
}

/// What comes of asking for room.
pub(super) enum Room {
    Free(Lease),
    /// This table of the same address is to be closed, and its room is the asker's.
    Exchanged(TableId, Lease),
    /// This table is to be closed before asking again.
    Taken(TableId),
}

impl Occupancy {
    pub fn new(config: &ServerConfig) -> Occupancy {
        let trust = &config.connections.trust;
        let gate = |total, per_address| {
            Gate::new(ConnectionCaps { total, per_address, trust: trust.clone() })
        };
        Occupancy {
            gate: gate(config.max_tables, config.tables_per_address),
            prominent: gate(usize::MAX, PROMINENT_TABLES),
            leases: SecondaryMap::new(),
            spare: Default::default(),
        }
    }

    pub fn ask(&mut self, ip: IpAddr) -> Result<Room, Refusal> {
        match self.gate.admit(ip) {
            Ok(()) => Ok(Room::Free(Lease { ip, is_prominent: self.prominent.admit(ip).is_ok() })),
            Err(engine::Refusal::Crowded) => {
                let own = self.spare.iter().find_map(|spare| spare.oldest_of(ip));
                let id = *own.ok_or(Refusal::TooManyOwnTables)?.1;
                Ok(Room::Exchanged(id, self.take(id).expect("a spare table has a lease")))
            }
            Err(_) => {
                let any = self.spare.iter().find_map(Holdings::first_to_go);
                Ok(Room::Taken(*any.ok_or(Refusal::TooManyTables)?.1))
            }
        }
    }

    pub fn assign(&mut self, id: TableId, lease: Lease) {
        self.leases.insert(id, (lease, None));
    }

    pub fn counts(&self, id: TableId) -> bool {
        self.leases.contains_key(id)
    }

    pub fn is_prominent(&self, id: TableId) -> bool {
        self.leases.get(id).is_some_and(|(lease, _)| lease.is_prominent)
    }

    /// Notes whether a table would give way.
    pub fn update(&mut self, id: TableId, disuse: Option<Disuse>, last_use: u64) {
        let Some((lease, noted)) = self.leases.get_mut(id) else { return };
        if noted.map(|(disuse, _)| disuse) == disuse {
            return;
        }
        if let Some((disuse, claim)) = noted.take() {
            self.spare[disuse as usize].remove(claim, 1);
        }
        if let Some(disuse) = disuse {
            let claim = Claim::new(Some(lease.ip), last_use, id.data().as_ffi());
            self.spare[disuse as usize].insert(claim, id, 1);
            *noted = Some((disuse, claim));
        }
    }

    pub fn release(&mut self, id: TableId) {
        let Some(Lease { ip, is_prominent }) = self.take(id) else { return };
        self.gate.release(ip);
        if is_prominent {
            self.prominent.release(ip);
        }
    }

    fn take(&mut self, id: TableId) -> Option<Lease> {
        self.update(id, None, 0);
        self.leases.remove(id).map(|(lease, _)| lease)
    }
}
