//! A host is killed and starts again, while the registry still has what it announced.

use std::net::SocketAddr;

use oudler_proto::engine::{Engine, Rate, Service, Trust};
use oudler_proto::ogc::wire::extended::{Answer, Ask};
use oudler_proto::ogc::*;
use oudler_proto::sim::{self, Faults};

use crate::desk::{Desk, secret};
use crate::net::{Net, Server};
use crate::{MINUTE, SECOND, chess, far, far_ip};

/// Starts a host behind the one NAT of these tests, with a game of that name on each port.
fn start(
    net: &mut Net,
    server: Server,
    name: &str,
    ports: impl IntoIterator<Item = u16>,
) -> sim::Host<Host> {
    let config = HostConfig { registries: vec![server.addr], ..Default::default() };
    let engine = Engine::new(Host::new(config, net.seed()));
    let host = net.add(far_ip(100), engine);
    for port in ports {
        net.announce(host, port, Game { name: name.into(), ..chess(0) });
    }
    host
}

fn names(net: &Net, server: Server) -> Vec<String> {
    net.listed(server).into_iter().map(|it| String::from_utf8(it.game.name).unwrap()).collect()
}

#[test]
fn a_killed_host_that_announces_its_port_again_has_one_row_within_five_seconds() {
    for keeps_its_socket in [false, true] {
        let mut net = Net::new(1);
        let server = net.registry(RegistryConfig::default());
        let browser = net.browser(&[server.addr], Filter::default());
        for run in 0..50 {
            let host = start(&mut net, server, &format!("run {run}"), [5000]);
            if keeps_its_socket {
                net.bind(host, 7, Service::MAIN);
            }
            net.run_for(5 * SECOND);
            assert_eq!(names(&net, server), [format!("run {run}")]);
            assert_eq!(net.table(browser), net.listed(server));
            net.crash_host(host);
        }
    }
}

#[test]
fn ghosts_on_any_ports_give_up_their_quota() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let old = start(&mut net, server, "old", 1..=31);
    start(&mut net, server, "living", [32]);
    net.run_for(MINUTE);
    net.crash_host(old);
    start(&mut net, server, "new", 101..=131);
    net.run_for(5 * SECOND);
    assert_eq!(names(&net, server), [&["living"][..], &["new"; 31]].concat());
}

#[test]
fn a_neighbour_replaces_no_living_host_even_under_loss() {
    for seed in 0..10 {
        let mut net = Net::new(seed);
        let server = net.registry(RegistryConfig::default());
        start(&mut net, server, "living", [5000]);
        net.run_for(SECOND);
        let living = net.listed(server).remove(0);
        net.set_faults(Faults { loss: 0.2, jitter: SECOND / 5, ..Faults::default() });
        for _ in 0..20 {
            let neighbour = start(&mut net, server, "neighbour", 5000..5040);
            net.run_for(3 * SECOND);
            net.crash_host(neighbour);
        }
        assert_eq!(net.listed(server)[0], living);
    }
}

#[test]
fn refusals_draw_few_probes_and_only_to_their_own_address() {
    let (mut desk, game) = (Desk::new(), chess(0));
    let host = |port| SocketAddr::new(far_ip(1), port);
    let announce = |port: u16| Ask::Announce {
        secret: secret(port.into()),
        revision: 0,
        port,
        game: game.borrowed(),
    };
    let token = desk.token(host(1));
    desk.request(host(1), token, announce(1));
    (2..=32).for_each(|port| _ = desk.ask(host(port), announce(port)));
    desk.announce(far(2), 99, &game).unwrap();
    let mut probes = 0;
    for _ in 0..200 {
        assert_eq!(desk.ask(host(33), announce(33)), Answer::Refused(Refusal::Quota));
        desk.run_for(SECOND / 100);
        for probe in desk.answers(host(1)) {
            let Answer::Token { token, .. } = probe else { panic!("{probe:?}") };
            desk.request(host(1), token, announce(1));
            probes += 1;
        }
    }
    assert_eq!((probes, desk.take(far(2)).len()), (2, 0));
}

#[test]
fn a_forged_plain_game_puts_no_host_in_doubt() {
    let mut desk = Desk::new();
    desk.announce(far(1), 1, &chess(0)).unwrap();
    (5000..5040).for_each(|port| desk.game(SocketAddr::new(far_ip(1), port), "Chess", 0));
    desk.run_for(MINUTE);
    assert!(desk.sent.is_empty() && desk.games()[0].id == 1);
}

#[test]
fn a_host_that_missed_its_probes_gets_back_the_room_that_a_neighbour_took() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let living = start(&mut net, server, "living", [5000]);
    net.run_for(SECOND);
    net.set_reachable(living, false);
    start(&mut net, server, "neighbour", 1..=40);
    net.run_for(10 * SECOND);
    assert_eq!(names(&net, server), ["neighbour"; 32]);
    net.set_reachable(living, true);
    net.run_for(MINUTE / 2);
    assert_eq!(names(&net, server), [&["neighbour"; 32][..], &["living"]].concat());
}

#[test]
fn games_that_come_back_take_an_address_no_further_than_twice_its_quota() {
    let (mut desk, game) = (Desk::with(|config| config.proven.games.per_address = 2), chess(0));
    let announce = |desk: &mut Desk, owner: u16| {
        desk.announce(SocketAddr::new(far_ip(1), owner), owner.into(), &game).is_ok()
    };
    for first in [10, 20, 30, 40] {
        desk.run_for(5 * SECOND);
        assert_eq!([0, 1, 2].map(|it| announce(&mut desk, first + it)), [true, true, false]);
    }
    desk.sent.clear();
    assert_eq!([10, 11, 20].map(|it| announce(&mut desk, it)), [true, true, false]);

    // The right to come back ends with the life that the game had left.
    desk.run_for(2 * MINUTE);
    desk.sent.clear();
    assert_eq!([50, 51, 20].map(|it| announce(&mut desk, it)), [true, true, false]);
}

#[test]
fn many_games_on_one_port_do_not_drown_their_host_in_probes() {
    let mut net = Net::new(1);
    let trust = Trust::from_iter([far_ip(100).into()]);
    let server = net.registry(RegistryConfig { trust, ..Default::default() });
    let config = HostConfig {
        registries: vec![server.addr],
        pace: Rate::new(64, 400),
        ..Default::default()
    };
    let engine = Engine::new(Host::new(config, net.seed()));
    let host = net.add(far_ip(100), engine);
    for key in 0..3000 {
        net.command(host, HostCommand::Announce { key, port: Some(5000), game: chess(0) });
        net.run_for(SECOND / 200);
    }
    net.run_for(10 * SECOND);
    let stats = net.machine(server.host).stats();
    assert_eq!((net.listed(server).len(), stats.expired), (3000, 0));
}
