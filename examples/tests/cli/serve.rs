//! `oudler serve`: starting, stopping, failing, and its services together.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;

use crate::harness::{Running, Server, oudler};

fn serve(args: &[&str]) -> String {
    let chosen = |port: &&str| args.iter().any(|arg| arg.starts_with(&port[..port.len() - 1]));
    let ports = Server::FREE_PORTS.into_iter().filter(|port| !chosen(port));
    let all: Vec<_> = ["serve"].into_iter().chain(ports).chain(args.iter().copied()).collect();
    oudler(&all).failure()
}

#[test]
fn the_version_names_the_runtime() {
    let runtime = [("smol", cfg!(feature = "smol")), ("async-io", cfg!(feature = "async-io"))]
        .into_iter()
        .find_map(|(name, chosen)| chosen.then_some(name))
        .unwrap_or("mio");
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(oudler(&["--version"]).success(), format!("oudler {version} ({runtime})\n"));
}

#[test]
fn it_prints_each_listener_and_a_signal_stops_it_cleanly() {
    for signal in ["INT", "TERM"] {
        let mut server = Server::start(&[]);
        let starts = server.listeners.iter().map(|line| line.rsplit_once(':').unwrap().0);
        let expected = ["ogc udp", "tarot tcp", "feed tcp", "web http"];
        assert!(starts.eq(expected.map(|start| format!("{start}://127.0.0.1"))));

        let _guest = TcpStream::connect(server.addr("tarot")).unwrap();
        let ended = server.process.signal(signal);
        assert_eq!((ended.status.code(), ended.stderr.as_str()), (Some(0), ""));
    }
}

#[test]
fn under_nohup_it_outlives_its_terminal() {
    let mut nohup = Command::new("nohup");
    nohup.args([env!("CARGO_BIN_EXE_oudler"), "serve", "ogc", "--ogc-port=0"]);
    let mut server = Server::ready(Running::spawn(&mut nohup));
    server.process.send_signal("HUP");
    oudler(&["ogc", "list", "--timeout=60", "--server", &server.addr("ogc").to_string()]).success();
    server.process.signal("TERM").success();
}

#[test]
fn it_runs_only_the_services_that_are_named() {
    let server = Server::start(&["Tarot", "--bind", "[::1]"]);
    assert_eq!(server.listeners, [format!("tarot tcp://[::1]:{}", server.addr("tarot").port())]);
}

#[test]
fn a_failure_is_one_line_with_its_cause_and_cure() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0"), UdpSocket::bind("127.0.0.1:0"));
    let (tcp, udp) = (tcp.unwrap(), udp.unwrap());
    let tarot = format!("--tarot-port={}", tcp.local_addr().unwrap().port());
    let ogc = format!("--ogc-port={}", udp.local_addr().unwrap().port());
    let (announce, long_name) = (udp.local_addr().unwrap().to_string(), "é".repeat(33));
    let cases: [(&[&str], &str); 17] = [
        (&["--state=~/oudler"], "only a shell expands ~"),
        (&["--state= "], "name a folder, or none"),
        (&["--allow-origin=example.org"], "write a scheme and no path"),
        (&["--allow-origin=https://example.org/game"], "write a scheme and no path"),
        (&["--thinkers=100000"], "--thinkers"),
        (&["--bind=::1", "--announce", &announce], "--bind an address that reaches it"),
        (&["--name", &long_name], "at most 64 bytes; shorten --name"),
        (&["--public-host=example.org:4241"], "with no scheme or port"),
        (&["--public-host="], "with no scheme or port"),
        (&[&tarot], "in use; stop what holds it, or choose another with --tarot-port"),
        (&[&ogc], "in use; stop what holds it, or choose another with --ogc-port"),
        (&["--bind", "192.0.2.1"], "192.0.2.1:0: this machine has no such address"),
        (&["--bind", "here"], "--bind"),
        (&["--web-port=70000"], "--web-port"),
        (&["--trust", "10.0.0.0/33"], "neither an address nor a range"),
        (&["--deals", "no/such/file"], "cannot read no/such/file"),
        (&["chess"], "possible values: ogc, tarot, feed, web"),
    ];
    for (args, cause) in cases {
        let error = serve(args);
        assert!(error.contains(cause), "{args:?} gave {error}");
    }
}

#[test]
fn it_lists_its_servers_here_and_elsewhere_with_live_counts_until_it_stops() {
    let elsewhere = Server::start(&["ogc"]);
    let announce = elsewhere.addr("ogc").to_string();
    let mut server = Server::start(&["--announce", &announce, "--name", "Tuesday"]);
    let mut watchers = [&server, &elsewhere].map(|registry| {
        let addr = registry.addr("ogc").to_string();
        Running::start(&["ogc", "list", "oudler-tarot", "--watch", "--json", "--server", &addr])
    });
    for watcher in &mut watchers {
        let line = watcher.line_with("\"name\":\"Tuesday\"");
        let address = format!("\"host\":\"127.0.0.1\",\"port\":{}", server.addr("tarot").port());
        assert!(line.contains(&address) && line.contains("\"players\":0"), "{line}");
    }

    let mut guest = TcpStream::connect(server.addr("tarot")).unwrap();
    guest.write_all(b"SAY_nick ann\n").unwrap();
    assert!(BufReader::new(&guest).lines().any(|line| line.unwrap() == "ASK_game"));
    watchers.iter_mut().for_each(|watcher| drop(watcher.line_with("\"players\":1")));

    server.process.signal("TERM").success();
    watchers[1].line_with("removed");
}

#[test]
fn metrics_and_health_are_only_on_their_own_port_which_is_local() {
    let server = Server::start(&["--metrics=0", "--bind=127.0.0.2"]);
    assert_eq!(server.addr("metrics").ip().to_string(), "127.0.0.1");
    let get = |service, path| {
        let mut stream = TcpStream::connect(server.addr(service)).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    };
    assert!(get("web", "/metrics").starts_with("HTTP/1.1 404"));
    assert!(get("web", "/health").starts_with("HTTP/1.1 404"));
    assert!(get("metrics", "/health").ends_with("\r\n\r\nok\n"));
    let metrics = get("metrics", "/metrics");
    for line in ["oudler_web_requests_total 2", "oudler_engine_accepted_total 4", "# EOF"] {
        assert!(metrics.lines().any(|it| it == line), "no {line} in {metrics}");
    }
}
