//! Accepting, dialling, reading and writing.

use std::io::Write;
use std::net::{Shutdown, SocketAddr};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use oudler_runtimes::proto::engine::{
    CloseReason, ConnId, Endpoint, Engine, Framing, HostName, Service,
};
use oudler_runtimes::{Node, Runtime};
use oudler_tests::{LOOPBACK, Spawned, TcpClient, on_each_runtime};
use socket2::{Domain, SockRef, Socket, Type};

use super::{Echo, Heard, wait_for_rest};

on_each_runtime!(
    a_paused_connection_rests_then_resumes_with_nothing_lost,
    the_end_of_input_is_seen_when_it_comes_with_the_data,
    a_reset_is_reported,
    a_crowd_can_connect_before_anyone_accepts,
    a_stalled_peer_is_noticed_long_before_megabytes_are_queued,
    a_dial_opens_or_is_unreachable,
    a_name_is_looked_up_and_dialled,
    a_peer_that_still_sends_gets_its_last_message,
);

fn opened(server: &Spawned<Echo>) -> ConnId {
    server.find_event(|event| if let Heard::Opened(conn) = event { Some(conn) } else { None })
}

fn closed(server: &Spawned<Echo>) -> CloseReason {
    server.find_event(|event| if let Heard::Closed(why) = event { Some(why) } else { None })
}

/// An edge-triggered reactor says nothing more of input that a paused or capped read left.
fn a_paused_connection_rests_then_resumes_with_nothing_lost(runtime: Runtime) {
    let echo = Echo::default();
    let turns = Arc::clone(&echo.turns);
    let (_server, addr) = Spawned::tcp(runtime, echo, Framing::Lines);
    let mut flooder = TcpClient::connect(addr);
    let flood: String = (0..20_000).map(|number| format!("{number:0999}\n")).collect();
    thread::scope(|scope| {
        let (mut stream, flood) = (flooder.stream().try_clone().unwrap(), &flood);
        let writer = scope.spawn(move || stream.write_all(flood.as_bytes()).unwrap());
        wait_for_rest(&turns);
        assert!(!writer.is_finished(), "the server read on from a peer that takes nothing");

        let mut other = TcpClient::connect(addr);
        other.send_line("me too");
        assert_eq!(other.line(), "me too");
        assert!(flooder.bytes(flood.len()) == flood.as_bytes());
    });
}

fn the_end_of_input_is_seen_when_it_comes_with_the_data(runtime: Runtime) {
    let mut node = Node::new(Engine::new(Echo::default()));
    let addr = node.listen(LOOPBACK, Service::MAIN, Framing::Lines).unwrap();
    let mut client = TcpClient::connect(addr);
    client.send_line("only");
    client.stream().shutdown(Shutdown::Write).unwrap();

    let server = Spawned::node(runtime, node);
    assert_eq!(client.rest(), b"only\nbye\n");
    assert_eq!(closed(&server), CloseReason::PeerClosed);
}

fn a_reset_is_reported(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, Echo::default(), Framing::Lines);
    let client = TcpClient::connect(addr);
    opened(&server);
    SockRef::from(client.stream()).set_linger(Some(Duration::ZERO)).unwrap();
    drop(client);
    assert_eq!(closed(&server), CloseReason::Lost);
}

/// The usual backlog of 128 would leave most of these waiting for ever.
fn a_crowd_can_connect_before_anyone_accepts(runtime: Runtime) {
    rlimit::increase_nofile_limit(8192).unwrap();
    let mut node = Node::new(Engine::new(Echo::default()));
    let addr = node.listen(LOOPBACK, Service::MAIN, Framing::Lines).unwrap();
    let mut crowd: Vec<_> = (0..600).map(|_| TcpClient::connect(addr)).collect();
    crowd.iter_mut().for_each(|client| client.send_line("here"));

    let _server = Spawned::node(runtime, node);
    crowd.iter_mut().for_each(|client| assert_eq!(client.line(), "here"));
}

fn a_stalled_peer_is_noticed_long_before_megabytes_are_queued(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, Echo::default(), Framing::Raw);
    let client = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    client.set_recv_buffer_size(16 << 10).unwrap();
    client.connect(&addr.into()).unwrap();
    let conn = opened(&server);
    let taken = loop {
        server.command(Box::new(move |_, _, out| {
            out.emit(Heard::Number(if out.is_behind(conn) { out.bytes_taken(conn) } else { 0 }));
            out.send(conn, [0; 8192]);
        }));
        if let Heard::Number(taken @ 1..) = server.event() {
            break taken;
        }
    };
    assert!(taken < 256 << 10 || !cfg!(target_os = "linux"), "the kernel took {taken} bytes");
}

fn a_dial_opens_or_is_unreachable(runtime: Runtime) {
    let client = Spawned::client(runtime, Echo::default());
    let dial = |addr: SocketAddr| {
        client.command(Box::new(move |_, _, out| {
            out.dial(&Endpoint::tcp(addr, Framing::Lines));
        }));
    };
    // Bound, so that it is ours, and not listening yet.
    let listener = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    listener.bind(&LOOPBACK.into()).unwrap();
    let addr = listener.local_addr().unwrap().as_socket().unwrap();
    dial(addr);
    assert_eq!(client.event(), Heard::Closed(CloseReason::Unreachable));

    listener.listen(1).unwrap();
    dial(addr);
    let mut peer = TcpClient::from(std::net::TcpStream::from(listener.accept().unwrap().0));
    peer.send_line("welcome");
    assert_eq!(peer.line(), "welcome");
}

fn a_name_is_looked_up_and_dialled(runtime: Runtime) {
    let (_server, addr) = Spawned::tcp(runtime, Echo::default(), Framing::Lines);
    let client = Spawned::client(runtime, Echo::default());
    let dial = |host| {
        let endpoint = Endpoint::tcp_named(HostName::new(host, addr.port()), Framing::Lines);
        client.command(Box::new(move |_, _, out| _ = out.dial(&endpoint)));
        client.event()
    };
    // No name server is asked for a name that holds a NUL.
    assert_eq!(dial("no\0where"), Heard::Closed(CloseReason::UnknownName));
    assert!(matches!(dial("LocalHost"), Heard::Opened(_)));
}

/// Closing a socket with unread input resets it, and the peer loses what it had not read.
fn a_peer_that_still_sends_gets_its_last_message(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, Echo::default(), Framing::Lines);
    let mut client = TcpClient::connect(addr);
    client.send(vec![b'x'; 8 << 20]);
    assert_eq!(closed(&server), CloseReason::TooLong);
    assert_eq!(client.rest(), b"bye\n");
}
