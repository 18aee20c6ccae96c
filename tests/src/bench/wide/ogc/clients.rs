//! The clients' own side, with a registry that is off the meter.

use std::time::Duration;

use anyhow::ensure;
use oudler_runtimes::proto::engine::{Engine, Machine, Seed, Service};
use oudler_runtimes::proto::ogc::{
    Browser, BrowserConfig, Host, HostCommand, HostConfig, Registry, RegistryConfig,
};

use super::scene::{SECOND, Scene, friend, named, usual};
use crate::bench::{Rig, Sample};

const ROUND_TRIP: Duration = Duration::from_millis(10);

pub fn list(games: usize) -> anyhow::Result<Sample> {
    let (browser, _) = listed(games)?;
    Ok(browser.sample(games as u64))
}

pub fn list_again(games: usize) -> anyhow::Result<Sample> {
    let (mut browser, mut scene) = listed(games)?;
    let registry = Registry::new(RegistryConfig::default(), Seed::from_number(2));
    scene.rig = Rig::new(Engine::new(registry));
    // The plain hosts are back, and the proven ones are not.
    scene.announce((1..games).step_by(2), SECOND, named);
    browser.reset();
    talk(&mut browser, &mut scene, 11 * SECOND);
    ensure!(browser.engine.machine().games().len() == games / 2);
    Ok(browser.sample(games as u64))
}

pub fn host(games: usize) -> anyhow::Result<Sample> {
    let config = HostConfig { registries: vec![friend(0)], ..Default::default() };
    let mut host = Rig::new(Engine::new(Host::new(config, Seed::from_number(3))));
    let announce = |key| HostCommand::Announce { key: key as u64, port: None, game: usual(key) };
    host.each((0..games).map(announce), Engine::command);
    let mut scene = Scene::new(0)?;
    talk(&mut host, &mut scene, SECOND + SECOND * games as u32 / 3000);
    ensure!(scene.stats().games == games);
    Ok(host.sample(games as u64))
}

fn listed(games: usize) -> anyhow::Result<(Rig<Browser>, Scene)> {
    let config = BrowserConfig { registries: vec![friend(0)], ..Default::default() };
    let mut browser = Rig::new(Engine::new(Browser::new(config, Seed::from_number(3))));
    let mut scene = Scene::filled(games, named)?;
    talk(&mut browser, &mut scene, SECOND);
    ensure!(browser.engine.machine().games().len() == games);
    Ok((browser, scene))
}

/// Passes datagrams both ways for `span`. The client turns only when it has cause to.
fn talk<M: Machine>(client: &mut Rig<M>, scene: &mut Scene, span: Duration) {
    let (end, mut deadline) = (client.now + span, client.turn(|_, _| {}));
    while client.now < end {
        let requests = client.wire.datagrams().map(|it| (friend(1), it.payload.to_vec()));
        scene.rig.wire.clear();
        scene.deliver(&requests.collect::<Vec<_>>());
        client.wire.clear();
        client.now += ROUND_TRIP;
        let answers = scene.rig.wire.datagrams();
        if answers.len() > 0 || deadline.is_some_and(|deadline| deadline <= client.now) {
            deadline = client.turn(|engine, now| {
                answers.for_each(|it| engine.datagram(now, Service::MAIN, friend(0), it.payload));
            });
        }
    }
}
