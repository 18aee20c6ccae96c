//! One machine inside another.

use alloc::vec::{Drain, Vec};

use super::{Input, Machine, Outbox, Service, Time};

/// A machine inside another, which sees its events first.
///
/// The parent hands every input to each child; a child takes what is meant for it, and returns
/// the events that this raised.
#[derive(Debug)]
pub struct Child<M: Machine> {
    machine: M,
    service: Option<Service>,
    events: Vec<M::Event>,
    clock: Time,
}

impl<M: Machine> Child<M> {
    /// An only child, which hears all that its parent does.
    pub fn new(machine: M) -> Self {
        Child { clock: machine.clock(), machine, service: None, events: Vec::new() }
    }

    /// One child of several, which hears one service, and dials and sends under it.
    pub fn serving(service: Service, machine: M) -> Self {
        Child { service: Some(service), ..Child::new(machine) }
    }

    /// The machine inside.
    pub fn machine(&self) -> &M {
        &self.machine
    }

    /// Passes `input` on if it is this child's.
    pub fn handle<E>(
        &mut self,
        now: Time,
        input: Input<'_>,
        out: &mut Outbox<'_, E>,
    ) -> Drain<'_, M::Event> {
        self.clock = now;
        let ours = match input {
            Input::Timer => self.deadline().is_some_and(|deadline| deadline <= now),
            Input::Stop => true,
            _ => self.service.is_none_or(|service| service == out.service()),
        };
        if ours {
            self.with(out, |machine, out| machine.handle(now, input, out));
        }
        self.events()
    }

    /// Passes a command on.
    pub fn command<E>(
        &mut self,
        now: Time,
        command: M::Command,
        out: &mut Outbox<'_, E>,
    ) -> Drain<'_, M::Event> {
        self.clock = now;
        self.with(out, |machine, out| machine.command(now, command, out));
        self.events()
    }

    /// Borrows the machine with an outbox of its own. Take its [`events`](Self::events) after.
    pub fn with<E, R>(
        &mut self,
        out: &mut Outbox<'_, E>,
        act: impl FnOnce(&mut M, &mut Outbox<'_, M::Event>) -> R,
    ) -> R {
        let service = self.service.unwrap_or(out.service());
        act(&mut self.machine, &mut out.scoped(service, &mut self.events))
    }

    /// Takes the events that the machine has raised.
    pub fn events(&mut self) -> Drain<'_, M::Event> {
        self.events.drain(..)
    }

    /// The machine's deadline, for its parent's.
    pub fn deadline(&self) -> Option<Time> {
        self.machine.deadline()
    }

    /// The latest time that the child has been told, for its parent's [clock](Machine::clock).
    pub fn clock(&self) -> Time {
        self.clock.max(self.machine.clock())
    }
}
