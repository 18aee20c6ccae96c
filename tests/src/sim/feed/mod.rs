//! A game that does all that a game may, served beside the bundle, and the players of both feeds.
//!
//! Its world vouches for itself: a pose carries a checksum, calls are numbered, and some templates
//! are never to be seen. So a replica can be checked at each packet, however far behind it is.

mod archive;
mod chaos;
mod player;
mod tagger;

use oudler_proto::engine::Service;
use oudler_proto::feed::{
    Audience, Caller, Command, EntityId, Pose, Property, Rpc, Rule, Template,
};

pub use self::archive::Archive;
pub use self::chaos::Chaos;
pub use self::player::Player;
pub use self::tagger::Tagger;
use super::stage::Dice;

pub const CHAOS: Service = Service(9);
pub const CHAOS_PORT: u16 = 4249;

/// Moved by the server alone, to [sealed](seal) poses.
const ROCK: Template = Template::new(1).claimable().outlives_owner().with(RULES);
/// Moved by its owner too.
const PAWN: Template = Template::new(2).steerable().claimable().rewindable().with(RULES);
/// Never owned, so nobody gets its [`PURSE`].
const VAULT: Template = Template::new(3).with(RULES);
/// Hidden from everyone, or in a room that nobody looks at.
const GHOST: Template = Template::new(4).with(RULES);

const ALL: &[u32] = &[1, 2, 3, 4];
const RULES: &[Rule] =
    &[COUNT.rule(), NOISE.rule(), SHOUT.rule(), POKE.rule(), COLOUR.rule(), PURSE.rule()];

/// Each entity's calls count up from 1.
const COUNT: Rpc<u32> = Rpc::new(ALL, 0, Caller::Server, Audience::All);
/// Builds up a backlog.
const NOISE: Rpc<[u8]> = Rpc::new(ALL, 1, Caller::Server, Audience::All).max_len(8_000);
const SHOUT: Rpc<str> = Rpc::new(ALL, 2, Caller::Owner, Audience::Others);
/// Destroys the entity.
const POKE: Rpc<()> = Rpc::new(ALL, 3, Caller::Viewer, Audience::Owner);
const COLOUR: Property<u32> = Property::new(ALL, 0);
const PURSE: Property<u32> = Property::new(ALL, 1).owner_only();
/// Asks for another view.
const LOOK: Command<()> = Command::new(128);

/// The pose at `position` whose rotation is a checksum, which a lost or misplaced delta breaks.
fn seal(id: EntityId, position: [f32; 3]) -> Pose {
    let mix = |sum: u32, value: f32| (sum ^ (value * 4.0) as i32 as u32).wrapping_mul(0x9e37_79b1);
    Pose { position, rotation: (position.into_iter().fold(id.0, mix) >> 24) as u8 }
}

/// A displacement in quarters, which every scale that is drawn can carry exactly.
fn stride(dice: &mut Dice) -> [f32; 3] {
    let reach = dice.pick(&[2, 2, 16, 200]);
    [reach, reach, 1].map(|reach| (dice.below(2 * reach + 1) as f32 - reach as f32) / 4.0)
}
