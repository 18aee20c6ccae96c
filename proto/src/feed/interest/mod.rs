//! Interest management: which entities are in each view.
//!
//! Equal views share an [`InterestGroup`]. The grid finds the entities near a view, and the rooms
//! find the views near an entity. Each entry and exit is reported as a [`Change`].

mod bounding_box;
mod grid;
mod group;
mod groups;
mod rooms;
mod sphere;
mod views;

use alloc::vec::Vec;
use core::mem;

use self::bounding_box::greater;
use self::grid::Grid;
pub use self::group::InterestGroup;
use self::groups::Groups;
pub use self::groups::{Change, Membership};
use self::rooms::Rooms;
use self::sphere::{ROUNDING, Sphere};
use self::views::Views;
use super::index::{EntityIndex, GroupIndex, IndexSet, Slot};
use super::pose::distance_squared;
use super::store::{Entity, Store};
use super::{EntityId, Pose, Room, ServerConfig, View};
use crate::engine::Seed;

pub struct Interest {
    groups: Groups,
    views: Views,
    grid: Grid,
    rooms: Rooms,
    view_margin: f32,

    /// The groups that the next tick must update, even if nothing moves near them.
    awake: IndexSet<GroupIndex>,
    /// So few entities move in this tick that each wakes its own groups, and the others sleep.
    is_quiet: bool,
    /// So many move that it is less work to mark all slots, and unmark those that stood still.
    most_moved: bool,
    /// No entity has moved further than this in this tick.
    longest_step: f32,
    /// How many entities have been put in new or changed views, since that was last cleared.
    pub populated: usize,

    // Kept only for their memory.
    found_entities: Vec<EntityIndex>,
    found_groups: Vec<GroupIndex>,
}

impl Interest {
    pub fn new(config: &ServerConfig, seed: &Seed) -> Interest {
        Interest {
            groups: Groups::new(),
            views: Views::default(),
            grid: Grid::new(config.cell_size, seed),
            rooms: Rooms::default(),
            view_margin: config.view_margin,
            awake: IndexSet::default(),
            is_quiet: false,
            most_moved: false,
            longest_step: 0.0,
            populated: 0,
            found_entities: Vec::new(),
            found_groups: Vec::new(),
        }
    }

    #[inline]
    pub fn group(&self, index: GroupIndex) -> &InterestGroup {
        &self.groups[index]
    }

    pub fn group_count(&self) -> usize {
        self.views.len()
    }

    #[inline]
    pub fn memberships(&self, entity: EntityIndex) -> &[Membership] {
        self.groups.memberships(entity)
    }

    #[inline]
    pub fn slot(&self, group: GroupIndex, entity: EntityIndex) -> Option<Slot> {
        self.groups.slot(group, entity)
    }

    /// Where an entity stood at the last tick. This reads less memory than asking the store.
    #[inline]
    pub fn position(&self, entity: EntityIndex) -> [f32; 3] {
        self.grid.positions()[usize::from(entity)]
    }

    /// Visits the entities that stood within `radius` of `centre` at the last tick.
    pub fn near(&self, room: Room, centre: [f32; 3], radius: f32, each: impl FnMut(EntityIndex)) {
        self.grid.within(room, Sphere { centre, radius, outer_radius: radius }, each);
    }

    /// What has happened to the groups since the last call, in order.
    pub fn drain_changes(&mut self) -> impl Iterator<Item = Change> {
        self.groups.drain_changes()
    }

    /// Brings an entity into its room, and into the groups that can see it there.
    pub fn insert(&mut self, index: EntityIndex, entity: &Entity) {
        self.grid.insert(index, entity.room(), entity.published().position);
        if entity.is_always_visible() {
            self.rooms.set_always_visible(entity.room(), index, true);
        }
        self.add_to_groups(index, entity);
    }

    /// Undoes [`insert`](Self::insert).
    pub fn remove(&mut self, index: EntityIndex, entity: &Entity) {
        self.groups.remove_from_all(index);
        if entity.is_always_visible() {
            self.rooms.set_always_visible(entity.room(), index, false);
        }
        self.grid.remove(index);
    }

    /// An entity has become always visible, or has stopped being so.
    pub fn visibility_changed(&mut self, index: EntityIndex, entity: &Entity) {
        self.rooms.set_always_visible(entity.room(), index, entity.is_always_visible());
        if entity.is_always_visible() {
            return self.add_to_groups(index, entity);
        }
        for at in (0..self.memberships(index).len()).rev() {
            let group = self.memberships(index)[at].group;
            self.groups[group].clearance = 0.0;
            if !self.groups[group].keeps(entity, entity.published().position) {
                self.groups.remove(group, index);
            }
        }
    }

    /// Returns the group for `view`, unless that sees nothing. A subscriber that is alone in its
    /// `current` group may get that one back, changed. Otherwise it must still
    /// [`unsubscribe`](Self::unsubscribe) from that.
    pub fn subscribe(
        &mut self,
        view: View,
        current: Option<GroupIndex>,
        store: &Store,
    ) -> Option<GroupIndex> {
        let is_reusable = |&group: &GroupIndex| {
            let group = &self.groups[group];
            group.subscribers == 1 && group.sphere.is_some() && view.radius().is_some()
        };
        let group = match (self.views.get(view), current.filter(is_reusable)) {
            (Some(group), _) => {
                // It may be due to move there at the next tick, and still hold what is elsewhere.
                if let View::Around { position, .. } = view
                    && self.groups[group].centre() != Some(position)
                {
                    self.refocus(group, store);
                }
                group
            }
            (None, Some(group)) => {
                self.change_view(group, view, store);
                group
            }
            (None, None) => {
                let (room, sphere) = self.locate(view, store)?;
                let group = self.groups.open(InterestGroup::new(view, room, sphere));
                self.views.insert(view, group);
                self.populate(group);
                group
            }
        };
        self.groups[group].subscribers += usize::from(Some(group) != current);
        Some(group)
    }

    pub fn unsubscribe(&mut self, index: GroupIndex) {
        self.groups[index].subscribers -= 1;
        if self.groups[index].subscribers == 0 {
            let group = self.groups.close(index);
            self.rooms.remove_group(group.room, group.sphere, index);
            self.views.remove(group.view);
            self.awake.remove(index);
        }
    }

    /// Moves the groups that follow a fresh entity to where it will appear.
    pub fn refocus_followers(&mut self, entity: EntityId, store: &Store) {
        let mut followers = mem::take(&mut self.found_groups);
        followers.extend(self.views.following(entity));
        for index in followers.drain(..) {
            let group = &self.groups[index];
            if self.locate(group.view, store) != Some((group.room, group.sphere)) {
                self.refocus(index, store);
            }
        }
        self.found_groups = followers;
    }

    /// Has the next tick update a group.
    pub fn wake(&mut self, group: GroupIndex) {
        self.awake.insert(group);
    }

    pub fn needs_tick(&self) -> bool {
        !self.awake.is_empty()
    }

    /// Begins a tick. Each of `moved` is next given to [`move_entity`](Self::move_entity), and then
    /// [`finish_tick`](Self::finish_tick) is called.
    pub fn begin_tick(&mut self, moved: &IndexSet<EntityIndex>) {
        (self.is_quiet, self.longest_step) = (2 * moved.len() < self.views.len(), 0.0);
        let count = self.grid.positions().len();
        self.most_moved = 2 * moved.len() > count;
        if self.most_moved {
            self.groups.mark_all_moved(moved.complement(count));
        }
    }

    /// Takes an entity to the pose that it has just published.
    #[inline]
    pub fn move_entity(&mut self, index: EntityIndex, entity: &Entity, from: Pose) {
        let to = entity.published();
        let step = from.offset_to(to).iter().map(|axis| axis.abs()).sum();
        self.longest_step = greater(step, self.longest_step);
        self.grid.relocate(index, to.position);
        if !self.most_moved {
            self.groups.mark_moved(index);
        }
        if self.is_quiet {
            self.wake_groups_of(index, entity);
        }
    }

    /// Updates each group that the tick may have changed, and then gives it to `updated`.
    pub fn finish_tick(&mut self, store: &Store, mut updated: impl FnMut(&mut Self, GroupIndex)) {
        let mut due = mem::take(&mut self.found_groups);
        match self.is_quiet {
            true => due.extend(self.awake.iter()),
            // In this order, neighbours find the entities that they share still in the cache.
            false => due.extend(self.rooms.groups()),
        }
        self.awake.clear();
        for group in due.drain(..) {
            self.update_group(group, store);
            updated(self, group);
            self.groups[group].moved.clear();
        }
        self.found_groups = due;
        self.grid.finish_tick();
    }

    #[cold]
    fn wake_groups_of(&mut self, index: EntityIndex, entity: &Entity) {
        self.add_to_groups(index, entity);
        let holders = self.groups.memberships(index).iter().map(|membership| membership.group);
        holders.chain(self.views.following(entity.id())).for_each(|it| _ = self.awake.insert(it));
    }

    /// Moves a group's sphere to where its view now looks, and finds who has crossed its edge.
    fn update_group(&mut self, index: GroupIndex, store: &Store) {
        let InterestGroup { view, room, sphere: Some(before), .. } = self.groups[index] else {
            return;
        };
        let sphere = self.locate(view, store).and_then(|(_, sphere)| sphere).unwrap_or(before);
        let shift = libm::sqrtf(distance_squared(before.centre, sphere.centre));
        let drift = (shift + self.longest_step) * ROUNDING;

        let (group, found) = (&mut self.groups[index], &mut self.found_entities);
        group.find_exited((sphere, drift), self.grid.positions(), store, found);
        group.sphere = Some(sphere);
        found.drain(..).for_each(|entity| self.groups.remove(index, entity));
        self.rooms.move_group(room, before, sphere, index);

        // In a quiet tick, those who walked into a sphere that stood still have added themselves.
        if !self.is_quiet || sphere != before {
            self.grid.find_entered(room, [before, sphere], drift, found);
            found.drain(..).for_each(|entity| self.groups.add(index, entity));
        }
    }

    fn add_to_groups(&mut self, index: EntityIndex, entity: &Entity) {
        let position = (!entity.is_always_visible()).then_some(entity.published().position);
        self.rooms.visit(entity.room(), position, |group| {
            self.found_groups.extend(self.groups[group].admits(entity).then_some(group));
        });
        // Each then goes at the end of the entity's memberships.
        self.found_groups.sort_unstable();
        self.found_groups.drain(..).for_each(|group| self.groups.add(group, index));
    }

    fn change_view(&mut self, group: GroupIndex, view: View, store: &Store) {
        let old = mem::replace(&mut self.groups[group].view, view);
        self.views.remove(old);
        self.views.insert(view, group);
        match (old, view) {
            // Only its position is new, so it moves at the next tick as an entity would.
            (View::Around { room: was, .. }, View::Around { room, .. })
                if was == room && old.radius() == view.radius() =>
            {
                self.wake(group);
            }
            _ => self.refocus(group, store),
        }
    }

    /// Makes a group agree with its view at once.
    fn refocus(&mut self, index: GroupIndex, store: &Store) {
        let Some((room, sphere)) = self.locate(self.groups[index].view, store) else { return };
        let group = &mut self.groups[index];
        self.rooms.remove_group(group.room, group.sphere, index);
        (group.room, group.sphere, group.clearance) = (room, sphere, 0.0);
        let stays = |it: &Entity| it.room() == room && group.keeps(it, it.published().position);
        let members = group.filled().iter().map(|slot| group.member(slot));
        self.found_entities.extend(members.filter(|&member| !stays(&store[member])));
        self.found_entities.drain(..).for_each(|entity| self.groups.remove(index, entity));
        self.populate(index);
        self.groups.note_refocused(index);
    }

    /// Puts a group in its room, and adds all that it can see there.
    fn populate(&mut self, index: GroupIndex) {
        let InterestGroup { room, sphere, .. } = self.groups[index];
        self.rooms.add_group(room, sphere, index);
        let everywhere =
            Sphere { centre: [0.0; 3], radius: f32::INFINITY, outer_radius: f32::INFINITY };
        let found = &mut self.found_entities;
        found.extend(self.rooms.always_visible(room));
        self.grid.within(room, sphere.unwrap_or(everywhere), |entity| found.push(entity));
        // With slots in the order of memory, a tick reads straight through.
        found.sort_unstable();
        self.populated += found.len();
        found.drain(..).for_each(|entity| self.groups.add(index, entity));
    }

    /// Where a view looks now, unless it sees nothing or follows an entity that is gone.
    fn locate(&self, view: View, store: &Store) -> Option<(Room, Option<Sphere>)> {
        let (room, centre, radius) = match view {
            View::Nothing => return None,
            View::Room(room) => return Some((room, None)),
            View::Around { room, position, radius } => (room, position, radius),
            View::Following { entity, radius } => {
                let entity = store.get(entity)?;
                (entity.room(), entity.viewpoint(), radius)
            }
        };
        let outer_radius = radius * (1.0 + self.view_margin);
        Some((room, Some(Sphere { centre, radius, outer_radius })))
    }
}
