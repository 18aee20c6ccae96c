//! When to try again.

use core::time::Duration;

use rand::RngExt;

use super::{Random, Time};

/// Exponential backoff with jitter, so that the clients of a server that restarts do not all come
/// back at once.
///
/// ```
/// use core::time::Duration;
/// use oudler_proto::engine::{Backoff, Seed, Time};
///
/// let (second, mut random) = (Duration::from_secs(1), Seed::from_number(1).random());
/// let mut backoff = Backoff::new(second, 3 * second);
/// for most in [second, 2 * second, 3 * second, 3 * second] {
///     assert!((most / 2..=most).contains(&backoff.fail(Time::ZERO, &mut random)));
/// }
/// assert_eq!(backoff.failing_for(Time::ZERO + second), second);
/// backoff.succeed();
/// assert!(backoff.fail(Time::ZERO, &mut random) <= second);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    /// The first failure in a row, and the latest wait before its jitter.
    outage: Option<(Time, Duration)>,
}

impl Backoff {
    /// Waits that double from `first` up to `longest`.
    pub const fn new(first: Duration, longest: Duration) -> Backoff {
        Backoff { first, longest, outage: None }
    }

    /// Notes a failure, and returns how long to wait: the next wait, less up to half of it.
    pub fn fail(&mut self, now: Time, random: &mut Random) -> Duration {
        let (since, wait) = match self.outage {
            Some((since, wait)) => (since, wait.saturating_mul(2).min(self.longest)),
            None => (now, self.first),
        };
        self.outage = Some((since, wait));
        random.random_range(wait / 2..=wait)
    }

    /// Notes a success, after which the waits start again from the first.
    pub fn succeed(&mut self) {
        self.outage = None;
    }

    /// Whether there has been a failure since the last success.
    pub fn is_failing(&self) -> bool {
        self.outage.is_some()
    }

    /// How long ago the first of those failures was.
    pub fn failing_for(&self, now: Time) -> Duration {
        self.outage.map_or(Duration::ZERO, |(since, _)| now - since)
    }
}
