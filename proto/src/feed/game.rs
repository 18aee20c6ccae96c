//! The hooks through which a game decides.

use alloc::string::String;
use core::cell::Cell;
use core::net::SocketAddr;
use core::time::Duration;

use super::wire::Version;
use super::{ClientId, Command, Data, Entity, EntityId, Pose, Rpc, Rule, Template, World};
use crate::engine::Time;

/// How much running an entity can save up under a speed limit.
const SPEED_SLACK: Duration = Duration::from_millis(500);

/// A game's logic, which a [`Server`](super::Server) calls as things happen.
///
/// Only what passes the declared rights, rates and types reaches a hook. With the defaults, which
/// `()` has, everyone is admitted and all that is declared is allowed.
#[allow(unused_variables)]
pub trait Game {
    /// The commands that clients may send.
    const COMMANDS: &'static [Rule] = &[];

    /// Admits a joiner, or refuses it with words that it is shown.
    fn admit(&mut self, world: &World, joiner: &Joiner<'_>) -> Result<(), String> {
        Ok(())
    }

    /// A client was admitted. It is sent nothing before this returns, so set its view here.
    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {}

    /// A client that had dropped is back, with its entities and view.
    fn resumed(&mut self, world: &mut World, client: ClientId) {}

    /// A client is leaving for good. Its entities follow their templates' rule next. A server
    /// that stops does not call this for version 2 clients, who are still in [`World::clients`].
    fn leaving(&mut self, world: &mut World, client: ClientId) {}

    /// Where an owner's move ends: [`Step::to`] to accept it, the entity's pose to refuse it, or
    /// anywhere else to correct it. Steps can come in bunches, so limit speed with
    /// [`Step::limit_speed`], and not by the length of a step.
    fn steer(&mut self, world: &World, step: &Step<'_>) -> Pose {
        step.to
    }

    /// Whether an RPC or a command is accepted. Nobody has been told of it yet.
    fn allow(&mut self, world: &World, call: &Call<'_>) -> bool {
        true
    }

    /// An RPC or a command was accepted, and its audience told.
    fn called(&mut self, world: &mut World, call: &Call<'_>) {}

    /// Whether a viewer gets the [claimable](crate::feed::Template::claimable) entity that it asks
    /// for. By default it does, unless another client has it.
    fn may_claim(&mut self, world: &World, client: ClientId, entity: &Entity) -> bool {
        entity.owner().is_none()
    }

    /// A client got the entity that it asked for.
    fn claimed(&mut self, world: &mut World, client: ClientId, entity: EntityId) {}

    /// Advances the game by one [tick](crate::feed::ServerConfig::tick). The state that it leaves is
    /// published at once, with no other hook in between. Ticks that the server was too late for are
    /// skipped.
    fn tick(&mut self, world: &mut World) {}

    /// Whether the game wants ticks: by default, while anyone is connected.
    fn is_awake(&self, world: &World) -> bool {
        world.connected() > 0
    }
}

/// A world with no logic, which its application changes from outside.
impl Game for () {
    fn is_awake(&self, _: &World) -> bool {
        false
    }
}

/// Someone who asks to be admitted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Joiner<'a> {
    /// Its id, if it is admitted.
    pub client: ClientId,
    /// Its address.
    pub peer: SocketAddr,
    /// The version that it speaks.
    pub version: Version,
    /// What it presents. Version 1 presents nothing.
    pub credentials: &'a [u8],
}

/// An owner's wish to move its entity.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The owner.
    pub client: ClientId,
    /// The entity, where it still is.
    pub entity: &'a Entity,
    /// Where it would go, which is within the world's bounds.
    pub to: Pose,
    pub(super) now: Time,
    /// The entity's speed limit is a token bucket of time, which is used up until this moment.
    pub(super) run_until: &'a Cell<Time>,
}

impl Step<'_> {
    /// How far toward `to` the entity gets if it covers at most `speed` units a second.
    ///
    /// This holds by the server's clock, however many steps come at once. An entity can save up
    /// half a second's run, so that honest steps which the network has bunched still count. Each
    /// call uses up the distance that it grants.
    pub fn limit_speed(&self, to: Pose, speed: f32) -> Pose {
        let (from, start) = (self.entity.pose(), self.run_until.get().max(self.now));
        let saved = ((self.now + SPEED_SLACK) - start).as_secs_f32();
        let (distance, reach) = (from.distance(to), saved * speed.max(0.0));
        let seconds = (distance / speed).max(0.0).min(saved);
        self.run_until.set(start + Duration::from_secs_f32(seconds));
        match distance > reach {
            true => Pose { rotation: to.rotation, ..from.toward(to, reach / distance) },
            false => to,
        }
    }
}

/// An RPC or a command from a client.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The caller.
    pub client: ClientId,
    /// The moment that the caller was looking at, for [`Entity::pose_at`]. It is the caller's word
    /// or else a guess, and never further back than [`rewind`](crate::feed::ServerConfig::rewind).
    pub seen: Time,
    pub(super) entity: Option<(EntityId, &'static Template)>,
    pub(super) rule: &'static Rule,
    pub(super) data: &'a [u8],
}

impl<'a> Call<'a> {
    /// The entity and the arguments, if this is a call of `rpc` on one of its templates.
    pub fn rpc<T: Data + ?Sized>(&self, rpc: Rpc<T>) -> Option<(EntityId, T::Value<'a>)> {
        let (id, template) = self.entity?;
        Some((id, self.read::<T>(template.declared(&rpc.rule())?)?))
    }

    /// The value, if this is `command`.
    pub fn command<T: Data + ?Sized>(&self, command: Command<T>) -> Option<T::Value<'a>> {
        self.read::<T>(&command.rule())
    }

    fn read<T: Data + ?Sized>(&self, wanted: &Rule) -> Option<T::Value<'a>> {
        self.rule.is_like(wanted).then(|| T::read(self.data))?
    }
}
