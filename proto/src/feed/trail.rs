//! An entity's recent poses. A client draws from one and a server rewinds from one, so they agree.

use alloc::collections::VecDeque;
use core::time::Duration;

use super::Pose;
use crate::engine::Time;

#[derive(Clone, Debug, Default)]
pub(super) struct Trail(VecDeque<(Time, Pose)>);

impl Trail {
    /// Notes a move that ended at `time` and took at most a `tick`, and forgets what is older than
    /// `memory`.
    pub fn record(&mut self, time: Time, [from, to]: [Pose; 2], tick: Duration, memory: Duration) {
        while self.0.get(1).is_some_and(|&(next, _)| next <= time - memory) {
            self.0.pop_front();
        }
        match self.0.back_mut() {
            Some((last, pose)) if *last >= time => return *pose = to,
            Some((last, _)) if *last >= time - tick => {}
            _ => self.0.push_back((time - tick, from)),
        }
        self.0.push_back((time, to));
    }

    /// The pose at `time`, or the nearest that is known. None if it never moved.
    pub fn at(&self, time: Time) -> Option<Pose> {
        let next = self.0.partition_point(|&(at, _)| at <= time);
        match (next.checked_sub(1).map(|before| self.0[before]), self.0.get(next).copied()) {
            (Some((start, from)), Some((end, to))) => {
                Some(from.toward(to, (time - start).div_duration_f32(end - start)))
            }
            (before, after) => before.or(after).map(|(_, pose)| pose),
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
