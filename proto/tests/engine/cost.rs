//! What a turn costs.

use std::cell::Cell;
use std::convert::Infallible;

use oudler_proto::engine::{
    ConnId, EncodeWith, Engine, Framing, Input, Machine, Outbox, Service, Time,
};
use oudler_proto::sim::Recorder;

use crate::rig::{Rig, addr, echo, silent};

#[test]
fn a_connection_gets_one_write_a_turn_and_an_idle_one_none() {
    let mut rig = Rig::new(echo);
    let [busy, _idle] = [(); 2].map(|()| rig.accept(Framing::Lines));
    rig.receive(busy, "line\n".repeat(100));
    assert_eq!((rig.wire.writes, rig.wire.written(busy).len()), (1, 500));
}

#[test]
fn a_broadcast_is_encoded_once() {
    let mut rig = Rig::new(silent);
    let framings = [Framing::Lines, Framing::LengthPrefixed].repeat(50);
    let conns: Vec<_> = framings.into_iter().map(|framing| rig.accept(framing)).collect();
    let encodings = Cell::new(0);
    let message = EncodeWith(|buf| {
        encodings.set(encodings.get() + 1);
        buf.push(b'x');
    });
    rig.act(|out| out.broadcast(conns, message));
    assert_eq!((encodings.get(), rig.wire.writes), (1, 100));
}

#[derive(Default)]
struct Relay(Vec<ConnId>);

impl Machine for Relay {
    type Command = Infallible;
    type Event = usize;

    fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, usize>) {
        match input {
            Input::Opened { conn, .. } => self.0.push(conn),
            Input::Message { payload, .. } => {
                out.broadcast(self.0.iter().copied(), payload);
                out.emit(payload.len());
            }
            Input::Datagram { from, payload } => out.send_to(from, payload),
            _ => {}
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, usize>) {}
}

#[test]
fn a_warm_engine_allocates_nothing_even_with_cut_reads_and_short_writes() {
    let (mut engine, mut wire) = (Engine::new(Relay::default()), Recorder::default());
    let (now, peer) = (Time::ZERO, addr("127.0.0.1:1"));
    let conns = [(); 8].map(|()| engine.accept(now, Service::MAIN, peer, Framing::Lines).unwrap());
    let mut round = || {
        wire.clear();
        wire.set_window(conns[0], 3);
        for piece in [&b"hel"[..], b"lo\nwor", b"ld\n"] {
            conns.iter().for_each(|&conn| engine.receive(now, conn, piece));
            engine.datagram(now, Service::MAIN, peer, piece);
            wire.settle(now, &mut engine, drop);
        }
        wire.set_window(conns[0], usize::MAX);
        engine.writable(conns[0]);
        wire.settle(now, &mut engine, drop);
        assert_eq!(wire.written(conns[0]).len(), 8 * 12);
    };
    (0..100).for_each(|_| round());
    assert_eq!(allocation_counter::measure(|| (0..500).for_each(|_| round())).count_total, 0);
}
