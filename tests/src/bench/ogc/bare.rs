//! Loops that do a registry's I/O and nothing else.

use std::io::IoSlice;
use std::net::{SocketAddr, UdpSocket};
use std::thread;

use anyhow::ensure;
use quinn_udp::{Transmit, UdpSocketState};
use rustix::net::addr::SocketAddrArg;
use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};

use crate::LOOPBACK;

const SEGMENT: usize = 1200;
/// As many as fit in one IP packet.
const SEGMENTS_PER_CALL: usize = 54;

/// Runs `load` against a loop that answers each datagram with `size` bytes.
pub fn echo<T>(
    size: usize,
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let answer = vec![1; size];
    beside(load, |socket| {
        while let Some(from) = receive(socket)? {
            socket.send_to(&answer, from)?;
        }
        Ok(())
    })
}

/// Runs `load` against a loop that, for each datagram, sends `size` bytes to all of `peers`.
pub fn broadcast<T>(
    size: usize,
    peers: &[SocketAddr],
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    beside(load, |socket| {
        let payload = vec![1; size];
        let payload = [IoSlice::new(&payload)];
        let peers: Vec<_> = peers.iter().map(SocketAddr::as_any).collect();
        let mut controls: Vec<_> = peers.iter().map(|_| SendAncillaryBuffer::default()).collect();
        let header = |(peer, control)| MMsgHdr::new_with_addr(peer, &payload, control);
        let mut headers: Vec<_> = peers.iter().zip(&mut controls).map(header).collect();
        while receive(socket)?.is_some() {
            ensure!(sendmmsg(socket, &mut headers, SendFlags::empty())? == peers.len());
        }
        Ok(())
    })
}

/// Runs `load` against a loop that answers each datagram with `size` bytes in segmented sends.
pub fn segments<T>(
    size: usize,
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let answer = vec![1; size];
    beside(load, |socket| {
        let state = UdpSocketState::new(socket.into())?;
        socket.set_nonblocking(false)?;
        while let Some(destination) = receive(socket)? {
            for contents in answer.chunks(SEGMENTS_PER_CALL * SEGMENT) {
                let segment_size = Some(SEGMENT);
                let transmit =
                    Transmit { destination, ecn: None, contents, segment_size, src_ip: None };
                state.try_send(socket.into(), &transmit)?;
            }
        }
        Ok(())
    })
}

fn beside<T>(
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
    serve: impl FnOnce(&UdpSocket) -> anyhow::Result<()> + Send,
) -> anyhow::Result<T> {
    let socket = UdpSocket::bind(LOOPBACK)?;
    let addr = socket.local_addr()?;
    thread::scope(|scope| {
        let server = scope.spawn(|| serve(&socket));
        let result = load(addr);
        socket.send_to(&[], addr)?;
        server.join().expect("a bare loop does not panic").and(result)
    })
}

/// The next sender, until an empty datagram ends the loop.
fn receive(socket: &UdpSocket) -> anyhow::Result<Option<SocketAddr>> {
    let (len, from) = socket.recv_from(&mut [0; 256])?;
    Ok((len > 0).then_some(from))
}
