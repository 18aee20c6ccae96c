//! One scripted exchange with the whole server gives the same bytes in memory and on each runtime.

use std::net::SocketAddr;
use std::time::Duration;

use oudler_runtimes::proto::bundle::{self, Bundle, Parts};
use oudler_runtimes::proto::engine::{ConnId, Engine, Framing, Seed, Service, Time};
use oudler_runtimes::proto::feed::demo::{Tag, TagConfig};
use oudler_runtimes::proto::sim::Recorder;
use oudler_runtimes::proto::{feed, ogc, tarot};
use oudler_runtimes::{Node, Runtime};
use oudler_tests::{LOOPBACK, Spawned, TcpClient, UdpClient, on_each_runtime};

on_each_runtime!(a_script_gives_the_bytes_that_it_gave_in_memory);

const LISTENERS: [(Service, Framing); 2] =
    [(bundle::TAROT, tarot::FRAMING), (bundle::FEED, feed::FRAMING)];

fn server() -> Engine<Bundle> {
    let tables = tarot::ServerConfig { turn_clock: None, thinkers: 0, ..Default::default() };
    // What a tick says depends on when it falls, so none does.
    let mut tag = TagConfig::default();
    tag.server.tick = Duration::from_hours(1);
    Engine::new(Bundle::new(Parts {
        registry: Some(ogc::Registry::new(Default::default(), Seed::from_number(1))),
        tarot: Some(tarot::Server::new(tables, Seed::from_number(2))),
        feed: Some(Tag::server(tag, Seed::from_number(3)).unwrap()),
        ..Parts::default()
    }))
}

enum Act {
    Connect(usize),
    Write(usize, Vec<u8>),
    Datagram(&'static str),
}

/// What was done, and all that it drew.
struct Step {
    act: Act,
    written: Vec<Vec<u8>>,
    datagrams: Vec<Vec<u8>>,
}

/// Writes the script by playing it against an engine in memory.
struct Rehearsal {
    engine: Engine<Bundle>,
    wire: Recorder,
    client: SocketAddr,
    conns: Vec<ConnId>,
    steps: Vec<Step>,
}

impl Rehearsal {
    fn act(&mut self, act: Act) {
        let Rehearsal { engine, wire, client, conns, steps } = self;
        match &act {
            &Act::Connect(listener) => {
                let (service, framing) = LISTENERS[listener];
                conns.push(engine.accept(Time::ZERO, service, *client, framing).unwrap());
            }
            Act::Write(who, bytes) => engine.receive(Time::ZERO, conns[*who], bytes),
            Act::Datagram(text) => {
                engine.datagram(Time::ZERO, bundle::OGC, *client, text.as_bytes())
            }
        }
        wire.settle(Time::ZERO, engine, drop);
        let written = conns.iter().map(|&conn| wire.take(conn)).collect();
        let datagrams = wire.datagrams().map(|datagram| datagram.payload.into()).collect();
        wire.clear();
        steps.push(Step { act, written, datagrams });
    }

    fn say(&mut self, who: usize, line: &str) {
        self.act(Act::Write(who, format!("{line}\r\n").into()));
    }

    /// Three players with no rules play one deal to its end.
    fn play_tarot(&mut self) {
        for (who, entry) in ["create tarot 3 den", "join den", "JOIN Den"].into_iter().enumerate() {
            self.act(Act::Connect(0));
            self.say(who, "SAY_nonsense");
            self.say(who, &format!("SAY_nick p{who}"));
            self.say(who, &format!("SAY_game {entry}"));
        }
        loop {
            let written = self.steps.last().unwrap().written.iter();
            let texts = written.map(|bytes| String::from_utf8(bytes.clone()).unwrap());
            let is_asked =
                |text: &String| text.lines().last().is_some_and(|it| it.starts_with("ASK"));
            let (who, text) = texts.enumerate().find(|(_, text)| is_asked(text)).unwrap();
            let choices = text.lines().find_map(|line| line.strip_prefix("INFO_choices "));
            let choices: Vec<_> = choices.unwrap_or_default().split(' ').collect();
            let answer = match text.lines().last().unwrap() {
                "ASK_bid" => format!("SAY_bid {}", if who == 0 { "GARDE" } else { "PASSE" }),
                "ASK_chien" => format!("SAY_chien {}", choices[..6].join(" ")),
                "ASK_announce" => "SAY_announce NONE".into(),
                "ASK_card" => format!("SAY_card {}", choices[0]),
                _ => return assert!(text.contains("INFO_end_of_game GARDE"), "{text}"),
            };
            self.say(who, &answer);
        }
    }

    fn join_the_feed(&mut self) {
        for handshake in [b"\x05\0\0\x01\0\0\0", b"\x05\0\0\x09\0\0\0"] {
            self.act(Act::Connect(1));
            self.act(Act::Write(self.conns.len() - 1, handshake.into()));
        }
        let joined = self.steps[self.steps.len() - 3].written.last().unwrap();
        assert!(joined.len() > 100 * 25, "the world did not come: {joined:?}");
    }

    fn use_the_registry(&mut self) {
        let game = "GAME:Chess\t1.0\tFriday\tTCP4\t1\t2\twaiting";
        for message in [game, "LISTALL:", "nonsense", "QUIT:"] {
            self.act(Act::Datagram(message));
        }
        assert!(self.steps.last().unwrap().datagrams[0].starts_with(b"DELENTRY"));
    }
}

fn a_script_gives_the_bytes_that_it_gave_in_memory(runtime: Runtime) {
    let mut node = Node::new(server());
    let udp = UdpClient::connect(node.bind(LOOPBACK, bundle::OGC).unwrap());
    let listeners = LISTENERS.map(|(service, framing)| node.listen(LOOPBACK, service, framing));
    let listeners = listeners.map(Result::unwrap);

    let (client, wire) = (udp.socket().local_addr().unwrap(), Recorder::default());
    let mut rehearsal = Rehearsal { engine: server(), wire, client, conns: vec![], steps: vec![] };
    rehearsal.play_tarot();
    rehearsal.use_the_registry();
    rehearsal.join_the_feed();

    let _server = Spawned::node(runtime, node);
    let mut clients = Vec::new();
    for Step { act, written, datagrams } in rehearsal.steps {
        match act {
            Act::Connect(listener) => clients.push(TcpClient::connect(listeners[listener])),
            Act::Write(who, bytes) => clients[who].send(bytes),
            Act::Datagram(text) => udp.send(text),
        }
        for (client, bytes) in clients.iter_mut().zip(written) {
            let [got, expected] = [client.bytes(bytes.len()), bytes];
            assert_eq!(got.escape_ascii().to_string(), expected.escape_ascii().to_string());
        }
        datagrams.into_iter().for_each(|datagram| assert_eq!(udp.receive(), datagram));
    }
}
