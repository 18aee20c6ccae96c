//! Checking and reading a store's file while leaving each of its bytes as it is.

use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use oudler_runtimes::proto::engine::RestoreError;
use redb::{DatabaseError, ReadTransaction, ReadableDatabase, ReadableTable};

use super::overlay::Overlay;
use super::store::{self, LAYOUT, VERSIONS};

/// Who reads, which decides how much can be checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// It holds the lock and will write, so redb's own bookkeeping must be sound too.
    Owner,
    /// A server may be writing meanwhile.
    Guest,
}

/// Checks a store, and reads from it.
pub fn inspect<T>(
    path: &Path,
    reader: Reader,
    read: impl FnOnce(&ReadTransaction) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let database = match open(path, file, reader) {
        Err(DatabaseError::DatabaseAlreadyOpen | DatabaseError::LockProtocolMismatch) => {
            bail!("{} is in use by another process; stop that one", path.display())
        }
        opened => opened.map_err(|why| damaged(path, why))?,
    };
    let view = database.begin_read().map_err(|why| damaged(path, why))?;
    match version(&view, "layout").map_err(|why| damaged(path, why))? {
        0 => Err(damaged(path, "it has no version")),
        LAYOUT => read(&view).map_err(|why| damaged(path, why)),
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
fn open(
    path: &Path,
    file: File,
    reader: Reader,
) -> Result<Box<dyn ReadableDatabase>, DatabaseError> {
    match store::shared().set_check_integrity_on_open(reader == Reader::Guest).open_read_only(path)
    {
        Ok(database) if reader == Reader::Guest => Ok(Box::new(database)),
        Ok(_) | Err(DatabaseError::RepairAborted) => {
            let mut builder = store::exclusive();
            builder.set_check_integrity_on_open(true);
            Ok(Box::new(builder.create_with_backend(Overlay::new(file)?)?))
        }
        Err(why) => Err(why),
    }
}
