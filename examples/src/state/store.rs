//! One service's file: locking it, reading it without a write, and changing it in transactions.

use std::fmt::Display;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use oudler_runtimes::proto::engine::{RestoreError, Save, Stored};
use redb::backends::InMemoryBackend;
use redb::{
    Builder, ConcurrencyMode, Database, DatabaseError, ReadTransaction, ReadableDatabase,
    ReadableTable, StorageBackend, TableDefinition, WriteTransaction,
};

/// The version of these tables, under `layout`, and of the machine's records, under `format`.
const VERSIONS: TableDefinition<&str, u32> = TableDefinition::new("versions");
const RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("records");
const LAYOUT: u32 = 1;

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
        inspect(&self.path, |view| {
            let format = view.open_table(VERSIONS)?.get("format")?.map_or(0, |it| it.value());
            let mut stored = Stored { format, ..Stored::default() };
            for record in view.open_table(RECORDS)?.iter()? {
                let (key, value) = record?;
                stored.records.insert(key.value().to_vec(), value.value().to_vec());
            }
            Ok(stored)
        })
    }

    pub(super) fn unusable(&self, why: RestoreError) -> anyhow::Error {
        match why {
            RestoreError::Newer { .. } => newer(&self.path, why),
            RestoreError::Damaged { .. } => damaged(&self.path, why),
        }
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
        transaction.open_table(VERSIONS)?.insert("format", save.format())?;
        let mut records = transaction.open_table(RECORDS)?;
        for (key, value) in save.changes() {
            match value {
                Some(value) => records.insert(key, value)?,
                None => records.remove(key)?,
            };
        }
        drop(records);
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

/// Checks the whole of a store and reads from it, leaving each byte of its file as it is. A server
/// may be running on it.
pub(super) fn inspect<T>(
    path: &Path,
    read: impl FnOnce(&ReadTransaction) -> Result<T, redb::Error>,
) -> anyhow::Result<T> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let checked = || -> Result<_, redb::Error> {
        let database = open_untouched(path)?;
        let view = database.begin_read()?;
        let layout = view.open_table(VERSIONS)?.get("layout")?.map_or(0, |it| it.value());
        Ok((layout, (layout == LAYOUT).then(|| read(&view)).transpose()?))
    };
    match checked() {
        Ok((_, Some(value))) => Ok(value),
        Ok((0, _)) => Err(damaged(path, "it has no version")),
        Ok((found, _)) => Err(newer(path, RestoreError::Newer { found, known: LAYOUT })),
        Err(redb::Error::DatabaseAlreadyOpen | redb::Error::LockProtocolMismatch) => {
            bail!("{} is in use by another process; stop that one", path.display())
        }
        Err(why) => Err(damaged(path, why)),
    }
}

fn open_untouched(path: &Path) -> Result<Box<dyn ReadableDatabase>, redb::Error> {
    match shared().set_check_integrity_on_open(true).open_read_only(path) {
        // After a crash, redb must repair before it reads. It gets a copy to do that to.
        Err(DatabaseError::RepairAborted) => {
            let (bytes, copy) = (fs::read(path)?, InMemoryBackend::new());
            let fill = || copy.set_len(bytes.len() as u64).and_then(|()| copy.write(0, &bytes));
            fill().map_err(DatabaseError::from)?;
            let mut builder = Builder::new();
            builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
            Ok(Box::new(builder.create_with_backend(copy)?))
        }
        opened => Ok(Box::new(opened?)),
    }
}

/// One writer, with readers beside it.
fn shared() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(ConcurrencyMode::SingleWriter);
    builder
}

fn damaged(path: &Path, why: impl Display) -> anyhow::Error {
    let path = path.display();
    anyhow!("{path} is damaged ({why}) and was left as it is; restore a copy, or move it away")
}

fn newer(path: &Path, why: RestoreError) -> anyhow::Error {
    let path = path.display();
    anyhow!("{path} is from a newer Oudler ({why}) and was left as it is; upgrade, or move it away")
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
