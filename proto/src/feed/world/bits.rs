//! A set of slots.

use alloc::vec::Vec;

#[derive(Debug, Default)]
pub struct Bits(Vec<u64>);

impl Bits {
    #[inline]
    pub fn insert(&mut self, slot: usize) {
        match self.0.get_mut(slot / 64) {
            Some(word) => *word |= 1 << (slot % 64),
            None => self.grow_to_insert(slot),
        }
    }

    #[cold]
    fn grow_to_insert(&mut self, slot: usize) {
        self.0.resize(slot / 64, 0);
        self.0.push(1 << (slot % 64));
    }

    /// Returns whether it was there.
    #[inline]
    pub fn remove(&mut self, slot: usize) -> bool {
        let Some(word) = self.0.get_mut(slot / 64) else { return false };
        let bit = *word & 1 << (slot % 64);
        *word ^= bit;
        bit != 0
    }

    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        self.word(slot / 64) & 1 << (slot % 64) != 0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn copy_from(&mut self, other: &Bits) {
        self.0.clone_from(&other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether all of these are in `within`, and none in `outside`.
    pub fn lies(&self, within: &Bits, outside: &Bits) -> bool {
        let strays = |(at, word): (usize, &u64)| word & (!within.word(at) | outside.word(at));
        self.0.iter().enumerate().all(|word| strays(word) == 0)
    }

    #[inline]
    pub fn iter(&self) -> Slots<'_> {
        self.iter_from(0)
    }

    /// The slots from `start` on, then those before it.
    pub fn round_from(&self, start: usize) -> impl Iterator<Item = usize> {
        self.iter_from(start).chain(self.iter().take_while(move |&slot| slot < start))
    }

    #[inline]
    pub fn iter_from(&self, start: usize) -> Slots<'_> {
        let word = self.word(start / 64) & u64::MAX << (start % 64);
        Slots { words: &self.0, at: start / 64, word }
    }

    #[inline]
    fn word(&self, at: usize) -> u64 {
        self.0.get(at).copied().unwrap_or(0)
    }
}

pub struct Slots<'a> {
    words: &'a [u64],
    at: usize,
    word: u64,
}

impl Iterator for Slots<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            self.at += 1;
            self.word = *self.words.get(self.at)?;
        }
        let slot = self.at * 64 + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(slot)
    }
}
