//! Handles, timers, rest and a clean stop.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use oudler_runtimes::proto::engine::{CloseReason, Engine, Framing, Service};
use oudler_runtimes::{Node, Runtime, SendError};
use oudler_tests::{LOOPBACK, Spawned, TcpClient, UdpClient, on_each_runtime};

use super::{Echo, Heard, Order, wait_for_rest};

on_each_runtime!(
    commands_from_many_threads_all_arrive_in_order,
    a_stop_carries_out_waiting_commands_and_says_goodbye,
    a_timer_that_is_moved_fires_at_its_new_time,
    an_idle_loop_does_not_wake,
);

fn emit(number: u64) -> Order {
    Box::new(move |_, _, out| out.emit(Heard::Number(number)))
}

fn commands_from_many_threads_all_arrive_in_order(runtime: Runtime) {
    let node = Spawned::client(runtime, Echo::default());
    for sender in 0..4 {
        let handle = node.handle().clone();
        thread::spawn(move || (0..2000).for_each(|n| handle.send(emit(4 * n + sender)).unwrap()));
    }
    let mut next = [0, 1, 2, 3];
    for _ in 0..8000 {
        let Heard::Number(number) = node.event() else { panic!("not a number") };
        assert_eq!(number, next[number as usize % 4]);
        next[number as usize % 4] += 4;
    }
}

fn a_stop_carries_out_waiting_commands_and_says_goodbye(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, Echo::default(), Framing::Lines);
    let mut client = TcpClient::connect(addr);
    let Heard::Opened(conn) = server.event() else { panic!("nobody came") };
    (0..1000).for_each(|_| server.command(Box::new(move |_, _, out| out.send(conn, "."))));
    server.handle().stop();

    assert!(matches!(server.handle().send(emit(0)), Err(SendError::Stopped(_))));
    assert_eq!(client.rest(), (".\n".repeat(1000) + "bye\n").as_bytes());
    assert_eq!(server.event(), Heard::Closed(CloseReason::Stopping));
    // The client keeps its end open, which must not hold the loop.
    server.stop();
}

fn a_timer_that_is_moved_fires_at_its_new_time(runtime: Runtime) {
    let node = Spawned::client(runtime, Echo::default());
    let set_alarm = |millis| {
        node.command(Box::new(move |echo, now, out| {
            let at = now + Duration::from_millis(millis);
            echo.alarm = Some(at);
            out.emit(Heard::Alarm(at));
        }));
        node.event()
    };
    set_alarm(3_600_000);
    for millis in [20, 1, 40] {
        let (asked, rang) = (set_alarm(millis), node.event());
        assert!(
            matches!((asked, rang), (Heard::Alarm(asked), Heard::Alarm(rang)) if rang >= asked)
        );
    }
}

fn an_idle_loop_does_not_wake(runtime: Runtime) {
    let echo = Echo::default();
    let turns = Arc::clone(&echo.turns);
    let mut node = Node::new(Engine::new(echo));
    let mut tcp = TcpClient::connect(node.listen(LOOPBACK, Service::MAIN, Framing::Lines).unwrap());
    let udp = UdpClient::connect(node.bind(LOOPBACK, Service::MAIN).unwrap());
    let _server = Spawned::node(runtime, node);
    for _ in 0..2 {
        tcp.send_line("a");
        udp.send("b");
        assert_eq!((tcp.line(), udp.receive()), ("a".into(), b"b".into()));
        wait_for_rest(&turns);
    }
}

#[test]
fn a_handle_refuses_commands_past_its_limit() {
    let node = Node::new(Engine::new(Echo::default()));
    let results: Vec<_> = (0..=65_536).map(|number| node.handle().send(emit(number))).collect();
    assert!(matches!(results[..], [.., Ok(()), Err(SendError::Full(_))]));
}

#[test]
fn an_answer_gets_past_a_full_mailbox() {
    let node = Node::new(Engine::new(Echo::default()));
    while node.handle().send(Box::new(|_, _, _| {})).is_ok() {}
    node.handle().answer(emit(7));
    assert_eq!(Spawned::node(Runtime::Mio, node).event(), Heard::Number(7));
}
