//! `oudler ogc`, and the registry's flags of `oudler serve`.

use std::net::{SocketAddr, UdpSocket};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Running, Server, oudler};

fn registry(flags: &[&str]) -> (Server, String) {
    let server = Server::start(&[&["ogc"], flags].concat());
    let addr = server.addr("ogc").to_string();
    (server, addr)
}

fn announce(server: &str, args: &[&str]) -> Running {
    let mut host = Running::start(&[&["ogc", "announce", "--server", server], args].concat());
    host.line_with("listed as");
    host
}

fn list(server: &str, args: &[&str]) -> Vec<Value> {
    let args = [&["ogc", "list", "--json", "--timeout=60", "--server", server], args].concat();
    serde_json::from_str(&oudler(&args).success()).unwrap()
}

fn socket() -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let addr = socket.local_addr().unwrap();
    (socket, addr)
}

#[test]
fn list_prints_a_table_and_ends() {
    let (_server, at) = registry(&[]);
    assert_eq!(oudler(&["ogc", "list", "--server", &at]).success(), "No games.\n");
    let mut chess = announce(&at, &["Chess", "--port=5000", "--name=金曜日", "--max-players=2"]);
    let _go =
        announce(&at, &["Go", "--port=6", "--game-version=1.0", "--tag=size=19", "--tag=rated"]);
    assert_eq!(
        oudler(&["ogc", "list", "--server", &at]).success(),
        "GAME   VERSION  NAME    PLAYERS  STATUS  ADDRESS         NET   TAGS\n\
         Chess           金曜日  0/2      open    127.0.0.1:5000  UDP4\n\
         Go     1.0              0        open    127.0.0.1:6     UDP4  size=19 rated\n"
    );
    for (filter, ports) in
        [(" CHESS", &[5000][..]), ("--tag=size = 19", &[6]), ("--not-empty", &[]), ("-6", &[])]
    {
        let found: Vec<_> = list(&at, &[filter]).iter().map(|game| game["port"].clone()).collect();
        assert_eq!(found, ports, "{filter}");
    }
    chess.signal("INT").success();
    assert_eq!(list(&at, &[]).len(), 1);
}

#[test]
fn a_strangers_bytes_stay_text() {
    let ((_server, at), (host, from)) = (registry(&[]), socket());
    let game = b"GAME:Go\t\"\\\ta\xff\xff\xad\t\x1b[2J\xc2\x9b\t1\t2\tabcde\xc3\xa9f\td";
    host.send_to(game, &at).unwrap();
    let expected = json!({
        "id": 1, "host": "127.0.0.1", "port": from.port(), "game": "Go", "version": "\"\\",
        "name": "aÿÿ\u{ad}", "net_type": "?[2J?", "status": "abcdeé", "players": 1,
        "max_players": 2, "data": "d", "tags": {}, "origin": "plain",
    });
    assert_eq!(list(&at, &[]), [expected]);
    let table = oudler(&["ogc", "list", "--server", &at]).success();
    assert!(table.contains("aÿÿ") && !table.contains(['\x1b', '\u{9b}']), "{table}");
}

#[test]
fn watch_follows_until_interrupted() {
    let ((_server, at), (host, _)) = (registry(&[]), socket());
    let mut watch = Running::start(&["ogc", "list", "--watch", "--json", "--server", &at]);
    assert_eq!(watch.line().unwrap(), r#"{"event":"listed"}"#);
    let steps = [
        ("GAME:Go\t\t\t\t0\t2\t", "added"),
        ("GAME:Go\t\t\t\t1\t2\t", "changed"),
        ("QUIT", "removed"),
    ];
    for (message, event) in steps {
        host.send_to(message.as_bytes(), &at).unwrap();
        let line: Value = serde_json::from_str(&watch.line().unwrap()).unwrap();
        assert_eq!((&line["event"], &line["game"]["id"]), (&json!(event), &json!(1)));
    }
    assert_eq!(watch.signal("INT").success(), "");
}

#[test]
fn several_registries_make_one_list() {
    let ((_first, first), (_second, second)) = (registry(&[]), registry(&[]));
    let both = format!("{first},{second}");
    let mut chess = announce(&both, &["Chess", "--port=1"]);
    chess.line_with("listed as");
    let _go = announce(&second, &["Go", "--port=2"]);
    assert_eq!([&first, &second, &both].map(|at| list(at, &[]).len()), [1, 2, 2]);
}

#[test]
fn an_old_registry_is_spoken_to_plainly() {
    let (old, at) = socket();
    let (at, mut buffer) = (at.to_string(), [0; 1200]);
    let mut wait_for = |command: &str| loop {
        let (len, from) = old.recv_from(&mut buffer).unwrap();
        if buffer[..len].starts_with(command.as_bytes()) {
            return from;
        }
    };
    let mut host = Running::start(&["ogc", "announce", "Go", "--server", &at]);
    wait_for("GAME:Go\t");
    host.signal("TERM").success();
    wait_for("QUIT:");

    let mut browser = Running::start(&["ogc", "list", "Go", "--timeout=60", "--server", &at]);
    let entry = b"ENTRY:7\t192.0.2.1\t5000\tGo\t1\tUDP4\tOld\topen\t1\t2";
    old.send_to(entry, wait_for("LISTGAMES:Go")).unwrap();
    assert!(browser.wait().success().contains("192.0.2.1:5000"));
}

#[test]
fn the_operators_flags_hold() {
    let (_server, at) = registry(&[
        "--trust=none",
        "--ogc-refuse-plain",
        "--ogc-allow=Go,Chess",
        "--ogc-map=127.0.0.0/8=203.0.113.7",
        "--ogc-quota=127.0.0.1=1",
    ]);
    socket().0.send_to(b"GAME:Go\t\t\t\t0\t2\t", &at).unwrap();
    let _go = announce(&at, &["go"]);
    assert!(matches!(&list(&at, &[])[..], [game] if game["host"] == "203.0.113.7"));
    let poker = oudler(&["ogc", "announce", "Poker", "--server", &at]);
    assert!(poker.failure().contains("does not list that game"));
}

#[test]
fn announce_outlasts_a_quota_that_its_own_ghost_fills() {
    let (_server, at) = registry(&["--trust=none", "--ogc-quota=127.0.0.1=1"]);
    announce(&at, &["Go", "--name=killed"]).signal("KILL");
    let mut again = announce(&at, &["Go", "--name=again"]);
    assert!(matches!(&list(&at, &[])[..], [game] if game["name"] == "again"));
    assert!(again.signal("TERM").stderr.contains("too many from your"));
}

#[test]
fn a_list_past_its_budget_is_slowed_and_says_so() {
    let budget = "--set=ogc.proven.bytes.per_address=1300,400";
    let (_server, at) = registry(&["--trust=none", budget]);
    let hosts = Vec::from_iter((0..16).map(|_| socket().0));
    let game = format!("GAME:Go\t\t\t\t0\t2\t\t{}", "d".repeat(128));
    hosts.iter().for_each(|host| _ = host.send_to(game.as_bytes(), &at).unwrap());
    let listed = oudler(&["ogc", "list", "--timeout=2.5", "--server", &at]);
    assert!(listed.stderr.contains("at its limit"), "{listed:?}");
    assert_eq!(listed.success().lines().count(), 1 + 16);
}

#[test]
fn a_refusal_is_logged_with_who_and_why() {
    let (mut server, at) = registry(&["--ogc-ban=127.0.0.0/8"]);
    assert!(oudler(&["ogc", "list", "--server", &at]).failure().contains("your address is banned"));
    let log = server.process.signal("TERM").stderr;
    assert!(log.contains("refused 127.0.0.1:") && log.contains("banned"), "{log}");
}

#[test]
fn a_failure_is_one_line_with_its_cause() {
    let (_silent, at) = socket();
    let (at, long) = (format!("--server={at}"), "x".repeat(65));
    let cases: [(&[&str], &str); 6] = [
        (&["ogc", "list", &at, "--timeout=0.2"], "is `oudler serve` running there?"),
        (&["ogc", "list", &at, "--timeout=-1"], "--timeout"),
        (&["ogc", "list", &at, &long], "Game is too long"),
        (&["ogc", "announce", "Go", &at, "--name", &long], "NetName is too long"),
        (&["ogc", "announce", " ", &at], "Game is empty"),
        (&["serve", "--ogc-map=10.0.0.0/8"], "192.168.1.0/24=203.0.113.7"),
    ];
    for (args, cause) in cases {
        let error = oudler(args).failure();
        assert!(error.contains(cause), "{error}");
    }
}

/// BomberClone would contact a public registry, so this test runs itself again in a network
/// namespace that has nothing but loopback.
#[test]
#[ignore = "needs root, to make a network namespace, and Debian's bomberclone"]
fn bomberclone_hosts_and_browses() {
    const INSIDE: &str = "INSIDE_EMPTY_NAMESPACE";
    if std::env::var_os(INSIDE).is_none() {
        let mut again = Command::new("unshare");
        again.arg("--net").arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
        again.args(["--ignored", "--exact", "ogc::bomberclone_hosts_and_browses"]);
        return assert!(Running::spawn(&mut again).wait().success().contains("1 passed"));
    }
    let ip = |args: &[&str]| Running::spawn(Command::new("ip").args(args)).wait().success();
    assert_eq!(ip(&["link", "show", "up"]), "", "this is no new namespace");
    ip(&["link", "set", "lo", "up"]);

    let _server = Server::ready(Running::start(&["serve", "ogc", "--state=none"]));
    let home = tempfile::tempdir().unwrap();
    let settings =
        "ogcserver=127.0.0.1:11111\nnotify=1\nbroadcast=0\nplayername=t\naskplayername=0\n";
    std::fs::write(home.path().join(".bomberclone.cfg"), settings).unwrap();
    let bomberclone = |role: &str| {
        let mut game = Command::new("stdbuf");
        game.args([
            "-oL",
            "/usr/games/bomberclone",
            "-debug",
            "1",
            "-ogc",
            "1",
            "-ogcport",
            "11100",
        ]);
        game.args(["-broadcast", "0", "-gamename", "Friday", role]).env("HOME", home.path());
        Running::spawn(game.env("SDL_VIDEODRIVER", "dummy").env("SDL_AUDIODRIVER", "dummy"))
    };

    let mut watch = Running::start(&["ogc", "list", "BomberClone", "--watch"]);
    let host = bomberclone("-host");
    watch.line_with("Friday");
    assert!(oudler(&["ogc", "list"]).success().contains("Friday"));
    drop(host);

    let _other = announce("127.0.0.1", &["BomberClone", "--name=Saturday", "--net-type=IPv4"]);
    let mut browser = bomberclone("-join");
    println!("{}", browser.line_with("Friday"));
    println!("{}", browser.line_with("Saturday"));
}

#[test]
fn a_wildcard_as_serve_prints_it_is_this_machine() {
    let (server, _) = registry(&[]);
    let printed = format!("udp://0.0.0.0:{}", server.addr("ogc").port());
    assert!(list(&printed, &[]).is_empty());
}

#[test]
fn a_quota_of_games_alone_keeps_the_operators_quota_of_subscribers() {
    let subscribers = "--set=ogc.plain.subscribers.per_address=20";
    let (_server, at) = registry(&["--trust=none", "--ogc-quota=127.0.0.1=50", subscribers]);
    let _chess = announce(&at, &["Chess"]);
    for (browser, _) in &Vec::from_iter((0..20).map(|_| socket())) {
        browser.send_to(b"LISTALL", &at).unwrap();
        let mut entry = [0; 512];
        browser.recv(&mut entry).unwrap();
        assert!(entry.starts_with(b"ENTRY:1\t"));
    }
}

/// Every later version must open this file, so it is never made again.
#[test]
fn a_store_of_the_third_format_opens() {
    let folder = tempfile::tempdir().unwrap();
    let store = include_bytes!("state/format-3/ogc.redb");
    std::fs::write(folder.path().join("ogc.redb"), store).unwrap();
    let (_server, at) = registry(&["--state", folder.path().to_str().unwrap()]);
    let games = list(&at, &["Friday"]);
    let row = |game: &Value| json!([game["id"], game["name"], game["origin"]]);
    let expected = [json!([2, "proven", "proven"]), json!([1, "plain", "plain"])];
    assert_eq!(Vec::from_iter(games.iter().map(row)), expected);
}
