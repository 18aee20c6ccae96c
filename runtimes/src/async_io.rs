//! The async-io runtime: one future, for any executor.

use std::io;
use std::sync::Arc;
use std::task::{Wake, Waker};

use async_io::Async;
use oudler_proto::engine::Machine;
use socket2::Socket;

use crate::future::{ReadyQueue, drive, wake_when_ready};
use crate::io::{Direction, Loop, Reactor, Token};
use crate::{Control, Node};

/// Runs `node` until it is stopped, and gives its machine back.
///
/// The future spawns nothing, and is `Send` if the machine and `on_event` are. Dropping it drops
/// the sockets with no goodbye.
pub async fn run<M: Machine>(
    node: Node<M>,
    on_event: impl FnMut(M::Event, &mut Control<'_, M>),
) -> io::Result<M> {
    let queue = Arc::new(ReadyQueue::default());
    let io = Loop::new(node, Wakers(Arc::clone(&queue)))?;
    Ok(drive(io, &queue, on_event).await)
}

/// Gives each socket wakers that put it straight on the ready queue.
struct Wakers(Arc<ReadyQueue>);

struct Watched {
    socket: Async<Socket>,
    wakers: [Waker; 2],
}

impl Reactor for Wakers {
    type Watched = Watched;

    fn watch(&mut self, token: Token, socket: Socket, _writes: bool) -> io::Result<Watched> {
        let waker =
            |direction| Arc::new(Enqueue { queue: Arc::clone(&self.0), token, direction }).into();
        Ok(Watched { socket: Async::new_nonblocking(socket)?, wakers: Direction::BOTH.map(waker) })
    }

    fn attempt<T>(watched: &Watched, call: impl FnOnce(&Socket) -> io::Result<T>) -> io::Result<T> {
        call(watched.socket.get_ref())
    }

    fn arm(watched: &Watched, direction: Direction) {
        wake_when_ready(&watched.socket, direction, &watched.wakers[direction as usize]);
    }
}

struct Enqueue {
    queue: Arc<ReadyQueue>,
    token: Token,
    direction: Direction,
}

impl Wake for Enqueue {
    fn wake(self: Arc<Self>) {
        self.queue.push(self.token, self.direction);
    }
}
