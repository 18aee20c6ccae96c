//! The rules of tag: chasing, tagging, the bench and scores.

use alloc::vec::Vec;
use core::time::Duration;

use rand::seq::IndexedRandom;

use super::player::{MAX_CLOAKS, Player};
use super::{CLOAKS, IT, MISSED, SCORE, TAGGED, Tag, WANDERER};
use crate::feed::{Call, ClientId, Entity, EntityId, Pose, World, WorldError};

const NO_TAG_BACK: Duration = Duration::from_secs(1);
/// After this, another is it, so that an idle player does not stop the game.
const LONGEST_CHASE: Duration = Duration::from_secs(30);
/// How near a wanderer must come to tag.
const TOUCH: f32 = 1.5;
/// How near its owner a pet is content.
const HEEL: f32 = 3.0;

impl Tag {
    /// Sends a player to the bench, or back to the field.
    pub(super) fn rest(
        &mut self,
        world: &mut World,
        client: ClientId,
        resting: bool,
    ) -> Result<(), WorldError> {
        self.players.entry(client).and_modify(|player| player.resting = resting);
        _ = if resting { self.bench.insert(client) } else { self.bench.remove(&client) };
        self.players.keys().try_for_each(|&other| self.update_hiding(world, client, other))?;
        self.bench.iter().try_for_each(|&rester| self.update_hiding(world, rester, client))
    }

    /// Hides one player from another or shows it, as its cloak and the bench have it.
    pub(super) fn update_hiding(
        &self,
        world: &mut World,
        client: ClientId,
        from: ClientId,
    ) -> Result<(), WorldError> {
        let (player, Some(viewer)) = (&self.players[&client], self.players.get(&from)) else {
            return Ok(());
        };
        let hidden = player.resting && !viewer.resting || player.hidden_from == Some(from);
        world.set_hidden(player.avatar, from, hidden)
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

    /// Moves one wanderer, which chases `prey` if it is it.
    pub(super) fn wander(
        &mut self,
        world: &mut World,
        index: usize,
        prey: Option<(EntityId, Pose)>,
    ) -> Result<(), WorldError> {
        let wanderer = &mut self.wanderers[index];
        let (id, entity) = (wanderer.id, world.entity(wanderer.id).ok_or(WorldError::Gone)?);
        let owner = entity.owner().and_then(|owner| self.players.get(&owner));
        let owner = owner.filter(|it| !it.resting).and_then(|it| world.entity(it.avatar));
        let prey = prey.filter(|_| Some(id) == self.it);
        let goal = match Some(id) == self.it {
            true => prey.map(|(_, pose)| pose),
            false => owner.map(Entity::pose).filter(|it| it.distance(entity.pose()) > HEEL),
        };
        let pose = wanderer.step(entity.pose(), goal, &self.field, &mut self.dice);
        world.set_pose(id, pose)?;
        let caught = prey.filter(|&(_, at)| pose.distance(at) <= TOUCH);
        caught.map_or(Ok(()), |(prey, _)| self.tag(world, id, prey))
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

    pub(super) fn keep_someone_it(&mut self, world: &mut World) -> Result<(), WorldError> {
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
    pub(super) fn nearest_prey(&self, world: &World) -> Option<(EntityId, Pose)> {
        let now = world.now();
        let it = world.entity(self.it?).filter(|it| is_wanderer(it) && self.may_tag_at <= now)?;
        let seen = self.in_the_field(world).filter(|player| player.cloaked_until <= now);
        let avatars = seen.filter_map(|player| world.entity(player.avatar));
        let gap = |avatar: &Entity| avatar.pose().distance(it.pose());
        avatars.min_by(|a, b| gap(a).total_cmp(&gap(b))).map(|it| (it.id(), it.pose()))
    }

    pub(super) fn update_player(
        &mut self,
        world: &mut World,
        client: ClientId,
    ) -> Result<(), WorldError> {
        let it = self.it.and_then(|it| world.entity(it));
        let hunter = it.filter(|it| !is_wanderer(it)).and_then(Entity::owner);
        let player = self.players.get_mut(&client).ok_or(WorldError::Gone)?;
        if !player.resting && world.is_connected(client) && self.it != Some(player.avatar) {
            player.free_for += world.config().tick;
        }
        world.set(player.avatar, SCORE, &(player.free_for.as_secs() as u32))?;
        world.set(player.avatar, CLOAKS, &player.cloaks)?;

        let hunter = hunter.filter(|&it| it != client && world.now() < player.cloaked_until);
        let before = core::mem::replace(&mut player.hidden_from, hunter);
        before
            .into_iter()
            .chain(hunter)
            .try_for_each(|from| self.update_hiding(world, client, from))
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
