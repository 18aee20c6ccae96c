//! The web port: a few pages, and WebSockets that pass to other machines.
//!
//! [`Server`] listens with [`FRAMING`]. It serves its [`Asset`]s itself, asks its parent about any
//! other path, and hands each upgraded connection to the service that its path names. That service's
//! machine sees an ordinary connection.
//!
//! ```
//! use oudler_proto::engine::{Engine, Service, Time};
//! use oudler_proto::sim::Recorder;
//! use oudler_proto::web::{self, Asset, Config, Server};
//!
//! let page = Asset { path: "/", content_type: "text/plain", body: b"hello" };
//! let mut engine = Engine::new(Server::new(Config { assets: vec![page], ..Config::default() }));
//! let (mut wire, now) = (Recorder::default(), Time::ZERO);
//!
//! let conn = engine.accept(now, Service::MAIN, "127.0.0.1:5000".parse()?, web::FRAMING)?;
//! engine.receive(now, conn, b"GET / HTTP/1.1\r\nHost: example.org\r\n\r\n");
//! wire.settle(now, &mut engine, drop);
//! assert!(wire.written(conn).ends_with(b"\r\n\r\nhello"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod authority;
mod budgets;
mod config;
mod query;
mod request;
mod response;
mod routes;
mod server;
mod visitors;

pub use config::{Asset, Config, Upgrade};
pub use query::{Answer, Query};
pub use response::{Response, Status};
pub use server::{Server, Stats};

use crate::engine::Framing;

/// The default port.
pub const PORT: u16 = 4243;
/// How the listener frames its connections.
pub const FRAMING: Framing = Framing::Http;
