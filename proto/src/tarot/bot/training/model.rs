//! The networks in floating point, and how they learn.

use alloc::vec;
use alloc::vec::Vec;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::tarot::bot::net::{Head, Input, ROWS, WIDTH, ZERO};

/// The most scores in one sum that is learnt.
pub(super) const MOST_TERMS: usize = 12;
/// Keeps the first steps of a row small.
const DAMPING: f32 = 100.0;

/// The rows that a description selects.
#[derive(Clone, Copy, Default)]
pub(super) struct Rows {
    next: u32,
    selected: tinyvec::ArrayVec<[u16; 32]>,
}

impl Input for Rows {
    #[inline(always)]
    fn ask(self, head: Head) -> Self {
        Self { next: (head as usize * ROWS) as u32, ..Self::default() }
    }

    #[inline(always)]
    fn with(mut self, value: impl Into<u32>, range: u32) -> Self {
        self.selected.push((self.next + value.into().min(range - 1)) as u16);
        Self { next: self.next + range, ..self }
    }
}

/// The weights before rounding, learnt by AdaGrad with one step size a row.
pub(super) struct Model {
    weights: Vec<[f32; WIDTH]>,
    squared_errors: Vec<f32>,
    pub rate: f32,
}

impl Model {
    pub fn new(rng: &mut ChaCha8Rng) -> Self {
        let row = |_| core::array::from_fn(|_| rng.random_range(-4.0..4.0));
        let rows = Head::COUNT * ROWS;
        Self { weights: (0..rows).map(row).collect(), squared_errors: vec![0.0; rows], rate: 0.0 }
    }

    /// Takes a step for a signed sum of scores. `error` says how far up that sum should go.
    pub fn learn(&mut self, terms: &[(Rows, f32)], error: impl FnOnce(f32) -> f32) {
        let mut slopes = [[0.0; WIDTH]; MOST_TERMS];
        let mut parts = [0.0; WIDTH];
        for ((rows, sign), slopes) in terms.iter().zip(&mut slopes) {
            let mut units = [0.0; WIDTH];
            for &row in &rows.selected {
                units
                    .iter_mut()
                    .zip(&self.weights[usize::from(row)])
                    .for_each(|(unit, weight)| *unit += weight);
            }
            for unit in 0..WIDTH {
                let side = if unit < WIDTH / 2 { *sign } else { -sign };
                slopes[unit] = if units[unit] > 0.0 { side } else { 0.0 };
                parts[unit] += slopes[unit] * units[unit];
            }
        }
        let error = error(parts.iter().sum());
        for ((rows, _), slopes) in terms.iter().zip(&slopes) {
            for row in rows.selected.iter().map(|&row| usize::from(row)) {
                self.squared_errors[row] += error * error;
                let step = self.rate * error / libm::sqrtf(self.squared_errors[row] + DAMPING);
                self.weights[row]
                    .iter_mut()
                    .zip(slopes)
                    .for_each(|(weight, slope)| *weight += step * slope);
            }
        }
    }

    /// Rounds the weights to bytes, and keeps them within a byte's range from now on.
    pub fn bytes(&mut self) -> Vec<u8> {
        let mut bytes = vec![ZERO; self.weights.len() * WIDTH];
        let rows =
            self.weights.iter_mut().zip(&self.squared_errors).zip(bytes.chunks_exact_mut(WIDTH));
        for ((weights, _), bytes) in rows.filter(|((_, errors), _)| **errors > 0.0) {
            for (weight, byte) in weights.iter_mut().zip(bytes) {
                *weight = weight.clamp(-127.0, 127.0);
                *byte = (*weight + f32::from(ZERO) + 0.5) as u8;
            }
        }
        bytes
    }
}
