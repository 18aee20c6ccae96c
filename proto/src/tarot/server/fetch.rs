//! Asking the store for the record of a table that waits.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::ServerCommand;
use super::saving::Key;
use crate::engine::{Claim, ConnId, Encode};
use crate::tarot::table::TableKey;
use crate::tarot::wire::Entry;

/// A request for one record, which a client is waiting for. Read it off the loop.
#[derive(Clone)]
pub struct Fetch {
    key: Vec<u8>,
    conn: ConnId,
    claim: Claim,
}

impl Fetch {
    pub(super) fn new(table: TableKey, conn: ConnId, claim: Claim) -> Fetch {
        let mut key = Vec::new();
        Key::Table(table).encode(&mut key);
        Fetch { key, conn, claim }
    }

    /// The record's key.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// The answer, with the value that the store has under that key.
    pub fn found(&self, record: impl Into<Vec<u8>>) -> ServerCommand {
        ServerCommand::Fetched(Fetched { record: Some(record.into()), ..self.outcome() })
    }

    /// The answer if it has none, or cannot be read. The client is told to try again.
    pub fn failed(&self) -> ServerCommand {
        ServerCommand::Fetched(self.outcome())
    }

    fn outcome(&self) -> Fetched {
        Fetched { conn: self.conn, claim: self.claim, record: None }
    }
}

/// The outcome of a [`Fetch`]. One that comes too late is dropped.
#[derive(Clone)]
pub struct Fetched {
    pub(super) conn: ConnId,
    pub(super) claim: Claim,
    pub(super) record: Option<Vec<u8>>,
}

/// A client's way to a table whose record is being fetched.
#[derive(Debug)]
pub(in crate::tarot) struct Fetching {
    pub(super) entry: Entry,
    pub(super) claim: Claim,
    /// The lines that the client has sent since, which are for that table.
    pub(super) lines: Vec<Box<[u8]>>,
}

/// A key can hold a private table's code, which must not reach a log.
impl fmt::Debug for Fetch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fetch({:?})", self.conn)
    }
}

impl fmt::Debug for Fetched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fetched({:?}, {:?} bytes)", self.conn, self.record.as_ref().map(Vec::len))
    }
}
