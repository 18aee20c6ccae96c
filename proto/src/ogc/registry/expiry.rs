//! The order in which games expire.

use alloc::vec::Vec;

use crate::engine::Time;

/// The games of a queue all live equally long, so one that is renewed goes to its back. That
/// costs the same at any size, which a heap would not.
const QUEUES: usize = 2;

/// Circular lists threaded through one vector, whose first links are the queues' own.
#[derive(Debug)]
pub(super) struct Expiry {
    links: Vec<Link>,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    before: u32,
    after: u32,
    at: Time,
}

impl Link {
    fn alone(index: usize) -> Link {
        Link { before: index as u32, after: index as u32, at: Time::MAX }
    }
}

impl Expiry {
    pub fn new() -> Expiry {
        Expiry { links: (0..QUEUES).map(Link::alone).collect() }
    }

    /// `at` must be no earlier than any other in `queue`.
    pub fn renew(&mut self, slot: u32, queue: usize, at: Time) {
        let index = slot as usize + QUEUES;
        self.links.extend((self.links.len()..=index).map(Link::alone));
        self.cancel(slot);
        let before = self.links[queue].before;
        self.links[index] = Link { before, after: queue as u32, at };
        self.links[before as usize].after = index as u32;
        self.links[queue].before = index as u32;
    }

    pub fn cancel(&mut self, slot: u32) {
        let index = slot as usize + QUEUES;
        if let Some(&Link { before, after, .. }) = self.links.get(index) {
            self.links[before as usize].after = after;
            self.links[after as usize].before = before;
            self.links[index] = Link::alone(index);
        }
    }

    /// When a game expires.
    pub fn of(&self, slot: u32) -> Time {
        self.links[slot as usize + QUEUES].at
    }

    /// The game that expires first, and when.
    pub fn first(&self) -> Option<(Time, u32)> {
        let fronts = self.links[..QUEUES].iter().map(|queue| queue.after as usize);
        fronts
            .filter(|&index| index >= QUEUES)
            .map(|index| (self.links[index].at, (index - QUEUES) as u32))
            .min()
    }
}
