//! The addresses of a name, tried in turn by one dial.

use alloc::collections::VecDeque;
use core::net::SocketAddr;
use core::time::Duration;

use super::Time;

/// How long an address has while others wait: enough for one lost SYN.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Candidates {
    /// The first is being tried.
    addrs: VecDeque<SocketAddr>,
    give_up_at: Time,
}

impl Candidates {
    /// They get `timeout` together, or more if one would otherwise go untried.
    pub fn new(now: Time, addrs: &[SocketAddr], timeout: Duration) -> Candidates {
        let one_round = PATIENCE * addrs.len().saturating_sub(1) as u32 + PATIENCE.min(timeout);
        let give_up_at = now + timeout.max(one_round);
        Candidates { addrs: addrs.iter().copied().collect(), give_up_at }
    }

    /// The address to try, and until when.
    pub fn current(&self, now: Time) -> Option<(SocketAddr, Time)> {
        let until = if self.addrs.len() > 1 { now + PATIENCE } else { Time::MAX };
        let addr = self.addrs.front().filter(|_| now < self.give_up_at)?;
        Some((*addr, until.min(self.give_up_at)))
    }

    /// The current address refused.
    pub fn refused(&mut self) {
        self.addrs.pop_front();
    }

    /// The current address has not answered. It may only be slow, so it comes round again.
    pub fn timed_out(&mut self) {
        let slow = self.addrs.pop_front();
        self.addrs.extend(slow);
    }
}
