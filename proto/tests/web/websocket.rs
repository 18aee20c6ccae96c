//! Frames from another implementation, and our own client.

use std::io::Cursor;
use std::time::Duration;

use oudler_proto::engine::{
    CloseReason, ConnId, Endpoint, Engine, Framing, Payload, Seed, Service,
};
use oudler_proto::sim::{Probe, World};
use oudler_proto::web::{self, Config};
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};
use tungstenite::protocol::frame::{CloseFrame, Frame, FrameHeader};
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
        (b"\x82\xfe\0\x01\0\0\0\0a".to_vec(), CloseCode::Protocol),
        ([&b"\x82\xff"[..], &[0xff; 12]].concat(), CloseCode::Protocol),
        ([&b"\x82\xff\x7f"[..], &[0xff; 11]].concat(), CloseCode::Size),
        (masked([Data::Binary, Data::Continue].map(|it| data(it, &half, false))), CloseCode::Size),
    ];
    for (stream, code) in cases {
        let (mut rig, conn) = open("/text");
        assert_eq!(messages(rig.exchange(conn, stream)), [closing(code)]);
    }
}

#[test]
fn text_that_is_not_utf8_gets_1007() {
    let whole = masked([data(Data::Text, b"\xff", true)]);
    let cut_short = masked([data(Data::Text, b"a", false), data(Data::Continue, b"\xc3", true)]);
    for stream in [whole, cut_short] {
        let (mut rig, conn) = open("/text");
        assert_eq!(messages(rig.exchange(conn, stream)), [closing(CloseCode::Invalid)]);
    }
}

#[test]
fn a_close_is_echoed_unless_it_is_malformed() {
    let with_code = |code: u16, reason: &[u8]| [&code.to_be_bytes(), reason].concat();
    let sound = [1000, 1001, 1003, 1007, 1014, 3000, 4999];
    let forbidden = [0, 999, 1004, 1005, 1006, 1015, 1016, 2999, 5000];
    let cases = (sound.map(|code| (with_code(code, "adiós".as_bytes()), code)).into_iter())
        .chain(forbidden.map(|code| (with_code(code, b""), 1002)))
        .chain([(vec![], 1000), (vec![3], 1002), (with_code(1000, b"\xff"), 1007)]);
    for (payload, code) in cases {
        let (mut rig, conn) = open("/text");
        let header = FrameHeader { opcode: OpCode::Control(Control::Close), ..Default::default() };
        let answer = rig.exchange(conn, masked([Frame::from_payload(header, payload.into())]));
        assert_eq!(answer, [&b"\x88\x02"[..], &code.to_be_bytes()].concat(), "{code}");
    }
}

#[test]
fn a_wrong_version_is_told_the_right_one() {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect("192.0.2.1");
    let answer = rig.ask(conn, &upgrade("/text", "").replace("Version: 13", "Version: 8"));
    assert!(answer.contains("\r\nSec-WebSocket-Version: 13\r\n"), "{answer}");
    assert!(answer.starts_with("HTTP/1.1 426") && answer.contains("\r\nUpgrade: websocket\r\n"));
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
fn our_client_checks_the_answer_to_its_handshake() {
    let switch = "101 OK\r\nUpgrade: WebSocket\r\nConnection: keep-alive, upgrade";
    let cases = [
        (switch.into(), None),
        ("101 OK\r\nConnection: upgrade".into(), Some(CloseReason::Rejected)),
        ("101 OK\r\nUpgrade: websocket".into(), Some(CloseReason::Rejected)),
        (format!("{switch}\r\nSec-WebSocket-Extensions: x"), Some(CloseReason::Rejected)),
        (format!("{switch}\r\nSec-WebSocket-Protocol: x"), Some(CloseReason::Rejected)),
        (format!("{switch}\r\nX: {}", "x".repeat(9_000)), Some(CloseReason::Malformed)),
        ("429 Too Many Requests".into(), Some(CloseReason::Unreachable)),
        ("502 Bad Gateway".into(), Some(CloseReason::Unreachable)),
    ];
    for (head, why) in cases {
        let mut world = World::new(1);
        let [server, client] =
            [1, 2].map(|last| world.add([10, 0, 0, last].into(), Engine::new(Probe::default())));
        let addr = world.listen(server, web::PORT, Service::MAIN, Framing::Http);
        let endpoint = Endpoint::websocket(addr, "ws://h/", Payload::Text, Seed::from_number(1));
        world.with(client, |_, _, out| out.dial(&endpoint.unwrap()));
        world.run_for(Duration::from_secs(1));
        let request = str::from_utf8(&world.machine(server).messages[0]).unwrap();
        let key = request.lines().find_map(|line| line.strip_prefix("Sec-WebSocket-Key: "));
        let proof = derive_accept_key(key.unwrap().as_bytes());
        let answer = format!("HTTP/1.1 {head}\r\nSec-WebSocket-Accept: {proof}\r\n\r\n");
        world.with(server, |probe, _, out| out.send(probe.opened[0], answer.as_str()));
        world.run_for(Duration::from_secs(1));
        assert_eq!(world.machine(client).closed.first().map(|&(_, why)| why), why, "{head}");
    }
}
