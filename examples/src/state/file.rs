//! A store's file: locking it, making it, and putting it back if it is removed.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use same_file::Handle;

use super::watch::{Guarded, Watch};

const ELSEWHERE: &str = "give another --state DIR, or --state none";

pub struct StoreFile {
    path: PathBuf,
    held: Option<Held>,
    /// redb's own lock would lapse whenever the database is closed.
    lock: Handle,
}

/// An open file keeps its contents, whatever becomes of its name.
struct Held {
    handle: Handle,
    watch: Watch,
}

pub enum Condition {
    InPlace,
    /// There has been none yet.
    Unmade,
    /// It was removed or moved, and another file may have its name.
    Displaced,
}

impl StoreFile {
    pub fn lock(path: PathBuf) -> anyhow::Result<StoreFile> {
        let shown = path.display();
        let lock = match lock(&path) {
            Ok(lock) => lock,
            Err(TryLockError::WouldBlock) => {
                bail!("{shown} is in use by another process; stop that one, {ELSEWHERE}")
            }
            Err(TryLockError::Error(why)) => {
                bail!("cannot keep state in {shown}: {why}; {ELSEWHERE}")
            }
        };
        let held = open(&path).and_then(|handle| handle.map(Held::new).transpose());
        let held = held.with_context(|| format!("cannot read {shown}"))?;
        Ok(StoreFile { path, held, lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.held.is_some()
    }

    /// Takes the lock again if its file has gone. Fails if what was saved is no longer to be had.
    pub fn condition(&mut self) -> anyhow::Result<Condition> {
        if let Some(held) = &self.held {
            let is_intact = held.watch.is_intact()?;
            ensure!(
                is_intact,
                "another program has written over it, and only a restart reads that"
            );
        }
        if !is_at(&self.lock, &self.path.with_extension("lock"))? {
            self.lock = lock(&self.path).map_err(|why| match why {
                TryLockError::WouldBlock => anyhow!("another process has taken its folder"),
                TryLockError::Error(why) => why.into(),
            })?;
        }
        Ok(match &self.held {
            None => Condition::Unmade,
            Some(held) if is_at(&held.handle, &self.path)? => Condition::InPlace,
            Some(_) => Condition::Displaced,
        })
    }

    pub fn open_to_write(&self) -> anyhow::Result<Guarded> {
        let file = File::options().read(true).write(true).open(&self.path)?;
        Ok(self.held()?.watch.guard(file))
    }

    /// The file that is held, wherever it is by now.
    pub fn open_to_read(&self) -> anyhow::Result<Guarded> {
        let held = self.held()?;
        Ok(held.watch.guard(held.handle.as_file().try_clone()?))
    }

    /// Makes the file, which `fill` is given empty and under another name.
    pub fn create(&mut self, fill: impl FnOnce(&Path) -> anyhow::Result<()>) -> anyhow::Result<()> {
        self.held = Some(install(&self.path, |draft, _| fill(draft))?);
        Ok(())
    }

    /// Copies the file that is held to where it should be. Its database must be closed.
    pub fn put_back(&mut self) -> anyhow::Result<()> {
        let mut old = self.held()?.handle.as_file();
        old.rewind()?;
        self.held =
            Some(install(&self.path, |_, mut new| Ok(io::copy(&mut old, &mut new).map(drop)?))?);
        log::warn!("{} was removed or replaced, and has been saved anew", self.path.display());
        Ok(())
    }

    fn held(&self) -> anyhow::Result<&Held> {
        self.held.as_ref().context("it has not been made")
    }
}

impl Held {
    fn new(handle: Handle) -> io::Result<Held> {
        Ok(Held { watch: Watch::new(handle.as_file())?, handle })
    }
}

/// A file gets its name only once it is whole, so that a partial one always means damage.
fn install(
    path: &Path,
    fill: impl FnOnce(&Path, &File) -> anyhow::Result<()>,
) -> anyhow::Result<Held> {
    let draft = path.with_extension("new");
    let file = Handle::from_file(private_file().read(true).truncate(true).open(&draft)?)?;
    let installed = fill(&draft, file.as_file()).and_then(|()| {
        file.as_file().sync_all()?;
        set_aside(path)?;
        Ok(fs::rename(&draft, path)?)
    });
    // On a full disk, half a copy would take what room is left.
    installed.inspect_err(|_| _ = fs::remove_file(&draft))?;
    #[cfg(unix)]
    File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?;
    Ok(Held::new(file)?)
}

/// Whatever somebody else put at `path` may be precious too.
fn set_aside(path: &Path) -> io::Result<()> {
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    let mut names = (1u64..).map(|number| path.with_extension(format!("found-{number}.redb")));
    if is_taken(path)
        && let Some(aside) = names.find(|name| !is_taken(name))
    {
        fs::rename(path, &aside)?;
        log::warn!("{} was not this server's, and is now {}", path.display(), aside.display());
    }
    Ok(())
}

fn lock(store: &Path) -> Result<Handle, TryLockError> {
    let lock = make_folder(store)
        .and_then(|()| private_file().open(store.with_extension("lock")))
        .and_then(Handle::from_file)
        .map_err(TryLockError::Error)?;
    lock.as_file().try_lock().map(|()| lock)
}

fn is_at(file: &Handle, path: &Path) -> io::Result<bool> {
    match open(path) {
        Ok(found) => Ok(found.as_ref() == Some(file)),
        // Saves must go on while connections hold every descriptor.
        Err(_) => path.try_exists(),
    }
}

fn open(path: &Path) -> io::Result<Option<Handle>> {
    match Handle::from_path(path) {
        Err(why) if why.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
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
