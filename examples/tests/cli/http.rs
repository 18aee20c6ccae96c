//! What both HTTP ports do over real sockets.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, SystemTime};

use jiff::fmt::rfc2822::DateTimeParser;

use crate::harness::Server;

/// Asks for all `paths` at once, shuts the writing side, and returns the answers.
fn ask(server: &Server, service: &str, paths: &[&str]) -> Vec<String> {
    let mut stream = TcpStream::connect(server.addr(service)).unwrap();
    let requests = paths.iter().map(|path| format!("GET {path} HTTP/1.1\r\nHost: a\r\n\r\n"));
    stream.write_all(requests.collect::<String>().as_bytes()).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    io::read_to_string(stream).unwrap().split("HTTP/1.1 ").skip(1).map(String::from).collect()
}

#[test]
fn a_client_that_shuts_its_writing_side_is_answered() {
    let server = Server::start(&["--metrics=0"]);
    for (service, query, file) in [("web", "/games.json", "/"), ("metrics", "/metrics", "/health")]
    {
        for paths in [vec![query], [query, file, "/missing"].repeat(200)] {
            let answers = ask(&server, service, &paths);
            let expected = paths.iter().map(|&path| if path == "/missing" { "404" } else { "200" });
            assert!(answers.iter().map(|answer| &answer[..3]).eq(expected), "{answers:?}");
        }
    }
}

#[test]
fn each_answer_has_the_date() {
    let before = SystemTime::now() - Duration::from_secs(60);
    let server = Server::start(&["--metrics=0"]);
    for (service, path) in [("web", "/"), ("web", "nonsense"), ("metrics", "/health")] {
        let answer = &ask(&server, service, &[path])[0];
        let date = answer.lines().find_map(|line| line.strip_prefix("Date: ")).unwrap();
        let seconds = DateTimeParser::new().parse_timestamp(date).unwrap().as_second();
        let date = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64);
        assert!(before <= date && date <= SystemTime::now() + Duration::from_secs(60), "{answer}");
    }
}

#[test]
fn the_metrics_port_takes_nobody_for_a_proxy() {
    let server = Server::start(&["--metrics=0"]);
    let mut stream = TcpStream::connect(server.addr("metrics")).unwrap();
    stream.write_all(b"GET /health HTTP/1.0\r\nX-Forwarded-For: nonsense\r\n\r\n").unwrap();
    assert!(io::read_to_string(stream).unwrap().starts_with("HTTP/1.1 200"));
}
