//! How wanderers move.

use core::f32::consts::TAU;

use rand::RngExt;

use super::Field;
use crate::engine::Random;
use crate::feed::{EntityId, Pose};

/// The length of a step toward a goal. No step is longer.
const HURRIED_STEP: f32 = 0.4;

pub struct Wanderer {
    pub id: EntityId,
    stride: [f32; 3],
    rotation: u8,
    ticks_left: u8,
}

impl Wanderer {
    pub fn new(id: EntityId) -> Wanderer {
        Wanderer { id, stride: [0.0; 3], rotation: 0, ticks_left: 0 }
    }

    /// Its next pose: toward `goal` if it has one, and otherwise along its whim.
    pub fn step(
        &mut self,
        from: Pose,
        goal: Option<Pose>,
        field: &Field,
        dice: &mut Random,
    ) -> Pose {
        let outside = from.position.iter().any(|value| value.abs() > field.half - 1.0);
        if let Some([x, y, _]) = goal.map(|goal| from.offset_to(goal)) {
            self.head(libm::atan2f(y, x), HURRIED_STEP, 1);
        } else if outside {
            let inward = libm::atan2f(-from.position[1], -from.position[0]);
            self.head(inward + dice.random_range(-0.7..0.7), 0.2, 40);
        } else if self.ticks_left == 0 {
            let (angle, length) = (dice.random_range(0.0..TAU), dice.random_range(0.08..0.25));
            self.head(angle, length, dice.random_range(20..80));
        }
        self.ticks_left -= 1;
        Pose { rotation: self.rotation, ..from.moved(self.stride) }
    }

    fn head(&mut self, angle: f32, length: f32, ticks: u8) {
        let (sin, cos) = libm::sincosf(angle);
        (self.stride, self.ticks_left) = ([cos * length, sin * length, 0.0], ticks);
        self.rotation = Pose::default().facing(angle).rotation;
    }
}
