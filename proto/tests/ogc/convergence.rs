//! Browsers end with the exact table, whatever the network did.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use oudler_proto::engine::{Random, Seed};
use oudler_proto::ogc::*;
use oudler_proto::sim::{self, Faults};
use rand::RngExt;

use crate::net::{Net, Server};
use crate::{MINUTE, SECOND, count};

const GAMES_PER_HOST: u16 = 20;

/// Hosts whose games change at random, and browsers of each kind of filter.
struct Crowd {
    net: Net,
    server: Server,
    hosts: Vec<sim::Host<Host>>,
    /// What the hosts were last told, by port.
    wanted: BTreeMap<u16, Game>,
    browsers: Vec<(sim::Host<Browser>, Filter)>,
    random: Random,
}

impl Crowd {
    fn new(seed: u64, config: RegistryConfig, games: u16, browsers: usize) -> Crowd {
        let mut net = Net::new(seed);
        let (latency, jitter) = (Duration::from_millis(10), Duration::from_millis(60));
        net.set_faults(Faults {
            loss: 0.3,
            duplication: 0.3,
            latency,
            jitter,
            ..Faults::default()
        });
        let server = net.registry(config);
        let hosts = (0..games / GAMES_PER_HOST).map(|_| net.host(&[server.addr])).collect();
        let filters = [
            Filter::default(),
            Filter::game("chess"),
            Filter { not_full: true, not_empty: true, ..Filter::game("go") },
            Filter { version: Some("1".into()), ..Filter::default() }.with_tag("map", "0"),
        ];
        let browser =
            |filter: &Filter| (net.browser(&[server.addr], filter.clone()), filter.clone());
        let browsers = filters.iter().cycle().take(browsers).map(browser).collect();
        let (wanted, random) = (BTreeMap::new(), Seed::from_number(seed).random());
        let mut crowd = Crowd { net, server, hosts, wanted, browsers, random };
        (1..=games).for_each(|port| crowd.change(port, false));
        crowd
    }

    fn change(&mut self, port: u16, withdraw: bool) {
        let host = self.hosts[usize::from((port - 1) / GAMES_PER_HOST)];
        if withdraw {
            self.wanted.remove(&port);
            return self.net.command(host, HostCommand::Withdraw { key: port.into() });
        }
        let random = &mut self.random;
        let game = Game {
            version: random.random_range(0..2).to_string().into(),
            name: "n".repeat(random.random_range(0..50)).into(),
            players: random.random_range(0..=4),
            max_players: 4,
            ..Game::new(["Chess", "Go", "Tarot"][random.random_range(0..3)])
        };
        let game = game.with_tag("map", random.random_range(0..2).to_string());
        self.wanted.insert(port, game.clone());
        self.net.announce(host, port, game);
    }

    fn churn(&mut self, span: Duration, changes: u32) {
        let ports = self.hosts.len() as u16 * GAMES_PER_HOST;
        for _ in 0..changes {
            let (port, withdraw) =
                (self.random.random_range(1..=ports), self.random.random_bool(0.2));
            self.change(port, withdraw);
            self.net.run_for(span / changes);
        }
    }

    /// Waits, with the faults still on, until the registry and every browser are exact.
    fn converge(&mut self, limit: Duration) -> Duration {
        let start = self.net.now();
        while !self.is_exact() {
            assert!(self.net.now() - start < limit, "no convergence");
            self.net.run_for(2 * SECOND);
        }
        for &(browser, _) in &self.browsers {
            let told = add_up(self.net.events(browser));
            assert!(told.values().map(Arc::as_ref).eq(self.net.machine(browser).games()));
        }
        self.net.now() - start
    }

    fn is_exact(&self) -> bool {
        let mut listed = self.net.listed(self.server);
        listed.sort_by_key(|listing| listing.port);
        listed.iter().map(|it| (&it.port, &it.game)).eq(&self.wanted)
            && self.browsers.iter().all(|(browser, filter)| {
                self.net.machine(*browser).games().eq(listed.iter().filter(|it| filter.matches(it)))
            })
    }
}

/// The table that events describe, by port, game and id.
fn add_up(events: Vec<BrowserEvent>) -> BTreeMap<(u16, Vec<u8>, u32), Arc<Listing>> {
    let mut table = BTreeMap::new();
    let key = |it: &Listing, id| (it.port, it.game.game.clone(), id);
    for event in events {
        match event {
            BrowserEvent::Added(it) => assert!(table.insert(key(&it, it.id), it).is_none()),
            BrowserEvent::Removed(it) => assert!(table.remove(&key(&it, it.id)).is_some()),
            BrowserEvent::Changed(it) => {
                if !table.contains_key(&key(&it, it.id)) {
                    let place = key(&it, 0)..=key(&it, u32::MAX);
                    assert_eq!(table.extract_if(place, |_, _| true).count(), 1);
                }
                table.insert(key(&it, it.id), it);
            }
            _ => {}
        }
    }
    table
}

#[test]
fn a_hundred_browsers_converge_while_four_thousand_games_change() {
    let mut crowd = Crowd::new(1, RegistryConfig::default(), 4000, 100);
    crowd.churn(10 * SECOND, 4000);
    println!("exact {:?} after the last change", crowd.converge(2 * MINUTE));
}

#[test]
fn browsers_converge_across_restarts_and_forgotten_removals() {
    for seed in 0..count("OGC_SEEDS", 6) {
        let tombstones = [4, 64, 1 << 17][seed as usize % 3];
        let config = RegistryConfig { tombstones, ..Default::default() };
        let mut crowd = Crowd::new(seed.into(), config.clone(), 200, 8);
        crowd.churn(10 * SECOND, 400);
        crowd.net.crash(crowd.server, config);
        crowd.churn(10 * SECOND, 400);
        let absent = crowd.browsers[0].0;
        crowd.net.set_reachable(absent, false);
        crowd.churn(20 * SECOND * (seed % 8), 400);
        crowd.net.set_reachable(absent, true);
        crowd.converge(3 * MINUTE);
    }
}

/// Newcomers within one second share pages, which go stale meanwhile.
#[test]
fn each_newcomers_first_list_is_exact() {
    let mut net = Net::new(1);
    let (server, mut random) = (net.registry(RegistryConfig::default()), net.seed().random());
    for step in 0..60 {
        for _ in 0..if step == 0 { 3000 } else { 10 } {
            let (key, players) = (random.random_range(1..1000), random.random_range(0..3));
            let game = Game { players, ..Game::new(["Chess", "Go"][random.random_range(0..2)]) };
            let list = RegistryCommand::List { key, port: key as u16, game };
            let leaves = random.random_bool(0.3);
            net.command(server.host, if leaves { RegistryCommand::Unlist { key } } else { list });
        }
        let filter = [Filter::default(), Filter { not_empty: true, ..Filter::game("Go") }];
        let (registries, filter) = (vec![server.addr], filter[step % 2].clone());
        let wanted = Vec::from_iter(net.listed(server).into_iter().filter(|it| filter.matches(it)));
        let config =
            BrowserConfig { registries, filter, follow: false, window: 4, ..Default::default() };
        let browser = net.start(|seed| Browser::new(config, seed));
        net.run_for(SECOND / 10);
        assert_eq!(net.table(browser), wanted, "step {step}");
    }
}

#[test]
fn clients_that_were_challenged_again_and_again_still_use_a_short_lived_token() {
    let config = RegistryConfig { token_life: Duration::from_secs(2), ..Default::default() };
    let mut net = Net::new(1);
    let server = net.registry(config.clone());
    let (host, browser) =
        (net.host(&[server.addr]), net.browser(&[server.addr], Filter::default()));
    net.announce(host, 5000, Game::new("Chess"));
    // Each request finds a new registry, and then none, until they ask only at leisure.
    for _ in 0..10 {
        net.run_for(Duration::from_millis(2));
        net.crash(server, config.clone());
    }
    net.set_reachable(server.host, false);
    net.run_for(Duration::from_secs(300));
    net.set_reachable(server.host, true);
    net.run_for(Duration::from_secs(120));
    assert_eq!((net.listed(server).len(), net.table(browser).len()), (1, 1));
}
