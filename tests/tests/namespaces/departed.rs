//! Peers that have left the LAN, whose datagrams wait in the kernel for ARP.

use std::net::{SocketAddr, UdpSocket};

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::ogc::{Game, Registry, RegistryCommand, RegistryConfig};
use oudler_tests::{Spawned, UdpClient};

use crate::namespace::Namespace;

#[test]
#[ignore = "needs root, to make network namespaces"]
fn subscribers_that_have_left_hold_up_no_live_browser() {
    Runtime::ALL.iter().copied().for_each(run);
}

fn run(runtime: Runtime) {
    let (inside, lan) = (Namespace::new(), Namespace::new());
    inside.connect(&lan, "cable", ["192.0.2.1/24", "192.0.2.2/24"]);
    // ARP never gives up, so whatever waits for it would hold the others up for good.
    inside.sh("ip ntable change name arp_cache dev cable mcast_probes 100000");
    let server: SocketAddr = "192.0.2.1:11111".parse().unwrap();
    let config = RegistryConfig { trust: "192.0.2.0/24".parse().unwrap(), ..Default::default() };
    let registry = Registry::new(config, Seed::from_number(1));
    let registry = inside.inside(|| Spawned::node(runtime, inside.node(server, registry)));
    let change = |players| {
        let game = Game { players, max_players: 999, ..Game::new("Chess") };
        registry.command(RegistryCommand::List { key: 1, port: 4000, game });
    };
    let subscribe = |last: u8| {
        let browser = lan.inside(|| UdpClient::connect_from(([192, 0, 2, last], 0).into(), server));
        browser.send("LISTGAMES:Chess\n");
        browser.receive();
        browser
    };

    change(0);
    lan.sh("for n in $(seq 10 29); do ip addr add 192.0.2.$n/32 dev cable; done");
    (10..30).for_each(|last| drop(subscribe(last)));
    lan.sh("for n in $(seq 10 29); do ip addr del 192.0.2.$n/32 dev cable; done");
    inside.sh("ip neigh flush dev cable");

    let live = subscribe(2);
    for players in 1..=100 {
        change(players);
        let push = String::from_utf8(live.receive()).unwrap();
        assert!(push.contains(&format!("\t{players}\t999")), "{runtime}: {push}");
    }
    // The port still takes requests, and is still the registry's alone.
    subscribe(2);
    assert!(inside.inside(|| UdpSocket::bind(server)).is_err());
}
