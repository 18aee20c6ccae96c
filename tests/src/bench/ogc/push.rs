//! One change, pushed to 1,000 browsers.

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::ensure;
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Trust;
use oudler_runtimes::proto::ogc::wire::extended::Reach;
use oudler_runtimes::proto::ogc::wire::plain::{Reply, Request};

use super::clients::{Client, Read};
use super::{bare, game, serve};
use crate::bench::{Options, Row, Sample, server_cpu};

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

pub fn run(options: &Options) -> anyhow::Result<()> {
    Row::new("ogc push: a change to 1,000 trusted plain subscribers")
        .with("sendmmsg loop", || bare(PLAIN))
        .with_each_runtime(plain)
        .print(options)?;
    Row::new("ogc push: a change to 1,000 proven browsers")
        .with("sendmmsg loop", || bare(PROVEN))
        .with_each_runtime(proven)
        .print(options)
}

fn bare(load: Load) -> anyhow::Result<Sample> {
    let (host, mut browsers) = (Client::new(0)?, Client::many(1..BROWSERS + 1)?);
    let peers: Vec<SocketAddr> = browsers.iter().map(Client::addr).collect();
    bare::broadcast(load.size, &peers, |server| {
        let change = |players| host.send(server, Request::Game(game(0, players).borrowed()));
        load.run(&mut browsers, change, |browser, _| Ok(browser.receive()?.len()))
    })
}

fn plain(runtime: Runtime) -> anyhow::Result<Sample> {
    let (host, mut browsers) = (Client::new(0)?, Client::many(1..BROWSERS + 1)?);
    let (_registry, server) = serve(runtime, Trust::default());
    let change = |players| host.send(server, Request::Game(game(0, players).borrowed()));
    change(0)?;
    for browser in &browsers {
        browser.send(server, "LISTGAMES:BomberClone")?;
        browser.receive()?;
    }
    PLAIN.run(&mut browsers, change, |browser, players| {
        let push = browser.receive()?;
        ensure!(
            matches!(Reply::decode(&push), Some(Reply::Entry(it)) if it.game.players == players)
        );
        Ok(push.len())
    })
}

fn proven(runtime: Runtime) -> anyhow::Result<Sample> {
    let (mut host, mut browsers) = (Client::new(0)?, Client::many(1..BROWSERS + 1)?);
    let (_registry, server) = serve(runtime, Trust::NONE);
    host.prove(server)?;
    for browser in &mut browsers {
        browser.prove(server)?;
        browser.list(server, Reach::Follow)?;
    }
    let change = |players| host.announce(server, 0, &game(0, players));
    PROVEN.run(&mut browsers, change, |browser, players| {
        let mut read = Read::default();
        browser.page(&mut read)?;
        ensure!((read.games, read.players) == (1, players.into()));
        Ok(read.bytes)
    })
}

impl Load {
    fn run(
        self,
        browsers: &mut [Client],
        change: impl Fn(u16) -> anyhow::Result<()>,
        receive: impl Fn(&mut Client, u16) -> anyhow::Result<usize>,
    ) -> anyhow::Result<Sample> {
        let cpu = server_cpu(|| {
            for players in 10..10 + self.changes {
                change(players)?;
                // Starting with the last, the load is woken once and not for each datagram.
                for browser in browsers.iter_mut().rev() {
                    let size = receive(browser, players)?;
                    ensure!(size.abs_diff(self.size) <= 4, "a push had {size} bytes");
                }
                thread::sleep(self.pause);
            }
            Ok(())
        })?;
        Ok(Sample::new(cpu, self.changes.into()))
    }
}
