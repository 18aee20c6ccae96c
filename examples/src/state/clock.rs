//! The time of day, for a store that cannot rely on any one reading of it.

use std::time::{Duration, Instant, SystemTime};

/// A larger step of the system's clock is believed only once it has held for as long.
const STEP: Duration = Duration::from_mins(1);

/// Both of the system's clocks, at one moment.
#[derive(Clone, Copy)]
pub struct Reading {
    pub at: Instant,
    /// Since the Unix epoch.
    pub wall: Duration,
}

impl Reading {
    pub fn now() -> Reading {
        Reading { at: Instant::now(), wall: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() }
    }

    /// What the wall clock reads at another moment, if nobody sets it.
    pub fn wall_at(self, at: Instant) -> Duration {
        (self.wall + (at - self.at)).saturating_sub(self.at - at)
    }

    fn agrees_with(self, other: Reading) -> bool {
        self.wall_at(other.at).abs_diff(other.wall) < STEP
    }
}

/// Follows the system's clock, but for its brief jumps.
pub struct SteadyClock {
    believed: Reading,
    /// The first reading since a step.
    doubted: Option<Reading>,
}

impl SteadyClock {
    pub fn new(first: Reading) -> SteadyClock {
        SteadyClock { believed: first, doubted: None }
    }

    /// The reading, or what it should have been.
    pub fn correct(&mut self, reading: Reading) -> Reading {
        let step = self.doubted.filter(|step| step.agrees_with(reading)).unwrap_or(reading);
        if self.believed.agrees_with(reading) || reading.at - step.at >= STEP {
            *self = SteadyClock::new(reading);
        } else {
            self.doubted = Some(step);
        }
        Reading { wall: self.believed.wall_at(reading.at), ..reading }
    }
}
