//! One turn's output. Each message is stored once, and each recipient holds only a span of it.

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::{Datagrams, Route, Service};

/// What a buffer keeps between turns without needing it.
const KEPT_BYTES: usize = 256 << 10;
/// A server that never catches up with its writes starts afresh at this size.
const LARGE_BYTES: usize = 4 << 20;
/// Turns between two looks at whether a past peak's memory can go back.
const TURNS_PER_TRIM: u64 = 1024;

#[derive(Debug)]
pub(super) struct Output {
    pub bytes: Vec<u8>,
    pub datagrams: Vec<QueuedDatagram>,
    links: Vec<Link>,
    turn: Turn,
    recent_peak: usize,
}

/// Names one turn of one engine, so that nothing mistakes an old span for a live one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Turn {
    engine: usize,
    number: u64,
}

#[derive(Debug)]
pub(super) struct QueuedDatagram {
    pub service: Service,
    pub route: Route,
    pub span: Range<usize>,
}

/// The spans that one connection is to get this turn, as a list threaded through [`Output`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chain {
    first: usize,
    last: usize,
    pub bytes: usize,
}

#[derive(Debug)]
struct Link {
    span: Range<usize>,
    next: usize,
}

impl Output {
    pub fn new() -> Output {
        static ENGINES: AtomicUsize = AtomicUsize::new(0);
        Output {
            bytes: Vec::new(),
            datagrams: Vec::new(),
            links: Vec::new(),
            turn: Turn { engine: ENGINES.fetch_add(1, Ordering::Relaxed), number: 0 },
            recent_peak: 0,
        }
    }

    pub fn turn(&self) -> Turn {
        self.turn
    }

    pub fn extend(&mut self, chain: &mut Chain, span: Range<usize>) {
        let (was_empty, index) = (chain.bytes == 0, self.links.len());
        chain.bytes += span.len();
        if was_empty {
            chain.first = index;
        } else {
            let last = &mut self.links[chain.last];
            if last.span.end == span.start {
                last.span.end = span.end;
                return;
            }
            last.next = index;
        }
        chain.last = index;
        self.links.push(Link { span, next: index });
    }

    /// The chain's bytes in one piece, copied to `gathered` only if they lie in several.
    pub fn contiguous<'a>(&'a self, chain: Chain, gathered: &'a mut Vec<u8>) -> &'a [u8] {
        if chain.bytes > 0 && chain.first == chain.last {
            return &self.bytes[self.links[chain.first].span.clone()];
        }
        gathered.clear();
        self.append(chain, gathered);
        gathered
    }

    pub fn append(&self, chain: Chain, buf: &mut Vec<u8>) {
        let (mut index, end) = (chain.first, buf.len() + chain.bytes);
        while buf.len() < end {
            let link = &self.links[index];
            buf.extend_from_slice(&self.bytes[link.span.clone()]);
            index = link.next;
        }
    }

    pub fn datagrams(&self) -> Datagrams<'_> {
        Datagrams { queue: self.datagrams.iter(), bytes: &self.bytes }
    }

    /// Whether it should end even though some connections have yet to be written to.
    pub fn is_large(&self) -> bool {
        self.bytes.len() + size_of_val(&self.links[..]) > LARGE_BYTES
    }

    pub fn end_turn(&mut self) {
        self.recent_peak = self.recent_peak.max(self.bytes.len());
        self.bytes.clear();
        self.links.clear();
        self.turn.number += 1;
        if self.turn.number.is_multiple_of(TURNS_PER_TRIM) {
            self.bytes.shrink_to(KEPT_BYTES.max(4 * core::mem::take(&mut self.recent_peak)));
        }
    }
}

/// Spare buffers for the few connections that hold bytes between turns; the rest own none.
#[derive(Debug, Default)]
pub(super) struct Pool(Vec<Vec<u8>>);

impl Pool {
    const SPARES: usize = 32;

    /// Gives `buf` a spare's memory, if it has none.
    pub fn equip(&mut self, buf: &mut Vec<u8>) {
        if buf.capacity() == 0 {
            *buf = self.0.pop().unwrap_or_default();
        }
    }

    pub fn recycle(&mut self, mut buf: Vec<u8>) {
        if (1..=KEPT_BYTES).contains(&buf.capacity()) && self.0.len() < Self::SPARES {
            buf.clear();
            self.0.push(buf);
        }
    }
}
