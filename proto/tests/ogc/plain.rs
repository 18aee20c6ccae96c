//! The plain dialect, message by message.

use std::ops::ControlFlow;

use oudler_proto::engine::Route;
use oudler_proto::ogc::{Filter, Game};

use crate::desk::Desk;
use crate::{MINUTE, SECOND, addr, far, local};

fn entry_of(message: &[u8]) -> Vec<u8> {
    let mut desk = Desk::new();
    desk.send(local(11000), message);
    desk.send(local(1), "LISTALL:");
    desk.take(local(1)).concat()
}

#[test]
fn an_entry_has_its_own_order_of_fields() {
    assert_eq!(
        entry_of(b"GAME:Chess\t1.0\tFriday\tTCP4\t1\t2\twaiting"),
        b"ENTRY:1\t127.0.0.1\t11000\tChess\t1.0\tTCP4\tFriday\twaitin\t1\t2"
    );
}

#[test]
fn fields_are_relayed_as_bytes() {
    let cases: [(&[u8], &[u8]); 6] = [
        (b"G\t\ta\xff\xff\xad\tIPv4\t0\t65535\t", b"G\t\tIPv4\ta\xff\xff\xad\t\t0\t65535"),
        ("G\tv\tn\tt\t1\t2\tabcdeéf".as_bytes(), "G\tv\tt\tn\tabcdeé\t1\t2".as_bytes()),
        (b"G\tv\tn\tt\t1\t2\t\xe9\xe9\xe2\x82abcd", b"G\tv\tt\tn\t\xe9\xe9\xe2\x82ab\t1\t2"),
        (b"G\tv\ta\nb\x1b\x7f\0c\tt\t1\t2\ts", b"G\tv\tt\ta?b???c\ts\t1\t2"),
        (b"G\tv\tn\tt\t1\t2\ts\tmap:x\r\n\0", b"G\tv\tt\tn\ts\t1\t2\tmap:x"),
        (b" G \tv\tn\tt\t1\t2\ts\t", b" G \tv\tt\tn\ts\t1\t2\t"),
    ];
    for (fields, relayed) in cases {
        let entry = [b"ENTRY:1\t127.0.0.1\t11000\t", relayed].concat();
        assert_eq!(entry_of(&[b"GAME:", fields].concat()), entry, "{}", fields.escape_ascii());
    }
}

#[test]
fn commands_and_names_match_as_people_type_them() {
    let mut desk = Desk::new();
    desk.send(local(1), " game :Chess \t1\tn\tt\t0\t2\ts");
    desk.game(local(2), "Go", 0);
    desk.send(local(3), "ListGames: cHESS\r\n");
    desk.send(local(4), "listall\0");
    desk.send(local(4), " LISTQUIT");
    desk.send(local(1), "quit\n");
    desk.send(local(1), "QUIT:");
    assert_eq!(desk.ids(local(3)), [1, -1]);
    assert_eq!(desk.ids(local(4)), [1, 2]);
    assert!(desk.sent.is_empty());
}

#[test]
fn a_host_is_shown_without_brackets_or_mapping() {
    let mut desk = Desk::new();
    desk.game(addr("[::1]:7"), "Go", 0);
    desk.game(addr("[::ffff:127.0.0.1]:7"), "Go", 0);
    desk.send(local(1), "LISTALL:");
    let lines = desk.lines(local(1));
    assert!(
        lines[0].starts_with("ENTRY:1\t::1\t7\t") && lines[1].starts_with("ENTRY:2\t127.0.0.1\t")
    );
}

#[test]
fn only_changes_are_pushed_and_the_id_stays() {
    let mut desk = Desk::new();
    desk.send(local(9), "LISTALL:");
    [0, 0, 1, 1].into_iter().for_each(|players| desk.game(local(1), "Go", players));
    desk.send(local(1), "QUIT:");
    desk.game(local(1), "Go", 1);
    assert_eq!(desk.ids(local(9)), [1, 1, -1, 2]);
}

#[test]
fn ids_wrap_past_those_in_use() {
    let mut desk = Desk::with(|config| config.first_id = i32::MAX as u32);
    (1..=3).for_each(|port| desk.game(local(port), "Go", 0));
    desk.send(local(9), "LISTALL:");
    assert_eq!(desk.ids(local(9)), [i32::MAX.into(), 1, 2]);
}

#[test]
fn a_renamed_game_leaves_the_old_name_only() {
    let mut desk = Desk::new();
    desk.send(local(7), "LISTGAMES:Go");
    desk.send(local(8), "LISTGAMES:Chess");
    desk.send(local(9), "LISTALL:");
    ["Go", "GO", "Chess", "Go"].into_iter().for_each(|game| desk.game(local(1), game, 0));
    assert_eq!(desk.ids(local(7)), [1, 1, -1, 1]);
    assert_eq!(desk.ids(local(8)), [1, -1]);
    assert_eq!(desk.ids(local(9)), [1, 1, 1, 1]);

    desk.send(local(7), "LISTGAMES:Go");
    assert_eq!(desk.ids(local(7)), [1], "a repeat removes no game that it lists");
}

#[test]
fn another_filter_replaces_the_subscription() {
    let mut desk = Desk::new();
    desk.send(local(9), "LISTGAMES:Go");
    desk.send(local(9), "LISTGAMES:Chess");
    desk.game(local(1), "Go", 0);
    desk.game(local(2), "Chess", 0);
    assert_eq!((desk.ids(local(9)), desk.stats().subscribers), (vec![2], 1));
}

#[test]
fn a_game_is_its_port_too_and_expires_after_thirty_minutes() {
    let mut desk = Desk::new();
    desk.send(local(9), "LISTALL:");
    desk.game(local(5000), "Go", 0);
    desk.game(local(5001), "Go", 0);
    desk.send(local(5001), "QUIT:");
    desk.run_for(30 * MINUTE - SECOND);
    assert_eq!(desk.ids(local(9)), [1, 2, -2]);
    desk.run_for(SECOND);
    assert_eq!((desk.ids(local(9)), desk.stats().expired), (vec![-1], 1));
    assert_eq!(desk.deadline, None);
}

#[test]
fn a_game_that_changes_nothing_still_renews() {
    let mut desk = Desk::new();
    for _ in 0..3 {
        desk.game(far(1), "Go", 0);
        desk.run_for(29 * MINUTE);
    }
    assert_eq!(desk.games()[0].id, 1);
}

#[test]
fn a_repeat_repairs_the_removals_of_ninety_seconds() {
    let mut desk = Desk::new();
    (1..=3).for_each(|host| desk.game(far(host), "Go", 0));
    desk.send(far(9), "LISTGAMES:Go");
    desk.send(far(1), "QUIT:");
    desk.run_for(MINUTE);
    desk.send(far(2), "QUIT:");
    desk.take(far(9));

    desk.send(far(9), "LISTGAMES:Go");
    desk.send(far(8), "LISTGAMES:Go");
    assert_eq!((desk.ids(far(9)), desk.ids(far(8))), (vec![-1, -2, 3], vec![3]));
    desk.run_for(31 * SECOND);
    desk.send(far(9), "LISTGAMES:Go");
    assert_eq!(desk.ids(far(9)), [-2, 3]);
}

#[test]
fn a_repeat_never_restarts_a_list_under_way() {
    let mut desk = Desk::new();
    (1..=300).for_each(|host| desk.game(far(host), "Go", 0));
    for _ in 0..4 {
        desk.send(far(0), "LISTALL:");
        desk.run_for(SECOND);
    }
    desk.run_for(MINUTE);
    assert_eq!(desk.ids(far(0)), Vec::from_iter(1..=300));
}

#[test]
fn a_subscriber_that_is_behind_gets_only_the_latest() {
    let mut desk = Desk::new();
    (1..=200).for_each(|host| desk.game(far(host), "Go", 0));
    desk.send(far(0), "LISTALL:");
    (1..=50).for_each(|players| desk.game(far(1), "Go", players));
    desk.game(far(201), "Go", 0);
    desk.send(far(201), "QUIT:");
    desk.run_for(MINUTE);
    let lines = desk.lines(far(0));
    assert_eq!(lines.len(), 201, "a game that came and went is never mentioned");
    assert!(lines[200].starts_with("ENTRY:1\t") && lines[200].ends_with("\t50\t2"));
}

#[test]
fn churn_keeps_no_slow_browser_from_the_rest() {
    let mut desk = Desk::new();
    (1..=300).for_each(|host| desk.game(far(host), "Go", 0));
    desk.send(far(0), "LISTALL:");
    for players in 0..10_000 {
        desk.game(far(1), "Go", players);
        desk.run_for(SECOND / 1000);
    }
    assert_eq!(desk.ids(far(0))[..301], Vec::from_iter((1..=300).chain([1])));
}

#[test]
fn only_an_untrusted_subscription_lapses() {
    for (until_listquit, pushed) in [(false, vec![1]), (true, vec![1, 1])] {
        let mut desk = Desk::with(|config| {
            config.plain.subscription_life.take_if(|_| until_listquit);
        });
        desk.send(far(9), "LISTALL:");
        desk.send(local(9), "LISTALL:");
        desk.run_for(10 * MINUTE - SECOND);
        desk.game(far(1), "Go", 0);
        desk.run_for(SECOND);
        desk.game(far(1), "Go", 1);
        assert_eq!((desk.ids(far(9)), desk.ids(local(9))), (pushed, vec![1, 1]));
    }
}

#[test]
fn nobody_answers_an_answer_or_nobody() {
    let mut desk = Desk::new();
    desk.game(local(1), "Go", 0);
    for answer in ["ENTRY:1", "delentry:1", "ERROR:unknown command", "ERROR"] {
        desk.send(local(2), answer);
    }
    desk.send(local(2), b"\xff!1");
    for nobody in ["127.0.0.1:0", "224.0.0.1:5", "[ff02::1]:5", "255.255.255.255:5", "0.0.0.0:5"] {
        desk.send(addr(nobody), "LISTALL:");
    }
    assert!(desk.sent.is_empty());
}

#[test]
fn own_games_are_where_the_browser_asked_and_never_expire() {
    for (public_host, shown) in [(None, "192.0.2.9"), (Some("games.example"), "games.example")] {
        let mut desk = Desk::with(|config| config.public_host = public_host.map(Into::into));
        desk.engine.with(desk.now, |it, now, _| it.list(now, 7, 4241, &Game::new("Go"))).unwrap();
        desk.run_for(60 * MINUTE);
        desk.send(Route { remote: far(1), local: "192.0.2.9".parse().ok() }, "LISTALL:");
        desk.engine.with(desk.now, |it, now, _| it.unlist(now, 7));
        desk.settle();
        let entry = format!("ENTRY:1\t{shown}\t4241\tGo\t\t\t\t\t0\t0");
        assert_eq!(desk.lines(far(1)), [&entry, "DELENTRY:1"]);
    }
}

#[test]
fn a_search_goes_on_where_it_stopped() {
    let mut desk = Desk::new();
    (1..=500).for_each(|host| desk.game(far(host), ["Go", "Chess"][host as usize % 2], 0));
    let (mut found, mut after) = (Vec::new(), Some(0));
    while let Some(position) = after {
        let room = found.len() + 40;
        after = desk.engine.machine().search(&Filter::game("go"), position, 100, |game| {
            if found.len() == room {
                return ControlFlow::Break(());
            }
            found.push(game.id);
            ControlFlow::Continue(())
        });
    }
    assert_eq!(found, Vec::from_iter((2..=500).step_by(2)));
}

#[test]
fn a_game_that_keeps_changing_its_name_holds_up_no_browser() {
    let mut desk = Desk::new();
    desk.game(far(1), "Go", 0);
    desk.send(far(0), "LISTGAMES:Go");
    (0..5000).for_each(|_| ["Go", "Chess"].into_iter().for_each(|it| desk.game(far(1), it, 0)));
    desk.game(far(2), "Go", 0);
    desk.take(far(0));
    desk.run_for(SECOND);
    assert_eq!(desk.ids(far(0)), [-1, 2]);
    desk.send(far(0), "LISTGAMES:Go");
    assert_eq!(desk.ids(far(0)), [-1, 2], "a repeat repairs it once");
}
