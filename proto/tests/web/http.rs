//! Pages, refusals, origins and proxies.

use std::net::IpAddr;
use std::time::Duration;

use oudler_proto::engine::{ConnectionCaps, Engine, Rate, Service, Time};
use oudler_proto::sim::Recorder;
use oudler_proto::web::{Config, FRAMING, Server};

use crate::site::{Rig, get, statuses, upgrade};

const STRANGER: &str = "192.0.2.1";
const PROXY: &str = "127.0.0.1";

#[test]
fn one_connection_gets_pages_and_answers_in_order() {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect(STRANGER);
    let requests = [get("/?x", ""), get("/query?a=1", ""), get("/missing", "")].concat();
    let answers: String = requests.chars().map(|c| rig.ask(conn, &c.to_string())).collect();
    let answers: Vec<_> = answers.split("HTTP/1.1 ").skip(1).collect();
    assert!(answers[0].starts_with("200") && answers[0].ends_with("\r\n\r\n<p>home"));
    assert!(answers[0].contains("Content-Security-Policy: default-src 'none'; script-src 'self';"));
    assert!(answers[1].ends_with("\r\n\r\na=1"));
    assert!(answers[2].starts_with("404"));
    assert_eq!(rig.wire.finished, []);
}

#[test]
fn pipelined_requests_are_all_answered_in_order() {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect(STRANGER);
    let paths = ["/query?one", "/", "/missing", "/query?two"];
    let answers = rig.ask(conn, &paths.map(|path| get(path, "")).concat());
    assert_eq!(statuses(answers.as_bytes()), [200, 200, 404, 200]);
    assert!(answers.contains("\r\n\r\noneHTTP") && answers.ends_with("two"));
    assert_eq!(rig.wire.finished, []);
}

#[test]
fn a_head_request_and_a_cached_page_get_no_body() {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect(STRANGER);
    let head = rig.ask(conn, "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n");
    assert!(head.contains("Content-Length: 7\r\n") && head.ends_with("\r\n\r\n"));
    let tag = head.lines().find_map(|line| line.strip_prefix("ETag: ")).unwrap();
    let cached = rig.ask(conn, &get("/", &format!("if-none-match: W/{tag}\r\n")));
    assert!(cached.starts_with("HTTP/1.1 304") && cached.ends_with("\r\n\r\n"));
    assert_eq!(rig.status(STRANGER, &get("/", "If-None-Match: \"0\"\r\n")), 200);
}

#[test]
fn a_bad_request_is_refused_at_once_and_its_connection_closed() {
    let cases = [
        ("NICK ann\n".into(), 400),
        ("\x16\x03\x01\x02".into(), 400),
        ("POST / HTTP/1.1\r\nHost: a\r\n\r\n".into(), 405),
        (get("/", "Content-Length: 5\r\n"), 413),
        (get("/", "Transfer-Encoding: chunked\r\n"), 413),
        (get("/", &"A: b\r\n".repeat(100)), 431),
        (format!("GET /{}", "a".repeat(17_000)), 414),
        (get("/", &format!("A: {}\r\n", "b".repeat(17_000))), 431),
        (upgrade("/nowhere", ""), 404),
        (get("/text", "Upgrade: websocket\r\n"), 400),
    ];
    for (request, status) in cases {
        let mut rig = Rig::new(Config::default());
        assert_eq!((rig.status(STRANGER, &request), rig.wire.finished.len()), (status, 1));
    }
}

#[test]
fn a_request_that_trickles_or_that_nobody_answers_times_out() {
    for (start, status) in [("GET /".into(), 408), (get("/unanswered", ""), 503)] {
        let mut rig = Rig::new(Config::default());
        let conn = rig.connect(STRANGER);
        assert_eq!(rig.ask(conn, &start), "");
        rig.now += Duration::from_secs(9);
        assert_eq!(rig.ask(conn, "G"), "");
        rig.now += Duration::from_secs(1);
        assert_eq!(statuses(&rig.exchange(conn, "")), [status]);
    }
}

#[test]
fn only_its_own_pages_and_allowed_ones_may_upgrade() {
    let allowed_origins = vec!["https://Friend.example/".into()];
    let mut rig = Rig::new(Config { allowed_origins, ..Config::default() });
    let cases = [
        ("http://game.example:4243", 101),
        ("https://GAME.example:4243", 101),
        ("https://friend.example", 101),
        ("http://friend.example", 403),
        ("http://game.example", 403),
        ("http://game.example:4243.evil.example", 403),
        ("null", 403),
        ("", 403),
    ];
    for (origin, status) in cases {
        let request = upgrade("/text", &format!("Origin: {origin}\r\n"));
        assert_eq!(rig.status(STRANGER, &request), status, "{origin}");
    }
    assert_eq!(rig.status(STRANGER, &upgrade("/text", "")), 101);
}

#[test]
fn only_an_allowed_page_may_read_an_answer() {
    let allowed_origins = vec!["https://friend.example".into()];
    let mut rig = Rig::new(Config { allowed_origins, ..Config::default() });
    let conn = rig.connect(STRANGER);
    let mut may_read = |origin| {
        let answer = rig.ask(conn, &get("/query", &format!("Origin: {origin}\r\n")));
        answer.contains("Access-Control-Allow-Origin")
    };
    assert!(may_read("https://friend.example") && !may_read("https://evil.example"));
}

#[test]
fn only_a_proxy_is_believed_about_who_is_asking() {
    let mut rig = Rig::new(Config::default());
    let forwarded = upgrade("/text", "X-Forwarded-For: 127.0.0.1, 203.0.113.5\r\n");
    assert_eq!([PROXY, STRANGER].map(|ip| rig.status(ip, &forwarded)), [101; 2]);
    let expected = ["203.0.113.5", STRANGER].map(|ip| ip.parse::<IpAddr>().unwrap());
    assert_eq!(rig.engine.machine().guests, expected);
    assert_eq!(rig.status(PROXY, &get("/", "X-Forwarded-For: unknown\r\n")), 400);
}

#[test]
fn the_rate_limit_falls_on_the_client_behind_a_proxy() {
    let mut rig = Rig::new(Config { requests: Rate::new(2, 1), ..Config::default() });
    let from = |ip: &str| get("/", &format!("X-Forwarded-For: {ip}\r\n"));
    let conns = ["203.0.113.5", "203.0.113.5", "203.0.113.5", "203.0.113.6"].map(|ip| {
        let conn = rig.connect(PROXY);
        (conn, !rig.ask(conn, &from(ip)).is_empty())
    });
    assert_eq!(conns.map(|(_, is_answered)| is_answered), [true, true, false, true]);
    rig.wait(Duration::from_secs(1));
    assert_eq!(statuses(rig.wire.written(conns[2].0)), [200]);
}

#[test]
fn one_address_cannot_take_all_the_connections() {
    let connections = ConnectionCaps { per_address: 1, ..Default::default() };
    let mut rig = Rig::new(Config { connections, ..Config::default() });
    let clients = [STRANGER, STRANGER, "192.0.2.2", PROXY, PROXY];
    assert_eq!(clients.map(|ip| rig.status(ip, &get("/", ""))), [200, 503, 200, 200, 200]);
}

#[test]
fn the_parent_is_asked_one_query_a_turn_and_none_of_those_who_left() {
    let (mut engine, now) = (Engine::new(Server::new(Config::default())), Time::ZERO);
    let conns = [1, 2, 3].map(|port| {
        let peer = ([127, 0, 0, 1], port).into();
        let conn = engine.accept(now, Service::MAIN, peer, FRAMING).unwrap();
        engine.receive(now, conn, get("/list", "").as_bytes());
        conn
    });
    engine.broken(now, conns[1]);
    let turns = [(); 3].map(|()| {
        let _ = engine.flush(now, &mut Recorder::default());
        std::iter::from_fn(|| engine.next_event()).map(|query| query.conn).collect::<Vec<_>>()
    });
    assert_eq!(turns, [vec![conns[0]], vec![conns[2]], vec![]]);
}
