//! A protocol of your own, written once and served by each runtime: guess the number.
//!
//! `cargo run --example own_protocol`

use std::cmp::Ordering;
use std::convert::Infallible;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};

use oudler_runtimes::proto::engine::{
    ConnMap, Engine, Framing, Input, Machine, Outbox, Random, Service, Time,
};
use oudler_runtimes::{Node, Runtime, os_seed};
use rand::RngExt;

struct Guessing {
    random: Random,
    secrets: ConnMap<u8>,
}

struct Found(u8);

impl Machine for Guessing {
    type Command = Infallible;
    type Event = Found;

    fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, Found>) {
        match input {
            Input::Opened { conn, .. } => drop(self.secrets.insert(conn, self.random.random())),
            Input::Closed { conn, .. } => drop(self.secrets.remove(conn)),
            // A whole line, however the network cut it.
            Input::Message { conn, payload } => {
                let secret = self.secrets[conn];
                let guess = String::from_utf8_lossy(payload).trim().parse::<u8>();
                match guess.map(|guess| secret.cmp(&guess)) {
                    Err(_) => out.send(conn, "say a number from 0 to 255"),
                    Ok(Ordering::Less) => out.send(conn, "lower"),
                    Ok(Ordering::Greater) => out.send(conn, "higher"),
                    Ok(Ordering::Equal) => {
                        out.send(conn, format_args!("yes, {secret}"));
                        out.close(conn);
                        out.emit(Found(secret));
                    }
                }
            }
            _ => {}
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Found>) {}
}

fn main() -> anyhow::Result<()> {
    for runtime in Runtime::ALL {
        let game = Guessing { random: os_seed()?.random(), secrets: ConnMap::new() };
        let mut node = Node::new(Engine::new(game));
        let addr = node.listen("127.0.0.1:0".parse()?, Service::MAIN, Framing::Lines)?;
        let player = std::thread::spawn(move || bisect(addr));

        let mut found = None;
        runtime.run(node, |Found(secret), control| {
            found = Some(secret);
            control.stop();
        })?;
        let guessed = player.join().expect("the player does not panic")?;
        println!("{runtime}: the number was {guessed}");
        assert_eq!(found, Some(guessed));
    }
    Ok(())
}

/// Any client will do, `nc` included.
fn bisect(server: SocketAddr) -> anyhow::Result<u8> {
    let stream = TcpStream::connect(server)?;
    let (mut answers, mut low, mut high) = (BufReader::new(&stream).lines(), 0u8, 255);
    loop {
        let guess = low.midpoint(high);
        (&stream).write_all(format!("{guess}\n").as_bytes())?;
        match answers.next().transpose()?.as_deref() {
            Some("lower") => high = guess - 1,
            Some("higher") => low = guess + 1,
            _ => return Ok(guess),
        }
    }
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
