//! The plainest account of a world and of who may see what, kept apart from the server's.

use std::collections::{BTreeMap, BTreeSet};

use oudler_proto::feed::{ClientId, Entity, EntityId, Game, Joiner, Pose, Room, Step, View, World};

use crate::support::{CART, Yard};

#[derive(Default)]
pub struct Model {
    pub things: BTreeMap<EntityId, Thing>,
    pub eyes: BTreeMap<ClientId, Eye>,
    /// What each client had the right to hear of at some point of the present step.
    pub rights: BTreeMap<ClientId, Rights>,
    pub newest: ClientId,
}

#[derive(Clone, Debug, Default)]
pub struct Rights {
    pub seen: BTreeSet<EntityId>,
    pub owned: BTreeSet<EntityId>,
}

#[derive(Debug, Default)]
pub struct Thing {
    pub pose: Pose,
    /// Views go by the last tick, and by the one before until the last has been served.
    pub ticked: Vec<Pose>,
    pub room: Room,
    pub is_cart: bool,
    pub owner: Option<ClientId>,
    pub always_visible: bool,
    pub hidden_from: BTreeSet<ClientId>,
    pub health: Option<u32>,
    pub secret: Option<u32>,
}

#[derive(Debug)]
pub struct Eye {
    pub view: View,
    /// Where its centre has been since the last tick that was fully served.
    centres: Vec<Pose>,
    room: Room,
}

impl Model {
    pub fn look(&mut self, client: ClientId, view: View) {
        self.eyes.get_mut(&client).unwrap().view = view;
        self.note_rights();
    }

    /// Whether a client whose view has settled must see a thing, and whether it may.
    pub fn must_and_may(&self, client: ClientId, thing: &Thing) -> (bool, bool) {
        let eye = &self.eyes[&client];
        let orphan = matches!(eye.view, View::Following { entity, .. } if !self.things.contains_key(&entity));
        (eye.reaches(client, thing, 0.999) && !orphan, eye.reaches(client, thing, 1.101))
    }

    pub fn note_rights(&mut self) {
        for (&client, eye) in &mut self.eyes {
            match eye.view {
                View::Nothing => {}
                View::Room(room) => eye.room = room,
                View::Around { room, position, .. } => eye.move_to(room, &[Pose::at(position)]),
                View::Following { entity, .. } => {
                    if let Some(thing) = self.things.get(&entity) {
                        eye.move_to(thing.room, &thing.ticked);
                        eye.move_to(thing.room, &[thing.pose]);
                    }
                }
            }
            let rights = self.rights.entry(client).or_default();
            for (&id, thing) in self.things.iter().filter(|(_, it)| eye.reaches(client, it, 1.101))
            {
                rights.seen.insert(id);
                rights.owned.extend((thing.owner == Some(client)).then_some(id));
            }
        }
    }

    /// A tick has been served to everyone, and nothing has changed since it began.
    pub fn forget_the_past(&mut self) {
        self.things.values_mut().for_each(|thing| thing.ticked.clear());
        for eye in self.eyes.values_mut() {
            if !matches!(eye.view, View::Following { entity, .. } if !self.things.contains_key(&entity))
            {
                eye.centres.clear();
            }
        }
        self.note_rights();
    }

    pub fn put(&mut self, id: EntityId, pose: Pose) {
        let thing = self.things.get_mut(&id).unwrap();
        thing.ticked.push(std::mem::replace(&mut thing.pose, pose));
    }
}

impl Eye {
    fn move_to(&mut self, room: Room, centres: &[Pose]) {
        self.room = room;
        for centre in centres {
            if !self.centres.contains(centre) {
                self.centres.push(*centre);
            }
        }
    }

    fn reaches(&self, client: ClientId, thing: &Thing, stretch: f32) -> bool {
        let near = |radius: f32| {
            let mut poses = thing.ticked.iter().chain([&thing.pose]);
            poses.any(|pose| self.centres.iter().any(|it| it.distance(*pose) <= radius * stretch))
        };
        let in_range = match self.view {
            View::Nothing => false,
            View::Room(_) => true,
            View::Around { radius, .. } | View::Following { radius, .. } => {
                thing.always_visible || near(radius)
            }
        };
        in_range && thing.room == self.room && !thing.hidden_from.contains(&client)
    }
}

impl Game for Model {
    fn joined(&mut self, _: &mut World, joiner: &Joiner<'_>) {
        self.newest = joiner.client;
        if joiner.credentials != b"extra" {
            let eye = Eye { view: View::Room(Room(0)), centres: Vec::new(), room: Room(0) };
            self.eyes.insert(joiner.client, eye);
            self.note_rights();
        }
    }

    fn leaving(&mut self, _: &mut World, client: ClientId) {
        self.eyes.remove(&client);
        self.things.retain(|_, it| it.owner.take_if(|it| *it == client).is_none() || it.is_cart);
    }

    fn steer(&mut self, world: &World, step: &Step<'_>) -> Pose {
        assert_eq!(self.things[&step.entity.id()].owner, Some(step.client));
        let pose = Yard::default().steer(world, step);
        self.put(step.entity.id(), pose);
        self.note_rights();
        pose
    }

    fn may_claim(&mut self, _: &World, _: ClientId, entity: &Entity) -> bool {
        assert_eq!(entity.template().id(), CART.id());
        true
    }

    fn claimed(&mut self, _: &mut World, client: ClientId, entity: EntityId) {
        self.things.get_mut(&entity).unwrap().owner = Some(client);
        self.note_rights();
    }
}
