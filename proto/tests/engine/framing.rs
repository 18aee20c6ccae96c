//! Streams become messages, however they are cut.

use oudler_proto::engine::{Batch, CloseReason, Framing, Input, Limits, Seed};
use rand::RngExt;

use crate::rig::{Rig, echo, silent};

#[test]
fn any_cut_of_a_stream_gives_the_same_messages() {
    let mut random = Seed::from_number(1).random();
    for framing in [Framing::Lines, Framing::LengthPrefixed].repeat(100) {
        let messages: Vec<Vec<u8>> = (0..20)
            .map(|_| {
                (0..random.random_range(0..300)).map(|_| random.random_range(14..=255)).collect()
            })
            .collect();
        let frame = |message: &Vec<u8>| match framing {
            Framing::Lines => [message, &b"\n"[..]].concat(),
            _ => [&(message.len() as u16).to_le_bytes()[..], message].concat(),
        };
        let stream: Vec<u8> = messages.iter().flat_map(frame).collect();

        let mut rig = Rig::new(echo);
        let conn = rig.accept(framing);
        stream.chunks(random.random_range(1..500)).for_each(|piece| rig.receive(conn, piece));
        assert_eq!(rig.heard().messages, messages);
        assert_eq!(rig.wire.written(conn), stream);
    }
}

#[test]
fn a_line_may_end_in_crlf_cut_between_the_two() {
    let mut rig = Rig::new(echo);
    let conn = rig.accept(Framing::Lines);
    ["one\r", "\ntwo\r\n\r\n"].iter().for_each(|piece| rig.receive(conn, piece));
    assert_eq!(rig.wire.written(conn), b"one\ntwo\n\n");
}

#[test]
fn a_message_cannot_forge_a_line() {
    let mut rig = Rig::new(silent);
    let conn = rig.accept(Framing::Lines);
    rig.act(|out| out.send(conn, "hi\r\nQUIT"));
    assert_eq!(rig.wire.written(conn), b"hi  QUIT\n");
}

#[test]
fn a_message_at_the_limit_passes_and_a_longer_one_is_refused_before_it_ends() {
    let cases: [(_, &[u8], &[u8]); 2] = [
        (Framing::Lines, b"1234\r\n", b"12345"),
        (Framing::LengthPrefixed, b"\x04\x001234", b"\x05\x00"),
    ];
    for (framing, longest, start_of_longer) in cases {
        let mut rig = Rig::new(silent);
        let conn = rig.accept(framing);
        rig.act(|out| out.set_limits(conn, Limits { max_message: 4, ..Limits::default() }));
        longest.chunks(1).for_each(|byte| rig.receive(conn, byte));
        assert_eq!(rig.heard().messages, [b"1234"]);
        rig.receive(conn, start_of_longer);
        assert_eq!(rig.close_reasons(), [CloseReason::TooLong]);
    }
}

#[test]
fn the_sender_of_a_long_line_can_be_told_why_it_is_closed() {
    let mut rig = Rig::new(|input, out| {
        if let Input::Closed { conn, why } = input {
            out.send(conn, format_args!("ERROR {why}"));
        }
    });
    let conn = rig.accept(Framing::Lines);
    rig.receive(conn, [b'x'; 70_000]);
    assert_eq!(rig.wire.written(conn), b"ERROR a message was too long\n");
    assert_eq!(rig.wire.finished, [conn]);
}

#[test]
fn a_message_too_long_for_one_framing_closes_only_its_connections() {
    let mut rig = Rig::new(silent);
    let conns = [rig.accept(Framing::LengthPrefixed), rig.accept(Framing::Lines)];
    rig.act(|out| out.broadcast(conns, [b'x'; 65_536]));
    assert_eq!(rig.heard().closed, [(conns[0], CloseReason::TooLong)]);
    assert_eq!(conns.map(|conn| rig.wire.written(conn).len()), [0, 65_537]);
}

#[test]
fn a_batch_reaches_each_framing_in_any_run_and_over_several_turns() {
    let mut rig = Rig::new(silent);
    let (lines, packets) = (rig.accept(Framing::Lines), rig.accept(Framing::LengthPrefixed));
    let mut batch = Batch::default();
    for message in ["a", "bb", "c"] {
        batch.push(message);
    }
    rig.act(|out| {
        out.send_batch(lines, &mut batch, ..);
        out.send_batch(packets, &mut batch, 1..);
    });
    rig.act(|out| {
        out.send(lines, "-");
        out.send_batch(lines, &mut batch, ..=1);
        batch.push("d");
        out.send_batch(lines, &mut batch, 3..);
    });
    assert_eq!(rig.wire.written(lines), b"a\nbb\nc\n-\na\nbb\nd\n");
    assert_eq!(rig.wire.written(packets), b"\x02\x00bb\x01\x00c");
}
