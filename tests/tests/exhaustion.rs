//! Running out of descriptors. The limit is the process's, so this test has a program to itself.

#![cfg(unix)]

use std::convert::Infallible;
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Framing, Input, Machine, Outbox, Time};
use oudler_tests::{Spawned, TcpClient};

static TURNS: AtomicUsize = AtomicUsize::new(0);

struct Echo;

impl Machine for Echo {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
        if let Input::Message { conn, payload } = input {
            out.send(conn, payload);
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}

    fn deadline(&self) -> Option<Time> {
        TURNS.fetch_add(1, Ordering::Relaxed);
        None
    }
}

fn ping(client: &mut TcpClient) {
    client.send_line("ping");
    assert_eq!(client.line(), "ping");
}

#[test]
fn a_listener_with_no_descriptor_neither_spins_nor_dies() {
    let (_, hard) = rlimit::Resource::NOFILE.get().unwrap();
    rlimit::Resource::NOFILE.set(64, hard).unwrap();
    for &runtime in Runtime::ALL {
        let (_server, addr) = Spawned::tcp(runtime, Echo, Framing::Lines);
        let mut inside = TcpClient::connect(addr);
        ping(&mut inside);

        let mut hoard: Vec<_> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
        hoard.pop();
        let mut waiting = TcpClient::connect(addr);
        let (before, start) = (TURNS.load(Ordering::Relaxed), Instant::now());
        std::thread::sleep(Duration::from_millis(300));
        // Counted against the time that really went by, so a slow machine cannot fail it.
        let turns = (TURNS.load(Ordering::Relaxed) - before) as u128;
        assert!(turns < start.elapsed().as_millis() / 4, "{runtime} spun {turns} times");
        ping(&mut inside);

        drop(hoard);
        ping(&mut waiting);
    }
}
