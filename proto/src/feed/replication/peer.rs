//! What one connected client knows of its interest group.

use super::send_queue::{Recipient, SendQueue};
use super::v1;
use crate::engine::Time;
use crate::feed::index::{Column, GroupIndex, IndexSet, Slot};
use crate::feed::store::Entity;
use crate::feed::wire::{ToClient, Version};
use crate::feed::{ClientId, Rule};

/// A peer holds only how it differs from its group, as sets of slots. So a slow client costs a few
/// bits for each entity, and no queue of movement.
pub struct Peer {
    pub client: ClientId,
    pub version: Version,
    pub recipient: Recipient,
    pub group: Option<GroupIndex>,
    /// Its place among that group's peers.
    pub place: usize,

    /// It has had the entity's spawn, and gets its RPCs.
    pub known: IndexSet<Slot>,
    /// It is to be sent the whole entity, even if that is known, and no movement until then. One
    /// that is hidden from it may be here until its turn comes.
    pub pending_spawn: IndexSet<Slot>,
    /// It missed a move, so a delta would mislead it.
    pub stale: IndexSet<Slot>,
    /// Its prediction of the entity is wrong.
    pub needs_correction: IndexSet<Slot>,
    /// It has yet to be sent all that is in a new view.
    pub loading: bool,

    /// Under a budget, when each stale slot became so.
    pub stale_since: Column<Slot, Time>,
    /// With no budget, the slot from which stale poses are sent next, so that all have their turn.
    pub stale_cursor: Slot,
    /// The last Steer that was read, from which it reconciles after a Correction.
    pub last_step: u64,
    pub bytes_sent: u64,
}

impl Peer {
    pub fn new(client: ClientId, version: Version, recipient: Recipient) -> Peer {
        Peer {
            client,
            version,
            recipient,
            group: None,
            place: 0,
            known: IndexSet::default(),
            pending_spawn: IndexSet::default(),
            stale: IndexSet::default(),
            needs_correction: IndexSet::default(),
            loading: true,
            stale_since: Column::new(),
            stale_cursor: Slot(0),
            last_step: 0,
            bytes_sent: 0,
        }
    }

    #[inline]
    pub fn is_up_to_date(&self) -> bool {
        let lacks = [&self.pending_spawn, &self.stale, &self.needs_correction];
        !self.loading && lacks.iter().all(|slots| slots.is_empty())
    }

    /// Whether its group's own Moves packets are right for it. Joiners, laggards and those from whom
    /// a moving entity is hidden need packets of their own.
    #[inline]
    pub fn is_in_step(&self, filled: &IndexSet<Slot>, moved: &IndexSet<Slot>) -> bool {
        let knows_all = self.pending_spawn.is_empty() && self.known.len() == filled.len();
        self.stale.is_empty()
            && (knows_all || moved.is_subset(&self.known) && moved.is_disjoint(&self.pending_spawn))
    }

    #[inline]
    pub fn understands(&self, packet: &ToClient<'_>) -> bool {
        self.version != Version::One || v1::has(packet)
    }

    #[inline]
    pub fn owns(&self, entity: &Entity) -> bool {
        entity.owner() == Some(self.client)
    }

    #[inline]
    pub fn may_read(&self, entity: &Entity, property: &Rule) -> bool {
        !property.is_owner_only() || self.owns(entity)
    }

    /// Drops all that it holds for a slot, and returns whether it must be sent a Destroy.
    #[inline]
    pub fn forget(&mut self, slot: Slot) -> bool {
        self.pending_spawn.remove(slot);
        self.stale.remove(slot);
        self.needs_correction.remove(slot);
        self.known.remove(slot)
    }

    /// Sends it a packet of its own, if its version has that.
    pub fn send(&mut self, packet: ToClient<'_>, queue: &mut SendQueue) {
        if self.understands(&packet) {
            let range = queue.encode(packet);
            queue.send(&mut self.recipient, range);
        }
    }

    pub fn send_ownership(&mut self, entity: &Entity, queue: &mut SendQueue) {
        self.send(ToClient::Ownership { entity: entity.id(), owned: self.owns(entity) }, queue);
        self.send_correction(entity, queue);
    }

    /// Tells it where an entity truly is, if it predicts that one.
    pub fn send_correction(&mut self, entity: &Entity, queue: &mut SendQueue) {
        if self.owns(entity) && entity.template().steering.is_some() {
            let (step, pose) = (self.last_step, entity.pose());
            self.send(ToClient::Correction { entity: entity.id(), step, pose }, queue);
        }
    }
}
