//! Making sockets, with the options that every runtime wants.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::engine::Service;
use socket2::{Domain, Socket, TcpKeepalive, Type};

use super::port::Port;

/// The system lowers this to its own cap. The usual 128 drops connections in a mass join.
const ACCEPT_BACKLOG: i32 = 16_384;
/// Room for a burst of datagrams while the loop is busy. The system may grant less.
const DATAGRAM_BUFFER: usize = 4 << 20;
/// The silence after which the system checks that a peer still exists.
const KEEPALIVE: Duration = Duration::from_secs(60);

pub(crate) fn listener(addr: SocketAddr) -> io::Result<Socket> {
    let socket = new(addr, Type::STREAM)?;
    // Lets a restart bind at once. On Windows it would let another program take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&addr.into())?;
    socket.listen(ACCEPT_BACKLOG)?;
    Ok(socket)
}

pub(crate) fn datagram_port(addr: SocketAddr, service: Service) -> io::Result<(Socket, Port)> {
    let socket = new(addr, Type::DGRAM)?;
    socket.bind(&addr.into())?;
    equip_port(socket, service)
}

/// A datagram socket on the address of `old`. On Linux, all that arrives from now on comes to it.
pub(super) fn successor(old: &Socket, service: Service) -> io::Result<(Socket, Port)> {
    let addr = local_addr(old)?;
    let socket = new(addr, Type::DGRAM)?;
    // Only for this moment, or another program could take the port as well.
    let share = |on| old.set_reuse_address(on).and(socket.set_reuse_address(on));
    let bound = share(true).and_then(|()| socket.bind(&addr.into()));
    share(false).and(bound)?;
    equip_port(socket, service)
}

fn equip_port(socket: Socket, service: Service) -> io::Result<(Socket, Port)> {
    if let Err(error) = socket.set_recv_buffer_size(DATAGRAM_BUFFER) {
        log::debug!("keeping the default receive buffer: {error}");
    }
    let port = Port::new(&socket, local_addr(&socket)?, service)?;
    Ok((socket, port))
}

/// A stream that has begun to connect.
pub(super) fn dial(addr: SocketAddr) -> io::Result<Socket> {
    let socket = new(addr, Type::STREAM)?;
    tune_stream(&socket)?;
    match socket.connect(&addr.into()) {
        Err(error) if !is_in_progress(&error) => Err(error),
        _ => Ok(socket),
    }
}

pub(super) fn accept(listener: &Socket) -> io::Result<(Socket, SocketAddr)> {
    let (socket, peer) = listener.accept()?;
    // A peer that is already gone fails these on some systems; that is no fault of the listener.
    let aborted = io::ErrorKind::ConnectionAborted;
    socket.set_nonblocking(true).and_then(|()| tune_stream(&socket)).map_err(|_| aborted)?;
    Ok((socket, peer.as_socket().ok_or(aborted)?))
}

/// How many sockets the system lets this process hold.
pub(super) fn most_sockets() -> io::Result<usize> {
    #[cfg(unix)]
    return Ok(rlimit::Resource::NOFILE.get_soft()?.try_into().unwrap_or(usize::MAX));
    #[cfg(not(unix))]
    return Ok(usize::MAX);
}

pub(crate) fn local_addr(socket: &Socket) -> io::Result<SocketAddr> {
    socket.local_addr()?.as_socket().ok_or(io::ErrorKind::AddrNotAvailable.into())
}

fn new(addr: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(addr), kind, None)?;
    socket.set_nonblocking(true)?;
    if addr.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    Ok(socket)
}

fn tune_stream(socket: &Socket) -> io::Result<()> {
    // The engine already joins a turn's messages into one write.
    socket.set_tcp_nodelay(true)?;
    // Otherwise the kernel takes megabytes from a stalled peer before the machine can know.
    #[cfg(target_os = "linux")]
    socket.set_tcp_notsent_lowat(32 << 10)?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))
}

fn is_in_progress(error: &io::Error) -> bool {
    #[cfg(unix)]
    return error.raw_os_error() == Some(libc::EINPROGRESS);
    #[cfg(not(unix))]
    return error.kind() == io::ErrorKind::WouldBlock;
}
