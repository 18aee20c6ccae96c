//! One service's database: loading it, and changing it in transactions.

use std::iter;
use std::path::{Path, PathBuf};

use anyhow::Context;
use oudler_runtimes::proto::engine::{Save, Stored};
use redb::{
    AccessGuard, Builder, ConcurrencyMode, Database, ReadableDatabase, ReadableTable,
    TableDefinition, WriteTransaction,
};

use super::deals;
use super::file::{Condition, StoreFile};
use super::inspect::{inspect, overlaid, version};

/// The version of these tables, under `layout`, and of the machine's records, under `format`.
pub(super) const VERSIONS: TableDefinition<&str, u32> = TableDefinition::new("versions");
const RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("records");
pub(super) const LAYOUT: u32 = 2;

/// A record is seldom read, so the cache need only hold the paths to them.
const CACHE_BYTES: usize = 4 << 20;

type Bytes<'a> = AccessGuard<'a, &'static [u8]>;

/// A store that no other server is using.
pub struct Store {
    /// Opened by the first write, and again after a write or a read that fails.
    database: Option<Database>,
    /// For reading while there is no `database`, which a full disk may not let be opened.
    overlaid: Option<Box<dyn ReadableDatabase + Send>>,
    file: StoreFile,
}

impl Store {
    pub(super) fn lock(path: PathBuf) -> anyhow::Result<Store> {
        Ok(Store { database: None, overlaid: None, file: StoreFile::lock(path)? })
    }

    pub(super) fn load(&self) -> anyhow::Result<Stored> {
        self.scan(|format, records| {
            let records = records.map(|(key, value)| (key.value().into(), value.value().into()));
            Stored { format, records: records.collect() }
        })
    }

    /// Checks the file, and gives `read` the format and each record in turn.
    pub(super) fn scan<T>(
        &self,
        read: impl for<'a> FnOnce(u32, &mut dyn Iterator<Item = (Bytes<'a>, Bytes<'a>)>) -> T,
    ) -> anyhow::Result<T> {
        if !self.file.exists() {
            return Ok(read(0, &mut iter::empty()));
        }
        inspect(self.path(), |view| {
            deals::check(view)?;
            let (records, mut failure) = (view.open_table(RECORDS)?, Ok(()));
            let mut sound =
                records.iter()?.map_while(|it| it.map_err(|why| failure = Err(why)).ok());
            let outcome = read(version(view, "format")?, &mut sound);
            Ok(failure.map(|()| outcome)?)
        })
    }

    /// The value that was last saved under `key`.
    pub(super) fn get(&mut self, key: &[u8]) -> anyhow::Result<Vec<u8>> {
        // After one failed read, redb refuses all others until it is opened again.
        let record = self.read(key).inspect_err(|_| (self.database, self.overlaid) = (None, None));
        record?.context("it has no such record")
    }

    fn read(&mut self, key: &[u8]) -> anyhow::Result<Option<Vec<u8>>> {
        let view = match (&self.database, &mut self.overlaid) {
            (Some(database), _) => database.begin_read()?,
            (None, Some(database)) => database.begin_read()?,
            (None, none) => none.insert(overlaid(self.file.open_to_read()?)?).begin_read()?,
        };
        let records = view.open_table(RECORDS)?;
        Ok(records.get(key)?.map(|record| record.value().into()))
    }

    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    /// Makes all that `change` does durable, or none of it.
    pub(super) fn write<T>(
        &mut self,
        change: impl FnOnce(&WriteTransaction) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        self.overlaid = None;
        self.keep_in_place()?;
        let database = match self.database.take() {
            Some(database) => database,
            None => shared().create_with_backend(self.file.open_to_write()?)?,
        };
        let transaction = database.begin_write()?;
        set_version(&transaction, "layout", LAYOUT)?;
        let outcome = change(&transaction)?;
        transaction.commit()?;
        self.database = Some(database);
        Ok(outcome)
    }

    /// Makes sure that the next start would find what was saved.
    pub(super) fn keep_in_place(&mut self) -> anyhow::Result<()> {
        match self.file.condition()? {
            Condition::InPlace => Ok(()),
            Condition::Unmade => self.file.create(initialize),
            Condition::Displaced => {
                self.database = None;
                self.file.put_back()
            }
        }
    }
}

/// Makes a save's changes.
pub(super) fn apply(transaction: &WriteTransaction, save: &Save) -> anyhow::Result<()> {
    set_version(transaction, "format", save.format())?;
    let mut records = transaction.open_table(RECORDS)?;
    // In the order of their keys, each page is fetched and written once.
    let mut changes: Vec<_> = save.changes().collect();
    changes.sort_by_key(|&(key, _)| key);
    for (key, value) in changes {
        match value {
            Some(value) => records.insert(key, value)?,
            None => records.remove(key)?,
        };
    }
    Ok(())
}

fn initialize(draft: &Path) -> anyhow::Result<()> {
    let database = Database::create(draft)?;
    let transaction = database.begin_write()?;
    set_version(&transaction, "layout", LAYOUT)?;
    transaction.open_table(RECORDS)?;
    transaction.commit()?;
    Ok(database.close()?)
}

fn set_version(transaction: &WriteTransaction, of: &str, version: u32) -> anyhow::Result<()> {
    let mut versions = transaction.open_table(VERSIONS)?;
    // Even the same value would cost a page.
    if versions.get(of)?.map(|it| it.value()) != Some(version) {
        versions.insert(of, version)?;
    }
    Ok(())
}

/// One writer, with readers beside it.
pub(super) fn shared() -> Builder {
    let mut builder = exclusive();
    builder.set_concurrency_mode(ConcurrencyMode::SingleWriter);
    builder
}

pub(super) fn exclusive() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}
