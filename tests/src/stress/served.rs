//! The program under test.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, ensure};
use rlimit::Resource;
use tempfile::TempDir;

/// Its whole address space, with its threads' stacks and the allocator's reserves.
const MEMORY_CAP: u64 = 1 << 30;

/// `oudler serve`, saving its state, and trusting only 127.0.0.1 of all loopback.
pub struct Served {
    pub ogc: SocketAddr,
    pub tarot: SocketAddr,
    pub feed: SocketAddr,
    pub web: SocketAddr,
    process: Child,
    folder: TempDir,
}

impl Served {
    pub fn start(program: &Path, flags: &[&str]) -> anyhow::Result<Served> {
        let folder = tempfile::tempdir()?;
        let mut process = Command::new(program)
            .args(["serve", "--ogc-port=0", "--tarot-port=0", "--feed-port=0", "--web-port=0"])
            .args(["--trust=127.0.0.1", "--state"])
            .arg(folder.path().join("state"))
            .args(flags)
            .stdout(Stdio::piped())
            .stderr(File::create(folder.path().join("log"))?)
            .spawn()
            .with_context(|| format!("cannot run {}; build it first", program.display()))?;
        let output = BufReader::new(process.stdout.take().context("no output")?);
        let lines = output.lines().map_while(Result::ok).take_while(|line| line != "ready");
        let addrs: Vec<_> =
            lines.filter_map(|line| line.split_once("://")?.1.parse().ok()).collect();
        let [ogc, tarot, feed, web] = addrs[..].try_into().context("the server did not start")?;
        let served = Served { ogc, tarot, feed, web, process, folder };
        served.limit(Resource::AS, MEMORY_CAP)?;
        Ok(served)
    }

    /// Sets a soft limit, which can be raised again.
    pub fn limit(&self, resource: Resource, soft: u64) -> anyhow::Result<()> {
        let (_, hard) = resource.get()?;
        Ok(rlimit::prlimit(self.process.id() as _, resource, Some((soft.min(hard), hard)), None)?)
    }

    pub fn resident_kib(&self) -> anyhow::Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        Ok(line.context("the server has died")?.trim_end_matches("kB").trim().parse()?)
    }

    pub fn descriptors(&self) -> anyhow::Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.process.id()))?.count())
    }

    /// Stops it cleanly, and returns its log.
    pub fn stop(mut self) -> anyhow::Result<String> {
        let pid = rustix::process::Pid::from_child(&self.process);
        rustix::process::kill_process(pid, rustix::process::Signal::TERM)?;
        let (status, log) =
            (self.process.wait()?, fs::read_to_string(self.folder.path().join("log"))?);
        ensure!(status.success(), "the server ended with {status}:\n{log}");
        Ok(log)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
