//! One engine on a recorder, around a machine that a closure stands for.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::engine::{
    CloseReason, ConnId, Engine, EngineConfig, Framing, Input, Machine, Outbox, Service, Time,
};
use oudler_proto::sim::{Probe, Recorder};

pub type Out<'a> = Outbox<'a, Infallible>;

/// Notes its input, then reacts.
pub struct Script {
    pub heard: Probe,
    pub drained: usize,
    pub deadline: Option<Time>,
    react: fn(Input<'_>, &mut Out<'_>),
}

impl Machine for Script {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.heard.handle(now, input, out);
        self.drained += usize::from(matches!(input, Input::Drained { .. }));
        (self.react)(input, out);
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Out<'_>) {}

    fn deadline(&self) -> Option<Time> {
        self.deadline
    }
}

pub fn silent(_: Input<'_>, _: &mut Out<'_>) {}

pub fn echo(input: Input<'_>, out: &mut Out<'_>) {
    match input {
        Input::Message { conn, payload } => out.send(conn, payload),
        Input::Datagram { from, payload } => out.send_to(from, payload),
        _ => {}
    }
}

pub struct Rig {
    pub engine: Engine<Script>,
    pub wire: Recorder,
    pub now: Time,
}

impl Rig {
    pub fn new(react: fn(Input<'_>, &mut Out<'_>)) -> Rig {
        Rig::with_config(react, EngineConfig::default())
    }

    pub fn with_config(react: fn(Input<'_>, &mut Out<'_>), config: EngineConfig) -> Rig {
        let script = Script { heard: Probe::default(), drained: 0, deadline: None, react };
        Rig {
            engine: Engine::with_config(script, config),
            wire: Recorder::default(),
            now: Time::ZERO,
        }
    }

    pub fn accept(&mut self, framing: Framing) -> ConnId {
        self.engine.accept(self.now, Service::MAIN, addr("127.0.0.1:5000"), framing).unwrap()
    }

    /// Delivers bytes, and ends the turn.
    pub fn receive(&mut self, conn: ConnId, bytes: impl AsRef<[u8]>) {
        self.engine.receive(self.now, conn, bytes.as_ref());
        self.settle();
    }

    /// Acts as the machine, and ends the turn.
    pub fn act<R>(&mut self, act: impl FnOnce(&mut Out<'_>) -> R) -> R {
        let result = self.engine.with(self.now, |_, _, out| act(out));
        self.settle();
        result
    }

    /// Lets a connection take `bytes` more.
    pub fn open_window(&mut self, conn: ConnId, bytes: usize) {
        self.wire.set_window(conn, bytes);
        self.engine.writable(conn);
        self.settle();
    }

    pub fn wait(&mut self, span: Duration) -> Option<Time> {
        self.now += span;
        self.settle()
    }

    pub fn settle(&mut self) -> Option<Time> {
        self.wire.settle(self.now, &mut self.engine, drop)
    }

    pub fn heard(&self) -> &Probe {
        &self.engine.machine().heard
    }

    pub fn close_reasons(&self) -> Vec<CloseReason> {
        self.heard().closed.iter().map(|&(_, why)| why).collect()
    }
}

pub fn addr(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}
