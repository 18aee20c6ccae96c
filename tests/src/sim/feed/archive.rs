//! The feed's world, across a restart.

use std::collections::BTreeSet;

use oudler_proto::feed::{Entity, EntityId, Pose, Room, Snapshot, World};

use super::chaos::{Chaos, is};
use super::{COLOUR, GHOST, PAWN, PURSE, ROCK, VAULT};

/// More than are spawned between two saves.
const IDS_AHEAD: u32 = 1 << 16;

/// The last snapshot, and what it should hold.
#[derive(Default)]
pub struct Archive {
    snapshot: Option<Snapshot>,
    entities: Vec<Summary>,
    beacons: BTreeSet<EntityId>,
    /// The ids that any process has given.
    given: BTreeSet<EntityId>,
}

type Summary = (EntityId, u32, Pose, Room, [Option<u32>; 2]);

impl Archive {
    pub fn save(&mut self, game: &Chaos, world: &mut World, is_last: bool) {
        self.beacons.clone_from(&game.beacons);
        let lasting = world.entities().filter(|it| it.owner().is_none() || is(it, &ROCK));
        self.entities = summarise(lasting);
        let snapshot = world.save(if is_last { 0 } else { IDS_AHEAD });
        world.stored(self.snapshot.insert(snapshot));
    }

    /// The process ends, and what it has given must never be given again.
    pub fn close(&mut self, game: &mut Chaos) {
        self.given = std::mem::take(&mut game.given);
    }

    pub fn restore(&mut self, game: &mut Chaos, world: &mut World) {
        if let Some(snapshot) = &self.snapshot {
            let restored = world.restore(snapshot.bytes(), &[&ROCK, &PAWN, &VAULT, &GHOST]);
            restored.expect("the feed reads what it saved");
        }
        assert_eq!(summarise(world.entities()), self.entities, "a restart changed the world");
        game.entities = world.entities().map(Entity::id).collect();
        (game.beacons, game.given) = (self.beacons.clone(), std::mem::take(&mut self.given));
        self.save(game, world, false);
    }
}

fn summarise<'a>(entities: impl Iterator<Item = &'a Entity>) -> Vec<Summary> {
    let values = |it: &Entity| [it.get(COLOUR), it.get(PURSE)];
    let mut all: Vec<_> = entities
        .map(|it| (it.id(), it.template().id(), it.pose(), it.room(), values(it)))
        .collect();
    all.sort_by_key(|&(id, ..)| id);
    all
}
