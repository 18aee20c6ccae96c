//! Noticing that somebody else has written to a store's file.

use std::fs::File;
use std::io;
use std::ops::Bound;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

/// redb's header lies within so many bytes, and each commit changes it.
const HEAD: usize = 512;

/// Remembers a file's length and header, as this process found them or last left them.
#[derive(Clone, Debug)]
pub struct Watch(Arc<Mutex<Seen>>);

#[derive(Debug)]
struct Seen {
    file: FileBackend,
    look: Look,
}

type Look = ([u8; HEAD], u64);

impl Watch {
    pub fn new(file: &File) -> io::Result<Watch> {
        let file = FileBackend::new(file.try_clone()?);
        let look = look(&file).map_err(io::Error::other)?;
        Ok(Watch(Arc::new(Mutex::new(Seen { file, look }))))
    }

    /// Whether all its changes were made through [`guard`](Self::guard).
    pub fn is_intact(&self) -> io::Result<bool> {
        self.seen().is_intact().map_err(io::Error::other)
    }

    /// `file` is the watched one, opened as it is to be used.
    pub fn guard(&self, file: File) -> Guarded {
        Guarded { file: FileBackend::new(file), watch: self.clone() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seen {
    fn is_intact(&self) -> Result<bool, BackendError> {
        Ok(look(&self.file)? == self.look)
    }

    fn check(&self) -> Result<(), BackendError> {
        let failure = || io::Error::other("another program has written over it").into();
        self.is_intact()?.then_some(()).ok_or_else(failure)
    }
}

fn look(file: &FileBackend) -> Result<Look, BackendError> {
    let (mut head, len) = ([0; HEAD], file.len()?);
    file.read(0, &mut head[..len.min(HEAD as u64) as usize])?;
    Ok((head, len))
}

/// A file that is neither read nor written once somebody else has changed it. redb trusts what it
/// reads, and would panic at another's pages or spoil them.
#[derive(Debug)]
pub struct Guarded {
    file: FileBackend,
    watch: Watch,
}

macro_rules! pass_on_locks {
    ($($method:ident -> $answer:ty),*) => {$(
        fn $method(&self, start: Bound<u64>, end: Bound<u64>) -> Result<$answer, BackendError> {
            self.file.$method(start, end)
        }
    )*};
}

impl StorageBackend for Guarded {
    fn len(&self) -> Result<u64, BackendError> {
        let seen = self.watch.seen();
        seen.check().map(|()| seen.look.1)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        // A commit's pages are reused only after a later one, so the check comes second.
        let read = self.file.read(offset, out);
        self.watch.seen().check().and(read)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut seen = self.watch.seen();
        seen.check()?;
        let written = self.file.write(offset, data);
        if offset < HEAD as u64 || offset + data.len() as u64 > seen.look.1 {
            seen.look = look(&seen.file)?;
        }
        written
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut seen = self.watch.seen();
        seen.check()?;
        let set = self.file.set_len(len);
        seen.look = look(&seen.file)?;
        set
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.file.sync_data()?;
        self.watch.seen().check()
    }

    fn close(&self) -> Result<(), BackendError> {
        self.file.close()
    }

    pass_on_locks! {
        try_lock_range -> bool,
        try_lock_shared_range -> bool,
        lock_range -> (),
        lock_shared_range -> (),
        unlock_range -> (),
        query_lock_range -> bool
    }
}
