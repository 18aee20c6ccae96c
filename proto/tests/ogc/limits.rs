//! What is refused, and what an operator can set.

use std::net::SocketAddr;

use oudler_proto::engine::parse_network;
use oudler_proto::ogc::wire::extended::Answer;
use oudler_proto::ogc::{Mapping, Quota, RaisedQuota, Refusal};

use crate::desk::Desk;
use crate::{SECOND, addr, chess, far, far_ip, local};

#[test]
fn a_bad_message_changes_nothing_and_only_the_trusted_hear_why() {
    let game = |field: usize, text: String| {
        let mut fields = ["Go", "1", "n", "t", "0", "2", "s", "d"].map(String::from);
        fields[field] = text;
        format!("GAME:{}", fields.join("\t"))
    };
    let limits = [(0, 64), (1, 32), (2, 64), (3, 32), (7, 128)];
    let too_long = limits.map(|(field, limit)| game(field, "x".repeat(limit + 1)));
    let counts = ["65536", "-1", "", "two", "1.5"].map(|count| game(4, count.into()));
    let others = [game(0, " ".into()), game(7, "d\tninth".into()), game(6, "s".repeat(500))];
    let short = ["", "HELLO", "GAME", "GAME:Go\t1\tn\tt\t0\t2", "LISTGAMES:"].map(String::from);

    let mut desk = Desk::new();
    desk.game(local(1), "Go", 1);
    desk.game(far(1), "Go", 1);
    let before = desk.games();
    for bad in too_long.iter().chain(&counts).chain(&others).chain(&short) {
        let refused = desk.stats().refused;
        desk.send(local(1), bad);
        desk.send(far(1), bad);
        assert!(matches!(&desk.lines(local(1))[..], [line] if line.starts_with("ERROR:")), "{bad}");
        assert!(desk.sent.is_empty() && desk.games() == before, "{bad}");
        assert_eq!(desk.stats().refused, refused + 2);
    }
    limits.iter().for_each(|&(field, limit)| desk.send(local(1), game(field, "x".repeat(limit))));
    assert!(desk.sent.is_empty(), "a field may reach its limit");
}

#[test]
fn one_address_lists_thirty_two_games() {
    let ports = |n: u32| SocketAddr::new(far_ip(0), n as u16 + 1);
    let one_network = |n: u32| addr(&format!("[2001:db8::{:x}]:5", n + 1));
    for sender in [&ports as &dyn Fn(u32) -> SocketAddr, &one_network] {
        let mut desk = Desk::new();
        for n in 0..1000 {
            desk.game(sender(n), "Go", 0);
            desk.run_for(SECOND / 10);
        }
        desk.game(sender(0), "Go", 2);
        desk.game(far(1), "Go", 0);
        assert_eq!((desk.games().len(), desk.games()[0].game.players), (33, 2));
    }
}

#[test]
fn one_site_has_its_quotas_too() {
    let mut desk = Desk::with(|config| {
        config.plain.subscribers = Quota { total: 16_384, per_address: 16, per_site: 128 };
    });
    for sender in (1..=200).flat_map(|n| [1, 2].map(|port| addr(&format!("203.0.113.{n}:{port}"))))
    {
        desk.game(sender, "Go", 0);
        desk.send(sender, "LISTGAMES:Chess");
    }
    assert_eq!((desk.stats().games, desk.stats().subscribers), (256, 128));
    (1..=40).for_each(|port| desk.send(SocketAddr::new(far_ip(0), port), "LISTGAMES:Chess"));
    assert_eq!(desk.stats().subscribers, 128 + 16);
}

#[test]
fn quitting_refills_no_rate_of_new_games() {
    let mut desk = Desk::new();
    for _ in 0..40 {
        desk.send(far(1), "QUIT:");
        desk.game(far(1), "Go", 0);
    }
    assert_eq!(desk.games(), []);
    desk.run_for(SECOND);
    desk.game(far(1), "Go", 0);
    assert_eq!(desk.games()[0].id, 33);
}

#[test]
fn a_full_registry_still_updates_and_takes_proven_games() {
    let mut desk = Desk::with(|config| config.plain.games.total = 2);
    (1..=3).for_each(|port| desk.game(local(port), "Go", 0));
    desk.game(local(1), "Go", 2);
    assert_eq!(desk.lines(local(3)), ["ERROR:the registry is full"]);
    assert_eq!(desk.games()[0].game.players, 2);
    assert_eq!(desk.announce(far(1), 1, &chess(0)), Ok(3));
    assert_eq!((desk.stats().games, desk.stats().plain_games), (3, 2));
}

#[test]
fn a_full_table_drops_the_untrusted_subscriber_renewed_longest_ago() {
    let mut desk = Desk::with(|config| config.plain.subscribers.total = 3);
    for subscriber in [local(1), far(1), far(2), far(1), far(3)] {
        desk.send(subscriber, "LISTALL:");
        desk.run_for(SECOND);
    }
    desk.game(far(9), "Go", 0);
    assert_eq!(Vec::from_iter(desk.sent.into_keys()), [far(1), far(3), local(1)]);
}

#[test]
fn bans_and_allowed_games_hold_in_both_dialects() {
    let mut desk = Desk::with(|config| {
        config.bans = vec![parse_network("203.0.113.0/24").unwrap()];
        config.allowed_games = vec![" CHESS".into()];
    });
    let (banned, go) = (addr("203.0.113.5:1"), oudler_proto::ogc::Game::new("Go"));
    desk.game(banned, "Chess", 0);
    desk.send(banned, "LISTALL:");
    desk.game(far(1), "Go", 0);
    assert_eq!(desk.announce(banned, 1, &chess(0)), Err(Answer::Refused(Refusal::Banned)));
    assert_eq!(desk.announce(far(1), 1, &go), Err(Answer::Refused(Refusal::GameNotAllowed)));
    desk.game(far(1), "chess", 0);
    assert_eq!(desk.announce(far(2), 1, &chess(0)), Ok(2));
    assert!(desk.sent.is_empty());
}

#[test]
fn plain_clients_can_be_refused_altogether() {
    let mut desk = Desk::with(|config| config.accept_plain = false);
    desk.game(far(1), "Go", 0);
    assert_eq!(desk.announce(far(2), 1, &chess(0)), Ok(1));
    desk.send(far(3), "LISTALL:");
    desk.send(local(1), "LISTALL:");
    assert_eq!(desk.lines(local(1)), ["ERROR:this registry speaks only the extended dialect"]);
    assert!(desk.sent.is_empty());
}

#[test]
fn a_quota_can_be_raised_for_one_address() {
    let raised = RaisedQuota { network: far_ip(1).into(), games: 500, subscribers: 16 };
    let mut desk = Desk::with(|config| config.raised = vec![raised]);
    let mut listed = |from, owners: std::ops::Range<u32>| {
        owners.filter(|&it| desk.announce(from, it, &chess(0)).is_ok()).count()
    };
    assert_eq!((listed(far(1), 0..600), listed(far(2), 600..700)), (500, 32));
}

#[test]
fn a_host_on_the_lan_is_listed_under_the_public_address() {
    let mapping = Mapping { from: parse_network("10.0.0.0/8").unwrap(), to: far_ip(7) };
    let mut desk = Desk::with(|config| config.mappings = vec![mapping]);
    desk.game(addr("10.0.0.2:5000"), "Go", 0);
    desk.announce(addr("10.0.0.3:5000"), 1, &chess(0)).unwrap();
    desk.game(far(1), "Go", 0);
    let listed: Vec<_> = desk.games().iter().filter_map(|it| it.socket_addr()).collect();
    assert_eq!(listed, [far(7), far(7), far(1)]);
}
