//! The server's clock, as a client can know it.

use core::time::Duration;

use tinyvec::ArrayVec;

use crate::engine::Time;

/// The view's clock runs at most a twentieth fast or slow while it catches up with a new estimate.
const SLEW: i128 = 20;
/// Further out than this, it jumps.
const JUMP_NANOS: i128 = 250_000_000;

#[derive(Debug, Default)]
pub struct Clock {
    samples: ArrayVec<[Sample; 8]>,
    /// A moment, and the view's offset then.
    slewing_from: (Time, i128),
}

#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    round_trip: Duration,
    /// The time in the freshest news, less the local time, in nanoseconds.
    offset: i128,
}

impl Clock {
    pub fn samples(&self) -> usize {
        self.samples.len()
    }

    pub fn sample(&mut self, now: Time, sent: Time, server: Time) {
        let before = self.offset(now);
        if self.samples.is_full() {
            self.samples.remove(0);
        }
        self.samples.push(Sample { round_trip: now - sent, offset: nanos(server) - nanos(now) });
        let target = self.best().map_or(0, |best| best.offset);
        let near = before.filter(|before| (before - target).abs() <= JUMP_NANOS);
        self.slewing_from = (now, near.unwrap_or(target));
    }

    /// The latest round trip.
    pub fn round_trip(&self) -> Option<Duration> {
        self.samples.last().map(|sample| sample.round_trip)
    }

    pub fn server_time(&self, now: Time) -> Option<Time> {
        self.best().map(|best| shift(now, best.offset) + best.round_trip / 2)
    }

    /// The server's time when it sent what arrives `now`. It does not jump for a small correction.
    pub fn news_time(&self, now: Time) -> Option<Time> {
        self.offset(now).map(|offset| shift(now, offset))
    }

    fn offset(&self, now: Time) -> Option<i128> {
        let (since, from) = self.slewing_from;
        let most = nanos((now - since).into()) / SLEW;
        self.best().map(|best| from + (best.offset - from).clamp(-most, most))
    }

    /// The quickest exchange waited least in queues.
    fn best(&self) -> Option<&Sample> {
        self.samples.iter().rev().min_by_key(|sample| sample.round_trip)
    }
}

fn nanos(time: Time) -> i128 {
    time.as_nanos().into()
}

fn shift(time: Time, by: i128) -> Time {
    Time::from_nanos((nanos(time) + by).clamp(0, u64::MAX.into()) as u64)
}
