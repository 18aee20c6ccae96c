//! The registry, its hosts and its browsers, in memory.

mod browser;
mod budgets;
mod convergence;
mod cost;
mod crowds;
mod desk;
mod extended;
mod families;
mod ghosts;
mod host;
mod limits;
mod names;
mod net;
mod plain;
mod random;
mod saving;
mod twins;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use oudler_proto::ogc::Game;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

fn addr(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

/// A trusted sender.
fn local(port: u16) -> SocketAddr {
    SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port)
}

/// An untrusted address, each in a site of its own up to 2²⁰ or so.
fn far_ip(number: u32) -> IpAddr {
    Ipv4Addr::from_bits(0x2000_0001 + (number << 8)).into()
}

fn far(number: u32) -> SocketAddr {
    SocketAddr::new(far_ip(number), 5000)
}

fn chess(players: u16) -> Game {
    let (version, name) = ("1.0".into(), "Friday".into());
    Game { version, name, players, max_players: 2, ..Game::new("Chess") }
}

/// How much a long test does: `usual`, unless the environment variable `name` says otherwise.
fn count(name: &str, usual: u32) -> u32 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}
