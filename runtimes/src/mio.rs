//! The mio runtime: one `Poll`, on the caller's thread.

use std::io;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll};
use oudler_proto::engine::Machine;
use socket2::{SockRef, Socket};

use crate::io::{Direction, Loop, Next, Reactor, Token};
use crate::{Control, Node};

const HANDLE_TOKEN: mio::Token = mio::Token(usize::MAX);
/// For how long one [`Driver::poll`] starts new turns, so that no flood holds up a frame.
const WORK_PER_POLL: Duration = Duration::from_millis(2);

/// Runs `node` on this thread until it is stopped, and gives its machine back.
pub fn run<M: Machine>(
    node: Node<M>,
    mut on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> io::Result<M> {
    let mut driver = Driver::new(node)?;
    while driver.next != Next::Stopped {
        driver.wait(None)?;
        driver.next = driver.io.turn(&driver.waker, &mut on_event);
    }
    Ok(driver.into_machine())
}

/// A node that runs only when it is polled, for a game that owns its loop.
pub struct Driver<M: Machine> {
    io: Loop<M, Poller>,
    events: Events,
    waker: Waker,
    next: Next,
}

impl<M: Machine> Driver<M> {
    /// Registers the node's sockets.
    pub fn new(node: Node<M>) -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = Arc::new(PollWaker(mio::Waker::new(poll.registry(), HANDLE_TOKEN)?)).into();
        let io = Loop::new(node, Poller(poll))?;
        Ok(Driver { io, events: Events::with_capacity(1024), waker, next: Next::Again })
    }

    /// Waits at most `timeout` for something to happen, and does what there is to do. Returns
    /// `false` once the node has stopped.
    ///
    /// It starts no turn after 2 ms of work. If that leaves some, it [is busy](Self::is_busy).
    pub fn poll(
        &mut self,
        timeout: Option<Duration>,
        mut on_event: impl FnMut(M::Event, &mut Control<'_, M>),
    ) -> io::Result<bool> {
        let mut started = None;
        while self.next != Next::Stopped {
            self.wait(timeout)?;
            let started = started.get_or_insert_with(Instant::now);
            self.next = self.io.turn(&self.waker, &mut on_event);
            if !self.is_busy() || started.elapsed() >= WORK_PER_POLL {
                break;
            }
        }
        Ok(self.next != Next::Stopped)
    }

    /// Whether work is waiting. A busy server can poll again while its frame has time to spare.
    pub fn is_busy(&self) -> bool {
        self.next == Next::Again
    }

    /// The machine.
    pub fn machine(&self) -> &M {
        self.io.machine()
    }

    /// Direct access to the machine. What it sends goes out on the next poll.
    pub fn control(&mut self) -> Control<'_, M> {
        if self.next != Next::Stopped {
            self.next = Next::Again;
        }
        self.io.control()
    }

    /// Drops the sockets, and gives the machine back.
    pub fn into_machine(self) -> M {
        self.io.into_machine()
    }

    fn wait(&mut self, timeout: Option<Duration>) -> io::Result<()> {
        let due = match self.next {
            Next::Again | Next::Stopped => Some(Duration::ZERO),
            Next::Until(deadline) => Some(deadline.saturating_duration_since(Instant::now())),
            Next::Idle => None,
        };
        let mut timeout = timeout.into_iter().chain(due).min();
        while let Err(error) = self.io.reactor().0.poll(&mut self.events, timeout) {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
            // A signal hides what is ready, and a timer must not fire ahead of that.
            timeout = Some(Duration::ZERO);
        }
        for event in &self.events {
            let token = event.token().0;
            let ended = event.is_read_closed() || event.is_error();
            if ended {
                self.io.hung_up(token);
            }
            if ended || event.is_readable() {
                self.io.ready(token, Direction::Read);
            }
            if ended || event.is_writable() {
                self.io.ready(token, Direction::Write);
            }
        }
        Ok(())
    }
}

struct Poller(Poll);

impl Reactor for Poller {
    /// mio has no plain socket type; its stream registers and tracks any socket the same way.
    type Watched = TcpStream;

    fn watch(&mut self, token: Token, socket: Socket, writes: bool) -> io::Result<TcpStream> {
        let mut source = TcpStream::from_std(socket.into());
        let interest =
            if writes { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        self.0.registry().register(&mut source, mio::Token(token), interest)?;
        Ok(source)
    }

    fn attempt<T>(
        source: &TcpStream,
        call: impl FnOnce(&Socket) -> io::Result<T>,
    ) -> io::Result<T> {
        source.try_io(|| call(&SockRef::from(source)))
    }

    /// Edge-triggered: the next change is reported without asking.
    fn arm(_: &TcpStream, _: Direction) {}
}

struct PollWaker(mio::Waker);

impl Wake for PollWaker {
    fn wake(self: Arc<Self>) {
        if let Err(error) = self.0.wake() {
            log::error!("cannot wake the loop: {error}");
        }
    }
}
