//! A file as it would be if it were written to.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::{BackendError, StorageBackend};

/// Reads a file, and keeps what is written in memory. It is for the few pages of a repair.
#[derive(Debug)]
pub struct Overlay<F> {
    file: F,
    changes: Mutex<Changes>,
}

#[derive(Debug)]
struct Changes {
    len: u64,
    /// How much of the file was never cut off.
    kept: u64,
    /// Offsets and bytes, oldest first.
    writes: Vec<(u64, Vec<u8>)>,
}

impl<F: StorageBackend> Overlay<F> {
    pub fn new(file: F) -> Result<Self, BackendError> {
        let len = file.len()?;
        let changes = Mutex::new(Changes { len, kept: len, writes: Vec::new() });
        Ok(Overlay { file, changes })
    }

    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<F: StorageBackend> StorageBackend for Overlay<F> {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.changes().len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let changes = self.changes();
        if offset.saturating_add(out.len() as u64) > changes.len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let (kept, added) = out.split_at_mut(before(changes.kept, offset, out));
        self.file.read(offset, kept)?;
        added.fill(0);
        for (start, bytes) in &changes.writes {
            let (bytes, skipped) =
                (&bytes[before(offset, *start, bytes)..], before(*start, offset, out));
            out[skipped..].iter_mut().zip(bytes).for_each(|(out, byte)| *out = *byte);
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut changes = self.changes();
        (changes.len, changes.kept) = (len, len.min(changes.kept));
        for (start, bytes) in &mut changes.writes {
            bytes.truncate(before(len, *start, bytes));
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.changes().writes.push((offset, data.into()));
        Ok(())
    }
}

/// How many of `bytes`, which lie at `start`, come before `end`.
fn before(end: u64, start: u64, bytes: &[u8]) -> usize {
    end.saturating_sub(start).min(bytes.len() as u64) as usize
}
