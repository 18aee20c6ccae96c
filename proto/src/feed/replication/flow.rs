//! Flow control for one client: how much it has yet to take, and what its budget allows.

use core::mem;
use core::time::Duration;

use crate::engine::{Bucket, ConnId, Outbox, Rate, Time};
use crate::feed::config::HIGH_WATER;

/// A budget this far overdrawn is charged no more, or others' RPCs would stop a client's movement
/// for long after they end.
const DEEPEST_DEBT: Duration = Duration::from_secs(1);

pub struct Flow {
    pub conn: ConnId,
    /// Bytes in the send queue.
    pub queued: usize,
    /// Bytes in the engine, when it was last asked.
    backlog: usize,
    /// How many of both may be movement, which does not count toward `max_backlog`.
    pub movement: usize,
    /// How much of the backlog may be the rest of one burst, which does not count either. A burst is
    /// over half of `max_backlog` at one instant, and so says nothing of how fast the client reads.
    burst: usize,
    /// When it was last flushed, and the bytes of all flushes of that instant.
    last_flush: (Time, usize),
    max_backlog: usize,
    /// A token bucket of bytes.
    budget: Option<(Rate, Bucket)>,
}

impl Flow {
    pub fn new(conn: ConnId, max_backlog: usize) -> Flow {
        Flow {
            conn,
            queued: 0,
            backlog: 0,
            movement: 0,
            burst: 0,
            last_flush: (Time::ZERO, 0),
            max_backlog,
            budget: None,
        }
    }

    /// A budget can save up two ticks' worth, and always enough for a packet.
    pub fn set_budget(&mut self, bytes_per_second: Option<u32>, tick: Duration) {
        self.budget = bytes_per_second.map(|bytes| {
            let burst = (f64::from(bytes) * 2.0 * tick.as_secs_f64()) as u32;
            (Rate::new(burst.max(64), bytes), Bucket::default())
        });
    }

    pub fn has_budget(&self) -> bool {
        self.budget.is_some()
    }

    /// The bytes that its budget still allows.
    #[inline]
    pub fn budget_left(&self, now: Time) -> usize {
        self.budget.as_ref().map_or(usize::MAX, |(rate, bucket)| {
            (bucket.available(now, *rate) as usize).saturating_sub(self.queued)
        })
    }

    /// The bytes that it may be sent before even spawns and properties must wait.
    #[inline]
    pub fn room(&self) -> usize {
        (self.max_backlog / 2).saturating_sub(self.unsent())
    }

    /// Whether it has so much to take that the engine will say when it has drained.
    #[inline]
    pub fn is_lagging(&self) -> bool {
        self.unsent() >= HIGH_WATER
    }

    /// Whether it has more than `max_backlog` of what cannot be dropped.
    pub fn is_too_slow(&self) -> bool {
        self.backlog.saturating_sub(self.movement + self.burst) > self.max_backlog
    }

    pub fn drained(&mut self) {
        self.backlog = 0;
    }

    /// The bytes of movement that it has room for, whatever its budget.
    pub fn room_for_movement<E>(&mut self, out: &Outbox<'_, E>) -> usize {
        self.backlog = out.backlog(self.conn);
        if out.is_behind(self.conn) {
            return 0;
        }
        self.movement = self.movement.min(self.unsent());
        self.room()
    }

    /// What was queued has gone to the engine. Charges the budget, and returns how much it was.
    pub fn flushed<E>(&mut self, now: Time, out: &Outbox<'_, E>) -> usize {
        let bytes = mem::take(&mut self.queued);
        if let Some((rate, bucket)) = &mut self.budget
            && bucket.ready_at(*rate, 1) <= now + DEEPEST_DEBT
        {
            bucket.charge(now, *rate, u32::try_from(bytes).unwrap_or(u32::MAX));
        }
        let at_once = bytes + if self.last_flush.0 == now { self.last_flush.1 } else { 0 };
        (self.backlog, self.last_flush) = (out.backlog(self.conn), (now, at_once));
        self.burst = self.burst.min(self.backlog.saturating_sub(bytes));
        if at_once > self.max_backlog / 2 {
            self.burst = self.burst.max(at_once);
        }
        bytes
    }

    #[inline]
    fn unsent(&self) -> usize {
        self.backlog + self.queued
    }
}
