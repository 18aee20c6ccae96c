//! Checking and reading a store's file while leaving each of its bytes as it is.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use oudler_runtimes::proto::engine::RestoreError;
use redb::backends::FileBackend;
use redb::{DatabaseError, ReadTransaction, ReadableDatabase, ReadableTable, StorageBackend};

use super::overlay::Overlay;
use super::store::{self, LAYOUT, VERSIONS};
use super::watch::Watch;

/// A guest starts again whenever a server starts under it.
const GUEST_TRIES: usize = 5;

type Opened = Result<Box<dyn ReadableDatabase + Send>, DatabaseError>;

/// Checks a store whose lock this process holds, and reads from it.
pub fn inspect<T>(
    path: &Path,
    read: impl FnOnce(&ReadTransaction) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let file = open_file(path)?;
    // It will be written to, so redb's own bookkeeping must be sound too.
    let database = match store::shared().open_read_only(path).map(drop) {
        Ok(()) | Err(DatabaseError::RepairAborted) => overlaid(FileBackend::new(file)),
        Err(why) => Err(why),
    };
    read_from(path, database, read)
}

/// Checks a store and reads from it, while a server may start, write or die. It holds none up.
pub fn inspect_as_guest<T>(
    path: &Path,
    read: impl Fn(&ReadTransaction) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    for _ in 0..GUEST_TRIES {
        let file = open_file(path)?;
        match store::shared().set_check_integrity_on_open(true).open_read_only(path) {
            Ok(database) => return read_from(path, Ok(Box::new(database)), read),
            Err(DatabaseError::RepairAborted) => {}
            Err(why) => return read_from(path, Err(why), read),
        }
        // Its server has died. The next one will not know of this reader, and may reuse its pages.
        let watch = Watch::new(&file).with_context(|| cannot_read(path))?;
        let found = read_from(path, overlaid(watch.guard(file)), &read);
        if found.is_ok() || watch.is_intact().with_context(|| cannot_read(path))? {
            return found;
        }
    }
    bail!("a server is just starting on {}; try again", path.display())
}

fn read_from<T>(
    path: &Path,
    database: Opened,
    read: impl FnOnce(&ReadTransaction) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let database = match database {
        Err(DatabaseError::DatabaseAlreadyOpen | DatabaseError::LockProtocolMismatch) => {
            bail!("{} is in use by another process; stop that one", path.display())
        }
        opened => opened.map_err(|why| damaged(path, why))?,
    };
    let view = database.begin_read().map_err(|why| damaged(path, why))?;
    match version(&view, "layout").map_err(|why| damaged(path, why))? {
        0 => Err(damaged(path, "it has no version")),
        1..=LAYOUT => read(&view).map_err(|why| damaged(path, why)),
        found => Err(unusable(path, RestoreError::Newer { found, known: LAYOUT })),
    }
}

/// 0 if there is none.
pub fn version(view: &ReadTransaction, of: &str) -> anyhow::Result<u32> {
    Ok(view.open_table(VERSIONS)?.get(of)?.map_or(0, |it| it.value()))
}

pub fn unusable(path: &Path, why: RestoreError) -> anyhow::Error {
    match why {
        RestoreError::Damaged { .. } => damaged(path, why),
        RestoreError::Newer { .. } => anyhow!(
            "{} is from a newer Oudler ({why}) and was left as it is; upgrade, or move it away",
            path.display()
        ),
    }
}

fn damaged(path: &Path, why: impl Display) -> anyhow::Error {
    let path = path.display();
    anyhow!("{path} is damaged ({why}) and was left as it is; restore a copy, or move it away")
}

/// redb checks its own bookkeeping, and repairs a crash, only when it may write. So it is let write
/// to an overlay.
pub fn overlaid(file: impl StorageBackend) -> Opened {
    let overlay = Overlay::new(file).map_err(io::Error::other)?;
    Ok(Box::new(store::exclusive().set_check_integrity_on_open(true).create_with_backend(overlay)?))
}

fn open_file(path: &Path) -> anyhow::Result<File> {
    File::open(path).with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
