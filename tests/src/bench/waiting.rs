//! How a bare loop waits on each runtime, with nothing of Oudler's.

use std::cell::RefCell;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use oudler_runtimes::Runtime;
use smol::{Async, LocalExecutor, Timer};

/// Time enough for a loop to register its sockets, which is no part of its work.
pub const TO_START: Duration = Duration::from_millis(100);

/// Calls `read` with the index of each socket that has new input, until it returns `false`.
pub fn each_readable(
    runtime: Runtime,
    sockets: &[BorrowedFd<'_>],
    mut read: impl FnMut(usize) -> anyhow::Result<bool>,
) -> anyhow::Result<()> {
    if runtime == Runtime::Mio {
        let (mut poll, mut events) = (Poll::new()?, Events::with_capacity(1024));
        for (index, socket) in sockets.iter().enumerate() {
            let source = &mut SourceFd(&socket.as_raw_fd());
            poll.registry().register(source, Token(index), Interest::READABLE)?;
        }
        loop {
            poll.poll(&mut events, None)?;
            for event in &events {
                if !read(event.token().0)? {
                    return Ok(());
                }
            }
        }
    }
    let read = &RefCell::new(read);
    first_to_end(
        runtime,
        sockets.iter().enumerate().map(|(index, &socket)| async move {
            let socket = Async::new_nonblocking(socket)?;
            loop {
                socket.readable().await?;
                if !read.borrow_mut()(index)? {
                    return Ok(());
                }
            }
        }),
    )
}

/// Calls `tick` with each item: the first at once, and then one each `period`.
pub fn each_tick<T>(
    runtime: Runtime,
    period: Duration,
    items: impl IntoIterator<Item = T>,
    mut tick: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let start = Instant::now();
    let items = (0..).map(|number| start + period * number).zip(items);
    if runtime == Runtime::Mio {
        let (mut poll, mut events) = (Poll::new()?, Events::with_capacity(1));
        for (due, item) in items {
            poll.poll(&mut events, Some(due.saturating_duration_since(Instant::now())))?;
            tick(item)?;
        }
        return Ok(());
    }
    let ticks = async move {
        for (due, item) in items {
            Timer::at(due).await;
            tick(item)?;
        }
        Ok(())
    };
    first_to_end(runtime, [ticks])
}

/// On smol each future is a task. On async-io, which has no executor, they make one future.
fn first_to_end(
    runtime: Runtime,
    futures: impl IntoIterator<Item = impl Future<Output = anyhow::Result<()>>>,
) -> anyhow::Result<()> {
    let ended = if runtime == Runtime::Smol {
        let executor = LocalExecutor::new();
        let mut tasks: FuturesUnordered<_> =
            futures.into_iter().map(|future| executor.spawn(future)).collect();
        smol::block_on(executor.run(tasks.next()))
    } else {
        async_io::block_on(futures.into_iter().collect::<FuturesUnordered<_>>().next())
    };
    ended.unwrap_or(Ok(()))
}
