//! Which group holds which entity, kept in both directions.

use alloc::vec::{Drain, Vec};
use core::ops;

use tinyvec::TinyVec;

use super::group::InterestGroup;
use crate::feed::index::{Arena, Column, EntityIndex, GroupIndex, Slot};

pub struct Groups {
    groups: Arena<GroupIndex, InterestGroup>,
    /// In order of group.
    memberships: Column<EntityIndex, TinyVec<[Membership; 6]>>,
    changes: Vec<Change>,
}

/// An entity's place in a group.
#[derive(Clone, Copy, Debug, Default)]
pub struct Membership {
    pub group: GroupIndex,
    pub slot: Slot,
}

/// What a group's subscribers must hear of.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Entered(EntityIndex, Membership),
    Exited(EntityIndex, Membership),
    /// The group has become another view, which its subscribers must load.
    Refocused(GroupIndex),
}

impl Groups {
    pub fn new() -> Groups {
        Groups { groups: Arena::new(), memberships: Column::new(), changes: Vec::new() }
    }

    pub fn open(&mut self, group: InterestGroup) -> GroupIndex {
        self.groups.insert_with(|_| group)
    }

    pub fn close(&mut self, index: GroupIndex) -> InterestGroup {
        let group = self.groups.remove(index);
        for slot in group.filled().iter() {
            let memberships = &mut self.memberships[group.member(slot)];
            memberships.remove(place(memberships, index).expect("a member knows its group"));
        }
        group
    }

    #[inline]
    pub fn memberships(&self, entity: EntityIndex) -> &[Membership] {
        self.memberships.get(entity).map_or(&[], |memberships| memberships)
    }

    #[inline]
    pub fn slot(&self, group: GroupIndex, entity: EntityIndex) -> Option<Slot> {
        let memberships = self.memberships(entity);
        place(memberships, group).ok().map(|at| memberships[at].slot)
    }

    /// Gives an entity a slot in a group, unless it has one.
    #[inline]
    pub fn add(&mut self, index: GroupIndex, entity: EntityIndex) {
        let (group, memberships) = (&mut self.groups[index], self.memberships.entry(entity));
        let Err(at) = place(memberships, index) else { return };
        let membership = Membership { group: index, slot: group.fill_slot(entity) };
        memberships.insert(at, membership);
        if group.subscribers > 0 {
            self.changes.push(Change::Entered(entity, membership));
        }
    }

    pub fn remove(&mut self, group: GroupIndex, entity: EntityIndex) {
        let memberships = &mut self.memberships[entity];
        let membership = memberships.remove(place(memberships, group).expect("it is a member"));
        self.groups[group].free_slot(membership.slot);
        self.changes.push(Change::Exited(entity, membership));
    }

    pub fn remove_from_all(&mut self, entity: EntityIndex) {
        while let Some(membership) = self.memberships.entry(entity).pop() {
            self.groups[membership.group].free_slot(membership.slot);
            self.changes.push(Change::Exited(entity, membership));
        }
    }

    /// Marks an entity's slots as moved.
    #[inline]
    pub fn mark_moved(&mut self, entity: EntityIndex) {
        for it in self.memberships.get(entity).into_iter().flatten() {
            self.groups[it.group].moved.insert(it.slot);
        }
    }

    /// Marks all slots as moved, but those of the entities that stood `still`.
    pub fn mark_all_moved(&mut self, still: impl Iterator<Item = EntityIndex>) {
        self.groups.values_mut().for_each(InterestGroup::mark_all_moved);
        for it in still.filter_map(|entity| self.memberships.get(entity)).flatten() {
            self.groups[it.group].moved.remove(it.slot);
        }
    }

    pub fn note_refocused(&mut self, group: GroupIndex) {
        self.changes.push(Change::Refocused(group));
    }

    pub fn drain_changes(&mut self) -> Drain<'_, Change> {
        self.changes.drain(..)
    }
}

impl ops::Index<GroupIndex> for Groups {
    type Output = InterestGroup;

    #[inline]
    fn index(&self, index: GroupIndex) -> &InterestGroup {
        &self.groups[index]
    }
}

impl ops::IndexMut<GroupIndex> for Groups {
    #[inline]
    fn index_mut(&mut self, index: GroupIndex) -> &mut InterestGroup {
        &mut self.groups[index]
    }
}

/// A group's place among an entity's memberships, or where it would go.
#[inline]
fn place(memberships: &[Membership], group: GroupIndex) -> Result<usize, usize> {
    memberships.binary_search_by_key(&group, |membership| membership.group)
}
