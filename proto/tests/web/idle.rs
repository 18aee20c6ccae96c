//! Connections between requests.

use std::time::Duration;

use oudler_proto::engine::ConnectionCaps;
use oudler_proto::web::Config;

use crate::site::{Rig, get, statuses};

const STRANGER: &str = "192.0.2.1";

#[test]
fn a_scraper_gets_one_answer_for_each_request() {
    let mut rig = Rig::new(Config::default());
    let conn = rig.connect(STRANGER);
    for pause in [9_990, 10_000, 10_010, 15_000, 60_010] {
        rig.wait(Duration::from_millis(pause));
        assert_eq!(statuses(&rig.exchange(conn, get("/query", ""))), [200], "after {pause} ms");
    }
}

#[test]
fn an_idle_connection_is_closed_in_silence_after_more_than_a_minute() {
    for request in [String::new(), get("/", ""), (get("/", "") + "\r\n").repeat(2)] {
        let mut rig = Rig::new(Config::default());
        let conn = rig.connect(STRANGER);
        rig.ask(conn, &request);
        rig.wait(Duration::from_secs(74));
        assert_eq!(rig.wire.finished, []);
        rig.wait(Duration::from_secs(1));
        assert_eq!((rig.wire.written(conn), &*rig.wire.finished), (&[][..], &[conn][..]));
    }
}

#[test]
fn a_request_has_its_whole_time_from_its_first_byte() {
    for start in [9, 33, 74] {
        let mut rig = Rig::new(Config::default());
        let conn = rig.connect(STRANGER);
        rig.wait(Duration::from_secs(start));
        rig.ask(conn, "GET /");
        rig.wait(Duration::from_millis(9_900));
        assert_eq!(rig.ask(conn, "a"), "");
        rig.wait(Duration::from_millis(100));
        assert_eq!(statuses(rig.wire.written(conn)), [408]);
    }
}

#[test]
fn an_idle_connection_gives_way_when_there_is_no_other_room() {
    let connections = ConnectionCaps { total: 3, per_address: 2, ..Default::default() };
    let mut rig = Rig::new(Config { connections, ..Config::default() });
    let [other, busy, idle] = ["192.0.2.2", STRANGER, STRANGER].map(|ip| rig.connect(ip));
    rig.wait(Duration::from_secs(11));
    rig.ask(busy, &get("/", ""));
    assert_eq!(rig.status(STRANGER, &get("/", "")), 200);
    assert_eq!(rig.status("192.0.2.3", &get("/", "")), 200);
    assert!(rig.wire.finished.contains(&idle) && rig.wire.finished.contains(&other));
    assert_eq!(rig.status("192.0.2.4", &get("/", "")), 503);
    assert_eq!(statuses(&rig.exchange(busy, get("/", ""))), [200]);
}

#[test]
fn empty_lines_count_as_part_of_a_request() {
    let mut rig = Rig::new(Config::default());
    let [flood, drip] = [(); 2].map(|()| rig.connect(STRANGER));
    assert_eq!(statuses(&rig.exchange(flood, "\n".repeat(20_000))), [431]);

    rig.ask(drip, &get("/", ""));
    for _ in 0..3 {
        assert_eq!(rig.ask(drip, "\r\n"), "");
        rig.wait(Duration::from_secs(9));
    }
    assert_eq!(statuses(rig.wire.written(drip)), [408]);
}
