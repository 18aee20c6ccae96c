//! The benchmark command.

use clap::Parser;
use oudler_tests::bench;

fn main() -> anyhow::Result<()> {
    anyhow::ensure!(!cfg!(debug_assertions), "a debug build measures nothing; add --release");
    bench::run(&bench::Options::parse())
}
