//! The benchmark: server CPU for each runtime, beside a bare loop doing the same I/O.

mod feed;
mod measure;
#[cfg(target_os = "linux")]
mod ogc;
mod rules;
mod tarot;

use std::path::PathBuf;

pub use measure::{Contender, Row, Sample, own_cpu, process_cpu, server_cpu};

/// Measures server CPU for each runtime, beside a bare system-call loop doing the same I/O
#[derive(clap::Parser)]
pub struct Options {
    /// Run only the rows whose name contains one of these
    pub rows: Vec<String>,
    /// How many times each contender runs; the median is printed
    #[arg(long, default_value_t = 5)]
    pub rounds: usize,
    /// Run only the contenders whose name contains one of these, and each row's first
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    pub only: Vec<String>,
    /// A dpmaster program to measure beside the registry
    #[arg(long, value_name = "PATH")]
    pub dpmaster: Option<PathBuf>,
}

impl Options {
    /// Whether the row of that name is to run.
    pub fn wants(&self, row: &str) -> bool {
        matches(&self.rows, row)
    }
}

/// Runs and prints every row that `options` asks for.
pub fn run(options: &Options) -> anyhow::Result<()> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    #[cfg(target_os = "linux")]
    ogc::run(options)?;
    tarot::run(options)?;
    rules::run(options)?;
    feed::run(options)
}

fn matches(filters: &[String], name: &str) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}
