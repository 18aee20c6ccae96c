//! The entities or scenes that wait for a job.

use alloc::collections::VecDeque;

use super::bits::Bits;

/// First come, first served. Each waits at most once, so a job that lags takes no more memory.
#[derive(Default)]
pub struct Queue {
    order: VecDeque<usize>,
    waiting: Bits,
}

impl Queue {
    #[inline]
    pub fn push(&mut self, index: usize) {
        if !self.waiting.contains(index) {
            self.waiting.insert(index);
            self.order.push_back(index);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        self.order.pop_front().inspect(|&index| _ = self.waiting.remove(index))
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }
}
