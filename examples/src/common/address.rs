//! Addresses as people type them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, bail, ensure};
use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::{Endpoint, Framing, HostName, Payload};

/// A server, as it was typed. A name is left for the loop to look up.
pub enum Place {
    Address(SocketAddr),
    Name(HostName),
}

impl Place {
    /// Reads `HOST`, `HOST:PORT`, or an address as `serve` prints it.
    pub fn parse(text: &str, default_port: u16) -> anyhow::Result<Place> {
        let text = text.trim();
        let place = text.split_once("://").map_or(text, |(_, place)| place).trim_end_matches('/');
        let bare =
            |_| place.trim_matches(['[', ']']).parse().map(|ip: IpAddr| (ip, default_port).into());
        if let Ok(addr) = place.parse().or_else(bare) {
            return Ok(Place::Address(reachable(addr)));
        }
        let (host, port) = match place.split_once(':') {
            Some((host, port)) => (host, port.trim().parse().with_context(|| advice(text))?),
            None => (place, default_port),
        };
        ensure!(!host.trim().is_empty(), advice(text));
        Ok(Place::Name(HostName::new(host, port)))
    }
}

/// One address of a [`Place`]. It blocks, so it is only for use before a loop starts. IPv4 comes
/// first, as that is what a server binds by default.
pub fn resolve(text: &str, default_port: u16) -> anyhow::Result<SocketAddr> {
    match Place::parse(text, default_port)? {
        Place::Address(addr) => Ok(addr),
        Place::Name(name) => {
            let found =
                (name.host(), name.port()).to_socket_addrs().with_context(|| advice(text))?;
            found.min_by_key(SocketAddr::is_ipv6).map(reachable).with_context(|| advice(text))
        }
    }
}

/// Where a stream client dials, given its `--server`: a TCP address, or a `ws://` URL.
pub fn endpoint(text: &str, default_port: u16, framing: Framing) -> anyhow::Result<Endpoint> {
    let url = text.trim();
    let (scheme, rest) = url.split_once("://").unwrap_or(("tcp", url));
    match scheme.to_ascii_lowercase().as_str() {
        "tcp" => Ok(match Place::parse(rest, default_port)? {
            Place::Address(addr) => Endpoint::tcp(addr, framing),
            Place::Name(name) => Endpoint::tcp_named(name, framing),
        }),
        "ws" => {
            let (host, _path) =
                rest.split_once('/').context("a ws:// server needs its path: /tarot or /feed")?;
            let payload = if framing == Framing::Lines { Payload::Text } else { Payload::Binary };
            Ok(match Place::parse(host, 80)? {
                Place::Address(addr) => Endpoint::websocket(addr, url, payload, os_seed()?)?,
                Place::Name(name) => Endpoint::websocket_named(name, url, payload, os_seed()?)?,
            })
        }
        _ => bail!("cannot dial {url:?}; give the server as HOST:PORT or ws://HOST:PORT/PATH"),
    }
}

fn advice(text: &str) -> String {
    format!("cannot find the server {:?}; give it as HOST or HOST:PORT", text.trim())
}

/// A server that prints a wildcard as its address answers from loopback.
fn reachable(mut addr: SocketAddr) -> SocketAddr {
    if addr.ip().is_unspecified() {
        let v4 = addr.is_ipv4();
        addr.set_ip(if v4 { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    addr
}
