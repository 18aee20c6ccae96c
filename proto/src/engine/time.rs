//! Time as a plain value.

use core::ops::{Add, AddAssign, Sub};
use core::time::Duration;

/// A moment, counted in nanoseconds from an origin that the loop chooses, usually its own start.
///
/// Arithmetic saturates, so no duration that a peer or an operator supplies can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// The origin. As a deadline, it means "at once".
    pub const ZERO: Time = Time(0);
    /// The last moment, some 584 years on.
    pub const MAX: Time = Time(u64::MAX);

    /// The moment that many nanoseconds after the origin.
    pub const fn from_nanos(nanos: u64) -> Time {
        Time(nanos)
    }

    /// Nanoseconds since the origin.
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// The first of some deadlines, any of which may be absent.
    pub fn earliest(deadlines: impl IntoIterator<Item = Option<Time>>) -> Option<Time> {
        deadlines.into_iter().flatten().min()
    }
}

impl From<Duration> for Time {
    fn from(since_origin: Duration) -> Time {
        Time(u64::try_from(since_origin.as_nanos()).unwrap_or(u64::MAX))
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, later: Duration) -> Time {
        Time(self.0.saturating_add(Time::from(later).0))
    }
}

impl AddAssign<Duration> for Time {
    fn add_assign(&mut self, later: Duration) {
        *self = *self + later;
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    fn sub(self, earlier: Duration) -> Time {
        Time(self.0.saturating_sub(Time::from(earlier).0))
    }
}

impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Time) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}
