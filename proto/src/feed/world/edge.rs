//! Who crosses the edge of a view at a tick.

use core::mem;

use super::World;
use super::extent::greater;
use super::scene::Sphere;
use crate::feed::pose::distance_squared;

/// More than rounding can take from a distance.
const ROUNDING: f32 = 1.001;

impl World {
    /// Moves a scene's sphere to where its view now looks, and updates its members.
    pub(super) fn patrol(&mut self, index: usize, before: Sphere) {
        let located = self.locate(self.scenes[index].view).and_then(|(_, sphere)| sphere);
        let (scene, sphere) = (&mut self.scenes[index], located.unwrap_or(before));
        let shift = libm::sqrtf(distance_squared(before.centre, sphere.centre));
        scene.sphere = Some(sphere);
        scene.slack -= (shift + self.longest_step) * ROUNDING;
        if scene.slack <= 0.0 {
            self.see_off(index, before, sphere);
        }
        self.see_in(index, before, sphere);
    }

    fn see_off(&mut self, index: usize, before: Sphere, sphere: Sphere) {
        let (scene, mut found) = (&mut self.scenes[index], mem::take(&mut self.scratch.found));
        let all = sphere != before || scene.moved.len() > scene.members.len() / 2;
        let (members, tracks) = (&scene.members[..], &self.tracks[..]);
        // Later members will come in within the radius.
        let (mut furthest, limit) =
            (sphere.radius * sphere.radius, sphere.outer_radius * sphere.outer_radius);
        for slot in if all { &scene.filled } else { &scene.moved }.iter() {
            let member = members[slot] as usize;
            match distance_squared(sphere.centre, tracks[member].position) {
                distance if distance <= limit => furthest = greater(distance, furthest),
                _ => found.push(member),
            }
        }
        if all {
            scene.slack = sphere.outer_radius - libm::sqrtf(furthest) * ROUNDING;
        }
        found.retain(|&member| !self.entities[member].always_visible);
        found.drain(..).for_each(|member| self.evict(index, member));
        self.scratch.found = found;
    }

    /// Whatever was inside at the last tick is a member already, so few need looking up.
    fn see_in(&mut self, index: usize, before: Sphere, sphere: Sphere) {
        let mut found = mem::take(&mut self.scratch.found);
        self.grid.visit(self.scenes[index].room, sphere.centre, sphere.radius, |cell| {
            let was_inside =
                !cell.has_arrival && before.admits(cell.extent.furthest_from(before.centre));
            let is_still = !cell.changed && sphere == before;
            if was_inside || is_still || !sphere.admits(cell.extent.nearest_to(sphere.centre)) {
                return;
            }
            // A few at a time and with no branch, as most entries are inside or out at random.
            for entries in cell.entries.chunks(64) {
                let mut entering = entries.iter().rev().fold(0u64, |bits, entry| {
                    bits << 1 | u64::from(sphere.admits(entry.now) & !before.admits(entry.before))
                });
                while entering != 0 {
                    found.push(entries[entering.trailing_zeros() as usize].entity as usize);
                    entering &= entering - 1;
                }
            }
        });
        found.drain(..).for_each(|member| self.admit(index, member));
        self.scratch.found = found;
    }
}
