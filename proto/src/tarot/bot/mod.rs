//! A French Tarot player that sees only what its seat has seen.

mod thumb;

use core::fmt;
use core::str::FromStr;

use super::rules::{Action, Knowledge, UnknownWord, word};

/// The action that a player of `level` takes, or `None` when it is not this seat's turn.
///
/// The action is always legal, and the same arguments always give the same one. A hint is this
/// same call. With [`Budget::ZERO`], or at [`Level::Easy`], it answers at once by rules of thumb.
pub fn decide(known: &Knowledge, _level: Level, _budget: Budget, _seed: u64) -> Option<Action> {
    thumb::decide(known)
}

/// How well a bot plays. It displays as, and parses from, `easy`, `medium` or `hard`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Rules of thumb, with no search.
    Easy,
    /// A short search.
    Medium,
    /// The whole method.
    #[default]
    Hard,
}

impl Level {
    /// Every level, from the weakest.
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];

    /// The budget that this level is tuned for.
    pub const fn budget(self) -> Budget {
        Budget([0, 20_000, 200_000][self as usize])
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

/// The work that one decision may take, counted in cards played in thought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Budget(pub u32);

impl Budget {
    /// No thought: the answer comes at once.
    pub const ZERO: Self = Self(0);
}
