//! Lists of 4,000 games: whole, and only what has changed.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use anyhow::ensure;
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Random, Seed};
use oudler_runtimes::proto::ogc::wire::extended::Reach;
use rand::seq::index::sample;

use super::clients::{Client, Read, announce_all};
use super::{GAMES, bare, game, serve_strangers};
use crate::Served;
use crate::bench::peers::dpmaster::{self, Dpmaster};
use crate::bench::{Options, Row, Sample, Tally, Target, server_cpu};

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

pub fn run(options: &Options) {
    let sizes = (OnceCell::new(), OnceCell::new());
    let refresh_bytes = || bytes_of(&sizes.0, || refresh(Runtime::Mio));
    let row = Row::new("ogc refresh: a browser, after 1% of 4,000 games changed");
    dpmaster::contend(row, options, theirs)
        .with_bare_loops(|runtime| bare(Some(runtime), refresh_bytes()?, REFRESHES))
        .with_each_runtime(refresh)
        .aiming(Target::new("a browser's refresh", 0.2, &["dpmaster"]))
        .print(options);

    let list_bytes = || bytes_of(&sizes.1, || whole(Runtime::Mio, How::Proven));
    let row = Row::new("ogc list: 4,000 games with all fields, to a proven browser")
        .with("GSO loop", || bare(None, list_bytes()?, LISTS))
        .with_bare_loops(|runtime| bare(Some(runtime), list_bytes()?, LISTS))
        .with_each_runtime(|runtime| whole(runtime, How::Proven))
        .with("mio, proof included", || whole(Runtime::Mio, How::WithProof))
        .with("mio, no pages shared", || whole(Runtime::Mio, How::Apart));
    dpmaster::contend(row, options, theirs)
        .aiming(Target::new("the full list", 1.25, &["GSO loop"]))
        .aiming(Target::new("the full list", 1.0, &["dpmaster"]))
        .print(options);
}

/// What the registry sends for one operation, which a bare loop must send too.
fn bytes_of(
    known: &OnceCell<usize>,
    run: impl FnOnce() -> anyhow::Result<Sample>,
) -> anyhow::Result<usize> {
    let bytes = known.get().copied().map_or_else(|| run().map(|it| it.bytes_each()), Ok)?;
    Ok(*known.get_or_init(|| bytes))
}

/// It has no other way to refresh than to list again.
fn theirs(dpmaster: &Dpmaster) -> anyhow::Result<Sample> {
    let (hosts, browsers) = (Client::many(0..GAMES)?, Client::many(GAMES..GAMES + BROWSERS)?);
    hosts.chunks(64).try_for_each(|hosts| dpmaster.heartbeats(hosts, &mut Tally::default()))?;
    dpmaster.list(&browsers[0], GAMES)?;
    let mut tally = Tally::default();
    let cpu = dpmaster.process.cpu(|| {
        for browser in (0..LISTS).flat_map(|_| &browsers) {
            tally.answered(Instant::now(), dpmaster.list(browser, GAMES)?);
        }
        Ok(())
    })?;
    let sample = tally.sample(cpu, (LISTS * BROWSERS).into());
    Ok(sample.held(dpmaster.process.memory()?).noting("addresses only".into()))
}

/// It needs one request, where the registry needs one for each window.
fn bare(runtime: Option<Runtime>, bytes: usize, times: u32) -> anyhow::Result<Sample> {
    let (browsers, mut tally) = (Client::many(GAMES..GAMES + BROWSERS)?, Tally::default());
    let cpu = bare::segments(runtime, bytes, |server| {
        server_cpu(|| {
            for browser in (0..times).flat_map(|_| &browsers) {
                let (asked, mut received) = (Instant::now(), 0);
                browser.send(server, "list")?;
                while received < bytes {
                    received += browser.receive()?.len();
                }
                tally.answered(asked, received);
            }
            Ok(())
        })
    })?;
    Ok(tally.sample(cpu, (times * BROWSERS).into()))
}

/// Some games change between each ten lists.
fn whole(runtime: Runtime, how: How) -> anyhow::Result<Sample> {
    let mut scene = Scene::new(runtime)?;
    for first in (0..LISTS).flat_map(|_| (0..BROWSERS as usize).step_by(10)) {
        scene.change(4)?;
        let (served, browsers) = (&scene.served, &mut scene.browsers[first..first + 10]);
        let proofs =
            served.reading_cpu(|| browsers.iter_mut().try_for_each(|it| it.prove(served.ogc)))?;
        match how {
            How::Proven => {}
            How::WithProof => scene.cpu += proofs,
            How::Apart => browsers.iter_mut().for_each(Client::stand_apart),
        }
        scene.list(first..first + 10, |read| read.games == GAMES)?;
    }
    scene.sample(LISTS * BROWSERS)
}

fn refresh(runtime: Runtime) -> anyhow::Result<Sample> {
    let (mut scene, changed) = (Scene::new(runtime)?, GAMES / 100);
    for _ in 0..REFRESHES {
        scene.change(changed)?;
        let due = (changed, changed * u32::from(scene.players));
        scene.list(0..BROWSERS as usize, |read| (read.games, read.players) == due)?;
    }
    scene.sample(REFRESHES * BROWSERS)
}

/// A registry whose games have changed in random order, as they would have after a while.
struct Scene {
    served: Served,
    hosts: Vec<Client>,
    browsers: Vec<Client>,
    /// What the last change set.
    players: u16,
    random: Random,
    cpu: Duration,
    tally: Tally,
}

impl Scene {
    fn new(runtime: Runtime) -> anyhow::Result<Scene> {
        let (mut hosts, browsers) =
            (Client::many(0..GAMES)?, Client::many(GAMES..GAMES + BROWSERS)?);
        let (served, random) = (serve_strangers(runtime)?, Seed::from_number(1).random());
        announce_all(&mut hosts, served.ogc)?;
        let (cpu, tally) = Default::default();
        let mut scene = Scene { served, hosts, browsers, players: 1, random, cpu, tally };
        (0..20).try_for_each(|_| scene.change(GAMES / 10))?;
        for browser in &mut scene.browsers {
            browser.prove(scene.served.ogc)?;
            browser.list(scene.served.ogc, Reach::Head)?;
        }
        Ok(scene)
    }

    fn change(&mut self, games: u32) -> anyhow::Result<()> {
        self.players += 1;
        for index in sample(&mut self.random, self.hosts.len(), games as usize) {
            let number = index as u32;
            self.hosts[index].announce(self.served.ogc, number, &game(number, self.players))?;
        }
        Ok(())
    }

    /// Has some of the browsers read what they lack, on the meter.
    fn list(
        &mut self,
        browsers: std::ops::Range<usize>,
        is_right: impl Fn(&Read) -> bool,
    ) -> anyhow::Result<()> {
        self.cpu += self.served.reading_cpu(|| {
            for browser in &mut self.browsers[browsers] {
                let (asked, read) = (Instant::now(), browser.list(self.served.ogc, Reach::Head)?);
                self.tally.answered(asked, read.bytes);
                ensure!(is_right(&read), "a browser read {} games, wrongly", read.games);
            }
            Ok(())
        })?;
        Ok(())
    }

    fn sample(self, lists: u32) -> anyhow::Result<Sample> {
        Ok(self.tally.sample(self.cpu, lists.into()).held(self.served.process.memory()?))
    }
}
