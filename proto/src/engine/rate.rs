//! Rate limits that need no timer to refill.

use core::time::Duration;

use super::Time;

/// A burst, then a steady rate, in any unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    burst: u32,
    per_second: u32,
    nanos_each: u64,
}

impl Rate {
    /// `burst` units at once, then `per_second` (at least one) each second.
    pub const fn new(burst: u32, per_second: u32) -> Rate {
        let per_second = if per_second == 0 { 1 } else { per_second };
        Rate { burst, per_second, nanos_each: 1_000_000_000u64.div_ceil(per_second as u64) }
    }

    /// The most that can be taken at once.
    pub const fn burst(self) -> u32 {
        self.burst
    }

    /// How many come back each second.
    pub const fn per_second(self) -> u32 {
        self.per_second
    }

    fn refill(self, units: u32) -> Duration {
        Duration::from_nanos(self.nanos_each * u64::from(units))
    }
}

/// What is left of a [`Rate`], kept in eight bytes as the moment when it will be full again.
///
/// ```
/// use core::time::Duration;
/// use oudler_proto::engine::{Bucket, Rate, Time};
///
/// let (rate, mut bucket) = (Rate::new(2, 10), Bucket::default());
/// assert!(bucket.take(Time::ZERO, rate, 2));
/// assert!(!bucket.take(Time::ZERO, rate, 1));
/// assert_eq!(bucket.ready_at(rate, 1), Time::ZERO + Duration::from_millis(100));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bucket {
    full_at: Time,
}

impl Bucket {
    /// Takes `units` if they are all there, and says whether they were.
    #[must_use]
    pub fn take(&mut self, now: Time, rate: Rate, units: u32) -> bool {
        let ready = self.ready_at(rate, units) <= now;
        if ready {
            self.charge(now, rate, units);
        }
        ready
    }

    /// Takes `units` whether or not they are there, running into debt.
    pub fn charge(&mut self, now: Time, rate: Rate, units: u32) {
        self.full_at = self.full_at.max(now) + rate.refill(units);
    }

    /// How many units are there.
    pub fn available(self, now: Time, rate: Rate) -> u32 {
        let missing = Time::from(self.full_at - now).as_nanos().div_ceil(rate.nanos_each);
        rate.burst.saturating_sub(u32::try_from(missing).unwrap_or(u32::MAX))
    }

    /// When `units` will be there: [`Time::MAX`] for more than the burst.
    pub fn ready_at(self, rate: Rate, units: u32) -> Time {
        rate.burst.checked_sub(units).map_or(Time::MAX, |spare| self.full_at - rate.refill(spare))
    }

    /// When it will be full, and so can be forgotten without refilling it.
    pub fn full_at(self) -> Time {
        self.full_at
    }
}
