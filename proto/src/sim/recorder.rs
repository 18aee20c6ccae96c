//! A wire that writes to memory.

use alloc::vec::Vec;
use core::net::SocketAddr;
use core::ops::Range;

use crate::engine::{
    Broken, ConnId, ConnMap, Datagram, Datagrams, Engine, HostName, Machine, Route, Service, Time,
    Wait, Wire,
};

/// A [`Wire`] that keeps all that one engine sends. Once warm, it allocates nothing if it is
/// [cleared](Self::clear) between uses.
#[derive(Debug, Default)]
pub struct Recorder {
    /// The lookups that were asked for.
    pub looked_up: Vec<HostName>,
    /// The dials that were asked for.
    pub dialled: Vec<(ConnId, SocketAddr)>,
    /// The connections whose writing side was shut down.
    pub finished: Vec<ConnId>,
    /// The connections that were dropped.
    pub closed: Vec<ConnId>,
    /// How many writes were made.
    pub writes: usize,
    streams: ConnMap<Vec<u8>>,
    windows: ConnMap<usize>,
    datagrams: Vec<(Service, Route, Range<usize>)>,
    payloads: Vec<u8>,
}

impl Recorder {
    /// Flushes until the engine has nothing more to do at `now`, passing its events to `on_event`.
    pub fn settle<M: Machine>(
        &mut self,
        now: Time,
        engine: &mut Engine<M>,
        mut on_event: impl FnMut(M::Event),
    ) -> Option<Time> {
        loop {
            match engine.flush(now, self) {
                Wait::Again => core::iter::from_fn(|| engine.next_event()).for_each(&mut on_event),
                Wait::Until(deadline) => return Some(deadline),
                Wait::Idle => return None,
            }
        }
    }

    /// What was written to a connection.
    pub fn written(&self, conn: ConnId) -> &[u8] {
        self.streams.get(conn).map_or(&[], Vec::as_slice)
    }

    /// Takes what was written to a connection.
    pub fn take(&mut self, conn: ConnId) -> Vec<u8> {
        self.streams.remove(conn).unwrap_or_default()
    }

    /// The datagrams that were sent.
    pub fn datagrams(&self) -> impl ExactSizeIterator<Item = Datagram<'_>> {
        self.datagrams.iter().map(|&(service, route, ref span)| Datagram {
            service,
            route,
            payload: &self.payloads[span.clone()],
        })
    }

    /// Lets a connection take only `bytes` more, as a slow reader would. After opening its window
    /// again, call [`Engine::writable`].
    pub fn set_window(&mut self, conn: ConnId, bytes: usize) {
        self.windows.insert(conn, bytes);
    }

    /// Forgets what was recorded, and keeps the windows.
    pub fn clear(&mut self) {
        self.looked_up.clear();
        self.dialled.clear();
        self.finished.clear();
        self.closed.clear();
        self.writes = 0;
        self.streams.values_mut().for_each(Vec::clear);
        self.datagrams.clear();
        self.payloads.clear();
    }
}

impl Wire for Recorder {
    fn send_datagrams(&mut self, datagrams: Datagrams<'_>) {
        for Datagram { service, route, payload } in datagrams {
            let start = self.payloads.len();
            self.payloads.extend_from_slice(payload);
            self.datagrams.push((service, route, start..self.payloads.len()));
        }
    }

    fn resolve(&mut self, name: &HostName) -> Result<(), Broken> {
        self.looked_up.push(name.clone());
        Ok(())
    }

    fn dial(&mut self, conn: ConnId, addr: SocketAddr) -> Result<(), Broken> {
        self.dialled.push((conn, addr));
        Ok(())
    }

    fn write(&mut self, conn: ConnId, mut bytes: &[u8]) -> Result<usize, Broken> {
        self.writes += 1;
        if let Some(window) = self.windows.get_mut(conn) {
            bytes = &bytes[..bytes.len().min(*window)];
            *window -= bytes.len();
        }
        self.streams.entry(conn).ok_or(Broken)?.or_default().extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn finish(&mut self, conn: ConnId) {
        self.finished.push(conn);
    }

    fn close(&mut self, conn: ConnId) {
        self.closed.push(conn);
    }
}
