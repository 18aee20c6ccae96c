//! The half of the engine that knows no machine: connections, their queues and their ends.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::mem;
use core::net::SocketAddr;
use core::ops::Range;

use slotmap::SlotMap;

use super::candidates::Candidates;
use super::connection::{Connection, Hold, Phase};
use super::framing::Envelope;
use super::lookups::Lookups;
use super::output::{Output, Pool};
use super::{
    Broken, CloseReason, ConnId, EngineConfig, Framing, Gate, Service, Stats, Time, Timers, Wire,
};

/// The connections that one flush writes to or closes: about 2 ms of system calls.
const VISITS_PER_TURN: usize = 320;
/// The timeouts that one flush acts on.
const TIMEOUTS_PER_TURN: usize = 256;

#[derive(Debug)]
pub(super) struct Transport {
    pub config: EngineConfig,
    pub connections: SlotMap<ConnId, Connection>,
    pub gate: Gate,
    pub lookups: Lookups,
    pub output: Output,
    pub pool: Pool,
    pub stats: Stats,
    /// A message being encoded, or a connection's spans being gathered for its write.
    pub scratch: Vec<u8>,
    /// What the machine must hear as soon as its current call returns.
    pub notices: VecDeque<Notice>,
    /// Connections whose machine is owed a `Drained` on the next turn.
    pub drained: VecDeque<ConnId>,
    /// Connections whose machine wants their input again.
    pub resumed: VecDeque<ConnId>,
    /// The dial, stall or linger timeout, according to each connection's phase.
    pub timers: Timers<ConnId>,
    /// The machine's timer got part of a long job done.
    pub progressed: bool,
    /// The addresses that each dial by name has yet to give up on.
    candidates: BTreeMap<ConnId, Candidates>,
    /// The only connections that a flush looks at.
    dirty: Vec<ConnId>,
    /// Those that earlier flushes had no time for.
    overdue: VecDeque<ConnId>,
}

#[derive(Debug)]
pub(super) enum Notice {
    Closed { conn: ConnId, service: Service, why: CloseReason },
    HandOver { conn: ConnId, service: Service, framing: Framing, peer: SocketAddr },
}

impl Transport {
    pub fn new(config: EngineConfig) -> Transport {
        Transport {
            connections: SlotMap::with_key(),
            gate: Gate::new(config.connections.clone()),
            lookups: Lookups::default(),
            candidates: BTreeMap::new(),
            output: Output::new(),
            pool: Pool::default(),
            stats: Stats::default(),
            scratch: Vec::new(),
            notices: VecDeque::new(),
            drained: VecDeque::new(),
            resumed: VecDeque::new(),
            timers: Timers::default(),
            progressed: false,
            dirty: Vec::new(),
            overdue: VecDeque::new(),
            config,
        }
    }

    pub fn open(&self, conn: ConnId) -> Option<&Connection> {
        self.connections.get(conn).filter(|connection| connection.phase == Phase::Open)
    }

    pub fn open_mut(&mut self, conn: ConnId) -> Option<&mut Connection> {
        self.connections.get_mut(conn).filter(|connection| connection.phase == Phase::Open)
    }

    /// A connection whose input is read: an open one, or one that awaits its handshake's answer.
    pub fn reading_mut(&mut self, conn: ConnId) -> Option<&mut Connection> {
        let connection = self.connections.get_mut(conn)?;
        matches!(connection.phase, Phase::Greeting | Phase::Open).then_some(connection)
    }

    pub fn touch(&mut self, conn: ConnId) {
        if !mem::replace(&mut self.connections[conn].dirty, true) {
            self.dirty.push(conn);
        }
    }

    pub fn resume_input(&mut self, conn: ConnId) {
        if let Some(connection) = self.open_mut(conn).filter(|it| it.hold == Hold::Paused) {
            connection.hold = Hold::Lifting;
            self.resumed.push_back(conn);
        }
    }

    pub fn has_work(&self) -> bool {
        self.dirty.len()
            + self.overdue.len()
            + self.drained.len()
            + self.resumed.len()
            + self.output.datagrams.len()
            > 0
            || self.lookups.has_unsent()
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.timers.deadline(), self.lookups.deadline()])
    }

    /// Gives a dial the addresses of its name.
    pub fn dial_each(&mut self, now: Time, conn: ConnId, addrs: &[SocketAddr]) {
        if self.connections.get(conn).is_none_or(|it| it.phase != Phase::Resolving) {
            return;
        }
        if addrs.is_empty() {
            return self.abort(conn, CloseReason::UnknownName);
        }
        self.candidates.insert(conn, Candidates::new(now, addrs, self.config.dial_timeout));
        self.connections[conn].phase = Phase::NextAddress;
        self.touch(conn);
    }

    /// An address has answered, so no other is tried, and a handshake gets the usual time.
    pub fn dial_answered(&mut self, now: Time, conn: ConnId) {
        if self.candidates.remove(&conn).is_some() {
            self.timers.set(conn, now + self.config.dial_timeout);
        }
    }

    /// Goes on to a dial's next address, if it has a name. `judge` deals with the present one.
    pub fn dial_failed(&mut self, conn: ConnId, judge: fn(&mut Candidates)) {
        let connection = &mut self.connections[conn];
        match self.candidates.get_mut(&conn) {
            None => self.abort(conn, CloseReason::Unreachable),
            Some(candidates) if connection.phase == Phase::Dialling => {
                judge(candidates);
                connection.phase = Phase::NextAddress;
                self.timers.cancel(conn);
                self.touch(conn);
            }
            Some(_) => {}
        }
    }

    /// Queues a span of this turn's output. `None` stands for a message that could not be framed.
    pub fn queue(&mut self, conn: ConnId, span: Option<Range<usize>>) {
        let connection = &mut self.connections[conn];
        let Some(span) = span else {
            log::error!("closing {}: our message is too long for its framing", connection.peer);
            return self.close(conn, CloseReason::TooLong);
        };
        let span = connection.codec.personalise(span, &mut self.output.bytes);
        if connection.backlog() + span.len() > connection.limits.max_backlog {
            return self.abort(conn, CloseReason::Overflow);
        }
        self.output.extend(&mut connection.chain, span);
        connection.owed_drained |= connection.room() == 0;
        self.touch(conn);
    }

    /// Queues bytes of the framing's own.
    pub fn queue_framed(&mut self, conn: ConnId, bytes: &[u8]) {
        let span = Envelope::Bare.wrap(bytes, &mut self.output.bytes);
        self.queue(conn, span);
    }

    /// Ends a connection once what is queued has been written.
    pub fn close(&mut self, conn: ConnId, why: CloseReason) {
        match self.connections.get(conn).map(|connection| connection.phase) {
            Some(Phase::Open) => {
                let connection = &mut self.connections[conn];
                if let Some(span) = connection.codec.farewell(why, &mut self.output.bytes) {
                    self.output.extend(&mut connection.chain, span);
                }
                self.end(conn, Phase::Closing, why);
            }
            Some(phase) if phase < Phase::Open => self.abort(conn, why),
            _ => {}
        }
    }

    /// Ends a connection at once.
    pub fn abort(&mut self, conn: ConnId, why: CloseReason) {
        if self.connections.contains_key(conn) {
            self.end(conn, Phase::Dead, why);
        }
    }

    fn end(&mut self, conn: ConnId, phase: Phase, why: CloseReason) {
        let connection = &mut self.connections[conn];
        connection.phase = phase;
        if !mem::replace(&mut connection.reported_closed, true) {
            // A machine that closes for these reasons keeps its own count and log.
            if phase == Phase::Dead && matches!(why, CloseReason::Overflow | CloseReason::Stalled) {
                self.stats.too_slow += 1;
                log::info!("closed {}: {why}", connection.peer);
            }
            self.notices.push_back(Notice::Closed { conn, service: connection.service, why });
        }
        self.timers.cancel(conn);
        self.touch(conn);
    }

    pub fn expire(&mut self, now: Time) {
        for _ in 0..TIMEOUTS_PER_TURN {
            let Some(conn) = self.timers.pop_due(now) else { break };
            if self.connections[conn].phase >= Phase::Open {
                self.abort(conn, CloseReason::Stalled);
            } else {
                self.dial_failed(conn, Candidates::timed_out);
            }
        }
    }

    /// Hands this turn's output to the wire.
    pub fn transmit(&mut self, now: Time, wire: &mut impl Wire) {
        self.lookups.send(now, |name| wire.resolve(name).is_ok());
        if !self.output.datagrams.is_empty() {
            let bytes: usize = self.output.datagrams.iter().map(|it| it.span.len()).sum();
            self.stats.bytes_out += bytes as u64;
            wire.send_datagrams(self.output.datagrams());
            self.output.datagrams.clear();
        }
        // New output goes first, so that a broadcast to thousands holds up nobody else's answer.
        let mut dirty = mem::take(&mut self.dirty);
        let fresh = dirty.len().min(VISITS_PER_TURN - self.overdue.len().min(VISITS_PER_TURN / 2));
        dirty.drain(..fresh).for_each(|conn| self.visit(now, conn, wire));
        self.overdue.extend(dirty.drain(..));
        self.dirty = dirty;
        for _ in fresh..VISITS_PER_TURN {
            let Some(conn) = self.overdue.pop_front() else { break };
            self.visit(now, conn, wire);
        }
        // The overdue still have spans of the output, so to end it, those are copied out.
        if self.overdue.is_empty() || self.output.is_large() {
            for &conn in &self.overdue {
                let Connection { chain, unsent, owed_drained, .. } = &mut self.connections[conn];
                let bytes = self.output.contiguous(mem::take(chain), &mut self.scratch);
                unsent.push(bytes, &mut self.pool);
                *owed_drained |= !unsent.is_empty();
            }
            self.output.end_turn();
        }
    }

    fn visit(&mut self, now: Time, conn: ConnId, wire: &mut impl Wire) {
        if let Err(why) = self.advance(now, conn, wire) {
            self.abort(conn, why);
        }
        let connection = &mut self.connections[conn];
        connection.dirty = false;
        if connection.phase == Phase::Dead {
            self.remove(conn, wire);
        }
    }

    fn advance(
        &mut self,
        now: Time,
        conn: ConnId,
        wire: &mut impl Wire,
    ) -> Result<(), CloseReason> {
        let connection = &self.connections[conn];
        match connection.phase {
            Phase::NextAddress => self.dial_next(now, conn, wire),
            Phase::Dialling => {
                self.timers.set(conn, now + self.config.dial_timeout);
                wire.dial(conn, connection.peer).map_err(|Broken| CloseReason::Unreachable)
            }
            Phase::Greeting => self.write(conn, wire).map(drop).or(Err(CloseReason::Unreachable)),
            Phase::Open | Phase::Closing => {
                let taken = self.write(conn, wire).map_err(|Broken| CloseReason::Lost)?;
                self.after_write(now, conn, taken > 0, wire);
                Ok(())
            }
            Phase::Resolving | Phase::Lingering | Phase::Dead => Ok(()),
        }
    }

    fn dial_next(
        &mut self,
        now: Time,
        conn: ConnId,
        wire: &mut impl Wire,
    ) -> Result<(), CloseReason> {
        let candidates = self.candidates.get_mut(&conn).expect("a dial by name has its addresses");
        while let Some((addr, until)) = candidates.current(now) {
            if wire.dial(conn, addr).is_ok() {
                let connection = &mut self.connections[conn];
                (connection.phase, connection.peer) = (Phase::Dialling, addr);
                self.timers.set(conn, until);
                return Ok(());
            }
            candidates.refused();
        }
        Err(CloseReason::Unreachable)
    }

    /// The connection's one write of the turn. Only what the wire leaves is copied to its queue.
    fn write(&mut self, conn: ConnId, wire: &mut impl Wire) -> Result<usize, Broken> {
        let connection = &mut self.connections[conn];
        let (chain, unsent) = (mem::take(&mut connection.chain), &mut connection.unsent);
        let mut taken = 0;
        if connection.withheld {
            unsent.push(self.output.contiguous(chain, &mut self.scratch), &mut self.pool);
        } else if !unsent.is_empty() {
            unsent.push_chain(chain, &self.output);
            if !connection.blocked {
                taken = wire.write(conn, unsent.bytes())?;
                unsent.consume(taken, &mut self.pool);
            }
        } else if chain.bytes > 0 {
            let bytes = self.output.contiguous(chain, &mut self.scratch);
            taken = wire.write(conn, bytes)?;
            unsent.push(&bytes[taken..], &mut self.pool);
        }
        connection.blocked = !unsent.is_empty();
        connection.owed_drained |= connection.blocked;
        connection.bytes_taken += taken as u64;
        self.stats.bytes_out += taken as u64;
        Ok(taken)
    }

    fn after_write(&mut self, now: Time, conn: ConnId, progressed: bool, wire: &mut impl Wire) {
        let connection = &mut self.connections[conn];
        let closing = connection.phase == Phase::Closing;
        if closing && connection.is_paused() {
            (connection.paused, connection.hold) = (false, Hold::None);
            wire.resume(conn);
        }
        if connection.blocked {
            let patience =
                if closing { Some(self.config.linger) } else { connection.limits.stall_timeout };
            if let Some(patience) = patience
                && (progressed || self.timers.get(conn).is_none())
            {
                self.timers.set(conn, now + patience);
            }
        } else if closing && connection.peer_finished {
            connection.phase = Phase::Dead;
        } else if closing {
            connection.phase = Phase::Lingering;
            self.timers.set(conn, now + self.config.linger);
            wire.finish(conn);
        } else if mem::take(&mut connection.owed_drained) {
            self.timers.cancel(conn);
            self.drained.push_back(conn);
        }
    }

    fn remove(&mut self, conn: ConnId, wire: &mut impl Wire) {
        self.timers.cancel(conn);
        if let Some(connection) = self.connections.remove(conn) {
            if connection.accepted {
                self.gate.release(connection.peer.ip());
            } else {
                self.candidates.remove(&conn);
            }
            wire.close(conn);
        }
    }
}
