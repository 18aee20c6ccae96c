//! Memory, allocations and wake-ups.

use std::net::SocketAddr;

use allocation_counter::measure;
use oudler_proto::engine::{Engine, Machine, Restore, Seed, Service, Stored, Time};
use oudler_proto::ogc::wire::extended::Request;
use oudler_proto::ogc::*;
use oudler_proto::sim::Recorder;
use rand::RngExt;

use crate::desk::{Desk, NONCE, announcement, bytes};
use crate::{MINUTE, SECOND, chess, count, far, local};

/// A registry, a host and a browser, wired so that the test itself allocates nothing.
struct Loop {
    now: Time,
    registry: Engine<Registry>,
    host: Engine<Host>,
    browser: Engine<Browser>,
    wire: Recorder,
    changes_seen: u32,
    plain_pushes: u32,
}

impl Loop {
    fn turn(&mut self) {
        self.now += SECOND / 5;
        for _ in 0..3 {
            ask(self.now, far(1), &mut self.host, &mut self.registry, &mut self.wire);
            self.changes_seen +=
                ask(self.now, far(2), &mut self.browser, &mut self.registry, &mut self.wire);
            self.wire.settle(self.now, &mut self.registry, drop);
            for datagram in self.wire.datagrams() {
                let (to, payload) = (datagram.route.remote, datagram.payload);
                if to == far(1) {
                    self.host.datagram(self.now, Service::MAIN, far(0), payload);
                } else if to == far(2) {
                    self.browser.datagram(self.now, Service::MAIN, far(0), payload);
                } else {
                    self.plain_pushes += 1;
                }
            }
            self.wire.clear();
        }
    }
}

/// Passes what a client says to the registry, and returns how many events it raised.
fn ask<M: Machine>(
    now: Time,
    from: SocketAddr,
    client: &mut Engine<M>,
    registry: &mut Engine<Registry>,
    wire: &mut Recorder,
) -> u32 {
    let mut events = 0;
    wire.settle(now, client, |_| events += 1);
    wire.datagrams().for_each(|it| registry.datagram(now, Service::MAIN, from, it.payload));
    wire.clear();
    events
}

#[test]
fn warm_machines_allocate_nothing() {
    let (seed, registries) = (Seed::from_number(1), vec![far(0)]);
    let config = RegistryConfig { tombstones: 256, ..Default::default() };
    let host = HostConfig { registries: registries.clone(), ..Default::default() };
    let browser = BrowserConfig { registries, filter: Filter::game("Go"), ..Default::default() };
    let mut all = Loop {
        now: Time::ZERO,
        registry: Engine::new(Registry::new(config, seed.clone())),
        host: Engine::new(Host::new(host, seed.clone())),
        browser: Engine::new(Browser::new(browser, seed)),
        wire: Recorder::default(),
        changes_seen: 0,
        plain_pushes: 0,
    };
    all.host.command(all.now, HostCommand::Announce { key: 0, port: None, game: chess(0) });
    let updates = [0, 1, 2].map(|players| format!("GAME:Go\t1\tn\tt\t{players}\t2\ts"));
    let run = |all: &mut Loop, steps: std::ops::Range<u32>| {
        for step in steps {
            let messages = [
                (far(10 + step % 100), &*updates[step as usize % 3]),
                (local(1), ["GAME:Tarot\t1\tn\tt\t0\t2\ts", "QUIT:"][step as usize % 2]),
                (local(2), "nonsense"),
                (far(3 + step % 7), "LISTGAMES:Chess"),
                (
                    local(3 + step as u16 % 500 / 499),
                    ["LISTQUIT:", "LISTALL:"][step as usize % 500 / 499],
                ),
            ];
            for (from, message) in messages {
                all.registry.datagram(all.now, Service::MAIN, from, message.as_bytes());
            }
            all.turn();
        }
        (std::mem::take(&mut all.changes_seen), std::mem::take(&mut all.plain_pushes))
    };
    run(&mut all, 0..3000);
    let mut seen = (0, 0);
    assert_eq!(measure(|| seen = run(&mut all, 3000..6000)).count_total, 0);
    assert!(seen.0 == 3000 && seen.1 > 12_000, "{seen:?}");
}

#[test]
fn an_idle_registry_wakes_only_to_forget() {
    let mut desk = Desk::new();
    desk.send(local(1), "LISTALL:");
    assert_eq!(desk.deadline, None);
    desk.game(far(1), "Go", 0);
    desk.send(far(2), "LISTALL:");
    assert_eq!(desk.deadline, Some(Time::ZERO + 10 * MINUTE));
    desk.run_for(10 * MINUTE);
    assert_eq!(desk.deadline, Some(Time::ZERO + 30 * MINUTE));
    desk.run_for(20 * MINUTE);
    assert_eq!(desk.deadline, None);
}

/// The costliest case: each game is saved, and is at an untrusted address of its own, and all change
/// in random order, which leaves holes. `OGC_GAMES=1000000` is the full size.
#[test]
fn a_game_takes_at_most_256_bytes() {
    let games = count("OGC_GAMES", 1_000_000 / 16);
    let name = "Somebody's Friday evening!".into();
    let (version, net_type, status) = ("0.11.9".into(), "IPv4".into(), "open".into());
    let mut game =
        Game { name, version, net_type, status, max_players: 16, ..Game::new("BomberClone") };
    assert!(bytes(wire::plain::Request::Game(game.borrowed())).len() == "GAME:".len() + 60);

    let mut kept = None;
    let used = measure(|| {
        let desk = kept.insert(Desk::with(|config| config.proven.games.total = games));
        let restore = |it: &mut Registry| it.restore(Time::ZERO, SECOND, &Stored::default());
        desk.engine.with(Time::ZERO, |registry, _, _| restore(registry)).unwrap();
        let mut random = Seed::from_number(1).random();
        for step in 0..3 * games {
            let owner = if step < games { step } else { random.random_range(0..games) };
            let from =
                SocketAddr::from((std::net::Ipv4Addr::from_bits(0x2000_0000 + 16 * owner), 1));
            game.players = step as u16 % 16;
            let (token, ask) = (desk.token(from), announcement(owner, step, &game));
            desk.send(from, Request { nonce: NONCE, token, ask });
            desk.sent.clear();
            if let Some(save) = desk.saves.pop() {
                desk.engine.command(desk.now, save.saved(SECOND).into());
            }
            desk.run_for(25 * SECOND / games);
        }
    });
    assert_eq!(kept.unwrap().stats().games, games as usize);
    let (at_end, at_most) =
        (used.bytes_current / i64::from(games), used.bytes_max / u64::from(games));
    println!("{at_end} bytes a game, and {at_most} at the peak");
    assert!(at_most <= 256);
}
