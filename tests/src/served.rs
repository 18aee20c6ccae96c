//! The real program's server, on free loopback ports.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, ensure};
use tempfile::TempDir;

use crate::Process;

/// Longer than a change waits to be saved, with the writing.
const TO_SAVE: Duration = Duration::from_millis(600);

/// `oudler serve`, with all its services, saving its state in a temporary folder.
pub struct Served {
    /// The registry.
    pub ogc: SocketAddr,
    /// The tables.
    pub tarot: SocketAddr,
    /// The demo world.
    pub feed: SocketAddr,
    /// The web port.
    pub web: SocketAddr,
    /// Its process.
    pub process: Process,
    folder: TempDir,
}

impl Served {
    /// Has `oudler` serve, with more `flags`, and waits until it is ready and at rest.
    pub fn start(mut oudler: Command, flags: &[&str]) -> anyhow::Result<Served> {
        let folder = tempfile::tempdir()?;
        let mut process = Process::spawn(
            oudler
                .args(["serve", "--ogc-port=0", "--tarot-port=0", "--feed-port=0", "--web-port=0"])
                .arg("--state")
                .arg(folder.path().join("state"))
                .args(flags)
                .stderr(File::create(folder.path().join("log"))?),
        )?;
        let lines = std::iter::from_fn(|| process.line().ok()).take_while(|line| line != "ready");
        let addrs: Vec<_> =
            lines.filter_map(|line| line.split_once("://")?.1.parse().ok()).collect();
        let [ogc, tarot, feed, web] = addrs[..].try_into().with_context(|| {
            format!("the server did not start: {}", log(&folder).unwrap_or_default())
        })?;
        let served = Served { ogc, tarot, feed, web, process, folder };
        served.let_save();
        Ok(served)
    }

    /// Its CPU time for `load`, with the saving of all that the load changed and of nothing else.
    pub fn cpu(&self, load: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
        self.let_save();
        self.process.cpu(|| load().map(|()| self.let_save()))
    }

    /// Its CPU time for a `load` that changes nothing, even while earlier changes are being saved.
    pub fn reading_cpu(
        &self,
        load: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<Duration> {
        self.process.cpu_of(|thread| thread != "store", load)
    }

    /// Waits until all that has changed is saved.
    pub fn let_save(&self) {
        thread::sleep(TO_SAVE);
    }

    /// Stops it cleanly, and returns its log.
    pub fn stop(self) -> anyhow::Result<String> {
        let (status, log) = (self.process.terminate()?, log(&self.folder)?);
        ensure!(status.success(), "the server ended with {status}:\n{log}");
        Ok(log)
    }
}

fn log(folder: &TempDir) -> std::io::Result<String> {
    fs::read_to_string(folder.path().join("log"))
}
