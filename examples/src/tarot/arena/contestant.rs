//! Who plays.

use std::fmt;
use std::str::FromStr;

use anyhow::Context;
use oudler_runtimes::proto::tarot::bot::{self, Budget, Level};
use oudler_runtimes::proto::tarot::rules::{Action, Knowledge};

#[derive(Clone, Copy)]
pub enum Contestant {
    Bot(Bot),
    /// A program that connects, once for each of its seats.
    Outside,
}

#[derive(Clone, Copy)]
pub struct Bot {
    level: Level,
    budget: Budget,
}

impl Bot {
    /// Its luck depends on the match's seed and on its own cards. So equal bots play alike, and a
    /// match gives the same result however it was stopped, shared between threads or seated.
    pub fn decide(self, known: &Knowledge, seed: u64) -> Option<Action> {
        let mix = |seed: u64, card| seed.wrapping_mul(79).wrapping_add(card);
        let seed = known.hand().iter().map(|card| card.number().into()).fold(seed, mix);
        bot::decide(known, self.level, self.budget, seed)
    }
}

impl FromStr for Contestant {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if text.trim().eq_ignore_ascii_case("outside") {
            return Ok(Self::Outside);
        }
        let (level, budget) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let level: Level = level.parse().context("expected easy, medium, hard or outside")?;
        let budget = budget.map(|work| work.trim().parse().map(Budget)).transpose();
        let budget = budget.context("a budget is a whole number, as in hard:100000")?;
        Ok(Self::Bot(Bot { level, budget: budget.unwrap_or(level.budget()) }))
    }
}

impl fmt::Display for Contestant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Outside => f.pad("outside"),
            Self::Bot(Bot { level, budget }) if budget == level.budget() => level.fmt(f),
            Self::Bot(Bot { level, budget }) => f.pad(&format!("{level}:{}", budget.0)),
        }
    }
}
