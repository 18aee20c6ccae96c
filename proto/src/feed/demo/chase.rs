//! The rules of tag: running, tagging, cloaks and scores.

use alloc::vec::Vec;
use core::time::Duration;

use rand::seq::IndexedRandom;

use super::{CLOAKS, Field, IT, MISSED, SCORE, TAGGED, Tag, WANDERER};
use crate::engine::Time;
use crate::feed::{Call, ClientId, Entity, EntityId, Pose, Step, World, WorldError};

const MAX_CLOAKS: u8 = 3;
const CLOAK_TIME: Duration = Duration::from_secs(3);
const NO_TAG_BACK: Duration = Duration::from_secs(1);
/// After this, another is it, so that an idle player does not stop the game.
const LONGEST_CHASE: Duration = Duration::from_secs(30);
/// How much running a player can save up, so that steps which arrive in a bunch still count.
const SLACK_SECONDS: f32 = 0.5;
/// How near a wanderer must come to tag.
const TOUCH: f32 = 1.5;
/// How near its owner a pet is content.
const HEEL: f32 = 3.0;

pub struct Player {
    pub avatar: EntityId,
    pub resting: bool,
    free_for: Duration,
    cloaks: u8,
    cloaked_until: Time,
    hidden_from: Option<ClientId>,
    /// The seconds of running that it had left at its last step, and when that was.
    breath: (f32, Time),
}

impl Player {
    pub fn new(avatar: EntityId) -> Player {
        Player {
            avatar,
            resting: false,
            free_for: Duration::ZERO,
            cloaks: MAX_CLOAKS,
            cloaked_until: Time::ZERO,
            hidden_from: None,
            breath: (SLACK_SECONDS, Time::ZERO),
        }
    }

    /// Where a step ends, given the field's edges and the speed limit.
    pub fn run(&mut self, now: Time, step: &Step<'_>, field: &Field) -> Pose {
        let from = step.entity.pose();
        let to = Pose { position: field.confine(step.to.position), ..step.to };
        let breath = (self.breath.0 + (now - self.breath.1).as_secs_f32()).min(SLACK_SECONDS);
        let needed = from.distance(to) / field.speed;
        self.breath = ((breath - needed).max(0.0), now);
        match needed <= breath {
            true => to,
            false => Pose { rotation: to.rotation, ..from.toward(to, breath / needed) },
        }
    }

    pub fn cloak(&mut self, now: Time) {
        if self.cloaks > 0 && self.cloaked_until <= now {
            (self.cloaks, self.cloaked_until) = (self.cloaks - 1, now + CLOAK_TIME);
        }
    }
}

impl Tag {
    /// One tick.
    pub(super) fn play(&mut self, world: &mut World) -> Result<(), WorldError> {
        self.keep_someone_it(world)?;
        let prey = self.prey(world);
        for wanderer in &mut self.wanderers {
            let entity = world.entity(wanderer.id).ok_or(WorldError::Gone)?;
            let owner = entity.owner().and_then(|owner| self.players.get(&owner));
            let owner = owner.filter(|it| !it.resting).and_then(|it| world.entity(it.avatar));
            let goal = match Some(wanderer.id) == self.it {
                true => prey.map(|(_, pose)| pose),
                false => owner.map(Entity::pose).filter(|it| it.distance(entity.pose()) > HEEL),
            };
            let pose = wanderer.step(entity.pose(), goal, &self.field, &mut self.dice);
            world.set_pose(wanderer.id, pose)?;
        }
        if let Some((it, (target, pose))) = self.it.and_then(|it| world.entity(it)).zip(prey)
            && it.pose().distance(pose) <= TOUCH
        {
            self.tag(world, it.id(), target)?;
        }
        self.update_players(world)
    }

    /// Judges a player's tag by where the target was on that player's screen.
    pub(super) fn try_tag(
        &mut self,
        world: &mut World,
        call: &Call<'_>,
        avatar: EntityId,
        target: EntityId,
    ) -> Result<(), WorldError> {
        let in_reach = |(avatar, target): (&Entity, &Entity)| {
            avatar.pose().distance(target.pose_at(call.seen)) <= self.field.reach
        };
        let fair = self.it == Some(avatar)
            && self.may_tag_at <= world.now()
            && target != avatar
            && world.sees(call.client, target)
            && self.takes_part(world, target)
            && world.entity(avatar).zip(world.entity(target)).is_some_and(in_reach);
        if !fair {
            return world.call(avatar, MISSED, &target);
        }
        self.players.entry(call.client).and_modify(|it| it.cloaks = MAX_CLOAKS.min(it.cloaks + 1));
        self.tag(world, avatar, target)
    }

    fn tag(&mut self, world: &mut World, by: EntityId, target: EntityId) -> Result<(), WorldError> {
        self.make_it(world, Some(target))?;
        let saw = |&client: &ClientId| world.sees(client, by) && world.sees(client, target);
        let witnesses: Vec<_> = self.players.keys().copied().filter(saw).collect();
        world.send(witnesses, TAGGED, &(by, target))
    }

    fn make_it(&mut self, world: &mut World, new: Option<EntityId>) -> Result<(), WorldError> {
        let old = core::mem::replace(&mut self.it, new).filter(|&old| world.entity(old).is_some());
        self.may_tag_at = world.now() + NO_TAG_BACK;
        for (entity, it) in
            old.map(|old| (old, false)).into_iter().chain(new.map(|new| (new, true)))
        {
            world.set(entity, IT, &it)?;
            world.set_always_visible(entity, it)?;
        }
        Ok(())
    }

    fn keep_someone_it(&mut self, world: &mut World) -> Result<(), WorldError> {
        let player = self.in_the_field(world).next().map(|player| player.avatar);
        let given_up = self.may_tag_at + LONGEST_CHASE <= world.now() && !self.wanderers.is_empty();
        let fit = |it| player.is_some() && self.takes_part(world, it) && !given_up;
        if self.it.map_or(player.is_none(), fit) {
            return Ok(());
        }
        let wanderer = self.wanderers.choose(&mut self.dice).map(|wanderer| wanderer.id);
        self.make_it(world, player.map(|player| wanderer.unwrap_or(player)))
    }

    /// The nearest player that a wanderer who is it can see, once it may tag.
    fn prey(&self, world: &World) -> Option<(EntityId, Pose)> {
        let now = world.now();
        let it = world.entity(self.it?).filter(|it| is_wanderer(it) && self.may_tag_at <= now)?;
        let seen = self.in_the_field(world).filter(|player| player.cloaked_until <= now);
        let avatars = seen.filter_map(|player| world.entity(player.avatar));
        let gap = |avatar: &Entity| avatar.pose().distance(it.pose());
        avatars.min_by(|a, b| gap(a).total_cmp(&gap(b))).map(|it| (it.id(), it.pose()))
    }

    fn update_players(&mut self, world: &mut World) -> Result<(), WorldError> {
        let it = self.it.and_then(|it| world.entity(it));
        let hunter = it.filter(|it| !is_wanderer(it)).and_then(Entity::owner);
        for (&client, player) in &mut self.players {
            if !player.resting && world.is_connected(client) && self.it != Some(player.avatar) {
                player.free_for += world.config().tick;
            }
            world.set(player.avatar, SCORE, &(player.free_for.as_secs() as u32))?;
            world.set(player.avatar, CLOAKS, &player.cloaks)?;

            let hunter = hunter.filter(|&it| it != client && world.now() < player.cloaked_until);
            let before = core::mem::replace(&mut player.hidden_from, hunter);
            if let Some(before) = before.filter(|&before| Some(before) != hunter) {
                // That client may have left.
                let _ = world.set_hidden(player.avatar, before, false);
            }
            if let Some(hunter) = hunter {
                world.set_hidden(player.avatar, hunter, true)?;
            }
        }
        Ok(())
    }

    fn in_the_field<'a>(&'a self, world: &'a World) -> impl Iterator<Item = &'a Player> {
        let present =
            |(client, it): &(&ClientId, &Player)| !it.resting && world.is_connected(**client);
        self.players.iter().filter(present).map(|(_, player)| player)
    }

    fn takes_part(&self, world: &World, id: EntityId) -> bool {
        world.entity(id).is_some_and(is_wanderer)
            || self.in_the_field(world).any(|player| player.avatar == id)
    }
}

fn is_wanderer(entity: &Entity) -> bool {
    entity.template().id() == WANDERER.id()
}
