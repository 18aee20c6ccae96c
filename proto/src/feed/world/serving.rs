//! A tick's movement, on its way to a scene's clients.

use super::World;
use super::bits::Bits;
use super::effort::{STEP, VISIT, WRITE};
use super::post::Parcel;
use crate::engine::Outbox;
use crate::feed::wire::{ToClient, Version, micros};

/// The bytes of a version 1 Move, framed.
pub const MOVE_BYTES: usize = 21;
/// The bytes of a version 2 record, at least.
pub const RECORD_BYTES: usize = 3;

impl World {
    /// Serves as many of a scene's clients as the turn has time for. Returns whether that is all.
    pub(super) fn serve<E>(&mut self, index: usize, out: &Outbox<'_, E>) -> bool {
        let Some(scene) = self.scenes.get(index).filter(|scene| scene.unserved) else {
            return true;
        };
        self.post.effort.spend(VISIT);
        if !scene.patrolled && !scene.links.is_empty() && !self.patrol(index) {
            return false;
        }
        self.scenes[index].patrolled = true;
        self.scratch.introductions.forget();
        let mut shared = [None; 2];
        while let Some(&link) = self.scenes[index].links.get(self.scenes[index].served) {
            self.send_moves(index, link, &mut shared, out);
            self.scenes[index].served += 1;
            self.send_owed(link, out);
            self.count_write(link);
            let scene = &self.scenes[index];
            if !self.post.effort.has_time() && scene.served < scene.links.len() {
                return false;
            }
        }
        let scene = &mut self.scenes[index];
        scene.moved.clear();
        (scene.unserved, scene.patrolled, scene.served) = (false, false, 0);
        true
    }

    /// Counts what a link's turn costs beyond its packets.
    pub(super) fn count_write(&mut self, link: usize) {
        self.post.effort.spend(if self.links[link].queued > 0 { WRITE } else { VISIT / 4 });
    }

    /// The Moves packets of some of a scene's slots that moved at this tick.
    pub(super) fn wrap_deltas(&mut self, scene: usize, only: Option<&Bits>) -> Parcel {
        let (scene, post, time) = (&self.scenes[scene], &mut self.post, micros(self.ticked_at));
        let (slots, mut parcel) = (only.unwrap_or(&scene.moved), post.begin());
        post.effort.spend(slots.len() * STEP / 2 + slots.words().len());
        let packet = |records: &[u8]| post.add(&mut parcel, ToClient::Moves { time, records });
        self.scratch.moves.write_deltas(slots.words(), &scene.members, &self.codes, packet);
        parcel
    }

    /// `shared` keeps the packets of each version for all of the scene's links that are in step.
    fn send_moves<E>(
        &mut self,
        scene: usize,
        link: usize,
        shared: &mut [Option<Parcel>; 2],
        out: &Outbox<'_, E>,
    ) {
        let allowance = self.allowance(link, out);
        let (it, moved) = (&self.links[link], &self.scenes[scene].moved);
        if moved.is_empty() && it.stale.is_empty() {
            return;
        }
        let version = it.version;
        let least = moved.len() * if version == Version::One { MOVE_BYTES } else { RECORD_BYTES };
        let knows_all = it.owed.is_empty() && it.known.len() == self.scenes[scene].filled.len();
        self.post.effort.spend(if knows_all { 0 } else { moved.words().len() });
        let in_step = it.stale.is_empty() && (knows_all || moved.lies(&it.known, &it.owed));
        let parcel = (in_step && least <= allowance).then(|| {
            *shared[version as usize - 1].get_or_insert_with(|| match version {
                Version::One => self.wrap_poses(scene),
                Version::Two => self.wrap_deltas(scene, None),
            })
        });
        match parcel.filter(|parcel| parcel.bytes <= allowance) {
            Some(parcel) => self.send_shared(link, parcel),
            None => self.send_own_moves(link, allowance),
        }
    }

    /// A scene's movement in version 1. Who chose which pose is left in `scratch.steered`.
    fn wrap_poses(&mut self, scene: usize) -> Parcel {
        let (scene, post) = (&self.scenes[scene], &mut self.post);
        let mut parcel = post.begin();
        self.scratch.steered.clear();
        for entity in scene.moved.iter().map(|slot| &self.entities[scene.member(slot)]) {
            let pose = entity.published;
            self.scratch.steered.extend(entity.steerer(pose).map(|client| (client, parcel.end)));
            post.add(&mut parcel, ToClient::Move { entity: entity.id, pose });
        }
        self.scratch.steered.sort_unstable();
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
