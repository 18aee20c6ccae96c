//! An introduction between two peers, each behind a router that masquerades and lets nothing in.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::ogc::*;
use oudler_tests::{PATIENCE, Spawned};

use crate::namespace::Namespace;

const FIREWALL: &str = "nft -f - <<END
table ip home {
    chain out { type nat hook postrouting priority srcnat; oifname wan* masquerade; }
    chain in { type filter hook input priority 0; iifname wan* drop; }
    chain through { type filter hook forward priority 0; iifname wan* ct state != established drop; }
}
END";

/// A computer at 192.168.0.2, and its router at 198.51.N.2.
fn home(internet: &Namespace, number: u8) -> (Namespace, Namespace) {
    let (computer, router) = (Namespace::new(), Namespace::new());
    let (gateway, public) = (format!("198.51.{number}.1"), format!("198.51.{number}.2"));
    internet.connect(
        &router,
        &format!("wan{number}"),
        [&format!("{gateway}/24"), &format!("{public}/24")],
    );
    router.connect(&computer, "lan", ["192.168.0.1/24", "192.168.0.2/24"]);
    router
        .sh(&format!("echo 1 > /proc/sys/net/ipv4/ip_forward; ip route add default via {gateway}"));
    router.sh(&FIREWALL.replace("wan*", &format!("wan{number}")));
    computer.sh("ip route add default via 192.168.0.1");
    (computer, router)
}

#[test]
#[ignore = "needs root, to make network namespaces"]
fn an_introduction_connects_two_peers_behind_nats() {
    for &runtime in Runtime::ALL {
        introduce(runtime);
    }
}

fn introduce(runtime: Runtime) {
    let addr = |text: &str| text.parse::<SocketAddr>().unwrap();
    let (internet, private) = (Namespace::new(), addr("192.168.0.2:5000"));
    internet.sh("echo 1 > /proc/sys/net/ipv4/ip_forward");
    let ((hosts_computer, _router), (guests_computer, _other)) =
        (home(&internet, 1), home(&internet, 2));
    let registry = Registry::new(RegistryConfig::default(), Seed::from_number(1));
    let _registry = Spawned::node(runtime, internet.node(addr("0.0.0.0:11111"), registry));

    // Each asks the registry at an address that its answers would not have by default.
    let config = HostConfig { registries: vec![addr("198.51.2.1:11111")], ..Default::default() };
    let host = Spawned::node(
        runtime,
        hosts_computer.node(private, Host::new(config, Seed::from_number(2))),
    );
    host.command(HostCommand::Announce { key: 0, port: None, game: Game::new("Chess") });
    host.find_event(|event| matches!(event, HostEvent::Listed { .. }).then_some(()));
    let config = BrowserConfig { registries: vec![addr("198.51.1.1:11111")], ..Default::default() };
    let browser = Browser::new(config, Seed::from_number(3));
    let browser = Spawned::node(runtime, guests_computer.node(private, browser));
    let game = browser.find_event(|event| match event {
        BrowserEvent::Added(game) => Some(Listing::clone(&game)),
        _ => None,
    });

    browser.command(BrowserCommand::Meet(game));
    let to_host = browser.find_event(|event| match event {
        BrowserEvent::Met { peer, .. } => Some(peer),
        BrowserEvent::NotMet { why, .. } => panic!("not met: {why:?}"),
        _ => None,
    });
    let to_guest = host.find_event(|event| match event {
        HostEvent::Met { peer, .. } => Some(peer),
        _ => None,
    });
    assert_eq!(
        [to_host.ip(), to_guest.ip()],
        [[198, 51, 1, 2], [198, 51, 2, 2]].map(std::net::IpAddr::from)
    );

    // The game's own datagrams now pass between those two ports, and no others do.
    drop((host.stop(), browser.stop()));
    let bind = |computer: &Namespace, addr| computer.inside(|| UdpSocket::bind(addr)).unwrap();
    let (host, guest) = (bind(&hosts_computer, private), bind(&guests_computer, private));
    bind(&guests_computer, addr("192.168.0.2:5001")).send_to(b"stranger", to_host).unwrap();
    std::thread::sleep(Duration::from_millis(50));
    guest.send_to(b"e2e4", to_host).unwrap();
    host.send_to(b"e7e5", to_guest).unwrap();
    assert_eq!([next_move(&host), next_move(&guest)], [b"e2e4", b"e7e5"]);
}

/// The next datagram that is not of the extended dialect.
fn next_move(socket: &UdpSocket) -> Vec<u8> {
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut buffer = [0xff; 1200];
    loop {
        let len = socket.recv(&mut buffer).unwrap();
        if buffer[0] != 0xff {
            return buffer[..len].to_vec();
        }
    }
}
