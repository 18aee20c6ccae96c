//! The registry, its hosts and its browsers, over real sockets.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use oudler_runtimes::proto::engine::{Engine, Seed, Service, Time, Trust};
use oudler_runtimes::proto::ogc::*;
use oudler_runtimes::{Node, Runtime};
use oudler_tests::{LOOPBACK, PATIENCE, Spawned, UdpClient, on_each_runtime};

on_each_runtime!(
    plain_clients_list_change_and_quit,
    games_expire_by_the_clock,
    a_dual_stack_socket_shows_each_family_plainly,
    vanished_subscribers_cost_the_others_no_push,
    both_dialects_see_the_same_games,
    a_browser_meets_a_host,
    a_plain_flood_stays_in_budget_and_keeps_no_proven_browser_out,
);

fn registry(config: RegistryConfig) -> Registry {
    Registry::new(config, Seed::from_number(1))
}

fn browser(runtime: Runtime, server: SocketAddr) -> Spawned<Browser> {
    let config =
        BrowserConfig { registries: vec![server], fallback_after: None, ..Default::default() };
    Spawned::client(runtime, Browser::new(config, Seed::from_number(2)))
}

fn host(runtime: Runtime, server: SocketAddr, port: Option<u16>) -> (Spawned<Host>, SocketAddr) {
    let config =
        HostConfig { registries: vec![server], fallback_after: None, ..Default::default() };
    let (host, addr) = Spawned::udp(runtime, Host::new(config, Seed::from_number(3)));
    host.command(HostCommand::Announce { key: 0, port, game: Game::new("Go") });
    assert!(matches!(host.event(), HostEvent::Listed { .. }));
    (host, addr)
}

fn next_added(browser: &Spawned<Browser>) -> Listing {
    browser.find_event(|event| match event {
        BrowserEvent::Added(game) => Some(Listing::clone(&game)),
        _ => None,
    })
}

fn line(client: &UdpClient) -> String {
    String::from_utf8(client.receive()).unwrap()
}

fn chess(players: u32) -> String {
    format!("GAME:Chess\t1.0\tFriday\tTCP4\t{players}\t2\twaiting")
}

fn plain_clients_list_change_and_quit(runtime: Runtime) {
    let (_registry, server) = Spawned::udp(runtime, registry(RegistryConfig::default()));
    let (host, browser) = (UdpClient::connect(server), UdpClient::connect(server));
    let port = host.socket().local_addr().unwrap().port();
    let entry = |players| {
        format!("ENTRY:1\t127.0.0.1\t{port}\tChess\t1.0\tTCP4\tFriday\twaitin\t{players}\t2")
    };
    host.send(chess(1));
    browser.send("listgames: chess\r\n");
    assert_eq!(line(&browser), entry(1));
    for bad in [&b""[..], b"GAME:Chess", &[b'x'; 9000]] {
        host.send(bad);
        assert!(line(&host).starts_with("ERROR:"));
    }
    host.send(chess(1));
    host.send(chess(2));
    assert_eq!(line(&browser), entry(2));
    host.send("QUIT:");
    assert_eq!(line(&browser), "DELENTRY:1");
}

fn games_expire_by_the_clock(runtime: Runtime) {
    let mut config = RegistryConfig::default();
    config.plain.game_life = Duration::from_millis(50);
    let (_registry, server) = Spawned::udp(runtime, registry(config));
    let client = UdpClient::connect(server);
    client.send("LISTALL:");
    client.send(chess(0));
    assert!(line(&client).starts_with("ENTRY:1\t"));
    assert_eq!(line(&client), "DELENTRY:1");
}

fn a_dual_stack_socket_shows_each_family_plainly(runtime: Runtime) {
    if UdpSocket::bind((Ipv6Addr::LOCALHOST, 0)).is_err() {
        return eprintln!("skipped: this system has no IPv6");
    }
    let mut registry = registry(RegistryConfig::default());
    registry.list(Time::ZERO, 0, 4241, &Game::new("Own")).unwrap();
    let mut node = Node::new(Engine::new(registry));
    let port = node.bind((Ipv6Addr::UNSPECIFIED, 0).into(), Service::MAIN).unwrap().port();
    let _registry = Spawned::node(runtime, node);
    for (ip, id) in [("::1", 2), ("127.0.0.1", 3)] {
        let client = UdpClient::connect(SocketAddr::new(ip.parse().unwrap(), port));
        client.send("LISTALL:");
        assert!(line(&client).starts_with(&format!("ENTRY:1\t{ip}\t4241\tOwn")));
        (2..id).for_each(|_| drop(line(&client)));
        client.send(chess(0));
        assert!(line(&client).starts_with(&format!("ENTRY:{id}\t{ip}\t")));
        client.send("LISTQUIT:");
    }
}

fn vanished_subscribers_cost_the_others_no_push(runtime: Runtime) {
    let (_registry, server) = Spawned::udp(runtime, registry(RegistryConfig::default()));
    let host = UdpClient::connect(server);
    host.send(chess(0));
    let mut subscribers = Vec::from_iter((0..4).map(|_| UdpClient::connect(server)));
    for subscriber in &subscribers {
        subscriber.send("LISTALL:");
        subscriber.receive();
    }
    let fourth = subscribers.pop().unwrap();
    // Each now takes datagrams only from itself, so the system refuses the registry's as if the
    // port were closed, and yet no other test can be given it.
    for socket in subscribers.iter().map(UdpClient::socket) {
        socket.connect(socket.local_addr().unwrap()).unwrap();
    }
    for players in 1..=100 {
        host.send(chess(players));
        assert!(line(&fourth).ends_with(&format!("\t{players}\t2")));
    }
}

fn both_dialects_see_the_same_games(runtime: Runtime) {
    let (_registry, server) = Spawned::udp(runtime, registry(RegistryConfig::default()));
    let (plain, browser) = (UdpClient::connect(server), browser(runtime, server));
    plain.send("LISTGAMES:Go");
    plain.send(chess(1));
    assert_eq!(next_added(&browser).game.name, b"Friday");

    let (host, _) = host(runtime, server, Some(4241));
    assert!(line(&plain).starts_with("ENTRY:2\t127.0.0.1\t4241\tGo\t"));
    assert_eq!(next_added(&browser).origin, Origin::Proven);
    host.stop();
    assert_eq!(line(&plain), "DELENTRY:2");
    browser.find_event(|it| matches!(it, BrowserEvent::Removed(it) if it.id == 2).then_some(()));
}

fn a_browser_meets_a_host(runtime: Runtime) {
    let (_registry, server) = Spawned::udp(runtime, registry(RegistryConfig::default()));
    let ((host, addr), browser) = (host(runtime, server, None), browser(runtime, server));
    browser.command(BrowserCommand::Meet(next_added(&browser)));
    let met = browser.find_event(|event| match event {
        BrowserEvent::Met { peer, .. } => Some(peer),
        _ => None,
    });
    assert_eq!(met, addr);
    assert!(matches!(host.event(), HostEvent::Met { key: 0, .. }));
}

fn a_plain_flood_stays_in_budget_and_keeps_no_proven_browser_out(runtime: Runtime) {
    const KIB: f64 = 1024.0;
    let site =
        |number: u32| SocketAddr::from((Ipv4Addr::from_bits(0x7f01_0001 + (number << 8)), 0));
    if UdpSocket::bind(site(0)).is_err() {
        return eprintln!("skipped: this system has only one loopback address");
    }
    let mut engine =
        Engine::new(registry(RegistryConfig { trust: Trust::NONE, ..Default::default() }));
    for from in (0..4000).map(|number| SocketAddr::new(site(number).ip(), 5000)) {
        engine.datagram(Time::ZERO, Service::MAIN, from, chess(1).as_bytes());
    }
    let (mut node, started) = (Node::new(engine), Instant::now());
    let server = node.bind(LOOPBACK, Service::MAIN).unwrap();
    let registry = Spawned::node(runtime, node);
    let strangers = Vec::from_iter((0..200).map(|it| UdpClient::connect_from(site(it), server)));

    let listed = AtomicBool::new(false);
    let flood = || strangers.iter().for_each(|stranger| stranger.send("LISTALL:"));
    let (games, took) = thread::scope(|scope| {
        flood();
        scope.spawn(|| {
            let goes_on = || !listed.load(Ordering::Relaxed) || started.elapsed().as_secs() < 1;
            while goes_on() && started.elapsed() < PATIENCE {
                flood();
            }
        });
        let (asked, browser) = (Instant::now(), browser(runtime, server));
        browser.find_event(|event| matches!(event, BrowserEvent::Listed { .. }).then_some(()));
        listed.store(true, Ordering::Relaxed);
        let took = asked.elapsed();
        (browser.stop().games().len(), took)
    });
    let (received, seconds) = (registry.stop().stats().received, started.elapsed().as_secs_f64());

    let drawn = Vec::from_iter(strangers.iter().map(|stranger| {
        stranger.socket().set_nonblocking(true).unwrap();
        let sizes = std::iter::from_fn(|| stranger.socket().recv(&mut [0; 1200]).ok());
        sizes.map(|size| size as f64 + 28.0).sum::<f64>()
    }));
    let (total, budget) = (drawn.iter().sum::<f64>(), (512.0 + 128.0 * seconds) * KIB);
    println!("{received} datagrams drew {total} bytes of {budget:.0}; the list took {took:?}");
    assert_eq!(games, 4000);
    assert!(256.0 * KIB < total && total <= budget);
    assert!(drawn.iter().all(|&bytes| bytes <= (32.0 + 2.0 * seconds) * KIB));
}
