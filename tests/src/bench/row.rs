//! Taking turns between contenders, and printing their medians.

use anyhow::Context;
use oudler_runtimes::Runtime;

use super::sample::Spread;
use super::target::{self, Results};
use super::{Options, Sample, Target};

const TIME: [&str; 4] = ["ns", "µs", "ms", "s"];
const SIZE: [&str; 4] = ["B", "kB", "MB", "GB"];

/// Starts a server, loads it, checks what came back, and stops it.
type Contender<'a> = Box<dyn FnMut() -> anyhow::Result<Sample> + 'a>;

/// One piece of work, and those who do it. Ratios are to the first of them.
pub struct Row<'a> {
    name: String,
    contenders: Vec<(String, Contender<'a>)>,
    targets: Vec<Target>,
}

impl<'a> Row<'a> {
    /// A row whose name says what one operation is.
    pub fn new(name: impl Into<String>) -> Self {
        Row { name: name.into(), contenders: Vec::new(), targets: Vec::new() }
    }

    /// Adds a contender.
    pub fn with(mut self, name: &str, run: impl FnMut() -> anyhow::Result<Sample> + 'a) -> Self {
        self.contenders.push((name.into(), Box::new(run)));
        self
    }

    /// Adds Oudler on each runtime.
    pub fn with_each_runtime(
        self,
        run: impl Fn(Runtime) -> anyhow::Result<Sample> + Clone + 'a,
    ) -> Self {
        self.with_each(|runtime| runtime.name().into(), run)
    }

    /// Adds each runtime's own bare loop.
    pub fn with_bare_loops(
        self,
        run: impl Fn(Runtime) -> anyhow::Result<Sample> + Clone + 'a,
    ) -> Self {
        self.with_each(target::bare_loop, run)
    }

    /// Adds a target. It is judged if its contenders have run.
    pub fn aiming(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    /// Runs the contenders in turn, round after round, and prints the row, if it is wanted.
    pub fn print(mut self, options: &Options) {
        if !options.wants(&self.name) {
            return;
        }
        let mut first = true;
        self.contenders
            .retain(|(name, _)| std::mem::take(&mut first) || super::matches(&options.only, name));
        println!("\n{}", self.name);
        // One failure should not cost the rest of a long run.
        let results = match self.measure(options.rounds.max(1)) {
            Ok(results) => results,
            Err(error) => {
                println!("  FAILED: {error:#}");
                options.outcome.borrow_mut().failures += 1;
                return;
            }
        };
        for (name, samples) in &results {
            print_contender(name, samples, &results[0].1);
        }
        for score in self.targets.iter().filter_map(|target| target.score(&results)) {
            println!("  {score}");
            options.outcome.borrow_mut().scores.push(score);
        }
        target::judge_runtimes(&results).for_each(|verdict| println!("  {verdict}"));
    }

    fn measure(&mut self, rounds: usize) -> anyhow::Result<Results> {
        let mut results: Results =
            self.contenders.iter().map(|(name, _)| (name.clone(), Vec::new())).collect();
        for _ in 0..rounds {
            for ((name, run), (_, samples)) in self.contenders.iter_mut().zip(&mut results) {
                samples.push(run().context(name.clone())?);
            }
        }
        Ok(results)
    }

    fn with_each(
        self,
        name: fn(Runtime) -> String,
        run: impl Fn(Runtime) -> anyhow::Result<Sample> + Clone + 'a,
    ) -> Self {
        Runtime::ALL.iter().fold(self, |row, &runtime| {
            let run = run.clone();
            row.with(&name(runtime), move || run(runtime))
        })
    }
}

pub fn print_heading() {
    let figures = ["CPU each", "wait p50", "wait p99", "sent each", "memory", "top turn"];
    print_line("", "CPU to the row's first", figures.map(String::from), "");
}

fn print_contender(name: &str, samples: &[Sample], first: &[Sample]) {
    let median = |figure: fn(&Sample) -> Option<f64>, scale: f64, units| {
        let spread = Spread::of(samples.iter().filter_map(figure));
        spread.map_or_else(String::new, |spread| rounded(spread.median * scale, units))
    };
    let figures = [
        median(|it| Some(it.cpu), 1e9, TIME),
        median(|it| it.median_wait, 1e9, TIME),
        median(|it| it.p99_wait, 1e9, TIME),
        median(|it| it.bytes, 1.0, SIZE),
        median(|it| it.memory, 1.0, SIZE),
        median(|it| it.longest_turn, 1e9, TIME),
    ];
    let ratio = Spread::of_ratio(samples, first).expect("there was a round").to_string();
    print_line(name, &ratio, figures, &samples[samples.len() - 1].note);
}

fn print_line(name: &str, ratio: &str, figures: [String; 6], note: &str) {
    let figures = figures.map(|figure| format!("{figure:>10}")).concat();
    println!("{}", format!("  {name:<26}{ratio:<24}{figures}  {note}").trim_end());
}

/// To three digits, in the largest unit that leaves one before the point.
fn rounded(value: f64, units: [&str; 4]) -> String {
    let step = ((value.log10() / 3.0) as usize).min(units.len() - 1);
    let value = value / 1000_f64.powi(step as i32);
    let decimals = 2_usize.saturating_sub(value.log10() as usize);
    format!("{value:.decimals$} {}", units[step])
}
