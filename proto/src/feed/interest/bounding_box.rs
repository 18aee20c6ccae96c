//! An axis-aligned box around some positions.

use core::array;

#[derive(Clone, Copy)]
pub struct BoundingBox {
    low: [f32; 3],
    high: [f32; 3],
}

impl BoundingBox {
    pub const EMPTY: BoundingBox =
        BoundingBox { low: [f32::INFINITY; 3], high: [f32::NEG_INFINITY; 3] };

    pub fn nearest_to(&self, point: [f32; 3]) -> [f32; 3] {
        array::from_fn(|axis| lesser(greater(point[axis], self.low[axis]), self.high[axis]))
    }

    pub fn furthest_from(&self, point: [f32; 3]) -> [f32; 3] {
        array::from_fn(|axis| {
            let (low, high) = (self.low[axis], self.high[axis]);
            if point[axis] - low > high - point[axis] { low } else { high }
        })
    }

    /// A NaN changes nothing.
    #[inline]
    pub fn include(&mut self, point: [f32; 3]) {
        self.low = array::from_fn(|axis| lesser(point[axis], self.low[axis]));
        self.high = array::from_fn(|axis| greater(point[axis], self.high[axis]));
    }
}

// One instruction each, where `f32::min` and `max` take several.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
