//! The tables that wait: finding them, fetching them, and the room that they take.

use oudler_proto::engine::{Restore, Seed, Stored, Time};
use oudler_proto::tarot::{Server, ServerConfig};

use crate::rig::{Rig, after, config, has, secs};
use crate::seats::way_back;
use crate::store::{EPOCH, Saved};

/// Opens a solo table from `ip`, and leaves it for long enough. Returns the way back.
fn abandon(saved: &mut Saved, ip: &str, id: &str) -> String {
    let conn = saved.rig.visitor_from(ip, "Ann");
    saved.rig.say(conn, &format!("SAY_game create solo 4 {id}"));
    saved.write();
    let back = way_back(&mut saved.rig, conn);
    saved.rig.cut(conn);
    for span in [secs(1), secs(3), config().absence, secs(1)] {
        saved.wait(span);
    }
    back
}

fn stored_ids(saved: &Saved) -> Vec<&str> {
    let keys = saved.stored.records.keys();
    keys.filter_map(|key| str::from_utf8(key).unwrap().strip_prefix("table ")).collect()
}

fn with_room(max_waiting: usize) -> Saved {
    Saved::start(ServerConfig { max_waiting, ..config() }, Stored::default(), EPOCH)
}

#[test]
fn a_waiting_table_has_no_timer_and_is_in_no_list() {
    let mut saved = Saved::new();
    abandon(&mut saved, "10.0.0.1", "den");
    let stats = saved.rig.engine.machine().stats();
    assert_eq!((stats.tables, stats.waiting, saved.rig.deadline), (0, 1, None));
    let bob = saved.rig.visitor("Bob");
    assert_eq!(saved.rig.ask(bob, "ASK_game_list d"), ["INFO_game_list"]);
    let bob = saved.enter("Bob", "join den");
    assert!(has(&saved.rig.heard(bob), "ERROR no_table nobody is at that table"));
    assert_eq!(saved.rig.engine.machine().stats().tables, 0);
    let bob = saved.enter("Bob", "watch DEN");
    assert!(has(&saved.rig.heard(bob), "INFO_bids"));
}

#[test]
fn its_id_is_free_for_another_and_each_ticket_finds_its_own() {
    let mut saved = Saved::new();
    let tickets = [(); 3].map(|()| abandon(&mut saved, "10.0.0.1", "den"));
    assert_eq!(stored_ids(&saved), ["den", "den 1", "den 2"]);
    let mut saved = saved.crash(secs(1));
    let cy = saved.enter("Cy", "create tarot 4 Den");
    let hands = tickets.map(|back| {
        let (_, lines) = saved.account(&back);
        assert_eq!(format!("resume {}", after(&lines, "INFO_token")), back);
        after(&lines, "INFO_cards_in_hand").to_owned()
    });
    assert_eq!(std::collections::BTreeSet::from(hands).len(), 3);
    let di = saved.enter("Di", "join den");
    assert_eq!(saved.rig.ask(di, "ASK_game_list"), ["INFO_game_list Den:tarot:2/4"]);
    [cy, di].into_iter().for_each(|conn| saved.rig.say(conn, "SAY_leave"));
    assert_eq!(saved.rig.ask(di, "ASK_game_list"), ["INFO_game_list den:solo:4/4"]);
}

#[test]
fn lines_sent_behind_an_entry_wait_for_its_table_and_nobody_else_does() {
    let mut saved = Saved::new();
    let back = abandon(&mut saved, "10.0.0.1", "den");
    let [ann, bob] = ["Ann", "Bob"].map(|nick| saved.rig.visitor(nick));
    assert!(saved.rig.ask(ann, &format!("SAY_game {back}\nSAY_bid CONTRE")).is_empty());
    assert_eq!(saved.rig.ask(bob, "ASK_ping"), ["INFO_pong"]);
    saved.write();
    assert_eq!(after(&saved.rig.heard(ann), "INFO_taker"), "1 CONTRE");
}

#[test]
fn a_fetch_that_fails_hangs_or_is_garbled_costs_only_that_try() {
    let mut saved = Saved::new();
    let back = abandon(&mut saved, "10.0.0.1", "den");
    for trouble in ["fails", "hangs", "is garbled"] {
        let ann = saved.rig.enter("Ann", &back);
        let fetch = saved.next_fetch().unwrap();
        match trouble {
            "fails" => saved.rig.command(fetch.failed()),
            "hangs" => saved.rig.wait(secs(10)),
            _ => saved.rig.command(fetch.found("table den")),
        }
        let lines = saved.rig.heard(ann);
        assert!(has(&lines, "ERROR limit that table cannot be read") && has(&lines, "ASK_game"));
    }
    assert!(has(&saved.account(&back).1, "INFO_live"));
}

#[test]
fn a_record_that_went_stale_on_its_way_undoes_no_move() {
    let mut saved =
        Saved::start(ServerConfig { absence: secs(1), ..config() }, Stored::default(), EPOCH);
    let back = abandon(&mut saved, "10.0.0.1", "den");
    let late = saved.rig.enter("Bob", "watch den");
    let fetch = saved.next_fetch().unwrap();
    let stale = fetch.found(&saved.stored.records[fetch.key()][..]);
    let (ann, _) = saved.account(&back);
    saved.rig.answer(ann, "SAY_bid CONTRE");
    saved.rig.cut(ann);
    (0..3).for_each(|_| saved.wait(secs(1)));
    assert_eq!(saved.rig.engine.machine().stats().waiting, 1);
    saved.rig.command(stale);
    saved.write();
    assert_eq!(after(&saved.rig.heard(late), "INFO_taker"), "1 CONTRE");
}

#[test]
fn a_table_waits_in_memory_while_saves_fail() {
    let mut saved = Saved::new();
    let (ann, back) = saved.solo("4 den");
    saved.rig.answer(ann, "SAY_bid CONTRE");
    saved.rig.cut(ann);
    saved.rig.wait(config().absence + secs(1));
    let save = saved.next_save().unwrap();
    saved.rig.command(save.failed().into());
    let ann = saved.rig.enter("Ann", &back);
    assert_eq!(after(&saved.rig.heard(ann), "INFO_taker"), "1 CONTRE");
}

#[test]
fn a_hoarder_pushes_out_only_its_own_oldest_however_it_spreads() {
    let hoarders: [&dyn Fn(usize) -> String; 4] =
        [&|_| "203.0.113.1".into(), &|_| "10.0.0.2".into(), &|n| format!("203.0.113.{n}"), &|n| {
            format!("2001:db8:0:{n}::1")
        }];
    for hoarder in hoarders {
        let mut saved = with_room(7);
        for (ip, id) in [("10.0.0.1", "a1"), ("10.0.0.1", "a2"), ("2001:db8:1::1", "b")] {
            abandon(&mut saved, ip, id);
        }
        for n in 10..30 {
            abandon(&mut saved, &hoarder(n), &format!("x{n}"));
            saved = if n % 7 == 0 { saved.crash(secs(1)) } else { saved };
        }
        assert_eq!(stored_ids(&saved), ["a1", "a2", "b", "x26", "x27", "x28", "x29"]);
    }
}

#[test]
fn among_equals_the_table_that_was_played_longest_ago_goes() {
    let mut saved = with_room(3);
    let tickets = [("10.0.3.1", "a"), ("10.0.2.1", "b"), ("10.0.1.1", "c")]
        .map(|(ip, id)| abandon(&mut saved, ip, id));
    saved.account(&tickets[0]);
    saved.enter("Eve", "watch b");
    let mut saved = saved.stop(secs(1));
    abandon(&mut saved, "10.0.4.1", "d");
    assert_eq!(stored_ids(&saved), ["a", "c", "d"]);
    assert_eq!(saved.rig.engine.machine().stats().evictions, 1);
    assert!(has(&saved.account(&tickets[1]).1, "ERROR no_table"));
}

#[test]
fn without_a_store_to_fetch_from_they_stay_within_their_memory() {
    const ROOM: usize = 64 << 10;
    for is_restored in [false, true] {
        let config = ServerConfig { waiting_memory: ROOM, tables_per_address: 1, ..config() };
        let mut server = Server::new(config, Seed::from_number(1));
        if is_restored {
            server.restore(Time::ZERO, EPOCH, &Stored::default()).unwrap();
        }
        let mut rig = Rig::of(server);
        let open = |rig: &mut Rig, ip| {
            let conn = rig.visitor_from(ip, "Ann");
            rig.say(conn, "SAY_game create solo 4 x private");
            rig.wait(secs(5));
            let back = way_back(rig, conn);
            rig.cut(conn);
            back
        };
        let back = open(&mut rig, "10.0.0.1");
        let hoard = |rig: &mut Rig| (0..300).for_each(|_| _ = open(rig, "203.0.113.1"));
        hoard(&mut rig);
        assert!(allocation_counter::measure(|| hoard(&mut rig)).bytes_current < ROOM as i64);
        assert!((50..100).contains(&rig.engine.machine().stats().waiting));
        let ann = rig.enter("Ann", &back);
        assert!(has(&rig.heard(ann), "INFO_live"));
    }
}

#[test]
fn a_table_that_waits_in_the_store_takes_little_memory() {
    const TABLES: u32 = 5_000;
    let mut saved = Saved::new();
    abandon(&mut saved, "10.0.0.1", "den");
    let record = String::from_utf8(saved.stored.records[&b"table den"[..]].clone()).unwrap();
    let mut server = Server::new(config(), Seed::from_number(1));
    let mut indexer = server.restore_index(Time::ZERO, EPOCH, saved.stored.format).unwrap();
    let memory = allocation_counter::measure(|| {
        for n in 0..TABLES {
            let own = format!("t{n} {}", std::net::Ipv4Addr::from_bits(n << 8));
            let record = record.replacen("den 10.0.0.1", &own, 1);
            indexer.add(format!("table t{n}").as_bytes(), record.as_bytes()).unwrap();
        }
    });
    assert!(memory.bytes_max < 500 * u64::from(TABLES), "{memory:?}");
    assert_eq!(server.stats().waiting, TABLES as usize);
}
