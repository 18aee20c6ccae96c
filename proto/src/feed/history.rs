//! An entity's recent poses. A client interpolates in them and a server rewinds in them for lag
//! compensation, with the same code, so that the two agree.

use alloc::collections::VecDeque;

use super::Pose;
use crate::engine::Time;

#[derive(Clone, Debug, Default)]
pub(super) struct PoseHistory(VecDeque<(Time, Pose)>);

/// How a history is kept. The spans are `Time`s, which are quicker to subtract than `Duration`s.
#[derive(Clone, Copy, Debug)]
pub(super) struct Retention {
    /// The longest that a move takes.
    pub tick: Time,
    /// How far back it goes.
    pub span: Time,
    /// Of three poses within this time, the middle one is dropped.
    pub min_spacing: Time,
}

impl PoseHistory {
    /// Notes a move that ended at `time`.
    #[inline]
    pub fn record(&mut self, time: Time, [from, to]: [Pose; 2], retention: Retention) {
        let ago = |span: Time| Time::from_nanos(time.as_nanos().saturating_sub(span.as_nanos()));
        while self.0.get(1).is_some_and(|&(next, _)| next <= ago(retention.span)) {
            self.0.pop_front();
        }
        let last_but_one = self.0.get(self.0.len().wrapping_sub(2));
        let crowded = last_but_one.is_some_and(|&(at, _)| at >= ago(retention.min_spacing));
        match self.0.back_mut() {
            Some(last) if crowded || last.0 >= time => return *last = (time.max(last.0), to),
            Some((last, _)) if *last >= ago(retention.tick) => {}
            _ => self.0.push_back((ago(retention.tick), from)),
        }
        self.0.push_back((time, to));
    }

    /// The pose at `time`, or the nearest that is known. None if it never moved.
    #[inline]
    pub fn at(&self, time: Time) -> Option<Pose> {
        let next = self.0.partition_point(|&(at, _)| at <= time);
        match (next.checked_sub(1).map(|before| self.0[before]), self.0.get(next).copied()) {
            (Some((start, from)), Some((end, to))) => {
                let since = |time: Time| (time.as_nanos() - start.as_nanos()) as f32;
                Some(from.toward(to, since(time) / since(end)))
            }
            (before, after) => before.or(after).map(|(_, pose)| pose),
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
