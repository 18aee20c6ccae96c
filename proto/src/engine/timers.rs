//! Many deadlines behind one.

use alloc::vec::Vec;

use slotmap::{Key, SecondaryMap};

use super::Time;

/// At most one deadline for each key, such as a [`ConnId`](super::ConnId).
///
/// A moved or cancelled deadline leaves nothing behind, so an idle machine does not wake for it.
/// Cancel a key's deadline before its slot is used again.
///
/// ```
/// use oudler_proto::engine::{ConnId, Time, Timers};
///
/// let conn: ConnId = slotmap::SlotMap::with_key().insert(());
/// let mut timers = Timers::default();
/// timers.set(conn, Time::from_nanos(5));
/// timers.set(conn, Time::from_nanos(9));
/// assert_eq!(timers.pop_due(Time::from_nanos(5)), None);
/// assert_eq!(timers.pop_due(Time::from_nanos(9)), Some(conn));
/// assert_eq!(timers.deadline(), None);
/// ```
#[derive(Debug)]
pub struct Timers<K: Key> {
    /// A binary heap, soonest first.
    heap: Vec<(Time, K)>,
    positions: SecondaryMap<K, usize>,
}

impl<K: Key> Default for Timers<K> {
    fn default() -> Self {
        Timers { heap: Vec::new(), positions: SecondaryMap::new() }
    }
}

impl<K: Key> Timers<K> {
    /// Sets or moves the deadline of `key`.
    pub fn set(&mut self, key: K, at: Time) {
        let position = self.positions.get(key).copied().unwrap_or_else(|| {
            self.heap.push((at, key));
            self.heap.len() - 1
        });
        self.sift(position, (at, key));
    }

    /// Forgets the deadline of `key`, if it has one.
    pub fn cancel(&mut self, key: K) {
        if let Some(position) = self.positions.remove(key) {
            self.remove(position);
        }
    }

    /// The deadline of `key`.
    pub fn get(&self, key: K) -> Option<Time> {
        self.positions.get(key).map(|&position| self.heap[position].0)
    }

    /// The soonest deadline.
    pub fn deadline(&self) -> Option<Time> {
        self.heap.first().map(|&(at, _)| at)
    }

    /// Removes and returns one key whose deadline has passed.
    pub fn pop_due(&mut self, now: Time) -> Option<K> {
        let &(_, key) = self.heap.first().filter(|(at, _)| *at <= now)?;
        self.positions.remove(key);
        self.remove(0);
        Some(key)
    }

    fn remove(&mut self, position: usize) {
        self.heap.swap_remove(position);
        if let Some(&moved) = self.heap.get(position) {
            self.sift(position, moved);
        }
    }

    /// Moves the hole at `hole` up or down to where `entry` belongs, and fills it.
    fn sift(&mut self, mut hole: usize, entry: (Time, K)) {
        while hole > 0 && entry < self.heap[(hole - 1) / 2] {
            self.place(hole, self.heap[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        loop {
            let children = 2 * hole + 1..self.heap.len().min(2 * hole + 3);
            match children.min_by_key(|&child| self.heap[child]) {
                Some(child) if self.heap[child] < entry => {
                    self.place(hole, self.heap[child]);
                    hole = child;
                }
                _ => return self.place(hole, entry),
            }
        }
    }

    fn place(&mut self, position: usize, entry: (Time, K)) {
        self.heap[position] = entry;
        self.positions.insert(entry.1, position);
    }
}
