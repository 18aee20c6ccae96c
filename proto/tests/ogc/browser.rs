//! The browser, with real registries and hosts.

use std::sync::Arc;

use oudler_proto::engine::{Engine, Input, Machine, Service};
use oudler_proto::ogc::*;
use oudler_proto::sim::{self, Faults, Probe};

use crate::net::{Net, Server};
use crate::{MINUTE, SECOND, chess, far};

fn start() -> (Net, Server, sim::Host<Host>) {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig::default());
    let host = net.host(&[server.addr]);
    (net, server, host)
}

/// What a browser has told, in short: the sign of each change, and the game's port.
pub fn news(net: &mut Net, browser: sim::Host<Browser>) -> String {
    net.run_for(SECOND);
    let word = |event| match event {
        BrowserEvent::Added(game) => format!("+{}", game.port),
        BrowserEvent::Changed(game) => format!("~{}", game.port),
        BrowserEvent::Removed(game) => format!("-{}", game.port),
        BrowserEvent::Listed { dialect, .. } => format!("{dialect:?}"),
        BrowserEvent::Lost { .. } => "lost".into(),
        other => format!("{other:?}"),
    };
    net.events(browser).into_iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn forged_games_that_rename_or_come_and_go_make_no_browser_list_afresh() {
    let mut net = Net::new(1);
    let server = net.registry(RegistryConfig { tombstones: 8, ..Default::default() });
    let forge = |net: &mut Net, from, message: String| {
        net.with(server.host, |registry, now, out| {
            let (from, payload) = (far(from).into(), message.as_bytes());
            registry.handle(now, Input::Datagram { from, payload }, out);
        })
    };
    let game = |name: &str| format!("GAME:{name}\t1\tn\tt\t0\t2\ts");
    (100..2100).for_each(|host| forge(&mut net, host, game("Chess")));
    let filters = [Filter::default(), Filter::game("Chess")];
    let browsers = filters.clone().map(|filter| {
        let registries = vec![server.addr];
        let config = BrowserConfig { registries, filter, follow: false, ..Default::default() };
        net.start(|seed| Browser::new(config, seed))
    });
    net.run_for(SECOND);

    forge(&mut net, 100, "QUIT:".into());
    for step in 0..100 {
        (101..=102).for_each(|host| forge(&mut net, host, game(&format!("Name {step}"))));
        forge(&mut net, 5000 + step, game("Chess"));
        forge(&mut net, 5000 + step, "QUIT:".into());
    }
    forge(&mut net, 102, "QUIT:".into());
    let before = net.machine(server.host).stats().bytes_sent;
    for (browser, filter) in browsers.into_iter().zip(filters) {
        net.command(browser, BrowserCommand::Refresh);
        net.run_for(SECOND);
        let wanted = net.listed(server).into_iter().filter(|it| filter.matches(it));
        assert!(wanted.eq(net.table(browser)));
    }
    assert!(net.machine(server.host).stats().bytes_sent - before < 200);
}

#[test]
fn a_long_list_is_dropped_over_several_turns_and_then_the_next_is_told_of() {
    let (mut net, server, _) = start();
    net.with(server.host, |registry, now, _| {
        (1..=5000).for_each(|port| _ = registry.list(now, port.into(), port, &chess(0)));
    });
    let browser = net.browser(&[server.addr], Filter::default());
    assert!(news(&mut net, browser).ends_with(" Extended"));
    net.crash(server, RegistryConfig::default());
    net.run_for(10 * SECOND);
    let news = news(&mut net, browser);
    assert!(news.ends_with(" Extended") && news.matches('-').count() == 5000);
    assert_eq!(net.table(browser), []);
}

#[test]
fn the_list_ends_and_changes_follow() {
    let (mut net, server, host) = start();
    net.announce(host, 1, chess(0));
    net.run_for(SECOND);
    let browser = net.browser(&[server.addr], Filter::default());
    assert_eq!(news(&mut net, browser), "+1 Extended");
    net.announce(host, 1, chess(1));
    net.announce(host, 2, chess(1));
    assert_eq!(news(&mut net, browser), "~1 +2");
    net.run_for(30 * MINUTE);
    net.command(host, HostCommand::Withdraw { key: 1 });
    assert_eq!(news(&mut net, browser), "-1");
    net.stop(browser);
    net.run_for(SECOND);
    assert_eq!(net.machine(server.host).stats().followers, 0);
}

#[test]
fn each_filter_picks_its_games_at_the_registry() {
    let (mut net, server, host) = start();
    net.announce(host, 1, chess(0).with_tag("Clock", "5+3").with_tag("rated", ""));
    net.announce(host, 2, chess(1).with_tag("clock", "1+0"));
    net.announce(host, 3, Game { version: "2.0".into(), ..chess(2) });
    let config = HostConfig { registries: vec![server.addr], ..Default::default() };
    let engine = Engine::new(Host::new(config, net.seed()));
    let ipv6 = net.add("2001:db8::1".parse().unwrap(), engine);
    net.announce(ipv6, 4, Game { players: 9, ..Game::new("Go") });
    let all = Filter::default;
    let cases: [(Filter, &[u16]); 9] = [
        (Filter::game(" chess"), &[1, 2, 3]),
        (Filter { version: Some("2.0".into()), ..all() }, &[3]),
        (Filter { not_full: true, ..all() }, &[1, 2, 4]),
        (Filter { not_empty: true, not_full: true, ..Filter::game("Chess") }, &[2]),
        (Filter { family: Some(Family::V4), ..all() }, &[1, 2, 3]),
        (Filter { family: Some(Family::V6), ..all() }, &[4]),
        (all().with_tag("clock", ""), &[1, 2]),
        (all().with_tag("clock", "5+3").with_tag("RATED", ""), &[1]),
        (all().with_tag("clock", "1+0").with_tag("rated", ""), &[]),
    ];
    let browser = net.browser(&[server.addr], all());
    for (filter, ports) in cases {
        net.command(browser, BrowserCommand::SetFilter(filter.clone()));
        net.run_for(SECOND);
        let found: Vec<_> = net.machine(browser).games().map(|game| game.port).collect();
        assert_eq!(found, ports, "{filter:?}");
    }
}

#[test]
fn no_row_outlives_its_filter_however_long_the_table() {
    let (mut net, server, _) = start();
    for port in 1..=1500 {
        net.command(server.host, RegistryCommand::List { key: port.into(), port, game: chess(0) });
    }
    let browser = net.browser(&[server.addr], Filter::default());
    net.run_for(5 * SECOND);
    let counts = net.with(browser, |browser, now, out| {
        let before = browser.games().count();
        browser.command(now, BrowserCommand::SetFilter(Filter::game("Go")), out);
        (before, browser.games().count())
    });
    assert_eq!(counts, (1500, 0));
}

#[test]
fn a_game_leaves_a_filter_and_comes_back() {
    let (mut net, server, host) = start();
    let browser = net.browser(&[server.addr], Filter { not_full: true, ..Filter::game("Chess") });
    assert_eq!(news(&mut net, browser), "Extended");
    for (game, told) in
        [(chess(1), "+1"), (chess(2), "-1"), (chess(0), "+1"), (Game::new("Go"), "-1")]
    {
        net.announce(host, 1, game);
        assert_eq!(news(&mut net, browser), told);
    }
}

#[test]
fn two_games_at_one_address_are_two_rows() {
    let (mut net, server, host) = start();
    let browser = net.browser(&[server.addr], Filter::default());
    for key in [1, 2] {
        net.command(host, HostCommand::Announce { key, port: Some(7), game: chess(0) });
    }
    net.run_for(SECOND);
    assert_eq!((net.table(browser).len(), net.table(browser)), (2, net.listed(server)));
}

#[test]
fn two_registries_make_one_list_that_outlasts_either() {
    let (mut net, first, only_first) = start();
    let second = net.registry(RegistryConfig::default());
    let in_both = net.host(&[first.addr, second.addr]);
    net.announce(only_first, 1, chess(0));
    net.run_for(SECOND);
    net.announce(in_both, 2, chess(0));
    net.run_for(SECOND);
    let browser = net.browser(&[first.addr, second.addr], Filter::default());
    assert_eq!(news(&mut net, browser), "+1 +2 Extended Extended");

    net.set_reachable(first.host, false);
    net.run_for(2 * MINUTE);
    assert_eq!(news(&mut net, browser), "-1 ~2 lost");
    assert_eq!(net.table(browser), net.listed(second));
    net.set_reachable(first.host, true);
    net.run_for(2 * MINUTE);
    assert_eq!((net.table(browser).len(), net.table(browser)), (2, net.listed(first)));
}

#[test]
fn a_forged_plain_game_hides_no_proven_one() {
    let (mut net, server, host) = start();
    let own = net.bind(host, 7, Service::MAIN);
    net.announce(host, 7, chess(0));
    let browser = net.browser(&[server.addr], Filter::default());
    net.with(host, |_, _, out| out.send_to(server.addr, "GAME:Chess\t1\tforged\tt\t0\t2\ts"));
    net.run_for(SECOND);
    assert_eq!(net.listed(server).len(), 2);
    let table: Vec<_> =
        net.table(browser).into_iter().map(|it| (it.socket_addr(), it.game)).collect();
    assert_eq!(table, [(Some(own), chess(0))]);
}

#[test]
fn an_old_registry_is_read_in_the_plain_dialect() {
    let mut net = Net::new(1);
    let (old, registry) = net.old_registry();
    let list = |key, game| RegistryCommand::List { key, port: key as u16, game };
    net.command(old, list(1, chess(0)));
    net.command(old, list(2, chess(2)));
    let browser = net.browser(&[registry], Filter { not_full: true, ..Filter::game("Chess") });
    net.run_for(2 * SECOND);
    assert_eq!(news(&mut net, browser), "+1 Plain");
    net.run_for(30 * MINUTE);
    net.command(old, list(2, chess(1)));
    assert_eq!(news(&mut net, browser), "+2");

    // The DELENTRY is lost, and so is each repeat of it.
    net.set_reachable(browser, false);
    net.command(old, RegistryCommand::Unlist { key: 1 });
    net.run_for(95 * SECOND);
    net.set_reachable(browser, true);
    net.run_for(3 * MINUTE);
    assert_eq!(news(&mut net, browser), "-1");
}

#[test]
fn a_banned_browser_is_told_why() {
    let mut net = Net::new(1);
    let bans = vec!["0.0.0.0/0".parse().unwrap()];
    let registry = net.registry(RegistryConfig { bans, ..Default::default() }).addr;
    let browser = net.browser(&[registry], Filter::default());
    net.run_for(MINUTE);
    assert_eq!(net.events(browser), [BrowserEvent::Refused { registry, why: Refusal::Banned }]);
}

#[test]
fn a_browser_meets_a_host_despite_loss() {
    let (mut net, server, host) = start();
    let browser = net.browser(&[server.addr], Filter::default());
    let addrs = [net.bind(host, 7, Service::MAIN), net.bind(browser, 8, Service::MAIN)];
    net.announce(host, 0, chess(0));
    news(&mut net, browser);
    net.events(host);
    net.set_faults(Faults { loss: 0.2, duplication: 0.3, ..Faults::default() });
    let game = net.table(browser).remove(0);
    net.command(browser, BrowserCommand::Meet(game.clone()));
    net.run_for(6 * SECOND);
    assert_eq!(net.events(browser), [BrowserEvent::Met { game: Arc::new(game), peer: addrs[0] }]);
    assert_eq!(net.events(host), [HostEvent::Met { key: 0, peer: addrs[1] }]);
}

#[test]
fn a_meeting_that_fails_says_why() {
    let (mut net, server, host) = start();
    let plain = net.start(|_| Probe::default());
    net.announce(host, 1, chess(0));
    net.with(plain, |_, _, out| out.send_to(server.addr, "GAME:Go\t1\tn\tt\t0\t2\ts"));
    let browser = net.browser(&[server.addr], Filter::default());
    news(&mut net, browser);
    net.set_reachable(host, false);
    for (game, why) in net.table(browser).into_iter().zip([Some(Refusal::NoSuchHost), None]) {
        net.command(browser, BrowserCommand::Meet(game.clone()));
        net.run_for(5 * SECOND);
        assert_eq!(net.events(browser), [BrowserEvent::NotMet { game: Arc::new(game), why }]);
    }
}
