//! Filling a scene whose view is new, and emptying one that nobody has, a turn's share at a time.

use alloc::vec::Vec;
use core::mem;

use super::World;
use super::effort::{ENTITY, LEAST_SHARE, STEP, TURN, VISIT};
use super::grid::Entry;

/// What a scene must still do to hold all that is in its view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// Ask the grid.
    Grid,
    /// The grid had too many for one turn, so go through the entities.
    Sweep(Lap),
}

/// Once round the entities that there were at its start. Later ones find the scene themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lap {
    next: usize,
    left: usize,
    end: usize,
}

impl World {
    /// Finds a scene's members: at once, if they are few and the turn has time.
    pub(super) fn populate(&mut self, scene: usize) {
        let has_time = self.post.effort.has_time();
        if has_time {
            self.search_grid(scene);
        }
        // Mid-tick, the sphere and the entities may be of different ticks.
        let it = &self.scenes[scene];
        if !has_time || it.unserved && it.sphere.is_some() {
            self.search_later(scene, Search::Grid);
        }
    }

    pub(super) fn search_later(&mut self, index: usize, search: Search) {
        self.searching.push(index);
        let (scene, end) = (&mut self.scenes[index], self.positions.len());
        scene.search = Some(match scene.search {
            // It goes on from where it is, or a busy view would never get to the last entities.
            Some(Search::Sweep(lap)) => Search::Sweep(Lap { left: end, end, ..lap }),
            _ => search,
        });
    }

    /// How many entities a scene may take in or let go in one step.
    pub(super) fn most_at_once(&self, scene: usize) -> usize {
        1 + TURN / 2 / (2 * ENTITY + self.scenes[scene].links.len() * 2 * STEP)
    }

    /// Seats and drains `found`, or leaves them to a sweep if they are too many.
    pub(super) fn admit_all(&mut self, scene: usize, found: &mut Vec<usize>) {
        if found.len() > self.most_at_once(scene) {
            found.clear();
            let end = self.positions.len();
            self.search_later(scene, Search::Sweep(Lap { next: 0, left: end, end }));
        }
        found.drain(..).for_each(|index| self.admit(scene, index));
    }

    /// Keeps the searches' share of a turn in which they cannot run.
    pub(in crate::feed) fn put_off_searches(&mut self) {
        if !self.searching.is_empty() {
            self.search_arrears = self.search_arrears.saturating_add(LEAST_SHARE);
        }
    }

    /// Returns whether the turn went to their arrears, so that the tick must sit it out.
    pub(super) fn advance_searches(&mut self) -> bool {
        if self.is_mid_tick() {
            self.put_off_searches();
            return false;
        }
        while self.post.effort.has_time()
            && let Some(index) = self.searching.pop()
        {
            match self.scenes.get_mut(index).and_then(|scene| scene.search.take()) {
                Some(Search::Grid) => self.search_grid(index),
                Some(Search::Sweep(lap)) => self.sweep(index, lap),
                None => {}
            }
        }
        if self.searching.is_empty() {
            self.search_arrears = 0;
        }
        self.search_arrears.checked_sub(TURN).map(|rest| self.search_arrears = rest).is_some()
    }

    pub(super) fn clear_abandoned(&mut self) {
        while let Some(&scene) = self.abandoned.last() {
            // More than a crowd's leaving explains: views change faster than they are emptied.
            let (is_urgent, mut from) = (self.abandoned.len() > self.links.capacity(), 0);
            while let Some(slot) = self.scenes[scene].filled.iter_from(from).next() {
                if !is_urgent && !self.post.effort.has_time() {
                    return;
                }
                self.evict(scene, self.scenes[scene].member(slot));
                from = slot + 1;
            }
            self.post.effort.spend(VISIT);
            self.scenes.remove(scene);
            self.abandoned.pop();
        }
    }

    fn search_grid(&mut self, scene: usize) {
        let (room, sphere) = (self.scenes[scene].room, self.scenes[scene].sphere);
        let (mut found, most) = (mem::take(&mut self.scratch.found), self.most_at_once(scene));
        found.extend(self.rooms.beacons(room).take(most + 1));
        let (centre, radius) =
            sphere.map_or(([0.0; 3], f32::INFINITY), |it| (it.centre, it.radius));
        self.grid.visit(room, centre, radius, |cell| {
            let wanted = (most + 1).saturating_sub(found.len());
            let inside = |entry: &&Entry| sphere.is_none_or(|sphere| sphere.admits(entry.now));
            let entries = cell.entries.iter().filter(inside).take(wanted);
            found.extend(entries.map(|entry| entry.entity as usize));
            self.post.effort.spend(if wanted > 0 { cell.entries.len() * STEP } else { STEP });
        });
        // With slots in the order of memory, a tick reads straight through.
        found.sort_unstable();
        self.post.effort.spend(VISIT + found.len() * 4 * STEP);
        self.admit_all(scene, &mut found);
        self.scratch.found = found;
    }

    fn sweep(&mut self, scene: usize, Lap { mut next, mut left, end }: Lap) {
        while left > 0 && self.post.effort.has_time() {
            self.post.effort.spend(4 * STEP);
            if self.entities.get(next).is_some_and(|entity| self.scenes[scene].wants(entity)) {
                self.admit(scene, next);
            }
            (next, left) = (next + 1, left - 1);
            if next == end {
                next = 0;
            }
        }
        if left > 0 {
            self.search_later(scene, Search::Sweep(Lap { next, left, end }));
        }
    }
}
