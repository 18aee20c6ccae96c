//! The reach of a view.

use crate::feed::pose::distance_squared;

/// An entity enters within `radius`, and leaves only past `outer_radius`. That hysteresis keeps
/// one at the edge from flapping.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub centre: [f32; 3],
    pub radius: f32,
    pub outer_radius: f32,
}

impl Sphere {
    #[inline]
    pub fn admits(&self, position: [f32; 3]) -> bool {
        distance_squared(self.centre, position) <= self.radius * self.radius
    }

    #[inline]
    pub fn keeps(&self, position: [f32; 3]) -> bool {
        distance_squared(self.centre, position) <= self.outer_radius * self.outer_radius
    }
}

/// A factor that covers what rounding can take from a distance.
pub const ROUNDING: f32 = 1.001;
