//! What one run of one contender measured.

use std::time::{Duration, Instant};

/// One run of one contender. Its figures are in seconds and bytes.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    operations: f64,
    /// The server's, for each operation.
    pub(super) cpu: f64,
    pub(super) median_wait: Option<f64>,
    pub(super) p99_wait: Option<f64>,
    /// For each operation.
    pub(super) bytes: Option<f64>,
    pub(super) memory: Option<f64>,
    pub(super) longest_turn: Option<f64>,
    pub(super) note: String,
}

impl Sample {
    /// The server's CPU time for so many operations.
    pub fn new(cpu: Duration, operations: u64) -> Sample {
        let operations = operations as f64;
        Sample { operations, cpu: cpu.as_secs_f64() / operations, ..Sample::default() }
    }

    /// Adds how long the clients waited, each time.
    pub fn waited(self, mut waits: Vec<Duration>) -> Sample {
        waits.sort_unstable();
        let at = |percent| waits.get(waits.len() * percent / 100).map(Duration::as_secs_f64);
        Sample { median_wait: at(50), p99_wait: at(99), ..self }
    }

    /// Adds the bytes that the server sent in all.
    pub fn sent(self, bytes: u64) -> Sample {
        Sample { bytes: Some(bytes as f64 / self.operations), ..self }
    }

    /// The bytes that were [sent](Self::sent) for each operation.
    pub fn bytes_each(&self) -> usize {
        self.bytes.unwrap_or_default() as usize
    }

    /// Adds the bytes of memory that the server held.
    pub fn held(self, bytes: u64) -> Sample {
        Sample { memory: Some(bytes as f64), ..self }
    }

    /// Adds the CPU time of the loop's longest turn.
    pub fn turned(self, longest: Duration) -> Sample {
        Sample { longest_turn: Some(longest.as_secs_f64()), ..self }
    }

    /// Adds anything else that is worth printing.
    pub fn noting(self, note: String) -> Sample {
        Sample { note, ..self }
    }
}

/// What a load saw.
#[derive(Default)]
pub struct Tally {
    waits: Vec<Duration>,
    bytes: u64,
}

impl Tally {
    /// Notes that an answer of so many bytes has just been read.
    pub fn answered(&mut self, asked: Instant, bytes: usize) {
        self.waits.push(asked.elapsed());
        self.bytes += bytes as u64;
    }

    /// The waits alone.
    pub fn into_waits(self) -> Vec<Duration> {
        self.waits
    }

    /// Joins it to the server's CPU time for so many operations.
    pub fn sample(self, cpu: Duration, operations: u64) -> Sample {
        Sample::new(cpu, operations).waited(self.waits).sent(self.bytes)
    }
}

/// The least, the median and the greatest of a figure, over the rounds.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Spread> {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let (&low, &high) = values.first().zip(values.last())?;
        Some(Spread { low, median: values[values.len() / 2], high })
    }

    /// The ratios of two contenders' CPU, round by round.
    pub fn of_ratio(ours: &[Sample], theirs: &[Sample]) -> Option<Spread> {
        Spread::of(ours.iter().zip(theirs).map(|(ours, theirs)| ours.cpu / theirs.cpu))
    }
}

/// As a ratio.
impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = if self.median < 0.1 { 3 } else { 2 };
        let Spread { low, median, high } = self;
        f.pad(&format!("{median:.digits$}× ({low:.digits$} to {high:.digits$})"))
    }
}
