//! Many people behind one address, and one address that takes all that it can.

use std::time::Duration;

use oudler_proto::engine::{ConnId, ConnectionCaps, Rate, Service};
use oudler_proto::web::{self, Config};

use crate::site::{LARGE, Rig, get, statuses, upgrade};

const CLUB: &str = "192.0.2.1";
const HOARDER: &str = "198.51.100.1";

/// Opens connections until the engine itself refuses one, and sends `requests` on each.
fn hoard(rig: &mut Rig, requests: &str) -> Vec<ConnId> {
    let peer = format!("{HOARDER}:5000").parse().unwrap();
    let accept = || rig.engine.accept(rig.now, Service::MAIN, peer, web::FRAMING).ok();
    let conns: Vec<_> = std::iter::from_fn(accept).collect();
    conns.iter().for_each(|&conn| rig.engine.receive(rig.now, conn, requests.as_bytes()));
    conns
}

fn served(rig: &Rig, conns: &[ConnId]) -> usize {
    let all = conns.iter().flat_map(|&conn| statuses(rig.wire.written(conn)));
    all.filter(|&status| status == 200).count()
}

#[test]
fn a_hundred_people_behind_one_address_load_a_page_beside_a_hoarder() {
    let mut rig = Rig::new(Config::default());
    hoard(&mut rig, &get("/", "").repeat(20));
    let mut conns = Vec::new();
    for _ in 0..100 {
        let own = [(); 6].map(|()| rig.connect(CLUB));
        for &conn in own.iter().cycle().take(40) {
            rig.engine.receive(rig.now, conn, get("/", "").as_bytes());
        }
        conns.extend(own);
        rig.wait(Duration::from_millis(20));
    }
    rig.wait(Duration::from_secs(1));
    assert_eq!(served(&rig, &conns), 4000);
    for _ in 0..100 {
        assert_eq!(rig.status(CLUB, &upgrade("/text", "")), 101);
    }
}

#[test]
fn a_flood_is_slowed_to_its_rate() {
    for (path, most) in [("/", 4000 + 3 * 500), ("/query", 200 + 3 * 100)] {
        let mut rig = Rig::new(Config::default());
        let conns = hoard(&mut rig, &get(path, "").repeat(10));
        rig.wait(Duration::from_secs(3));
        assert_eq!(served(&rig, &conns), most, "{path}");
        assert_eq!(rig.status(CLUB, &get(path, "")), 200);
    }
}

#[test]
fn a_request_that_would_wait_too_long_is_refused_at_once() {
    let mut rig = Rig::new(Config { requests: Rate::new(1, 1), ..Config::default() });
    let conns = [(); 12].map(|()| rig.connect(CLUB));
    let answers = conns.map(|conn| rig.ask(conn, &get("/", "")));
    assert!(answers[11].starts_with("HTTP/1.1 429") && answers[11].contains("\r\nRetry-After: "));
    rig.wait(Duration::from_secs(10));
    assert_eq!(served(&rig, &conns[1..]), 10);
}

#[test]
fn an_upgrade_waits_its_turn_too() {
    let mut rig = Rig::new(Config { requests: Rate::new(1, 1), ..Config::default() });
    let conn = rig.connect(CLUB);
    let requests = [get("/", ""), upgrade("/text", "")].concat();
    let first = rig.exchange(conn, [requests.as_bytes(), b"\x82\x82\0\0\0\0hi"].concat());
    assert_eq!(statuses(&first), [200]);
    rig.wait(Duration::from_secs(1));
    let rest = rig.wire.written(conn);
    assert!(rest.starts_with(b"HTTP/1.1 101") && rest.ends_with(b"\x81\x02hi"));
}

#[test]
fn a_proxys_connections_count_for_the_clients_behind_it() {
    let connections = ConnectionCaps { per_address: 2, ..Default::default() };
    let mut rig = Rig::new(Config { connections, ..Config::default() });
    let from = |ip| get("/", &format!("X-Forwarded-For: {ip}\r\n"));
    let clients = [HOARDER, HOARDER, HOARDER, CLUB];
    assert_eq!(clients.map(|ip| rig.status("127.0.0.1", &from(ip))), [200, 200, 503, 200]);
}

#[test]
fn answers_that_an_address_does_not_read_take_only_a_share_of_memory() {
    for headers in ["", "Connection: close\r\n"] {
        let mut rig = Rig::new(Config::default());
        let conns = [(); 120].map(|()| rig.connect(HOARDER));
        for conn in conns {
            rig.wire.set_window(conn, 100);
            rig.engine.receive(rig.now, conn, get("/large", headers).as_bytes());
        }
        rig.wait(Duration::from_secs(3));
        let held = served(&rig, &conns) * LARGE;
        assert!((16 << 20..32 << 20).contains(&held), "{held}");
        assert_eq!(rig.status(HOARDER, &get("/large", "")), 429);
        assert_eq!(rig.status(CLUB, &get("/large", "")), 200);

        conns.iter().for_each(|&conn| rig.engine.broken(rig.now, conn));
        assert_eq!(rig.status(HOARDER, &get("/large", "")), 200);
    }
}
