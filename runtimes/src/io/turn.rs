//! One turn of the loop: commands, input, events, output. Each part has a cap, so that nothing
//! starves the rest.

use std::collections::VecDeque;
use std::io;
use std::task::Waker;
use std::time::{Duration, Instant};

use oudler_proto::engine::{Engine, Machine, Time, Wait};

use super::clock::Clock;
use super::read::{Left, Visit};
use super::sockets::Sockets;
use super::{Direction, Reactor, Role, Token, open};
use crate::handle::{Mailbox, Remaining};
use crate::{Control, Node, READS_PER_TURN};

const BYTES_PER_READ: usize = 16 << 10;
/// However many peers flood, they delay a quiet one by this many reads.
const HEAVY_READS_PER_TURN: usize = 4;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);
const DATAGRAM_RETRY: Duration = Duration::from_millis(1);
const STOP_GRACE: Duration = Duration::from_secs(1);

/// What a runtime does after a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    Again,
    Until(Instant),
    Idle,
    Stopped,
}

pub(crate) struct Loop<M: Machine, R: Reactor> {
    engine: Engine<M>,
    sockets: Sockets<R>,
    mailbox: Mailbox<M::Command>,
    clock: Clock,
    buffer: Box<[u8]>,
    /// Listeners that ran out of descriptors, and when each tries again.
    resting: VecDeque<(Time, Token)>,
    warned_of_exhaustion: Option<Time>,
    stop_asked: bool,
    stop_by: Option<Time>,
}

impl<M: Machine, R: Reactor> Loop<M, R> {
    pub fn new(mut node: Node<M>, reactor: R) -> io::Result<Self> {
        node.engine.set_capacity(open::most_sockets()?);
        Ok(Loop {
            clock: Clock::starting_at(node.engine.now()),
            engine: node.engine,
            sockets: Sockets::new(reactor, node.sockets)?,
            mailbox: node.mailbox,
            buffer: vec![0; BYTES_PER_READ].into(),
            resting: VecDeque::new(),
            warned_of_exhaustion: None,
            stop_asked: false,
            stop_by: None,
        })
    }

    /// A socket may have become ready.
    pub fn ready(&mut self, token: Token, direction: Direction) {
        match (self.sockets.entries.get(token).map(|entry| &entry.role), direction) {
            (Some(&Role::Stream(conn)), Direction::Write) => self.engine.writable(conn),
            _ => self.sockets.mark_readable(token),
        }
    }

    /// `waker` is woken by the next command or stop from a handle.
    pub fn turn(
        &mut self,
        waker: &Waker,
        on_event: &mut impl FnMut(M::Event, &mut Control<'_, M>),
    ) -> Next {
        let now = self.clock.now();
        if self.clock.was_paused(now) {
            self.look_at_every_socket();
        }
        let remaining = self.mailbox.collect(waker, |command| self.engine.command(now, command));
        self.stop_asked |= remaining == Remaining::Stop;
        self.read(now);
        self.dispatch_events(now, on_event);
        if self.stop_asked && self.stop_by.is_none() {
            self.stop_by = Some(now + STOP_GRACE);
            self.engine.stop(now);
            self.dispatch_events(now, on_event);
        }
        let wait = self.flush(now, remaining == Remaining::Commands);
        let retry = self.sockets.retry_datagrams(now).then(|| now + DATAGRAM_RETRY);
        let resolved = self
            .sockets
            .resolver
            .collect(waker, |name, found| self.engine.resolved(now, name, found));

        if (self.engine.is_stopped() && retry.is_none())
            || self.stop_by.is_some_and(|end| end <= now)
        {
            return Next::Stopped;
        }
        if remaining == Remaining::Commands || resolved || self.sockets.has_readable() {
            return Next::Again;
        }
        let own = Time::earliest([retry, self.resting.front().map(|&(at, _)| at), self.stop_by]);
        match wait.min(own.map_or(Wait::Idle, Wait::Until)) {
            Wait::Again => Next::Again,
            Wait::Until(at) => self.clock.instant(at).map_or(Next::Idle, Next::Until),
            Wait::Idle => Next::Idle,
        }
    }

    pub fn into_machine(self) -> M {
        self.engine.into_machine()
    }

    /// After a pause, the reactor may report a due timer ahead of input that came in time.
    fn look_at_every_socket(&mut self) {
        for token in 0..self.sockets.entries.capacity() {
            self.ready(token, Direction::Write);
            self.ready(token, Direction::Read);
        }
    }

    fn flush(&mut self, now: Time, commands_wait: bool) -> Wait {
        if self.clock.holds_timers(now, commands_wait || self.sockets.has_readable()) {
            self.engine.flush_without_timers(now, &mut self.sockets);
            return Wait::Again;
        }
        let wait = self.engine.flush(now, &mut self.sockets);
        self.clock.expect_turn(wait.timeout(now).map(|timeout| now + timeout));
        wait
    }

    fn read(&mut self, now: Time) {
        while let Some((_, token)) = self.resting.pop_front_if(|(at, _)| *at <= now) {
            self.sockets.quiet.push_back(token);
        }
        for _ in 0..self.sockets.quiet.len().min(READS_PER_TURN) {
            let Some(token) = self.sockets.quiet.pop_front() else { break };
            self.visit(now, token);
        }
        for _ in 0..HEAVY_READS_PER_TURN {
            let Some(token) = self.sockets.heavy.pop_front() else { break };
            self.visit(now, token);
        }
    }

    fn visit(&mut self, now: Time, token: Token) {
        if !self.sockets.entries.get(token).is_some_and(|entry| entry.queued) {
            return;
        }
        let Loop { engine, sockets, buffer, .. } = self;
        match (Visit { now, engine, sockets, buffer }).read(token) {
            Left::Nothing | Left::Unwanted => self.sockets.entries[token].queued = false,
            Left::Done => drop(self.sockets.entries.remove(token)),
            Left::More => self.sockets.enqueue(token),
            Left::Exhausted => {
                self.resting.push_back((now + ACCEPT_BACKOFF, token));
                if self.warned_of_exhaustion.is_none_or(|last| now - last > Duration::from_secs(60))
                {
                    self.warned_of_exhaustion = Some(now);
                    log::warn!(
                        "new connections must wait: out of descriptors (ulimit -n) or memory"
                    );
                }
            }
        }
    }

    fn dispatch_events(
        &mut self,
        now: Time,
        on_event: &mut impl FnMut(M::Event, &mut Control<'_, M>),
    ) {
        let Loop { engine, stop_asked, .. } = self;
        let mut control = Control { engine, now, stop_asked };
        // Events that the handler causes wait for the next turn.
        for _ in 0..control.engine.pending_events() {
            let Some(event) = control.engine.next_event() else { break };
            on_event(event, &mut control);
        }
    }
}

#[cfg(feature = "mio")]
impl<M: Machine, R: Reactor> Loop<M, R> {
    /// The peer has closed or failed. A reactor that reports a ready socket each time that it is
    /// armed need not say so.
    pub fn hung_up(&mut self, token: Token) {
        if let Some(entry) = self.sockets.entries.get_mut(token) {
            entry.hung_up = true;
        }
    }

    pub fn reactor(&mut self) -> &mut R {
        &mut self.sockets.reactor
    }

    pub fn machine(&self) -> &M {
        self.engine.machine()
    }

    pub fn control(&mut self) -> Control<'_, M> {
        let now = self.clock.now();
        Control { engine: &mut self.engine, now, stop_asked: &mut self.stop_asked }
    }
}
