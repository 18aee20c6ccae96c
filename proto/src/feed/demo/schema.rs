//! What the server and its clients share.

use serde::{Deserialize, Serialize};

use crate::engine::Rate;
use crate::feed::{Audience, Caller, Command, EntityId, Property, Rpc, Template};

/// Speed is limited by the clock, so steps may come at any frame rate.
const STEPS: Rate = Rate::new(5000, 1000);

const AVATAR_ID: u32 = 1;
const WANDERER_ID: u32 = 2;

/// A client's own entity.
pub const AVATAR: Template = Template::new(AVATAR_ID).steerable_at(STEPS).rewindable().with(&[
    SAY.rule(),
    TAG.rule(),
    CLOAK.rule(),
    MISSED.rule(),
    NAME.rule(),
    IT.rule(),
    SCORE.rule(),
    CLOAKS.rule(),
]);

/// A creature that roams, or follows whoever has claimed it.
pub const WANDERER: Template =
    Template::new(WANDERER_ID).claimable().outlives_owner().rewindable().with(&[IT.rule()]);

/// Chat.
pub const SAY: Rpc<str> =
    Rpc::new(&[AVATAR_ID], 0, Caller::Owner, Audience::All).max_len(200).rate(Rate::new(10, 10));
/// Tags another entity.
pub const TAG: Rpc<EntityId> =
    Rpc::new(&[AVATAR_ID], 1, Caller::Owner, Audience::Server).rate(Rate::new(5, 5));
/// Hides the avatar for a while from whoever is it.
pub const CLOAK: Rpc<()> =
    Rpc::new(&[AVATAR_ID], 2, Caller::Owner, Audience::Server).rate(Rate::new(1, 1));
/// A tag of that entity did not count.
pub const MISSED: Rpc<EntityId> = Rpc::new(&[AVATAR_ID], 3, Caller::Server, Audience::Owner);

/// The player's name.
pub const NAME: Property<str> = Property::new(&[AVATAR_ID], 0);
/// Whether the entity is it.
pub const IT: Property<bool> = Property::new(&[AVATAR_ID, WANDERER_ID], 1);
/// Seconds spent in the field without being it.
pub const SCORE: Property<u32> = Property::new(&[AVATAR_ID], 2);
/// How many cloaks are left.
pub const CLOAKS: Property<u8> = Property::new(&[AVATAR_ID], 3).owner_only();

/// The rules' numbers, sent to each client that joins.
pub const FIELD: Command<Field> = Command::new(128);
/// Who has tagged whom.
pub const TAGGED: Command<(EntityId, EntityId)> = Command::new(129);
/// Takes a player to the bench, or back to the field.
pub const REST: Command<bool> = Command::new(130).rate(Rate::new(2, 1));

/// The size of the field, and what a player can do on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// How far it reaches from 0 on x and y.
    pub half: f32,
    /// The units that a player may cover in a second.
    pub speed: f32,
    /// From how far a player may tag.
    pub reach: f32,
}

impl Field {
    /// The nearest position on the field.
    pub fn confine(&self, [x, y, _]: [f32; 3]) -> [f32; 3] {
        [x.clamp(-self.half, self.half), y.clamp(-self.half, self.half), 0.0]
    }
}
