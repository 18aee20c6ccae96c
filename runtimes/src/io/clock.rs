//! A loop's time, and noticing that the loop has been paused.

use std::time::{Duration, Instant};

use oudler_proto::engine::Time;

/// A turn that comes this late was held up by a signal, a debugger or a starved machine. It is also
/// the longest that timers then wait for input.
const PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Clock {
    started: Instant,
    /// The machine's time at that moment.
    origin: Time,
    /// When the next turn is due, if a timer waits for it.
    due: Option<Time>,
    /// Set while timers wait for the input that came during a pause.
    held_until: Option<Time>,
}

impl Clock {
    pub fn starting_at(origin: Time) -> Clock {
        Clock { started: Instant::now(), origin, due: None, held_until: None }
    }

    pub fn now(&self) -> Time {
        self.origin + self.started.elapsed()
    }

    pub fn instant(&self, time: Time) -> Option<Instant> {
        self.started.checked_add(time - self.origin)
    }

    pub fn expect_turn(&mut self, at: Option<Time>) {
        self.due = at;
    }

    /// Whether a turn at `now` ends a pause. Timers are then held.
    pub fn was_paused(&mut self, now: Time) -> bool {
        let paused = self.due.take().is_some_and(|due| now - due > PAUSE);
        if paused {
            self.held_until = Some(now + PAUSE);
        }
        paused
    }

    /// Whether timers must go on waiting.
    pub fn holds_timers(&mut self, now: Time, input_waits: bool) -> bool {
        self.held_until = self.held_until.filter(|&until| input_waits && now < until);
        self.held_until.is_some()
    }
}
