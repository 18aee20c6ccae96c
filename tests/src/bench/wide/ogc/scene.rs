//! A registry that saves, and the peers that a shape plays.

use std::cell::RefCell;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, ensure};
use oudler_runtimes::proto::engine::{Engine, Restore, Save, Seed, Service, Stored, Time};
use oudler_runtimes::proto::ogc::wire::extended::{Answer, Ask, Epoch, Request, Token};
use oudler_runtimes::proto::ogc::wire::plain;
use oudler_runtimes::proto::ogc::{Game, Registry, RegistryConfig, RegistryEvent, Stats};

use crate::bench::Rig;
use crate::bench::ogc::clients::{announcement, decode, encoded};

pub const SECOND: Duration = Duration::from_secs(1);
const WALL: Duration = Duration::from_secs(1_800_000_000);
const TOGETHER: usize = 256;

pub struct Scene {
    pub rig: Rig<Registry>,
    pub disk: Rc<RefCell<Disk>>,
    /// The hosts of each number up to its length can be proven.
    tokens: Vec<Token>,
}

#[derive(Default)]
pub struct Disk {
    pub fails: bool,
    pub saves: Vec<Save>,
}

impl Scene {
    /// An empty registry, with room for so many hosts, which have their tokens.
    pub fn new(hosts: usize) -> anyhow::Result<Scene> {
        let disk = Rc::<RefCell<Disk>>::default();
        let writer = disk.clone();
        let rig = Rig::new(Engine::new(registry(hosts, &Stored::default())?));
        let rig = rig.answering(move |event| {
            let (RegistryEvent::Save(save), mut disk) = (event, writer.borrow_mut()) else {
                return None;
            };
            let receipt = if disk.fails { save.failed() } else { save.saved(WALL) };
            if !disk.fails {
                disk.saves.push(save);
            }
            Some(receipt.into())
        });
        let mut scene = Scene { rig, disk, tokens: Vec::new() };
        for host in 0..hosts {
            let (token, ..) = scene.prove(stranger(host))?;
            scene.tokens.push(token);
        }
        scene.rig.reset();
        Ok(scene)
    }

    /// A registry that has listed and saved a game for each host, half of them in each dialect.
    pub fn filled(hosts: usize, game: impl Fn(usize) -> Game) -> anyhow::Result<Scene> {
        let mut scene = Scene::new(hosts)?;
        scene.announce(0..hosts, 10 * SECOND, game);
        scene.rig.run_for(SECOND);
        ensure!(scene.stats().games == hosts, "{} games are listed", scene.stats().games);
        scene.rig.reset();
        Ok(scene)
    }

    pub fn prove(&mut self, from: SocketAddr) -> anyhow::Result<(Token, Epoch, u64)> {
        let Rig { engine, wire, now, .. } = &mut self.rig;
        let request = encoded(Request { nonce: [0; 8], token: [0; 8], ask: Ask::Leave });
        wire.clear();
        engine.datagram(*now, Service::MAIN, from, &request);
        // Unmetered, and it leaves any event for the next turn.
        let _ = engine.flush(*now, wire);
        match decode(wire.datagrams().next().context("no answer came")?.payload)?.0 {
            Answer::Token { token, epoch, since, .. } => Ok((token, epoch, since)),
            other => anyhow::bail!("no token came, but {other:?}"),
        }
    }

    /// Has each host announce, evenly over `span`: the even ones proven, and the odd ones plain.
    pub fn announce(
        &mut self,
        hosts: impl ExactSizeIterator<Item = usize>,
        span: Duration,
        game: impl Fn(usize) -> Game,
    ) {
        let tokens = std::mem::take(&mut self.tokens);
        let message = |host: usize| match host % 2 {
            0 => announcement(tokens[host], host as u32, &game(host)),
            _ => encoded(plain::Request::Game(game(host).borrowed())),
        };
        self.send(hosts.map(|host| (stranger(host), message(host))), span);
        self.tokens = tokens;
    }

    /// Delivers datagrams, evenly over `span`, and drops the answers.
    pub fn send(
        &mut self,
        mut datagrams: impl ExactSizeIterator<Item = (SocketAddr, Vec<u8>)>,
        span: Duration,
    ) {
        let turns = datagrams.len().div_ceil(TOGETHER) as u32;
        for _ in 0..turns {
            self.rig.wire.clear();
            self.deliver(&datagrams.by_ref().take(TOGETHER).collect::<Vec<_>>());
            self.rig.run_for(span / turns);
        }
    }

    /// Delivers datagrams at once, and leaves the answers on the wire.
    pub fn deliver(&mut self, datagrams: &[(SocketAddr, Vec<u8>)]) {
        self.rig.each(datagrams, |engine, now, (from, bytes)| {
            engine.datagram(now, Service::MAIN, *from, bytes);
        });
    }

    pub fn stats(&self) -> Stats {
        self.rig.engine.machine().stats()
    }

    /// How many records the store has been handed since it was last asked.
    pub fn records(&self) -> usize {
        self.disk.borrow_mut().saves.drain(..).map(|save| save.changes().count()).sum()
    }
}

/// One with the default limits, or as many games as `hosts` need.
pub fn registry(hosts: usize, stored: &Stored) -> anyhow::Result<Registry> {
    let mut config = RegistryConfig::default();
    for games in [&mut config.plain.games, &mut config.proven.games] {
        games.total = games.total.max(hosts.div_ceil(2) as u32);
    }
    let mut registry = Registry::new(config, Seed::from_number(1));
    registry.restore(Time::ZERO, WALL, stored)?;
    Ok(registry)
}

/// An untrusted address, in a site of its own.
pub fn stranger(number: usize) -> SocketAddr {
    (Ipv4Addr::from_bits(0x2000_0001 + ((number as u32) << 8)), 5000).into()
}

/// A trusted one, for a load that is beyond the budgets.
pub fn friend(number: usize) -> SocketAddr {
    (Ipv4Addr::from_bits(0x7f00_0001 + number as u32), 5000).into()
}

pub fn usual(number: usize) -> Game {
    crate::bench::ogc::game(number as u32, 1)
}

pub fn named(number: usize) -> Game {
    Game { game: format!("Game {number}").into(), ..usual(number) }
}
