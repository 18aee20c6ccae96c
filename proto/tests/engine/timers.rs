//! Deadlines, and machines inside machines.

use std::time::Duration;

use oudler_proto::engine::{Child, Engine, Framing, Input, Machine, Outbox, Service, Time, Wait};
use oudler_proto::sim::Recorder;

use crate::rig::{Rig, addr, seconds, silent};

/// Rings once at the time that it is commanded to, and repeats what it hears.
#[derive(Default)]
struct Alarm(Option<Time>);

impl Machine for Alarm {
    type Command = Time;
    type Event = Time;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, Time>) {
        match input {
            Input::Timer => {
                self.0 = None;
                out.emit(now);
            }
            Input::Message { conn, .. } => out.send(conn, format_args!("{}", out.service().0)),
            _ => {}
        }
    }

    fn command(&mut self, _: Time, at: Time, _: &mut Outbox<'_, Time>) {
        self.0 = Some(at);
    }

    fn deadline(&self) -> Option<Time> {
        self.0
    }
}

struct Pair([Child<Alarm>; 2]);

impl Machine for Pair {
    type Command = (usize, Time);
    type Event = (usize, Time);

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, (usize, Time)>) {
        for (index, child) in self.0.iter_mut().enumerate() {
            child.handle(now, input, out).for_each(|rang| out.emit((index, rang)));
        }
    }

    fn command(&mut self, now: Time, order: (usize, Time), out: &mut Outbox<'_, (usize, Time)>) {
        self.0[order.0].command(now, order.1, out);
    }

    fn deadline(&self) -> Option<Time> {
        Time::earliest(self.0.iter().map(Child::deadline))
    }
}

fn at(second: u64) -> Time {
    Time::ZERO + seconds(second)
}

#[test]
fn a_flush_fires_the_timer_when_due_and_asks_that_events_be_taken() {
    let (mut engine, mut wire) = (Engine::new(Alarm::default()), Recorder::default());
    assert_eq!(engine.flush(at(0), &mut wire), Wait::Idle);
    engine.command(at(0), at(5));
    assert_eq!(engine.flush(at(4), &mut wire), Wait::Until(at(5)));
    assert_eq!(engine.flush(at(5), &mut wire), Wait::Again);
    assert_eq!(engine.next_event(), Some(at(5)));
    assert_eq!(engine.flush(at(5), &mut wire), Wait::Idle);
}

#[test]
fn time_never_runs_backwards() {
    let mut engine = Engine::new(Alarm::default());
    engine.command(at(9), at(1));
    assert_eq!(engine.with(at(2), |_, now, _| now), at(9));
}

#[test]
fn a_deadline_that_does_not_advance_does_not_spin_the_loop() {
    let mut rig = Rig::new(silent);
    rig.engine.with(rig.now, |script, _, _| script.deadline = Some(at(1)));
    assert_eq!(rig.wait(seconds(2)), Some(at(2) + Duration::from_millis(1)));
}

#[test]
fn each_child_hears_only_its_own_service_and_its_own_timer() {
    let pair = Pair([1, 2].map(|number| Child::serving(Service(number), Alarm::default())));
    let (mut engine, mut wire) = (Engine::new(pair), Recorder::default());
    engine.command(at(0), (0, at(7)));
    engine.command(at(0), (1, at(3)));
    let conn = engine.accept(at(0), Service(2), addr("127.0.0.1:1"), Framing::Lines).unwrap();
    engine.receive(at(0), conn, b"who?\n");

    let (mut now, mut rings) = (Some(at(0)), Vec::new());
    while let Some(time) = now {
        now = wire.settle(time, &mut engine, |ring| rings.push(ring));
    }
    assert_eq!(rings, [(1, at(3)), (0, at(7))]);
    assert_eq!(wire.written(conn), b"2\n");
}

#[test]
fn a_long_job_that_sends_nothing_goes_on_at_once() {
    struct Job(u32);

    impl Machine for Job {
        type Command = ();
        type Event = ();

        fn handle(&mut self, _: Time, _: Input<'_>, out: &mut Outbox<'_, ()>) {
            self.0 -= 1;
            out.progressed();
        }

        fn command(&mut self, _: Time, (): (), _: &mut Outbox<'_, ()>) {}

        fn deadline(&self) -> Option<Time> {
            (self.0 > 0).then_some(Time::ZERO)
        }
    }

    assert_eq!(Recorder::default().settle(at(0), &mut Engine::new(Job(5)), drop), None);
}
