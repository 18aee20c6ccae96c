//! Taking turns between contenders, and printing their medians and ratios.

use std::time::Duration;

use anyhow::Context;
use cpu_time::{ProcessTime, ThreadTime};
use oudler_runtimes::Runtime;

use super::Options;

/// One run of one contender.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The server's CPU time.
    pub cpu: Duration,
    /// The operations that it did in that time.
    pub operations: u64,
    /// Anything else worth printing, such as bytes.
    pub note: String,
}

impl Sample {
    /// A sample with no note.
    pub fn new(cpu: Duration, operations: u64) -> Sample {
        Sample { cpu, operations, note: String::new() }
    }

    /// The same sample, with a note.
    pub fn noting(self, note: String) -> Sample {
        Sample { note, ..self }
    }

    fn micros_each(&self) -> f64 {
        self.cpu.as_secs_f64() * 1e6 / self.operations as f64
    }
}

/// Starts a server, loads it, checks what came back, and stops it.
pub type Contender<'a> = Box<dyn FnMut() -> anyhow::Result<Sample> + 'a>;

/// One piece of work, and those who do it. Ratios are to the first of them.
pub struct Row<'a> {
    name: String,
    contenders: Vec<(String, Contender<'a>)>,
}

impl<'a> Row<'a> {
    /// A row whose name says what one operation is.
    pub fn new(name: impl Into<String>) -> Self {
        Row { name: name.into(), contenders: Vec::new() }
    }

    /// Adds a contender.
    pub fn with(mut self, name: &str, run: impl FnMut() -> anyhow::Result<Sample> + 'a) -> Self {
        self.contenders.push((name.into(), Box::new(run)));
        self
    }

    /// Adds a contender for each runtime.
    pub fn with_each_runtime(
        self,
        run: impl Fn(Runtime) -> anyhow::Result<Sample> + Clone + 'a,
    ) -> Self {
        Runtime::ALL.iter().fold(self, |row, &runtime| {
            let run = run.clone();
            row.with(runtime.name(), move || run(runtime))
        })
    }

    /// Runs the contenders in turn, round after round, and prints the row, if it is wanted.
    pub fn print(mut self, options: &Options) -> anyhow::Result<()> {
        if !options.wants(&self.name) {
            return Ok(());
        }
        let mut first = true;
        self.contenders
            .retain(|(name, _)| std::mem::take(&mut first) || super::matches(&options.only, name));
        println!("{}", self.name);
        let mut samples = vec![Vec::new(); self.contenders.len()];
        for _ in 0..options.rounds.max(1) {
            for ((name, run), samples) in self.contenders.iter_mut().zip(&mut samples) {
                samples.push(run().with_context(|| format!("{}, {name}", self.name))?);
            }
        }
        for ((name, _), own) in self.contenders.iter().zip(&samples) {
            let (_, micros, _) = spread(own.iter().map(Sample::micros_each));
            let ratios =
                own.iter().zip(&samples[0]).map(|(a, b)| a.micros_each() / b.micros_each());
            let (low, ratio, high) = spread(ratios);
            let note = &own[own.len() - 1].note;
            println!(
                "  {name:<22} {micros:>10.2} µs {ratio:>6.2}× ({low:.2} to {high:.2})  {note}"
            );
        }
        Ok(())
    }
}

/// The CPU time, user and system, that all of this process's other threads spend while `load`
/// runs on this one. That counts a runtime's helper threads, and never the load itself.
pub fn server_cpu(load: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let process = ProcessTime::now();
    let own = own_cpu(load)?;
    Ok(process.elapsed().saturating_sub(own))
}

/// The CPU time that `work` takes on this thread.
pub fn own_cpu(work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let thread = ThreadTime::now();
    work()?;
    Ok(thread.elapsed())
}

/// The CPU time that another process's threads have used so far. Linux only.
pub fn process_cpu(pid: u32) -> anyhow::Result<Duration> {
    let mut nanos = 0;
    for task in std::fs::read_dir(format!("/proc/{pid}/task"))? {
        let stats = std::fs::read_to_string(task?.path().join("schedstat"))?;
        nanos += stats.split(' ').next().context("an empty schedstat")?.parse::<u64>()?;
    }
    Ok(Duration::from_nanos(nanos))
}

/// The least, the median and the greatest.
fn spread(values: impl Iterator<Item = f64>) -> (f64, f64, f64) {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[0], values[values.len() / 2], values[values.len() - 1])
}
