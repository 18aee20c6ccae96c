//! The registry and its store, a host, a browser, and the codecs of both dialects.

#![no_main]

use std::cell::Cell;
use std::net::Ipv6Addr;

use arbitrary::Arbitrary;
use oudler_fuzz::{Edit, Fault, Rig, Store, Text, encoded};
use oudler_proto::engine::{Rate, Save, Seed, Service};
use oudler_proto::ogc::wire::{extended, plain};
use oudler_proto::ogc::*;
use oudler_proto::sim::Probe;

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b"\t", b"GAME:", b"QUIT", b"LISTGAMES:", b"LISTALL", b"LISTQUIT", b"ENTRY:", b"DELENTRY:",
    b"ERROR:", b"chess", b"Go", b"=", b" ", b"\r\n", b"\xc3\xa9", b"::1\t", b"10.0.0.9\t",
    b"GAME:Chess\t1\tFriday\tTCP4\t1\t2\twaiting", b"ENTRY:1\th\t1\tGo\t1\tTCP4\tn\ts\t1\t2",
    b"\xff?1", b"\xff!1", b"\xff\xff\xff\xff\x0f", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

#[derive(Arbitrary, Debug)]
enum Step {
    Wait(u8),
    Fault(Fault),
    /// From a trusted address, or not.
    Plain(bool, Text),
    Announce(u8, Box<AnyGame>),
    /// That many games at once.
    Crowd(u8),
    Withdraw(u8),
    ListOwn(bool, Option<Box<AnyGame>>),
    Filter(Option<Text>, Option<Text>, Text, [bool; 4]),
    Refresh,
    Meet(u8),
    Rebind,
    Restart(bool, Option<(u8, Edit)>),
}

#[derive(Arbitrary, Debug)]
struct AnyGame([Text; 6], Option<Text>, u16, u16);

impl AnyGame {
    fn spell(self) -> Game {
        let AnyGame(texts, data, players, max_players) = self;
        let [game, version, name, net_type, status, tags] = texts.map(|text| text.spell(WORDS));
        let data = data.map(|text| text.spell(WORDS));
        Game { game, version, name, net_type, players, max_players, status, data, tags }
    }
}

libfuzzer_sys::fuzz_target!(|steps: Vec<Step>| run(steps));

fn run(steps: Vec<Step>) {
    let (mut rig, mut store, runs) =
        (Rig::new(WORDS, check_codecs), Store::default(), Cell::new(0));
    let new = || Registry::new(config(), Seed::from_number(runs.replace(runs.get() + 1)));
    let registry = rig.add([192, 0, 2, 1], store.restore(new, None, WORDS));
    let addr = rig.world.bind(registry, PORT, Service::MAIN);
    rig.world.set_tap(move |from, _, payload| check_sent(from == addr, payload));

    let host = HostConfig { registries: vec![addr], ..HostConfig::default() };
    let host = rig.add(Ipv6Addr::from_bits(1 << 125), Host::new(host, Seed::from_number(1)));
    let browser =
        BrowserConfig { registries: vec![addr], window: 4, max_games: 40, ..Default::default() };
    let browser = rig.add([10, 0, 0, 2], Browser::new(browser, Seed::from_number(2)));
    let old = [[10, 0, 0, 3], [127, 0, 0, 1]].map(|ip| rig.add(ip, Probe::default()));

    for step in steps {
        let world = &mut rig.world;
        match step {
            Step::Wait(span) => rig.wait(span),
            Step::Fault(fault) => rig.inject(fault),
            Step::Plain(trusted, text) => {
                let bytes = text.spell(WORDS);
                world.with(old[usize::from(trusted)], |_, _, out| out.send_to(addr, bytes));
            }
            Step::Announce(key, game) => world.command(host, announce(key, game.spell())),
            Step::Crowd(count) => (0..count % 100).for_each(|key| {
                let game = Game { name: vec![b'n'; 60], players: count.into(), ..Game::new("Go") };
                world.command(host, announce(key, game));
            }),
            Step::Withdraw(key) => world.command(host, HostCommand::Withdraw { key: key.into() }),
            Step::ListOwn(key, game) => {
                let key = key.into();
                let list = game.map(|it| RegistryCommand::List { key, port: 1, game: it.spell() });
                world.command(registry, list.unwrap_or(RegistryCommand::Unlist { key }));
            }
            Step::Filter(game, version, tags, [not_full, not_empty, one_family, v4]) => {
                let [game, version] = [game, version].map(|text| Some(text?.spell(WORDS)));
                let family = one_family.then_some(if v4 { Family::V4 } else { Family::V6 });
                let tags = tags.spell(WORDS);
                let filter = Filter { game, version, not_full, not_empty, family, tags };
                world.command(browser, BrowserCommand::SetFilter(filter));
            }
            Step::Refresh => world.command(browser, BrowserCommand::Refresh),
            Step::Meet(index) => {
                let game = world.machine(browser).machine.games().nth(index.into()).cloned();
                game.into_iter().for_each(|it| world.command(browser, BrowserCommand::Meet(it)));
            }
            Step::Rebind => _ = world.bind(host, 0, Service::MAIN),
            Step::Restart(cleanly, damage) => {
                if cleanly {
                    world.stop(registry);
                    rig.wait(0);
                }
                saves(rig.world.events(registry)).for_each(|save| _ = store.save(&save));
                rig.restart(registry, store.restore(new, damage, WORDS));
            }
        }
        rig.wait(24);
        for save in saves(rig.world.events(registry)) {
            rig.world.command(registry, store.save(&save).into());
        }
    }
    let registry = &rig.world.machine(registry).machine;
    assert_eq!(registry.games(addr.ip()).count(), registry.stats().games);
}

fn config() -> RegistryConfig {
    let mut config = RegistryConfig { tombstones: 8, work_per_turn: 8, ..Default::default() };
    config.plain.games = Quota { total: 3, per_address: 1, per_site: 2 };
    config.proven.games = Quota { total: 90, per_address: 90, per_site: 90 };
    config.proven.new_games = Rate::new(90, 10);
    config
}

fn announce(key: u8, game: Game) -> HostCommand {
    HostCommand::Announce { key: key.into(), port: Some(key.into()), game }
}

fn saves(events: Vec<RegistryEvent>) -> impl Iterator<Item = Save> {
    events.into_iter().filter_map(|event| match event {
        RegistryEvent::Save(save) => Some(save),
        _ => None,
    })
}

/// What was read is written so that it reads the same, but for the cleaning of control bytes.
fn check_codecs(datagram: &[u8]) {
    if let Some(request) = extended::Request::decode(datagram) {
        assert_eq!(extended::Request::decode(&encoded(&request)), Some(request));
    }
    if let Some((reply, _)) = extended::Reply::decode(datagram) {
        assert_eq!(extended::Reply::decode(&encoded(reply)), Some((reply, &[][..])));
    }
    if let Ok(clean) = plain::Request::decode(datagram).map(encoded) {
        assert_eq!(plain::Request::decode(&clean).map(encoded), Ok(clean.clone()));
    }
    if let Some(clean) = plain::Reply::decode(datagram).map(encoded) {
        assert_eq!(plain::Reply::decode(&clean).map(encoded), Some(clean.clone()));
    }
}

fn check_sent(by_registry: bool, datagram: &[u8]) {
    if by_registry {
        let is_reply =
            extended::Reply::decode(datagram).is_some() || plain::Reply::decode(datagram).is_some();
        assert!(
            is_reply && datagram.len() <= extended::MAX_DATAGRAM,
            "{}",
            datagram.escape_ascii()
        );
    }
}
