//! What a row is held to, and whether it got there.

use std::fmt;

use oudler_runtimes::Runtime;

use super::Sample;
use super::sample::Spread;

/// How much more than mio another runtime may cost, or else than its own bare loop.
const RUNTIME_LIMIT: f64 = 1.15;

/// Each contender's name and samples.
pub type Results = Vec<(String, Vec<Sample>)>;

/// A limit on our CPU, as a ratio to that of the best of some other contenders.
pub struct Target {
    /// A few words for the chart.
    work: &'static str,
    limit: f64,
    rivals: Vec<&'static str>,
    ours: Vec<&'static str>,
}

/// A target and what was measured.
pub struct Score {
    pub work: &'static str,
    pub limit: f64,
    pub rival: String,
    pub ratios: Vec<(&'static str, Spread)>,
}

impl Target {
    /// Holds each runtime to `limit` times the best of the contenders whose names start as one of
    /// `rivals` does.
    pub fn new(work: &'static str, limit: f64, rivals: &[&'static str]) -> Target {
        let ours = Runtime::ALL.iter().map(|runtime| runtime.name()).collect();
        Target { work, limit, rivals: rivals.into(), ours }
    }

    /// Holds this contender to it, and no runtime.
    pub fn of(self, contender: &'static str) -> Target {
        Target { ours: vec![contender], ..self }
    }

    pub(super) fn score(&self, results: &Results) -> Option<Score> {
        let cpu = |samples: &[Sample]| Spread::of(samples.iter().map(|it| it.cpu));
        let rivals = results.iter().filter(|it| self.rivals.iter().any(|r| it.0.starts_with(r)));
        let rivals = rivals.filter_map(|(name, samples)| Some((name, cpu(samples)?.median)));
        let (rival, _) = rivals.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let ratios =
            self.ours.iter().filter_map(|&ours| Some((ours, ratio(results, ours, rival)?)));
        let (work, limit, ratios) = (self.work, self.limit, ratios.collect::<Vec<_>>());
        (!ratios.is_empty()).then(|| Score { work, limit, rival: rival.clone(), ratios })
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "target, {}× {}:", self.limit, self.rival)?;
        self.ratios.iter().try_for_each(|(name, ratio)| {
            write!(f, " {name} {ratio} {};", verdict(ratio.median <= self.limit))
        })
    }
}

/// The name of a runtime's own bare loop.
pub fn bare_loop(runtime: Runtime) -> String {
    format!("bare {runtime}")
}

/// A line for each runtime that ran beside mio and its own bare loop.
pub fn judge_runtimes(results: &Results) -> impl Iterator<Item = String> {
    Runtime::ALL.iter().filter(|&&runtime| runtime != Runtime::Mio).filter_map(|&runtime| {
        let to_mio = ratio(results, runtime.name(), Runtime::Mio.name())?;
        let to_bare = ratio(results, runtime.name(), &bare_loop(runtime))?;
        let verdict = verdict(to_mio.median.min(to_bare.median) <= RUNTIME_LIMIT);
        let target = format!("target, {RUNTIME_LIMIT}× mio or else its bare loop");
        Some(format!("{target}: {runtime} {to_mio} and {to_bare} {verdict}"))
    })
}

fn ratio(results: &Results, ours: &str, theirs: &str) -> Option<Spread> {
    let samples = |wanted| results.iter().find(|(name, _)| name == wanted).map(|it| &it.1[..]);
    Spread::of_ratio(samples(ours)?, samples(theirs)?)
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

#[test]
fn a_target_is_judged_against_the_best_rival_that_ran() {
    let ran = |name: &str, seconds: [u64; 3]| {
        let sample = |seconds| Sample::new(std::time::Duration::from_secs(seconds), 1);
        (name.into(), seconds.map(sample).into())
    };
    let results = vec![
        ran("slow", [40, 40, 40]),
        ran("fast", [10, 20, 10]),
        ran("mio", [4, 40, 5]),
        ran("smol", [6, 12, 6]),
    ];
    let score = Target::new("work", 0.5, &["slow", "fast", "absent"]).score(&results).unwrap();
    assert_eq!(
        score.to_string(),
        "target, 0.5× fast: mio 0.50× (0.40 to 2.00) met; smol 0.60× (0.60 to 0.60) MISSED;"
    );
    assert!(Target::new("work", 0.5, &["absent"]).score(&results).is_none());
}
