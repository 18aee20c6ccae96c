//! The machine, as code on the loop's own thread reaches it.

use oudler_proto::engine::{Engine, Machine, Outbox, Stats, Time};

/// Direct access to a running machine, for an event handler or a frame loop.
pub struct Control<'a, M: Machine> {
    pub(crate) engine: &'a mut Engine<M>,
    pub(crate) now: Time,
    pub(crate) stop_asked: &'a mut bool,
}

impl<M: Machine> Control<'_, M> {
    /// The machine.
    pub fn machine(&self) -> &M {
        self.engine.machine()
    }

    /// The engine's counts.
    pub fn stats(&self) -> Stats {
        self.engine.stats()
    }

    /// The machine's time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Gives the machine a command.
    pub fn command(&mut self, command: M::Command) {
        self.engine.command(self.now, command);
    }

    /// Borrows the machine, with the time and an outbox.
    pub fn with<R>(&mut self, act: impl FnOnce(&mut M, Time, &mut Outbox<'_, M::Event>) -> R) -> R {
        self.engine.with(self.now, act)
    }

    /// Stops the loop cleanly, as [`Handle::stop`](crate::Handle::stop) does.
    pub fn stop(&mut self) {
        *self.stop_asked = true;
    }
}
