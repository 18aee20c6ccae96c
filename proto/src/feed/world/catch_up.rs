//! Movement for one client alone, as far as it has room and budget.

use alloc::vec::Vec;
use core::mem;

use super::World;
use super::effort::{ENTITY, STEP};
use super::post::Parcel;
use super::serving::{MOVE_BYTES, RECORD_BYTES};
use crate::engine::{Outbox, Time};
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
        let link = &self.links[index];
        let Some(scene) = link.scene else { return };
        let (mut deltas, moved) = (mem::take(&mut self.scratch.deltas), &self.scenes[scene].moved);
        deltas.clear();
        if link.awaits_tick(&self.scenes) {
            deltas
                .add(moved, |at| link.known.word(at) & !link.owed.word(at) & !link.stale.word(at));
            self.post.effort.spend(moved.words().len() * 2 * STEP);
        }
        // One that only lacks some entities, as when they are hidden, needs no choosing.
        let is_plain = link.version >= Version::Two && link.stale.is_empty();
        let parcel = (is_plain && deltas.len() * RECORD_BYTES <= allowance)
            .then(|| self.wrap_deltas(scene, Some(&deltas)));
        self.scratch.deltas = deltas;
        let parcel = parcel.filter(|parcel| parcel.bytes <= allowance);
        let parcel = parcel.unwrap_or_else(|| self.wrap_chosen(index, scene, allowance));
        self.post.send(&mut self.links[index], parcel);
        self.links[index].droppable += parcel.bytes;
    }

    /// As many of a link's stale poses and of `scratch.deltas` as fit.
    fn wrap_chosen(&mut self, index: usize, scene: usize, allowance: usize) -> Parcel {
        let eye = self.eye(index);
        let World { links, scenes, entities, positions, codes, scratch, post, config, .. } = self;
        let (link, scene) = (&mut links[index], &scenes[scene]);
        link.stale.add(&scratch.deltas, |_| u64::MAX);
        if let Some(since) = link.budget.as_mut().map(|budget| &mut budget.waiting_since) {
            since.resize(scene.members.len(), Time::ZERO);
            scratch.deltas.iter().for_each(|slot| since[slot] = self.ticked_at);
            post.effort.spend(link.stale.len() * 4 * STEP);
        }
        let code = |slot: usize| match scratch.deltas.contains(slot) {
            true => codes.get(scene.member(slot)),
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
                (distance(eye, positions[scene.member(slot)]) + 1.0) / (ticks + 1.0)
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
                let pose = entity.latest_pose_in(scene);
                if entity.steerer(pose) != Some(link.client) {
                    post.add(&mut parcel, ToClient::Move { entity: entity.id, pose });
                }
            }
        } else {
            let time = micros(self.ticked_at);
            let packet = |records: &[u8]| post.add(&mut parcel, ToClient::Moves { time, records });
            scratch.moves.write(chosen.iter().map(|&slot| (slot, code(slot))), packet);
        }
        post.effort.spend(chosen.len() * ENTITY);
        let last = chosen.last().copied();
        chosen.drain(..).for_each(|slot| _ = link.stale.remove(slot));
        link.cursor = if link.stale.is_empty() { 0 } else { last.unwrap_or(link.cursor) };
        parcel
    }

    /// From where a link's budget measures distance.
    pub(super) fn eye(&self, link: usize) -> Option<[f32; 3]> {
        let link = Some(&self.links[link]).filter(|link| link.budget.is_some())?;
        let oldest = || Some(self.entity(self.owned_by(link.client).next()?)?.pose.position);
        self.scenes[link.scene?].sphere.map(|sphere| sphere.centre).or_else(oldest)
    }
}

pub fn distance(eye: Option<[f32; 3]>, position: [f32; 3]) -> f32 {
    eye.map_or(0.0, |eye| libm::sqrtf(distance_squared(eye, position)))
}

/// The `most` slots of lowest rank, in order.
pub fn lowest(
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
