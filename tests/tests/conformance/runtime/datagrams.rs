//! Batched receiving and sending.

use std::convert::Infallible;
use std::net::{SocketAddr, UdpSocket};

use oudler_runtimes::proto::engine::{Engine, Input, Machine, Outbox, Route, Service, Time};
use oudler_runtimes::{Node, Runtime};
use oudler_tests::{LOOPBACK, PATIENCE, Spawned, UdpClient, on_each_runtime};

use super::Echo;

on_each_runtime!(
    a_burst_larger_than_a_turn_is_all_answered,
    the_smallest_and_largest_datagrams_pass_whole,
    a_segmented_send_keeps_each_datagram_apart,
    a_vanished_or_impossible_peer_costs_the_others_nothing,
    a_wildcard_socket_answers_from_the_address_that_was_asked,
    a_broadcast_is_answered,
    a_client_gets_a_socket_by_sending,
);

fn route_to(client: &UdpClient) -> Route {
    client.socket().local_addr().unwrap().into()
}

fn a_burst_larger_than_a_turn_is_all_answered(runtime: Runtime) {
    let mut node = Node::new(Engine::new(Echo::default()));
    let addr = node.bind(LOOPBACK, Service::MAIN).unwrap();
    let clients = [(); 4].map(|()| UdpClient::connect(addr));
    clients.iter().for_each(|client| (0..50).for_each(|number| client.send([number])));

    let _server = Spawned::node(runtime, node);
    for client in clients {
        (0..50).for_each(|number| assert_eq!(client.receive(), [number]));
    }
}

fn the_smallest_and_largest_datagrams_pass_whole(runtime: Runtime) {
    let (_server, addr) = Spawned::udp(runtime, Echo::default());
    let client = UdpClient::connect(addr);
    for len in [0, 1, 1200, 9000, 65_000] {
        let payload: Vec<u8> = (0..len).map(|index| (index % 251) as u8).collect();
        client.send(&payload);
        assert!(client.receive() == payload, "{len} bytes");
    }
}

/// The relay receives them joined, where the system does that, and sends them on joined.
fn a_segmented_send_keeps_each_datagram_apart(runtime: Runtime) {
    struct Relay(Route);

    impl Machine for Relay {
        type Command = Infallible;
        type Event = Infallible;

        fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
            if let Input::Datagram { payload, .. } = input {
                out.send_to(self.0, payload);
            }
        }

        fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}
    }

    let lengths = [[500; 70].as_slice(), &[499, 500, 501, 0, 0, 7, 7, 1200, 1200, 3]].concat();
    let payloads: Vec<_> = (0..).zip(lengths).map(|(number, len)| vec![number; len]).collect();
    let (sender, addr) = Spawned::udp(runtime, Echo::default());
    let client = UdpClient::connect(addr);
    let (_relay, relay) = Spawned::udp(runtime, Relay(route_to(&client)));
    client.socket().connect(relay).unwrap();

    let sent = payloads.clone();
    sender.command(Box::new(move |_, _, out| sent.iter().for_each(|it| out.send_to(relay, it))));
    payloads.iter().for_each(|payload| assert_eq!(&client.receive(), payload));
}

/// A closed port answers with an ICMP error, and a bad message ends a `sendmmsg` early.
fn a_vanished_or_impossible_peer_costs_the_others_nothing(runtime: Runtime) {
    let (server, addr) = Spawned::udp(runtime, Echo::default());
    let client = UdpClient::connect(addr);
    // Connected elsewhere, it refuses the server's datagrams while its port stays ours.
    let deaf = UdpSocket::bind(LOOPBACK).unwrap();
    deaf.connect(route_to(&client).remote).unwrap();
    let others = [deaf.local_addr().unwrap(), LOOPBACK, "[::1]:0".parse().unwrap()];
    for round in 0..5 {
        let healthy = route_to(&client);
        server.command(Box::new(move |_, _, out| {
            out.send_to(healthy, vec![0; 70_000]);
            others.iter().for_each(|&other| out.broadcast_to([other.into(), healthy], [round]));
        }));
        others.iter().for_each(|_| assert_eq!(client.receive(), [round]));
        client.send("ping");
        assert_eq!(client.receive(), b"ping");
    }
}

/// A connected client hears nothing from any other address.
fn a_wildcard_socket_answers_from_the_address_that_was_asked(runtime: Runtime) {
    for wildcard in ["0.0.0.0:0", "[::]:0"] {
        let mut node = Node::new(Engine::new(Echo::default()));
        let port = node.bind(wildcard.parse().unwrap(), Service::MAIN).unwrap().port();
        let asked = [2, 3].map(|last| SocketAddr::from(([127, 0, 0, last], port)));
        let clients = asked.map(|server| UdpClient::connect_from(LOOPBACK, server));
        clients.iter().for_each(|client| (0..3).for_each(|_| client.send("who?")));

        let _server = Spawned::node(runtime, node);
        for client in clients {
            (0..3).for_each(|_| assert_eq!(client.receive(), b"who?"));
        }
    }
}

/// Answers with the address at which it believes that it was asked.
struct Whereabouts;

impl Machine for Whereabouts {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
        if let Input::Datagram { from: from @ Route { local: Some(local), .. }, .. } = input {
            out.send_to(from, format_args!("{local}"));
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}
}

fn a_broadcast_is_answered(runtime: Runtime) {
    for wildcard in ["0.0.0.0:0", "[::]:0"] {
        let mut node = Node::new(Engine::new(Whereabouts));
        let port = node.bind(wildcard.parse().unwrap(), Service::MAIN).unwrap().port();
        let client = UdpSocket::bind(LOOPBACK).unwrap();
        client.set_broadcast(true).unwrap();
        client.set_read_timeout(Some(PATIENCE)).unwrap();
        (0..3).for_each(|_| {
            assert_eq!(client.send_to(b"anyone?", ("127.255.255.255", port)).unwrap(), 7)
        });

        let _server = Spawned::node(runtime, node);
        for _ in 0..3 {
            let mut answer = [0; 64];
            let len = client.recv(&mut answer).unwrap();
            assert_eq!(str::from_utf8(&answer[..len]), Ok("127.0.0.1"));
        }
    }
}

fn a_client_gets_a_socket_by_sending(runtime: Runtime) {
    let peer = UdpSocket::bind(LOOPBACK).unwrap();
    peer.set_read_timeout(Some(oudler_tests::PATIENCE)).unwrap();
    let (client, addr) = (Spawned::client(runtime, Echo::default()), peer.local_addr().unwrap());
    client.command(Box::new(move |_, _, out| out.send_to(addr, "a")));
    let mut byte = [0];
    let (_, from) = peer.recv_from(&mut byte).unwrap();
    peer.send_to(b"b", from).unwrap();
    assert_eq!((peer.recv_from(&mut byte).unwrap().1, &byte), (from, b"b"));
}
