//! Entities coming into rooms and scenes, and leaving them.

use core::mem;

use super::effort::{ENTITY, STEP, VISIT};
use super::entity::Watcher;
use super::grid::{Displaced, Entry};
use super::scene::Sphere;
use super::search::Search;
use super::tick::{Movers, Stage};
use super::{Entity, World, WorldError};
use crate::feed::wire::ToClient;
use crate::feed::{EntityId, Room};

impl World {
    /// Makes an entity visible from anywhere in its room, or no longer. It can still be hidden.
    pub fn set_always_visible(&mut self, id: EntityId, always: bool) -> Result<(), WorldError> {
        let index = self.index(id)?;
        self.preserve(index);
        let entity = &mut self.entities[index];
        if mem::replace(&mut entity.always_visible, always) == always || entity.fresh {
            return Ok(());
        }
        let position = entity.published.position;
        self.rooms.set_beacon(entity.room, index, always);
        if always {
            self.offer(index);
        } else {
            for at in (0..self.entities[index].watchers.len()).rev() {
                let scene = self.entities[index].watchers[at].scene as usize;
                self.scenes[scene].slack = 0.0;
                if !self.scenes[scene].keeps(position) {
                    self.evict(scene, index);
                    // This tick may yet bring the sphere to it, which the edge would not notice.
                    if self.scenes[scene].unserved && !self.scenes[scene].links.is_empty() {
                        self.search_later(scene, Search::Grid);
                    }
                }
            }
        }
        Ok(())
    }

    /// Visits the entities of `room` that stood within `radius` of `position` at the last tick.
    pub fn near(&self, room: Room, position: [f32; 3], radius: f32, mut each: impl FnMut(&Entity)) {
        let sphere = Sphere { centre: position, radius, outer_radius: radius };
        // A tick counts only once all of it is published. Some have changed cells by then.
        let is_partial = matches!(self.stage, Stage::Publishing(_));
        let reach = if is_partial { radius + self.longest_step } else { radius };
        let place = |entry: &Entry| if is_partial { entry.before } else { entry.now };
        self.grid.visit(room, position, reach, |cell| {
            if sphere.admits(cell.extent.nearest_to(position)) {
                let inside = cell.entries.iter().filter(|entry| sphere.admits(place(entry)));
                inside.for_each(|entry| each(&self.entities[entry.entity as usize]));
            }
        });
    }

    pub(super) fn reveal_next(&mut self) {
        self.post.effort.spend(STEP);
        self.fresh.pop().into_iter().for_each(|index| self.reveal(index));
    }

    /// Makes sure that every scene which should hold the entity does.
    pub(super) fn announce(&mut self, index: usize) {
        if self.entities[index].fresh {
            self.reveal(index);
        } else if !self.searching.is_empty() {
            self.offer(index);
        }
    }

    /// Takes an entity out of its room, and leaves it fresh.
    pub(super) fn withdraw(&mut self, index: usize) {
        self.post.effort.spend(VISIT);
        while let Some(watcher) = self.entities[index].watchers.last() {
            self.evict(watcher.scene as usize, index);
        }
        let entity = &mut self.entities[index];
        if mem::replace(&mut entity.fresh, true) {
            return;
        }
        entity.moved = false;
        self.moved.remove(index);
        entity.details.iter_mut().for_each(|details| details.trail.clear());
        if entity.always_visible {
            self.rooms.set_beacon(entity.room, index, false);
        }
        let displaced = self.grid.remove(entity.spot);
        self.follow_up(displaced);
    }

    #[inline]
    pub(super) fn follow_up(&mut self, displaced: Displaced) {
        if let Some((entity, spot)) = displaced {
            self.entities[entity].spot = spot;
        }
    }

    /// Seats an entity in each scene that should hold it.
    pub(super) fn offer(&mut self, index: usize) {
        let (entity, mut found) = (&self.entities[index], mem::take(&mut self.scratch.found));
        let position = (!entity.always_visible).then_some(entity.published.position);
        self.post.effort.spend(VISIT);
        self.rooms.visit(entity.room, position, |scene| {
            self.post.effort.spend(2 * STEP);
            found.extend(self.scenes[scene].wants(entity).then_some(scene));
        });
        // Each then goes at the end of the entity's watchers.
        found.sort_unstable();
        found.drain(..).for_each(|scene| self.admit(scene, index));
        self.scratch.found = found;
    }

    /// Seats an entity in a scene, unless it is there.
    pub(super) fn admit(&mut self, scene: usize, index: usize) {
        let entity = &mut self.entities[index];
        self.post.effort.spend(ENTITY);
        let Err(at) = entity.watcher(scene) else { return };
        let (watcher, scene) = (scene as u32, &mut self.scenes[scene]);
        let slot = scene.seat(index);
        entity.watchers.insert(at, Watcher { scene: watcher, slot: slot as u32 });
        if self.movers == Movers::Most && self.due.contains(index) {
            scene.moved.insert(slot);
        }
        let shifted = entity.watchers.len() - at;
        self.post.effort.spend(2 * ENTITY + scene.links.len() * STEP + shifted / 2);
        for &link in &scene.links {
            let link = &mut self.links[link];
            if !entity.is_hidden_from(link.client) {
                link.owed.insert(slot);
                link.stir(&mut self.restless);
            }
        }
    }

    pub(super) fn evict(&mut self, scene: usize, index: usize) {
        let entity = &mut self.entities[index];
        let at = entity.watcher(scene).expect("only a member is evicted");
        let (slot, scene) = (entity.watchers.remove(at).slot as usize, &mut self.scenes[scene]);
        scene.vacate(slot);
        let shifted = entity.watchers.len() - at;
        self.post.effort.spend(4 * ENTITY + scene.links.len() * STEP + shifted / 2);
        let mut parcel = None;
        for &link in &scene.links {
            let link = &mut self.links[link];
            if link.forget(slot) {
                let destroy = || self.post.wrap(ToClient::Destroy { entity: entity.id });
                let parcel = *parcel.get_or_insert_with(destroy);
                self.post.send(link, parcel);
            }
        }
    }

    /// Brings a fresh entity into its room.
    fn reveal(&mut self, index: usize) {
        let Some(entity) = self.entities.get_mut(index).filter(|it| it.fresh) else { return };
        (entity.published, entity.fresh) = (entity.pose, false);
        entity.spot = self.grid.add(entity.room, entity.pose.position, index);
        self.positions[index] = entity.pose.position;
        if entity.always_visible {
            self.rooms.set_beacon(entity.room, index, true);
        }
        self.offer(index);
    }
}
