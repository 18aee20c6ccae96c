//! The machine, as other threads and tasks reach it.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

/// The most commands that wait for a loop.
const MAX_WAITING: usize = 65_536;
/// The most that one turn takes, so that commands do not starve the sockets.
const COMMANDS_PER_TURN: usize = 256;

/// Sends commands to a node, or stops it, from anywhere. It never blocks on the loop, and works
/// before the loop has started.
pub struct Handle<C>(Arc<Mutex<Shared<C>>>);

impl<C> Handle<C> {
    /// Queues a command for the machine. Commands arrive in order.
    pub fn send(&self, command: C) -> Result<(), SendError<C>> {
        let mut shared = self.lock();
        if shared.stop_asked {
            return Err(SendError::Stopped(command));
        }
        if shared.commands.len() >= MAX_WAITING {
            return Err(SendError::Full(command));
        }
        shared.commands.push_back(command);
        wake(shared);
        Ok(())
    }

    /// Queues the answer to something that the machine asked for, such as a save's receipt. It is
    /// never refused for want of room, as the machine limits how much it asks. A loop that has
    /// stopped needs no answer, and drops it.
    pub fn answer(&self, command: C) {
        let mut shared = self.lock();
        if !shared.stop_asked {
            shared.commands.push_back(command);
            wake(shared);
        }
    }

    /// Stops the loop cleanly: commands already sent are carried out, the machine says goodbye,
    /// and its peers get up to a second to take their last bytes.
    pub fn stop(&self) {
        let mut shared = self.lock();
        shared.stop_asked = true;
        wake(shared);
    }

    fn lock(&self) -> MutexGuard<'_, Shared<C>> {
        // No holder leaves it half changed.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<C> Clone for Handle<C> {
    fn clone(&self) -> Self {
        Handle(Arc::clone(&self.0))
    }
}

impl<C> fmt::Debug for Handle<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}

/// A command that was not sent, given back.
#[derive(thiserror::Error)]
pub enum SendError<C> {
    /// 65,536 commands are already waiting.
    #[error("the loop is too far behind on its commands")]
    Full(C),
    /// The loop has stopped, or was asked to.
    #[error("the loop has stopped")]
    Stopped(C),
}

impl<C> fmt::Debug for SendError<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct Shared<C> {
    commands: VecDeque<C>,
    stop_asked: bool,
    /// Taken by whoever wakes the loop, so that a burst of commands costs one wake-up.
    waker: Option<Waker>,
}

fn wake<C>(mut shared: MutexGuard<'_, Shared<C>>) {
    let waker = shared.waker.take();
    drop(shared);
    waker.into_iter().for_each(Waker::wake);
}

/// The loop's end of its handles.
pub(crate) struct Mailbox<C> {
    handle: Handle<C>,
    taken: Vec<C>,
}

/// What a [`Mailbox`] still holds after a turn's share was taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remaining {
    Nothing,
    Commands,
    Stop,
}

impl<C> Mailbox<C> {
    pub fn new() -> Self {
        let shared = Shared { commands: VecDeque::new(), stop_asked: false, waker: None };
        Mailbox { handle: Handle(Arc::new(Mutex::new(shared))), taken: Vec::new() }
    }

    pub fn handle(&self) -> Handle<C> {
        self.handle.clone()
    }

    /// Passes one turn's commands to `carry_out`, and has the next one wake `waker`.
    pub fn collect(&mut self, waker: &Waker, carry_out: impl FnMut(C)) -> Remaining {
        let mut shared = self.handle.lock();
        shared.waker.get_or_insert_with(|| waker.clone()).clone_from(waker);
        let count = shared.commands.len().min(COMMANDS_PER_TURN);
        self.taken.extend(shared.commands.drain(..count));
        let remaining = match (shared.commands.is_empty(), shared.stop_asked) {
            (false, _) => Remaining::Commands,
            (true, true) => Remaining::Stop,
            (true, false) => Remaining::Nothing,
        };
        drop(shared);
        self.taken.drain(..).for_each(carry_out);
        remaining
    }
}

impl<C> Drop for Mailbox<C> {
    fn drop(&mut self) {
        let mut shared = self.handle.lock();
        (shared.stop_asked, shared.waker) = (true, None);
    }
}
