//! An update to a random game, among few and among a million.

use anyhow::{bail, ensure};
use oudler_runtimes::proto::engine::{Engine, Seed, Service, Time};
use oudler_runtimes::proto::ogc::wire::extended::Answer;
use oudler_runtimes::proto::ogc::{Registry, RegistryConfig};
use oudler_runtimes::proto::sim::Recorder;
use oudler_runtimes::{Node, Runtime};
use rand::RngExt;

use super::clients::{Client, announcement, decode};
use super::{GAMES, game};
use crate::bench::{Options, Row, Sample, server_cpu};
use crate::{LOOPBACK, Spawned};

const SOCKETS: u32 = 64;
const UPDATES: u32 = 1000 * SOCKETS;

pub fn run(options: &Options) {
    Row::new("ogc update: of a random game from a trusted host, 64 at a time")
        .with("mio, 4,000 games", || update(GAMES))
        .with("mio, 1,000,000 games", || update(1_000_000))
        .print(options);
}

fn update(games: u32) -> anyhow::Result<Sample> {
    let mut hosts = Client::many(0..SOCKETS)?;
    let mut random = Seed::from_number(1).random();
    // Each socket has its own share of the games.
    let mut pick = |host: u32| random.random_range(0..games / SOCKETS) * SOCKETS + host;
    let changed = (0..games).map(|index| (pick(index % SOCKETS), 1));
    let mut node = Node::new(filled(&hosts, (0..games).map(|it| (it, 0)).chain(changed))?);
    let server = node.bind(LOOPBACK, Service::MAIN)?;
    let registry = Spawned::node(Runtime::Mio, node);
    hosts.iter_mut().try_for_each(|host| host.prove(server))?;

    let mut update = |(index, host): (u32, &Client)| {
        let number = pick(index % SOCKETS);
        host.announcement(number, &game(number, (2 + index / SOCKETS) as u16))
    };
    let updates: Vec<_> = (0..UPDATES).zip(hosts.iter().cycle()).map(&mut update).collect();
    let cpu = server_cpu(|| {
        updates.chunks(hosts.len()).try_for_each(|updates| {
            hosts.iter().zip(updates).try_for_each(|(host, update)| host.send(server, update))?;
            hosts.iter().try_for_each(|host| host.acknowledgement().map(drop))
        })
    })?;
    let stats = registry.stop().stats();
    ensure!(stats.games == games as usize && stats.changes >= (games + UPDATES).into());
    Ok(Sample::new(cpu, UPDATES.into()))
}

/// A registry that has heard each `(game, players)` from its host, without the time that sockets
/// would take.
fn filled(
    hosts: &[Client],
    announcements: impl Iterator<Item = (u32, u16)>,
) -> anyhow::Result<Engine<Registry>> {
    let mut config = RegistryConfig::default();
    config.proven.games.total = 1_000_000;
    let mut engine = Engine::new(Registry::new(config, Seed::from_number(1)));
    let mut hosts: Vec<_> = hosts.iter().map(|host| (host.addr(), [0; 8])).collect();
    let mut wire = Recorder::default();
    for (number, players) in announcements {
        let (from, token) = &mut hosts[(number % SOCKETS) as usize];
        loop {
            let request = announcement(*token, number, &game(number, players));
            wire.clear();
            engine.datagram(Time::ZERO, Service::MAIN, *from, &request);
            wire.settle(Time::ZERO, &mut engine, drop);
            match wire.datagrams().next().map(|it| decode(it.payload)).transpose()? {
                Some((Answer::Token { token: issued, .. }, _)) => *token = issued,
                Some((Answer::Listed { .. }, _)) => break,
                other => bail!("not listed: {other:?}"),
            }
        }
    }
    Ok(engine)
}
