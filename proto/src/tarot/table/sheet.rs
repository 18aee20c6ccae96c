//! A table's score sheet.

use alloc::vec::Vec;

use crate::engine::{ConnId, Encode, EncodeWith};
use crate::tarot::server::Out;
use crate::tarot::wire::{SavedLine, SheetRow};

/// Room for so many bytes is made with the first row, so that a usual sheet never grows.
const USUAL_BYTES: usize = 4096;

/// The latest rows, as the lines of a saved record. A row is written once, and then only copied:
/// into each save, and to each who arrives.
#[derive(Debug, Default)]
pub(super) struct Sheet {
    text: Vec<u8>,
    rows: usize,
}

impl Sheet {
    pub fn push(&mut self, row: SheetRow, max_rows: usize) {
        self.text.reserve(USUAL_BYTES.saturating_sub(self.text.len()));
        SavedLine::Sheet(row).write_to(&mut self.text);
        if self.rows < max_rows {
            self.rows += 1;
        } else {
            let oldest = self.lines().next().map_or(0, |line| line.len() + 1);
            self.text.drain(..oldest);
        }
    }

    pub fn write_to(&self, record: &mut Vec<u8>) {
        record.extend_from_slice(&self.text);
    }

    /// Sends each row as `INFO_sheet`, which has the same words.
    pub fn send(&self, conn: ConnId, out: &mut Out<'_>) {
        for line in self.lines() {
            out.send(conn, EncodeWith(|buf| [b"INFO_", line].iter().for_each(|it| it.encode(buf))));
        }
    }

    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        memchr::memchr_iter(b'\n', &self.text)
            .scan(0, |start, end| Some(&self.text[core::mem::replace(start, end + 1)..end]))
    }
}
