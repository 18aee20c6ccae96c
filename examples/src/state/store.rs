//! One service's file: locking it, loading it, and changing it in transactions.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use oudler_runtimes::proto::engine::{Save, Stored};
use redb::{Builder, ConcurrencyMode, Database, ReadableTable, TableDefinition, WriteTransaction};

use super::deals;
use super::inspect::{Reader, inspect, version};

/// The version of these tables, under `layout`, and of the machine's records, under `format`.
pub(super) const VERSIONS: TableDefinition<&str, u32> = TableDefinition::new("versions");
const RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("records");
pub(super) const LAYOUT: u32 = 1;

/// The machine holds its own state, so the cache need only hold the paths to it.
const CACHE_BYTES: usize = 4 << 20;

/// A store that no other server is using.
pub struct Store {
    path: PathBuf,
    /// Opened by the first write, and again after each that fails.
    database: Option<Database>,
    /// redb's own lock would lapse whenever the database is closed.
    _lock: File,
}

impl Store {
    pub(super) fn lock(path: PathBuf) -> anyhow::Result<Store> {
        let shown = path.display();
        let lock = make_folder(&path)
            .and_then(|()| private_file().open(path.with_extension("lock")))
            .map_err(|why| anyhow!("cannot keep state in {shown}: {why}; {ELSEWHERE}"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Store { path, database: None, _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                bail!("{shown} is in use by another process; stop that one, {ELSEWHERE}")
            }
            Err(TryLockError::Error(why)) => bail!("cannot lock {shown}: {why}; {ELSEWHERE}"),
        }
    }

    pub(super) fn load(&self) -> anyhow::Result<Stored> {
        if !self.path.try_exists()? {
            return Ok(Stored::default());
        }
        inspect(&self.path, Reader::Owner, |view| {
            deals::check(view)?;
            let mut stored = Stored { format: version(view, "format")?, ..Stored::default() };
            for record in view.open_table(RECORDS)?.iter()? {
                let (key, value) = record?;
                stored.records.insert(key.value().to_vec(), value.value().to_vec());
            }
            Ok(stored)
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a save durable together with whatever `also` does, or neither.
    pub(super) fn write(
        &mut self,
        save: &Save,
        also: impl FnOnce(&WriteTransaction) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let database = self.database.take().map_or_else(|| self.open(), Ok)?;
        let transaction = database.begin_write()?;
        let mut versions = transaction.open_table(VERSIONS)?;
        // Even the same value would cost a page.
        if versions.get("format")?.map(|it| it.value()) != Some(save.format()) {
            versions.insert("format", save.format())?;
        }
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
        drop((versions, records));
        also(&transaction)?;
        transaction.commit()?;
        self.database = Some(database);
        Ok(())
    }

    fn open(&self) -> anyhow::Result<Database> {
        if !self.path.try_exists()? {
            self.create()?;
        }
        Ok(shared().open(&self.path)?)
    }

    /// The file gets its name only once it is whole, so that a partial one always means damage.
    fn create(&self) -> anyhow::Result<()> {
        let draft = self.path.with_extension("new");
        private_file().truncate(true).open(&draft)?;
        let database = Database::create(&draft)?;
        let transaction = database.begin_write()?;
        transaction.open_table(VERSIONS)?.insert("layout", LAYOUT)?;
        transaction.open_table(RECORDS)?;
        transaction.commit()?;
        database.close()?;
        fs::rename(&draft, &self.path)?;
        #[cfg(unix)]
        File::open(std::path::absolute(&draft)?.with_file_name(""))?.sync_all()?;
        Ok(())
    }
}

const ELSEWHERE: &str = "give another --state DIR, or --state none";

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

fn make_folder(file: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(file.with_file_name(""))
}

/// A store holds seats' tokens and hidden hands.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}
