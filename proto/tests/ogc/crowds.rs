//! Many people behind one address.

use std::net::SocketAddr;

use oudler_proto::engine::{Engine, Rate};
use oudler_proto::ogc::*;
use oudler_proto::sim;

use crate::desk::Desk;
use crate::net::{Net, Server};
use crate::{MINUTE, SECOND, chess, far, far_ip};

fn club(net: &mut Net, server: Server, people: usize) -> Vec<sim::Host<Browser>> {
    let join = |_| {
        let config = BrowserConfig { registries: vec![server.addr], ..Default::default() };
        let engine = Engine::new(Browser::new(config, net.seed()));
        net.add(far_ip(100), engine)
    };
    (0..people).map(join).collect()
}

#[test]
fn a_hundred_plain_browsers_get_the_list_beside_a_hoarder() {
    let mut desk = Desk::new();
    (1..=5).for_each(|host| desk.game(far(host), "Go", 0));
    (1..=5000).for_each(|port| desk.send(SocketAddr::new(far_ip(200), port), "LISTGAMES:Chess"));
    assert!(desk.stats().subscribers <= 16_384 / 10 + 1);
    let club = (1..=100).map(|port| SocketAddr::new(far_ip(100), port));
    club.clone().for_each(|browser| desk.send(browser, "LISTALL:"));
    desk.run_for(10 * SECOND);
    club.for_each(|browser| assert_eq!(desk.ids(browser), [1, 2, 3, 4, 5], "{browser}"));
}

#[test]
fn as_room_runs_short_an_address_is_held_to_sixteen_subscribers() {
    let mut desk = Desk::with(|config| config.plain.subscribers.total = 1000);
    (1..=500).for_each(|browser| desk.send(far(browser), "LISTALL:"));
    (1..=100).for_each(|port| desk.send(SocketAddr::new(far_ip(0), port), "LISTALL:"));
    assert_eq!(desk.stats().subscribers, 500 + 16);
}

#[test]
fn a_hundred_browsers_follow_changes_and_meet_one_host() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let (host, club) = (net.host(&[server.addr]), club(&mut net, server, 100));
    net.run_for(SECOND);
    net.announce(host, 0, chess(0));
    net.run_for(SECOND);
    for &browser in &club {
        let game = net.table(browser).pop().expect("the game was pushed");
        net.command(browser, BrowserCommand::Meet(game));
    }
    net.run_for(5 * SECOND);
    for browser in club {
        assert!(matches!(net.events(browser).last(), Some(BrowserEvent::Met { .. })));
    }
}

#[test]
fn browsers_that_share_a_budget_are_slowed_in_turn_and_all_finish() {
    let mut net = Net::new(1);
    let mut config = RegistryConfig::default();
    config.proven.bytes.per_address = Rate::new(64 << 10, 32 << 10);
    let server = net.registry(config);
    net.with(server.host, |registry, now, _| {
        (1..=1000).for_each(|port| _ = registry.list(now, port.into(), port, &chess(0)));
    });
    let club = club(&mut net, server, 40);
    net.run_for(15 * SECOND);
    assert!(club.iter().all(|&browser| net.machine(browser).games().len() > 0));
    net.run_for(MINUTE / 4);
    assert!(club.iter().all(|&browser| net.machine(browser).games().len() == 1000));
}
