//! Where a client dials.

#[cfg(feature = "web")]
use alloc::{boxed::Box, string::String};
use core::fmt;
use core::net::{Ipv4Addr, SocketAddr};

use super::{Codec, Framing};
#[cfg(feature = "web")]
use super::{Payload, WebSocket};
use crate::engine::HostName;
#[cfg(feature = "web")]
use crate::engine::Seed;

/// A server to dial, and how to speak to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    addr: SocketAddr,
    name: Option<HostName>,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Tcp(Framing),
    #[cfg(feature = "web")]
    WebSocket(Box<Target>),
}

/// All that a WebSocket's handshake needs.
#[cfg(feature = "web")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub host: String,
    pub path: String,
    pub payload: Payload,
    pub seed: Seed,
}

/// A URL that cannot be dialled.
#[cfg(feature = "web")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a URL of the form ws://HOST:PORT/PATH")]
pub struct BadUrl;

impl Endpoint {
    /// A plain TCP server.
    pub fn tcp(addr: SocketAddr, framing: Framing) -> Endpoint {
        Endpoint { addr, name: None, kind: Kind::Tcp(framing) }
    }

    /// A plain TCP server whose name is looked up at each dial.
    pub fn tcp_named(name: HostName, framing: Framing) -> Endpoint {
        Endpoint::named(name, Kind::Tcp(framing))
    }

    /// The WebSocket at a `ws://` URL, whose host the caller has resolved to `addr`. The seed
    /// gives its handshake key and its masks.
    #[cfg(feature = "web")]
    pub fn websocket(
        addr: SocketAddr,
        url: &str,
        payload: Payload,
        seed: Seed,
    ) -> Result<Endpoint, BadUrl> {
        Ok(Endpoint { addr, name: None, kind: Kind::websocket(url, payload, seed)? })
    }

    /// The WebSocket at a `ws://` URL, on the server that `name` is found to be at each dial.
    #[cfg(feature = "web")]
    pub fn websocket_named(
        name: HostName,
        url: &str,
        payload: Payload,
        seed: Seed,
    ) -> Result<Endpoint, BadUrl> {
        Ok(Endpoint::named(name, Kind::websocket(url, payload, seed)?))
    }

    /// The server's address. For one that has a [name](Self::name), only the port means anything.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// The server's name, if it is dialled by one.
    pub fn name(&self) -> Option<&HostName> {
        self.name.as_ref()
    }

    fn named(name: HostName, kind: Kind) -> Endpoint {
        Endpoint { addr: (Ipv4Addr::UNSPECIFIED, name.port()).into(), name: Some(name), kind }
    }

    /// `dial` tells one dial of an engine from another, so that no two share a key.
    pub(in crate::engine) fn codec(&self, dial: u64) -> Codec {
        match &self.kind {
            Kind::Tcp(framing) => Codec::new(*framing),
            #[cfg(feature = "web")]
            Kind::WebSocket(target) => Codec::WebSocket(WebSocket::client(target, dial)),
        }
    }
}

/// The server, as `HOST:PORT`.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => name.fmt(f),
            None => self.addr.fmt(f),
        }
    }
}

#[cfg(feature = "web")]
impl Kind {
    fn websocket(url: &str, payload: Payload, seed: Seed) -> Result<Kind, BadUrl> {
        let url: tungstenite::http::Uri = url.parse().or(Err(BadUrl))?;
        let plain = url.scheme_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("ws"));
        let host = url.authority().filter(|_| plain).ok_or(BadUrl)?.as_str().into();
        let path = alloc::format!("{}", url.path_and_query().ok_or(BadUrl)?);
        Ok(Kind::WebSocket(Box::new(Target { host, path, payload, seed })))
    }
}
