//! What is left of several rates.

use alloc::vec::Vec;

use crate::engine::{Bucket, Rate, Time};

/// A bucket for each of the few things that have been used.
pub(super) struct Buckets<K>(Vec<(K, Bucket)>);

impl<K> Default for Buckets<K> {
    fn default() -> Self {
        Buckets(Vec::new())
    }
}

impl<K: PartialEq> Buckets<K> {
    /// Takes one use of `what`, if its rate allows.
    pub fn spend(&mut self, now: Time, what: K, rate: Rate) -> bool {
        let at = self.0.iter().position(|(other, _)| *other == what).unwrap_or_else(|| {
            self.0.push((what, Bucket::default()));
            self.0.len() - 1
        });
        self.0[at].1.take(now, rate, 1)
    }
}
