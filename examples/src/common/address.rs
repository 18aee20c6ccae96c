//! Addresses as people type them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, bail};
use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::{Endpoint, Framing, Payload};

/// Resolves `HOST`, `HOST:PORT`, or an address as `serve` prints it. IPv4 comes first, as that is
/// what a server binds by default.
pub fn resolve(text: &str, default_port: u16) -> anyhow::Result<SocketAddr> {
    let text = text.trim();
    let place = text.split_once("://").map_or(text, |(_, place)| place).trim_end_matches('/');
    let found = match place.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(ip) => return Ok(reachable(SocketAddr::new(ip, default_port))),
        Err(_) if place.contains(':') => place.to_socket_addrs(),
        Err(_) => (place, default_port).to_socket_addrs(),
    };
    let advice = || format!("cannot find the server {text:?}; give it as HOST or HOST:PORT");
    found.with_context(advice)?.min_by_key(SocketAddr::is_ipv6).map(reachable).with_context(advice)
}

/// Where a stream client dials, given its `--server`: a TCP address, or a `ws://` URL.
pub fn endpoint(text: &str, default_port: u16, framing: Framing) -> anyhow::Result<Endpoint> {
    let url = text.trim();
    let (scheme, rest) = url.split_once("://").unwrap_or(("tcp", url));
    match scheme.to_ascii_lowercase().as_str() {
        "tcp" => Ok(Endpoint::tcp(resolve(rest, default_port)?, framing)),
        "ws" => {
            let (host, _path) =
                rest.split_once('/').context("a ws:// server needs its path: /tarot or /feed")?;
            let payload = if framing == Framing::Lines { Payload::Text } else { Payload::Binary };
            Ok(Endpoint::websocket(resolve(host, 80)?, url, payload, os_seed()?)?)
        }
        _ => bail!("cannot dial {url:?}; give the server as HOST:PORT or ws://HOST:PORT/PATH"),
    }
}

/// A server that prints a wildcard as its address answers from loopback.
fn reachable(mut addr: SocketAddr) -> SocketAddr {
    if addr.ip().is_unspecified() {
        let v4 = addr.is_ipv4();
        addr.set_ip(if v4 { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    addr
}
