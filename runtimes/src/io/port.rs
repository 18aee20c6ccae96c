//! A UDP socket: receiving and sending in batches.

use std::collections::VecDeque;
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use oudler_proto::engine::{Route, Service, Time};
use quinn_udp::{BATCH_SIZE, RecvMeta, UdpSocketState};
use socket2::Socket;

use super::local::LocalAddresses;

/// The kernel may join datagrams (GRO) up to 64 KiB, and cuts silently what does not fit. The
/// extra cache line keeps the slots from all falling in one cache set.
const SLOT_BYTES: usize = (64 << 10) + 64;
/// How many datagrams wait while the socket's own buffer is full. Any more are dropped.
const MAX_DEFERRED: usize = 16_384;
/// A full socket that takes nothing for this long may be clogged by peers that have left.
const CLOGGED_AFTER: Duration = Duration::from_millis(10);

pub(crate) struct Port {
    pub service: Service,
    addr: SocketAddr,
    state: UdpSocketState,
    local: LocalAddresses,
    slots: Box<[u8]>,
    deferred: VecDeque<(Route, Box<[u8]>)>,
    /// Since when the socket has taken none of them.
    stuck_since: Option<Time>,
    /// The most datagrams in one segmented send; 1 where that does not work.
    max_segments: usize,
}

/// A datagram, addressed in its socket's own terms.
#[derive(Clone, Copy)]
pub(super) struct Outgoing<'a> {
    pub to: SocketAddr,
    pub from: Option<IpAddr>,
    pub payload: &'a [u8],
}

impl Port {
    pub fn new(socket: &Socket, addr: SocketAddr, service: Service) -> io::Result<Port> {
        let state = UdpSocketState::new(socket.into())?;
        #[cfg(target_os = "linux")]
        super::sendmmsg::decline_extras(socket);
        Ok(Port {
            service,
            addr,
            max_segments: state.max_gso_segments(),
            state,
            local: LocalAddresses::default(),
            // Zeroed pages cost no memory until they are written.
            slots: vec![0; BATCH_SIZE * SLOT_BYTES].into(),
            deferred: VecDeque::new(),
            stuck_since: None,
        })
    }

    /// Whether a datagram on `route` can leave from this socket.
    pub fn serves(&self, route: Route) -> bool {
        let ip = self.addr.ip();
        if ip.is_unspecified() {
            ip.is_ipv6() || route.remote.is_ipv4()
        } else {
            ip.is_ipv4() == route.remote.is_ipv4() && route.local.is_none_or(|local| local == ip)
        }
    }

    /// Receives one batch, and returns whether more may be waiting.
    pub fn receive(
        &mut self,
        socket: &Socket,
        mut deliver: impl FnMut(Route, &[u8]),
    ) -> io::Result<bool> {
        let mut slots = self.slots.chunks_mut(SLOT_BYTES);
        let mut slots: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(slots.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let count = self.state.recv(socket.into(), &mut slots, &mut metas)?;
        for (meta, slot) in metas.iter().zip(&slots).take(count) {
            let local = match meta.dst_ip {
                Some(to) if self.addr.ip().is_unspecified() => Some(self.local.own(to, meta.addr)),
                bound => bound,
            };
            let route = Route { remote: meta.addr, local };
            if meta.len == 0 {
                deliver(route, &[]);
            }
            slot[..meta.len].chunks(meta.stride.max(1)).for_each(|payload| deliver(route, payload));
        }
        Ok(count == BATCH_SIZE || !super::SHORT_IO_MEANS_BLOCKED)
    }

    /// Sends datagrams in order, keeping for [`retry`](Self::retry) those that do not fit yet.
    pub fn send<'a>(
        &mut self,
        socket: &Socket,
        mut datagrams: impl Iterator<Item = (Route, &'a [u8])> + Clone,
    ) {
        if self.deferred.is_empty() {
            self.send_until_full(socket, &mut datagrams);
        }
        let room = MAX_DEFERRED - self.deferred.len();
        self.deferred.extend(datagrams.take(room).map(|(route, payload)| (route, payload.into())));
    }

    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Sends what it can of those that wait, and returns whether the socket seems clogged.
    pub fn retry(&mut self, now: Time, socket: &Socket) -> bool {
        let mut deferred = std::mem::take(&mut self.deferred);
        let mut left = deferred.iter().map(|(route, payload)| (*route, &**payload));
        self.send_until_full(socket, &mut left);
        let gone = deferred.len() - left.len();
        deferred.drain(..gone);
        self.deferred = deferred;
        self.stuck_since = self.stuck_since.or(Some(now)).filter(|_| gone == 0);
        self.stuck_since.take_if(|since| now - *since >= CLOGGED_AFTER).is_some()
    }

    /// Takes the datagrams that wait for another port.
    pub fn take_over(&mut self, other: &mut Port) {
        self.deferred = std::mem::take(&mut other.deferred);
    }

    /// Advances `datagrams` past all that were sent or can never be.
    fn send_until_full<'a>(
        &mut self,
        socket: &Socket,
        datagrams: &mut (impl Iterator<Item = (Route, &'a [u8])> + Clone),
    ) {
        let (mut segments, mut sourceless) = (self.max_segments, None);
        while let Some((route, _)) = datagrams.clone().next() {
            let outgoing = datagrams.clone().map(|(route, payload)| {
                let route = if Some(route) == sourceless { route.remote.into() } else { route };
                self.address(route, payload)
            });
            let done = match self.send_some(socket, outgoing, segments) {
                Ok(sent) => sent,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                // Segmenting can fail for one path alone, so it is given up only for this turn.
                Err(_) if segments > 1 && starts_with_a_run(datagrams.clone()) => {
                    segments = 1;
                    continue;
                }
                // The address that was asked may no longer be ours.
                Err(_) if route.local.is_some() && sourceless != Some(route) => {
                    sourceless = Some(route);
                    continue;
                }
                Err(error) => {
                    log::debug!("dropped a datagram to {}: {error}", route.remote);
                    1
                }
            };
            datagrams.nth(done - 1);
        }
    }

    fn address<'a>(&self, route: Route, payload: &'a [u8]) -> Outgoing<'a> {
        let to = match (self.addr, route.remote) {
            (SocketAddr::V6(_), SocketAddr::V4(v4)) => (v4.ip().to_ipv6_mapped(), v4.port()).into(),
            (_, remote) => remote,
        };
        Outgoing { to, from: route.local.filter(|_| self.addr.ip().is_unspecified()), payload }
    }

    /// Sends at least one datagram and returns how many, or the error that the first one met.
    #[cfg(target_os = "linux")]
    fn send_some<'a>(
        &self,
        socket: &Socket,
        datagrams: impl Iterator<Item = Outgoing<'a>>,
        max_segments: usize,
    ) -> io::Result<usize> {
        super::sendmmsg::send(socket, datagrams, max_segments)
    }

    #[cfg(not(target_os = "linux"))]
    fn send_some<'a>(
        &self,
        socket: &Socket,
        mut datagrams: impl Iterator<Item = Outgoing<'a>>,
        _max_segments: usize,
    ) -> io::Result<usize> {
        let Outgoing { to, from, payload } = datagrams.next().ok_or(io::ErrorKind::InvalidInput)?;
        let transmit = quinn_udp::Transmit {
            destination: to,
            ecn: None,
            contents: payload,
            segment_size: None,
            src_ip: from,
        };
        self.state.try_send(socket.into(), &transmit).map(|()| 1)
    }
}

fn starts_with_a_run<'a>(mut datagrams: impl Iterator<Item = (Route, &'a [u8])>) -> bool {
    datagrams.next().zip(datagrams.next()).is_some_and(|(first, second)| first.0 == second.0)
}
