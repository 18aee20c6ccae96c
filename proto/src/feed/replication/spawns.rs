//! Sending a peer the entities that it lacks, each one whole.

use alloc::vec::Vec;
use core::{hint, mem};

use super::hidden::Hidden;
use super::members::{Members, Ranking};
use super::peer::Peer;
use super::send_queue::{PacketRange, SendQueue};
use super::v1;
use crate::engine::Time;
use crate::feed::config::HIGH_WATER;
use crate::feed::index::{Column, GroupIndex, IndexSet, Slot};
use crate::feed::wire::{Scale, ToClient, Version};

/// What a spawn costs at least.
const SPAWN_BYTES: usize = 8;

pub struct SpawnSender {
    pub hidden: Hidden,
    scale: Scale,
    /// The group whose spawns are kept in `shared` for its other peers.
    sharing: Option<GroupIndex>,
    /// For each version, the slots that have been encoded, and their packets.
    shared: [(IndexSet<Slot>, Column<Slot, PacketRange>); 2],

    // Kept only for their memory.
    chosen: Vec<Slot>,
    ranking: Ranking,
}

impl SpawnSender {
    pub fn new(scale: Scale) -> SpawnSender {
        SpawnSender {
            hidden: Hidden::default(),
            scale,
            sharing: None,
            shared: [(); 2].map(|()| (IndexSet::default(), Column::new())),
            chosen: Vec::new(),
            ranking: Ranking::default(),
        }
    }

    /// Must come before [`send_pending`](Self::send_pending) if the world has changed since the last
    /// call, or the queue has been flushed.
    pub fn forget_shared(&mut self) {
        self.sharing = None;
    }

    /// Sends a peer a turn's worth of its Corrections and spawns, as far as it has room and budget.
    /// `is_shared` says that its group has other peers.
    pub fn send_pending(
        &mut self,
        now: Time,
        peer: &mut Peer,
        members: Members<'_>,
        is_shared: bool,
        queue: &mut SendQueue,
    ) {
        let limit = peer.recipient.flow.queued + HIGH_WATER;
        // A peer that has loaded gets its spawns even when it lags, as those are never dropped.
        let has_room = |peer: &Peer| {
            let flow = &peer.recipient.flow;
            flow.queued < limit && if peer.loading { !flow.is_lagging() } else { flow.room() > 0 }
        };
        let mut chosen = mem::take(&mut self.chosen);
        chosen.extend(peer.needs_correction.iter());
        for slot in chosen.drain(..) {
            if has_room(peer) && peer.needs_correction.remove(slot) && peer.known.contains(slot) {
                peer.send_correction(members.entity(slot), queue);
            }
        }
        if has_room(peer) && !peer.pending_spawn.is_empty() {
            self.choose(now, peer, members, &mut chosen);
        }
        if !is_shared {
            // A prefetch: in a tight loop the cache misses overlap, where below each would be
            // waited for in turn.
            for entity in chosen.iter().map(|&slot| members.entity(slot)) {
                hint::black_box((entity.id(), entity.owner(), entity.published().rotation));
            }
        }
        for slot in chosen.drain(..) {
            if !has_room(peer) || peer.recipient.flow.budget_left(now) == 0 {
                break;
            }
            self.send(peer, slot, members, is_shared, queue);
        }
        self.chosen = chosen;
    }

    /// Sends a peer one entity if its spawn is pending, unless it is hidden.
    #[inline]
    pub fn send(
        &mut self,
        peer: &mut Peer,
        slot: Slot,
        members: Members<'_>,
        is_shared: bool,
        queue: &mut SendQueue,
    ) {
        if !peer.pending_spawn.remove(slot)
            || self.hidden.contains(members.group.member(slot), peer.client)
        {
            return;
        }
        peer.stale.remove(slot);
        let (entity, is_new) = (members.entity(slot), peer.known.insert(slot));
        let range = match is_shared && is_new && !peer.owns(entity) {
            true => self.encode_shared(peer, slot, members, queue),
            false => self.encode(peer, slot, members, is_new, queue),
        };
        queue.send(&mut peer.recipient, range);
        match (peer.owns(entity), is_new) {
            (true, true) => peer.send_ownership(entity, queue),
            (true, false) => peer.send_correction(entity, queue),
            (false, _) => {}
        }
    }

    /// A joiner's own entities come first. Under a budget, the nearest are next.
    fn choose(&mut self, now: Time, peer: &Peer, members: Members<'_>, chosen: &mut Vec<Slot>) {
        let (flow, pending) = (&peer.recipient.flow, peer.pending_spawn.iter());
        let count = HIGH_WATER.min(flow.budget_left(now)).div_ceil(SPAWN_BYTES);
        if peer.loading {
            chosen.extend(members.owned_by(peer.client).take(count));
        }
        if flow.has_budget() {
            chosen.extend(self.ranking.lowest(count, pending, members.distances_from(peer.client)));
        } else {
            chosen.extend(pending.take(count));
        }
    }

    #[inline]
    fn encode_shared(
        &mut self,
        peer: &Peer,
        slot: Slot,
        members: Members<'_>,
        queue: &mut SendQueue,
    ) -> PacketRange {
        if self.sharing.replace(members.index) != Some(members.index) {
            self.shared.iter_mut().for_each(|(slots, _)| slots.clear());
        }
        let version = usize::from(peer.version == Version::One);
        if self.shared[version].0.insert(slot) {
            *self.shared[version].1.entry(slot) = self.encode(peer, slot, members, true, queue);
        }
        self.shared[version].1[slot]
    }

    /// All that a peer may know of an entity.
    fn encode(
        &self,
        peer: &Peer,
        slot: Slot,
        members: Members<'_>,
        is_new: bool,
        queue: &mut SendQueue,
    ) -> PacketRange {
        match peer.version {
            Version::One if is_new => return v1::encode_spawn(slot, members, queue),
            Version::One => return v1::encode_moves(&[slot], peer.client, members, queue),
            Version::Two => {}
        }
        let it = members.entity(slot);
        let (entity, template, placement) =
            (it.id(), it.template().id, self.scale.place(it.published()));
        let mut range = queue.encode(ToClient::Enter { entity, template, slot: slot.0, placement });
        for (rule, value) in it.properties().filter(|(rule, _)| peer.may_read(it, rule)) {
            queue.append(&mut range, ToClient::Property { entity, property: rule.id, value });
        }
        range
    }
}
