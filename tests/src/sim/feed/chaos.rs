//! The game, with its own plain account of who may see what.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use oudler_proto::feed::{
    Call, ClientId, Entity, EntityId, Game, Joiner, Pose, Room, Rule, Step, Template, View, World,
    WorldError,
};

use super::{
    COLOUR, COUNT, GHOST, LOOK, NOISE, PAWN, POKE, PURSE, ROCK, SHOUT, VAULT, seal, stride,
};
use crate::sim::stage::Dice;

const CRYPT: Room = Room(9);
/// Where entities turn back, so that views with a radius keep finding some.
const EDGE: f32 = 60.0;

pub struct Chaos {
    pub resting: bool,
    dice: Dice,
    population: usize,
    /// Some may have gone with their owner.
    pub(super) entities: Vec<EntityId>,
    counts: BTreeMap<EntityId, u32>,
    pub(super) given: BTreeSet<EntityId>,
    pub(super) beacons: BTreeSet<EntityId>,
    hidden: BTreeSet<(ClientId, EntityId)>,
    clients: BTreeMap<ClientId, (IpAddr, View)>,
}

impl Chaos {
    pub fn new(dice: Dice, population: usize) -> Chaos {
        Chaos {
            resting: false,
            dice,
            population,
            entities: Vec::new(),
            counts: BTreeMap::new(),
            given: BTreeSet::new(),
            beacons: BTreeSet::new(),
            hidden: BTreeSet::new(),
            clients: BTreeMap::new(),
        }
    }

    /// The clients who have joined from an address, and have not left.
    pub fn clients_at(&self, ip: IpAddr) -> impl Iterator<Item = ClientId> {
        self.clients.iter().filter(move |(_, (from, _))| *from == ip).map(|(&client, _)| client)
    }

    /// Whether a client must have an entity once all is still, unless it may go either way.
    pub fn shows(&self, world: &World, client: ClientId, entity: &Entity) -> Option<bool> {
        let (room, sphere) = match self.clients[&client].1 {
            _ if self.hidden.contains(&(client, entity.id())) => return Some(false),
            View::Nothing => return Some(false),
            View::Room(room) => (room, None),
            View::Around { room, position, radius } => (room, Some((Pose::at(position), radius))),
            View::Following { entity, radius } => {
                let centre = world.entity(entity)?;
                (centre.room(), Some((centre.pose(), radius)))
            }
        };
        let sphere = sphere.filter(|_| !self.beacons.contains(&entity.id()));
        let radii = sphere.map_or(0.0, |(centre, radius)| centre.distance(entity.pose()) / radius);
        let outside = entity.room() != room || radii > 1.001 + world.config().view_margin;
        (outside || radii < 0.999).then_some(!outside)
    }

    /// Changes the world in a few ways at once, as a game does between ticks and in them.
    pub fn meddle(&mut self, world: &mut World) {
        while !self.resting && self.entities.len() < self.population / 2 + 1 {
            self.spawn(world);
        }
        let mut subject = None;
        while !self.resting && !self.dice.one_in(3) && !self.entities.is_empty() {
            // The same entity is often changed twice in a turn.
            let id = subject.filter(|_| self.dice.one_in(2));
            let id = *subject.insert(id.unwrap_or_else(|| self.dice.pick(&self.entities)));
            if world.entity(id).is_none() {
                self.entities.retain(|&other| other != id);
            } else if let Err(why) = self.change(world, id) {
                panic!("the world refused a sound change to {id}: {why}");
            }
        }
    }

    fn change(&mut self, world: &mut World, id: EntityId) -> Result<(), WorldError> {
        let is = |template: &Template| world.entity(id).is_some_and(|it| is(it, template));
        let (secret, ownable) = (is(&GHOST), is(&ROCK) || is(&PAWN));
        let client = world.clients().nth(self.dice.below(world.clients().len() + 1));
        match (self.dice.below(32), client) {
            (0 | 1, _) if self.entities.len() < self.population => _ = self.spawn(world),
            (2, _) => assert!(world.destroy(id)),
            (3..7, _) => {
                let count = self.counts.entry(id).or_default();
                *count += 1;
                world.call(id, COUNT, count)?;
            }
            (7, _) if self.dice.one_in(20) => {
                (0..8).try_for_each(|_| world.call(id, NOISE, &[0; 8_000][..]))?;
            }
            (7, _) => world.call(id, NOISE, &vec![0; self.dice.pick(&[0, 100, 1_000])][..])?,
            (8 | 9, _) => world.set(id, COLOUR, &(self.dice.below(1 << 20) as u32))?,
            (10, _) => world.set(id, PURSE, &(self.dice.below(1 << 20) as u32))?,
            (11 | 12, _) if ownable => world.transfer(id, client)?,
            (13, _) if !secret => world.set_room(id, Room(self.dice.one_in(3).into()))?,
            (14, _) => {
                let always = self.dice.one_in(3);
                _ = if always { self.beacons.insert(id) } else { self.beacons.remove(&id) };
                world.set_always_visible(id, always)?;
            }
            (15 | 16, Some(client)) if !secret => {
                let hidden = self.dice.one_in(3);
                self.hide(world, id, client, hidden);
            }
            (17, Some(client)) if self.dice.one_in(3) => self.look(world, client),
            (18, Some(client)) if self.dice.one_in(8) => {
                world
                    .set_budget(client, self.dice.pick(&[None, None, Some(2_000), Some(20_000)]))?;
            }
            (19, Some(client)) if self.dice.one_in(50) => world.kick(client, "out"),
            (20, Some(client)) => self.pan(world, client)?,
            _ => self.nudge(world, id)?,
        }
        Ok(())
    }

    fn spawn(&mut self, world: &mut World) -> EntityId {
        let template = self.dice.pick(&[&ROCK, &ROCK, &ROCK, &PAWN, &PAWN, &VAULT, &GHOST]);
        let id = world.spawn(template, Pose::default()).expect("the world has room");
        assert!(id.0 > 0 && self.given.insert(id), "entity id {id} is given twice");
        self.entities.push(id);
        world.set_pose(id, seal(id, stride(&mut self.dice))).expect("the pose is sound");
        world.set(id, PURSE, &0).expect("the property is declared");
        if template.id() == GHOST.id() && self.dice.one_in(2) {
            world.set_room(id, CRYPT).expect("it has just been spawned");
        } else if template.id() == GHOST.id() {
            let clients: Vec<_> = world.clients().collect();
            clients.into_iter().for_each(|client| self.hide(world, id, client, true));
        }
        id
    }

    fn nudge(&mut self, world: &mut World, id: EntityId) -> Result<(), WorldError> {
        let by = stride(&mut self.dice);
        world.update_pose(id, |pose| seal(id, confine(pose.moved(by)).position))
    }

    fn hide(&mut self, world: &mut World, id: EntityId, client: ClientId, hidden: bool) {
        _ = if hidden {
            self.hidden.insert((client, id))
        } else {
            self.hidden.remove(&(client, id))
        };
        world.set_hidden(id, client, hidden).expect("both are there");
    }

    fn look(&mut self, world: &mut World, client: ClientId) {
        let dice = &mut self.dice;
        let (room, radius) = (Room(dice.one_in(4).into()), dice.pick(&[10.0, 40.0]));
        // Few are followed, so that clients share views.
        let leader = world.entities().filter(|it| !is(it, &GHOST)).nth(dice.below(3));
        let view = match (dice.below(10), leader) {
            (0, _) => View::Nothing,
            (1..4, _) => View::Around { room, position: [0.0; 3], radius },
            (4..7, Some(leader)) => View::Following { entity: leader.id(), radius },
            _ => View::Room(room),
        };
        self.set_view(world, client, view).expect("the view is sound");
    }

    fn pan(&mut self, world: &mut World, client: ClientId) -> Result<(), WorldError> {
        let View::Around { room, position, radius } = self.clients[&client].1 else {
            return Ok(());
        };
        let position = confine(Pose::at(position).moved(stride(&mut self.dice))).position;
        self.set_view(world, client, View::Around { room, position, radius })
    }

    fn set_view(
        &mut self,
        world: &mut World,
        client: ClientId,
        view: View,
    ) -> Result<(), WorldError> {
        self.clients.entry(client).and_modify(|(_, old)| *old = view);
        world.set_view(client, view)
    }

    fn check_sight(&self, client: ClientId, entity: &Entity) {
        let hidden = is(entity, &GHOST) || self.hidden.contains(&(client, entity.id()));
        assert!(!hidden, "client {client} acts on {entity:?}, which is hidden from it");
    }
}

impl Game for Chaos {
    const COMMANDS: &'static [Rule] = &[LOOK.rule()];

    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {
        let client = joiner.client;
        let known = self.clients.insert(client, (joiner.peer.ip(), View::Nothing));
        assert_eq!(known, None, "client {client} joins twice");
        let ghosts: Vec<_> = world.entities().filter(|it| is(it, &GHOST)).map(Entity::id).collect();
        ghosts.into_iter().for_each(|ghost| self.hide(world, ghost, client, true));
        self.look(world, client);
    }

    fn leaving(&mut self, _: &mut World, client: ClientId) {
        self.clients.remove(&client).expect("a client leaves once");
    }

    fn steer(&mut self, _: &World, step: &Step<'_>) -> Pose {
        self.check_sight(step.client, step.entity);
        let allowed = is(step.entity, &PAWN) && step.entity.owner() == Some(step.client);
        assert!(
            allowed && step.to.position.iter().all(|it| it.is_finite()),
            "{step:?} got through"
        );
        if !self.resting && self.dice.one_in(8) { step.entity.pose() } else { confine(step.to) }
    }

    fn allow(&mut self, world: &World, call: &Call<'_>) -> bool {
        let shouter = call.rpc(SHOUT).map(|(id, _)| id);
        let Some(id) = shouter.or(call.rpc(POKE).map(|(id, ())| id)) else {
            assert!(call.command(LOOK).is_some(), "{call:?} got through");
            return true;
        };
        let entity = world.entity(id).expect("a call is for an entity that is there");
        self.check_sight(call.client, entity);
        assert!(shouter.is_none() || entity.owner() == Some(call.client), "{call:?} got through");
        true
    }

    fn called(&mut self, world: &mut World, call: &Call<'_>) {
        if let Some((id, ())) = call.rpc(POKE) {
            world.destroy(id);
        } else if call.command(LOOK).is_some() {
            self.look(world, call.client);
        }
    }

    fn may_claim(&mut self, _: &World, client: ClientId, entity: &Entity) -> bool {
        self.check_sight(client, entity);
        entity.owner().is_none() || self.dice.one_in(2)
    }

    fn tick(&mut self, world: &mut World) {
        let crowd = if self.dice.one_in(16) { self.entities.len() } else { 0 };
        for index in 0..crowd {
            // One that has gone with its owner is forgotten when it is next picked.
            _ = self.nudge(world, self.entities[index]);
        }
        self.meddle(world);
    }

    fn is_awake(&self, world: &World) -> bool {
        !self.resting && world.connected() > 0
    }
}

pub fn is(entity: &Entity, template: &Template) -> bool {
    entity.template().id() == template.id()
}

/// The nearest pose within the edge, in quarters.
fn confine(pose: Pose) -> Pose {
    let position = pose.position.map(|value| (value.clamp(-EDGE, EDGE) * 4.0).round() / 4.0);
    Pose { position, ..pose }
}
