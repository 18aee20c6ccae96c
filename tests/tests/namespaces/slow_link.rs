//! A link that is slower than the registry's pace.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::thread;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::ogc::{Game, Registry, RegistryCommand, RegistryConfig};
use oudler_tests::{Spawned, UdpClient};

use crate::namespace::Namespace;

const GAMES: u16 = 600;

/// The plain dialect sends nothing twice, so what overflows the link's queue is missing for good.
#[test]
#[ignore = "needs root, to make network namespaces"]
fn lists_wait_for_a_slow_link_and_arrive_whole() {
    let (inside, lan) = (Namespace::new(), Namespace::new());
    inside.connect(&lan, "cable", ["192.0.2.1/24", "192.0.2.2/24"]);
    inside.sh("tc qdisc add dev cable root handle 1: tbf rate 1mbit burst 16k limit 1m");
    inside.sh("tc qdisc add dev cable parent 1:1 pfifo limit 1000");
    let server: SocketAddr = "192.0.2.1:11111".parse().unwrap();
    let config = RegistryConfig { trust: "192.0.2.0/24".parse().unwrap(), ..Default::default() };
    let registry = Registry::new(config, Seed::from_number(1));
    let node = inside.node(server, registry);
    for port in 1..=GAMES {
        let game = Game { name: "n".repeat(60).into(), ..Game::new("Chess") };
        node.handle().send(RegistryCommand::List { key: port.into(), port, game }).unwrap();
    }
    let _registry = inside.inside(|| Spawned::node(Runtime::Mio, node));

    let browse = || {
        let browser = lan.inside(|| UdpClient::connect_from(([192, 0, 2, 2], 0).into(), server));
        browser.send("LISTALL:");
        let entries = BTreeSet::from_iter((0..GAMES).map(|_| browser.receive()));
        assert_eq!(entries.len(), usize::from(GAMES));
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(browse))));
}
