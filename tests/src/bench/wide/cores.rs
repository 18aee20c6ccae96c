//! One engine on each core, in memory.

use std::thread;
use std::time::Instant;

use crate::bench::{Options, Row, Sample, feed, tarot};

/// Readies one engine, and gives what then does its work and says how much that was.
pub type Job = fn() -> Box<dyn FnOnce() -> anyhow::Result<u64>>;

pub fn run(options: &Options) {
    let jobs: [(_, Job); 2] = [
        ("a card, with 2,000 tables on each", tarot::in_memory),
        ("a room's tick, with 10 rooms of W on each", feed::in_memory),
    ];
    for (work, job) in jobs {
        Row::new(format!("wide cores: {work} (wall time, so 0.5× is twice the work)"))
            .with("one core", || side_by_side(job, 1))
            .with("two cores", || side_by_side(job, 2))
            .print(options);
    }
}

fn side_by_side(job: Job, threads: usize) -> anyhow::Result<Sample> {
    let ready = std::sync::Barrier::new(threads);
    let work = || {
        let work = job();
        ready.wait();
        let start = Instant::now();
        work().map(|operations| (start.elapsed(), operations))
    };
    let runs: anyhow::Result<Vec<_>> = thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().expect("no job panics")).collect()
    });
    let (times, operations): (Vec<_>, Vec<u64>) = runs?.into_iter().unzip();
    Ok(Sample::new(times.into_iter().max().unwrap_or_default(), operations.iter().sum()))
}
