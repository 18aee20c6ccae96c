//! The benchmark: each runtime beside its peers, and beside bare loops that do the same I/O.

mod chart;
mod cpu;
mod feed;
mod ogc;
mod peers;
mod rig;
mod roles;
mod row;
mod rules;
mod sample;
mod target;
mod tarot;
mod waiting;
mod wide;

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

pub use self::cpu::{own_cpu, server_cpu};
pub use self::rig::Rig;
pub use self::roles::oudler;
pub use self::row::Row;
pub use self::sample::{Sample, Tally};
use self::target::Score;
pub use self::target::Target;

/// Measures server CPU, waits, bytes and memory for each runtime, beside peers and bare loops
#[derive(Parser)]
pub struct Options {
    /// Run only the rows whose name contains one of these
    pub rows: Vec<String>,
    /// How many times each contender runs; the median is printed
    #[arg(long, default_value_t = 3)]
    pub rounds: usize,
    /// Run only the contenders whose name contains one of these, and each row's first
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    pub only: Vec<String>,
    /// Draw the ratios that have a target, as SVG
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    #[command(flatten)]
    peers: peers::Peers,
    #[arg(skip)]
    outcome: RefCell<Outcome>,
}

/// What the rows have come to so far.
#[derive(Default)]
struct Outcome {
    scores: Vec<Score>,
    failures: usize,
}

impl Options {
    /// Whether the row of that name is to run.
    pub fn wants(&self, row: &str) -> bool {
        matches(&self.rows, row)
    }
}

/// Runs and prints every row that the command line asks for.
pub fn main() -> anyhow::Result<ExitCode> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    if let Some(ended) = roles::play() {
        return ended;
    }
    let options = &Options::parse();
    options.peers.print_skipped();
    row::print_heading();
    for run in [ogc::run, tarot::run, rules::run, feed::run, wide::run] {
        run(options);
    }
    let Outcome { scores, failures } = options.outcome.take();
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&scores))?;
    }
    anyhow::ensure!(failures == 0, "{failures} rows failed");
    Ok(ExitCode::SUCCESS)
}

fn matches(filters: &[String], name: &str) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}
