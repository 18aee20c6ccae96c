//! Lists of 4,000 games: whole, and only what has changed.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::ensure;
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Random, Seed, Trust};
use oudler_runtimes::proto::ogc::Registry;
use oudler_runtimes::proto::ogc::wire::extended::Reach;
use rand::seq::index::sample;

use super::clients::{Client, announce_all};
use super::{GAMES, bare, game, serve};
use crate::Spawned;
use crate::bench::peers::dpmaster::{self, Dpmaster};
use crate::bench::{Options, Row, Sample, server_cpu};

const BROWSERS: u32 = 50;
/// The lists that each browser reads, which its budget allows.
const LISTS: u32 = 4;
const REFRESHES: u32 = 40;

#[derive(Clone, Copy)]
enum How {
    /// The browser has its token.
    Proven,
    /// Getting it counts too.
    WithProof,
    /// Each page is packed anew, as it is for the first list of a second.
    Apart,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let row = Row::new("ogc refresh: a browser, after 1% of 4,000 games changed");
    dpmaster::contend(row, options, theirs).with_each_runtime(refresh).print(options)?;

    let row = Row::new("ogc list: 4,000 games with all fields, to a proven browser")
        .with("GSO loop", bare)
        .with_each_runtime(|runtime| Ok(whole(runtime, How::Proven)?.0))
        .with("mio, proof included", || Ok(whole(Runtime::Mio, How::WithProof)?.0))
        .with("mio, no pages shared", || Ok(whole(Runtime::Mio, How::Apart)?.0));
    dpmaster::contend(row, options, theirs).print(options)
}

/// It has no other way to refresh than to list again.
fn theirs(dpmaster: &Dpmaster) -> anyhow::Result<Sample> {
    let (hosts, browsers) = (Client::many(0..GAMES)?, Client::many(GAMES..GAMES + BROWSERS)?);
    hosts.chunks(64).try_for_each(|hosts| dpmaster.heartbeats(hosts))?;
    let bytes = dpmaster.list(&browsers[0], GAMES)?;
    let mut turns = (0..LISTS).flat_map(|_| &browsers);
    let cpu =
        dpmaster.process.cpu(|| turns.try_for_each(|it| dpmaster.list(it, GAMES).map(drop)))?;
    Ok(Sample::new(cpu, (LISTS * BROWSERS).into()).noting(format!("{bytes} bytes, addresses only")))
}

/// It needs one request, where the registry needs one for each window.
fn bare() -> anyhow::Result<Sample> {
    let (_, bytes) = whole(Runtime::Mio, How::Proven)?;
    let browsers = Client::many(GAMES..GAMES + BROWSERS)?;
    let cpu = bare::segments(bytes, |server| {
        server_cpu(|| {
            for browser in (0..LISTS).flat_map(|_| &browsers) {
                browser.send(server, "list")?;
                let mut received = 0;
                while received < bytes {
                    received += browser.receive()?.len();
                }
            }
            Ok(())
        })
    })?;
    Ok(Sample::new(cpu, (LISTS * BROWSERS).into()).noting(format!("{bytes} bytes")))
}

/// Some games change between each ten lists.
fn whole(runtime: Runtime, how: How) -> anyhow::Result<(Sample, usize)> {
    let mut scene = Scene::new(runtime)?;
    let (server, mut cpu, mut bytes) = (scene.server, Duration::ZERO, 0);
    for first in (0..LISTS).flat_map(|_| (0..BROWSERS as usize).step_by(10)) {
        scene.change(4)?;
        let browsers = &mut scene.browsers[first..first + 10];
        let proofs = server_cpu(|| browsers.iter_mut().try_for_each(|it| it.prove(server)))?;
        match how {
            How::Proven => {}
            How::WithProof => cpu += proofs,
            How::Apart => browsers.iter_mut().for_each(Client::stand_apart),
        }
        cpu += server_cpu(|| {
            browsers.iter_mut().try_for_each(|browser| {
                let read = browser.list(server, Reach::Head)?;
                ensure!(read.games == GAMES, "{} games were listed", read.games);
                bytes += read.bytes;
                Ok(())
            })
        })?;
    }
    let bytes = bytes / (LISTS * BROWSERS) as usize;
    Ok((Sample::new(cpu, (LISTS * BROWSERS).into()).noting(format!("{bytes} bytes")), bytes))
}

fn refresh(runtime: Runtime) -> anyhow::Result<Sample> {
    let mut scene = Scene::new(runtime)?;
    let (mut cpu, mut bytes) = (Duration::ZERO, 0);
    for _ in 0..REFRESHES {
        scene.change(GAMES / 100)?;
        cpu += server_cpu(|| {
            scene.browsers.iter_mut().try_for_each(|browser| {
                let read = browser.list(scene.server, Reach::Head)?;
                ensure!(
                    read.games == GAMES / 100
                        && read.players == read.games * u32::from(scene.players)
                );
                bytes = read.bytes;
                Ok(())
            })
        })?;
    }
    Ok(Sample::new(cpu, (REFRESHES * BROWSERS).into()).noting(format!("{bytes} bytes")))
}

/// A registry whose games have changed in random order, as they would have after a while.
struct Scene {
    _registry: Spawned<Registry>,
    server: SocketAddr,
    hosts: Vec<Client>,
    browsers: Vec<Client>,
    /// What the last change set.
    players: u16,
    random: Random,
}

impl Scene {
    fn new(runtime: Runtime) -> anyhow::Result<Scene> {
        let (mut hosts, browsers) =
            (Client::many(0..GAMES)?, Client::many(GAMES..GAMES + BROWSERS)?);
        let (_registry, server) = serve(runtime, Trust::NONE);
        announce_all(&mut hosts, server)?;
        let random = Seed::from_number(1).random();
        let mut scene = Scene { _registry, server, hosts, browsers, players: 1, random };
        (0..20).try_for_each(|_| scene.change(GAMES / 10))?;
        for browser in &mut scene.browsers {
            browser.prove(server)?;
            browser.list(server, Reach::Head)?;
        }
        Ok(scene)
    }

    fn change(&mut self, games: u32) -> anyhow::Result<()> {
        self.players += 1;
        for index in sample(&mut self.random, self.hosts.len(), games as usize) {
            let number = index as u32;
            self.hosts[index].announce(self.server, number, &game(number, self.players))?;
        }
        Ok(())
    }
}
