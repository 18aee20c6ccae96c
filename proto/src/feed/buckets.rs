//! Rate limits for a few kinds of request.

use alloc::vec::Vec;

use crate::engine::{Bucket, Rate, Time};

/// A token bucket for each key that has been used.
pub(super) struct TokenBuckets<K>(Vec<(K, Bucket)>);

impl<K> Default for TokenBuckets<K> {
    fn default() -> Self {
        TokenBuckets(Vec::new())
    }
}

impl<K: PartialEq> TokenBuckets<K> {
    /// Takes one use of `what`, if its rate allows.
    pub fn spend(&mut self, now: Time, what: K, rate: Rate) -> bool {
        let at = self.0.iter().position(|(other, _)| *other == what).unwrap_or_else(|| {
            self.0.push((what, Bucket::default()));
            self.0.len() - 1
        });
        self.0[at].1.take(now, rate, 1)
    }
}
