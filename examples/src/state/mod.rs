//! What outlives a restart: a store for each service, written on a thread of its own.

mod archive;
mod backlog;
mod clock;
mod deals;
mod file;
mod inspect;
mod overlay;
mod store;
#[cfg(test)]
mod tests;
mod watch;
mod writer;

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, ensure};
use oudler_runtimes::proto::engine::{Restore, Time};
use oudler_runtimes::proto::tarot;

pub use self::archive::Retention;
use self::clock::Reading;
pub use self::deals::read as read_deals;
pub use self::store::Store;
pub use self::writer::{Closing, Writer};

/// The value of `--state`.
#[derive(Clone)]
pub enum Location {
    Folder(PathBuf),
    Nowhere,
}

impl FromStr for Location {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Location> {
        let text = text.trim();
        ensure!(!text.is_empty(), "name a folder, or none");
        ensure!(!text.starts_with('~'), "only a shell expands ~; write the folder's whole path");
        let none = text.eq_ignore_ascii_case("none");
        Ok(if none { Location::Nowhere } else { Location::Folder(text.into()) })
    }
}

/// The file of a service's store, if it is to have one.
pub fn path(
    location: Option<&Location>,
    service: &str,
    port: u16,
) -> anyhow::Result<Option<PathBuf>> {
    let folder = match location {
        Some(Location::Folder(folder)) => folder.clone(),
        Some(Location::Nowhere) => return Ok(None),
        // Nobody could find such a server again.
        None if port == 0 => return Ok(None),
        None => dirs::state_dir()
            .or_else(dirs::data_local_dir)
            .context("this user has no folder for state; give --state DIR, or --state none")?
            .join("oudler")
            .join(port.to_string()),
    };
    Ok(Some(folder.join(service).with_extension("redb")))
}

/// Takes the store at `path` for this process and restores `machine` from it, writing nothing.
///
/// # Errors
///
/// If it is damaged, newer than this program, or in use.
pub fn restore(machine: &mut impl Restore, path: PathBuf) -> anyhow::Result<Store> {
    let store = Store::lock(path)?;
    let stored = store.load()?;
    let restored = machine.restore(Time::ZERO, Reading::now().wall, &stored);
    restored.map_err(|why| inspect::unusable(store.path(), why))?;
    Ok(store)
}

/// The same for a tarot server, which leaves its tables in the store and fetches them later.
///
/// # Errors
///
/// If it is damaged, newer than this program, or in use.
pub fn restore_index(server: &mut tarot::Server, path: PathBuf) -> anyhow::Result<Store> {
    let store = Store::lock(path)?;
    let restored = store.scan(|format, records| {
        let mut indexer = server.restore_index(Time::ZERO, Reading::now().wall, format)?;
        for (key, record) in records {
            indexer.add(key.value(), record.value())?;
        }
        Ok(())
    })?;
    restored.map_err(|why| inspect::unusable(store.path(), why))?;
    Ok(store)
}
