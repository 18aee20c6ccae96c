//! Frames from another implementation, and our own client.

use std::io::Cursor;
use std::time::Duration;

use oudler_proto::engine::{
    CloseReason, ConnId, Endpoint, Engine, Framing, Payload, Seed, Service,
};
use oudler_proto::sim::{Probe, World};
use oudler_proto::web::{self, Config};
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tungstenite::protocol::frame::{CloseFrame, Frame};
use tungstenite::protocol::{Message, Role, WebSocket};

use crate::site::{Rig, Site, upgrade};

fn open(path: &str) -> (Rig, ConnId) {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect("192.0.2.1");
    assert!(rig.ask(conn, &upgrade(path, "")).starts_with("HTTP/1.1 101"));
    (rig, conn)
}

fn masked(frames: impl IntoIterator<Item = Frame>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut frame in frames {
        frame.header_mut().mask = Some([1, 2, 3, 4]);
        frame.format(&mut bytes).unwrap();
    }
    bytes
}

fn data(kind: Data, bytes: &[u8], is_final: bool) -> Frame {
    Frame::message(bytes.to_vec(), OpCode::Data(kind), is_final)
}

fn messages(bytes: Vec<u8>) -> Vec<Message> {
    let mut socket = WebSocket::from_partially_read(Cursor::new(vec![]), bytes, Role::Client, None);
    std::iter::from_fn(|| socket.read().ok()).collect()
}

fn closing(code: CloseCode) -> Message {
    Message::Close(Some(CloseFrame { code, reason: "".into() }))
}

#[test]
fn fragments_pings_and_a_close_work_however_the_stream_is_cut() {
    let stream = masked([
        data(Data::Text, b"caf\xc3", false),
        Frame::ping(&b"there?"[..]),
        data(Data::Continue, b"", false),
        data(Data::Continue, b"\xa9\r\n", true),
        Frame::pong(&b""[..]),
        data(Data::Text, &[b'x'; 200], true),
        Frame::close(None),
    ]);
    for size in 1..=stream.len() {
        let (mut rig, conn) = open("/text");
        let output = stream.chunks(size).flat_map(|piece| rig.exchange(conn, piece)).collect();
        let expected = [
            Message::Pong(b"there?"[..].into()),
            Message::text("café"),
            Message::text("x".repeat(200)),
            closing(CloseCode::Normal),
        ];
        assert_eq!(messages(output), expected);
        assert_eq!(rig.wire.finished, [conn]);
    }
}

#[test]
fn binary_messages_of_each_length_form_pass_whole() {
    let (mut rig, conn) = open("/");
    for len in [0, 125, 126, 65_535, 65_536] {
        let payload: Vec<u8> = (0..len).map(|index| index as u8).collect();
        let output = rig.exchange(conn, masked([data(Data::Binary, &payload, true)]));
        assert_eq!(messages(output), [Message::binary(payload)]);
    }
}

#[test]
fn text_out_is_always_utf8() {
    let (mut rig, conn) = open("/text");
    let output = rig.exchange(conn, masked([data(Data::Binary, b"a\xff", true)]));
    assert_eq!(messages(output), [Message::text("a\u{fffd}")]);
}

#[test]
fn a_broken_or_oversized_frame_gets_a_close_that_says_so() {
    let half = [0; 40_000];
    let cases = [
        (b"\x81\x01a".to_vec(), CloseCode::Protocol),
        (b"\xc1\x80\0\0\0\0".to_vec(), CloseCode::Protocol),
        (b"\x83\x80\0\0\0\0".to_vec(), CloseCode::Protocol),
        (b"\x09\x80\0\0\0\0".to_vec(), CloseCode::Protocol),
        (masked([Frame::ping(vec![0; 126])]), CloseCode::Protocol),
        (masked([data(Data::Continue, b"a", true)]), CloseCode::Protocol),
        (masked([false, true].map(|last| data(Data::Text, b"a", last))), CloseCode::Protocol),
        (masked([data(Data::Text, b"\xff", true)]), CloseCode::Protocol),
        ([&b"\x82\xff"[..], &[0xff; 12]].concat(), CloseCode::Size),
        (masked([Data::Binary, Data::Continue].map(|it| data(it, &half, false))), CloseCode::Size),
    ];
    for (stream, code) in cases {
        let (mut rig, conn) = open("/text");
        assert_eq!(messages(rig.exchange(conn, stream)), [closing(code)]);
    }
}

#[test]
fn our_client_dials_a_websocket_and_hears_of_a_wrong_path() {
    let mut world = World::new(1);
    let site = world.add("192.0.2.1".parse().unwrap(), Site::engine(Config::default()));
    let addr = world.listen(site, 80, Service::MAIN, web::FRAMING);
    let client = world.add("192.0.2.2".parse().unwrap(), Engine::new(Probe::default()));
    let [right, wrong] = ["ws://site/text", "ws://site/other"].map(|url| {
        let endpoint = Endpoint::websocket(addr, url, Payload::Text, Seed::from_number(2)).unwrap();
        world.with(client, |_, _, out| out.dial(&endpoint))
    });
    world.run_for(Duration::from_secs(1));
    world.with(client, |_, _, out| ["one", "two"].map(|line| out.send(right, line)));
    world.run_for(Duration::from_secs(60));
    assert_eq!(world.machine(client).messages, [b"one", b"two"]);
    assert_eq!(world.machine(client).closed, [(wrong, CloseReason::Rejected)]);
}

#[test]
fn an_overlong_answer_to_our_handshake_is_malformed_even_if_it_arrives_whole() {
    let mut world = World::new(1);
    let [server, client] =
        [1, 2].map(|last| world.add([10, 0, 0, last].into(), Engine::new(Probe::default())));
    let addr = world.listen(server, web::PORT, Service::MAIN, Framing::Raw);
    let endpoint = Endpoint::websocket(addr, "ws://h/", Payload::Text, Seed::from_number(1));
    let dialled = world.with(client, |_, _, out| out.dial(&endpoint.unwrap()));
    world.run_for(Duration::from_secs(1));
    let answer = format!("HTTP/1.1 101 OK\r\nX: {}\r\n\r\n", "x".repeat(9_000));
    world.with(server, |probe, _, out| out.send(probe.opened[0], answer.as_str()));
    world.run_for(Duration::from_secs(1));
    assert_eq!(world.machine(client).closed, [(dialled, CloseReason::Malformed)]);
}
