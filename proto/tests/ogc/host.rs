//! The host, with real registries.

use oudler_proto::engine::{Service, Trust};
use oudler_proto::ogc::*;
use oudler_proto::sim::Faults;

use crate::net::Net;
use crate::{MINUTE, SECOND, chess};

#[test]
fn a_game_stays_listed_until_its_host_stops() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let host = net.host(&[server.addr]);
    net.announce(host, 5000, chess(0).with_tag("clock", "5+3"));
    net.run_for(60 * MINUTE);
    assert_eq!(net.events(host), [HostEvent::Listed { key: 5000, registry: server.addr, id: 1 }]);
    assert_eq!(net.listed(server)[0].game, chess(0).with_tag("clock", "5+3"));
    assert_eq!(net.traffic(host).datagrams, 1 + 120);

    net.stop(host);
    net.run_for(SECOND);
    assert_eq!(net.listed(server), []);
}

#[test]
fn a_registry_that_was_paused_keeps_the_games_of_living_hosts() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let [living, dead] = [(); 2].map(|()| net.host(&[server.addr]));
    for host in [living, dead] {
        net.announce(host, 5000, chess(0));
        net.run_for(SECOND);
    }
    net.crash_host(dead);
    let later = net.clock(server.host) + 600 * MINUTE;
    net.set_clock(server.host, later);
    net.run_for(91 * SECOND);
    assert_eq!(Vec::from_iter(net.listed(server).iter().map(|it| it.id)), [1]);

    // Pause upon pause keeps no dead game for ever.
    net.crash_host(living);
    for pause in 1..=2 {
        net.set_clock(server.host, later + pause * 600 * MINUTE);
        net.run_for(SECOND);
    }
    assert_eq!(net.listed(server), []);
}

#[test]
fn the_id_outlasts_a_change_of_nat_port() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let host = net.host(&[server.addr]);
    net.announce(host, 0, chess(0));
    net.run_for(SECOND);
    let moved = net.bind(host, 7777, Service::MAIN);
    net.run_for(31 * SECOND);
    let listed: Vec<_> = net.listed(server).iter().map(|it| (it.id, it.socket_addr())).collect();
    assert_eq!(listed, [(1, Some(moved))]);
}

#[test]
fn a_refusal_is_told_once_and_the_host_goes_on_trying() {
    let mut net = Net::new(1);
    let server =
        net.registry(RegistryConfig { allowed_games: vec!["Go".into()], ..Default::default() });
    let (host, registry) = (net.host(&[server.addr]), server.addr);
    net.announce(host, 1, chess(0));
    net.announce(host, 2, Game::new(" "));
    net.run_for(5 * MINUTE);
    net.crash(server, RegistryConfig::default());
    net.run_for(MINUTE);
    let told = [
        HostEvent::Refused { key: 2, registry: None, why: Refusal::NoGame },
        HostEvent::Refused { key: 1, registry: Some(registry), why: Refusal::GameNotAllowed },
        HostEvent::Listed { key: 1, registry, id: 1 },
    ];
    assert_eq!(net.events(host), told);
}

#[test]
fn an_old_registry_gets_the_plain_dialect() {
    let mut net = Net::new(1);
    let (old, registry) = net.old_registry();
    let host = net.host(&[registry]);
    let players = |net: &Net| {
        net.machine(old).0.games(registry.ip()).map(|it| it.game.players).collect::<Vec<_>>()
    };
    net.announce(host, 0, chess(0));
    net.run_for(2 * SECOND);
    assert_eq!(
        (players(&net), net.events(host)),
        (vec![0], vec![HostEvent::FellBack { registry }])
    );
    net.run_for(60 * MINUTE);
    net.announce(host, 0, chess(1));
    net.run_for(SECOND);
    assert_eq!(players(&net), [1]);
    net.command(host, HostCommand::Withdraw { key: 0 });
    net.run_for(SECOND);
    assert!(players(&net).is_empty());
}

#[test]
fn loss_that_looks_like_an_old_registry_lists_nothing_twice() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig { trust: Trust::NONE, ..Default::default() });
    net.set_faults(Faults { loss: 0.6, jitter: SECOND / 2, ..Faults::default() });
    let hosts: Vec<_> = (0..100).map(|_| net.host(&[server.addr])).collect();
    hosts.iter().for_each(|&host| net.announce(host, 0, chess(0)));
    net.run_for(20 * SECOND);
    let fell_back = |event: &HostEvent| matches!(event, HostEvent::FellBack { .. });
    assert!(hosts.iter().any(|&host| net.events(host).iter().any(fell_back)));
    net.set_faults(Faults::default());
    net.run_for(MINUTE);
    let stats = net.machine(server.host).stats();
    assert_eq!((stats.games, stats.plain_games), (100, 0));
}

#[test]
fn the_largest_game_that_any_limits_allow_reaches_a_browser() {
    let fields = FieldLimits { data: usize::MAX, ..Default::default() };
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig { fields, ..Default::default() });
    let config = HostConfig { registries: vec![server.addr], fields, ..Default::default() };
    let host = net.start(|seed| Host::new(config, seed));
    let browser = net.browser(&[server.addr], Filter::default());
    for (port, data) in [(1, 839), (2, 840)] {
        let (data, status) = (Some(vec![b'd'; data]), "🂡".repeat(1000).into());
        net.announce(host, port, Game { data, status, ..Game::new("G") });
    }
    net.run_for(SECOND);
    assert!(matches!(&net.table(browser)[..], [it] if it.game.status == "🂡".repeat(6).as_bytes()));
    let why = Refusal::TooLong(Field::Message);
    assert_eq!(net.events(host)[0], HostEvent::Refused { key: 2, registry: None, why });
}
