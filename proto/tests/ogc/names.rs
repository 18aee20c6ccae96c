//! Registries that are given by name.

use std::net::IpAddr;

use oudler_proto::engine::{Engine, HostName, Route, Seed, Service};
use oudler_proto::ogc::*;
use oudler_proto::sim::{self, Recorder};

use crate::browser::news;
use crate::desk::Desk;
use crate::net::{Net, Server};
use crate::{MINUTE, SECOND, addr, chess, far, far_ip};

/// A host with a game on port 1, and a browser.
fn clients(net: &mut Net, names: &[&str]) -> (sim::Host<Host>, sim::Host<Browser>) {
    let names: Vec<_> = names.iter().map(|name| HostName::new(name, PORT)).collect();
    let config = HostConfig { names: names.clone(), ..Default::default() };
    let host = net.start(|seed| Host::new(config, seed));
    net.announce(host, 1, chess(0));
    (host, net.start(|seed| Browser::new(BrowserConfig { names, ..Default::default() }, seed)))
}

fn ports(net: &Net, browser: sim::Host<Browser>) -> Vec<u16> {
    net.machine(browser).games().map(|game| game.port).collect()
}

fn listed_at(server: Server) -> HostEvent {
    HostEvent::Listed { key: 1, registry: server.addr, id: 1 }
}

#[test]
fn a_name_that_fails_costs_only_itself_and_is_tried_again() {
    let mut net = Net::new(1);
    let [first, second] = ["192.0.2.1", "192.0.2.2"].map(|ip| net.registry_at(ip));
    net.set_name("second", &[second.addr.ip()]);
    let (host, browser) = clients(&mut net, &["first", "second"]);
    net.run_for(10 * MINUTE);
    assert_eq!(net.events(host), [HostEvent::Unresolved { name: 0 }, listed_at(second)]);
    assert!(news(&mut net, browser).starts_with("Unresolved { name: 0 } "));
    assert_eq!(ports(&net, browser), [1]);

    net.set_name("first", &[first.addr.ip()]);
    net.run_for(31 * SECOND);
    assert_eq!(net.events(host), [listed_at(first)]);
    assert!(news(&mut net, browser).contains("Extended"));
    assert_eq!(net.machine(browser).unresolved().count(), 0);
}

#[test]
fn clients_follow_a_name_within_two_minutes_whether_or_not_the_old_address_answers() {
    for old_answers in [false, true] {
        let mut net = Net::new(1);
        let [old, new] = ["192.0.2.1", "192.0.2.2"].map(|ip| net.registry_at(ip));
        net.command(old.host, RegistryCommand::List { key: 0, port: 2, game: chess(0) });
        net.set_name("games", &[old.addr.ip()]);
        let (_, browser) = clients(&mut net, &["games"]);
        net.run_for(5 * MINUTE);
        assert_eq!(ports(&net, browser), [1, 2]);

        net.set_name("games", &[new.addr.ip()]);
        net.set_reachable(old.host, old_answers);
        net.run_for(31 * SECOND);
        assert_eq!(net.listed(new).len(), 1);
        net.run_for(31 * SECOND);
        assert_eq!(net.table(browser), net.listed(new));
        net.run_for(31 * SECOND);
        assert_eq!((net.listed(old).len(), net.machine(old.host).stats().followers), (1, 0));
    }
}

#[test]
fn the_last_addresses_serve_while_the_name_service_is_down() {
    let mut net = Net::new(1);
    let server = net.registry_at("192.0.2.1");
    net.set_name("games", &[server.addr.ip()]);
    let (host, browser) = clients(&mut net, &["games"]);
    net.run_for(SECOND);
    net.set_name("games", &[]);
    net.run_for(60 * MINUTE);
    assert_eq!(net.events(host), [listed_at(server), HostEvent::Unresolved { name: 0 }]);
    assert_eq!(ports(&net, browser), [1]);
}

#[test]
fn each_address_of_a_name_is_tried() {
    let mut net = Net::new(1);
    let server = net.registry_at("2001:db8::1");
    let silent: [IpAddr; 2] = ["192.0.2.1", "2001:db8::2"].map(|ip| ip.parse().unwrap());
    net.set_name("games", &[silent[0], silent[1], server.addr.ip()]);
    let (host, browser) = clients(&mut net, &["games"]);
    assert_eq!(news(&mut net, browser), "+1 Extended");
    net.run_for(10 * MINUTE);
    assert_eq!((net.events(host), net.events(browser)), (vec![listed_at(server)], vec![]));
}

#[test]
fn a_browser_reads_one_address_of_a_name_and_the_next_when_that_falls_silent() {
    let mut net = Net::new(1);
    let servers = ["192.0.2.1", "192.0.2.2"].map(|ip| net.registry_at(ip));
    net.set_name("games", &servers.map(|server| server.addr.ip()));
    let (host, browser) = clients(&mut net, &["games"]);
    net.run_for(MINUTE);
    assert_eq!(servers.map(|it| net.machine(it.host).stats().followers), [1, 0]);
    net.set_reachable(servers[0].host, false);
    net.announce(host, 2, chess(0));
    net.run_for(15 * SECOND);
    assert_eq!(ports(&net, browser), [1, 2]);
}

#[test]
fn an_old_registry_is_found_at_a_later_address() {
    let mut net = Net::new(1);
    let (old, registry) = net.old_registry();
    net.command(old, RegistryCommand::List { key: 0, port: 2, game: chess(0) });
    net.set_name("games", &[far_ip(100), registry.ip()]);
    let (_, browser) = clients(&mut net, &["games"]);
    net.run_for(2 * SECOND);
    assert_eq!(news(&mut net, browser), "+2 Plain");
    net.run_for(10 * MINUTE);
    assert_eq!(ports(&net, browser), [2]);
}

#[test]
fn two_names_of_one_registry_are_one() {
    let mut net = Net::new(1);
    let server = net.registry_at("192.0.2.1");
    net.set_name("games", &[far_ip(100), server.addr.ip()]);
    let (_, browser) = clients(&mut net, &["games", "192.0.2.1", "GAMES"]);
    net.run_for(10 * MINUTE);
    assert_eq!((net.listed(server).len(), net.table(browser)), (1, net.listed(server)));
    assert_eq!(net.machine(browser).awaited().count(), 0);
}

#[test]
fn a_registry_with_two_addresses_of_one_family_lists_a_game_once() {
    let (mut desk, mut wire, name) =
        (Desk::new(), Recorder::default(), HostName::new("games", PORT));
    let addrs = ["192.0.2.1:11111", "192.0.2.2:11111"].map(addr);
    let config = HostConfig { names: vec![name.clone()], ..Default::default() };
    let mut host = Engine::new(Host::new(config, Seed::from_number(2)));
    host.command(desk.now, HostCommand::Announce { key: 1, port: Some(1), game: chess(0) });
    for (working, players) in [(&addrs[..], 0), (&addrs[1..], 1), (&addrs[..], 2)] {
        let game = chess(players);
        host.command(desk.now, HostCommand::Announce { key: 1, port: Some(1), game });
        for _ in 0..1000 {
            wire.settle(desk.now, &mut host, drop);
            host.resolved(desk.now, &name, &addrs);
            for asked in wire.datagrams().filter(|it| working.contains(&it.route.remote)) {
                let local = Some(asked.route.remote.ip());
                desk.send(Route { remote: far(1), local }, asked.payload);
                for answer in desk.take(far(1)) {
                    host.datagram(desk.now, Service::MAIN, asked.route.remote, &answer);
                }
            }
            wire.clear();
            desk.run_for(SECOND / 10);
            desk.sent.clear();
        }
        assert!(matches!(&desk.games()[..], [it] if it.game.players == players), "{working:?}");
    }
}

#[test]
fn a_game_of_one_family_is_announced_only_at_a_names_addresses_of_that_family() {
    let mut net = Net::new(1);
    let servers = ["192.0.2.1", "2001:db8::1"].map(|ip| net.registry_at(ip));
    net.set_name("games", &servers.map(|server| server.addr.ip()));
    let (host, _) = clients(&mut net, &["games"]);
    for (net_type, rows) in [("TCP4", [1, 0]), ("TCP", [1, 1]), ("UDP6", [0, 1])] {
        net.announce(host, 1, Game { net_type: net_type.into(), ..chess(0) });
        net.run_for(SECOND);
        assert_eq!(servers.map(|server| net.listed(server).len()), rows, "{net_type}");
    }
}

#[test]
fn a_host_announces_only_where_its_bound_address_reaches() {
    let mut net = Net::new(1);
    let [v4, v6] = ["192.0.2.1", "2001:db8::1"].map(|ip| net.registry_at(ip));
    net.set_name("six", &[v6.addr.ip()]);
    net.set_name("both", &[v6.addr.ip(), v4.addr.ip()]);
    let names = ["six", "both"].map(|name| HostName::new(name, PORT)).into();
    let config = HostConfig { names, bound_address: "0.0.0.0".parse().ok(), ..Default::default() };
    let host = net.start(|seed| Host::new(config, seed));
    net.announce(host, 1, chess(0));
    net.run_for(MINUTE);
    assert_eq!(net.events(host), [HostEvent::Unresolved { name: 0 }, listed_at(v4)]);
}

#[test]
fn clients_with_nothing_to_do_look_nothing_up() {
    use oudler_proto::engine::Machine;

    let mut net = Net::new(1);
    let server = net.registry_at("192.0.2.1");
    net.set_name("games", &[server.addr.ip()]);
    let (host, _) = clients(&mut net, &["games"]);
    let names = vec![HostName::new("games", PORT)];
    let config = BrowserConfig { names, follow: false, ..Default::default() };
    let browser = net.start(|seed| Browser::new(config, seed));
    net.run_for(SECOND);
    net.command(host, HostCommand::Withdraw { key: 1 });
    net.run_for(10 * SECOND);
    assert_eq!((net.machine(host).deadline(), net.machine(browser).deadline()), (None, None));
}
