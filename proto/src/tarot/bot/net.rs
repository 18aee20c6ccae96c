//! The small networks behind a bot's instinct.
//!
//! A network has one hidden layer and takes only features with a few values each. Each value owns
//! a row of weights, so the layer is a sum of rows, and options that share features share the work.
//! It is all integers, and gives the same answer on every machine.

use crate::tarot::rules::Players;

/// Hidden units. The first half count for an option, and the second half against it.
pub(super) const WIDTH: usize = 32;
/// Rows in each head.
pub(super) const ROWS: usize = 512;
/// The byte that stands for a weight of zero.
pub(super) const ZERO: u8 = 128;

/// A kind of question, with a network of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Head {
    Bid,
    Call,
    Discard,
    AttackLead,
    DefenceLead,
    AttackFollow,
    DefenceFollow,
    /// How likely a holder is to have a card.
    Holding,
    /// How likely a holder is to have so many cards of a suit.
    Length,
}

impl Head {
    pub const COUNT: usize = Self::Length as usize + 1;
}

/// Takes features one by one. The same description is scored in play and recorded in training.
pub(super) trait Input: Copy {
    /// Starts to describe a question for `head`.
    fn ask(self, head: Head) -> Self;

    /// Adds the next feature, which has `range` values. A larger value counts as the last.
    fn with(self, value: impl Into<u32>, range: u32) -> Self;
}

/// The weights of every head for one table size.
#[derive(Clone, Copy)]
pub(super) struct Net<'a>(&'a [[Row; ROWS]]);

type Row = [[u8; 8]; WORDS];

impl<'a> Net<'a> {
    /// The weights that [`train`](super::train) made.
    pub fn trained(players: Players) -> Self {
        const SIZE: usize = Head::COUNT * ROWS * WIDTH;
        static WEIGHTS: [[u8; SIZE]; 3] = [
            *include_bytes!("weights/3.bin"),
            *include_bytes!("weights/4.bin"),
            *include_bytes!("weights/5.bin"),
        ];
        Self::new(&WEIGHTS[players.count() - 3])
    }

    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0.as_chunks().0.as_chunks().0)
    }

    #[inline]
    pub fn input(self) -> Sum<'a> {
        Sum {
            net: self,
            rows: &self.0[0],
            next: 0,
            features: 0,
            mixed: [0; WORDS],
            odd_units: [0; WORDS],
        }
    }
}

/// The hidden layer, for the features so far.
///
/// It keeps four units in each word, 16 bits apart, which is quick even in a debug build.
#[derive(Clone, Copy)]
pub(super) struct Sum<'a> {
    net: Net<'a>,
    rows: &'a [Row; ROWS],
    next: u32,
    features: u64,
    /// The sums of whole words of weights, in which each odd unit overlaps the even ones.
    mixed: [u64; WORDS],
    odd_units: [u64; WORDS],
}

const WORDS: usize = WIDTH / 8;
/// A 1 in each unit of a word.
const EACH: u64 = 0x0001_0001_0001_0001;

impl Sum<'_> {
    /// Only differences between the options of one question have a meaning.
    #[inline(always)]
    pub fn score(&self) -> i32 {
        // Raised by this, a unit has its top bit set unless it is negative.
        let lift = (0x8000 - self.features * u64::from(ZERO)).wrapping_mul(EACH);
        let positive = |units: u64| {
            let raised = units.wrapping_add(lift);
            let tops = raised & EACH << 15;
            raised & tops.wrapping_sub(tops >> 15)
        };
        let word = |at: usize| {
            let even_units = self.mixed[at].wrapping_sub(self.odd_units[at] << 8);
            positive(even_units).wrapping_add(positive(self.odd_units[at]))
        };
        let half =
            |at: usize| (word(at).wrapping_add(word(at + 1)).wrapping_mul(EACH) >> 48) as i32;
        half(0) - half(2)
    }
}

impl Input for Sum<'_> {
    #[inline(always)]
    fn ask(self, head: Head) -> Self {
        Self { rows: &self.net.0[head as usize], ..self.net.input() }
    }

    #[inline(always)]
    fn with(mut self, value: impl Into<u32>, range: u32) -> Self {
        let row = &self.rows[self.next.wrapping_add(value.into().min(range - 1)) as usize % ROWS];
        for (at, &weights) in row.iter().enumerate() {
            let weights = u64::from_le_bytes(weights);
            self.mixed[at] = self.mixed[at].wrapping_add(weights);
            self.odd_units[at] = self.odd_units[at].wrapping_add(weights >> 8 & (0xff * EACH));
        }
        Self { next: self.next + range, features: self.features + 1, ..self }
    }
}
