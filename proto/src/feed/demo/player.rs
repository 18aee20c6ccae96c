//! What the game keeps about a player: its breath and its cloaks.

use core::time::Duration;

use super::Field;
use crate::engine::Time;
use crate::feed::{ClientId, EntityId, Pose, Step};

pub const MAX_CLOAKS: u8 = 3;
const CLOAK_TIME: Duration = Duration::from_secs(3);
/// How much running a player can save up, so that steps which arrive in a bunch still count.
const SLACK_SECONDS: f32 = 0.5;

pub struct Player {
    pub avatar: EntityId,
    pub resting: bool,
    pub free_for: Duration,
    pub cloaks: u8,
    pub cloaked_until: Time,
    pub hidden_from: Option<ClientId>,
    /// The seconds of running that it had left at its last step, and when that was.
    breath: (f32, Time),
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
            breath: (SLACK_SECONDS, Time::ZERO),
        }
    }

    /// Where a step ends, given the field's edges and the speed limit.
    pub fn run(&mut self, now: Time, step: &Step<'_>, field: &Field) -> Pose {
        let from = step.entity.pose();
        let to = Pose { position: field.confine(step.to.position), ..step.to };
        let breath = (self.breath.0 + (now - self.breath.1).as_secs_f32()).min(SLACK_SECONDS);
        let needed = from.distance(to) / field.speed;
        self.breath = ((breath - needed).max(0.0), now);
        match needed <= breath {
            true => to,
            false => Pose { rotation: to.rotation, ..from.toward(to, breath / needed) },
        }
    }

    pub fn cloak(&mut self, now: Time) {
        if self.cloaks > 0 && self.cloaked_until <= now {
            (self.cloaks, self.cloaked_until) = (self.cloaks - 1, now + CLOAK_TIME);
        }
    }
}
