//! OGC, a registry of running games, over UDP.
//!
//! A [`Host`] announces games to a [`Registry`], and a [`Browser`] keeps a table of them. Two
//! dialects share one port and one list: the [plain](wire::plain) text of Open Game Cache, and an
//! [extended](wire::extended) one that proves addresses and repairs losses. The clients speak the
//! best that each registry does.
//!
//! ```
//! use core::time::Duration;
//! use oudler_proto::engine::{Engine, Seed, Service};
//! use oudler_proto::ogc::*;
//! use oudler_proto::sim::World;
//!
//! let mut world = World::new(1);
//! let registry = Registry::new(RegistryConfig::default(), Seed::from_number(1));
//! let registry = world.add("192.0.2.1".parse()?, Engine::new(registry));
//! let registries = vec![world.bind(registry, PORT, Service::MAIN)];
//!
//! let config = HostConfig { registries: registries.clone(), ..Default::default() };
//! let host = Engine::new(Host::new(config, Seed::from_number(2)));
//! let host = world.add("198.51.100.7".parse()?, host);
//! let game = Game { name: "Friday".into(), max_players: 2, ..Game::new("Chess") };
//! world.command(host, HostCommand::Announce { key: 0, port: Some(5000), game });
//!
//! let config = BrowserConfig { registries, filter: Filter::game("chess"), ..Default::default() };
//! let browser = Engine::new(Browser::new(config, Seed::from_number(3)));
//! let browser = world.add("203.0.113.9".parse()?, browser);
//! world.run_for(Duration::from_secs(1));
//!
//! let found = world.machine(browser).games().next().unwrap();
//! assert_eq!(found.socket_addr(), Some("198.51.100.7:5000".parse()?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod browser;
mod config;
mod contact;
mod directory;
mod filter;
mod game;
mod host;
mod listing;
mod punch;
mod refusal;
mod registry;
mod twin;
pub mod wire;

pub use browser::{Browser, BrowserCommand, BrowserEvent};
pub use config::{
    Allowance, BrowserConfig, Budget, FieldLimits, HostConfig, Mapping, Quota, RaisedQuota,
    RegistryConfig,
};
pub use contact::Dialect;
pub use filter::{Family, Filter};
pub use game::Game;
pub use host::{Host, HostCommand, HostEvent};
pub use listing::{Address, Listing, Origin};
pub use refusal::{Field, Refusal};
pub use registry::{Registry, RegistryCommand, RegistryEvent, Stats};

/// The registry's usual UDP port.
pub const PORT: u16 = 11111;
