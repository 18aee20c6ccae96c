//! What RFC 9110 and RFC 9112 ask of a server.

use std::time::Duration;

use oudler_proto::web::Config;

use crate::site::{Rig, get, upgrade};

const STRANGER: &str = "192.0.2.1";

fn answer(request: &str) -> String {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect(STRANGER);
    rig.ask(conn, request)
}

#[track_caller]
fn assert_status(request: &str, status: u16) {
    assert_eq!(Rig::new(Config::default()).status(STRANGER, request), status, "{request}");
}

#[test]
fn a_target_in_absolute_form_is_served() {
    assert!(answer(&get("http://game.example/query?a=/b", "")).ends_with("\r\n\r\na=/b"));
    for target in ["http://game.example/", "HTTPS://game.example:8443", "http://[::1]?a=/b"] {
        assert!(answer(&get(target, "")).ends_with("<p>home"), "{target}");
    }
    for target in ["query", "*", "ftp://a/", "http:///", "http://ann@a/", "http://a:b/"] {
        assert_status(&get(target, ""), 400);
    }
}

#[test]
fn the_host_of_an_absolute_target_wins_over_the_header() {
    let from = |origin| upgrade("http://other.example/text", &format!("Origin: {origin}\r\n"));
    assert_status(&from("http://other.example"), 101);
    assert_status(&from("http://game.example:4243"), 403);
}

#[test]
fn a_request_names_one_sound_host() {
    let with = |headers| format!("GET / HTTP/1.1\r\n{headers}\r\n");
    for headers in [
        "",
        "Host: a\r\nHost: a\r\n",
        "Host: a b\r\n",
        "Host: a/b\r\n",
        "Host: a:b\r\n",
        "Host: a:+1\r\n",
        "Host: [::1\r\n",
        "Host: é\r\n",
    ] {
        assert_status(&with(headers), 400);
    }
    for headers in ["Host:\r\n", "host: a_b.example:\r\n", "Host: [2001:db8::1]:80\r\n"] {
        assert_status(&with(headers), 200);
    }
    assert_status("GET / HTTP/1.0\r\n\r\n", 200);
}

#[test]
fn a_default_port_is_the_same_as_none() {
    let allowed_origins = vec!["https://friend.example:443".into(), "app://local".into()];
    let mut rig = Rig::new(Config { allowed_origins, ..Config::default() });
    for (host, origin, status) in [
        ("x:443", "https://x", 101),
        ("x:80", "http://x", 101),
        ("x", "https://x:443", 101),
        ("[::1]:443", "https://[::1]", 101),
        ("x", "https://friend.example", 101),
        ("x", "app://local", 101),
        ("x:443", "http://x", 403),
        ("x:80", "https://x", 403),
        ("x", "https://x:80", 403),
        ("x", "http://friend.example:443", 403),
    ] {
        let request = upgrade("/text", &format!("Origin: {origin}\r\n"));
        let request = request.replace("game.example:4243", host);
        assert_eq!(rig.status(STRANGER, &request), status, "{host} from {origin}");
    }
}

#[test]
fn a_length_that_cannot_be_known_is_a_bad_request() {
    for (headers, status) in [
        ("Content-Length: 00\r\n", 200),
        ("Content-Length: 0, 0\r\n", 200),
        ("Content-Length: 99999999999999999999999\r\n", 413),
        ("Content-Length: -1\r\n", 400),
        ("Content-Length:\r\n", 400),
        ("Content-Length: 0\r\nContent-Length: 1\r\n", 400),
        ("Transfer-Encoding: gzip\r\n", 400),
    ] {
        assert_status(&get("/", headers), status);
    }
}

#[test]
fn a_known_method_is_not_allowed_and_another_not_implemented() {
    for (start, status) in [("OPTIONS *", 405), ("CONNECT a:1", 405), ("get /", 501)] {
        assert_status(&format!("{start} HTTP/1.1\r\nHost: a\r\n\r\n"), status);
    }
}

#[test]
fn not_even_a_refusal_of_a_head_request_has_a_body() {
    for headers in ["", "Host: a\r\nContent-Length: 1\r\n"] {
        let refusal = answer(&format!("HEAD / HTTP/1.1\r\n{headers}\r\n"));
        assert!(refusal.starts_with("HTTP/1.1 4") && refusal.ends_with("\r\n\r\n"), "{refusal}");
    }
}

#[test]
fn conditions_on_a_file_are_checked() {
    let page = answer(&get("/", ""));
    let tag = page.lines().find_map(|line| line.strip_prefix("ETag: ")).unwrap();
    for (header, status) in [
        ("If-None-Match: *".into(), 304),
        ("If-Match: *".into(), 200),
        (format!("If-Match: \"0\", {tag}"), 200),
        (format!("If-Match: W/{tag}"), 412),
        (format!("If-Match: \"0\"\r\nIf-None-Match: {tag}"), 412),
    ] {
        assert_status(&get("/", &format!("{header}\r\n")), status);
    }
}

#[test]
fn an_upgrade_in_http_1_0_is_ignored() {
    assert_status(&upgrade("/", "").replace("HTTP/1.1", "HTTP/1.0"), 200);
}

#[test]
fn each_answer_is_dated_once_the_server_is_told_the_time() {
    let mut rig = Rig::new(Config::default());
    let ask = |rig: &mut Rig, request: &str| {
        let conn = rig.connect(STRANGER);
        let answer = rig.ask(conn, request);
        answer.lines().find_map(|line| line.strip_prefix("Date: ")).map(String::from)
    };
    assert_eq!(ask(&mut rig, &get("/", "")), None);

    rig.now += Duration::from_secs(100);
    rig.engine.command(rig.now, Duration::from_secs(784_111_770));
    rig.now += Duration::from_secs(7);
    for request in [get("/", ""), get("/query", ""), upgrade("/", ""), "NICK\n".into()] {
        assert_eq!(ask(&mut rig, &request).unwrap(), "Sun, 06 Nov 1994 08:49:37 GMT");
    }
    rig.engine.command(rig.now, Duration::MAX);
    assert_eq!(ask(&mut rig, &get("/", "")), None);
}
