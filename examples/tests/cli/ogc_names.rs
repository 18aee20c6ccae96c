//! Registries by name, and on both address families.
//!
//! Each test runs itself again in namespaces that have nothing but loopback, and in which names
//! come from a file that the test writes.

use std::io::{self, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::harness::{Running, Server, oudler};

const HOSTS: &str = "HOSTS_FILE_OF_THE_NAMESPACE";

fn isolated(test: &str, body: impl FnOnce(&Path)) {
    if let Some(hosts) = env::var_os(HOSTS) {
        return body(hosts.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("hosts"), "").unwrap();
    fs::write(folder.path().join("nsswitch.conf"), "hosts: files\n").unwrap();
    fs::write(folder.path().join("host.conf"), "multi on\n").unwrap();
    let script =
        "ip link set lo up; for file in *; do mount --bind $file /etc/$file; done; exec \"$@\"";
    let mut again = Command::new("unshare");
    // Whatever a test that hangs has started ends with it.
    again.args(["--net", "--mount", "--pid", "--kill-child"]);
    again.args(["sh", "-ec", script, "sh"]).arg(env::current_exe().unwrap());
    again.args(["--ignored", "--exact", &format!("ogc_names::{test}")]);
    again.current_dir(&folder).env(HOSTS, folder.path().join("hosts"));
    assert!(Running::spawn(&mut again).wait().success().contains("1 passed"));
}

/// A registry on its usual port.
fn registry(bind: &str) -> Server {
    Server::ready(Running::start(&["serve", "ogc", "--state=none", "--bind", bind]))
}

fn announce(servers: &str) -> Running {
    let mut host = Running::start(&["ogc", "announce", "Go", "--port=5000", "--server", servers]);
    host.line_with("listed as");
    host
}

fn list(servers: &str, args: &[&str]) -> Vec<Value> {
    let args = [&["ogc", "list", "--json", "--timeout=60", "--server", servers], args].concat();
    serde_json::from_str(&oudler(&args).success()).unwrap()
}

fn watch(servers: &str) -> Running {
    Running::start(&["ogc", "list", "--watch", "--timeout=60", "--server", servers])
}

#[test]
#[ignore = "needs root, to make namespaces"]
fn a_name_that_fails_costs_only_itself() {
    isolated("a_name_that_fails_costs_only_itself", |hosts| {
        fs::write(hosts, "127.0.0.2 good.test\n").unwrap();
        let _registries = ["127.0.0.2", "127.0.0.3"].map(registry);
        let both = "late.test,good.test";
        let mut host = announce(both);
        let mut server = Server::start(&["tarot", "--announce", both, "--announce=2001:db8::1"]);
        watch(both).line_with("oudler-tarot");
        let listed = oudler(&["ogc", "list", "--timeout=60", "--server", both]);
        assert!(listed.stderr.contains("late.test") && listed.success().contains(":5000"));
        for command in
            [&["ogc", "list"][..], &["ogc", "list", "--watch"], &["ogc", "announce", "Go"]]
        {
            let error = oudler(&[command, &["--server=late.test"]].concat()).failure();
            assert!(error.contains("cannot find the registry \"late.test\""), "{error}");
        }
        assert!(oudler(&["tarot", "bot", "--registry=late.test"]).failure().contains("late.test"));

        fs::write(hosts, "127.0.0.2 good.test\n127.0.0.3 late.test\n").unwrap();
        host.line_with("at 127.0.0.3");
        watch("late.test").line_with("oudler-tarot");
        assert!(host.signal("TERM").stderr.contains("late.test"));
        let log = server.process.signal("TERM").stderr;
        assert!(log.contains("late.test") && log.contains("listed at 2001:db8::1"), "{log}");
    });
}

#[test]
#[ignore = "needs root, to make namespaces"]
fn a_name_that_moves_is_followed() {
    isolated("a_name_that_moves_is_followed", |hosts| {
        fs::write(hosts, "127.0.0.2 games.test\n").unwrap();
        let _registries = ["127.0.0.2", "127.0.0.3"].map(registry);
        let mut host = announce("games.test");
        let _server = Server::start(&["tarot", "--announce=games.test"]);
        watch("games.test").line_with("oudler-tarot");
        fs::write(hosts, "127.0.0.3 games.test\n").unwrap();
        host.line_with("at 127.0.0.3");
        watch("games.test").line_with("oudler-tarot");
    });
}

#[test]
#[ignore = "needs root, to make namespaces"]
fn every_client_tries_each_address() {
    isolated("every_client_tries_each_address", |hosts| {
        fs::write(hosts, "127.0.0.1 six.test\n::1 six.test\n").unwrap();
        let server = Server::start(&["--bind=::1", "--public-host=six.test"]);
        let at = |service| format!("six.test:{}", server.addr(service).port());
        let _host = announce(&at("ogc"));
        assert_eq!(list(&at("ogc"), &["Go"])[0]["net_type"], "UDP6");
        let feed = format!("ws://{}/feed", at("web"));
        for way in [["--registry", &at("ogc")], ["--server", &feed]] {
            oudler(&[&["feed", "watch", "--seconds=1"], &way[..]].concat()).success();
        }
        for way in [["--registry", &at("ogc")], ["--server", &at("tarot")]] {
            let bot = ["tarot", "bot", "--type=solo", "--deals=1", "--level=easy"];
            oudler(&[&bot[..], &way].concat()).success();
        }
    });
}

#[test]
#[ignore = "needs root, to make namespaces"]
fn a_server_on_both_families_is_listed_once_and_as_it_is_reached() {
    isolated("a_server_on_both_families_is_listed_once_and_as_it_is_reached", |hosts| {
        fs::write(hosts, "127.0.0.1 both.test\n::1 both.test\n").unwrap();
        let server = Server::start(&["ogc", "feed", "web", "--bind=::"]);
        let at = |host| format!("{host}:{}", server.addr("ogc").port());
        let web = |host, query| {
            let mut stream = TcpStream::connect(("::1", server.addr("web").port())).unwrap();
            write!(stream, "GET /games.json?{query} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
            let answer = io::read_to_string(stream).unwrap();
            serde_json::from_str::<Vec<Value>>(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
        };
        for (host, own, other) in [("127.0.0.1", '4', '6'), ("[::1]", '6', '4')] {
            let games = list(&at(host), &[&format!("-{own}")]);
            assert_eq!(games[0]["net_type"], format!("TCP{own}"));
            assert_eq!(web(host, format!("family={own}")), games);
            assert!(list(&at(host), &[&format!("-{other}")]).is_empty());
            assert!(web(host, format!("family={other}")).is_empty());
        }

        let _host = announce(&at("both.test"));
        watch(&at("both.test")).line_with("127.0.0.1:5000,[::1]:5000");
        let games = list(&at("both.test"), &["Go"]);
        assert!(matches!(&games[..], [go] if go["also"] == json!({"host": "::1", "port": 5000})));
        assert_eq!(web("[::1]", "game=Go".into()), games);
    });
}
