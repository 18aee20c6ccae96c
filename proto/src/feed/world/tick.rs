//! A tick, in stages that may each take several turns.
//!
//! It shows the world as it stood at one moment, whatever happens between those turns: an entity
//! that is about to move again is published first.

use core::mem;

use super::World;
use super::effort::{ENTITY, STEP, VISIT};
use super::extent::greater;
use crate::engine::{Outbox, Time};
use crate::feed::trail::Pace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Idle,
    /// That many new entities have yet to come into their rooms, before the tick of that time.
    Revealing(usize, Time),
    /// Each move is encoded once, and marked in the scenes that hold it. This entity is next.
    Publishing(usize),
    /// Each scene finds who came and went, and its clients are told.
    Serving,
    /// The grid forgets where entities stood before.
    Settling,
}

/// How many entities moved at a tick, which decides what is cheapest to go through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movers {
    /// Far fewer than there are scenes. Each looks for its scenes, and the others are left alone.
    Few,
    /// Each scene looks for what came into it.
    Many,
    /// As for many, but all slots start as moved, and those that stood still are taken out.
    Most,
}

impl World {
    /// Begins the tick of `time`.
    pub(in crate::feed) fn tick(&mut self, time: Time) {
        debug_assert!(!self.is_ticking(), "the last tick is not over");
        self.stage = Stage::Revealing(self.fresh.len(), time);
    }

    pub(in crate::feed) fn is_ticking(&self) -> bool {
        self.stage != Stage::Idle
    }

    pub(in crate::feed) fn needs_tick(&self) -> bool {
        !self.moved.is_empty() || !self.waking.is_empty()
    }

    /// Whether some scene may have yet to hear of a move that has been published.
    pub(super) fn is_mid_tick(&self) -> bool {
        matches!(self.stage, Stage::Publishing(_) | Stage::Serving)
    }

    pub(super) fn advance_tick<E>(&mut self, out: &Outbox<'_, E>) {
        while self.is_ticking() && self.post.effort.has_time() {
            self.post.effort.spend(STEP);
            self.stage = match self.stage {
                Stage::Revealing(left, time) => match left.min(self.fresh.len()) {
                    0 => self.fix_moves(time),
                    left => {
                        self.reveal_next();
                        Stage::Revealing(left - 1, time)
                    }
                },
                Stage::Publishing(next) => self.publish_from(next),
                Stage::Serving => match self.unserved.last() {
                    Some(&scene) => {
                        if self.serve(scene, out) {
                            self.unserved.pop();
                        }
                        Stage::Serving
                    }
                    None => Stage::Settling,
                },
                Stage::Settling | Stage::Idle => match self.grid.settle_a_cell() {
                    Some(entries) => {
                        self.post.effort.spend(ENTITY + entries * STEP);
                        Stage::Settling
                    }
                    None => Stage::Idle,
                },
            };
        }
    }

    /// Has a scene served in this tick.
    pub(super) fn enlist(&mut self, index: usize) {
        if !mem::replace(&mut self.scenes[index].unserved, true) {
            self.unserved.push(index);
        }
    }

    /// The moment of the tick: what moves from here on is for the next.
    fn fix_moves(&mut self, time: Time) -> Stage {
        (self.ticked_at, self.longest_step) = (time, 0.0);
        self.stats.ticks += 1;
        mem::swap(&mut self.moved, &mut self.due);
        self.moved.clear();
        self.movers = match 2 * self.due.len() {
            twice if twice > self.positions.len() => Movers::Most,
            twice if twice < self.by_view.len() => Movers::Few,
            _ => Movers::Many,
        };
        if self.movers == Movers::Most {
            self.due.fill(self.positions.len());
        }
        match self.movers {
            Movers::Few => self.unserved.extend(self.waking.iter()),
            // Neighbours read the same entities, which are then still in the cache.
            _ => self.unserved.extend(self.rooms.scenes()),
        }
        self.waking.clear();
        for &index in &self.unserved {
            let scene = &mut self.scenes[index];
            scene.unserved = true;
            if self.movers == Movers::Most {
                scene.moved.copy_from(&scene.filled);
            }
        }
        self.post.effort.spend((1 + self.unserved.len()) * ENTITY);
        Stage::Publishing(0)
    }

    fn publish_from(&mut self, mut next: usize) -> Stage {
        while self.post.effort.has_time() {
            let Some(index) = self.due.iter_from(next).next() else { return Stage::Serving };
            self.publish(index);
            next = index + 1;
        }
        Stage::Publishing(next)
    }

    /// Publishes an entity ahead of its turn, as it is about to move again.
    #[cold]
    pub(super) fn publish_early(&mut self, index: usize) {
        self.publish(index);
    }

    /// Makes the pose of an entity that is due that of this tick.
    #[inline(always)]
    fn publish(&mut self, index: usize) {
        self.due.remove(index);
        self.post.effort.spend(ENTITY);
        let Some(entity) = self.entities.get_mut(index) else { return };
        let moved = mem::take(&mut entity.moved);
        if moved != (self.movers == Movers::Most) {
            self.post.effort.spend(entity.watchers.len() * STEP);
            for watcher in &entity.watchers {
                let (slots, slot) =
                    (&mut self.scenes[watcher.scene as usize].moved, watcher.slot as usize);
                if moved { slots.insert(slot) } else { _ = slots.remove(slot) }
            }
        }
        if !moved {
            return;
        }
        let (from, to) = (mem::replace(&mut entity.published, entity.pose), entity.pose);
        self.positions[index] = to.position;
        self.codes.set(index, self.config.scale.place(from), self.config.scale.place(to));
        let step = from.offset_to(to).iter().map(|axis| axis.abs()).sum();
        self.longest_step = greater(step, self.longest_step);
        if entity.template.rewindable {
            let (tick, memory) = (self.config.tick.into(), self.config.rewind.into());
            let pace = Pace { tick, memory, grain: Time::ZERO };
            entity.details().trail.record(self.ticked_at, [from, to], pace);
            self.post.effort.spend(3 * ENTITY);
        }
        let cell = entity.spot.cell;
        let displaced = self.grid.shift(&mut entity.spot, to.position);
        if entity.spot.cell != cell {
            self.post.effort.spend(VISIT);
            self.follow_up(displaced);
        }
        if self.movers == Movers::Few {
            self.wake_viewers(index);
        }
    }

    #[cold]
    fn wake_viewers(&mut self, index: usize) {
        self.offer(index);
        for at in 0..self.entities[index].watchers.len() {
            self.enlist(self.entities[index].watchers[at].scene as usize);
        }
        self.for_followers(index, Self::enlist);
    }
}
