//! Registries, hosts and browsers on a virtual network.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};

use oudler_proto::engine::{Engine, Input, Machine, Outbox, Seed, Service, Time};
use oudler_proto::ogc::*;
use oudler_proto::sim::{self, World};

use crate::far_ip;

pub struct Net {
    world: World,
    seed: u64,
    addresses: u32,
}

#[derive(Clone, Copy)]
pub struct Server {
    pub host: sim::Host<Registry>,
    pub addr: SocketAddr,
}

impl Net {
    pub fn new(seed: u64) -> Net {
        Net { world: World::new(seed), seed: seed << 32, addresses: 0 }
    }

    pub fn seed(&mut self) -> Seed {
        self.seed += 1;
        Seed::from_number(self.seed)
    }

    /// Starts a machine at an address of its own.
    pub fn start<M: Machine + 'static>(&mut self, make: impl FnOnce(Seed) -> M) -> sim::Host<M> {
        self.addresses += 1;
        let machine = make(self.seed());
        self.world.add(far_ip(self.addresses), Engine::new(machine))
    }

    pub fn registry(&mut self, config: RegistryConfig) -> Server {
        let host = self.start(|seed| Registry::new(config, seed));
        Server { host, addr: self.bind(host, PORT, Service::MAIN) }
    }

    pub fn crash(&mut self, server: Server, config: RegistryConfig) {
        let registry = Registry::new(config, self.seed());
        self.restart(server.host, Engine::new(registry));
    }

    pub fn registry_at(&mut self, ip: &str) -> Server {
        let registry = Registry::new(RegistryConfig::default(), self.seed());
        let host = self.world.add(ip.parse().unwrap(), Engine::new(registry));
        Server { host, addr: self.bind(host, PORT, Service::MAIN) }
    }

    pub fn crash_host(&mut self, host: sim::Host<Host>) {
        self.world.crash(host);
    }

    pub fn host(&mut self, registries: &[SocketAddr]) -> sim::Host<Host> {
        let config = HostConfig { registries: registries.to_vec(), ..Default::default() };
        self.start(|seed| Host::new(config, seed))
    }

    pub fn browser(&mut self, registries: &[SocketAddr], filter: Filter) -> sim::Host<Browser> {
        let config =
            BrowserConfig { registries: registries.to_vec(), filter, ..Default::default() };
        self.start(|seed| Browser::new(config, seed))
    }

    /// Announces a game on the port `key`, or for 0 on the host's own.
    pub fn announce(&mut self, host: sim::Host<Host>, key: u16, game: Game) {
        self.command(host, HostCommand::Announce { key: key.into(), port: Some(key), game });
    }

    pub fn listed(&self, server: Server) -> Vec<Listing> {
        by_id(self.machine(server.host).games(server.addr.ip()).map(|listing| listing.owned()))
    }

    pub fn table(&self, browser: sim::Host<Browser>) -> Vec<Listing> {
        by_id(self.machine(browser).games().cloned())
    }
}

fn by_id(games: impl Iterator<Item = Listing>) -> Vec<Listing> {
    let mut games: Vec<_> = games.collect();
    games.sort_by_key(|listing| listing.id);
    games
}

impl Deref for Net {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Net {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

/// A registry of 2004: it ignores what it cannot read.
pub struct OldRegistry(pub Registry);

impl Machine for OldRegistry {
    type Command = RegistryCommand;
    type Event = RegistryEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, RegistryEvent>) {
        if !matches!(input, Input::Datagram { payload: [0xff, ..], .. }) {
            self.0.handle(now, input, out);
        }
    }

    fn command(&mut self, now: Time, it: RegistryCommand, out: &mut Outbox<'_, RegistryEvent>) {
        self.0.command(now, it, out);
    }

    fn deadline(&self) -> Option<Time> {
        self.0.deadline()
    }
}

impl Net {
    pub fn old_registry(&mut self) -> (sim::Host<OldRegistry>, SocketAddr) {
        let old = self.start(|seed| OldRegistry(Registry::new(RegistryConfig::default(), seed)));
        (old, self.bind(old, PORT, Service::MAIN))
    }
}
