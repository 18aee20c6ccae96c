//! Saving the tables, and telling nobody of a token or a result before it is safe.
//!
//! Tables never wait for the disk. They play on, and the connections that are to hear such a thing
//! have their output withheld until the store has answered.

use alloc::collections::VecDeque;
use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;

use rand::SeedableRng;
use slotmap::SlotMap;

use super::directory::Directory;
use super::{Out, Server, ServerEvent};
use crate::engine::{
    Checkpoint, ConnId, ConnMap, Encode, EncodeWith, Random, Receipt, Restore, RestoreError, Save,
    Saver, Seed, Stored, Time, WallClock,
};
use crate::tarot::table::{Table, TableId};
use crate::tarot::wire::{Name, SavedLine, ServerLine};

const FORMAT: u32 = 1;
const FAILING: &str = "games are not being saved: play goes on, but a restart would lose it";
const RECOVERED: &str = "games are being saved again";

#[derive(Debug)]
pub(in crate::tarot) struct Saving {
    saver: Saver<Key>,
    runs: u32,
    /// The latest thing that had to be saved before it was told.
    promised: Checkpoint,
    /// Who waits for what, oldest first.
    waiting: VecDeque<(Checkpoint, ConnId)>,
    /// The last of those for each connection.
    withheld: ConnMap<Checkpoint>,
    warned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Key {
    Server,
    /// By its folded id.
    Table(Name),
}

impl Key {
    fn of(table: &Table) -> Key {
        Key::Table(table.id.folded())
    }

    fn is(self, bytes: &[u8]) -> bool {
        let mut own = Vec::new();
        self.encode(&mut own);
        own == bytes
    }
}

impl Encode for Key {
    fn encode(&self, buf: &mut Vec<u8>) {
        match self {
            Key::Server => "server".encode(buf),
            Key::Table(id) => format_args!("table {id}").encode(buf),
        }
    }
}

impl Saving {
    pub fn new(seed: &Seed) -> Saving {
        Saving {
            saver: Saver::new(FORMAT, seed),
            runs: 0,
            promised: Checkpoint::default(),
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
    ) {
        // A table that is not kept still needs a save to follow, for the record of its deal.
        self.saver.changed(now, if table.is_kept() { Key::of(table) } else { Key::Server });
        self.promised = self.saver.hurry(now);
        hearers.into_iter().for_each(|conn| self.withhold(conn, out));
    }

    /// Someone has arrived at a table, and is being told things that may not be safe yet.
    pub fn greet(&mut self, conn: ConnId, out: &mut Out<'_>) {
        self.withhold(conn, out);
        if self.is_failing() {
            out.send(conn, ServerLine::Notice(FAILING));
        }
    }

    /// A table has acted.
    pub fn note(&mut self, now: Time, table: &mut Table) {
        if !(self.saver.is_on() && table.is_kept()) {
            return;
        }
        if table.is_closed() {
            self.saver.removed(now, Key::of(table));
        } else if !core::mem::replace(&mut table.unsaved, true) {
            self.saver.changed(now, Key::of(table));
        }
    }

    pub fn is_failing(&self) -> bool {
        self.saver.is_failing()
    }

    pub fn deadline(&self) -> Option<Time> {
        self.saver.deadline()
    }

    fn withhold(&mut self, conn: ConnId, out: &mut Out<'_>) {
        if !(self.saver.has_saved(self.promised) || self.is_failing())
            && self.withheld.insert(conn, self.promised) != Some(self.promised)
        {
            self.waiting.push_back((self.promised, conn));
            out.withhold(conn);
        }
    }

    fn release(&mut self, all: bool, out: &mut Out<'_>) {
        while let Some((awaited, conn)) =
            self.waiting.pop_front_if(|(awaited, _)| all || self.saver.has_saved(*awaited))
        {
            if self.withheld.get(conn) == Some(&awaited) {
                self.withheld.remove(conn);
                out.release(conn);
            }
        }
    }
}

impl Restore for Server {
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError> {
        self.saving.saver.start(now, wall, stored)?;
        // The keys are in order, and the shuffles must move on before any table draws from them.
        for (key, record) in &stored.records {
            if Key::Server.is(key) {
                self.restore_runs(record).map_err(|why| RestoreError::damaged(key, why))?;
            } else {
                self.restore_table(now, key, record)?;
            }
        }
        let Saving { saver, runs, promised, .. } = &mut self.saving;
        *runs = runs.saturating_add(1);
        saver.changed(now, Key::Server);
        *promised = saver.hurry(now);
        Ok(())
    }
}

impl Server {
    pub(super) fn save_if_due(&mut self, now: Time, out: &mut Out<'_>) {
        let (saver, write) = self.saver();
        saver.poll(now, write).into_iter().for_each(|save| out.emit(ServerEvent::Save(save)));
        self.follow_store(out);
    }

    /// No answer is waited for at a stop, as the application finishes its writes before it ends.
    pub(super) fn save_all(&mut self, now: Time, out: &mut Out<'_>) {
        for table in self.tables.values_mut() {
            if table.adjourn(now + self.config.absence) {
                self.saving.note(now, table);
            }
        }
        let (saver, write) = self.saver();
        saver.finish(now, write).into_iter().for_each(|save| out.emit(ServerEvent::Save(save)));
        self.saving.release(true, out);
    }

    pub(super) fn take_receipt(&mut self, now: Time, receipt: Receipt, out: &mut Out<'_>) {
        self.saving.saver.answered(now, receipt);
        self.follow_store(out);
    }

    fn follow_store(&mut self, out: &mut Out<'_>) {
        let failing = self.saving.is_failing();
        self.saving.release(failing, out);
        if core::mem::replace(&mut self.saving.warned, failing) != failing {
            let news = if failing { FAILING } else { RECOVERED };
            log::warn!("{news}");
            out.broadcast(self.clients.keys(), ServerLine::Notice(news));
        }
    }

    /// The saver, and what writes its records.
    fn saver(&mut self) -> (&mut Saver<Key>, impl FnMut(Key, &mut Save)) {
        let Server { saving: Saving { saver, runs, .. }, tables, directory, .. } = self;
        let (clock, runs) = (saver.wall_clock(), *runs);
        (saver, move |key, save: &mut Save| match key {
            Key::Server => save.put(key, EncodeWith(|buf| SavedLine::Runs(runs).write_to(buf))),
            Key::Table(id) => write_table(id, tables, directory, clock, save),
        })
    }

    fn restore_runs(&mut self, record: &[u8]) -> Result<(), &'static str> {
        let Ok(SavedLine::Runs(runs)) = SavedLine::parse(record) else {
            return Err("expected `runs` and a number");
        };
        self.saving.runs = runs;
        if let Some(seed) = &self.config.shuffle_seed {
            self.shuffles = seed.derive(&format!("tarot deals after {runs} runs")).random();
        }
        Ok(())
    }

    fn restore_table(&mut self, now: Time, key: &[u8], record: &[u8]) -> Result<(), RestoreError> {
        let (clock, shuffles) =
            (self.saving.saver.wall_clock(), Random::from_rng(&mut self.shuffles));
        let mut table = Table::from_record(record, (now, clock), &self.config, shuffles)
            .map_err(|why| RestoreError::damaged(key, why))?;
        if !Key::of(&table).is(key) {
            return Err(RestoreError::damaged(key, "it holds another table"));
        }
        // A limit that was lowered meanwhile costs nobody their game.
        table.creator = table.creator.filter(|&creator| self.table_gate.admit(creator).is_ok());
        self.saving.saver.restored(Key::of(&table));
        // The absence of those who were present has just been given a start, which is to be kept.
        if table.patience_ends().is_some() {
            self.saving.note(now, &mut table);
        }
        self.directory.update(&table);
        let (name, deadline) = (table.id, table.deadline(&self.config));
        let id = self.tables.insert(table);
        self.directory.insert(&name, id);
        self.table_timers.set(id, deadline);
        Ok(())
    }
}

fn write_table(
    id: Name,
    tables: &mut SlotMap<TableId, Table>,
    directory: &Directory,
    clock: WallClock,
    save: &mut Save,
) {
    match directory.find(&id).map(|found| &mut tables[found]).filter(|table| table.is_kept()) {
        Some(table) => {
            table.unsaved = false;
            save.put(Key::Table(id), EncodeWith(|buf| table.write_record(clock, buf)));
        }
        None => save.delete(Key::Table(id)),
    }
}
