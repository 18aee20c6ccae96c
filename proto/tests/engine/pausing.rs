//! A machine that holds a connection's input back.

use oudler_proto::engine::{CloseReason, Framing, Input, Time};

use crate::rig::{Out, Rig, seconds, silent};

fn one_at_a_time(input: Input<'_>, out: &mut Out<'_>) {
    if let Input::Message { conn, .. } = input {
        out.pause_input(conn);
    }
}

#[test]
fn later_messages_and_the_end_of_input_wait_until_it_resumes() {
    let mut rig = Rig::new(one_at_a_time);
    let conn = rig.accept(Framing::Lines);
    rig.receive(conn, "one\ntwo\n");
    assert!(!rig.engine.wants_input(conn));
    rig.engine.with(rig.now, |_, _, out| out.resume_input(conn));
    rig.engine.end_of_input(rig.now, conn);
    assert_eq!(rig.heard().messages, [b"one"]);

    rig.settle();
    assert_eq!(rig.heard().messages, [b"one", b"two"]);
    assert_eq!(rig.close_reasons(), []);
    rig.act(|out| {
        out.send(conn, "late");
        out.resume_input(conn);
    });
    assert_eq!(rig.close_reasons(), [CloseReason::PeerClosed]);
    assert_eq!(rig.wire.written(conn), b"late\n");
}

#[test]
fn a_paused_peer_cannot_fill_memory() {
    let mut rig = Rig::new(one_at_a_time);
    let conn = rig.accept(Framing::Lines);
    (0..3).for_each(|_| rig.receive(conn, "a\n".repeat(400_000)));
    assert_eq!(rig.close_reasons(), [CloseReason::Overflow]);
}

#[test]
fn a_message_is_incomplete_from_its_first_bytes() {
    let mut rig = Rig::new(silent);
    let conn = rig.accept(Framing::Lines);
    for (bytes, since) in [("o", Some(1)), ("n", Some(1)), ("e\ntw", Some(3)), ("o\n", None)] {
        rig.wait(seconds(1));
        rig.receive(conn, bytes);
        let since = since.map(|count| Time::from(seconds(count)));
        assert_eq!(rig.act(|out| out.incomplete_since(conn)), since);
    }
}
