//! A server in a process of its own, watched through `/proc`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, ensure};
use rlimit::Resource;
use rustix::process::{Pid, Signal, kill_process};

/// The kernel counts a thread's time when it stops running, which is just after its last answer.
const TO_FALL_ASLEEP: Duration = Duration::from_micros(500);

/// A child process, which is killed when this is dropped.
pub struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    /// Starts it, with pipes to its input and from its output.
    pub fn spawn(command: &mut Command) -> anyhow::Result<Process> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child =
            child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Process { child, output })
    }

    /// Waits for the next line that it prints.
    pub fn line(&mut self) -> anyhow::Result<String> {
        let mut line = String::new();
        ensure!(self.output.read_line(&mut line)? > 0, "the server has ended");
        Ok(line.trim_end().into())
    }

    /// Writes a line to its input.
    pub fn say(&self, line: &str) -> anyhow::Result<()> {
        Ok(writeln!(self.child.stdin.as_ref().expect("it is piped"), "{line}")?)
    }

    /// The CPU time, user and system, that all of its threads spend while `load` runs.
    pub fn cpu(&self, load: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
        self.cpu_of(|_| true, load)
    }

    /// The same, for the threads whose names `counts` accepts.
    pub fn cpu_of(
        &self,
        counts: fn(&str) -> bool,
        load: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<Duration> {
        let before = self.cpu_so_far(counts)?;
        load()?;
        Ok(self.cpu_so_far(counts)?.saturating_sub(before))
    }

    /// The CPU time that it has spent since it started.
    pub fn total_cpu(&self) -> anyhow::Result<Duration> {
        self.cpu_so_far(|_| true)
    }

    /// Its resident bytes.
    pub fn memory(&self) -> anyhow::Result<u64> {
        let status = fs::read_to_string(self.file("status"))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        Ok(line.context("the server has died")?.trim_end_matches("kB").trim().parse::<u64>()? << 10)
    }

    /// How many files and sockets it has open.
    pub fn descriptors(&self) -> anyhow::Result<usize> {
        Ok(fs::read_dir(self.file("fd"))?.count())
    }

    /// Sets a soft limit, which can be raised again.
    pub fn limit(&self, resource: Resource, soft: u64) -> anyhow::Result<()> {
        let (_, hard) = resource.get()?;
        Ok(rlimit::prlimit(self.child.id() as _, resource, Some((soft.min(hard), hard)), None)?)
    }

    /// Sends it SIGTERM, and waits for its end.
    pub fn terminate(mut self) -> anyhow::Result<ExitStatus> {
        kill_process(Pid::from_child(&self.child), Signal::TERM)?;
        Ok(self.child.wait()?)
    }

    fn cpu_so_far(&self, counts: fn(&str) -> bool) -> anyhow::Result<Duration> {
        thread::sleep(TO_FALL_ASLEEP);
        let mut nanos = 0;
        for task in fs::read_dir(self.file("task"))? {
            let task = task?.path();
            if counts(fs::read_to_string(task.join("comm"))?.trim_end()) {
                let stats = fs::read_to_string(task.join("schedstat"))?;
                nanos += stats.split(' ').next().context("an empty schedstat")?.parse::<u64>()?;
            }
        }
        Ok(Duration::from_nanos(nanos))
    }

    fn file(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.child.id())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
