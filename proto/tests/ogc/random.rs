//! Random traffic: plain browsers end with the right table, and no bytes panic a machine.

use std::collections::BTreeMap;

use oudler_proto::engine::{Engine, Machine, Random, Seed, Service, Time};
use oudler_proto::ogc::wire::extended::{Ask, List, Reach, Request};
use oudler_proto::ogc::wire::plain::Reply;
use oudler_proto::ogc::*;
use oudler_proto::sim::Recorder;
use rand::RngExt;

use crate::desk::{Desk, NONCE, announcement, bytes};
use crate::extended::first_list;
use crate::{MINUTE, SECOND, chess, count, far, local};

#[test]
fn slow_plain_browsers_end_with_the_exact_table() {
    for seed in 0..count("OGC_SEEDS", 6) {
        let (mut desk, mut random) = (Desk::new(), Seed::from_number(seed.into()).random());
        let browsers = [(far(0), None), (far(1), Some("Go")), (local(1), Some("Chess"))];
        for _ in 0..5000 {
            let host = far(random.random_range(10..400));
            let game = ["Go", "Chess"][random.random_range(0..2)];
            match (random.random_range(0..100), browsers[random.random_range(0..3)]) {
                (0, (browser, None)) => desk.send(browser, "LISTALL:"),
                (0, (browser, Some(game))) => desk.send(browser, format_args!("LISTGAMES:{game}")),
                (1..25, _) => desk.send(host, "QUIT:"),
                _ => desk.game(host, game, random.random_range(0..3)),
            }
            desk.run_for(SECOND / 200);
        }
        desk.run_for(5 * MINUTE);
        for (browser, name) in browsers {
            let mut table = BTreeMap::new();
            for datagram in desk.take(browser) {
                match Reply::decode(&datagram).unwrap() {
                    Reply::Entry(listing) => table.insert(listing.id, listing.owned()),
                    Reply::DelEntry(id) => table.remove(&id),
                    error => panic!("{error:?}"),
                };
            }
            let filter = name.map(Filter::game).unwrap_or_default();
            let listed = desk.games().into_iter().filter(|it| filter.matches(it));
            assert!(table.into_values().eq(listed), "seed {seed}, {browser}");
        }
    }
}

/// Spoils a few bytes after the first `kept`, which hold what lets a datagram in.
fn spoil(mut datagram: Vec<u8>, kept: usize, random: &mut Random) -> Vec<u8> {
    for _ in 0..random.random_range(0..3) {
        let at = random.random_range(kept.min(datagram.len())..=datagram.len());
        let byte = [0, 1, 2, 9, 0x7f, 0xff, random.random()][random.random_range(0..7)];
        match random.random_range(0..8) {
            0 => datagram.truncate(at),
            1 => drop(datagram.splice(at..at, [byte; 9])),
            _ => datagram.iter_mut().skip(at).take(1).for_each(|it| *it = byte),
        }
    }
    datagram
}

#[test]
fn spoiled_requests_harm_no_other_game() {
    let (mut desk, mut random, game) = (Desk::new(), Seed::from_number(1).random(), chess(1));
    (1..=100).for_each(|host| desk.game(far(host), "Go", 0));
    let before = desk.games();
    let (token, list) = first_list(&mut desk, local(1));
    let filter = Filter { game: Some(&b"Go"[..]), tags: b"a=b", ..Filter::default() };
    let asks = [
        announcement(1, 0, &game),
        Ask::List(List { reach: Reach::Follow, ..list.clone() }),
        Ask::List(List { after: 9, reach: Reach::Until(50), ..list.clone() }),
        Ask::List(List { reach: Reach::Follow, filter, ..list }),
        Ask::Meet { id: 101 },
    ];
    let extended = asks.map(|ask| (bytes(Request { nonce: NONCE, token, ask }), 19));
    let plain = ["GAME:Go\t1\tn\tt\t0\t2\ts\td", "LISTGAMES:Go", "QUIT:"].map(|it| (bytes(it), 0));
    for (datagram, kept) in extended.iter().chain(&plain).cycle().take(20_000) {
        desk.send(local(1), spoil(datagram.clone(), *kept, &mut random));
        desk.run_for(SECOND / 100);
        desk.sent.clear();
    }
    assert_eq!(desk.games()[..100], before);
}

#[test]
fn spoiled_replies_panic_no_client() {
    let registries = vec![far(0)];
    let config = HostConfig { registries: registries.clone(), ..Default::default() };
    let mut host = Engine::new(Host::new(config, Seed::from_number(1)));
    host.command(Time::ZERO, HostCommand::Announce { key: 0, port: None, game: chess(0) });
    talk_through_noise(host);
    let config = BrowserConfig { registries, max_games: 50, ..Default::default() };
    let browser = talk_through_noise(Engine::new(Browser::new(config, Seed::from_number(1))));
    assert!(browser.games().len() <= 50);
}

fn talk_through_noise<M: Machine>(mut client: Engine<M>) -> M {
    let (mut desk, mut random) = (Desk::new(), Seed::from_number(1).random());
    let mut wire = Recorder::default();
    for step in 0..10_000 {
        desk.game(far(1 + step % 100), "Go", step);
        wire.settle(desk.now, &mut client, drop);
        wire.datagrams().for_each(|datagram| desk.send(local(1), datagram.payload));
        wire.clear();
        for reply in desk.take(local(1)) {
            client.datagram(desk.now, Service::MAIN, far(0), &spoil(reply, 11, &mut random));
        }
        desk.run_for(SECOND);
    }
    assert!(desk.stats().received > 10_300, "the client gave up");
    client.into_machine()
}
