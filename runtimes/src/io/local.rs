//! Which address of ours a datagram came to.
//!
//! The system tells where it was sent, which may be a broadcast or multicast address. A machine can
//! neither answer from that nor give it out as its own.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

/// A machine can have whole ranges of addresses, as on loopback.
const MAX_KNOWN: usize = 4096;

#[derive(Default)]
pub(super) struct LocalAddresses {
    /// Those that were found to be no broadcast address, in order.
    known: Vec<Ipv4Addr>,
}

impl LocalAddresses {
    /// `asked`, unless many share that. Then it is the address from which we reach `remote`.
    pub fn own(&mut self, asked: IpAddr, remote: SocketAddr) -> IpAddr {
        let is_shared = match asked.to_canonical() {
            IpAddr::V4(ip) => ip.is_multicast() || self.is_broadcast(ip),
            IpAddr::V6(ip) => ip.is_multicast(),
        };
        if is_shared { source_toward(remote).unwrap_or(asked) } else { asked }
    }

    fn is_broadcast(&mut self, ip: Ipv4Addr) -> bool {
        let Err(index) = self.known.binary_search(&ip) else { return false };
        // Only a socket with `SO_BROADCAST` may connect to a broadcast address.
        let connected = source_toward((ip, 1).into());
        if connected.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            return true;
        }
        self.known.insert(index, ip);
        if self.known.len() > MAX_KNOWN {
            self.known.clear();
        }
        false
    }
}

/// Connecting a UDP socket picks a route, and sends nothing.
fn source_toward(mut remote: SocketAddr) -> io::Result<IpAddr> {
    remote.set_ip(remote.ip().to_canonical());
    let any: IpAddr =
        if remote.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.connect(remote)?;
    Ok(socket.local_addr()?.ip())
}
