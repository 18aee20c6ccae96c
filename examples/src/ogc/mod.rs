//! `oudler ogc`, and what other subcommands use of the registry.

mod announce;
pub mod find;
pub mod json;
mod list;
pub mod serve;
mod table;

use std::net::SocketAddr;

use oudler_runtimes::proto::engine::HostName;
use oudler_runtimes::proto::ogc::PORT;

use crate::common::Place;

/// The game name under which `serve` lists its tarot server.
pub const TAROT_GAME: &str = "oudler-tarot";
/// The game name under which `serve` lists its feed server.
pub const FEED_GAME: &str = "oudler-feed";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the games that registries list
    List(list::Options),
    /// Keep a game listed until interrupted
    Announce(announce::Options),
}

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::List(options) => list::run(&options),
        Command::Announce(options) => announce::run(&options),
    }
}

/// Reads registries as people type them. Addresses become names too, so that the order is kept.
fn names(registries: &[String]) -> anyhow::Result<Vec<HostName>> {
    let name = |registry: &String| {
        Ok(match Place::parse(registry, PORT)? {
            Place::Name(name) => name,
            Place::Address(SocketAddr::V6(addr)) if addr.scope_id() != 0 => {
                HostName::new(&format!("{}%{}", addr.ip(), addr.scope_id()), addr.port())
            }
            Place::Address(addr) => HostName::new(&addr.ip().to_string(), addr.port()),
        })
    };
    registries.iter().map(name).collect()
}

fn no_such_name(name: &HostName) -> String {
    format!("cannot find the registry {:?}: no address has that name", name.host())
}

#[derive(clap::Args)]
struct Servers {
    /// The registry; give several to use them all at once
    #[arg(
        long = "server",
        value_name = "HOST:PORT",
        value_delimiter = ',',
        default_value = "127.0.0.1:11111"
    )]
    servers: Vec<String>,
}

/// Reads `KEY=VALUE`, or `KEY` alone.
pub fn split_tag(tag: &str) -> (&str, &str) {
    let (key, value) = tag.split_once('=').unwrap_or((tag, ""));
    (key.trim(), value.trim())
}
