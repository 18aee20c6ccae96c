//! A French Tarot player that sees only what its seat has seen.
//!
//! Its instinct is a set of small networks, learnt by self-play. Given a budget, it deals the
//! hidden cards in many ways that fit the bids and the play, and tries its options in each: by
//! instinct for every seat early on, and exactly in the last tricks.

mod clues;
mod endgame;
mod instinct;
mod net;
mod options;
mod race;
mod sampler;
mod search;
mod training;
mod view;
mod world;

use core::fmt;
use core::str::FromStr;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use self::training::train;

use self::view::{Memory, View};
use self::world::POINT;
use super::rules::{Action, Knowledge, Phase, UnknownWord, word};

/// The scale of the noise in the choices of [`Level::Easy`].
const CARELESSNESS: f32 = 3.0 * POINT;

/// The action that a player of `level` takes, or `None` when it is not this seat's turn.
///
/// The action is always legal, and the same arguments always give the same one. A hint is this
/// same call. With [`Budget::ZERO`] it answers at once, by instinct.
pub fn decide(known: &Knowledge, level: Level, budget: Budget, seed: u64) -> Option<Action> {
    let question = known.question()?;
    let memory = Memory::of(known.board());
    let view = View::new(known, &memory);
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut candidates = options::candidates(&view, question, known.choices());
    // A careless bid or chelem would spoil the deal for the whole table.
    if level == Level::Easy && matches!(question, Phase::Discard | Phase::Card) {
        candidates.iter_mut().for_each(|option| option.score += gumbel(rng) * CARELESSNESS);
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    search::best(view, &candidates, budget, rng)
}

/// Added to scores, this noise makes the highest a draw from their softmax.
fn gumbel(rng: &mut ChaCha8Rng) -> f32 {
    -libm::logf(-libm::logf(rng.random_range(f32::MIN_POSITIVE..1.0)))
}

/// How well a bot plays. It displays as, and parses from, `easy`, `medium` or `hard`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Instinct alone, and careless with its cards.
    Easy,
    /// Instinct, checked by a short search.
    Medium,
    /// A search of a few milliseconds.
    #[default]
    Hard,
}

impl Level {
    /// Every level, from the weakest.
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];

    /// The budget that this level is tuned for.
    pub const fn budget(self) -> Budget {
        Budget([0, 1_000, 30_000][self as usize])
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["easy", "medium", "hard"][*self as usize])
    }
}

impl FromStr for Level {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        let words = [
            ("easy facile 1", Self::Easy),
            ("medium moyen 2", Self::Medium),
            ("hard difficile 3", Self::Hard),
        ];
        word(text, &words, "easy, medium or hard")
    }
}

/// The work that one decision may take, counted in cards played in thought. The imagined deal
/// in which it runs out is finished, which adds at most 700.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Budget(pub u32);

impl Budget {
    /// No thought: the answer comes at once.
    pub const ZERO: Self = Self(0);
}
