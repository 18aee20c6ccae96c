//! CPU time, user and system, within this process.

use std::time::Duration;

use cpu_time::{ProcessTime, ThreadTime};

/// What all the other threads spend while `load` runs on this one. That counts a runtime's helper
/// threads, and never the load itself.
pub fn server_cpu(load: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let process = ProcessTime::now();
    let own = own_cpu(load)?;
    Ok(process.elapsed().saturating_sub(own))
}

/// What `work` takes on this thread.
pub fn own_cpu(work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let thread = ThreadTime::now();
    work()?;
    Ok(thread.elapsed())
}
