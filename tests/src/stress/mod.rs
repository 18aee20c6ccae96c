//! Long or heavy runs against the real program, on loopback. Linux only.

mod crowd;
mod honest;
mod siege;
mod soak;
mod waiting;

use std::path::{Path, PathBuf};
use std::process::Command;

use rlimit::Resource;

use crate::Served;

/// The server's whole address space, with its threads' stacks and the allocator's reserves.
const MEMORY_CAP: u64 = 1 << 30;

/// Starts `oudler serve` on free loopback ports under a cap on memory, and loads it
#[derive(clap::Parser)]
pub struct Options {
    /// A release build of the program
    #[arg(long, value_name = "PATH", default_value = "target/release/oudler")]
    oudler: PathBuf,
    #[command(subcommand)]
    trial: Trial,
}

#[derive(clap::Subcommand)]
enum Trial {
    /// Time an honest client beside 10,000 connections, no descriptors, and ill-behaved clients
    Siege {
        /// How often to go through it all; memory must stop growing
        #[arg(long, default_value_t = 4)]
        rounds: usize,
    },
    /// Watch memory and descriptors while clients of every kind come and go
    Soak {
        /// For how long
        #[arg(long, default_value_t = 20)]
        minutes: u64,
    },
    /// Time a start with a store full of tables that wait, and their players' return
    Waiting {
        /// How many tables
        #[arg(long, default_value_t = 100_000)]
        tables: usize,
    },
}

/// Runs the trial, and fails if the server falls short.
pub fn run(options: &Options) -> anyhow::Result<()> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    match options.trial {
        Trial::Siege { rounds } => siege::run(&options.oudler, rounds),
        Trial::Soak { minutes } => soak::run(&options.oudler, minutes),
        Trial::Waiting { tables } => waiting::run(&options.oudler, tables),
    }
}

/// Of all loopback, it trusts only 127.0.0.1.
fn serve(program: &Path, flags: &[&str]) -> anyhow::Result<Served> {
    let served = Served::start(Command::new(program), &[&["--trust=127.0.0.1"], flags].concat())?;
    served.process.limit(Resource::AS, MEMORY_CAP)?;
    Ok(served)
}

/// Memory counts as flat if it grows by no more than a twentieth and a megabyte.
fn is_flat(earlier_kib: u64, later_kib: u64) -> bool {
    later_kib <= earlier_kib + earlier_kib / 20 + 1024
}
