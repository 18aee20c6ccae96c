//! A hundred browsers and 4,000 changing games, across a link that loses a fifth each way.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::ogc::*;
use oudler_runtimes::{Runtime, os_seed};
use oudler_tests::{PATIENCE, Spawned};
use rand::RngExt;

use crate::namespace::Namespace;

const HOSTS: u16 = 150;
const GAMES: u16 = 4000;
const BROWSERS: u16 = 100;
const LOSE_A_FIFTH: &str = "nft -f - <<END
table ip lossy {
    chain in {
        type filter hook input priority 0
        ip protocol udp counter numgen random mod 5 0 counter drop
    }
}
END";

/// What a browser's events add up to: the players of each game, by its port and id.
type Told = BTreeMap<(u16, u32), u16>;

#[test]
#[ignore = "needs root, to make network namespaces"]
fn browsers_converge_across_a_lossy_link() {
    let (inside, outside) = (Namespace::new(), Namespace::new());
    inside.connect(&outside, "cable", ["192.0.2.1/24", "192.0.2.2/24"]);
    inside.sh(&format!("ip route add 10.0.0.0/16 via 192.0.2.2; {LOSE_A_FIFTH}"));
    outside.sh(&format!("ip route add local 10.0.0.0/16 dev lo; {LOSE_A_FIFTH}"));
    let server: SocketAddr = "192.0.2.1:11111".parse().unwrap();
    let site = |number: u16| SocketAddr::from(([10, 0, number as u8, 1], 0));
    let runtime = |number: u16| Runtime::ALL[usize::from(number) % Runtime::ALL.len()];

    let registry = Registry::new(RegistryConfig::default(), Seed::from_number(1));
    let registry = Spawned::node(Runtime::Mio, inside.node(server, registry));
    let hosts = Vec::from_iter((0..HOSTS).map(|number| {
        let config = HostConfig { registries: vec![server], ..Default::default() };
        let host = Host::new(config, os_seed().unwrap());
        Spawned::filtered(runtime(number), outside.node(site(number), host), |_, _| None)
    }));
    let browsers = Vec::from_iter((HOSTS..HOSTS + BROWSERS).map(|number| {
        let config = BrowserConfig { registries: vec![server], ..Default::default() };
        let node = outside.node(site(number), Browser::new(config, os_seed().unwrap()));
        let table = Arc::new(Mutex::new(Told::new()));
        let told = Arc::clone(&table);
        let follow = move |event| apply(&mut told.lock().unwrap(), event);
        (Spawned::filtered(runtime(number), node, move |event, _| follow(event)), table)
    }));

    let (mut wanted, mut random) = (BTreeMap::new(), Seed::from_number(1).random());
    for step in 0..2 * GAMES {
        let port = if step < GAMES { step + 1 } else { random.random_range(1..=GAMES) };
        let (host, key) = (&hosts[usize::from(port % HOSTS)], port.into());
        if step >= GAMES && random.random_bool(0.1) {
            wanted.remove(&port);
            host.command(HostCommand::Withdraw { key });
        } else {
            wanted.insert(port, step);
            let game = Game { players: step, name: "Friday evening".into(), ..Game::new("Chess") };
            host.command(HostCommand::Announce { key, port: Some(port), game });
        }
        thread::sleep(Duration::from_millis(1));
    }
    let last_change = Instant::now();
    while !browsers.iter().all(|(_, table)| is_exact(&table.lock().unwrap(), &wanted)) {
        assert!(last_change.elapsed() < 2 * PATIENCE, "no convergence");
        thread::sleep(Duration::from_millis(200));
    }
    println!("exact {:?} after the last change", last_change.elapsed());

    let registry = registry.stop();
    let mut listed = Vec::from_iter(registry.games(server.ip()).map(|game| game.owned()));
    listed.sort_by_key(Listing::socket_addr);
    for (browser, _) in browsers {
        assert!(browser.stop().games().eq(&listed));
    }
    for end in [inside, outside] {
        let rule = end.sh("nft list chain ip lossy in");
        let counts = rule.split("packets ").skip(1).map(|it| it.split(' ').next()?.parse().ok());
        let counts: Vec<f64> = counts.flatten().collect();
        println!("{} of {} datagrams were lost", counts[1], counts[0]);
        assert!((0.17..0.23).contains(&(counts[1] / counts[0])));
    }
}

fn apply(told: &mut Told, event: BrowserEvent) -> Option<BrowserEvent> {
    match event {
        BrowserEvent::Added(it) | BrowserEvent::Changed(it) => {
            told.insert((it.port, it.id), it.game.players)
        }
        BrowserEvent::Removed(it) => told.remove(&(it.port, it.id)),
        _ => None,
    };
    None
}

fn is_exact(told: &Told, wanted: &BTreeMap<u16, u16>) -> bool {
    told.iter().map(|((port, _), players)| (port, players)).eq(wanted)
}
