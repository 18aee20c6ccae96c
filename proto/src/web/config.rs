//! What the web port serves, and its limits.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::engine::{ConnectionCaps, Payload, Rate, Service, Trust};

/// The settings of a [`Server`](super::Server).
#[derive(Clone, Debug)]
pub struct Config {
    /// The files that it serves.
    pub assets: Vec<Asset>,
    /// The paths that become WebSockets.
    pub upgrades: Vec<Upgrade>,
    /// The origins besides its own, such as `https://example.org`, whose pages may open a
    /// WebSocket or read an answer. `*` allows all.
    pub allowed_origins: Vec<String>,
    /// The reverse proxies whose `X-Forwarded-For` is believed, so that limits fall on the client
    /// behind them. By default, loopback.
    pub proxies: Trust,
    /// How many HTTP connections are let in. An upgraded one counts for its new service instead,
    /// and a proxy's for the client of its latest request.
    pub connections: ConnectionCaps,
    /// The requests that one untrusted IPv4 address or IPv6 /64 may make. Any more wait their turn.
    pub requests: Rate,
    /// How many of those may be [queries](super::Query), which cost more than a file.
    pub queries: Rate,
    /// The longest head of a request, in bytes. No request may have a body.
    pub max_request: usize,
    /// The largest backlog of answers, in bytes, and so the largest answer.
    pub max_response: usize,
    /// How long a request may take to arrive, then wait for its turn, then wait for the parent.
    pub timeout: Duration,
    /// How long a connection is kept with no request. After `timeout`, it gives way to one for which
    /// there is no other room.
    pub idle_timeout: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            assets: Vec::new(),
            upgrades: Vec::new(),
            allowed_origins: Vec::new(),
            proxies: Trust::default(),
            connections: ConnectionCaps::default(),
            // A hundred people may open a page of forty files at once.
            requests: Rate::new(4000, 500),
            queries: Rate::new(200, 100),
            max_request: 16 << 10,
            max_response: 4 << 20,
            timeout: Duration::from_secs(10),
            // Scrapers and proxies come back, or hang up, after a minute.
            idle_timeout: Duration::from_secs(75),
        }
    }
}

/// A file that is built into the program.
#[derive(Clone, Copy, Debug)]
pub struct Asset {
    /// Its path, from the first `/`.
    pub path: &'static str,
    /// Its media type.
    pub content_type: &'static str,
    /// Its bytes.
    pub body: &'static [u8],
}

/// A path whose WebSockets go to another machine.
#[derive(Clone, Copy, Debug)]
pub struct Upgrade {
    /// The path, from the first `/`. A plain request for it still gets the asset there.
    pub path: &'static str,
    /// Who takes the connection.
    pub service: Service,
    /// What that machine's messages are.
    pub payload: Payload,
}
