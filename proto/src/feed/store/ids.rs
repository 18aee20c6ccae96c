//! Entity ids, none of which is given twice, even across a crash.

use crate::feed::{EntityId, WorldError};

/// How many ids there are: all positive `i32`s.
const IDS: u32 = i32::MAX as u32;

pub struct IdAllocator {
    first: EntityId,
    given: u32,
    /// How many may be given, once the world is being saved: those that a stored snapshot skips.
    limit: Option<u32>,
}

impl IdAllocator {
    pub fn new(first: EntityId) -> IdAllocator {
        IdAllocator { first, given: 0, limit: None }
    }

    /// Goes on from a snapshot. It gives no id until another snapshot is stored.
    pub fn resume(first: EntityId, given: u32) -> IdAllocator {
        let given = given.min(IDS);
        IdAllocator { first, given, limit: Some(given) }
    }

    pub fn first(&self) -> EntityId {
        self.first
    }

    pub fn is_unused(&self) -> bool {
        self.given == 0
    }

    /// The next id, which is not used up until [`advance`](Self::advance).
    pub fn peek(&self) -> Result<EntityId, WorldError> {
        if self.given == IDS {
            return Err(WorldError::Full);
        }
        if self.limit.is_some_and(|limit| self.given >= limit) {
            return Err(WorldError::Unsaved);
        }
        Ok(EntityId((self.first.0.clamp(1, IDS) - 1 + self.given) % IDS + 1))
    }

    pub fn advance(&mut self) {
        self.given += 1;
    }

    /// Returns how many ids a new snapshot is to count as given.
    pub fn set_aside(&mut self, ahead: u32) -> u32 {
        let limit = self.given.saturating_add(ahead).min(IDS);
        // The new snapshot may replace one that set more aside, before we are told that it has.
        self.limit = Some(self.limit.unwrap_or(self.given).min(limit));
        limit
    }

    pub fn allow(&mut self, limit: u32) {
        self.limit = Some(limit);
    }
}
