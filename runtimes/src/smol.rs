//! The smol runtime: a small task for each socket, on your executor.

use std::future::{pending, poll_fn};
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use oudler_proto::engine::Machine;
use smol::{Async, Executor, Task};
use socket2::Socket;

use crate::future::{ReadyQueue, drive, lock, poll_ready, wake_when_ready};
use crate::io::{Direction, Loop, Reactor, Token};
use crate::{Control, Node};

/// Runs `node` until it is stopped, and gives its machine back.
///
/// Each socket waits in a task on `executor`, so something must be running it. The machine stays
/// in this future, which is `Send` if the machine and `on_event` are.
pub async fn run<M: Machine>(
    executor: &Executor<'_>,
    node: Node<M>,
    on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> io::Result<M> {
    run_with(&Arc::default(), executor, node, on_event).await
}

/// Runs `node` on this thread, with an executor of its own.
pub(crate) fn block_on<M: Machine>(
    node: Node<M>,
    on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> io::Result<M> {
    let (executor, queue) = (Executor::new(), Arc::<ReadyQueue>::default());
    let mut tasks = pin!(executor.run(pending::<()>()));
    let mut turns = pin!(run_with(&queue, &executor, node, on_event));
    // The tasks go first and wake nobody: each wake-up here costs another look at the reactor.
    smol::block_on(poll_fn(|cx| {
        queue.forget_waker();
        let _never_ready = tasks.as_mut().poll(cx);
        turns.as_mut().poll(cx)
    }))
}

async fn run_with<M: Machine>(
    queue: &Arc<ReadyQueue>,
    executor: &Executor<'_>,
    node: Node<M>,
    on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> io::Result<M> {
    let io = Loop::new(node, Tasks { executor, queue: Arc::clone(queue) })?;
    Ok(drive(io, queue, on_event).await)
}

struct Tasks<'a, 'e> {
    executor: &'a Executor<'e>,
    queue: Arc<ReadyQueue>,
}

struct Watched {
    watch: Arc<Watch>,
    /// Dropping it ends the task, and with it the socket.
    _task: Task<()>,
}

impl Reactor for Tasks<'_, '_> {
    type Watched = Watched;

    fn watch(&mut self, token: Token, socket: Socket, _writes: bool) -> io::Result<Watched> {
        let watch =
            Arc::new(Watch { socket: Async::new_nonblocking(socket)?, armed: Mutex::default() });
        let (watched, queue) = (Arc::clone(&watch), Arc::clone(&self.queue));
        let task = self.executor.spawn(poll_fn(move |cx| watched.poll(token, &queue, cx)));
        Ok(Watched { watch, _task: task })
    }

    fn attempt<T>(watched: &Watched, call: impl FnOnce(&Socket) -> io::Result<T>) -> io::Result<T> {
        call(watched.watch.socket.get_ref())
    }

    /// A task that has yet to run arms its socket itself.
    fn arm(Watched { watch, .. }: &Watched, direction: Direction) {
        let mut armed = lock(&watch.armed);
        armed.directions[direction as usize] = true;
        armed.task.iter().for_each(|task| wake_when_ready(&watch.socket, direction, task));
    }
}

/// What a socket's task shares with the loop.
struct Watch {
    socket: Async<Socket>,
    armed: Mutex<Armed>,
}

#[derive(Default)]
struct Armed {
    directions: [bool; 2],
    task: Option<Waker>,
}

impl Watch {
    /// The whole of a socket's task: report each direction that is armed once it is ready.
    fn poll(&self, token: Token, queue: &ReadyQueue, cx: &mut Context<'_>) -> Poll<()> {
        let mut armed = lock(&self.armed);
        armed.task.get_or_insert_with(|| cx.waker().clone());
        for (direction, armed) in Direction::BOTH.into_iter().zip(&mut armed.directions) {
            if *armed && poll_ready(&self.socket, direction, cx).is_ready() {
                *armed = false;
                queue.push(token, direction);
            }
        }
        Poll::Pending
    }
}
