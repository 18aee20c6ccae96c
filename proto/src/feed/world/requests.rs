//! What the server needs of the world to act on a client's packets.

use core::time::Duration;

use super::World;
use crate::engine::{Rate, Time};
use crate::feed::wire::{ToClient, Version};
use crate::feed::{ClientId, EntityId, Pose};

impl World {
    /// Takes one use of `rpc` from the rate that an entity's owners share.
    pub(in crate::feed) fn spend(&mut self, id: EntityId, rpc: u8, rate: Rate) -> bool {
        let Ok(index) = self.index(id) else { return false };
        self.entities[index].details().buckets.spend(self.now, rpc, rate)
    }

    pub(in crate::feed) fn run_until(&mut self, id: EntityId) -> Option<&mut Time> {
        let index = self.index(id).ok()?;
        Some(&mut self.entities[index].details().run_until)
    }

    /// Ends an owner's move at `pose`, and corrects it unless that is what it `wanted`.
    pub(in crate::feed) fn end_step(&mut self, id: EntityId, wanted: Pose, pose: Pose) {
        let Ok(index) = self.index(id) else { return };
        let from = self.entities[index].pose;
        let moved = self.put(index, pose);
        if moved {
            self.entities[index].note_mover(from, pose == wanted);
        }
        // Version 1 hears of a move at the tick, but of no move it would hear nothing.
        let link = self.entities[index].owner.and_then(|owner| self.link(owner));
        match link.filter(|_| pose != wanted) {
            Some(link) if self.links[link].version == Version::One => {
                self.entities[index].steered = false;
                if let Some(slot) = self.known_slot(link, index).filter(|_| !moved) {
                    self.links[link].stale.insert(slot);
                    self.links[link].stir(&mut self.restless);
                }
            }
            Some(_) => self.correct_prediction(index),
            None => {}
        }
    }

    /// Has a version 2 owner told where its entity truly is.
    pub(super) fn correct_prediction(&mut self, index: usize) {
        let entity = &self.entities[index];
        let owner = entity.owner.filter(|_| entity.template.steering.is_some());
        let Some(link) = owner.and_then(|owner| self.link(owner)) else { return };
        let link = &mut self.links[link];
        if let Some(slot) = link.scene.and_then(|scene| entity.slot_in(scene))
            && link.version >= Version::Two
        {
            link.mistaken.insert(slot);
            link.stir(&mut self.restless);
        }
    }

    pub(in crate::feed) fn note_step(&mut self, client: ClientId, step: u64) {
        self.link(client).into_iter().for_each(|link| self.links[link].step = step);
    }

    pub(in crate::feed) fn note_round_trip(&mut self, client: ClientId, time: Duration) {
        self.link(client).into_iter().for_each(|link| self.links[link].round_trip = Some(time));
    }

    /// Sends a packet after all that the client is already to be told.
    pub(in crate::feed) fn tell(&mut self, client: ClientId, packet: ToClient<'_>) {
        if let Some(link) = self.link(client) {
            self.post.tell(&mut self.links[link], packet);
        }
    }
}
