//! Datagrams keep their route, and a turn sends only so many.

use oudler_proto::engine::{Datagram, EngineConfig, Route, Service};

use crate::rig::{Rig, addr, echo, silent};

#[test]
fn an_answer_takes_the_route_back_in_its_ipv4_spelling() {
    let mut rig = Rig::new(echo);
    let local = "::ffff:198.51.100.1".parse().ok();
    let from = Route { remote: addr("[::ffff:192.0.2.1]:7"), local };
    rig.engine.datagram(rig.now, Service(3), from, b"ping");
    rig.settle();
    let route = Route { remote: addr("192.0.2.1:7"), local: "198.51.100.1".parse().ok() };
    let answer = Datagram { service: Service(3), route, payload: b"ping" };
    assert_eq!(rig.wire.datagrams().collect::<Vec<_>>(), [answer]);
}

#[test]
fn a_turn_drops_the_datagrams_past_its_limit() {
    let config = EngineConfig { max_datagrams_per_turn: 3, ..Default::default() };
    let mut rig = Rig::with_config(silent, config);
    let peers = [Route::from(addr("192.0.2.1:7")); 2];
    rig.act(|out| ["a", "b", "c"].into_iter().for_each(|text| out.broadcast_to(peers, text)));
    rig.act(|out| out.send_to(peers[0], "d"));
    let sent: Vec<_> =
        rig.wire.datagrams().flat_map(|datagram| datagram.payload).copied().collect();
    assert_eq!(sent, b"aabd");
}
