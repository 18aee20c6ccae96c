//! Which entities each scene holds.

use alloc::collections::BTreeSet;
use alloc::collections::btree_map::Entry as RoomEntry;
use alloc::vec::Vec;
use core::mem;

use super::entity::{Stage, Watcher};
use super::grid::{Displaced, Entry};
use super::scene::{Scene, Sphere};
use super::turn::CLIENTS_PER_TURN;
use super::{View, World, WorldError};
use crate::feed::wire::ToClient;
use crate::feed::{EntityId, Room};

/// A room's scenes, and its entities that are visible from anywhere.
#[derive(Default)]
pub struct Presence {
    whole: Vec<usize>,
    partial: Vec<usize>,
    beacons: BTreeSet<usize>,
}

impl World {
    /// Makes an entity visible from anywhere in its room, or no longer. It can still be hidden.
    pub fn set_always_visible(&mut self, id: EntityId, always: bool) -> Result<(), WorldError> {
        let index = self.index(id)?;
        let entity = &mut self.entities[index];
        if mem::replace(&mut entity.always_visible, always) == always
            || entity.stage == Stage::Fresh
        {
            return Ok(());
        }
        let (room, position) = (entity.room, entity.published.position);
        self.edit_room(room, |presence| match always {
            true => presence.beacons.insert(index),
            false => presence.beacons.remove(&index),
        });
        if always {
            self.offer(index);
        } else {
            for at in (0..self.entities[index].watchers.len()).rev() {
                let scene = self.entities[index].watchers[at].scene as usize;
                self.scenes[scene].slack = 0.0;
                if !self.scenes[scene].keeps(position) {
                    self.evict(scene, index);
                }
            }
        }
        Ok(())
    }

    /// The entities of `room` that stood within `radius` of `position` at the last tick.
    pub fn near(
        &self,
        room: Room,
        position: [f32; 3],
        radius: f32,
        mut each: impl FnMut(&super::Entity),
    ) {
        let sphere = Sphere { centre: position, radius, outer_radius: radius };
        self.grid.visit(room, position, radius, |cell| {
            let inside = cell.entries.iter().filter(|entry| sphere.admits(entry.now));
            inside.for_each(|entry| each(&self.entities[entry.entity as usize]));
        });
    }

    /// Brings a fresh entity into its room.
    pub(super) fn reveal(&mut self, index: usize) {
        let Some(entity) = self.entities.get_mut(index).filter(|it| it.stage == Stage::Fresh)
        else {
            return;
        };
        let (room, now) = (entity.room, entity.pose.position);
        (entity.published, entity.stage, entity.arrived) = (entity.pose, Stage::Placed, true);
        entity.spot = self.grid.insert(room, Entry { now, before: now, entity: index as u32 });
        self.tracks[index].position = now;
        self.moved.push(index);
        // Asking every view about every spawn would cost clients × entities, so most wait a tick.
        let urgent = entity.always_visible || entity.followed || entity.owner.is_some();
        if entity.always_visible {
            self.edit_room(room, |presence| presence.beacons.insert(index));
        }
        for at in 0..self.rooms.get(&room).map_or(0, |presence| presence.whole.len()) {
            self.admit(self.rooms[&room].whole[at], index);
        }
        if urgent {
            self.announce(index);
        }
        self.has_arrivals |= !urgent;
    }

    /// Makes sure that every scene which should hold the entity does.
    pub(super) fn announce(&mut self, index: usize) {
        self.reveal(index);
        if mem::replace(&mut self.entities[index].stage, Stage::Announced) != Stage::Announced {
            self.offer(index);
        }
    }

    /// Takes an entity out of its room, and leaves it fresh.
    pub(super) fn withdraw(&mut self, index: usize) {
        while let Some(watcher) = self.entities[index].watchers.last() {
            self.evict(watcher.scene as usize, index);
        }
        let entity = &mut self.entities[index];
        if mem::replace(&mut entity.stage, Stage::Fresh) == Stage::Fresh {
            return;
        }
        (entity.moved, entity.arrived) = (false, false);
        entity.details.iter_mut().for_each(|details| details.trail.clear());
        let (room, always, displaced) =
            (entity.room, entity.always_visible, self.grid.remove(entity.spot));
        self.follow_up(displaced);
        if always {
            self.edit_room(room, |presence| presence.beacons.remove(&index));
        }
    }

    #[inline]
    pub(super) fn follow_up(&mut self, displaced: Displaced) {
        if let Some((entity, spot)) = displaced {
            self.entities[entity].spot = spot;
        }
    }

    /// Moves the scenes of room `from` that follow a fresh entity to where it will appear.
    #[cold]
    pub(super) fn bring_followers(&mut self, index: usize, from: Room) {
        let super::Entity { id, followed, room, pose, .. } = self.entities[index];
        let lags = |scene: &Scene| {
            matches!(scene.view, View::Following { entity, .. } if entity == id)
                && (scene.room != room || scene.sphere.is_some_and(|it| it.centre != pose.position))
        };
        while let Some(scene) = self.rooms.get(&from).filter(|_| followed).and_then(|presence| {
            presence.partial.iter().copied().find(|&scene| lags(&self.scenes[scene]))
        }) {
            self.refocus(scene);
        }
    }

    /// The scene for `view`, unless that sees nothing.
    pub(super) fn scene_for(&mut self, view: View) -> Option<usize> {
        let (room, sphere) = self.locate(view)?;
        let whole = self.rooms.get(&room).filter(|_| sphere.is_none()).map(|it| &it.whole);
        let mut equal =
            self.by_view.get(&view.key()).into_iter().chain(whole.into_iter().flatten());
        // A scene is served in one turn, so a crowd is split among several.
        if let Some(&scene) = equal.find(|&&it| self.scenes[it].links.len() < CLIENTS_PER_TURN) {
            return Some(scene);
        }
        let scene = self.scenes.insert(Scene::new(view, room, sphere));
        self.by_view.insert(view.key(), scene);
        self.enter_room(scene);
        Some(scene)
    }

    pub(super) fn drop_scene(&mut self, scene: usize) {
        self.leave_room(scene);
        self.evict_where(scene, |_| true);
        self.unlist(scene);
        self.scenes.remove(scene);
    }

    /// Stops a scene from being found by its view.
    pub(super) fn unlist(&mut self, scene: usize) {
        let key = self.scenes[scene].view.key();
        if self.by_view.get(&key) == Some(&scene) {
            self.by_view.remove(&key);
        }
    }

    /// Makes a scene agree at once with a view that has changed.
    pub(super) fn refocus(&mut self, scene: usize) {
        let Some((room, sphere)) = self.locate(self.scenes[scene].view) else { return };
        self.leave_room(scene);
        (self.scenes[scene].room, self.scenes[scene].sphere) = (room, sphere);
        self.scenes[scene].slack = 0.0;
        let keeps = |position| sphere.is_none_or(|sphere| sphere.keeps(position));
        self.evict_where(scene, |it| {
            it.room != room || !(it.always_visible || keeps(it.published.position))
        });
        self.enter_room(scene);
        for &link in &self.scenes[scene].links {
            self.links[link].loading = true;
            self.links[link].stir(&mut self.restless);
        }
    }

    /// Where a view looks now.
    pub(super) fn locate(&self, view: View) -> Option<(Room, Option<Sphere>)> {
        let (room, centre, radius) = match view {
            View::Nothing => return None,
            View::Room(room) => return Some((room, None)),
            View::Around { room, position, radius } => (room, position, radius),
            View::Following { entity, radius } => {
                let entity = self.entity(entity)?;
                let pose =
                    if entity.stage == Stage::Fresh { entity.pose } else { entity.published };
                (entity.room, pose.position, radius)
            }
        };
        let outer_radius = radius * (1.0 + self.config.view_margin);
        Some((room, Some(Sphere { centre, radius, outer_radius })))
    }

    /// Seats an entity in a scene, unless it is there.
    pub(super) fn admit(&mut self, scene: usize, index: usize) {
        let entity = &mut self.entities[index];
        let Err(at) = entity.watcher(scene) else { return };
        let slot = self.scenes[scene].seat(index);
        entity.watchers.insert(at, Watcher { scene: scene as u32, slot: slot as u32 });
        for &link in &self.scenes[scene].links {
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

    fn evict_where(&mut self, scene: usize, unwanted: impl Fn(&super::Entity) -> bool) {
        let mut from = 0;
        while let Some(slot) = self.scenes[scene].filled.iter_from(from).next() {
            let index = self.scenes[scene].member(slot);
            if unwanted(&self.entities[index]) {
                self.evict(scene, index);
            }
            from = slot + 1;
        }
    }

    /// Seats an entity in each scene with a radius that should hold it.
    fn offer(&mut self, index: usize) {
        let entity = &self.entities[index];
        let Some(presence) = self.rooms.get(&entity.room) else { return };
        let mut found = mem::take(&mut self.scratch.found);
        found.extend(presence.partial.iter().filter(|&&scene| {
            let near = |sphere: Sphere| sphere.admits(entity.published.position);
            entity.always_visible || self.scenes[scene].sphere.is_some_and(near)
        }));
        found.drain(..).for_each(|scene| self.admit(scene, index));
        self.scratch.found = found;
    }

    fn enter_room(&mut self, scene: usize) {
        let Scene { room, sphere, .. } = self.scenes[scene];
        let mut found = mem::take(&mut self.scratch.found);
        let presence = self.rooms.entry(room).or_default();
        match sphere {
            Some(_) => presence.partial.push(scene),
            None => presence.whole.push(scene),
        }
        found.extend(&presence.beacons);
        let (centre, radius) =
            sphere.map_or(([0.0; 3], f32::INFINITY), |it| (it.centre, it.radius));
        self.grid.visit(room, centre, radius, |cell| {
            let inside = |entry: &&Entry| sphere.is_none_or(|sphere| sphere.admits(entry.now));
            found.extend(cell.entries.iter().filter(inside).map(|entry| entry.entity as usize));
        });
        // With slots in the order of memory, a tick reads straight through.
        found.sort_unstable();
        found.drain(..).for_each(|index| self.admit(scene, index));
        self.scratch.found = found;
    }

    fn leave_room(&mut self, scene: usize) {
        self.edit_room(self.scenes[scene].room, |presence| {
            presence.whole.retain(|&other| other != scene);
            presence.partial.retain(|&other| other != scene);
        });
    }

    fn edit_room<R>(&mut self, room: Room, edit: impl FnOnce(&mut Presence) -> R) {
        let mut entry = match self.rooms.entry(room) {
            RoomEntry::Occupied(entry) => entry,
            RoomEntry::Vacant(entry) => entry.insert_entry(Presence::default()),
        };
        edit(entry.get_mut());
        let Presence { whole, partial, beacons } = entry.get();
        if whole.is_empty() && partial.is_empty() && beacons.is_empty() {
            entry.remove();
        }
    }
}
