//! A peer that does not read stops being read, then is closed, and nobody else notices.

use oudler_proto::engine::{
    CloseReason, ConnId, EngineConfig, Framing, Input, Limits, Seed, Service,
};
use rand::RngExt;

use crate::rig::{Out, Rig, addr, echo, seconds, silent};

fn stalled(rig: &mut Rig) -> ConnId {
    let conn = rig.accept(Framing::Lines);
    let limits = Limits { high_water: 10, max_backlog: 100, ..Limits::default() };
    rig.act(|out| out.set_limits(conn, limits));
    rig.wire.set_window(conn, 0);
    conn
}

#[test]
fn reading_pauses_at_the_high_water_mark_and_resumes_with_nothing_lost() {
    let mut rig = Rig::new(echo);
    let conn = stalled(&mut rig);
    let input = "1111\n2222\n3333\n4444\n5555\n";
    rig.receive(conn, input);
    assert_eq!(rig.heard().messages.len(), 2);
    assert!(!rig.engine.wants_input(conn));

    rig.open_window(conn, usize::MAX);
    assert_eq!(rig.wire.written(conn), input.as_bytes());
    assert!(rig.engine.wants_input(conn));
}

#[test]
fn writes_cut_at_any_byte_keep_their_order() {
    let mut random = Seed::from_number(2).random();
    let mut rig = Rig::new(silent);
    let conns = [(); 3].map(|()| rig.accept(Framing::Lines));
    let mut expected = [(); 3].map(|()| Vec::new());
    for number in 0..3000 {
        let (first, last) = (random.random_range(0..3), random.random_range(0..3));
        rig.engine.with(rig.now, |_, _, out| {
            out.broadcast(conns.into_iter().take(last + 1).skip(first), format_args!("{number}"));
        });
        for stream in expected.iter_mut().take(last + 1).skip(first) {
            stream.extend(format!("{number}\n").bytes());
        }
        if random.random_bool(0.3) {
            rig.open_window(conns[last], random.random_range(0..40));
        }
    }
    for (conn, expected) in conns.into_iter().zip(expected) {
        rig.open_window(conn, usize::MAX);
        assert_eq!(rig.wire.written(conn), expected);
    }
}

#[test]
fn a_machine_streams_any_amount_by_filling_its_room() {
    let mut rig = Rig::new(|input, out| {
        if let Input::Message { conn, .. } | Input::Drained { conn } = input {
            while out.room(conn) > 0 && out.bytes_taken(conn) + (out.backlog(conn) as u64) < 5000 {
                out.send(conn, "123456789");
            }
        }
    });
    let conn = stalled(&mut rig);
    rig.receive(conn, "go\n");
    (0..1000).for_each(|_| rig.open_window(conn, 7));
    assert_eq!(rig.wire.written(conn), "123456789\n".repeat(500).as_bytes());
    assert_eq!(rig.close_reasons(), []);
}

#[test]
fn a_peer_that_is_behind_is_drained_once() {
    let mut rig = Rig::new(silent);
    let conn = stalled(&mut rig);
    rig.act(|out| out.send(conn, "abc"));
    rig.open_window(conn, 3);
    assert!(rig.act(|out| out.is_behind(conn)));
    assert_eq!(rig.engine.machine().drained, 0);
    rig.open_window(conn, 100);
    rig.act(|out| out.send(conn, "abc"));
    assert!(!rig.act(|out| out.is_behind(conn)));
    assert_eq!(rig.engine.machine().drained, 1);
}

#[test]
fn a_backlog_past_its_limit_closes_that_peer_alone() {
    let mut rig = Rig::new(silent);
    let conns = [stalled(&mut rig), rig.accept(Framing::Lines)];
    (0..11).for_each(|_| rig.act(|out| out.broadcast(conns, "123456789")));
    assert_eq!(rig.heard().closed, [(conns[0], CloseReason::Overflow)]);
    assert_eq!(rig.wire.closed, [conns[0]]);
    assert_eq!(rig.wire.written(conns[1]).len(), 110);
    assert_eq!(rig.engine.stats().too_slow, 1);
}

#[test]
fn a_slow_peer_stays_and_one_that_takes_nothing_is_closed() {
    let mut rig = Rig::new(silent);
    let conn = stalled(&mut rig);
    rig.act(|out| out.send(conn, "123456789"));
    for _ in 0..3 {
        rig.wait(seconds(29));
        rig.open_window(conn, 1);
    }
    rig.wait(seconds(29));
    rig.act(|out| out.send(conn, "more output is no sign of life"));
    assert_eq!(rig.close_reasons(), []);
    assert_eq!(rig.wait(seconds(1)), None);
    assert_eq!(rig.close_reasons(), [CloseReason::Stalled]);
    assert_eq!(rig.engine.stats().too_slow, 1);
}

#[test]
fn a_loop_that_reads_on_regardless_cannot_hold_input_without_bound() {
    let mut rig = Rig::new(echo);
    let conn = stalled(&mut rig);
    (0..30).for_each(|_| rig.receive(conn, "1234\n"));
    assert_eq!(rig.close_reasons(), [CloseReason::Overflow]);
}

#[test]
fn a_connection_that_is_out_of_room_once_handed_over_is_read_again() {
    let limits = Limits { high_water: 4, ..Limits::default() };
    let react = |input: Input<'_>, out: &mut Out<'_>| match (out.service(), input) {
        (Service::MAIN, Input::Message { conn, .. }) => {
            out.set_limits(conn, Limits::default());
            out.send(conn, "welcome");
            out.hand_over(conn, Service(1), Framing::Lines, addr("192.0.2.9:1"));
        }
        _ => echo(input, out),
    };
    let mut rig = Rig::with_config(react, EngineConfig { limits, ..EngineConfig::default() });
    let conn = rig.accept(Framing::Lines);
    rig.receive(conn, "switch\nhi\n");
    assert_eq!(rig.wire.written(conn), b"welcome\nhi\n");
}

#[test]
fn a_service_hears_of_no_drain_once_it_has_handed_the_connection_over() {
    let mut rig = Rig::new(|input, out| match input {
        Input::Message { conn, payload: b"switch" } => {
            out.hand_over(conn, Service(1), Framing::Lines, addr("192.0.2.9:1"));
        }
        Input::Drained { .. } => assert_eq!(out.service(), Service(1)),
        _ => echo(input, out),
    });
    let conn = stalled(&mut rig);
    rig.receive(conn, "a line past the mark\nswitch\n");
    rig.open_window(conn, 100);
    assert_eq!(rig.engine.machine().drained, 1);
}
