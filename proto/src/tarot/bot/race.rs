//! Finding the best of a few options from noisy trials, with few spent on the bad ones.

use tinyvec::ArrayVec;

use super::world::POINT;

/// The most options that are tried.
const WIDEST: usize = 8;
/// Until the laps show otherwise, two options are taken to differ this much by luck.
const LUCK: f32 = 14.0 * POINT;
/// A gain that is not worth more laps.
const TRIFLE: f32 = 0.1 * POINT;
/// An option leaves the race when it is this many standard errors short of such a gain.
const ERRORS: f32 = 2.0;

/// Options, known by their index, that are each tried once in a lap.
pub(super) struct Race {
    running: ArrayVec<[usize; WIDEST]>,
    laps: f32,
    /// How many laps the first guesses count for.
    trust: f32,
    /// Each option's worth over all laps, the guess included. Only differences have a meaning.
    totals: [f32; WIDEST],
    /// For each pair, the sum of their squared differences.
    squares: [[f32; WIDEST]; WIDEST],
}

impl Race {
    /// Starts from a guess at each option's worth, best first, which counts for `trust` laps.
    pub fn new(guesses: impl Iterator<Item = f32>, trust: f32) -> Self {
        let (running, totals, squares) = Default::default();
        let mut race = Self { running, laps: 0.0, trust, totals, squares };
        for (option, guess) in guesses.take(WIDEST).enumerate() {
            race.running.push(option);
            race.totals[option] = guess * trust;
        }
        race
    }

    pub fn is_over(&self) -> bool {
        self.running.len() < 2
    }

    pub fn leader(&self) -> usize {
        let ahead = |best: usize, other: usize| {
            if self.totals[other] > self.totals[best] { other } else { best }
        };
        self.running.iter().copied().reduce(ahead).unwrap_or(0)
    }

    /// Tries each option that is still running. If a trial has no result, the lap does not count.
    pub fn lap(&mut self, mut trial: impl FnMut(usize) -> Option<f32>) -> Option<()> {
        let mut worths = [0.0; WIDEST];
        for &option in &self.running {
            worths[option] = trial(option)?;
        }
        for &option in &self.running {
            let gap = |other: usize| worths[option] - worths[other];
            self.totals[option] += gap(self.running[0]);
            self.running
                .iter()
                .for_each(|&other| self.squares[option][other] += gap(other) * gap(other));
        }
        self.laps += 1.0;

        let (leader, weight) = (self.leader(), self.laps + self.trust);
        let Self { running, laps, totals, squares, .. } = self;
        running.retain(|&option| {
            let variance = (squares[option][leader] + LUCK * LUCK) / *laps;
            let short = (totals[leader] - totals[option]) / weight + TRIFLE;
            option == leader || short * short < ERRORS * ERRORS * variance / weight
        });
        Some(())
    }
}
