//! Loops that do a registry's I/O and nothing else. With no runtime, they block in `recvfrom`.

use std::io::{ErrorKind, IoSlice, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::AsFd;
use std::thread;

use anyhow::ensure;
use oudler_runtimes::Runtime;
use quinn_udp::{BATCH_SIZE, RecvMeta, Transmit, UdpSocketState};
use rustix::net::addr::SocketAddrArg;
use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};

use crate::LOOPBACK;
use crate::bench::waiting;

const SEGMENT: usize = 1200;
/// As many as fit in one IP packet.
const SEGMENTS_PER_CALL: usize = 54;
const LONGEST_REQUEST: usize = 256;

/// Runs `load` against a loop that answers each datagram with `size` bytes.
pub fn echo<T>(
    runtime: Option<Runtime>,
    size: usize,
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let answer = vec![1; size];
    beside(load, |socket| {
        serve(runtime, socket, |askers| match askers {
            [asker] => Ok(socket.send_to(&answer, asker).map(drop)?),
            _ => with_headers(&answer, askers, |headers| send_all(socket, headers)),
        })
    })
}

/// Runs `load` against a loop that, for each datagram, sends `size` bytes to all of `peers`.
pub fn broadcast<T>(
    runtime: Option<Runtime>,
    size: usize,
    peers: &[SocketAddr],
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    beside(load, |socket| {
        with_headers(&vec![1; size], peers, |headers| {
            serve(runtime, socket, |askers| {
                askers.iter().try_for_each(|_| send_all(socket, headers))
            })
        })
    })
}

/// Runs `load` against a loop that answers each datagram with `size` bytes in segmented sends.
pub fn segments<T>(
    runtime: Option<Runtime>,
    size: usize,
    load: impl FnOnce(SocketAddr) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let answer = vec![1; size];
    beside(load, |socket| {
        let state = UdpSocketState::new(socket.into())?;
        serve(runtime, socket, |askers| {
            for &destination in askers {
                for contents in answer.chunks(SEGMENTS_PER_CALL * SEGMENT) {
                    let segment_size = Some(SEGMENT);
                    let transmit =
                        Transmit { destination, ecn: None, contents, segment_size, src_ip: None };
                    state.try_send(socket.into(), &transmit)?;
                }
            }
            Ok(())
        })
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
        thread::sleep(waiting::TO_START);
        let result = load(addr);
        socket.send_to(&[], addr)?;
        server.join().expect("a bare loop does not panic").and(result)
    })
}

/// Passes the senders of each batch to `answer`, until an empty datagram ends the loop.
fn serve(
    runtime: Option<Runtime>,
    socket: &UdpSocket,
    mut answer: impl FnMut(&[SocketAddr]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let Some(runtime) = runtime else {
        socket.set_nonblocking(false)?;
        while let (1.., asker) = socket.recv_from(&mut [0; LONGEST_REQUEST])? {
            answer(&[asker])?;
        }
        return Ok(());
    };
    let state = UdpSocketState::new(socket.into())?;
    let (mut buffers, mut askers) = ([[0; LONGEST_REQUEST]; BATCH_SIZE], Vec::new());
    let mut buffers = buffers.each_mut().map(|buffer| IoSliceMut::new(buffer));
    let mut metas = [RecvMeta::default(); BATCH_SIZE];
    waiting::each_readable(runtime, &[socket.as_fd()], |_| {
        loop {
            let batch = match state.recv(socket.into(), &mut buffers, &mut metas) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(true),
                count => &metas[..count?],
            };
            if batch.iter().any(|meta| meta.len == 0) {
                return Ok(false);
            }
            askers.clear();
            askers.extend(batch.iter().map(|meta| meta.addr));
            answer(&askers)?;
            if batch.len() < BATCH_SIZE {
                return Ok(true);
            }
        }
    })
}

fn with_headers<T>(
    payload: &[u8],
    peers: &[SocketAddr],
    send: impl FnOnce(&mut [MMsgHdr<'_>]) -> T,
) -> T {
    let payload = [IoSlice::new(payload)];
    let peers: Vec<_> = peers.iter().map(SocketAddr::as_any).collect();
    let mut controls: Vec<_> = peers.iter().map(|_| SendAncillaryBuffer::default()).collect();
    let header = |(peer, control)| MMsgHdr::new_with_addr(peer, &payload, control);
    send(&mut peers.iter().zip(&mut controls).map(header).collect::<Vec<_>>())
}

fn send_all(socket: &UdpSocket, headers: &mut [MMsgHdr<'_>]) -> anyhow::Result<()> {
    ensure!(sendmmsg(socket, headers, SendFlags::empty())? == headers.len());
    Ok(())
}
