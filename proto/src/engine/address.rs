//! Addresses: where datagrams go, who is trusted, and who counts as one sender.

use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use core::str::FromStr;

/// A range of addresses in CIDR notation.
pub use ipnet::IpNet as Network;

/// The two ends of a datagram's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    /// The peer.
    pub remote: SocketAddr,
    /// The address of ours that the peer asked, known on a wildcard socket. An answer must leave
    /// from it, or the peer's NAT drops it.
    pub local: Option<IpAddr>,
}

impl From<SocketAddr> for Route {
    fn from(remote: SocketAddr) -> Route {
        Route { remote, local: None }
    }
}

/// The addresses that are free of per-address limits. By default, loopback.
///
/// ```
/// use oudler_proto::engine::Trust;
///
/// let trust: Trust = "10.0.0.0/8, 2001:db8::1".parse()?;
/// assert!(trust.contains("10.1.2.3".parse()?));
/// assert!(!trust.contains("127.0.0.1".parse()?));
/// assert_eq!("None".parse(), Ok(Trust::NONE));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trust(Vec<Network>);

impl Trust {
    /// Trusts nobody.
    pub const NONE: Trust = Trust(Vec::new());

    /// Whether `ip` is trusted.
    pub fn contains(&self, ip: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&ip))
    }

    /// Trusts whoever this or `other` does.
    pub fn union(&self, other: &Trust) -> Trust {
        self.0.iter().chain(&other.0).copied().collect()
    }
}

impl Default for Trust {
    fn default() -> Trust {
        let v4 = Network::new_assert(Ipv4Addr::new(127, 0, 0, 0).into(), 8);
        Trust::from_iter([v4, IpAddr::from(Ipv6Addr::LOCALHOST).into()])
    }
}

impl FromIterator<Network> for Trust {
    fn from_iter<I: IntoIterator<Item = Network>>(networks: I) -> Trust {
        Trust(networks.into_iter().collect())
    }
}

impl FromStr for Trust {
    type Err = NotANetwork;

    /// Reads `none` or nothing, or addresses and CIDR ranges separated by commas.
    fn from_str(list: &str) -> Result<Trust, NotANetwork> {
        if list.trim().is_empty() || list.trim().eq_ignore_ascii_case("none") {
            return Ok(Trust::NONE);
        }
        list.split(',').map(parse_network).collect()
    }
}

/// Text that is neither an address nor a range.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is neither an address nor a range such as 192.0.2.0/24")]
pub struct NotANetwork(alloc::string::String);

/// Reads a CIDR range, or one address as a range of one.
pub fn parse_network(text: &str) -> Result<Network, NotANetwork> {
    let text = text.trim();
    let single = |_| text.parse::<IpAddr>().map(|ip| ip.to_canonical().into());
    text.parse().or_else(single).map_err(|_| NotANetwork(text.into()))
}

/// The one spelling of an address: IPv4 is never mapped into IPv6, and there is no flow label.
pub fn canonical(addr: SocketAddr) -> SocketAddr {
    match (addr, addr.ip().to_canonical()) {
        (SocketAddr::V6(v6), IpAddr::V6(ip)) => {
            SocketAddrV6::new(ip, v6.port(), 0, v6.scope_id()).into()
        }
        (_, ip) => SocketAddr::new(ip, addr.port()),
    }
}

/// What counts as one sender: an IPv4 address, or the start of an IPv6 /64.
pub fn host_block(ip: IpAddr) -> IpAddr {
    block(ip, 32, 64)
}

/// What counts as one site: the start of an IPv4 /24 or an IPv6 /48.
pub fn site_block(ip: IpAddr) -> IpAddr {
    block(ip, 24, 48)
}

fn block(ip: IpAddr, v4_bits: u8, v6_bits: u8) -> IpAddr {
    Network::new_assert(ip, if ip.is_ipv4() { v4_bits } else { v6_bits }).network()
}
