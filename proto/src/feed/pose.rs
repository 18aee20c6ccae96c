//! Where an entity is.

use core::array;
use core::f32::consts::TAU;

use serde::{Deserialize, Serialize};

/// A position and a heading. The feed does not care which axis is up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// x, y and z.
    pub position: [f32; 3],
    /// In 256ths of a turn.
    pub rotation: u8,
}

impl Pose {
    /// At `position`, with rotation 0.
    pub const fn at(position: [f32; 3]) -> Pose {
        Pose { position, rotation: 0 }
    }

    /// This pose, displaced.
    #[inline]
    pub fn moved(self, by: [f32; 3]) -> Pose {
        Pose { position: array::from_fn(|axis| self.position[axis] + by[axis]), ..self }
    }

    /// This pose, turned to the nearest rotation to `radians`.
    pub fn facing(self, radians: f32) -> Pose {
        Pose { rotation: libm::roundf(radians / TAU * 256.0) as i32 as u8, ..self }
    }

    /// The displacement from here to `other`.
    #[inline]
    pub fn offset_to(self, other: Pose) -> [f32; 3] {
        array::from_fn(|axis| other.position[axis] - self.position[axis])
    }

    /// Whether no axis is infinite or NaN.
    #[inline]
    pub fn is_finite(self) -> bool {
        self.position.iter().all(|value| value.is_finite())
    }

    /// How far away `other` is.
    pub fn distance(self, other: Pose) -> f32 {
        libm::sqrtf(distance_squared(self.position, other.position))
    }

    /// The pose a `fraction` of the way to `other`, turning the short way round.
    #[inline]
    pub fn toward(self, other: Pose, fraction: f32) -> Pose {
        let turn = f32::from(other.rotation.wrapping_sub(self.rotation) as i8) * fraction;
        let rotation = self.rotation.wrapping_add_signed((turn + 0.5f32.copysign(turn)) as i8);
        Pose { rotation, ..self.moved(self.offset_to(other).map(|offset| offset * fraction)) }
    }
}

#[inline]
pub(super) fn distance_squared(a: [f32; 3], b: [f32; 3]) -> f32 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z
}
