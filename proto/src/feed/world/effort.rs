//! How much a turn has done. A machine has no clock, so it counts what each step usually costs.

/// What a turn may do, in nanoseconds of a usual core. One that is three times slower keeps to 5 ms.
pub const TURN: usize = 1_600_000;
/// What each job may do even in a turn that is used up, so that none starves.
pub const LEAST_SHARE: usize = TURN / 8;

/// A write to a socket, apart from its bytes.
pub const WRITE: usize = 8_000;
/// Looking at a scene or a link, or at which views reach a position.
pub const VISIT: usize = 400;
/// Changing an entity that is not in the cache, or encoding a packet.
pub const ENTITY: usize = 80;
/// A step of a loop over slots, links or entries.
pub const STEP: usize = 4;

pub struct Effort {
    spent: usize,
    limit: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Effort { spent: 0, limit: TURN }
    }
}

impl Effort {
    #[inline]
    pub fn spend(&mut self, nanos: usize) {
        self.spent = self.spent.saturating_add(nanos);
    }

    #[inline]
    pub fn has_time(&self) -> bool {
        self.spent < self.limit
    }

    /// Gives the next job what is left of the turn, or its least share.
    pub fn next_job(&mut self) {
        self.limit = TURN.max(self.spent.saturating_add(LEAST_SHARE));
    }

    /// Starts afresh, and returns whether anything was done.
    pub fn end_turn(&mut self) -> bool {
        core::mem::take(self).spent > 0
    }
}
