//! Packets that wait for the end of the turn, so that a game can change its world with no outbox.

use alloc::vec::Vec;
use core::ops::Range;

use super::flow::Flow;
use crate::engine::{Batch, ConnId, Outbox};
use crate::feed::index::PeerIndex;
use crate::feed::wire::ToClient;

/// What TCP puts before a packet. A WebSocket's header is much the same.
const FRAMING_BYTES: usize = 2;

#[derive(Default)]
pub struct SendQueue {
    batch: Batch,
    sends: Vec<(ConnId, Range<usize>)>,
    recipients: Vec<PeerIndex>,
}

/// Consecutive packets of the queue, encoded once for any number of clients.
#[derive(Clone, Copy, Debug, Default)]
pub struct PacketRange {
    pub start: usize,
    pub end: usize,
    pub bytes: usize,
}

/// A client, as the queue sends to it.
pub struct Recipient {
    pub index: PeerIndex,
    pub flow: Flow,
    /// Its latest entry in the queue, which the next packet may extend.
    last_send: usize,
}

impl Recipient {
    pub fn new(index: PeerIndex, flow: Flow) -> Recipient {
        Recipient { index, flow, last_send: 0 }
    }
}

impl SendQueue {
    /// An empty range, which grows by [`append`](Self::append) until another is begun.
    pub fn begin(&self) -> PacketRange {
        PacketRange { start: self.batch.len(), end: self.batch.len(), bytes: 0 }
    }

    #[inline]
    pub fn append(&mut self, range: &mut PacketRange, packet: ToClient<'_>) {
        let index = self.batch.push(packet);
        range.end = index + 1;
        range.bytes += self.batch.get(index).len() + FRAMING_BYTES;
    }

    pub fn encode(&mut self, packet: ToClient<'_>) -> PacketRange {
        let mut range = self.begin();
        self.append(&mut range, packet);
        range
    }

    #[inline]
    pub fn send(&mut self, to: &mut Recipient, range: PacketRange) {
        if range.bytes == 0 {
            return;
        }
        if to.flow.queued == 0 {
            self.recipients.push(to.index);
        }
        to.flow.queued += range.bytes;
        match self.sends.get_mut(to.last_send) {
            Some((conn, last)) if *conn == to.flow.conn && last.end == range.start => {
                last.end = range.end;
            }
            _ => {
                to.last_send = self.sends.len();
                self.sends.push((to.flow.conn, range.start..range.end));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.batch.is_empty()
    }

    /// Whether it is about to outgrow the processor's cache.
    pub fn is_long(&self) -> bool {
        self.sends.len() >= 8192
    }

    /// Hands everything to the engine, and returns who was sent something.
    pub fn flush<E>(
        &mut self,
        out: &mut Outbox<'_, E>,
    ) -> impl Iterator<Item = PeerIndex> + use<'_, E> {
        for (conn, packets) in self.sends.drain(..) {
            out.send_batch(conn, &mut self.batch, packets);
        }
        self.batch.clear();
        self.recipients.drain(..)
    }
}
