//! The registry's reference model, and its clients in both dialects.

mod extended;
mod model;
mod plain;
mod sent;

use std::net::SocketAddr;

use oudler_proto::ogc::{Game, PORT};

pub use self::extended::{Browser, Host};
pub use self::model::Model;
pub use self::plain::{OldBrowser, OldHost};
use super::stage::{Dice, SERVER};

const REGISTRY: SocketAddr = SocketAddr::new(SERVER, PORT);
const KINDS: [&str; 4] = ["Chess", "CHESS", "Go", "BomberClone"];

/// A game that a registry lists exactly as it is given.
fn any_game(name: String, dice: &mut Dice) -> Game {
    Game {
        game: dice.pick(&KINDS).into(),
        version: dice.pick(&["1", "2"]).into(),
        name: name.into(),
        net_type: "TCP4".into(),
        players: dice.below(4) as u16,
        max_players: dice.pick(&[0, 3]),
        status: dice.pick(&["wait", "été"]).into(),
        data: dice.one_in(3).then(|| vec![b'x'; dice.pick(&[0, 5, 128])]),
        tags: Vec::new(),
    }
}
