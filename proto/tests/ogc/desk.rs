//! One registry, and datagrams from wherever a test likes.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::engine::{Encode, Engine, Route, Save, Seed, Service, Time};
use oudler_proto::ogc::wire::extended::{Answer, Ask, Reply, Request, Secret, Token};
use oudler_proto::ogc::wire::plain;
use oudler_proto::ogc::{Game, Listing, Registry, RegistryConfig, RegistryEvent, Stats};
use oudler_proto::sim::Recorder;

use crate::local;

pub struct Desk {
    pub engine: Engine<Registry>,
    pub now: Time,
    /// All that was sent and not yet taken.
    pub sent: BTreeMap<SocketAddr, Vec<(Time, Vec<u8>)>>,
    pub saves: Vec<Save>,
    pub deadline: Option<Time>,
    wire: Recorder,
}

impl Desk {
    pub fn new() -> Desk {
        Desk::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut RegistryConfig)) -> Desk {
        let mut config = RegistryConfig::default();
        change(&mut config);
        Desk::of(Registry::new(config, Seed::from_number(1)))
    }

    pub fn of(registry: Registry) -> Desk {
        let (engine, wire, sent) = (Engine::new(registry), Recorder::default(), BTreeMap::new());
        Desk { engine, now: Time::ZERO, sent, saves: Vec::new(), deadline: None, wire }
    }

    pub fn send(&mut self, from: impl Into<Route>, message: impl Encode) {
        self.engine.datagram(self.now, Service::MAIN, from, &bytes(message));
        self.settle();
    }

    /// Sends a plain GAME.
    pub fn game(&mut self, from: SocketAddr, game: &str, players: u32) {
        self.send(from, format_args!("GAME:{game}\t1.0\tFriday\tTCP4\t{players}\t2\topen"));
    }

    pub fn run_for(&mut self, span: Duration) {
        let end = self.now + span;
        self.settle();
        while self.now < end {
            self.now = self.deadline.map_or(end, |deadline| deadline.min(end));
            self.settle();
        }
    }

    pub fn settle(&mut self) {
        self.deadline = self.wire.settle(self.now, &mut self.engine, |event| {
            if let RegistryEvent::Save(save) = event {
                self.saves.push(save);
            }
        });
        for datagram in self.wire.datagrams() {
            assert!(datagram.payload.len() <= 1200);
            let sent = self.sent.entry(datagram.route.remote).or_default();
            sent.push((self.now, datagram.payload.to_vec()));
        }
        self.wire.clear();
    }

    pub fn take(&mut self, to: SocketAddr) -> Vec<Vec<u8>> {
        self.sent.remove(&to).into_iter().flatten().map(|(_, bytes)| bytes).collect()
    }

    pub fn lines(&mut self, to: SocketAddr) -> Vec<String> {
        self.take(to).into_iter().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
    }

    /// The id of each ENTRY, and the negated id of each DELENTRY.
    pub fn ids(&mut self, to: SocketAddr) -> Vec<i64> {
        let id = |bytes: Vec<u8>| match plain::Reply::decode(&bytes).unwrap() {
            plain::Reply::Entry(listing) => i64::from(listing.id),
            plain::Reply::DelEntry(id) => -i64::from(id),
            error => panic!("{error:?}"),
        };
        self.take(to).into_iter().map(id).collect()
    }

    pub fn games(&self) -> Vec<Listing> {
        let games = self.engine.machine().games(local(0).ip());
        let mut games: Vec<_> = games.map(|listing| listing.owned()).collect();
        games.sort_by_key(|listing| listing.id);
        games
    }

    pub fn stats(&self) -> Stats {
        self.engine.machine().stats()
    }

    /// Sends a request as it is, and returns the answers.
    pub fn request(&mut self, from: SocketAddr, token: Token, ask: Ask<'_>) -> Vec<Answer> {
        self.send(from, Request { nonce: NONCE, token, ask });
        self.answers(from)
    }

    pub fn answers(&mut self, to: SocketAddr) -> Vec<Answer> {
        self.take(to).iter().map(|bytes| Reply::decode(bytes).unwrap().0.answer).collect()
    }

    pub fn token(&mut self, from: SocketAddr) -> Token {
        match self.request(from, Token::default(), Ask::Leave)[..] {
            [Answer::Token { token, .. }] => token,
            ref other => panic!("{other:?}"),
        }
    }

    /// Proves the address, then asks for something that has one answer.
    pub fn ask(&mut self, from: SocketAddr, ask: Ask<'_>) -> Answer {
        let token = self.token(from);
        let answers = self.request(from, token, ask);
        assert_eq!(answers.len(), 1, "{answers:?}");
        answers[0]
    }

    /// Announces a proven game, and returns its id or the refusal.
    pub fn announce(&mut self, from: SocketAddr, owner: u32, game: &Game) -> Result<u32, Answer> {
        match self.ask(from, announcement(owner, 0, game)) {
            Answer::Listed { id, .. } => Ok(id),
            other => Err(other),
        }
    }
}

pub const NONCE: [u8; 8] = *b"nonce123";

pub fn secret(owner: u32) -> Secret {
    u128::from(owner).to_le_bytes()
}

pub fn announcement(owner: u32, revision: u32, game: &Game) -> Ask<'_> {
    Ask::Announce { secret: secret(owner), revision, port: 0, game: game.borrowed() }
}

pub fn bytes(message: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    bytes
}
