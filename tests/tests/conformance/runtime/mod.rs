//! What every machine may expect of a runtime, and the traps that loops fall into.

mod control;
mod datagrams;
mod streams;
mod time;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use oudler_runtimes::proto::engine::{CloseReason, ConnId, Input, Machine, Outbox, Time};

type Out<'a> = Outbox<'a, Heard>;
type Order = Box<dyn FnOnce(&mut Echo, Time, &mut Out<'_>) + Send>;

/// Sends back what it gets, and runs any closure as a command.
#[derive(Default)]
struct Echo {
    alarm: Option<Time>,
    messages_before_alarm: usize,
    /// The engine asks for the deadline on every turn.
    turns: Arc<AtomicUsize>,
}

#[derive(Debug, PartialEq)]
enum Heard {
    Opened(ConnId),
    Closed(CloseReason),
    Alarm(Time),
    Number(u64),
}

impl Machine for Echo {
    type Command = Order;
    type Event = Heard;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Datagram { from, payload } => out.send_to(from, payload),
            Input::Message { conn, payload } => {
                self.messages_before_alarm += usize::from(self.alarm.is_some());
                out.send(conn, payload);
            }
            Input::Opened { conn, .. } => out.emit(Heard::Opened(conn)),
            Input::Closed { conn, why } => {
                out.send(conn, "bye");
                out.emit(Heard::Closed(why));
            }
            Input::Timer => {
                self.alarm = None;
                out.emit(Heard::Alarm(now));
            }
            _ => {}
        }
    }

    fn command(&mut self, now: Time, order: Order, out: &mut Out<'_>) {
        order(self, now, out);
    }

    fn deadline(&self) -> Option<Time> {
        self.turns.fetch_add(1, Ordering::Relaxed);
        self.alarm
    }
}

/// Returns once the loop has gone a while without turning. One that spins or ticks never does.
fn wait_for_rest(turns: &AtomicUsize) {
    let rested = (0..200).any(|_| {
        let before = turns.load(Ordering::Relaxed);
        std::thread::sleep(Duration::from_millis(300));
        turns.load(Ordering::Relaxed) == before
    });
    assert!(rested, "the loop keeps waking");
}
