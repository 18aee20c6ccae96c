//! What the game keeps about a player: its score and its cloaks.

use core::time::Duration;

use crate::engine::Time;
use crate::feed::{ClientId, EntityId};

pub const MAX_CLOAKS: u8 = 3;
const CLOAK_TIME: Duration = Duration::from_secs(3);

pub struct Player {
    pub avatar: EntityId,
    pub resting: bool,
    pub free_for: Duration,
    pub cloaks: u8,
    pub cloaked_until: Time,
    pub hidden_from: Option<ClientId>,
}

impl Player {
    pub fn new(avatar: EntityId) -> Player {
        Player {
            avatar,
            resting: false,
            free_for: Duration::ZERO,
            cloaks: MAX_CLOAKS,
            cloaked_until: Time::ZERO,
            hidden_from: None,
        }
    }

    pub fn cloak(&mut self, now: Time) {
        if self.cloaks > 0 && self.cloaked_until <= now {
            (self.cloaks, self.cloaked_until) = (self.cloaks - 1, now + CLOAK_TIME);
        }
    }
}
