//! Connections open, close exactly once, and never lend their name to another.

use oudler_proto::engine::{
    CloseReason, ConnectionCaps, Endpoint, EngineConfig, Framing, Input, Refusal, Service,
};

use crate::rig::{Rig, addr, echo, seconds, silent};

#[test]
fn a_close_sends_what_is_queued_then_waits_for_the_peer() {
    let mut rig = Rig::new(|input, out| {
        if let Input::Message { conn, .. } = input {
            out.send(conn, "bye");
            out.close(conn);
            out.send(conn, "too late");
        }
    });
    let conn = rig.accept(Framing::Lines);
    rig.receive(conn, "one\ntwo\n");
    assert_eq!(rig.heard().messages, [b"one"]);
    assert_eq!(rig.wire.written(conn), b"bye\n");
    assert_eq!((&rig.wire.finished[..], &rig.wire.closed[..]), (&[conn][..], &[][..]));

    rig.engine.end_of_input(rig.now, conn);
    assert_eq!(rig.settle(), None);
    assert_eq!(rig.wire.closed, [conn]);
    assert_eq!(rig.close_reasons(), [CloseReason::Local]);
}

#[test]
fn a_close_by_the_machine_is_not_counted_as_a_slow_reader() {
    let mut rig = Rig::new(silent);
    let conn = rig.accept(Framing::Lines);
    rig.act(|out| out.close_for(conn, CloseReason::Stalled));
    assert_eq!(rig.close_reasons(), [CloseReason::Stalled]);
    assert_eq!(rig.engine.stats().too_slow, 0);
}

#[test]
fn a_peer_that_never_closes_its_end_is_dropped() {
    let mut rig = Rig::new(silent);
    let conn = rig.accept(Framing::Lines);
    rig.act(|out| out.close(conn));
    rig.wait(seconds(4));
    rig.receive(conn, "still here\n");
    rig.wait(seconds(1));
    assert_eq!(rig.wire.closed, [conn]);
    assert!(rig.heard().messages.is_empty());
}

#[test]
fn a_peer_that_has_finished_sending_still_gets_its_answers() {
    let mut rig = Rig::new(echo);
    let conn = rig.accept(Framing::Lines);
    rig.wire.set_window(conn, 2);
    rig.engine.receive(rig.now, conn, b"hello\nunfinished");
    rig.engine.end_of_input(rig.now, conn);
    rig.settle();
    rig.open_window(conn, 100);
    assert_eq!(rig.wire.written(conn), b"hello\n");
    assert_eq!(rig.wire.closed, [conn]);
    assert_eq!(rig.close_reasons(), [CloseReason::PeerClosed]);
}

#[test]
fn closed_comes_once_and_a_stale_id_reaches_nobody() {
    let mut rig = Rig::new(echo);
    let old = rig.accept(Framing::Lines);
    rig.act(|out| out.close(old));
    rig.engine.broken(rig.now, old);
    rig.settle();
    let new = rig.accept(Framing::Lines);

    rig.receive(old, "ghost\n");
    rig.engine.end_of_input(rig.now, old);
    rig.engine.broken(rig.now, old);
    rig.act(|out| {
        out.send(old, "secret");
        out.close(old);
    });
    rig.receive(new, "mine\n");
    assert_eq!(rig.wire.written(new), b"mine\n");
    assert_eq!(rig.heard().closed, [(old, CloseReason::Local)]);
    assert_eq!(rig.wire.closed, [old]);
}

#[test]
fn a_dial_opens_fails_or_times_out() {
    let mut rig = Rig::new(silent);
    let server = Endpoint::tcp(addr("192.0.2.1:80"), Framing::Lines);
    let [answered, refused, ignored] = rig.act(|out| [(); 3].map(|()| out.dial(&server)));
    assert_eq!(rig.wire.dialled.len(), 3);
    rig.engine.connected(rig.now, answered);
    rig.engine.broken(rig.now, refused);
    assert_eq!(rig.wait(seconds(10)), None);
    assert_eq!(rig.heard().opened, [answered]);
    assert_eq!(rig.heard().closed, [refused, ignored].map(|conn| (conn, CloseReason::Unreachable)));
    assert_eq!(rig.wire.closed, [refused, ignored]);
}

#[test]
fn connections_are_capped_in_all_and_for_each_untrusted_sender() {
    let connections = ConnectionCaps { total: 5, per_address: 1, ..Default::default() };
    let mut rig = Rig::with_config(silent, EngineConfig { connections, ..Default::default() });
    let accept =
        |rig: &mut Rig, peer| rig.engine.accept(rig.now, Service::MAIN, addr(peer), Framing::Lines);
    let first = accept(&mut rig, "192.0.2.1:1").unwrap();
    assert_eq!(accept(&mut rig, "[::ffff:192.0.2.1]:2"), Err(Refusal::Crowded));
    accept(&mut rig, "[2001:db8::1]:1").unwrap();
    assert_eq!(accept(&mut rig, "[2001:db8::2]:1"), Err(Refusal::Crowded));
    (0..3).for_each(|_| assert!(accept(&mut rig, "127.0.0.1:1").is_ok()));
    assert_eq!(accept(&mut rig, "127.0.0.1:1"), Err(Refusal::Full));

    rig.engine.broken(rig.now, first);
    rig.settle();
    assert!(accept(&mut rig, "192.0.2.1:3").is_ok());
}

#[test]
fn a_connection_is_handed_over_with_its_unread_input() {
    let mut rig = Rig::new(|input, out| match (out.service(), input) {
        (Service::MAIN, Input::Message { conn, .. }) => {
            out.hand_over(conn, Service(1), Framing::LengthPrefixed, addr("192.0.2.9:1"));
        }
        (Service(1), Input::Opened { conn, peer }) => out.send(conn, format_args!("{peer}")),
        _ => echo(input, out),
    });
    let conn = rig.accept(Framing::Lines);
    rig.receive(conn, "switch\n\x02\0hi");
    assert_eq!(rig.wire.written(conn), b"\x0b\x00192.0.2.9:1\x02\0hi");
    assert_eq!(rig.close_reasons(), [CloseReason::HandedOver]);
}

#[test]
fn a_stop_says_goodbye_refuses_newcomers_and_ends() {
    let mut rig = Rig::new(|input, out| match input {
        Input::Stop => out.send_to(addr("192.0.2.1:1"), "quit"),
        Input::Closed { conn, why } => out.send(conn, format_args!("{why}")),
        _ => {}
    });
    let conn = rig.accept(Framing::Lines);
    rig.engine.stop(rig.now);
    let newcomer = rig.engine.accept(rig.now, Service::MAIN, addr("127.0.0.1:1"), Framing::Lines);
    assert_eq!(newcomer, Err(Refusal::Stopping));
    rig.settle();
    assert_eq!(rig.wire.written(conn), b"this side is stopping\n");
    assert_eq!(rig.wire.datagrams().len(), 1);
    assert!(!rig.engine.is_stopped());
    rig.engine.end_of_input(rig.now, conn);
    rig.settle();
    assert!(rig.engine.is_stopped());
}
