//! A web server with a page, a JSON path, and an echo behind two WebSocket paths.

use std::convert::Infallible;
use std::net::IpAddr;
use std::time::Duration;

use oudler_proto::engine::{Child, ConnId, Engine, Input, Machine, Outbox, Payload, Service, Time};
use oudler_proto::sim::Recorder;
use oudler_proto::web::{self, Answer, Asset, Config, Response, Server, Upgrade};

const ECHO: Service = Service(1);
/// The size of the answer at `/large`.
pub const LARGE: usize = 500_000;

pub struct Site {
    web: Child<Server>,
    /// Who the echo was told that its clients are.
    pub guests: Vec<IpAddr>,
}

impl Site {
    pub fn engine(config: Config) -> Engine<Site> {
        let config = Config {
            assets: vec![Asset { path: "/", content_type: "text/html", body: b"<p>home" }],
            upgrades: vec![
                Upgrade { path: "/text", service: ECHO, payload: Payload::Text },
                Upgrade { path: "/", service: ECHO, payload: Payload::Binary },
            ],
            ..config
        };
        let web = Child::serving(Service::MAIN, Server::new(config));
        Engine::new(Site { web, guests: Vec::new() })
    }
}

impl Machine for Site {
    /// The time since the Unix epoch.
    type Command = Duration;
    type Event = Infallible;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
        for query in self.web.handle(now, input, out).collect::<Vec<_>>() {
            let response = match query.path.as_str() {
                "/query" => Response::json(query.query.into()),
                "/large" => Response::json(vec![b' '; LARGE]),
                "/unanswered" => continue,
                _ => Response::not_found(),
            };
            self.web.command(now, Answer { conn: query.conn, response }, out);
        }
        match (out.service(), input) {
            (ECHO, Input::Opened { peer, .. }) => self.guests.push(peer.ip()),
            (ECHO, Input::Message { conn, payload }) => out.send(conn, payload),
            _ => {}
        }
    }

    fn command(&mut self, now: Time, wall: Duration, out: &mut Outbox<'_, Infallible>) {
        self.web.with(out, |web, _| web.set_wall_clock(now, wall));
    }

    fn deadline(&self) -> Option<Time> {
        self.web.deadline()
    }
}

pub struct Rig {
    pub engine: Engine<Site>,
    pub wire: Recorder,
    pub now: Time,
}

impl Rig {
    pub fn new(config: Config) -> Rig {
        Rig { engine: Site::engine(config), wire: Recorder::default(), now: Time::ZERO }
    }

    pub fn connect(&mut self, ip: &str) -> ConnId {
        let peer = (ip.parse::<IpAddr>().unwrap(), 5000).into();
        self.engine.accept(self.now, Service::MAIN, peer, web::FRAMING).unwrap()
    }

    pub fn exchange(&mut self, conn: ConnId, bytes: impl AsRef<[u8]>) -> Vec<u8> {
        self.engine.receive(self.now, conn, bytes.as_ref());
        self.wire.settle(self.now, &mut self.engine, drop);
        self.wire.take(conn)
    }

    pub fn ask(&mut self, conn: ConnId, request: &str) -> String {
        String::from_utf8(self.exchange(conn, request)).unwrap()
    }

    /// Lets time pass, a tenth of a second at a time.
    pub fn wait(&mut self, span: Duration) {
        let end = self.now + span;
        while self.now < end {
            self.now = end.min(self.now + Duration::from_millis(100));
            self.wire.settle(self.now, &mut self.engine, drop);
        }
    }

    /// The status that a request gets on a new connection.
    pub fn status(&mut self, ip: &str, request: &str) -> u16 {
        let conn = self.connect(ip);
        self.ask(conn, request)[9..12].parse().unwrap()
    }
}

/// `headers` each end in CRLF.
pub fn get(path: &str, headers: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: game.example:4243\r\n{headers}\r\n")
}

pub fn upgrade(path: &str, headers: &str) -> String {
    let handshake = "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n\
        Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\n";
    get(path, &format!("{handshake}{headers}"))
}

/// The status of each answer in `output`.
pub fn statuses(output: &[u8]) -> Vec<u16> {
    let answers = str::from_utf8(output).unwrap().split("HTTP/1.1 ").skip(1);
    answers.map(|answer| answer[..3].parse().unwrap()).collect()
}
