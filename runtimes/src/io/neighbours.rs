//! Asking Linux whether it waits for ARP, or for IPv6's neighbour discovery. See rtnetlink(7).

use std::io::{self, Read};

use socket2::{Domain, Socket, Type};

/// The lengths of `nlmsghdr`, which starts each message, and of the `ndmsg` that follows it.
const HEADER: usize = 16;
const NEIGHBOUR: usize = 12;
/// Where a header has its type and its flags, and a message its neighbour's state.
const KIND: usize = 4;
const FLAGS: usize = 6;
const STATE: usize = HEADER + 8;

/// Whether some neighbour's link address is being asked for. Datagrams to it are held meanwhile.
pub(super) fn any_is_unresolved() -> io::Result<bool> {
    let (domain, protocol) = (Domain::from(libc::AF_NETLINK), libc::NETLINK_ROUTE.into());
    let mut socket = Socket::new(domain, Type::DGRAM.nonblocking(), Some(protocol))?;
    let mut request = [0; HEADER + NEIGHBOUR];
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16;
    request[..KIND].copy_from_slice(&((HEADER + NEIGHBOUR) as u32).to_ne_bytes());
    request[KIND..][..2].copy_from_slice(&libc::RTM_GETNEIGH.to_ne_bytes());
    request[FLAGS..][..2].copy_from_slice(&flags.to_ne_bytes());
    socket.send(&request)?;

    // The kernel writes each part of its answer before it is read, so no read has to wait.
    let mut buffer = [0; 8 << 10];
    loop {
        let len = socket.read(&mut buffer)?;
        let mut rest = &buffer[..len];
        while let Some(&size) = rest.first_chunk() {
            if field(rest, KIND) != Some(libc::RTM_NEWNEIGH) {
                return Ok(false);
            }
            if field(rest, STATE) == Some(libc::NUD_INCOMPLETE) {
                return Ok(true);
            }
            let size = (u32::from_ne_bytes(size) as usize).max(HEADER).next_multiple_of(4);
            rest = rest.get(size..).unwrap_or_default();
        }
    }
}

fn field(message: &[u8], at: usize) -> Option<u16> {
    message.get(at..)?.first_chunk().copied().map(u16::from_ne_bytes)
}
