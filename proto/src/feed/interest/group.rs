//! One interest group: the entities that are in one view.

use alloc::vec::Vec;

use super::bounding_box::greater;
use super::sphere::{ROUNDING, Sphere};
use crate::feed::index::{Column, EntityIndex, IndexSet, Slot};
use crate::feed::pose::distance_squared;
use crate::feed::store::{Entity, Store};
use crate::feed::{Room, View};

/// Clients with equal views share one group, and so share its packets.
pub struct InterestGroup {
    pub(super) view: View,
    pub(super) room: Room,
    /// None for a whole room.
    pub(super) sphere: Option<Sphere>,
    pub(super) subscribers: usize,
    /// How much further from the centre every member may get before one can be out of view.
    pub(super) clearance: f32,
    /// The entity in each slot that is `filled`.
    members: Column<Slot, EntityIndex>,
    filled: IndexSet<Slot>,
    free: Vec<Slot>,
    pub(super) moved: IndexSet<Slot>,
}

impl InterestGroup {
    #[inline]
    pub fn member(&self, slot: Slot) -> EntityIndex {
        self.members[slot]
    }

    /// The entity in each slot. Only those of [`filled`](Self::filled) slots mean anything.
    pub fn members(&self) -> &[EntityIndex] {
        self.members.as_slice()
    }

    pub fn filled(&self) -> &IndexSet<Slot> {
        &self.filled
    }

    /// The slots whose entities moved in this tick. Between ticks it is empty.
    pub fn moved(&self) -> &IndexSet<Slot> {
        &self.moved
    }

    pub fn centre(&self) -> Option<[f32; 3]> {
        self.sphere.map(|sphere| sphere.centre)
    }

    /// Whether a member would stay one at `position`.
    pub fn keeps(&self, entity: &Entity, position: [f32; 3]) -> bool {
        entity.is_always_visible() || self.sphere.is_none_or(|sphere| sphere.keeps(position))
    }

    pub(super) fn new(view: View, room: Room, sphere: Option<Sphere>) -> InterestGroup {
        InterestGroup {
            view,
            room,
            sphere,
            subscribers: 0,
            clearance: 0.0,
            members: Column::new(),
            filled: IndexSet::default(),
            free: Vec::new(),
            moved: IndexSet::default(),
        }
    }

    /// Whether an entity of its room is in view.
    #[inline]
    pub(super) fn admits(&self, entity: &Entity) -> bool {
        entity.is_always_visible()
            || self.sphere.is_none_or(|sphere| sphere.admits(entity.published().position))
    }

    pub(super) fn fill_slot(&mut self, entity: EntityIndex) -> Slot {
        let slot = self.free.pop().unwrap_or(self.members().len().into());
        *self.members.entry(slot) = entity;
        self.filled.insert(slot);
        slot
    }

    pub(super) fn free_slot(&mut self, slot: Slot) {
        self.filled.remove(slot);
        self.moved.remove(slot);
        self.free.push(slot);
    }

    pub(super) fn mark_all_moved(&mut self) {
        self.moved.copy_from(&self.filled);
    }

    /// Finds the members that are outside `sphere`, which is where the view has gone in this tick.
    /// None has got further from the centre by more than `drift`.
    pub(super) fn find_exited(
        &mut self,
        (sphere, drift): (Sphere, f32),
        positions: &[[f32; 3]],
        store: &Store,
        exited: &mut Vec<EntityIndex>,
    ) {
        self.clearance -= drift;
        if self.clearance > 0.0 {
            return;
        }
        let members = self.members.as_slice();
        let check_all = Some(sphere) != self.sphere || self.moved.len() > members.len() / 2;
        // Later members will enter within the radius.
        let mut furthest = sphere.radius * sphere.radius;
        let limit = sphere.outer_radius * sphere.outer_radius;
        for slot in if check_all { &self.filled } else { &self.moved }.iter() {
            let member = members[usize::from(slot)];
            match distance_squared(sphere.centre, positions[usize::from(member)]) {
                distance if distance <= limit => furthest = greater(distance, furthest),
                _ if store[member].is_always_visible() => {}
                _ => exited.push(member),
            }
        }
        if check_all {
            self.clearance = sphere.outer_radius - libm::sqrtf(furthest) * ROUNDING;
        }
    }
}
