//! One connection's state.

use alloc::vec::Vec;
use core::net::SocketAddr;

use super::framing::Codec;
use super::output::{Chain, Output, Pool};
use super::{Limits, Service, Time};

/// A connection only moves down this list, except to dial its next address. It is removed once it
/// is `Dead`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    /// Waiting for the addresses of its name.
    Resolving,
    /// About to dial one of them.
    NextAddress,
    Dialling,
    /// Connected, and waiting for the answer to its framing's handshake.
    Greeting,
    Open,
    /// Closed to the machine, and writing what is left.
    Closing,
    /// All is written; discarding input until the peer closes too.
    Lingering,
    Dead,
}

/// Whether the machine has paused a connection's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    None,
    Paused,
    /// Resumed, and to be read at the next flush.
    Lifting,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub phase: Phase,
    pub service: Service,
    pub peer: SocketAddr,
    pub codec: Codec,
    pub limits: Limits,
    /// Input that is not a whole message yet, or that waits while reading is paused.
    pub held: Vec<u8>,
    /// When the message that `held` ends with was first found not to be whole.
    pub incomplete_since: Option<Time>,
    /// This turn's output, and that of any before it which had no time to write to it.
    pub chain: Chain,
    /// Earlier turns' output that the wire has not taken.
    pub unsent: Unsent,
    pub bytes_taken: u64,
    /// Accepted, and so counted at the gate.
    pub accepted: bool,
    /// Listed for the next flush.
    pub dirty: bool,
    /// The last write was short, and the loop has not said that there is room again.
    pub blocked: bool,
    /// Not read until it has drained.
    pub paused: bool,
    pub hold: Hold,
    /// The machine keeps its output back for now.
    pub withheld: bool,
    pub owed_drained: bool,
    /// The machine has had its `Closed`, or is about to.
    pub reported_closed: bool,
    pub peer_finished: bool,
}

impl Connection {
    pub fn new(service: Service, peer: SocketAddr, codec: Codec, limits: Limits) -> Connection {
        Connection {
            phase: Phase::Dialling,
            service,
            peer,
            codec,
            limits,
            held: Vec::new(),
            incomplete_since: None,
            chain: Chain::default(),
            unsent: Unsent::default(),
            bytes_taken: 0,
            accepted: false,
            dirty: false,
            blocked: false,
            paused: false,
            hold: Hold::None,
            withheld: false,
            owed_drained: false,
            reported_closed: false,
            peer_finished: false,
        }
    }

    pub fn backlog(&self) -> usize {
        self.unsent.bytes().len() + self.chain.bytes
    }

    pub fn room(&self) -> usize {
        self.limits.high_water.max(1).saturating_sub(self.backlog())
    }

    pub fn is_paused(&self) -> bool {
        self.paused || self.hold != Hold::None
    }

    pub fn wants_input(&self) -> bool {
        match self.phase {
            Phase::Resolving | Phase::NextAddress | Phase::Dialling | Phase::Dead => false,
            Phase::Greeting | Phase::Open => !self.is_paused() && !self.peer_finished,
            Phase::Closing | Phase::Lingering => !self.peer_finished,
        }
    }
}

/// A queue of bytes that owns memory only while it holds some.
#[derive(Debug, Default)]
pub(super) struct Unsent {
    buf: Vec<u8>,
    start: usize,
}

impl Unsent {
    pub fn bytes(&self) -> &[u8] {
        &self.buf[self.start..]
    }

    pub fn is_empty(&self) -> bool {
        self.buf.is_empty()
    }

    pub fn push(&mut self, bytes: &[u8], pool: &mut Pool) {
        if !bytes.is_empty() {
            pool.equip(&mut self.buf);
            self.buf.extend_from_slice(bytes);
        }
    }

    pub fn push_chain(&mut self, chain: Chain, output: &Output) {
        output.append(chain, &mut self.buf);
    }

    pub fn consume(&mut self, count: usize, pool: &mut Pool) {
        self.start += count;
        if self.start == self.buf.len() {
            pool.recycle(core::mem::take(self).buf);
        } else if self.start > self.buf.len() / 2 {
            // Moving bytes only once half are gone keeps the cost for each byte constant.
            self.buf.drain(..core::mem::take(&mut self.start));
        }
    }
}
