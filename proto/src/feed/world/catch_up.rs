//! Packets for one client alone: what it has yet to be sent, as far as it has room and budget.

use alloc::vec::Vec;
use core::mem;

use super::link::Link;
use super::post::Post;
use super::scene::Scene;
use super::tick::MOVE_BYTES;
use super::{Entity, HIGH_WATER, World};
use crate::engine::{Outbox, Time};
use crate::feed::Pose;
use crate::feed::pose::distance_squared;
use crate::feed::wire::{Code, ToClient, Version, micros};

/// What a Moves packet costs before its first record.
const HEADER_BYTES: usize = 10;
/// What a record's gap usually costs.
const GAP_BYTES: usize = 1;

impl World {
    /// The bytes of movement that a link can be sent now.
    pub(super) fn allowance<E>(&mut self, link: usize, out: &Outbox<'_, E>) -> usize {
        let link = &mut self.links[link];
        link.backlog = out.backlog(link.conn);
        if out.is_behind(link.conn) {
            return 0;
        }
        link.droppable = link.droppable.min(link.load());
        let room = (self.config.max_backlog / 2).saturating_sub(link.load());
        let funds = link.funds(self.now);
        // Entities that wait to appear get half of a budget, or movement would starve them.
        room.min(if link.owed.is_empty() { funds } else { funds / 2 })
    }

    /// Sends the poses that a link lacks, this tick's included. What does not fit is left stale.
    pub(super) fn send_own_moves(&mut self, index: usize, allowance: usize) {
        let eye = self.eye(index);
        let World { links, scenes, entities, tracks, scratch, post, config, .. } = self;
        let link = &mut links[index];
        let Some(scene) = link.scene.map(|scene| &scenes[scene]) else { return };

        scratch.deltas.clear();
        for slot in scene.moved.iter() {
            if link.known.contains(slot) && !link.owed.contains(slot) && !link.stale.contains(slot)
            {
                link.stale.insert(slot);
                scratch.deltas.insert(slot);
                if let Some(since) = link.budget.as_mut().map(|budget| &mut budget.waiting_since) {
                    since.resize(scene.members.len(), Time::ZERO);
                    since[slot] = self.ticked_at;
                }
            }
        }
        let code = |slot: usize| match scratch.deltas.contains(slot) {
            true => tracks[scene.member(slot)].code,
            false => Code::absolute(config.scale.place(entities[scene.member(slot)].published)),
        };

        let mut left = allowance.saturating_sub(HEADER_BYTES);
        let version = link.version;
        let fits = |&slot: &usize| {
            let cost =
                if version == Version::One { MOVE_BYTES } else { code(slot).len() + GAP_BYTES };
            left.checked_sub(cost).map(|rest| left = rest).is_some()
        };
        let chosen = &mut scratch.found;
        if let Some(budget) = &link.budget {
            // How far away it is, for each tick that it has waited.
            let rank = |slot: usize| {
                let since = budget.waiting_since.get(slot).copied().unwrap_or_default();
                let ticks = (self.ticked_at - since).div_duration_f32(config.tick);
                (distance(eye, tracks[scene.member(slot)].position) + 1.0) / (ticks + 1.0)
            };
            let ranked = lowest(&mut scratch.ranked, link.stale.iter(), allowance / 3, rank);
            chosen.extend(ranked.take_while(fits));
            chosen.sort_unstable();
        } else {
            chosen.extend(link.stale.round_from(link.cursor).take_while(fits));
        }

        let mut parcel = post.begin();
        if version == Version::One {
            for entity in chosen.iter().map(|&slot| &entities[scene.member(slot)]) {
                if entity.steerer() != Some(link.client) {
                    let pose = entity.latest_pose_in(scene);
                    post.add(&mut parcel, ToClient::Move { entity: entity.id, pose });
                }
            }
        } else {
            let time = micros(self.ticked_at);
            let packet = |records: &[u8]| post.add(&mut parcel, ToClient::Moves { time, records });
            scratch.moves.write(chosen.iter().map(|&slot| (slot, code(slot))), packet);
        }
        post.send(link, parcel);
        link.droppable += parcel.bytes;
        let last = chosen.last().copied();
        chosen.drain(..).for_each(|slot| _ = link.stale.remove(slot));
        link.cursor = if link.stale.is_empty() { 0 } else { last.unwrap_or(link.cursor) };
    }

    /// Sends a link its Corrections and the entities that it is owed, then Loaded if its scene is
    /// `complete`.
    pub(super) fn send_owed<E>(&mut self, index: usize, complete: bool, out: &Outbox<'_, E>) {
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
            for slot in chosen.drain(..) {
                let link = &self.links[index];
                if has_room(link) && link.funds(now) > 0 && link.owed.contains(slot) {
                    self.introduce(index, slot);
                }
            }
            self.scratch.found = chosen;
        }

        let link = &mut self.links[index];
        let whole = link.owed.is_empty();
        if whole && complete && mem::take(&mut link.loading) && link.version >= Version::Two {
            self.post.tell(link, ToClient::Loaded);
        }
        // One that is behind or out of room goes on when it has drained.
        let blocked = out.is_behind(link.conn) || link.load() >= HIGH_WATER;
        if whole && link.stale.is_empty() && link.mistaken.is_empty() || blocked {
            return;
        }
        match link.budget {
            Some(_) => self.wants_tick = true,
            None => link.stir(&mut self.restless),
        }
    }

    /// Sends a link the whole of an entity.
    pub(super) fn introduce(&mut self, link: usize, slot: usize) {
        let (link, post) = (&mut self.links[link], &mut self.post);
        let scene = &self.scenes[link.scene.expect("a link with a slot has a scene")];
        let entity = &self.entities[scene.member(slot)];
        let (id, template) = (entity.id, entity.template.id);
        link.stale.remove(slot);
        // A scene that this tick has yet to serve may be about to lose it, or to send its delta.
        if scene.moved.contains(slot) {
            if !(entity.always_visible || scene.keeps(entity.published.position)) {
                return;
            }
            link.stale.insert(slot);
        }
        let known = link.known.contains(slot);
        link.owed.remove(slot);
        link.known.insert(slot);

        if link.version == Version::One {
            let pose = entity.latest_pose_in(scene);
            if !known {
                post.tell(link, ToClient::Spawn { entity: id, template, pose });
            } else if entity.steerer() != Some(link.client) {
                post.tell(link, ToClient::Move { entity: id, pose });
            }
        } else {
            let placement = self.config.scale.place(entity.published);
            post.tell(link, ToClient::Enter { entity: id, template, slot: slot as u32, placement });
            for value in entity.values() {
                if entity.shows(value, link.client) {
                    let (property, value) = (value.rule.id, &value.bytes[..]);
                    post.tell(link, ToClient::Property { entity: id, property, value });
                }
            }
        }
        if known {
            entity.tell_correction(link, post);
        } else if entity.owner == Some(link.client) {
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
            let position = |slot| self.tracks[self.scenes[scene].member(slot)].position;
            let rank = |slot| distance(eye, position(slot));
            chosen.extend(lowest(&mut self.scratch.ranked, link.owed.iter(), most, rank));
        } else {
            chosen.extend(link.owed.iter().take(most));
        }
    }

    /// From where a link's budget measures distance.
    fn eye(&self, link: usize) -> Option<[f32; 3]> {
        let link = Some(&self.links[link]).filter(|link| link.budget.is_some())?;
        let oldest = || Some(self.entity(self.owned_by(link.client).next()?)?.pose.position);
        self.scenes[link.scene?].sphere.map(|sphere| sphere.centre).or_else(oldest)
    }
}

impl Entity {
    pub(super) fn tell_ownership(&self, link: &mut Link, post: &mut Post) {
        let owned = self.owner == Some(link.client);
        post.tell(link, ToClient::Ownership { entity: self.id, owned });
        self.tell_correction(link, post);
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
    fn latest_pose_in(&self, scene: &Scene) -> Pose {
        let visible = self.always_visible || scene.keeps(self.pose.position);
        if visible { self.pose } else { self.published }
    }
}

fn distance(eye: Option<[f32; 3]>, position: [f32; 3]) -> f32 {
    eye.map_or(0.0, |eye| libm::sqrtf(distance_squared(eye, position)))
}

/// The `most` slots of lowest rank, in order.
fn lowest(
    ranked: &mut Vec<(f32, usize)>,
    slots: impl Iterator<Item = usize>,
    most: usize,
    rank: impl Fn(usize) -> f32,
) -> impl Iterator<Item = usize> {
    let order = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    ranked.clear();
    if most > 0 {
        ranked.extend(slots.map(|slot| (rank(slot), slot)));
    }
    if most < ranked.len() {
        ranked.select_nth_unstable_by(most, order);
        ranked.truncate(most);
    }
    ranked.sort_unstable_by(order);
    ranked.iter().map(|&(_, slot)| slot)
}
