//! Output that waits for the end of the turn, so that a game can change its world with no outbox.

use alloc::vec::Vec;
use core::ops::Range;

use super::effort::{ENTITY, Effort, STEP};
use super::link::Link;
use crate::engine::{Batch, ConnId, Outbox};
use crate::feed::wire::ToClient;

/// What TCP puts before a packet. A WebSocket's header is much the same.
const FRAMING_BYTES: usize = 2;

#[derive(Default)]
pub struct Post {
    /// The whole world's. It is here because every job sends.
    pub effort: Effort,
    batch: Batch,
    sends: Vec<(ConnId, Range<usize>)>,
    /// The links that were sent something.
    pub recipients: Vec<usize>,
}

/// A run of packets, written once for any number of clients.
#[derive(Clone, Copy, Debug)]
pub struct Parcel {
    pub start: usize,
    pub end: usize,
    pub bytes: usize,
}

impl Post {
    /// An empty parcel, which grows by [`add`](Self::add) until another is begun.
    pub fn begin(&self) -> Parcel {
        Parcel { start: self.batch.len(), end: self.batch.len(), bytes: 0 }
    }

    #[inline]
    pub fn add(&mut self, parcel: &mut Parcel, packet: ToClient<'_>) {
        let index = self.batch.push(packet);
        let bytes = self.batch.get(index).len() + FRAMING_BYTES;
        self.effort.spend(ENTITY + bytes / 8);
        *parcel = Parcel { start: parcel.start, end: index + 1, bytes: parcel.bytes + bytes };
    }

    pub fn wrap(&mut self, packet: ToClient<'_>) -> Parcel {
        let mut parcel = self.begin();
        self.add(&mut parcel, packet);
        parcel
    }

    #[inline]
    pub fn send(&mut self, link: &mut Link, parcel: Parcel) {
        if parcel.bytes == 0 {
            return;
        }
        if link.queued == 0 {
            self.recipients.push(link.index);
        }
        link.queued += parcel.bytes;
        self.effort.spend(2 * STEP + parcel.bytes / 4);
        match self.sends.get_mut(link.last_run) {
            Some((conn, run)) if *conn == link.conn && run.end == parcel.start => {
                run.end = parcel.end;
            }
            _ => {
                self.effort.spend(ENTITY / 2);
                link.last_run = self.sends.len();
                self.sends.push((link.conn, parcel.start..parcel.end));
            }
        }
    }

    pub fn tell(&mut self, link: &mut Link, packet: ToClient<'_>) {
        let parcel = self.wrap(packet);
        self.send(link, parcel);
    }

    pub fn is_empty(&self) -> bool {
        self.batch.is_empty()
    }

    pub fn deliver<E>(&mut self, out: &mut Outbox<'_, E>) {
        for (conn, run) in self.sends.drain(..) {
            out.send_batch(conn, &mut self.batch, run);
        }
        self.batch.clear();
    }
}
