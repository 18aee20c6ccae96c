//! The demo world: a game of tag, written on the public interface alone.
//!
//! `docs/feed-wire.md` has its rules. The constants here are all that a client needs.

mod chase;
mod player;
mod schema;
mod wanderer;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Bound::{Excluded, Unbounded};

use rand::RngExt;

use self::player::Player;
pub use self::schema::*;
use self::wanderer::Wanderer;
use super::wire::Version;
use super::{
    Call, ClientId, Entity, EntityId, Game, Joiner, Pose, Room, Rule, Server, ServerConfig, Step,
    View, World, WorldError,
};
use crate::engine::{Random, Seed, Time};

const MAX_NAME_CHARS: usize = 24;
const CLAIM_REACH: f32 = 6.0;

/// The settings of the demo world.
#[derive(Clone, Debug, PartialEq)]
pub struct TagConfig {
    /// How many wanderers there are. The field grows with them.
    pub wanderers: usize,
    /// How far a client sees from its avatar. With none, everyone sees everything.
    pub view_radius: Option<f32>,
    /// Makes the world repeatable. Tokens never come from it.
    pub world_seed: Option<Seed>,
    /// The server's own settings.
    pub server: ServerConfig,
}

impl Default for TagConfig {
    fn default() -> Self {
        let grace = core::time::Duration::from_secs(10);
        let server = ServerConfig { grace, ..ServerConfig::default() };
        TagConfig { wanderers: 100, view_radius: None, world_seed: None, server }
    }
}

/// The game.
pub struct Tag {
    field: Field,
    view_radius: Option<f32>,
    dice: Random,
    wanderers: Vec<Wanderer>,
    /// The clients of version 2. Those of version 1 cannot see who is it, so they only roam.
    players: BTreeMap<ClientId, Player>,
    /// The players who rest, and are hidden from those who do not.
    bench: BTreeSet<ClientId>,
    it: Option<EntityId>,
    /// When whoever is it may first tag.
    may_tag_at: Time,
}

impl Tag {
    /// A server of the game, with its wanderers.
    pub fn server(config: TagConfig, seed: Seed) -> Result<Server<Tag>, WorldError> {
        let half = (libm::sqrtf(config.wanderers as f32) * 4.0).max(40.0);
        let game = Tag {
            field: Field { half, speed: 12.0, reach: 3.0 },
            view_radius: config.view_radius,
            dice: config.world_seed.as_ref().unwrap_or(&seed).derive("world").random(),
            wanderers: Vec::new(),
            players: BTreeMap::new(),
            bench: BTreeSet::new(),
            it: None,
            may_tag_at: Time::ZERO,
        };
        let mut server = Server::new(game, config.server, seed);
        let (game, world) = server.parts_mut();
        for _ in 0..config.wanderers {
            let pose = game.somewhere(half - 1.0);
            game.wanderers.push(Wanderer::new(world.spawn(&WANDERER, pose)?));
        }
        Ok(server)
    }

    fn somewhere(&mut self, within: f32) -> Pose {
        Pose::at([
            self.dice.random_range(-within..within),
            self.dice.random_range(-within..within),
            0.0,
        ])
    }

    fn welcome(&mut self, world: &mut World, joiner: &Joiner<'_>) -> Result<(), WorldError> {
        let (client, pose) = (joiner.client, self.somewhere(10.0));
        let avatar = world.spawn(&AVATAR, pose)?;
        world.transfer(avatar, Some(client))?;
        match name(joiner) {
            Some("") | None => world.set(avatar, NAME, &format!("guest-{client}"))?,
            Some(name) => world.set(avatar, NAME, name)?,
        }
        let near = |radius| View::Following { entity: avatar, radius };
        world.set_view(client, self.view_radius.map_or(View::Room(Room::default()), near))?;
        if joiner.version >= Version::Two {
            self.players.insert(client, Player::new(avatar));
            self.bench.iter().try_for_each(|&rester| self.update_hiding(world, rester, client))?;
            world.send([client], FIELD, &self.field)?;
        }
        Ok(())
    }

    fn obey(&mut self, world: &mut World, call: &Call<'_>) -> Result<(), WorldError> {
        let Some(player) = self.players.get_mut(&call.client) else { return Ok(()) };
        let avatar = player.avatar;
        if let Some((_, target)) = call.rpc(TAG) {
            self.try_tag(world, call, avatar, target)?;
        } else if call.rpc(CLOAK).is_some() {
            player.cloak(world.now());
        } else if let Some(resting) = call.command(REST) {
            self.rest(world, call.client, resting)?;
        }
        Ok(())
    }
}

impl Game for Tag {
    const COMMANDS: &'static [Rule] = &[REST.rule()];

    fn admit(&mut self, _: &World, joiner: &Joiner<'_>) -> Result<(), String> {
        name(joiner).map(drop).ok_or_else(|| {
            format!("a name is at most {MAX_NAME_CHARS} characters, with no control character")
        })
    }

    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {
        if let Err(why) = self.welcome(world, joiner) {
            world.kick(joiner.client, format!("{why}"));
        }
    }

    fn resumed(&mut self, world: &mut World, client: ClientId) {
        report(world.send([client], FIELD, &self.field));
    }

    fn leaving(&mut self, _: &mut World, client: ClientId) {
        self.players.remove(&client);
        self.bench.remove(&client);
    }

    fn steer(&mut self, _: &World, step: &Step<'_>) -> Pose {
        if !self.players.contains_key(&step.client) {
            return step.to;
        }
        let to = Pose { position: self.field.confine(step.to.position), ..step.to };
        step.limit_speed(to, self.field.speed)
    }

    fn called(&mut self, world: &mut World, call: &Call<'_>) {
        report(self.obey(world, call));
    }

    fn may_claim(&mut self, world: &World, client: ClientId, entity: &Entity) -> bool {
        let avatar = self.players.get(&client).and_then(|player| world.entity(player.avatar));
        let near = |avatar: &Entity| avatar.pose().distance(entity.pose()) <= CLAIM_REACH;
        entity.owner().is_none() && avatar.is_some_and(near)
    }

    fn claimed(&mut self, world: &mut World, client: ClientId, pet: EntityId) {
        let avatar = self.players[&client].avatar;
        let old = world.owned_by(client).find(|&id| id != pet && id != avatar);
        old.into_iter().for_each(|old| report(world.transfer(old, None)));
    }

    fn tick(&mut self, world: &mut World) {
        report(self.keep_someone_it(world));
        let prey = self.nearest_prey(world);
        (0..self.wanderers.len()).for_each(|index| report(self.wander(world, index, prey)));
        let mut last = ClientId(0);
        while let Some((&client, _)) = self.players.range((Excluded(last), Unbounded)).next() {
            report(self.update_player(world, client));
            last = client;
        }
    }
}

/// The name that a joiner gives, if it is one.
fn name<'a>(joiner: &Joiner<'a>) -> Option<&'a str> {
    let name = str::from_utf8(joiner.credentials).ok()?.trim();
    (name.chars().count() <= MAX_NAME_CHARS && !name.contains(char::is_control)).then_some(name)
}

fn report(outcome: Result<(), WorldError>) {
    if let Err(why) = outcome {
        log::warn!("the game of tag missed a beat: {why}");
    }
}
