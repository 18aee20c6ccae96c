//! The tarot table: French Tarot for 3, 4 or 5 players, over the Maitretarot protocol.
//!
//! A [`Server`] runs a lobby and its tables, and a [`Player`] is one client. They speak the lines
//! of [`wire`]. The [`rules`] and the [`bot`] know nothing of the network.
//!
//! ```
//! use core::num::NonZeroU32;
//! use core::time::Duration;
//! use oudler_proto::engine::{Endpoint, Engine, Seed, Service};
//! use oudler_proto::sim::World;
//! use oudler_proto::tarot::wire::{Entry, Kind, Setup};
//! use oudler_proto::tarot::{self, Autoplay, Player, PlayerConfig, Server, ServerConfig};
//! use oudler_proto::tarot::{bot::Level, rules::Players};
//!
//! let mut world = World::new(1);
//! let server = Server::new(ServerConfig::default(), Seed::from_number(2));
//! let server = world.add("10.0.0.1".parse()?, Engine::new(server));
//! let addr = world.listen(server, tarot::PORT, Service::MAIN, tarot::FRAMING);
//!
//! let config = PlayerConfig {
//!     destination: Some(Entry::Create("den".parse()?, Setup::new(Kind::Solo, Players::Four)).into()),
//!     autoplay: Some(Autoplay { level: Level::Easy, deals: NonZeroU32::new(2) }),
//!     ..PlayerConfig::new(Endpoint::tcp(addr, tarot::FRAMING), "Ann".parse()?)
//! };
//! let player = world.add("10.0.0.2".parse()?, Engine::new(Player::new(config, Seed::from_number(3))));
//! world.run_for(Duration::from_secs(10));
//! assert_eq!(world.machine(player).deals_played(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bot;
mod config;
mod player;
pub mod rules;
mod server;
mod table;
pub mod wire;

pub use config::{Autoplay, PlayerConfig, ServerConfig};
pub use player::{
    Change, Clock, DealView, Departure, Destination, Player, PlayerCommand, PlayerEvent, Question,
    Stop, TableView,
};
pub use server::{
    Decision, Fetch, Fetched, FinishedDeal, Indexer, Server, ServerCommand, ServerEvent,
    ServerStats, Thought,
};

use crate::engine::Framing;

/// The usual TCP port.
pub const PORT: u16 = 4241;

/// How the protocol marks its messages on TCP.
pub const FRAMING: Framing = Framing::Lines;
