//! A game as browsers see it: with its id, its address, and who vouches for that.

use alloc::vec::Vec;
use core::fmt;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::Game;
use crate::engine::Printable;

/// A game as a registry lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing<B = Vec<u8>> {
    /// Its number in that registry, which stays through updates.
    pub id: u32,
    /// Where it runs.
    pub host: Address<B>,
    /// The port to join it on.
    pub port: u16,
    /// Where else to join it: the IPv6 address of a game that is listed by both families.
    pub also: Option<SocketAddr>,
    /// How far the registry vouches for `host`.
    pub origin: Origin,
    /// What its host says of it.
    pub game: Game<B>,
}

impl<B: AsRef<[u8]>> Listing<B> {
    /// Where to join it, unless its host is a name that must be looked up.
    pub fn socket_addr(&self) -> Option<SocketAddr> {
        self.host.ip().map(|ip| SocketAddr::new(ip, self.port))
    }

    /// A view of it.
    pub fn borrowed(&self) -> Listing<&[u8]> {
        self.map(B::as_ref)
    }

    /// A copy that owns its bytes.
    pub fn owned(&self) -> Listing {
        self.map(|bytes| bytes.as_ref().to_vec())
    }

    fn map<'a, C>(&'a self, convert: impl Fn(&'a B) -> C) -> Listing<C> {
        let host = match &self.host {
            Address::Name(name) => Address::Name(convert(name)),
            other => other.ip().map_or(Address::Registry, Address::from),
        };
        let Listing { id, port, also, origin, .. } = *self;
        Listing { id, host, port, also, origin, game: self.game.map(convert) }
    }
}

impl<'a> Listing<&'a [u8]> {
    /// The listing as it reads to whoever reached the registry at `host`, which takes the place of
    /// [`Address::Registry`].
    #[must_use]
    pub fn reached_at(self, host: Address<&'a [u8]>) -> Self {
        match self.host {
            Address::Registry => Listing { host, game: self.game.at(host.ip()), ..self },
            _ => self,
        }
    }
}

/// Who listed a game, from the least vouched for to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// A host in the plain dialect, whose address may be forged.
    Plain,
    /// A host that proved its address, and can be introduced.
    Proven,
    /// The program that runs the registry.
    Own,
}

/// Where a game runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Address<B = Vec<u8>> {
    /// At an IPv4 address.
    V4(Ipv4Addr),
    /// At an IPv6 address.
    V6(Ipv6Addr),
    /// At a name that the registry's operator gave.
    Name(B),
    /// Wherever the registry was reached. Only the wire says this: the machines put that address
    /// in its place.
    Registry,
}

impl<B: AsRef<[u8]>> Address<B> {
    /// The IP address, if it is one.
    pub fn ip(&self) -> Option<IpAddr> {
        match *self {
            Address::V4(ip) => Some(ip.into()),
            Address::V6(ip) => Some(ip.into()),
            Address::Name(_) | Address::Registry => None,
        }
    }
}

impl<'a> Address<&'a [u8]> {
    pub(super) fn parse(text: &'a [u8]) -> Self {
        let ip = str::from_utf8(text).ok().and_then(|text| text.parse::<IpAddr>().ok());
        ip.map_or(Address::Name(text), Address::from)
    }
}

impl<B> From<IpAddr> for Address<B> {
    fn from(ip: IpAddr) -> Self {
        match ip.to_canonical() {
            IpAddr::V4(ip) => Address::V4(ip),
            IpAddr::V6(ip) => Address::V6(ip),
        }
    }
}

impl<B: AsRef<[u8]>> fmt::Display for Address<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::V4(ip) => ip.fmt(f),
            Address::V6(ip) => ip.fmt(f),
            Address::Name(name) => Printable(name).fmt(f),
            Address::Registry => f.write_str("registry"),
        }
    }
}
