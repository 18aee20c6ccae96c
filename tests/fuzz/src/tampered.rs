//! A machine whose peers may lie to it.

use std::collections::VecDeque;

use oudler_proto::engine::{ConnId, Input, Machine, Outbox, Route, Time};

use crate::Edit;

const REMEMBERED: usize = 32;

/// Passes a machine its input, with some of it forged.
pub struct Tampered<M> {
    /// The machine.
    pub machine: M,
    words: &'static [&'static [u8]],
    /// Sees each message, true or forged.
    check: fn(&[u8]),
    /// The latest messages from peers that can still speak, newest first.
    heard: VecDeque<(Source, Vec<u8>)>,
    /// How many messages to let by, and what to do to the next.
    ambush: Option<(u8, Edit)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Socket(Route),
    Stream(ConnId),
}

impl<M: Machine> Tampered<M> {
    pub(crate) fn new(machine: M, words: &'static [&'static [u8]], check: fn(&[u8])) -> Self {
        Tampered { machine, words, check, heard: VecDeque::new(), ambush: None }
    }

    pub(crate) fn ambush(&mut self, skip: u8, edit: Edit) {
        self.ambush = Some((skip, edit));
    }

    /// Delivers an earlier message again, changed.
    pub(crate) fn forge(&mut self, now: Time, age: u8, edit: &Edit, out: &mut Outbox<M::Event>) {
        if let Some((from, payload)) = self.heard.get(usize::from(age) % self.heard.len().max(1)) {
            self.deliver(now, *from, &edit.apply(payload, self.words), out);
        }
    }

    fn deliver(&mut self, now: Time, from: Source, payload: &[u8], out: &mut Outbox<M::Event>) {
        (self.check)(payload);
        let input = match from {
            Source::Socket(from) => Input::Datagram { from, payload },
            Source::Stream(conn) => Input::Message { conn, payload },
        };
        self.machine.handle(now, input, out);
    }
}

impl<M: Machine> Machine for Tampered<M> {
    type Command = M::Command;
    type Event = M::Event;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<M::Event>) {
        let (from, payload) = match input {
            Input::Datagram { from, payload } => (Source::Socket(from), payload),
            Input::Message { conn, payload } => (Source::Stream(conn), payload),
            _ => {
                if let Input::Closed { conn, .. } = input {
                    self.heard.retain(|(from, _)| *from != Source::Stream(conn));
                }
                return self.machine.handle(now, input, out);
            }
        };
        self.heard.truncate(REMEMBERED - 1);
        self.heard.push_front((from, payload.into()));
        match self.ambush.take() {
            Some((0, edit)) => self.forge(now, 0, &edit, out),
            waiting => {
                self.ambush = waiting.map(|(skip, edit)| (skip - 1, edit));
                self.deliver(now, from, payload, out);
            }
        }
    }

    fn command(&mut self, now: Time, command: M::Command, out: &mut Outbox<M::Event>) {
        self.machine.command(now, command, out);
    }

    fn deadline(&self) -> Option<Time> {
        self.machine.deadline()
    }
}
