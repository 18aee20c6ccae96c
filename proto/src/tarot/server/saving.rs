//! Saving the tables, and telling nobody of a token or a result before it is safe.
//!
//! Tables never wait for the disk. They play on, and the connections that are to hear such a thing
//! have their output withheld until the store has answered.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::time::Duration;

use super::{Out, Tables};
use crate::engine::{Checkpoint, ConnId, ConnMap, Encode, Saver, Seed, Time};
use crate::tarot::table::{Table, TableId, TableKey};
use crate::tarot::wire::ServerLine;

/// How long a change waits that nobody is waiting for. Its table's later moves are saved with it.
const DELAY: Duration = Duration::from_millis(400);
/// How many such tables go into one save.
const TABLES_AT_ONCE: usize = 512;
const FORMAT: u32 = 2;
const FAILING: &str = "games are not being saved: play goes on, but a restart would lose it";
const RECOVERED: &str = "games are being saved again";

#[derive(Debug)]
pub(in crate::tarot) struct Saving {
    pub(super) saver: Saver<Key>,
    pub(super) runs: u32,
    /// The count of runs, before which no shuffle may be told.
    pub(super) started: Checkpoint,
    /// Whether the application answers fetches.
    pub(super) can_fetch: bool,
    /// The waiting tables in the save that is on its way.
    pub(super) written: Vec<TableKey>,
    /// The tables whose change can wait, and until when. They are kept from the saver, or each
    /// promise to one table would have all the others written too.
    unhurried: VecDeque<(Time, TableId)>,
    /// Who waits for what, in the order that they began to.
    waiting: VecDeque<(Checkpoint, ConnId)>,
    /// The last of those for each connection.
    withheld: ConnMap<Checkpoint>,
    warned: bool,
}

/// How far one table is saved.
#[derive(Debug, Default)]
pub(in crate::tarot) struct Safety {
    /// The latest thing that had to be saved before it was told.
    pub promised: Checkpoint,
    /// When its record is to be written, if it has changed since the last time.
    pub(super) due: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Server,
    Table(TableKey),
}

impl Key {
    pub fn of(table: &Table) -> Key {
        Key::Table(table.key())
    }

    pub fn is(self, bytes: &[u8]) -> bool {
        let mut own = Vec::new();
        self.encode(&mut own);
        own == bytes
    }
}

impl Encode for Key {
    fn encode(&self, buf: &mut Vec<u8>) {
        match self {
            Key::Server => "server".encode(buf),
            Key::Table(TableKey { id, namesake }) => {
                [b"table ", id.as_bytes()].iter().for_each(|part| part.encode(buf));
                if *namesake > 0 {
                    format_args!(" {namesake}").encode(buf);
                }
            }
        }
    }
}

impl Saving {
    pub fn new(seed: &Seed) -> Saving {
        Saving {
            saver: Saver::new(FORMAT, seed),
            runs: 0,
            started: Checkpoint::default(),
            can_fetch: false,
            written: Vec::new(),
            unhurried: VecDeque::new(),
            waiting: VecDeque::new(),
            withheld: ConnMap::new(),
            warned: false,
        }
    }

    /// Keeps this turn's lines from `hearers`, and all later ones, until `table` is saved.
    pub fn promise(
        &mut self,
        now: Time,
        table: &Table,
        hearers: impl IntoIterator<Item = ConnId>,
        out: &mut Out<'_>,
    ) -> Checkpoint {
        // A table that is not kept still needs a save to follow, for the record of its deal.
        self.saver.changed(now, if table.is_kept() { Key::of(table) } else { Key::Server });
        let promised = self.saver.hurry(now);
        hearers.into_iter().for_each(|conn| self.withhold(conn, promised, out));
        promised
    }

    /// Someone has arrived at a table, and is being told things that may not be safe yet.
    pub fn greet(&mut self, conn: ConnId, table: &Table, out: &mut Out<'_>) {
        self.withhold(conn, self.started.max(table.safety.promised), out);
        if self.is_failing() {
            out.send(conn, ServerLine::Notice(FAILING));
        }
    }

    pub fn changed(&mut self, now: Time, id: TableId, table: &mut Table) {
        if table.safety.due.is_none() && table.is_kept() && self.saver.is_on() {
            self.unhurried.push_back((*table.safety.due.insert(now + DELAY), id));
        }
    }

    pub fn closed(&mut self, now: Time, table: &Table) {
        if table.has_tickets() {
            self.saver.changed(now, Key::of(table));
        } else if table.is_kept() {
            self.saver.removed(now, Key::of(table));
            // One that the store never had leaves nothing to write, yet its deals need a save.
            if !self.saver.has_saved(table.safety.promised) {
                self.saver.changed(now, Key::Server);
            }
        }
    }

    /// The saver does not remember the tables that wait, and is reminded of each that stops.
    pub fn woken(&mut self, now: Time, table: &mut Table) {
        self.saver.restored(Key::of(table));
        if self.saver.is_pending(Key::of(table)) {
            self.saver.changed(now, Key::of(table));
            table.safety.promised = self.saver.hurry(now);
        }
    }

    pub fn evicted(&mut self, now: Time, table: TableKey) {
        let key = Key::Table(table);
        if !self.saver.is_pending(key) {
            self.saver.restored(key);
        }
        self.saver.removed(now, key);
        // Its deals need a save, even if the store never had it.
        self.saver.changed(now, Key::Server);
    }

    pub fn is_failing(&self) -> bool {
        self.saver.is_failing()
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.saver.deadline(), self.unhurried.front().map(|&(due, _)| due)])
    }

    /// Once a table's wait is over, hurries it and those that follow it.
    pub(super) fn end_waits(&mut self, now: Time, tables: &Tables, out: &mut Out<'_>) {
        if self.unhurried.front().is_some_and(|&(due, _)| due <= now) {
            let entries = self.unhurried.drain(..self.unhurried.len().min(TABLES_AT_ONCE));
            for table in entries.filter_map(|entry| still_waiting(entry, tables)) {
                self.saver.changed(now, Key::of(table));
            }
            self.saver.hurry(now);
            out.progressed();
        }
    }

    /// Forgets the first waits if a promise has cut them short, so as not to wake for them.
    pub(super) fn forget_waits(&mut self, tables: &Tables) {
        while self.unhurried.pop_front_if(|it| still_waiting(*it, tables).is_none()).is_some() {}
    }

    /// Lets go what is safe, or all if the store fails. Returns any news of the store for everyone.
    pub(super) fn follow_store(&mut self, out: &mut Out<'_>) -> Option<&'static str> {
        let failing = self.is_failing();
        self.release(failing, out);
        let is_news = core::mem::replace(&mut self.warned, failing) != failing;
        is_news.then_some(if failing { FAILING } else { RECOVERED })
    }

    pub(super) fn release(&mut self, all: bool, out: &mut Out<'_>) {
        while let Some((awaited, conn)) =
            self.waiting.pop_front_if(|(awaited, _)| all || self.saver.has_saved(*awaited))
        {
            if self.withheld.get(conn) == Some(&awaited) {
                self.withheld.remove(conn);
                out.release(conn);
            }
        }
    }

    fn withhold(&mut self, conn: ConnId, until: Checkpoint, out: &mut Out<'_>) {
        let is_safe = self.saver.has_saved(until) || self.is_failing();
        if !is_safe && self.withheld.get(conn) < Some(&until) {
            self.withheld.insert(conn, until);
            self.waiting.push_back((until, conn));
            out.withhold(conn);
        }
    }
}

fn still_waiting((due, id): (Time, TableId), tables: &Tables) -> Option<&Table> {
    tables.get(id).map(|table| &**table).filter(|table| table.safety.due == Some(due))
}
