//! What a browser at the club does, without the browser. Any refusal fails the test.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use tungstenite::{Message, WebSocket};

use super::{PATIENCE, SEATS, connect};

const CLUB: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
/// A browser opens so many connections to one server.
const CONNECTIONS: usize = 6;

#[derive(Debug)]
pub struct File {
    path: String,
    body: String,
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    fn open(web: SocketAddr) -> Connection {
        Connection(BufReader::new(connect(CLUB, web).unwrap()))
    }

    fn ask(&mut self, path: &str) {
        let request = format!("GET {path} HTTP/1.1\r\nHost: club\r\n\r\n");
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
    }

    fn body(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && self.0.read_line(&mut head).unwrap() > 0 {}
        assert!(head.starts_with("HTTP/1.1 200"), "{head}");
        let len = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
        let mut body = vec![0; len.unwrap().parse().unwrap()];
        self.0.read_exact(&mut body).unwrap();
        String::from_utf8(body).unwrap()
    }
}

/// A page, and each file that it or its files name.
pub fn page_files(web: SocketAddr, page: &str) -> Vec<File> {
    let mut connection = Connection::open(web);
    let (mut paths, mut files) = (vec![page.to_string()], Vec::new());
    while let Some(path) = paths.get(files.len()).cloned() {
        connection.ask(&path);
        let body = connection.body();
        let is_file = |text: &&str| [".js", ".css", ".svg"].iter().any(|it| text.ends_with(it));
        for named in body.split('"').filter(is_file).map(|name| resolve(&path, name)) {
            if !paths.contains(&named) {
                paths.push(named);
            }
        }
        files.push(File { path, body });
    }
    files
}

fn resolve(base: &str, relative: &str) -> String {
    let mut segments: Vec<_> = base.split('/').collect();
    segments.pop();
    for segment in relative.split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.join("/")
}

pub fn load(web: SocketAddr, files: &[File]) -> [Connection; CONNECTIONS] {
    let mut connections = [web; CONNECTIONS].map(Connection::open);
    for round in files.chunks(CONNECTIONS) {
        connections.iter_mut().zip(round).for_each(|(it, file)| it.ask(&file.path));
        connections.iter_mut().zip(round).for_each(|(it, file)| assert_eq!(it.body(), file.body));
    }
    connections
}

#[derive(Debug, Default, PartialEq)]
pub struct Seat {
    token: String,
    cards: String,
}

pub struct Player {
    socket: WebSocket<TcpStream>,
    pub seat: Seat,
}

impl Player {
    /// Returns once the table is full, and the cards are dealt.
    pub fn sit(web: SocketAddr, nick: &str, table: &str, is_host: bool) -> Player {
        let mut player = Player::enter(web, nick);
        if is_host {
            player.send(format!("SAY_game create casual {SEATS} {table}"));
        } else {
            player.await_table(table);
            player.send(format!("SAY_game join {table}"));
        }
        player.take_seat()
    }

    pub fn resume(web: SocketAddr, seat: &Seat) -> Player {
        let mut player = Player::enter(web, "guest");
        player.send(format!("SAY_game resume {}", seat.token));
        player.take_seat()
    }

    /// Ends the connection without a word.
    pub fn drop_out(self) -> Seat {
        self.seat
    }

    fn enter(web: SocketAddr, nick: &str) -> Player {
        let (socket, _) =
            tungstenite::client("ws://club/tarot", connect(CLUB, web).unwrap()).unwrap();
        let mut player = Player { socket, seat: Seat::default() };
        player.send(format!("SAY_nick {nick}"));
        player.hear("ASK_game");
        player
    }

    fn await_table(&mut self, table: &str) {
        let (start, listing) = (Instant::now(), format!(" {table}:"));
        while start.elapsed() < PATIENCE {
            self.send(format!("ASK_game_list {table}"));
            if format!(" {}", self.hear("INFO_game_list")).contains(&listing) {
                return;
            }
            thread::sleep(Duration::from_millis(200));
        }
    }

    fn take_seat(mut self) -> Player {
        self.seat = Seat { token: self.hear("INFO_token"), cards: self.hear("INFO_cards_in_hand") };
        self
    }

    fn send(&mut self, line: String) {
        self.socket.send(Message::text(line)).unwrap();
    }

    /// The words of the next line of that name.
    fn hear(&mut self, wanted: &str) -> String {
        loop {
            let line = self.socket.read().unwrap().into_text().unwrap();
            let (name, words) = line.split_once(' ').unwrap_or((&line, ""));
            assert_ne!(name, "ERROR", "{line}");
            if name == wanted {
                return words.into();
            }
        }
    }
}
