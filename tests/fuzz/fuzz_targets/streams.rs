//! Each framing, on both sides, and the web port: however a stream is cut, it means the same.

#![no_main]

use std::convert::Infallible;
use std::net::SocketAddr;

use arbitrary::Arbitrary;
use oudler_fuzz::{Edit, Text};
use oudler_proto::engine::*;
use oudler_proto::sim::Recorder;
use oudler_proto::web::{self, Answer, Asset, Response, Upgrade};

const UPGRADE: &[u8] = b"GET /text HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\n\
    Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b"\r\n", b"\n", b"GET ", b"HEAD ", b"POST ", b"/", b"/text", b"/binary", b"?", b" HTTP/1.1\r\n",
    b" HTTP/1.0\r\n", b"Host: ", b"Origin: ", b"http://", b"h", b"Connection: ", b"close", b", ",
    b"Content-Length: ", b"Transfer-Encoding: ", b"If-None-Match: ", b"W/\"", b"X-Forwarded-For: ",
    b"127.0.0.1", b"10.0.0.1:80", b"[::1]", b"/24", b"ws://", b"GET / HTTP/1.1\r\n", UPGRADE,
    b"\x81\x82\0\0\0\0hi", b"\x01\x81\x01\0\0\0\xc2", b"\x80\x81\0\0\0\0\xa9", b"\x89\x80\0\0\0\0",
    b"\x88\x80\0\0\0\0", b"\x82\xfe\0\x7e\0\0\0\0", b"\x82\xff\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\x81\x02hi", b"\x02\x01a", b"\x80\x00", b"\x89\x01p", b"\x02\0hi",
];

const ECHO: Service = Service(1);
const PEER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 1);

#[derive(Arbitrary, Debug)]
struct Case {
    side: Side,
    cuts: Vec<u8>,
    stream: Text,
}

#[derive(Arbitrary, Debug)]
enum Side {
    Lines,
    LengthPrefixed,
    Web,
    /// The web port, after an edited handshake.
    Upgraded(Edit),
    /// A WebSocket's client, after an edited answer to its handshake.
    Dialled(Edit),
    /// No stream: the text is what an operator types.
    Typed,
}

/// The web port, and a service that echoes.
struct Site {
    web: Child<web::Server>,
    heard: Vec<Result<Vec<u8>, CloseReason>>,
}

impl Machine for Site {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
        let queries: Vec<_> = self.web.handle(now, input, out).collect();
        for web::Query { conn, query, .. } in queries {
            self.web.command(now, Answer { conn, response: Response::json(query.into()) }, out);
        }
        match input {
            Input::Message { conn, payload } if out.service() == ECHO => {
                assert!(payload.len() <= 300, "a message is past the limit");
                self.heard.push(Ok(payload.into()));
                out.send(conn, payload);
            }
            Input::Closed { why, .. } if out.service() == ECHO => self.heard.push(Err(why)),
            _ => {}
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}

    fn deadline(&self) -> Option<Time> {
        self.web.deadline()
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let stream = case.stream.spell(WORDS);
    if let Side::Typed = case.side {
        let text = String::from_utf8_lossy(&stream);
        _ = (text.parse::<Trust>(), dial(&text));
        return assert!(!Printable(&stream).to_string().contains(char::is_control));
    }
    let (whole, cut) = (run(&case.side, &stream, &[]), run(&case.side, &stream, &case.cuts));
    // A head that is both too long and malformed is refused for whichever shows first.
    let [whole_status, cut_status] = [&whole.1, &cut.1].map(|it| it.ends_with(b"too long\n"));
    assert_eq!(whole.0, cut.0);
    assert!(whole.1 == cut.1 || whole_status != cut_status, "{}", whole.1.escape_ascii());
});

/// What the echoing service heard, and all that was written.
fn run(side: &Side, stream: &[u8], cuts: &[u8]) -> (Vec<Result<Vec<u8>, CloseReason>>, Vec<u8>) {
    let (mut engine, mut wire, mut now) = (site(), Recorder::default(), Time::ZERO);
    let mut accept = |service, framing| engine.accept(now, service, PEER, framing).unwrap();
    let (conn, opening) = match side {
        Side::Lines | Side::Typed => (accept(ECHO, Framing::Lines), Vec::new()),
        Side::LengthPrefixed => (accept(ECHO, Framing::LengthPrefixed), Vec::new()),
        Side::Web => (accept(Service::MAIN, web::FRAMING), Vec::new()),
        Side::Upgraded(edit) => (accept(Service::MAIN, web::FRAMING), edit.apply(UPGRADE, WORDS)),
        Side::Dialled(edit) => {
            let server = dial("ws://h/text").unwrap();
            let conn =
                engine.with(now, |_, _, out| out.scoped(ECHO, &mut Vec::<()>::new()).dial(&server));
            wire.settle(now, &mut engine, drop);
            engine.connected(now, conn);
            wire.settle(now, &mut engine, drop);
            (conn, edit.apply(&run(&Side::Web, &wire.take(conn), &[]).1, WORDS))
        }
    };
    let bytes = [&opening, stream].concat();
    let (mut rest, mut cuts) = (&bytes[..], cuts.iter().cycle());
    while !rest.is_empty() {
        let size = cuts.next().map_or(rest.len(), |&cut| usize::from(cut) + 1);
        engine.receive(now, conn, rest.split_off(..size.min(rest.len())).unwrap());
        // A request may have to wait for its address's rate.
        while let Some(deadline) = wire.settle(now, &mut engine, drop)
            && !engine.wants_input(conn)
        {
            now = deadline;
        }
    }
    engine.end_of_input(now, conn);
    wire.settle(now, &mut engine, drop);
    assert_eq!(wire.closed, [conn], "a connection outlives its stream");
    (engine.into_machine().heard, wire.take(conn))
}

fn dial(url: &str) -> Result<Endpoint, BadUrl> {
    Endpoint::websocket(PEER, url, Payload::Text, Seed::from_number(1))
}

fn site() -> Engine<Site> {
    let upgrade = |path, payload| Upgrade { path, service: ECHO, payload };
    let web = web::Server::new(web::Config {
        assets: vec![Asset { path: "/", content_type: "text/plain", body: b"home" }],
        upgrades: vec![upgrade("/text", Payload::Text), upgrade("/binary", Payload::Binary)],
        requests: Rate::new(3, 1),
        max_request: 600,
        ..web::Config::default()
    });
    let limits = Limits { max_message: 300, high_water: 100, ..Limits::default() };
    let site = Site { web: Child::serving(Service::MAIN, web), heard: Vec::new() };
    Engine::with_config(site, EngineConfig { limits, ..EngineConfig::default() })
}
