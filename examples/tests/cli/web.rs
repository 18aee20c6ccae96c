//! The web port's files, and the registry's list as JSON.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{Server, oudler};

#[test]
fn every_file_of_the_pages_is_served() {
    let server = Server::start(&["web"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("web");
    for file in files(&root) {
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let path = format!("/{}", name.trim_end_matches("index.html").trim_end_matches(".html"));
        assert_eq!(get(&server, "a", &path), (200, fs::read_to_string(&file).unwrap()), "{path}");
    }
}

#[test]
fn the_list_is_filtered_and_sorted() {
    let server = Server::start(&["ogc", "web"]);
    let _hosts = [
        announce(&server, b"Go\t1\tbeta\tTCP4\t0\t2\topen"),
        announce(&server, b"chess\t2\tSoir\xe9e d'\xe9t\xe9\tTCP4\t1\t2\topen"),
        announce(&server, b"Chess\t1\tAlpha\tTCP4\t2\t2\tfull"),
    ];
    let cases: [(&str, &[&str]); 11] = [
        ("", &["Alpha", "Soirée d'été", "beta"]),
        ("sort=Name", &["Alpha", "beta", "Soirée d'été"]),
        ("sort=players&not_full", &["Soirée d'été", "beta"]),
        ("GAME=+CHESS+&not_full=false", &["Alpha", "Soirée d'été"]),
        ("version=1&not_empty=on", &["Alpha"]),
        ("search=ETE+chess", &["Soirée d'été"]),
        ("search=SOIR%C3%89E", &["Soirée d'été"]),
        ("search=soire%CC%81e", &["Soirée d'été"]),
        ("game=&search=bet&family=4", &["beta"]),
        ("family=6", &[]),
        ("tag=clock", &[]),
    ];
    for (query, expected) in cases {
        assert_eq!(column(&list(&server, query), "name"), expected, "{query}");
    }

    let registry = format!("--server={}", server.addr("ogc"));
    let printed = oudler(&["ogc", "list", "Go", "--json", &registry]).success();
    assert_eq!(list(&server, "game=Go"), printed.parse::<Value>().unwrap());
}

#[test]
fn a_bad_query_is_refused_with_its_cause() {
    let server = Server::start(&["ogc", "web"]);
    let (tags, long) = ("tag=a&".repeat(9), format!("search={}", "a".repeat(257)));
    for (query, cause) in [
        ("gmae=Go", "gmae: no such parameter"),
        ("sort=age", "sort: use game, name or players"),
        ("not_full=maybe", "not_full: use true or false"),
        ("after=-1", "after: use 0"),
        (&tags, "tag: at most 8"),
        (&long, "search: a value has at most 256 bytes"),
    ] {
        let (status, body) = get(&server, "a", &format!("/games.json?{query}"));
        assert!(status == 400 && body.starts_with(cause), "{query}: {status} {body}");
    }
    assert_eq!(list(&server, &format!("after={}", u64::MAX))["next"], Value::Null);
}

#[test]
fn its_own_games_are_at_the_host_that_was_asked() {
    let server = Server::start(&["ogc", "tarot", "web"]);
    for (header, host) in [
        ("games.example.org", "games.example.org"),
        ("games.example.org:8443", "games.example.org"),
        ("192.0.2.7", "192.0.2.7"),
        ("[2001:db8::1]:4243", "2001:db8::1"),
        ("[::ffff:192.0.2.7]", "192.0.2.7"),
    ] {
        let games = get(&server, header, "/games.json").1.parse().unwrap();
        assert_eq!(column(&games, "host"), [host]);
    }
}

#[test]
fn a_long_list_comes_whole_in_pages_and_never_cut_short() {
    const GAMES: usize = 300;
    let server = Server::start(&["ogc", "web"]);
    let (word, data) = ("w".repeat(64), "d".repeat(128));
    let game = format!("{word}\t1\t{word}\tTCP4\t0\t0\topen\t{data}");
    let _hosts: Vec<_> = (0..GAMES).map(|_| announce(&server, game.as_bytes())).collect();

    let search = format!("search={}", [&*word; 3].join("+"));
    assert_eq!(get(&server, "a", &format!("/games.json?{search}")).0, 422);
    let (mut ids, mut after) = (Vec::new(), Some(0));
    while let Some(position) = after {
        let page = list(&server, &format!("{search}&after={position}"));
        ids.extend(page["games"].as_array().unwrap().iter().map(|game| game["id"].as_u64()));
        after = page["next"].as_u64();
    }
    assert!(ids.len() == GAMES && ids.is_sorted_by(|a, b| a < b), "{ids:?}");
}

/// Lists a game for as long as the server runs. The socket keeps its port from the next.
fn announce(server: &Server, fields: &[u8]) -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(server.addr("ogc")).unwrap();
    socket.send(&[b"GAME:", fields].concat()).unwrap();
    // The refusal of nonsense shows that the game before it has been read.
    socket.send(b"NONSENSE:").unwrap();
    socket.recv(&mut [0; 512]).unwrap();
    socket
}

fn list(server: &Server, query: &str) -> Value {
    let (status, body) = get(server, "127.0.0.1", &format!("/games.json?{query}"));
    assert_eq!(status, 200, "{body}");
    body.parse().unwrap()
}

fn column<'a>(games: &'a Value, key: &str) -> Vec<&'a str> {
    games.as_array().unwrap().iter().map(|game| game[key].as_str().unwrap()).collect()
}

fn get(server: &Server, host: &str, path: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(server.addr("web")).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
