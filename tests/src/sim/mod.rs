//! The simulator: the composed server and a crowd of clients, through faults drawn from one seed.
//!
//! A run is a storm, a calm and a rest (see [`Phase`]). Reference models follow each step of the
//! server, the clients check all that they hear, and any of them reports a violation by panicking.

mod client;
mod director;
mod feed;
mod ogc;
mod plan;
mod server;
mod stage;
mod tarot;
mod vandal;
mod visitor;

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::time::Duration;
use std::{fmt, ops};

pub use self::stage::Phase;

/// Plays the run of one seed.
///
/// # Errors
///
/// If an invariant breaks, a machine panics, or the clients do not converge.
pub fn run(seed: u64) -> Result<Report, Violation> {
    catch_unwind(|| director::Director::new(seed).run()).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(ToString::to_string);
        Violation { seed, what: panic.downcast_ref().cloned().or(text).unwrap_or_default() }
    })
}

/// What happened in some runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// How many there were.
    pub runs: u64,
    /// Their length on the virtual clock, up to convergence and without jumps.
    pub simulated: Duration,
    /// The most clients in one.
    pub most_clients: usize,
    /// A hash of all that the server heard, and when.
    pub digest: u64,
    /// How often each fault was injected, and each notable check made.
    pub counts: BTreeMap<&'static str, u64>,
}

impl ops::AddAssign for Report {
    fn add_assign(&mut self, other: Report) {
        self.runs += other.runs;
        self.simulated += other.simulated;
        self.most_clients = self.most_clients.max(other.most_clients);
        self.digest ^= other.digest;
        for (what, count) in other.counts {
            *self.counts.entry(what).or_default() += count;
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { runs, simulated, most_clients, digest, counts } = self;
        counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:>12}  {what}"))?;
        let seconds = simulated.as_secs();
        write!(f, "{runs} runs, {seconds} simulated seconds, up to {most_clients} clients, ")?;
        write!(f, "digest {digest:016x}")
    }
}

/// A run that went wrong. It displays with the command that replays it.
#[derive(Clone, Debug)]
pub struct Violation {
    /// The run.
    pub seed: u64,
    /// What went wrong.
    pub what: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Violation { seed, what } = self;
        writeln!(f, "seed {seed}: {what}")?;
        write!(f, "replay: RUST_LOG=debug cargo run -p oudler-tests --bin sim -- --seed {seed}")
    }
}
