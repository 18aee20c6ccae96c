//! The mio runtime: one `Poll`, on the caller's thread.

use std::io;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use mio::net::TcpStream;
use mio::{Events, Interest, Poll};
use oudler_proto::engine::Machine;
use socket2::{SockRef, Socket};

use crate::io::{Direction, Loop, Next, Reactor, Token};
use crate::{Control, Node};

const HANDLE_TOKEN: mio::Token = mio::Token(usize::MAX);
/// How often one [`Driver::poll`] turns while there is work, so that no flood holds up a frame.
const MAX_TURNS_PER_POLL: usize = 64;

/// Runs `node` on this thread until it is stopped, and gives its machine back.
pub fn run<M: Machine>(
    node: Node<M>,
    mut on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> io::Result<M> {
    let mut driver = Driver::new(node)?;
    while driver.poll(None, &mut on_event)? {}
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

    /// Waits at most `timeout` for something to happen, and does all that there is to do. Returns
    /// `false` once the node has stopped.
    pub fn poll(
        &mut self,
        mut timeout: Option<Duration>,
        mut on_event: impl FnMut(M::Event, &mut Control<'_, M>),
    ) -> io::Result<bool> {
        for _ in 0..MAX_TURNS_PER_POLL {
            match self.next {
                Next::Stopped => break,
                Next::Again => timeout = Some(Duration::ZERO),
                Next::Until(deadline) => {
                    let left = deadline.saturating_duration_since(std::time::Instant::now());
                    timeout = Some(timeout.map_or(left, |timeout| timeout.min(left)));
                }
                Next::Idle => {}
            }
            self.wait(timeout)?;
            self.next = self.io.turn(&self.waker, &mut on_event);
            if self.next != Next::Again {
                break;
            }
        }
        Ok(self.next != Next::Stopped)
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
        match self.io.reactor().0.poll(&mut self.events, timeout) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(()),
            result => result?,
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
