//! A table's life: it is created, closes to wait for its players, and is woken by them.

use alloc::vec::Vec;
use core::net::IpAddr;

use rand::{RngExt, SeedableRng};

use super::occupancy::{Lease, Room};
use super::{Out, Refusal, Server};
use crate::engine::{Random, Time};
use crate::tarot::table::{Damage, Table, TableId, TableKey, Waking};
use crate::tarot::wire::{Name, Setup};

/// Without the letters and digits that people mistake for each other.
const CODE_ALPHABET: &[u8] = b"23456789ABCDEFGHJKMNPQRSTUVWXYZ";
/// Just under 50 bits.
const CODE_LENGTH: usize = 10;
/// How many tables one can push out, so that a room which was made smaller empties by degrees.
const MOST_EVICTIONS: usize = 16;

impl Server {
    pub(super) fn create(
        &mut self,
        now: Time,
        creator: IpAddr,
        id: Name,
        setup: Setup,
        out: &mut Out<'_>,
    ) -> Result<TableId, Refusal> {
        let id = if setup.private { self.draw_code() } else { id };
        let namesake = self.waiting.latest(id).map_or(Some(0), |last| last.namesake.checked_add(1));
        let namesake = namesake.filter(|_| self.directory.find(id).is_none());
        let namesake = namesake.ok_or(Refusal::IdTaken)?;
        let lease = self.make_room(now, creator, out)?;
        let (idle_at, shuffles) =
            (now + self.config.idle_table, Random::from_rng(&mut self.shuffles));
        let mut table = Table::new(id, setup, Some(creator), idle_at, shuffles);
        table.namesake = namesake;
        Ok(self.install(table, Some(lease)))
    }

    pub(super) fn read_table(
        &mut self,
        now: Time,
        key: TableKey,
        record: &[u8],
    ) -> Result<Table, Damage> {
        let waking = Waking {
            now,
            started: self.started,
            config: &self.config,
            namesake: key.namesake,
            shuffles: Random::from_rng(&mut self.shuffles),
        };
        let table = Table::from_record(record, waking)?;
        if table.key() == key { Ok(table) } else { Err(Damage::Contradiction) }
    }

    /// Opens a table that was waiting. For its own players it opens even if there is no room, and
    /// then only for as long as one of them stays.
    pub(super) fn wake(
        &mut self,
        now: Time,
        ip: IpAddr,
        mut table: Table,
        has_ticket: bool,
        out: &mut Out<'_>,
    ) -> Result<TableId, Refusal> {
        let lease = match self.make_room(now, ip, out) {
            Err(_) if has_ticket => None,
            room => Some(room?),
        };
        self.waiting.remove(table.key());
        self.saving.woken(now, &mut table);
        Ok(self.install(table, lease))
    }

    /// Takes away a table that has closed. It waits if anybody has a ticket for it.
    pub(super) fn put_away(&mut self, now: Time, id: TableId) {
        let Some(table) = self.tables.remove(id) else { return };
        self.table_timers.cancel(id);
        self.occupancy.release(id);
        self.directory.remove(table.key());
        self.relist(table.id);
        self.saving.closed(now, &table);
        if !table.has_tickets() {
            return;
        }
        let mut record = Vec::new();
        table.write_record(&mut record);
        self.waiting.insert(table.key(), table.creator, table.last_use, Some(&record));
        for key in core::iter::from_fn(|| self.waiting.evict(&self.config)).take(MOST_EVICTIONS) {
            self.stats.evictions += 1;
            self.saving.evicted(now, key);
        }
    }

    pub(super) fn relist(&mut self, id: Name) {
        let entry = self.directory.find(id).and_then(|table| {
            Some((self.tables[table].listing()?, self.occupancy.is_prominent(table)))
        });
        self.directory.list(id, entry);
    }

    /// Finds room for one more open table, by closing one that is not in use if need be.
    fn make_room(&mut self, now: Time, ip: IpAddr, out: &mut Out<'_>) -> Result<Lease, Refusal> {
        loop {
            match self.occupancy.ask(ip)? {
                Room::Free(lease) => return Ok(lease),
                Room::Exchanged(spare, lease) => {
                    self.at_table(now, spare, out, Table::give_way);
                    return Ok(lease);
                }
                Room::Taken(spare) => self.at_table(now, spare, out, Table::give_way),
            }
        }
    }

    fn install(&mut self, table: Table, lease: Option<Lease>) -> TableId {
        let key = table.key();
        let id = self.tables.insert(table.into());
        lease.into_iter().for_each(|lease| self.occupancy.assign(id, lease));
        self.directory.insert(key, id);
        self.relist(key.id);
        id
    }

    fn draw_code(&mut self) -> Name {
        let mut letter = || CODE_ALPHABET[self.secrets.random_range(..CODE_ALPHABET.len())];
        Name::prefix((0..CODE_LENGTH).map(|_| letter().into())).expect("a code is a short word")
    }
}
