//! Delta compression of movement.
//!
//! Each move is encoded once in a tick. The peers of a group that are in step share one packet of
//! those. Any other peer gets its own, with absolute positions where it has missed a delta.

use alloc::vec::Vec;
use core::time::Duration;

use super::members::{Members, Ranking};
use super::peer::Peer;
use super::send_queue::{PacketRange, SendQueue};
use super::v1;
use crate::engine::Time;
use crate::feed::index::{EntityIndex, IndexSet, Slot};
use crate::feed::wire::{Code, Codes, MovesWriter, Scale, ToClient, Version, micros};
use crate::feed::{Pose, ServerConfig};

/// What a Moves packet costs before its first record.
const HEADER_BYTES: usize = 10;
/// What a record costs at least.
const RECORD_BYTES: usize = 3;
/// What a record's gap usually costs.
const GAP_BYTES: usize = 1;

pub struct MoveSender {
    scale: Scale,
    tick: Duration,
    /// The time of the last tick.
    time: Time,
    /// Each entity's move in that tick.
    codes: Codes,
    /// The packets of the group that is being served, for each version.
    shared: [Option<PacketRange>; 2],
    shared_v1: v1::SharedMoves,

    // Kept only for their memory.
    writer: MovesWriter,
    deltas: IndexSet<Slot>,
    chosen: Vec<Slot>,
    ranking: Ranking,
}

impl MoveSender {
    pub fn new(config: &ServerConfig) -> MoveSender {
        MoveSender {
            scale: config.scale,
            tick: config.tick,
            time: Time::ZERO,
            codes: Codes::default(),
            shared: [None; 2],
            shared_v1: v1::SharedMoves::default(),
            writer: MovesWriter::default(),
            deltas: IndexSet::default(),
            chosen: Vec::new(),
            ranking: Ranking::default(),
        }
    }

    pub fn add_entity(&mut self, entity: EntityIndex) {
        self.codes.add(entity.into());
    }

    pub fn begin_tick(&mut self, time: Time) {
        self.time = time;
    }

    #[inline]
    pub fn record(&mut self, entity: EntityIndex, from: Pose, to: Pose) {
        self.codes.set(entity.into(), self.scale.place(from), self.scale.place(to));
    }

    /// Must come before the first [`send`](Self::send) for a group in a tick.
    pub fn begin_group(&mut self) {
        self.shared = [None; 2];
    }

    /// Sends a peer the poses that it lacks, in at most `allowance` bytes. The rest become stale.
    #[inline]
    pub fn send(
        &mut self,
        peer: &mut Peer,
        members: Members<'_>,
        allowance: usize,
        queue: &mut SendQueue,
    ) {
        let moved = members.group.moved();
        if moved.is_empty() && peer.stale.is_empty() {
            return;
        }
        let is_v1 = peer.version == Version::One;
        let least = moved.len() * if is_v1 { v1::MOVE_BYTES } else { RECORD_BYTES };
        let shared = (least <= allowance && peer.is_in_step(members.group.filled(), moved))
            .then(|| self.encode_shared(is_v1, members, queue))
            .filter(|range| range.bytes <= allowance);
        let range = shared.unwrap_or_else(|| self.encode_own(peer, members, allowance, queue));
        peer.recipient.flow.movement += range.bytes;
        match is_v1 && shared.is_some() {
            true => self.shared_v1.send(range, peer.client, &mut peer.recipient, queue),
            false => queue.send(&mut peer.recipient, range),
        }
    }

    #[inline]
    fn encode_shared(
        &mut self,
        is_v1: bool,
        members: Members<'_>,
        queue: &mut SendQueue,
    ) -> PacketRange {
        let range = self.shared[usize::from(is_v1)].unwrap_or_else(|| match is_v1 {
            true => self.shared_v1.encode(members, queue),
            false => self.encode_deltas(Some(members.group.moved()), members, queue),
        });
        *self.shared[usize::from(is_v1)].insert(range)
    }

    fn encode_own(
        &mut self,
        peer: &mut Peer,
        members: Members<'_>,
        allowance: usize,
        queue: &mut SendQueue,
    ) -> PacketRange {
        self.deltas.copy_from(members.group.moved());
        self.deltas.intersect_with(&peer.known);
        self.deltas.difference_with(&peer.pending_spawn);
        self.deltas.difference_with(&peer.stale);
        // A peer that only lacks some entities, as when they are hidden, needs no choosing.
        let is_plain = peer.version != Version::One && peer.stale.is_empty();
        if is_plain && self.deltas.len() * RECORD_BYTES <= allowance {
            let range = self.encode_deltas(None, members, queue);
            if range.bytes <= allowance {
                return range;
            }
        }
        peer.stale.union_with(&self.deltas);
        self.choose(peer, members, allowance);
        if peer.version == Version::One {
            return v1::encode_moves(&self.chosen, peer.client, members, queue);
        }
        let (time, mut range) = (micros(self.time), queue.begin());
        let record =
            |&slot| (usize::from(slot), code(slot, members, &self.deltas, &self.codes, self.scale));
        let packet = |records: &[u8]| queue.append(&mut range, ToClient::Moves { time, records });
        self.writer.write(self.chosen.iter().map(record), packet);
        range
    }

    /// The Moves packets of this tick's deltas for `slots`, or with none, for `self.deltas`.
    fn encode_deltas(
        &mut self,
        slots: Option<&IndexSet<Slot>>,
        members: Members<'_>,
        queue: &mut SendQueue,
    ) -> PacketRange {
        let (slots, time, mut range) =
            (slots.unwrap_or(&self.deltas), micros(self.time), queue.begin());
        let packet = |records: &[u8]| queue.append(&mut range, ToClient::Moves { time, records });
        self.writer.write_deltas(slots.words(), members.group.members(), &self.codes, packet);
        range
    }

    /// Moves as many of a peer's stale slots as fit `allowance` to `self.chosen`.
    fn choose(&mut self, peer: &mut Peer, members: Members<'_>, allowance: usize) {
        let (version, mut left) = (peer.version, allowance.saturating_sub(HEADER_BYTES));
        let fits = |&slot: &Slot| {
            let cost = match version {
                Version::One => v1::MOVE_BYTES,
                _ => code(slot, members, &self.deltas, &self.codes, self.scale).len() + GAP_BYTES,
            };
            left.checked_sub(cost).map(|rest| left = rest).is_some()
        };
        self.chosen.clear();
        if peer.recipient.flow.has_budget() {
            self.deltas.iter().for_each(|slot| *peer.stale_since.entry(slot) = self.time);
            let distance = members.distances_from(peer.client);
            // How far away it is, for each tick that it has waited.
            let rank = |slot| {
                let since = peer.stale_since.get(slot).copied().unwrap_or_default();
                (distance(slot) + 1.0) / ((self.time - since).div_duration_f32(self.tick) + 1.0)
            };
            let ranked = self.ranking.lowest(allowance / RECORD_BYTES, peer.stale.iter(), rank);
            self.chosen.extend(ranked.take_while(fits));
            self.chosen.sort_unstable();
        } else if allowance > HEADER_BYTES {
            let had_its_turn = |&slot: &Slot| slot < peer.stale_cursor;
            let next = peer.stale.iter().skip_while(had_its_turn);
            self.chosen
                .extend(next.chain(peer.stale.iter().take_while(had_its_turn)).take_while(fits));
        }
        self.chosen.iter().for_each(|&slot| _ = peer.stale.remove(slot));
        let last = self.chosen.last().copied().unwrap_or(peer.stale_cursor);
        peer.stale_cursor = if peer.stale.is_empty() { Slot(0) } else { last };
    }
}

/// A slot's record: this tick's delta if it is among `deltas`, and otherwise its absolute position.
#[inline]
fn code(
    slot: Slot,
    members: Members<'_>,
    deltas: &IndexSet<Slot>,
    codes: &Codes,
    scale: Scale,
) -> Code {
    match deltas.contains(slot) {
        true => codes.get(members.group.member(slot).into()),
        false => Code::absolute(scale.place(members.entity(slot).published())),
    }
}
