//! A tick: each move is encoded once, then each scene finds who came and went, and is served.

use core::mem;

use super::extent::greater;
use super::post::Parcel;
use super::{Entity, World};
use crate::engine::{Outbox, Time};
use crate::feed::wire::{ToClient, Version, micros};

/// The bytes of a version 1 Move, framed.
pub const MOVE_BYTES: usize = 21;
/// The bytes of a version 2 record, at least.
const RECORD_BYTES: usize = 3;

impl World {
    /// Fixes where everything stands at `time`. Scenes are served over this turn and the next few.
    pub(in crate::feed) fn tick(&mut self, time: Time) {
        debug_assert!(self.unserved.is_empty(), "the last tick is still being served");
        self.reveal_fresh();
        (self.ticked_at, self.wants_tick, self.has_arrivals) = (time, false, false);
        self.stats.ticks += 1;
        self.grid.settle();
        let most_moved = self.moved.len() > self.entities.len() / 2;
        for (index, scene) in &mut self.scenes {
            scene.unserved = true;
            let place = scene.sphere.map_or(0, |sphere| self.grid.z_order(sphere.centre));
            self.unserved.push((place, index));
            if most_moved {
                scene.moved.copy_from(&scene.filled);
            }
        }
        // Neighbours read the same entities, which are then still in the cache.
        self.unserved.sort_unstable();
        // Only the fewer kind are marked one by one, in each scene that holds them.
        let mut mark = |entity: &Entity| {
            for watcher in &entity.watchers {
                let (moved, slot) =
                    (&mut self.scenes[watcher.scene as usize].moved, watcher.slot as usize);
                if entity.moved { moved.insert(slot) } else { _ = moved.remove(slot) }
            }
        };
        if most_moved {
            self.entities.iter().filter(|(_, it)| !it.moved).for_each(|(_, it)| mark(it));
        } else {
            self.moved.iter().filter_map(|&index| self.entities.get(index)).for_each(mark);
        }
        self.longest_step = 0.0;
        let mut moved = mem::take(&mut self.moved);
        moved.drain(..).for_each(|index| self.publish(index));
        self.moved = moved;
    }

    #[inline]
    fn publish(&mut self, index: usize) {
        let Some(entity) = self.entities.get_mut(index) else { return };
        let (moved, arrived) = (mem::take(&mut entity.moved), mem::take(&mut entity.arrived));
        if !(moved || arrived) {
            return;
        }
        let (from, to) = (mem::replace(&mut entity.published, entity.pose), entity.pose);
        if moved {
            let (scale, track) = (self.config.scale, &mut self.tracks[index]);
            track.position = to.position;
            track.code.set(scale.place(from), scale.place(to));
            let step = from.offset_to(to).iter().map(|axis| axis.abs()).sum();
            self.longest_step = greater(step, self.longest_step);
            if entity.template.rewindable {
                let (tick, memory) = (self.config.tick, self.config.rewind);
                entity.details().trail.record(self.ticked_at, [from, to], tick, memory);
            }
        }
        let displaced = self.grid.shift(&mut entity.spot, to.position, arrived);
        self.follow_up(displaced);
    }

    /// Serves a scene, and returns how many slots that took looking at.
    pub(super) fn serve<E>(&mut self, index: usize, out: &Outbox<'_, E>) -> usize {
        let Some(scene) = self.scenes.get(index).filter(|scene| scene.unserved) else { return 0 };
        if let Some(before) = scene.sphere {
            self.patrol(index, before);
        }
        let moves = self.scenes[index].moved.len();
        let mut shared: [Option<Parcel>; 2] = [None; 2];
        for at in 0..self.scenes[index].links.len() {
            let link = self.scenes[index].links[at];
            let allowance = self.allowance(link, out);
            let (it, moved) = (&self.links[link], &self.scenes[index].moved);
            let version = it.version;
            let least = moves * if version == Version::One { MOVE_BYTES } else { RECORD_BYTES };
            let in_step = it.stale.is_empty() && moved.lies(&it.known, &it.owed);
            let parcel = (in_step && least <= allowance).then(|| {
                *shared[version as usize - 1].get_or_insert_with(|| self.wrap_moves(index, version))
            });
            match parcel.filter(|parcel| parcel.bytes <= allowance) {
                Some(parcel) => self.send_shared(link, parcel),
                None => self.send_own_moves(link, allowance),
            }
        }
        let scene = &mut self.scenes[index];
        scene.moved.clear();
        scene.unserved = false;
        for at in 0..scene.links.len() {
            self.send_owed(self.scenes[index].links[at], true, out);
        }
        moves
    }

    /// This tick's movement, for all of a scene's clients that are in step.
    fn wrap_moves(&mut self, scene: usize, version: Version) -> Parcel {
        let (scene, post) = (&self.scenes[scene], &mut self.post);
        let mut parcel = post.begin();
        if version == Version::One {
            self.scratch.steered.clear();
            for entity in scene.moved.iter().map(|slot| &self.entities[scene.member(slot)]) {
                self.scratch.steered.extend(entity.steerer().map(|client| (client, parcel.end)));
                post.add(&mut parcel, ToClient::Move { entity: entity.id, pose: entity.published });
            }
            self.scratch.steered.sort_unstable();
        } else {
            let (time, tracks, members) =
                (micros(self.ticked_at), &self.tracks[..], &scene.members[..]);
            let codes =
                scene.moved.iter().map(move |slot| (slot, &tracks[members[slot] as usize].code));
            let packet = |records: &[u8]| post.add(&mut parcel, ToClient::Moves { time, records });
            self.scratch.moves.write(codes, packet);
        }
        parcel
    }

    fn send_shared(&mut self, link: usize, mut parcel: Parcel) {
        let link = &mut self.links[link];
        link.droppable += parcel.bytes;
        if link.version == Version::One {
            // It gets the runs between its own Moves.
            let (steered, client) = (&self.scratch.steered, link.client);
            let own = &steered[steered.partition_point(|&(other, _)| other < client)..];
            for &(_, end) in own.iter().take_while(|&&(other, _)| other == client) {
                let bytes = (end - parcel.start) * MOVE_BYTES;
                self.post.send(link, Parcel { end, bytes, ..parcel });
                (parcel.start, parcel.bytes) = (end + 1, parcel.bytes - bytes - MOVE_BYTES);
            }
        }
        self.post.send(link, parcel);
    }
}
