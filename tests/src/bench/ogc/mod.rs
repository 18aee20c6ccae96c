//! The registry's rows. Clients are strangers at addresses of their own, held to every quota and
//! budget, except where a row's load is beyond those.

mod bare;
pub mod clients;
mod heartbeat;
mod list;
mod push;
mod scale;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::ogc::Game;

pub use self::clients::Client;
use super::{Options, oudler};
use crate::Served;

const GAMES: u32 = 4000;

pub fn run(options: &Options) {
    push::run(options);
    heartbeat::run(options);
    list::run(options);
    scale::run(options);
}

fn serve_strangers(runtime: Runtime) -> anyhow::Result<Served> {
    Served::start(oudler(runtime), &["--trust=none"])
}

/// A game of one of three versions, whose plain fields take 60 bytes on average.
pub fn game(number: u32, players: u16) -> Game {
    let name = format!("{:-<1$}", format!("Game {number} "), 16 + number as usize % 21);
    Game {
        version: format!("0.11.{}", 7 + number % 3).into(),
        name: name.into(),
        net_type: "IPv4".into(),
        players,
        max_players: 16,
        status: "open".into(),
        ..Game::new("BomberClone")
    }
}
