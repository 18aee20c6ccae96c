//! The server's records: writing them into saves, and reading them back.

use alloc::format;
use core::time::Duration;

use super::saving::Key;
use super::{Out, Saving, Server, ServerEvent};
use crate::engine::{EncodeWith, Receipt, Restore, RestoreError, Save, Saver, Stored, Time};
use crate::tarot::table::{Heading, TableKey};
use crate::tarot::wire::{SavedLine, ServerLine};

/// Every table comes back as one that waits, with its record in memory. For a store that can be
/// read from later, see [`Server::restore_index`].
impl Restore for Server {
    fn restore(&mut self, now: Time, wall: Duration, stored: &Stored) -> Result<(), RestoreError> {
        self.start_saving(now, wall, stored)?;
        stored.records.iter().try_for_each(|(key, record)| self.restore_record(key, record))
    }
}

/// Takes the records of a store in turn. See [`Server::restore_index`].
#[derive(Debug)]
pub struct Indexer<'a>(&'a mut Server);

impl Indexer<'_> {
    /// Notes one record, of which it reads and keeps only the first line.
    ///
    /// # Errors
    ///
    /// If that is damaged. Drop the server, and leave the store alone.
    pub fn add(&mut self, key: &[u8], record: &[u8]) -> Result<(), RestoreError> {
        self.0.restore_record(key, record)
    }
}

impl Server {
    /// Takes the place of [`Restore::restore`], and leaves the tables that wait in the store.
    ///
    /// Give the indexer each record once, before any input. From then on, answer each
    /// [`ServerEvent::Fetch`] as well as each [`ServerEvent::Save`].
    ///
    /// ```
    /// use core::time::Duration;
    /// use oudler_proto::engine::{Seed, Stored, Time};
    /// use oudler_proto::tarot::{Server, ServerConfig};
    ///
    /// let (store, wall) = (Stored::default(), Duration::from_secs(1_800_000_000));
    /// let mut server = Server::new(ServerConfig::default(), Seed::from_number(1));
    /// let mut indexer = server.restore_index(Time::ZERO, wall, store.format)?;
    /// for (key, record) in &store.records {
    ///     indexer.add(key, record)?;
    /// }
    /// # Ok::<(), oudler_proto::engine::RestoreError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store's `format` is a later one.
    pub fn restore_index(
        &mut self,
        now: Time,
        wall: Duration,
        format: u32,
    ) -> Result<Indexer<'_>, RestoreError> {
        self.start_saving(now, wall, &Stored { format, ..Stored::default() })?;
        self.saving.can_fetch = true;
        Ok(Indexer(self))
    }

    pub(super) fn save_if_due(&mut self, now: Time, out: &mut Out<'_>) {
        self.saving.end_waits(now, &self.tables, out);
        let (saver, write) = self.saver();
        saver.poll(now, write).into_iter().for_each(|save| out.emit(ServerEvent::Save(save)));
        self.saving.forget_waits(&self.tables);
        self.follow_store(out);
    }

    /// No answer is waited for at a stop, as the application finishes its writes before it ends.
    pub(super) fn save_all(&mut self, now: Time, out: &mut Out<'_>) {
        for table in self.tables.values().filter(|table| table.safety.due.is_some()) {
            self.saving.saver.changed(now, Key::of(table));
        }
        let (saver, write) = self.saver();
        saver.finish(now, write).into_iter().for_each(|save| out.emit(ServerEvent::Save(save)));
        self.saving.release(true, out);
    }

    pub(super) fn take_receipt(&mut self, now: Time, receipt: Receipt, out: &mut Out<'_>) {
        let Saving { saver, written, can_fetch, .. } = &mut self.saving;
        saver.answered(now, receipt);
        // One that is still pending is written again, and so comes by here again.
        for key in written.drain(..) {
            if self.waiting.get(key).is_some() && saver.forget(Key::Table(key)) && *can_fetch {
                self.waiting.unload(key);
            }
        }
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
        let Server { saving, tables, directory, waiting, .. } = self;
        let Saving { saver, runs, written, .. } = saving;
        (saver, move |key, save: &mut Save| {
            let Key::Table(table) = key else {
                return save.put(key, EncodeWith(|buf| SavedLine::Runs(*runs).write_to(buf)));
            };
            let open = directory.get(table).map(|id| &mut tables[id]).filter(|it| it.is_kept());
            if let Some(open) = open {
                open.safety.due = None;
                save.put(key, EncodeWith(|buf| open.write_record(buf)));
            } else if let Some(entry) = waiting.get(table) {
                entry.record.iter().for_each(|record| save.put(key, &record[..]));
                written.push(table);
            } else {
                save.delete(key);
            }
        })
    }

    fn start_saving(
        &mut self,
        now: Time,
        wall: Duration,
        stored: &Stored,
    ) -> Result<(), RestoreError> {
        self.saving.saver.start(now, wall, stored)?;
        self.saving.saver.changed(now, Key::Server);
        (self.saving.started, self.saving.runs) = (self.saving.saver.hurry(now), 1);
        (self.started, self.clock) = (now, now);
        Ok(())
    }

    fn restore_record(&mut self, key: &[u8], record: &[u8]) -> Result<(), RestoreError> {
        if Key::Server.is(key) {
            return self.restore_runs(record).map_err(|why| RestoreError::damaged(key, why));
        }
        let damaged = |why| RestoreError::damaged(key, why);
        let Heading { id, creator, last_use, .. } = Heading::of(record).map_err(damaged)?;
        let namesake = key.splitn(3, |&byte| byte == b' ').nth(2);
        let namesake = namesake.and_then(|word| str::from_utf8(word).ok()?.parse().ok());
        let table = TableKey::new(id, namesake.unwrap_or(0));
        if !Key::Table(table).is(key) || self.waiting.get(table).is_some() {
            return Err(RestoreError::damaged(key, "it holds another table"));
        }
        let kept = Some(record).filter(|_| !self.saving.can_fetch);
        if let Some(record) = kept {
            self.read_table(self.started, table, record).map_err(damaged)?;
        }
        self.waiting.insert(table, creator, last_use, kept);
        Ok(())
    }

    fn restore_runs(&mut self, record: &[u8]) -> Result<(), &'static str> {
        let Ok(SavedLine::Runs(runs)) = SavedLine::parse(record) else {
            return Err("expected `runs` and a number");
        };
        self.saving.runs = runs.saturating_add(1);
        if let Some(seed) = &self.config.shuffle_seed {
            self.shuffles = seed.derive(&format!("tarot deals after {runs} runs")).random();
        }
        Ok(())
    }
}
