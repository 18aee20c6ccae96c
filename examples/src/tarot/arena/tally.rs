//! A match's result, and how sure it is.

use std::fmt;

use super::{Round, Schedule};

pub struct Tally {
    schedule: Schedule,
    /// The challenger's score for a game.
    score: Ratio,
    /// The share of contracts made, for the challenger and for the field.
    made: [Ratio; 2],
}

impl Tally {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, score: Ratio::default(), made: Default::default() }
    }

    pub fn add(&mut self, round: &Round) {
        let (mut score, mut taken, mut made) = (0, [0; 2], [0; 2]);
        for settled in round.games.iter().filter_map(|game| game.settlement()) {
            let taker = usize::from(settled.taker != round.challenger);
            score += settled.scores[round.challenger.index()];
            taken[taker] += 1;
            made[taker] += if settled.score.made { 100 } else { 0 };
        }
        self.score.add(score, round.games.len() as i32);
        (0..2).for_each(|taker| self.made[taker].add(made[taker], taken[taker]));
    }

    pub fn deals(&self) -> u32 {
        self.score.rounds
    }

    pub fn score(&self) -> Estimate {
        self.score.estimate()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Schedule { challenger, field, .. } = self.schedule;
        writeln!(f, "{}: {} deals, {} games", self.schedule, self.deals(), self.score.count)?;
        if self.deals() == 0 {
            return Ok(());
        }
        let score = self.score();
        writeln!(f, "the challenger scores {score:+} a game")?;
        for (who, made) in ["challenger", "field"].iter().zip(&self.made) {
            write!(f, "the {who} took {} times", made.count)?;
            if made.count > 0.0 {
                write!(f, ", and made {} %", made.estimate())?;
            }
            writeln!(f)?;
        }
        match score.margin {
            Some(margin) if score.mean > margin => {
                writeln!(f, "{challenger} is stronger, with 95% confidence")
            }
            Some(margin) if score.mean < -margin => {
                writeln!(f, "{field} is stronger, with 95% confidence")
            }
            Some(_) => writeln!(f, "the difference is within the 95% interval"),
            None => writeln!(f, "an interval needs {FEWEST} deals"),
        }
    }
}

/// A mean, and half the width of its 95% interval.
pub struct Estimate {
    mean: f64,
    margin: Option<f64>,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if f.sign_plus() && self.mean > 0.0 { "+" } else { "" };
        write!(f, "{sign}{:.1}", self.mean)?;
        self.margin.iter().try_for_each(|margin| write!(f, " ± {margin:.1}"))
    }
}

/// With fewer rounds than this, a mean is too far from normal for its interval to hold.
const FEWEST: u32 = 30;

/// A total over a count. The games of a round share their cards, so the round is the sample.
#[derive(Default)]
struct Ratio {
    /// The rounds that added to the count.
    rounds: u32,
    total: f64,
    count: f64,
    /// The sums of total², total × count and count².
    products: [f64; 3],
}

impl Ratio {
    fn add(&mut self, total: i32, count: i32) {
        let (total, count) = (f64::from(total), f64::from(count));
        self.rounds += u32::from(count > 0.0);
        self.total += total;
        self.count += count;
        let products = [total * total, total * count, count * count];
        self.products.iter_mut().zip(products).for_each(|(sum, product)| *sum += product);
    }

    fn estimate(&self) -> Estimate {
        let (mean, rounds, [tt, tc, cc]) =
            (self.total / self.count, f64::from(self.rounds), self.products);
        let residuals = (tt - 2.0 * mean * tc + mean * mean * cc).max(0.0);
        let error = (residuals * rounds / (rounds - 1.0)).sqrt() / self.count;
        Estimate { mean, margin: (self.rounds >= FEWEST).then_some(1.96 * error) }
    }
}
