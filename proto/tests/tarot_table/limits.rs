//! Each limit refuses the one who passes it, and nobody else.

use oudler_proto::engine::{ConnectionCaps, Seed};
use oudler_proto::tarot::ServerConfig;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::rig::{Rig, after, config, has, secs};
use crate::seats::way_back;

#[test]
fn a_line_past_1024_bytes_ends_the_connection() {
    let mut rig = Rig::new(config());
    let ann = rig.visitor("Ann");
    assert_eq!(rig.ask(ann, &format!("{:1024}", "ASK_ping")), ["INFO_pong"]);
    assert_eq!(rig.ask(ann, &format!("{:1025}", "ASK_ping")), ["ERROR limit the line is too long"]);
    assert!(rig.is_closed(ann));
}

#[test]
fn connections_are_capped_in_all_and_for_each_address() {
    let connections = ConnectionCaps { total: 3, per_address: 1, ..Default::default() };
    let mut rig = Rig::new(ServerConfig { connections, ..config() });
    let first = rig.connect_from("10.0.0.1");
    let greeting = |rig: &mut Rig, ip| {
        let conn = rig.connect_from(ip);
        rig.heard(conn).pop().unwrap()
    };
    assert_eq!(
        greeting(&mut rig, "10.0.0.1"),
        "ERROR limit too many connections from your address"
    );
    assert_eq!([(); 2].map(|()| greeting(&mut rig, "127.0.0.1")), ["ASK_nick"; 2]);
    assert_eq!(greeting(&mut rig, "10.0.0.2"), "ERROR limit the server is full");
    rig.cut(first);
    assert_eq!(greeting(&mut rig, "10.0.0.1"), "ASK_nick");
}

#[test]
fn tables_and_watchers_are_capped() {
    let limits = ServerConfig { max_tables: 2, tables_per_address: 1, max_watchers: 1, ..config() };
    let mut rig = Rig::new(limits);
    let mut enter = |ip, entry| {
        let conn = rig.visitor_from(ip, "Ann");
        rig.ask(conn, &format!("SAY_game {entry}")).remove(0)
    };
    assert!(enter("10.0.0.1", "create solo 4 a").starts_with("INFO_table"));
    assert!(enter("10.0.0.1", "create solo 4 b").starts_with("ERROR limit too many tables"));
    assert!(enter("10.0.0.2", "create solo 4 b").starts_with("INFO_table"));
    assert!(enter("10.0.0.3", "create solo 4 c").starts_with("ERROR limit the server has no room"));
    assert!(enter("10.0.0.3", "watch a").starts_with("INFO_table"));
    assert!(enter("10.0.0.3", "watch a").starts_with("ERROR limit that table has too many"));
}

#[test]
fn a_flood_is_cut_off_and_fast_play_is_not() {
    let mut rig = Rig::new(config());
    let [flooder, player] = ["Ann", "Bob"].map(|nick| rig.visitor_from("10.0.0.1", nick));
    rig.send(flooder, "ASK_ping\n".repeat(1000).as_bytes());
    let lines = rig.heard(flooder);
    assert_eq!((lines.len(), after(&lines, "ERROR")), (101, "limit too many requests"));
    assert!(rig.is_closed(flooder));
    rig.say(player, "SAY_game create solo 4 den");
    (0..1000).for_each(|_| rig.step(&[player]));
}

#[test]
fn the_lobby_keeps_nobody_for_ever() {
    let mut rig = Rig::new(config());
    let (silent, chatty) = (rig.connect_from("127.0.0.1"), rig.visitor("Ann"));
    for minute in 1..=60 {
        rig.say(chatty, "ASK_ping");
        rig.wait(secs(60));
        assert_eq!([rig.is_closed(silent), rig.is_closed(chatty)], [minute >= 5, minute == 60]);
    }
    assert!(has(&rig.heard(silent), "ERROR limit") && has(&rig.heard(chatty), "ERROR limit"));
}

#[test]
fn a_look_at_a_table_buys_no_time_in_the_lobby() {
    let mut rig = Rig::new(ServerConfig { lobby_stay: secs(600), ..config() });
    let ([_ann], bob) = (rig.table("solo 4", ""), rig.visitor("Bob"));
    for minute in 1..=10 {
        rig.say(bob, "SAY_game watch den");
        rig.say(bob, "SAY_leave");
        assert!(has(&rig.heard(bob), "INFO_resume"));
        rig.wait(secs(60));
        assert_eq!(rig.is_closed(bob), minute == 10);
    }
}

#[test]
fn a_watcher_who_never_reads_is_dropped_and_the_game_goes_on() {
    let mut rig = Rig::new(config());
    let [ann] = rig.table("solo 4", "");
    let watcher = rig.enter("Bob", "watch den");
    rig.wire.set_window(watcher, 0);
    (0..2000).for_each(|_| rig.step(&[ann]));
    assert!(rig.is_closed(watcher) && !rig.is_closed(ann));
}

#[test]
fn clients_that_do_anything_leave_nothing_behind() {
    let lines = "SAY_leave|SAY_bots|ASK_hint|SAY_card 5|SAY_bid SANS|SAY_announce CHELEM|SAY_chien 1 2 3|\
        SAY_play_again NO|SAY_nick Bot2|SAY_chat x|SAY_game create casual 3 a|SAY_game create tarot 3 b|\
        SAY_game create solo 5 c misere|SAY_game join a|SAY_game join b|SAY_game watch a|SAY_game watch c";
    for seed in 0..40 {
        let mut lines: Vec<String> = lines.split('|').map(Into::into).collect();
        let mut random = Seed::from_number(seed).random();
        let mut rig = Rig::new(ServerConfig { thinkers: seed as usize % 2, ..config() });
        let mut conns = [0, 1, 2, 3, 4].map(|n| rig.visitor(&format!("p{n}")));
        for _ in 0..1500 {
            let n = random.random_range(..conns.len());
            match random.random_range(0..40) {
                0 => rig.cut(conns[n]),
                1..4 => rig.wait(secs(*[1, 3, 120].choose(&mut random).unwrap())),
                4..12 => rig.say(conns[n], lines.choose(&mut random).unwrap()),
                _ => {
                    let answer = rig.question(conns[n]).map(|it| it.plain_answer());
                    answer.into_iter().for_each(|answer| rig.say(conns[n], &answer));
                }
            }
            let heard = rig.heard(conns[n]);
            let tickets = heard.iter().filter_map(|line| line.strip_prefix("INFO_token"));
            lines.extend(tickets.map(|ticket| format!("SAY_game resume{ticket}")));
            for (n, conn) in conns.iter_mut().enumerate() {
                if rig.is_closed(*conn) {
                    *conn = rig.visitor(&format!("p{n}"));
                }
            }
        }
        rig.wait(secs(3 * 3600));
        let stats = rig.engine.machine().stats();
        assert_eq!((stats.clients, stats.tables, stats.thoughts, rig.deadline), (0, 0, 0, None));
    }
}

#[test]
fn watchers_share_one_limit_on_chat_however_often_they_dial() {
    let mut rig = Rig::new(config());
    let [ann, bob, _] = rig.table("tarot 3", "");
    rig.heard(ann);
    let refusals = [(); 10].map(|()| {
        let eve = rig.enter("Eve", "watch den");
        let replies = [(); 8].map(|()| rig.ask(eve, "SAY_chat noise").remove(0));
        rig.cut(eve);
        replies.iter().filter(|reply| reply.contains("limit this table's watchers")).count()
    });
    assert_eq!((rig.heard(ann).len(), refusals.iter().sum()), (32, 48));
    rig.say(bob, "SAY_chat hush");
    assert_eq!(rig.heard(ann), ["INFO_chat 2 Bob hush"]);
}

#[test]
fn a_seat_keeps_its_limits_from_one_connection_to_the_next() {
    for returns in [false, true] {
        let mut rig = Rig::new(config());
        let [ann, bob] = rig.table("casual 4", "");
        let entry = if returns { way_back(&mut rig, bob) } else { "join den".into() };
        rig.heard(ann);
        let visit = |rig: &mut Rig| {
            let eve = rig.visitor_from("10.0.0.1", "Eve");
            let reply = rig.ask(eve, &format!("SAY_game {entry}")).remove(0);
            rig.say(eve, "SAY_chat noise");
            if !returns {
                rig.say(eve, "SAY_leave");
            }
            rig.cut(eve);
            reply
        };
        (0..100).for_each(|_| assert!(visit(&mut rig).starts_with("INFO_table")));
        assert_eq!(rig.heard(ann).iter().filter(|line| line.starts_with("INFO_chat")).count(), 8);
        assert!(visit(&mut rig).starts_with("ERROR limit that seat has been taken too often"));
        assert!(rig.heard(ann).is_empty());
        rig.wait(secs(1));
        assert!(visit(&mut rig).starts_with("INFO_table"));
    }
}
