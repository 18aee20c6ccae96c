//! Who crosses the edge of a view at a tick.

use core::mem;

use super::World;
use super::effort::{STEP, VISIT};
use super::extent::greater;
use super::scene::Sphere;
use super::search::Search;
use super::tick::Movers;
use crate::feed::pose::distance_squared;

/// More than rounding can take from a distance.
const ROUNDING: f32 = 1.001;

impl World {
    /// Moves a scene's sphere to where its view now looks, and updates its members. Returns false
    /// if so many leave that it must be called again.
    pub(super) fn patrol(&mut self, index: usize) -> bool {
        let Some(before) = self.scenes[index].sphere else { return true };
        let located = self.locate(self.scenes[index].view).and_then(|(_, sphere)| sphere);
        let (scene, sphere) = (&mut self.scenes[index], located.unwrap_or(before));
        let (room, shift) = (scene.room, distance_squared(before.centre, sphere.centre));
        let drift = (libm::sqrtf(shift) + self.longest_step) * ROUNDING;
        scene.slack -= drift;
        if (scene.slack <= 0.0 || scene.slack.is_nan()) && !self.see_off(index, before, sphere) {
            self.scenes[index].slack = 0.0;
            // The view may turn back before the next call.
            self.search_later(index, Search::Grid);
            return false;
        }
        self.scenes[index].sphere = Some(sphere);
        self.rooms.move_scene(room, before, sphere, index);
        let were_offered = self.movers == Movers::Few && sphere == before;
        if !were_offered && !before.admits(self.grid.extent(room).furthest_from(before.centre)) {
            self.see_in(index, before, sphere, drift);
        }
        true
    }

    /// Returns whether all who are out of view have gone.
    fn see_off(&mut self, index: usize, before: Sphere, sphere: Sphere) -> bool {
        let most = self.most_at_once(index);
        let (scene, mut found) = (&mut self.scenes[index], mem::take(&mut self.scratch.found));
        let all = sphere != before || scene.moved.len() > scene.members.len() / 2;
        let slots = if all { &scene.filled } else { &scene.moved };
        self.post.effort.spend(slots.len() * STEP);
        let (members, positions) = (&scene.members[..], &self.positions[..]);
        // Later members will come in within the radius.
        let (mut furthest, limit) =
            (sphere.radius * sphere.radius, sphere.outer_radius * sphere.outer_radius);
        for slot in slots.iter() {
            let member = members[slot] as usize;
            match distance_squared(sphere.centre, positions[member]) {
                distance if distance <= limit => furthest = greater(distance, furthest),
                _ if found.len() > most => break,
                _ if self.entities[member].always_visible => {}
                _ => found.push(member),
            }
        }
        if all {
            scene.slack = sphere.outer_radius - libm::sqrtf(furthest) * ROUNDING;
        }
        let is_all = found.len() <= most;
        found.drain(..).for_each(|member| self.evict(index, member));
        self.scratch.found = found;
        is_all
    }

    /// Whatever was inside at the last tick is a member already. Nothing has come nearer by more
    /// than `drift`, so only those that close to the edge need a second look.
    fn see_in(&mut self, index: usize, before: Sphere, sphere: Sphere, drift: f32) {
        let mut found = mem::take(&mut self.scratch.found);
        let inner = greater(sphere.radius / ROUNDING - drift, 0.0);
        let [inner, outer] = [inner, sphere.radius].map(|radius| radius * radius);
        self.grid.visit(self.scenes[index].room, sphere.centre, sphere.radius, |cell| {
            let was_inside = before.admits(cell.extent.furthest_from(before.centre));
            self.post.effort.spend(VISIT / 8);
            let is_still = !cell.changed && sphere == before;
            if was_inside || is_still || !sphere.admits(cell.extent.nearest_to(sphere.centre)) {
                return;
            }
            self.post.effort.spend(cell.entries.len() * STEP);
            // A few at a time and with no branch, as most entries are inside or out at random.
            for entries in cell.entries.chunks(64) {
                let mut rim = 0u64;
                for entry in entries.iter().rev() {
                    let distance = distance_squared(sphere.centre, entry.now);
                    rim = rim << 1 | u64::from((inner <= distance) & (distance <= outer));
                }
                while rim != 0 {
                    let entry = &entries[rim.trailing_zeros() as usize];
                    found.extend((!before.admits(entry.before)).then_some(entry.entity as usize));
                    rim &= rim - 1;
                }
            }
        });
        self.admit_all(index, &mut found);
        self.scratch.found = found;
    }
}
