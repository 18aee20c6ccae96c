//! The entity feed: a server keeps a world of entities, and each client a replica.
//!
//! A game declares its [`Template`]s, with their [`Rpc`]s and [`Property`]s, and implements
//! [`Game`]. A [`Server`] runs it on a [`World`], and a [`Replica`] is one client. They speak the
//! packets of [`wire`]. The [`demo`] is a whole game on this interface.
//!
//! ```
//! use core::time::Duration;
//! use oudler_proto::engine::{Endpoint, Engine, Seed, Service};
//! use oudler_proto::feed::{self, Pose, Property, Replica, ReplicaConfig, Server, Template};
//! use oudler_proto::sim;
//!
//! const DOOR_ID: u32 = 1;
//! const OPEN: Property<bool> = Property::new(&[DOOR_ID], 0);
//! const DOOR: Template = Template::new(DOOR_ID).with(&[OPEN.rule()]);
//!
//! let mut server = Server::new((), Default::default(), Seed::from_number(1));
//! let door = server.world_mut().spawn(&DOOR, Pose::at([3.0, 4.0, 0.0]))?;
//! server.world_mut().set(door, OPEN, &true)?;
//!
//! let mut network = sim::World::new(2);
//! let server = network.add("10.0.0.1".parse()?, Engine::new(server));
//! let addr = network.listen(server, feed::PORT, Service::MAIN, feed::FRAMING);
//! let replica = Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, feed::FRAMING)));
//! let replica = network.add("10.0.0.2".parse()?, Engine::new(replica));
//! network.run_for(Duration::from_secs(1));
//! assert_eq!(network.machine(replica).entity(door).unwrap().get(OPEN), Some(true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The server's layers, from the bottom, are `schema`, `store`, `interest` and `replication`. `world`
// joins those, and `server` joins a world to `session` and a game. See docs/feed-design.md.
mod buckets;
mod clients;
mod config;
mod data;
pub mod demo;
mod error;
mod game;
mod history;
mod id;
mod index;
mod interest;
mod pose;
mod replica;
mod replication;
mod schema;
mod server;
mod session;
mod stats;
mod store;
mod view;
pub mod wire;
mod world;

pub use config::{ReplicaConfig, ServerConfig};
pub use data::Data;
pub use error::WorldError;
pub use game::{Call, Game, Joiner, Step};
pub use id::{ClientId, EntityId, Room};
pub use pose::Pose;
pub use replica::{Ending, Message, Remote, Replica, ReplicaCommand, ReplicaError, ReplicaEvent};
pub use schema::{Audience, Caller, Command, Property, Rpc, Rule, Template};
pub use server::{Server, ServerCommand, ServerEvent};
pub use stats::Stats;
pub use store::{Entity, Snapshot};
pub use view::View;
pub use world::World;

use crate::engine::Framing;

/// The usual TCP port.
pub const PORT: u16 = 4242;

/// How the protocol marks its packets on TCP.
pub const FRAMING: Framing = Framing::LengthPrefixed;
