//! A machine of your own around one of ours. A `Player` goes back only to a server that it has
//! once reached; this wrapper redials through a list of servers until one answers.
//!
//! `cargo run --example wrap_and_redial`

use std::net::SocketAddr;
use std::time::Duration;

use oudler_runtimes::proto::engine::{
    Child, Endpoint, Engine, Input, Machine, Outbox, Seed, Service, Time,
};
use oudler_runtimes::proto::tarot::wire::Name;
use oudler_runtimes::proto::tarot::{
    self, Player, PlayerCommand, PlayerConfig, PlayerEvent, Server, ServerConfig, Stop,
};
use oudler_runtimes::{Node, mio, os_seed};

const PAUSE: Duration = Duration::from_millis(200);

struct Roamer {
    servers: Vec<SocketAddr>,
    nick: Name,
    seed: Seed,
    tries: usize,
    state: State,
}

enum State {
    Resting { until: Time },
    Playing(Box<Child<Player>>),
}

impl Roamer {
    fn next_player(&mut self) -> State {
        let server = self.servers[self.tries % self.servers.len()];
        self.tries += 1;
        let config = PlayerConfig::new(Endpoint::tcp(server, tarot::FRAMING), self.nick);
        let seed = self.seed.derive(&self.tries.to_string());
        State::Playing(Box::new(Child::new(Player::new(config, seed))))
    }
}

impl Machine for Roamer {
    type Command = PlayerCommand;
    type Event = PlayerEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, PlayerEvent>) {
        match &mut self.state {
            State::Resting { until } if *until <= now => self.state = self.next_player(),
            State::Resting { .. } => {}
            State::Playing(player) => {
                // The wrapper sees each event first, and may act on it or keep it to itself.
                let mut lost = false;
                for event in player.handle(now, input, out) {
                    match event {
                        PlayerEvent::Stopped(Stop::Unreachable(_)) => lost = true,
                        event => out.emit(event),
                    }
                }
                if lost {
                    self.state = State::Resting { until: now + PAUSE };
                }
            }
        }
    }

    fn command(&mut self, now: Time, command: PlayerCommand, out: &mut Outbox<'_, PlayerEvent>) {
        if let State::Playing(player) = &mut self.state {
            player.command(now, command, out).for_each(|event| out.emit(event));
        }
    }

    fn deadline(&self) -> Option<Time> {
        match &self.state {
            State::Resting { until } => Some(*until),
            State::Playing(player) => player.deadline(),
        }
    }
}

fn main() -> anyhow::Result<()> {
    let mut server = Node::new(Engine::new(Server::new(ServerConfig::default(), os_seed()?)));
    let alive = server.listen("127.0.0.1:0".parse()?, Service::MAIN, tarot::FRAMING)?;
    std::thread::spawn(|| mio::run(server, |_, _| {}));
    // Nothing can listen on port 0.
    let dead = SocketAddr::new(alive.ip(), 0);

    let roamer = Roamer {
        servers: vec![dead, alive],
        nick: "Ann".parse()?,
        seed: os_seed()?,
        tries: 0,
        state: State::Resting { until: Time::ZERO },
    };
    let roamer = mio::run(Node::new(Engine::new(roamer)), |event, control| {
        if event == PlayerEvent::Lobby {
            control.stop();
        }
    })?;
    println!("reached a lobby on try {}", roamer.tries);
    assert_eq!(roamer.tries, 2);
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
