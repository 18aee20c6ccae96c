//! The server's records: writing them into saves, and reading them back.

use alloc::format;
use core::time::Duration;

use rand::SeedableRng;

use super::directory::Directory;
use super::saving::Key;
use super::{Out, Saving, Server, ServerEvent, Tables};
use crate::engine::{
    EncodeWith, Random, Receipt, Restore, RestoreError, Save, Saver, Stored, Time, WallClock,
};
use crate::tarot::table::Table;
use crate::tarot::wire::{Name, SavedLine, ServerLine};

impl Restore for Server {
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError> {
        self.saving.saver.start(now, wall, stored)?;
        self.saving.saver.changed(now, Key::Server);
        self.saving.started = self.saving.saver.hurry(now);
        // The keys are in order, and the shuffles must move on before any table draws from them.
        for (key, record) in &stored.records {
            if Key::Server.is(key) {
                self.restore_runs(record).map_err(|why| RestoreError::damaged(key, why))?;
            } else {
                self.restore_table(now, key, record)?;
            }
        }
        self.saving.runs = self.saving.runs.saturating_add(1);
        Ok(())
    }
}

impl Server {
    pub(super) fn save_if_due(&mut self, now: Time, out: &mut Out<'_>) {
        self.saving.end_waits(now, &self.tables, out);
        let (saver, write) = self.saver();
        saver.poll(now, write).into_iter().for_each(|save| out.emit(ServerEvent::Save(save)));
        self.saving.forget_waits(&self.tables);
        self.follow_store(out);
    }

    /// No answer is waited for at a stop, as the application finishes its writes before it ends.
    pub(super) fn save_all(&mut self, now: Time, out: &mut Out<'_>) {
        for table in self.tables.values_mut().filter(|table| table.is_kept()) {
            if table.adjourn(now + self.config.absence) || table.safety.due.is_some() {
                self.saving.saver.changed(now, Key::of(table));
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
        if let Some(news) = self.saving.follow_store(out) {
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
            self.saving.saver.changed(now, Key::of(&table));
        }
        self.directory.update(&table);
        let (name, deadline) = (table.id, table.deadline(&self.config));
        let id = self.tables.insert(table.into());
        self.directory.insert(&name, id);
        self.table_timers.set(id, deadline);
        Ok(())
    }
}

fn write_table(
    id: Name,
    tables: &mut Tables,
    directory: &Directory,
    clock: WallClock,
    save: &mut Save,
) {
    match directory.find(&id).map(|found| &mut tables[found]).filter(|table| table.is_kept()) {
        Some(table) => {
            table.safety.due = None;
            save.put(Key::Table(id), EncodeWith(|buf| table.write_record(clock, buf)));
        }
        None => save.delete(Key::Table(id)),
    }
}
