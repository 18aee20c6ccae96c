//! An interest group's entities, by slot.

use alloc::vec::Vec;

use crate::feed::ClientId;
use crate::feed::index::{GroupIndex, Slot};
use crate::feed::interest::{Interest, InterestGroup};
use crate::feed::pose::distance_squared;
use crate::feed::store::{Entity, Store};

/// What replication reads of the layers below, for one group.
#[derive(Clone, Copy)]
pub struct Members<'a> {
    pub index: GroupIndex,
    pub group: &'a InterestGroup,
    store: &'a Store,
    interest: &'a Interest,
}

impl<'a> Members<'a> {
    #[inline]
    pub fn new(index: GroupIndex, store: &'a Store, interest: &'a Interest) -> Self {
        Members { index, group: interest.group(index), store, interest }
    }

    #[inline]
    pub fn entity(&self, slot: Slot) -> &'a Entity {
        &self.store[self.group.member(slot)]
    }

    pub fn owned_by(&self, client: ClientId) -> impl Iterator<Item = Slot> {
        let owned = self.store.owned_by(client).filter_map(|id| self.store.find(id).ok());
        owned.filter_map(|entity| self.interest.slot(self.index, entity))
    }

    /// Measures how far each slot is from the view's centre, or else from the client's oldest entity.
    pub fn distances_from(&self, client: ClientId) -> impl Fn(Slot) -> f32 {
        let oldest = || Some(self.store.get(self.store.owned_by(client).next()?)?.pose().position);
        let origin = self.group.centre().or_else(oldest);
        move |slot| {
            let position = self.interest.position(self.group.member(slot));
            origin.map_or(0.0, |origin| libm::sqrtf(distance_squared(origin, position)))
        }
    }
}

/// Chooses the slots on which a budget is spent.
#[derive(Default)]
pub struct Ranking(Vec<(f32, Slot)>);

impl Ranking {
    /// The `count` slots of lowest rank, in order.
    pub fn lowest(
        &mut self,
        count: usize,
        slots: impl Iterator<Item = Slot>,
        rank: impl Fn(Slot) -> f32,
    ) -> impl Iterator<Item = Slot> {
        let order = |a: &(f32, Slot), b: &(f32, Slot)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        self.0.clear();
        if count > 0 {
            self.0.extend(slots.map(|slot| (rank(slot), slot)));
        }
        if count < self.0.len() {
            self.0.select_nth_unstable_by(count, order);
            self.0.truncate(count);
        }
        self.0.sort_unstable_by(order);
        self.0.iter().map(|&(_, slot)| slot)
    }
}
