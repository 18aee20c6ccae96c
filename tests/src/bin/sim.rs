//! The simulator's command.

use std::process::ExitCode;

use clap::Parser;
use oudler_tests::sim::{self, Report};

/// Runs the composed server and its clients through faults, on a virtual clock.
///
/// RUST_LOG=debug shows the plan and the faults, and RUST_LOG=trace each input of the server too.
#[derive(Parser)]
struct Options {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to run.
    #[arg(long, default_value_t = 1)]
    runs: u64,
    /// Stop after this many violations.
    #[arg(long, default_value_t = 1)]
    max_violations: u64,
}

fn main() -> ExitCode {
    let Options { seed, runs, max_violations } = Options::parse();
    env_logger::Builder::from_default_env().format_timestamp(None).format_target(false).init();
    let (mut total, mut violations) = (Report::default(), 0);
    for seed in (0..runs).map(|run| seed.wrapping_add(run)) {
        match sim::run(seed) {
            Ok(report) => total += report,
            Err(violation) => {
                println!("{violation}");
                violations += 1;
                if violations >= max_violations {
                    break;
                }
            }
        }
    }
    println!("{total}, {violations} violations");
    if violations == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
