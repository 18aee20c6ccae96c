//! Replication: what each interest group and each lagging client is sent.
//!
//! Destroys, properties and RPCs are queued as they happen. Movement is sent at each tick. Spawns,
//! Corrections and missed movement wait until a peer has room, and may take several turns.

mod flow;
mod hidden;
mod members;
mod movement;
mod peer;
mod peers;
mod send_queue;
mod spawns;
mod v1;

use alloc::vec::Vec;
use core::mem;
use core::time::Duration;

use self::flow::Flow;
use self::hidden::Hidden;
use self::members::Members;
use self::movement::MoveSender;
use self::peer::Peer;
use self::peers::{DirtyQueue, Peers};
use self::send_queue::{Recipient, SendQueue};
use self::spawns::SpawnSender;
use super::config::HIGH_WATER;
use super::index::{Column, EntityIndex, GroupIndex, IndexSet, PeerIndex, Slot};
use super::interest::{Change, Interest, Membership};
use super::store::{Entity, Store};
use super::wire::{ToClient, Version};
use super::{ClientId, Pose, Rule, ServerConfig};
use crate::engine::{ConnId, Outbox, Time};

/// The bytes of spawns and missed movement, over all peers, after which the rest wait for a later
/// turn. A crowd that loads a large world then holds up nobody else.
const CATCH_UP_BYTES: usize = 1 << 20;
/// What it counts toward that to rank a pending spawn. A peer with a budget is sent few, but all
/// are ranked to choose them.
const RANKING_BYTES: usize = 8;
/// How many peers catch up in one turn.
const CATCH_UP_PEERS: usize = 256;
/// A peer that has been sent this much is [busy](Alert::Busy).
const BUSY_BYTES: u64 = 16 << 10;

pub struct Replication {
    peers: Peers,
    queue: SendQueue,
    moves: MoveSender,
    spawns: SpawnSender,
    /// The peers that have spent their budget, and go on at the next tick.
    throttled: IndexSet<PeerIndex>,
    /// What is left of [`CATCH_UP_BYTES`] in this tick.
    spawn_allowance: usize,
    /// The connection that was last given something.
    last_recipient: Option<ConnId>,
    alerts: Vec<(ConnId, Alert)>,
    bytes_sent: u64,
    max_backlog: usize,
    tick: Duration,
}

/// What the session layer must act on.
#[derive(Clone, Copy, Debug)]
pub enum Alert {
    /// The connection has just begun to be sent much.
    Busy,
    /// It is past `max_backlog`.
    TooSlow,
}

/// Which of the peers that know an entity get an RPC.
#[derive(Clone, Copy)]
pub enum Recipients {
    Only(Option<PeerIndex>),
    AllBut(Option<ClientId>),
}

impl Replication {
    pub fn new(config: &ServerConfig) -> Replication {
        Replication {
            peers: Peers::new(),
            queue: SendQueue::default(),
            moves: MoveSender::new(config),
            spawns: SpawnSender::new(config.scale),
            throttled: IndexSet::default(),
            spawn_allowance: 0,
            last_recipient: None,
            alerts: Vec::new(),
            bytes_sent: 0,
            max_backlog: config.max_backlog,
            tick: config.tick,
        }
    }

    pub fn peer_count(&self) -> usize {
        self.peers.all.len()
    }

    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }

    /// Must come before an entity's first move.
    pub fn add_entity(&mut self, entity: EntityIndex) {
        self.moves.add_entity(entity);
    }

    pub fn remove_entity(&mut self, entity: EntityIndex) {
        self.spawns.hidden.forget(entity);
    }

    pub fn add_peer(&mut self, client: ClientId, conn: ConnId, version: Version) -> PeerIndex {
        let flow = Flow::new(conn, self.max_backlog);
        self.peers.all.insert_with(|index| Peer::new(client, version, Recipient::new(index, flow)))
    }

    pub fn remove_peer(&mut self, peer: PeerIndex) {
        self.peers.set_group(peer, None);
        self.peers.all.remove(peer);
        self.throttled.remove(peer);
    }

    pub fn group_of(&self, peer: PeerIndex) -> Option<GroupIndex> {
        self.peers.all[peer].group
    }

    /// Moves a peer to another group. What both hold is not destroyed, but gets its new slot.
    pub fn set_group(
        &mut self,
        index: PeerIndex,
        to: Option<GroupIndex>,
        store: &Store,
        interest: &Interest,
    ) {
        let peer = &mut self.peers.all[index];
        for slot in mem::take(&mut peer.known).iter() {
            let entity = interest.group(peer.group.expect("it knew a slot")).member(slot);
            match to.and_then(|group| interest.slot(group, entity)) {
                Some(slot) => _ = peer.known.insert(slot),
                None => {
                    peer.send(ToClient::Destroy { entity: store[entity].id() }, &mut self.queue)
                }
            }
        }
        match to {
            Some(group) => peer.pending_spawn.copy_from(interest.group(group).filled()),
            None => peer.pending_spawn.clear(),
        }
        peer.stale.clear();
        peer.needs_correction.clear();
        peer.loading = true;
        self.peers.dirty.mark(peer);
        self.peers.set_group(index, to);
    }

    pub fn set_budget(&mut self, peer: PeerIndex, bytes_per_second: Option<u32>) {
        let peer = &mut self.peers.all[peer];
        peer.recipient.flow.set_budget(bytes_per_second, self.tick);
        peer.stale_since = Column::new();
        self.peers.dirty.mark(peer);
    }

    pub fn set_last_step(&mut self, peer: PeerIndex, step: u64) {
        self.peers.all[peer].last_step = step;
    }

    /// A peer has taken all that it was sent.
    pub fn drained(&mut self, peer: PeerIndex) {
        let peer = &mut self.peers.all[peer];
        peer.recipient.flow.drained();
        self.peers.dirty.mark(peer);
    }

    /// Whether a peer has been sent an entity, and not yet its Destroy.
    pub fn knows(&self, peer: PeerIndex, entity: EntityIndex, interest: &Interest) -> bool {
        self.slot(peer, entity, interest).is_some_and(|it| self.peers.all[peer].known.contains(it))
    }

    /// A change for a connected client must be followed by [`set_hidden`](Self::set_hidden).
    pub fn hidden_mut(&mut self) -> &mut Hidden {
        &mut self.spawns.hidden
    }

    /// Takes an entity from a peer, or gives it back, if it is in that peer's group.
    pub fn set_hidden(
        &mut self,
        peer: PeerIndex,
        entity: EntityIndex,
        hidden: bool,
        store: &Store,
        interest: &Interest,
    ) {
        let Some(slot) = self.slot(peer, entity, interest) else { return };
        let peer = &mut self.peers.all[peer];
        if !hidden {
            peer.pending_spawn.insert(slot);
            self.peers.dirty.mark(peer);
        } else if peer.forget(slot) {
            peer.send(ToClient::Destroy { entity: store[entity].id() }, &mut self.queue);
        }
    }

    /// Follows the groups' changes. The entities that have exited must still be in the store.
    pub fn apply(&mut self, changes: impl Iterator<Item = Change>, store: &Store) {
        let Replication { peers, queue, spawns, .. } = self;
        for change in changes {
            match change {
                Change::Entered(entity, Membership { group, slot }) => {
                    peers.for_each_in(group, |peer, dirty| {
                        if !spawns.hidden.contains(entity, peer.client) {
                            peer.pending_spawn.insert(slot);
                            dirty.mark(peer);
                        }
                    });
                }
                Change::Exited(entity, Membership { group, slot }) => {
                    let (packet, mut range) =
                        (ToClient::Destroy { entity: store[entity].id() }, None);
                    peers.for_each_in(group, |peer, _| {
                        if peer.forget(slot) {
                            let range = *range.get_or_insert_with(|| queue.encode(packet));
                            queue.send(&mut peer.recipient, range);
                        }
                    });
                }
                Change::Refocused(group) => peers.for_each_in(group, |peer, dirty| {
                    peer.loading = true;
                    dirty.mark(peer);
                }),
            }
        }
    }

    /// Sends a property's new value. A peer with no room gets the whole entity when it has drained.
    pub fn send_property(&mut self, entity: &Entity, rule: &Rule, value: &[u8], to: &[Membership]) {
        let (queue, mut range) = (&mut self.queue, None);
        let packet = ToClient::Property { entity: entity.id(), property: rule.id, value };
        for &Membership { group, slot } in to {
            self.peers.for_each_in(group, |peer, dirty| {
                let is_wanted = peer.understands(&packet) && peer.may_read(entity, rule);
                if !(is_wanted && peer.known.contains(slot)) {
                    return;
                }
                if peer.recipient.flow.room() == 0 {
                    peer.pending_spawn.insert(slot);
                    return dirty.mark(peer);
                }
                let range = *range.get_or_insert_with(|| queue.encode(packet));
                queue.send(&mut peer.recipient, range);
            });
        }
    }

    /// Sends an RPC, after the entity's spawn for those who still wait for that.
    pub fn send_rpc(
        &mut self,
        entity: EntityIndex,
        packet: ToClient<'_>,
        to: Recipients,
        store: &Store,
        interest: &Interest,
    ) {
        let Replication { peers, queue, spawns, .. } = self;
        let range = queue.encode(packet);
        let mut send = |peer: &mut Peer, Membership { group, slot }| {
            // Only to a joiner that is lagging does an entity stay unseen until its turn comes.
            if !(peer.known.contains(slot) || peer.loading && peer.recipient.flow.is_lagging()) {
                spawns.send(peer, slot, Members::new(group, store, interest), false, queue);
            }
            if peer.known.contains(slot) {
                queue.send(&mut peer.recipient, range);
            }
        };
        match to {
            Recipients::Only(peer) => {
                if let Some(peer) = peer.map(|peer| &mut peers.all[peer])
                    && let Some(group) = peer.group
                    && let Some(slot) = interest.slot(group, entity)
                {
                    send(peer, Membership { group, slot });
                }
            }
            Recipients::AllBut(left_out) => {
                for &membership in interest.memberships(entity) {
                    peers.for_each_in(membership.group, |peer, _| {
                        if Some(peer.client) != left_out {
                            send(peer, membership);
                        }
                    });
                }
            }
        }
    }

    /// Sends a packet that is about no entity.
    pub fn send(&mut self, to: impl IntoIterator<Item = PeerIndex>, packet: ToClient<'_>) {
        let range = self.queue.encode(packet);
        for peer in to {
            let peer = &mut self.peers.all[peer];
            if peer.understands(&packet) {
                self.queue.send(&mut peer.recipient, range);
            }
        }
    }

    /// Tells a peer that it has gained or lost an entity, with the properties that go with that.
    pub fn send_ownership(
        &mut self,
        index: PeerIndex,
        entity: EntityIndex,
        store: &Store,
        interest: &Interest,
    ) {
        if !self.knows(index, entity, interest) {
            return;
        }
        let (peer, it) = (&mut self.peers.all[index], &store[entity]);
        let owned = peer.owns(it);
        for (rule, value) in it.properties().filter(|(rule, _)| rule.is_owner_only()) {
            let packet = match owned {
                true => ToClient::Property { entity: it.id(), property: rule.id, value },
                false => ToClient::Unset { entity: it.id(), property: rule.id },
            };
            peer.send(packet, &mut self.queue);
        }
        peer.send_ownership(it, &mut self.queue);
        // In version 1 it may have made a Move that will now be dropped.
        if !owned && peer.version == Version::One && it.template().steering.is_some() {
            self.correct(index, entity, false, interest);
        }
    }

    /// Has a peer told that an entity is not where it predicts. If the entity `has_moved`, version 1
    /// hears of that at the tick anyway.
    pub fn correct(
        &mut self,
        peer: PeerIndex,
        entity: EntityIndex,
        has_moved: bool,
        interest: &Interest,
    ) {
        let Some(slot) = self.slot(peer, entity, interest) else { return };
        let peer = &mut self.peers.all[peer];
        match peer.version {
            Version::One if has_moved || !peer.known.contains(slot) => return,
            Version::One => peer.stale.insert(slot),
            Version::Two => peer.needs_correction.insert(slot),
        };
        self.peers.dirty.mark(peer);
    }

    pub fn needs_tick(&self) -> bool {
        !self.throttled.is_empty()
    }

    /// Begins the tick of `time`, and names the groups that it must serve even if nothing moves.
    pub fn begin_tick(&mut self, time: Time, wake: impl FnMut(GroupIndex)) {
        self.moves.begin_tick(time);
        self.spawn_allowance = CATCH_UP_BYTES;
        self.throttled.iter().filter_map(|peer| self.group_of(peer)).for_each(wake);
        self.throttled.clear();
    }

    #[inline]
    pub fn record_move(&mut self, entity: EntityIndex, from: Pose, to: Pose) {
        self.moves.record(entity, from, to);
    }

    /// Sends a group's peers this tick's movement, and in the same write, what has come into view.
    pub fn send_tick<E>(
        &mut self,
        now: Time,
        group: GroupIndex,
        store: &Store,
        interest: &Interest,
        out: &mut Outbox<'_, E>,
    ) {
        let Replication { peers, queue, moves, spawns, throttled, spawn_allowance, .. } = self;
        let (members, is_shared) =
            (Members::new(group, store, interest), peers.count_in(group) > 1);
        moves.begin_group();
        spawns.forget_shared();
        peers.for_each_in(group, |peer, dirty| {
            let allowance = movement_allowance(now, peer, out);
            moves.send(peer, members, allowance, queue);
            if peer.is_up_to_date() {
                return;
            }
            if *spawn_allowance == 0 {
                return dirty.mark(peer);
            }
            let (before, ranking) = (peer.recipient.flow.queued, ranking_bytes(peer));
            spawns.send_pending(now, peer, members, is_shared, queue);
            let bytes = ranking + peer.recipient.flow.queued - before;
            *spawn_allowance = spawn_allowance.saturating_sub(bytes);
            end_peers_turn(peer, dirty, throttled, queue, out);
        });
        // While the packets are still in the cache.
        self.flush(now, out);
    }

    /// Whether there is something for [`catch_up`](Self::catch_up) or [`flush`](Self::flush) to do,
    /// or an alert to take.
    pub fn has_work(&self) -> bool {
        self.peers.dirty.len() > 0 || !self.queue.is_empty() || !self.alerts.is_empty()
    }

    /// Sends a turn's worth of what the peers lack.
    pub fn catch_up<E>(
        &mut self,
        now: Time,
        store: &Store,
        interest: &Interest,
        out: &mut Outbox<'_, E>,
    ) {
        let Replication { peers, queue, moves, spawns, throttled, .. } = self;
        let (mut bytes, mut served) = (0, 0);
        spawns.forget_shared();
        for _ in 0..peers.dirty.len() {
            if bytes >= CATCH_UP_BYTES || served == CATCH_UP_PEERS {
                break;
            }
            out.progressed();
            let index = peers.dirty.pop().expect("it has that many");
            let Some(peer) = peers.all.get_mut(index).filter(|it| !it.is_up_to_date()) else {
                continue;
            };
            bytes += ranking_bytes(peer);
            let (before, group) = (peer.recipient.flow.queued, peer.group);
            if let Some(group) = group {
                let (members, is_shared) =
                    (Members::new(group, store, interest), peers.count_in(group) > 1);
                let peer = &mut peers.all[index];
                // Half of the room, so that a joiner gets both movement and the rest of the world.
                let allowance = movement_allowance(now, peer, out).min(HIGH_WATER / 2);
                moves.send(peer, members, allowance, queue);
                spawns.send_pending(now, peer, members, is_shared, queue);
            }
            let peer = &mut peers.all[index];
            end_peers_turn(peer, &mut peers.dirty, throttled, queue, out);
            (bytes, served) = (bytes + peer.recipient.flow.queued - before, served + 1);
        }
    }

    /// Hands what is queued to the engine, which writes it over as many turns as that takes.
    pub fn flush<E>(&mut self, now: Time, out: &mut Outbox<'_, E>) {
        let mut last = None;
        for peer in self.queue.flush(out) {
            let Some(peer) = self.peers.all.get_mut(peer) else { continue };
            let (flow, before) = (&mut peer.recipient.flow, peer.bytes_sent);
            let bytes = flow.flushed(now, out) as u64;
            peer.bytes_sent += bytes;
            self.bytes_sent += bytes;
            if before < BUSY_BYTES && peer.bytes_sent >= BUSY_BYTES {
                self.alerts.push((flow.conn, Alert::Busy));
            }
            if flow.is_too_slow() {
                self.alerts.push((flow.conn, Alert::TooSlow));
            }
            last = Some(flow.conn);
        }
        self.last_recipient = last.or(self.last_recipient);
    }

    pub fn flush_if_long<E>(&mut self, now: Time, out: &mut Outbox<'_, E>) {
        if self.queue.is_long() {
            self.flush(now, out);
        }
    }

    /// The connection that was last given something.
    pub fn take_last_recipient(&mut self) -> Option<ConnId> {
        self.last_recipient.take()
    }

    pub fn next_alert(&mut self) -> Option<(ConnId, Alert)> {
        self.alerts.pop()
    }

    fn slot(&self, peer: PeerIndex, entity: EntityIndex, interest: &Interest) -> Option<Slot> {
        interest.slot(self.group_of(peer)?, entity)
    }
}

/// The bytes of movement that a peer can be sent now.
#[inline]
fn movement_allowance<E>(now: Time, peer: &mut Peer, out: &Outbox<'_, E>) -> usize {
    let room = peer.recipient.flow.room_for_movement(out);
    let budget = peer.recipient.flow.budget_left(now);
    // Entities that wait to appear get half of a budget, or movement would starve them.
    room.min(if peer.pending_spawn.is_empty() { budget } else { budget / 2 })
}

fn ranking_bytes(peer: &Peer) -> usize {
    if peer.recipient.flow.has_budget() { peer.pending_spawn.len() * RANKING_BYTES } else { 0 }
}

/// Says Loaded to a peer that now has its whole view, or else settles when it is to go on.
fn end_peers_turn<E>(
    peer: &mut Peer,
    dirty: &mut DirtyQueue,
    throttled: &mut IndexSet<PeerIndex>,
    queue: &mut SendQueue,
    out: &Outbox<'_, E>,
) {
    if peer.pending_spawn.is_empty() && mem::take(&mut peer.loading) {
        peer.send(ToClient::Loaded, queue);
    }
    let flow = &peer.recipient.flow;
    // One that is behind is marked dirty when it has drained.
    if peer.is_up_to_date() || flow.is_lagging() || out.is_behind(flow.conn) {
        return;
    }
    match flow.has_budget() {
        true => _ = throttled.insert(peer.recipient.index),
        false => dirty.mark(peer),
    }
}
