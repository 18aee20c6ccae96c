//! Sending a client the entities that it is owed, each one whole.

use alloc::vec::Vec;
use core::mem;

use super::bits::Bits;
use super::catch_up::{distance, lowest};
use super::effort::STEP;
use super::link::Link;
use super::post::{Parcel, Post};
use super::scene::Scene;
use super::{Entity, HIGH_WATER, World};
use crate::engine::Outbox;
use crate::feed::Pose;
use crate::feed::wire::{Scale, ToClient, Version};

/// The packets that have just introduced one scene's entities, for its other clients to share.
#[derive(Default)]
pub struct Introductions {
    scene: Option<usize>,
    /// For each version, which slots have a parcel, and the parcels by slot.
    made: [(Bits, Vec<Parcel>); 2],
}

impl World {
    /// Sends a link its Corrections and the entities that it is owed, then Loaded if that is all.
    pub(super) fn send_owed<E>(&mut self, index: usize, out: &Outbox<'_, E>) {
        let link = &self.links[index];
        // Those who have loaded get their Spawns even when behind, as those are never dropped.
        let limit = if link.loading { HIGH_WATER } else { self.config.max_backlog / 2 };
        let turn_ends = link.queued + HIGH_WATER;
        let now = self.now;
        let has_room = |link: &Link| link.load() < limit && link.queued < turn_ends;

        if let Some(scene) = link.scene {
            let mut chosen = mem::take(&mut self.scratch.found);
            while let Some(slot) = self.links[index].mistaken.iter().next()
                && has_room(&self.links[index])
            {
                let link = &mut self.links[index];
                let entity = &self.entities[self.scenes[scene].member(slot)];
                link.mistaken.remove(slot);
                if link.known.contains(slot) {
                    entity.tell_correction(link, &mut self.post);
                }
            }
            if !self.links[index].owed.is_empty() && has_room(&self.links[index]) {
                self.choose_owed(index, scene, &mut chosen);
            }
            let shared = self.scenes[scene].links.len() > 1;
            for slot in chosen.drain(..) {
                let link = &self.links[index];
                if !has_room(link) || link.funds(now) == 0 {
                    break;
                }
                if link.owed.contains(slot) {
                    self.introduce(index, slot, shared);
                }
            }
            self.scratch.found = chosen;
        }

        let link = &mut self.links[index];
        let whole = link.owed.is_empty();
        let is_found = |scene: usize| self.scenes[scene].search.is_none();
        let complete = self.fresh.is_empty() && link.scene.is_none_or(is_found);
        if whole && complete && mem::take(&mut link.loading) && link.version >= Version::Two {
            self.post.tell(link, ToClient::Loaded);
        }
        // One that is behind or out of room goes on when it has drained.
        let blocked = out.is_behind(link.conn) || link.load() >= HIGH_WATER;
        if whole && !link.loading && link.stale.is_empty() && link.mistaken.is_empty() || blocked {
            return;
        }
        match link.scene.filter(|_| link.budget.is_some()) {
            Some(scene) => self.waking.insert(scene),
            None => link.stir(&mut self.restless),
        }
    }

    /// Sends a link the whole of an entity, in packets that may be `shared` with the scene's others.
    pub(super) fn introduce(&mut self, link: usize, slot: usize, shared: bool) {
        let (link, post) = (&mut self.links[link], &mut self.post);
        let index = link.scene.expect("a link with a slot has a scene");
        let scene = &self.scenes[index];
        let entity = &self.entities[scene.member(slot)];
        post.effort.spend(4 * STEP);
        if entity.is_hidden_from(link.client) {
            link.owed.remove(slot);
            return;
        }
        link.stale.remove(slot);
        // A scene that this tick has yet to serve may be about to lose it, or to send its delta.
        if scene.moved.contains(slot) && link.awaits_tick(&self.scenes) {
            if !(entity.always_visible || scene.keeps(entity.published.position)) {
                return;
            }
            link.stale.insert(slot);
        }
        let (known, owned) = (link.known.contains(slot), entity.owner == Some(link.client));
        link.owed.remove(slot);
        link.known.insert(slot);

        let mut wrap = || entity.wrap(link, (scene, slot), self.config.scale, known, post);
        let parcel = match shared && !known && !owned {
            true => self.scratch.introductions.get_or((index, slot), link.version, wrap),
            false => wrap(),
        };
        post.send(link, parcel);
        if known {
            entity.tell_correction(link, post);
        } else if owned {
            entity.tell_ownership(link, post);
        }
    }

    /// A turn's worth of what a link is owed: its own entities, then under a budget the nearest.
    fn choose_owed(&mut self, index: usize, scene: usize, chosen: &mut Vec<usize>) {
        let (link, eye) = (&self.links[index], self.eye(index));
        let most = HIGH_WATER.min(link.funds(self.now)).div_ceil(8);
        if link.loading {
            let slots = self.owned_by(link.client).filter_map(|id| self.entity(id)?.slot_in(scene));
            chosen.extend(slots.take(most));
        }
        if link.budget.is_some() {
            let position = |slot| self.positions[self.scenes[scene].member(slot)];
            let rank = |slot| distance(eye, position(slot));
            self.post.effort.spend(link.owed.len() * 4 * STEP);
            chosen.extend(lowest(&mut self.scratch.ranked, link.owed.iter(), most, rank));
        } else {
            chosen.extend(link.owed.iter().take(most.min(link.owed.len())));
        }
        self.post.effort.spend(chosen.len() * STEP + link.owed.words().len());
    }
}

impl Introductions {
    /// They hold only until the world changes, or the post is delivered.
    pub fn forget(&mut self) {
        self.scene = None;
    }

    #[inline]
    fn get_or(
        &mut self,
        (scene, slot): (usize, usize),
        version: Version,
        make: impl FnOnce() -> Parcel,
    ) -> Parcel {
        if self.scene.replace(scene) != Some(scene) {
            self.made.iter_mut().for_each(|(slots, _)| slots.clear());
        }
        let (slots, parcels) = &mut self.made[version as usize - 1];
        if !slots.contains(slot) {
            let parcel = make();
            parcels.resize(parcels.len().max(slot + 1), parcel);
            parcels[slot] = parcel;
            slots.insert(slot);
        }
        parcels[slot]
    }
}

impl Entity {
    pub(super) fn tell_ownership(&self, link: &mut Link, post: &mut Post) {
        let owned = self.owner == Some(link.client);
        post.tell(link, ToClient::Ownership { entity: self.id, owned });
        self.tell_correction(link, post);
    }

    /// All that a link may know of it, or in version 1 only its pose if it is `known` there.
    fn wrap(
        &self,
        link: &Link,
        (scene, slot): (&Scene, usize),
        scale: Scale,
        known: bool,
        post: &mut Post,
    ) -> Parcel {
        let (entity, template, mut parcel) = (self.id, self.template.id, post.begin());
        if link.version == Version::One {
            let pose = self.latest_pose_in(scene);
            if !known {
                post.add(&mut parcel, ToClient::Spawn { entity, template, pose });
            } else if self.steerer(pose) != Some(link.client) {
                post.add(&mut parcel, ToClient::Move { entity, pose });
            }
            return parcel;
        }
        let (slot, placement) = (slot as u32, scale.place(self.published));
        post.add(&mut parcel, ToClient::Enter { entity, template, slot, placement });
        for value in self.values().iter().filter(|value| self.shows(value, link.client)) {
            let (property, value) = (value.rule.id, &value.bytes[..]);
            post.add(&mut parcel, ToClient::Property { entity, property, value });
        }
        parcel
    }

    fn tell_correction(&self, link: &mut Link, post: &mut Post) {
        let predicts = self.owner == Some(link.client) && self.template.steering.is_some();
        if predicts && link.version >= Version::Two {
            post.tell(
                link,
                ToClient::Correction { entity: self.id, step: link.step, pose: self.pose },
            );
        }
    }

    /// Its pose, unless since the last tick that has gone where the scene may not see.
    pub(super) fn latest_pose_in(&self, scene: &Scene) -> Pose {
        let visible = self.always_visible || scene.keeps(self.pose.position);
        if visible { self.pose } else { self.published }
    }
}
