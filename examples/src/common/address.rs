//! Addresses as people type them.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use anyhow::Context;
use oudler_runtimes::proto::engine::{Endpoint, Framing};

/// Resolves `HOST`, `HOST:PORT`, or an address as `serve` prints it. IPv4 comes first, as that is
/// what a server binds by default.
pub fn resolve(text: &str, default_port: u16) -> anyhow::Result<SocketAddr> {
    let text = text.trim();
    let place = text.split_once("://").map_or(text, |(_, place)| place).trim_end_matches('/');
    let found = match place.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(ip) => return Ok(SocketAddr::new(ip, default_port)),
        Err(_) if place.contains(':') => place.to_socket_addrs(),
        Err(_) => (place, default_port).to_socket_addrs(),
    };
    let advice = || format!("cannot find the server {text:?}; give it as HOST or HOST:PORT");
    found.with_context(advice)?.min_by_key(SocketAddr::is_ipv6).with_context(advice)
}

/// Where a stream client dials, given its `--server`.
pub fn endpoint(text: &str, default_port: u16, framing: Framing) -> anyhow::Result<Endpoint> {
    Ok(Endpoint::tcp(resolve(text, default_port)?, framing))
}
