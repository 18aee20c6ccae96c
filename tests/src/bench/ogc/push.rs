//! One change, pushed to 1,000 browsers.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::ogc::wire::extended::Reach;
use oudler_runtimes::proto::ogc::wire::plain::{Reply, Request};

use super::clients::{Client, Read};
use super::{bare, game, serve_strangers};
use crate::Served;
use crate::bench::{Options, Row, Sample, Tally, Target, oudler, server_cpu};

const BROWSERS: u32 = 1000;
/// A proven browser gets ten pushes a second, and faster changes would share one.
const PROVEN: Load = Load { changes: 20, pause: Duration::from_millis(100), size: 96 };
const PLAIN: Load = Load { changes: 60, pause: Duration::ZERO, size: 75 };

#[derive(Clone, Copy)]
struct Load {
    changes: u16,
    pause: Duration,
    /// The bytes of a push, which the registry's are checked against.
    size: usize,
}

pub fn run(options: &Options) {
    Row::new("ogc push: a change to 1,000 trusted plain subscribers")
        .with("sendmmsg loop", || bare(None, PLAIN))
        .with_bare_loops(|runtime| bare(Some(runtime), PLAIN))
        .with_each_runtime(plain)
        .aiming(Target::new("a push to 1,000 subscribers", 1.15, &["sendmmsg loop"]))
        .print(options);
    Row::new("ogc push: a change to 1,000 proven browsers")
        .with("sendmmsg loop", || bare(None, PROVEN))
        .with_bare_loops(|runtime| bare(Some(runtime), PROVEN))
        .with_each_runtime(proven)
        .aiming(Target::new("a push to 1,000 browsers", 1.15, &["sendmmsg loop"]))
        .print(options);
}

fn bare(runtime: Option<Runtime>, load: Load) -> anyhow::Result<Sample> {
    let (host, mut browsers) = (Client::new(0)?, Client::many(1..BROWSERS + 1)?);
    let peers: Vec<SocketAddr> = browsers.iter().map(Client::addr).collect();
    bare::broadcast(runtime, load.size, &peers, |server| {
        let change = |players| host.send(server, Request::Game(game(0, players).borrowed()));
        load.run(None, &mut browsers, change, |browser, _| Ok(browser.receive()?.len()))
    })
}

fn plain(runtime: Runtime) -> anyhow::Result<Sample> {
    let (host, mut browsers) = (Client::new(0)?, Client::many(1..BROWSERS + 1)?);
    let served = Served::start(oudler(runtime), &[])?;
    let server = served.ogc;
    let change = |players| host.send(server, Request::Game(game(0, players).borrowed()));
    change(0)?;
    for browser in &browsers {
        browser.send(server, "LISTGAMES:BomberClone")?;
        browser.receive()?;
    }
    PLAIN.run(Some(&served), &mut browsers, change, |browser, players| {
        let push = browser.receive()?;
        ensure!(
            matches!(Reply::decode(&push), Some(Reply::Entry(it)) if it.game.players == players)
        );
        Ok(push.len())
    })
}

fn proven(runtime: Runtime) -> anyhow::Result<Sample> {
    let (mut host, mut browsers) = (Client::new(0)?, Client::many(1..BROWSERS + 1)?);
    let served = serve_strangers(runtime)?;
    let server = served.ogc;
    host.prove(server)?;
    for browser in &mut browsers {
        browser.prove(server)?;
        browser.list(server, Reach::Follow)?;
    }
    let change = |players| host.announce(server, 0, &game(0, players));
    PROVEN.run(Some(&served), &mut browsers, change, |browser, players| {
        let mut read = Read::default();
        browser.page(&mut read)?;
        ensure!((read.games, read.players) == (1, players.into()));
        Ok(read.bytes)
    })
}

impl Load {
    fn run(
        self,
        served: Option<&Served>,
        browsers: &mut [Client],
        change: impl Fn(u16) -> anyhow::Result<()>,
        receive: impl Fn(&mut Client, u16) -> anyhow::Result<usize>,
    ) -> anyhow::Result<Sample> {
        let mut tally = Tally::default();
        let load = || {
            for players in 10..10 + self.changes {
                let asked = Instant::now();
                change(players)?;
                // Starting with the last, the load is woken once and not for each datagram.
                for browser in browsers.iter_mut().rev() {
                    let size = receive(browser, players)?;
                    tally.answered(asked, size);
                    ensure!(size.abs_diff(self.size) <= 4, "a push had {size} bytes");
                }
                thread::sleep(self.pause);
            }
            Ok(())
        };
        let Some(served) = served else {
            return server_cpu(load).map(|cpu| tally.sample(cpu, self.changes.into()));
        };
        let cpu = served.cpu(load)?;
        Ok(tally.sample(cpu, self.changes.into()).held(served.process.memory()?))
    }
}
