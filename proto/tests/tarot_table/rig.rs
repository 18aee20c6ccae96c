//! A server on a recorder, and clients that know only the lines.

use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::engine::{ConnId, ConnMap, Engine, Seed, Service, Time};
use oudler_proto::sim::Recorder;
use oudler_proto::tarot::{self, FinishedDeal, Server, ServerConfig, ServerEvent};

pub const NICKS: [&str; 5] = ["Ann", "Bob", "Cy", "Di", "Ed"];

/// Repeatable shuffles, and bots that move at once.
pub fn config() -> ServerConfig {
    ServerConfig { shuffle_seed: Some(Seed::from_number(7)), thinkers: 0, ..Default::default() }
}

/// The same, with a first deal that holds these cards.
pub fn dealing(parts: &[&str]) -> ServerConfig {
    ServerConfig { deals: vec![crate::rules::layout(parts)], ..config() }
}

pub fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Cards by name, as the wire has them.
pub fn numbers(names: &str) -> String {
    let numbers = crate::rules::list(names).into_iter().map(|card| card.number().to_string());
    numbers.collect::<Vec<_>>().join(" ")
}

/// The rest of the last line that starts with the words `start`.
#[track_caller]
pub fn after<'a>(lines: &'a [String], start: &str) -> &'a str {
    let rest = |line: &'a String| {
        line.strip_prefix(start)
            .filter(|it| !it.starts_with(char::is_alphanumeric) && !it.starts_with('_'))
    };
    lines.iter().rev().find_map(rest).unwrap_or_else(|| panic!("no {start} in {lines:#?}")).trim()
}

pub fn has(lines: &[String], start: &str) -> bool {
    lines.iter().any(|line| line.starts_with(start))
}

pub struct Rig {
    pub engine: Engine<Server>,
    pub wire: Recorder,
    pub now: Time,
    pub deadline: Option<Time>,
    pub events: Vec<ServerEvent>,
    clients: ConnMap<Client>,
}

#[derive(Default)]
struct Client {
    unread: Vec<String>,
    coming: Question,
    asked: Option<Question>,
}

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub topic: String,
    pub choices: Vec<String>,
    pub chien_size: usize,
}

impl Question {
    /// An answer that takes no rules to find. The first to bid takes, so that the deal is played.
    pub fn plain_answer(&self) -> String {
        match &*self.topic {
            "bid" if self.choices.len() == 5 => "SAY_bid PRISE".into(),
            "bid" => "SAY_bid PASSE".into(),
            "chien" => format!("SAY_chien {}", self.choices[..self.chien_size].join(" ")),
            "card" => format!("SAY_card {}", self.choices[0]),
            "play_again" => "SAY_play_again YES".into(),
            _ => "SAY_announce NONE".into(),
        }
    }
}

impl Rig {
    pub fn new(config: ServerConfig) -> Rig {
        Rig::of(Server::new(config, Seed::from_number(1)))
    }

    pub fn of(server: Server) -> Rig {
        let (wire, now, deadline, events, clients) = Default::default();
        let mut rig = Rig { engine: Engine::new(server), wire, now, deadline, events, clients };
        rig.settle();
        rig
    }

    pub fn connect_from(&mut self, ip: &str) -> ConnId {
        let peer = SocketAddr::new(ip.parse().unwrap(), 5000);
        let conn = self.engine.accept(self.now, Service::MAIN, peer, tarot::FRAMING).unwrap();
        self.clients.insert(conn, Client::default());
        self.settle();
        conn
    }

    /// A client in the lobby, with nothing unread.
    pub fn visitor(&mut self, nick: &str) -> ConnId {
        self.visitor_from("127.0.0.1", nick)
    }

    pub fn visitor_from(&mut self, ip: &str, nick: &str) -> ConnId {
        let conn = self.connect_from(ip);
        self.ask(conn, &format!("SAY_nick {nick}"));
        conn
    }

    pub fn enter(&mut self, nick: &str, entry: &str) -> ConnId {
        let conn = self.visitor(nick);
        self.say(conn, &format!("SAY_game {entry}"));
        conn
    }

    /// Seats `N` people at a new table, `den`, of a type and size such as `tarot 4`.
    pub fn table<const N: usize>(&mut self, setup: &str, options: &str) -> [ConnId; N] {
        let create = format!("create {setup} den {options}");
        std::array::from_fn(|n| self.enter(NICKS[n], if n == 0 { &create } else { "join den" }))
    }

    pub fn say(&mut self, conn: ConnId, line: &str) {
        self.send(conn, format!("{line}\n").as_bytes());
    }

    pub fn send(&mut self, conn: ConnId, bytes: &[u8]) {
        self.engine.receive(self.now, conn, bytes);
        self.settle();
    }

    /// Says a line, and returns only what that brings.
    pub fn ask(&mut self, conn: ConnId, line: &str) -> Vec<String> {
        self.heard(conn);
        self.say(conn, line);
        self.heard(conn)
    }

    /// Answers the open question.
    #[track_caller]
    pub fn answer(&mut self, conn: ConnId, line: &str) {
        assert!(self.clients[conn].asked.take().is_some(), "nothing was asked");
        let unread = self.clients[conn].unread.len();
        self.say(conn, line);
        let reply = &self.clients[conn].unread[unread..];
        assert!(!has(reply, "ERROR"), "{line}: {reply:?}");
    }

    /// Takes the lines that have come.
    pub fn heard(&mut self, conn: ConnId) -> Vec<String> {
        std::mem::take(&mut self.clients[conn].unread)
    }

    /// The question of the game that is open.
    pub fn question(&self, conn: ConnId) -> Option<&Question> {
        self.clients[conn].asked.as_ref()
    }

    pub fn topic(&self, conn: ConnId) -> &str {
        self.question(conn).map_or("", |question| &question.topic)
    }

    /// The first of `conns` who is asked something.
    pub fn asked(&self, conns: &[ConnId]) -> Option<ConnId> {
        conns.iter().copied().find(|&conn| self.question(conn).is_some())
    }

    /// Gives one plain answer.
    #[track_caller]
    pub fn step(&mut self, conns: &[ConnId]) {
        let conn = self.asked(conns).expect("nobody is asked");
        self.answer(conn, &self.question(conn).unwrap().plain_answer());
    }

    /// Gives plain answers until someone is asked about `topic`, and returns who.
    #[track_caller]
    pub fn play_until(&mut self, conns: &[ConnId], topic: &str) -> ConnId {
        loop {
            match conns.iter().find(|&&conn| self.topic(conn) == topic) {
                Some(&conn) => return conn,
                None => self.step(conns),
            }
        }
    }

    pub fn cut(&mut self, conn: ConnId) {
        self.clients[conn].asked = None;
        self.engine.broken(self.now, conn);
        self.settle();
    }

    pub fn is_closed(&self, conn: ConnId) -> bool {
        self.wire.finished.contains(&conn) || self.wire.closed.contains(&conn)
    }

    pub fn wait(&mut self, span: Duration) {
        let end = self.now + span;
        while self.now < end {
            self.now = self.deadline.map_or(end, |deadline| deadline.min(end));
            self.settle();
        }
    }

    pub fn command(&mut self, command: tarot::ServerCommand) {
        self.engine.command(self.now, command);
        self.settle();
    }

    pub fn finished(&self) -> Vec<&FinishedDeal> {
        let deals = self.events.iter().map(|event| match event {
            ServerEvent::Finished(deal) => Some(deal),
            _ => None,
        });
        deals.flatten().collect()
    }

    pub fn settle(&mut self) {
        let events = &mut self.events;
        self.deadline = self.wire.settle(self.now, &mut self.engine, |event| events.push(event));
        for (conn, client) in &mut self.clients {
            String::from_utf8(self.wire.take(conn)).unwrap().lines().for_each(|it| client.hear(it));
        }
    }
}

impl Client {
    fn hear(&mut self, line: &str) {
        let mut words = line.split(' ');
        match words.next().unwrap() {
            "INFO_choices" => self.coming.choices = words.map(Into::into).collect(),
            "INFO_order" => self.coming.topic = words.next().unwrap().into(),
            "INFO_chien" => self.coming.chien_size = words.filter(|&word| word != "-").count(),
            "ASK_nick" | "ASK_game" | "INFO_replaced" => self.asked = None,
            "INFO_timeout" if self.coming.topic != "play_again" => self.asked = None,
            "INFO_deal" => self.asked = None,
            ask if ask.starts_with("ASK_") => self.asked = Some(self.coming.clone()),
            _ => {}
        }
        self.unread.push(line.into());
    }
}
