//! Where a client dials.

#[cfg(feature = "web")]
use alloc::{boxed::Box, string::String};
use core::net::SocketAddr;

use super::{Codec, Framing};
#[cfg(feature = "web")]
use super::{Payload, WebSocket};
#[cfg(feature = "web")]
use crate::engine::Seed;

/// A server to dial, and how to speak to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    addr: SocketAddr,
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
        Endpoint { addr, kind: Kind::Tcp(framing) }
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
        let url: tungstenite::http::Uri = url.parse().or(Err(BadUrl))?;
        let plain = url.scheme_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("ws"));
        let host = url.authority().filter(|_| plain).ok_or(BadUrl)?.as_str().into();
        let path = alloc::format!("{}", url.path_and_query().ok_or(BadUrl)?);
        Ok(Endpoint { addr, kind: Kind::WebSocket(Box::new(Target { host, path, payload, seed })) })
    }

    /// The server's address.
    pub fn addr(&self) -> SocketAddr {
        self.addr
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
