//! What a machine can do.

use alloc::vec::Vec;
use core::net::SocketAddr;
use core::ops::{Bound, Range, RangeBounds};

use slotmap::Key;

use super::connection::{Connection, Hold, Phase};
use super::framing::Envelope;
use super::lookups::Asker;
use super::output::QueuedDatagram;
use super::transport::{Notice, Transport};
use super::{
    Batch, CloseReason, ConnId, Encode, Endpoint, Framing, HostName, Limits, Route, Service, Time,
};

/// Where a machine puts its messages, and its events of type `E`.
///
/// Nothing here can fail. A connection that is not open, yet or any more, ignores what is sent to
/// it, and one that cannot take a message is closed, which the machine hears of as usual.
#[derive(Debug)]
pub struct Outbox<'a, E> {
    pub(super) transport: &'a mut Transport,
    pub(super) events: &'a mut Vec<E>,
    pub(super) service: Service,
}

impl<E> Outbox<'_, E> {
    /// Tells the application something.
    pub fn emit(&mut self, event: E) {
        self.events.push(event);
    }

    /// Sends a message on a connection.
    pub fn send(&mut self, conn: ConnId, message: impl Encode) {
        self.broadcast([conn], message);
    }

    /// Sends a message on several connections, encoding it once.
    pub fn broadcast(&mut self, conns: impl IntoIterator<Item = ConnId>, message: impl Encode) {
        let transport = &mut *self.transport;
        transport.scratch.clear();
        message.encode(&mut transport.scratch);
        let mut spans: [Option<Range<usize>>; Envelope::COUNT] = Default::default();
        for conn in conns {
            let Some(connection) = transport.open(conn) else { continue };
            let envelope = connection.codec.envelope();
            let span = &mut spans[envelope as usize];
            if span.is_none() {
                *span = envelope.wrap(&transport.scratch, &mut transport.output.bytes);
            }
            transport.queue(conn, span.clone());
        }
    }

    /// Sends a run of a batch's messages, `..` for all, at a cost that does not grow with it.
    ///
    /// # Panics
    ///
    /// If `messages` reaches past the batch's end.
    pub fn send_batch(
        &mut self,
        conn: ConnId,
        batch: &mut Batch,
        messages: impl RangeBounds<usize>,
    ) {
        let start = match messages.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match messages.end_bound() {
            Bound::Included(&last) => last + 1,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => batch.len(),
        };
        assert!(end <= batch.len(), "asked for {end} messages of a batch of {}", batch.len());
        let Some(connection) = self.transport.open(conn).filter(|_| start < end) else { return };
        let span = batch.span(start..end, connection.codec.envelope(), &mut self.transport.output);
        self.transport.queue(conn, span);
    }

    /// Sends a datagram from this service's socket.
    ///
    /// Datagrams of one size that follow each other on one route, the last perhaps shorter, leave
    /// as one segmented send (GSO) where the system has that.
    pub fn send_to(&mut self, route: impl Into<Route>, message: impl Encode) {
        self.broadcast_to([route.into()], message);
    }

    /// Sends a datagram to several peers, encoding it once.
    pub fn broadcast_to(&mut self, routes: impl IntoIterator<Item = Route>, message: impl Encode) {
        let Transport { output, config, .. } = &mut *self.transport;
        let start = output.bytes.len();
        message.encode(&mut output.bytes);
        let (service, span) = (self.service, start..output.bytes.len());
        let room = config.max_datagrams_per_turn.saturating_sub(output.datagrams.len());
        if room == 0 {
            output.bytes.truncate(start);
        }
        let queued = |route| QueuedDatagram { service, route, span: span.clone() };
        output.datagrams.extend(routes.into_iter().take(room).map(queued));
    }

    /// Starts a connection. [`Opened`](super::Input::Opened) or [`Closed`](super::Input::Closed)
    /// follows, under this service. A name is looked up anew, and each of its addresses is tried.
    pub fn dial(&mut self, endpoint: &Endpoint) -> ConnId {
        let limits = Limits { pause_reading: false, ..self.transport.config.limits };
        let peer = super::canonical(endpoint.addr());
        let conn = self.transport.connections.insert_with_key(|conn| {
            Connection::new(self.service, peer, endpoint.codec(conn.data().as_ffi()), limits)
        });
        match endpoint.name() {
            Some(name) => {
                self.transport.connections[conn].phase = Phase::Resolving;
                self.transport.lookups.ask(name, Asker::Dial(conn));
            }
            None => self.transport.touch(conn),
        }
        conn
    }

    /// Has the loop look a name up. One [`Resolved`](super::Input::Resolved) follows within 30
    /// seconds, under this service, however often it asks meanwhile.
    pub fn resolve(&mut self, name: &HostName) {
        self.transport.lookups.ask(name, Asker::Machine(self.service));
    }

    /// Closes a connection once what is queued has gone out. No more of its messages are read.
    pub fn close(&mut self, conn: ConnId) {
        self.close_for(conn, CloseReason::Local);
    }

    /// Closes a connection as [`close`](Self::close) does, for a reason that its `Closed` gives. A
    /// framing that has codes for reasons, as a WebSocket has, tells the peer.
    pub fn close_for(&mut self, conn: ConnId, why: CloseReason) {
        self.transport.close(conn, why);
    }

    /// Keeps back all of a connection's output, this turn's included, until it is
    /// [released](Self::release): for what must be saved before it is told. Meanwhile the output
    /// counts as backlog, under the usual limits.
    pub fn withhold(&mut self, conn: ConnId) {
        if let Some(connection) = self.transport.open_mut(conn) {
            connection.withheld = true;
        }
    }

    /// Lets [withheld](Self::withhold) output go, even that of a connection which is closing.
    pub fn release(&mut self, conn: ConnId) {
        if let Some(connection) = self.transport.connections.get_mut(conn)
            && core::mem::take(&mut connection.withheld)
        {
            connection.blocked = false;
            self.transport.touch(conn);
        }
    }

    /// Stops reading a connection until [`resume_input`](Self::resume_input): for a request that
    /// cannot be answered yet. Its later messages wait, and so does the news that it has finished.
    pub fn pause_input(&mut self, conn: ConnId) {
        if let Some(connection) = self.transport.open_mut(conn) {
            connection.hold = Hold::Paused;
        }
    }

    /// Has a [paused](Self::pause_input) connection read again.
    pub fn resume_input(&mut self, conn: ConnId) {
        self.transport.resume_input(conn);
    }

    /// Since when a message has begun to arrive and is not whole, if one has.
    pub fn incomplete_since(&self, conn: ConnId) -> Option<Time> {
        self.transport.open(conn)?.incomplete_since
    }

    /// Passes a connection to another service, under a new framing. This service gets `Closed`, and
    /// that one `Opened` from `peer`, then whatever input is still unread.
    pub fn hand_over(
        &mut self,
        conn: ConnId,
        service: Service,
        framing: Framing,
        peer: SocketAddr,
    ) {
        self.transport.notices.push_back(Notice::HandOver { conn, service, framing, peer });
    }

    /// Replaces a connection's limits. A machine usually does so on `Opened`.
    pub fn set_limits(&mut self, conn: ConnId, limits: Limits) {
        if let Some(connection) = self.transport.open_mut(conn) {
            connection.limits = limits;
            connection.owed_drained |= connection.room() == 0;
        }
    }

    /// How many more bytes the connection should be sent for now. A machine with much to say sends
    /// until this is 0, and goes on at [`Drained`](super::Input::Drained).
    pub fn room(&self, conn: ConnId) -> usize {
        self.transport.open(conn).map_or(0, Connection::room)
    }

    /// Whether the peer has yet to take output of an earlier turn. [`Drained`](super::Input::Drained)
    /// follows once it has.
    pub fn is_behind(&self, conn: ConnId) -> bool {
        self.transport.open(conn).is_some_and(|connection| !connection.unsent.is_empty())
    }

    /// The bytes queued for the connection, this turn's included.
    pub fn backlog(&self, conn: ConnId) -> usize {
        self.transport.open(conn).map_or(0, Connection::backlog)
    }

    /// The bytes that the wire has ever taken for the connection.
    pub fn bytes_taken(&self, conn: ConnId) -> u64 {
        self.transport.open(conn).map_or(0, |connection| connection.bytes_taken)
    }

    /// Says that this timer got part of a long job done. Without that, a timer that sends nothing
    /// and leaves its deadline as it was is taken for stuck, and rested for a millisecond.
    pub fn progressed(&mut self) {
        self.transport.progressed = true;
    }

    /// The service whose input is being handled.
    pub fn service(&self) -> Service {
        self.service
    }

    /// An outbox that acts under `service` and puts its events in `events`, for a machine inside
    /// this one. [`Child`](super::Child) does this for you.
    pub fn scoped<'a, C>(&'a mut self, service: Service, events: &'a mut Vec<C>) -> Outbox<'a, C> {
        Outbox { transport: self.transport, events, service }
    }
}
