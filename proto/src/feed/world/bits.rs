//! A set of small numbers: slots, or entities' places in memory.

use alloc::vec::Vec;

#[derive(Debug, Default)]
pub struct Bits {
    words: Vec<u64>,
    len: usize,
}

impl Bits {
    #[inline]
    pub fn insert(&mut self, slot: usize) {
        if slot / 64 >= self.words.len() {
            self.grow(slot / 64 + 1);
        }
        let word = &mut self.words[slot / 64];
        self.len += usize::from(*word & 1 << (slot % 64) == 0);
        *word |= 1 << (slot % 64);
    }

    /// Returns whether it was there.
    #[inline]
    pub fn remove(&mut self, slot: usize) -> bool {
        let present = self.contains(slot);
        if present {
            self.words[slot / 64] ^= 1 << (slot % 64);
            self.len -= 1;
        }
        present
    }

    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        self.word(slot / 64) & 1 << (slot % 64) != 0
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    /// Becomes all that is under `end`.
    pub fn fill(&mut self, end: usize) {
        self.words.clear();
        self.words.resize(end / 64, u64::MAX);
        self.words.push((1 << (end % 64)) - 1);
        self.len = end;
    }

    pub fn copy_from(&mut self, other: &Bits) {
        self.words.clone_from(&other.words);
        self.len = other.len;
    }

    /// Adds `other`'s, each 64 of them cut down by the `mask` of their place.
    pub fn add(&mut self, other: &Bits, mask: impl Fn(usize) -> u64) {
        self.grow(other.words.len());
        for (at, (word, &more)) in self.words.iter_mut().zip(&other.words).enumerate() {
            if more != 0 {
                let new = more & mask(at) & !*word;
                self.len += new.count_ones() as usize;
                *word |= new;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether all of these are in `within`, and none in `outside`.
    pub fn lies(&self, within: &Bits, outside: &Bits) -> bool {
        let strays = |(at, word): (usize, &u64)| word & (!within.word(at) | outside.word(at));
        self.words.iter().enumerate().all(|word| strays(word) == 0)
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
        Slots { words: if self.is_empty() { &[] } else { &self.words }, at: start / 64, word }
    }

    /// The set, 64 to a word and lowest first.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn word(&self, at: usize) -> u64 {
        self.words.get(at).copied().unwrap_or(0)
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.words.resize(words.max(self.words.len()), 0);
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
