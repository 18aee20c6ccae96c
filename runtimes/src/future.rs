//! What the two async runtimes share: a queue of ready sockets, and the future that drains it.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use async_io::{Async, Timer};
use oudler_proto::engine::Machine;
use socket2::Socket;

use crate::Control;
use crate::io::{Direction, Loop, Next, Reactor, Token};

/// Turns the loop once each time it is polled, so that the executor's other tasks get their share.
pub(crate) async fn drive<M: Machine, R: Reactor>(
    mut io: Loop<M, R>,
    queue: &ReadyQueue,
    mut on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> M {
    let (mut timer, mut timer_deadline) = (Timer::never(), None);
    let mut ready = Vec::new();
    poll_fn(|cx| {
        queue.swap(&mut ready, cx.waker());
        ready.drain(..).for_each(|(token, direction)| io.ready(token, direction));
        match io.turn(cx.waker(), &mut on_event) {
            Next::Stopped => return Poll::Ready(()),
            Next::Again => cx.waker().wake_by_ref(),
            Next::Until(deadline) => {
                // Setting a timer interrupts the reactor, so one that fires too soon is left alone.
                if timer_deadline.is_none_or(|set| deadline < set) {
                    timer.set_at(*timer_deadline.insert(deadline));
                }
                if Pin::new(&mut timer).poll(cx).is_ready() {
                    timer_deadline = None;
                    cx.waker().wake_by_ref();
                }
            }
            Next::Idle => {
                timer_deadline = None;
                timer.clear();
            }
        }
        Poll::Pending
    })
    .await;
    io.into_machine()
}

/// The sockets that have become ready since the last turn, so that no turn scans the idle ones.
#[derive(Default)]
pub(crate) struct ReadyQueue(Mutex<Queued>);

#[derive(Default)]
struct Queued {
    ready: Vec<(Token, Direction)>,
    waker: Option<Waker>,
}

impl ReadyQueue {
    pub fn push(&self, token: Token, direction: Direction) {
        let mut queued = lock(&self.0);
        queued.ready.push((token, direction));
        let waker = queued.waker.take();
        drop(queued);
        waker.into_iter().for_each(Waker::wake);
    }

    /// For one who is about to poll the loop anyway.
    #[cfg(feature = "smol")]
    pub fn forget_waker(&self) {
        lock(&self.0).waker = None;
    }

    fn swap(&self, ready: &mut Vec<(Token, Direction)>, waker: &Waker) {
        let mut queued = lock(&self.0);
        std::mem::swap(&mut queued.ready, ready);
        queued.waker = Some(waker.clone());
    }
}

/// Has the reactor wake `waker` once the socket is ready.
pub(crate) fn wake_when_ready(socket: &Async<Socket>, direction: Direction, waker: &Waker) {
    // The first poll may report the event that the loop has just used up. Skipping it loses
    // nothing: the reactor reports a socket that is ready when it is armed.
    loop {
        match poll_ready(socket, direction, &mut Context::from_waker(waker)) {
            Poll::Pending => return,
            Poll::Ready(Ok(())) => {}
            Poll::Ready(Err(_)) => return waker.wake_by_ref(),
        }
    }
}

pub(crate) fn poll_ready(
    socket: &Async<Socket>,
    direction: Direction,
    cx: &mut Context<'_>,
) -> Poll<io::Result<()>> {
    match direction {
        Direction::Read => socket.poll_readable(cx),
        Direction::Write => socket.poll_writable(cx),
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // No holder leaves one half changed.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
