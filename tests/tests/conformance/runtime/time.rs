//! Pauses, second runs, and the time that a poll may take.

use std::convert::Infallible;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use oudler_runtimes::proto::engine::{Engine, Framing, Input, Machine, Outbox, Seed, Time};
use oudler_runtimes::proto::feed;
use oudler_runtimes::{Node, Runtime, mio};
use oudler_tests::{Spawned, TcpClient, on_each_runtime};

use super::{Echo, Heard};

on_each_runtime!(
    input_that_came_during_a_pause_is_read_before_the_timer_fires,
    a_machine_that_runs_again_counts_on_from_its_own_time,
);

fn input_that_came_during_a_pause_is_read_before_the_timer_fires(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, Echo::default(), Framing::Lines);
    // More than one turn reads.
    let mut clients = Vec::from_iter((0..200).map(|_| TcpClient::connect(addr)));
    (0..200).for_each(|_| assert!(matches!(server.event(), Heard::Opened(_))));

    let ((pausing, has_paused), (go_on, paused)) = (mpsc::channel(), mpsc::channel());
    server.command(Box::new(move |echo, now, _| {
        echo.alarm = Some(now + Duration::from_millis(100));
        pausing.send(()).unwrap();
        paused.recv().unwrap()
    }));
    has_paused.recv().unwrap();
    clients.iter_mut().for_each(|client| client.send_line("in time"));
    thread::sleep(Duration::from_millis(500));
    go_on.send(()).unwrap();

    server.find_event(|event| matches!(event, Heard::Alarm(_)).then_some(()));
    assert_eq!(server.stop().messages_before_alarm, 200);
}

fn a_machine_that_runs_again_counts_on_from_its_own_time(runtime: Runtime) {
    let mut engine = Engine::new(feed::Server::new((), Default::default(), Seed::from_number(1)));
    let an_hour = Time::from(Duration::from_secs(3600));
    engine.stop(an_hour);

    let node = Spawned::client(runtime, engine.into_machine());
    let (sender, seen) = mpsc::channel();
    node.command(Box::new(move |_, world| sender.send(world.now()).unwrap()));
    assert!(seen.recv().unwrap() > an_hour, "its time stands still");
}

/// Always has more to do, and takes 3 ms over each piece.
struct Slow(usize);

impl Machine for Slow {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, _: Time, _: Input<'_>, out: &mut Outbox<'_, Infallible>) {
        thread::sleep(Duration::from_millis(3));
        self.0 += 1;
        out.progressed();
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, Infallible>) {}

    fn deadline(&self) -> Option<Time> {
        Some(Time::ZERO)
    }
}

#[test]
fn a_poll_under_load_gives_the_frame_back() {
    let mut driver = mio::Driver::new(Node::new(Engine::new(Slow(0)))).unwrap();
    for polls in 1..=3 {
        assert!(driver.poll(Some(Duration::ZERO), |_, _| {}).unwrap());
        assert_eq!(driver.machine().0, polls);
    }
    assert!(driver.is_busy());
}
