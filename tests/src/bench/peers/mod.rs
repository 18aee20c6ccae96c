//! Other programs that do the same work. docs/peers.md says how each is set up, and why.

pub mod dpmaster;
mod report;
pub mod xash3d;

use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use oudler_runtimes::proto::tarot::rules::Players;

use super::feed::Work;
use super::{Options, Row, Sample};
use crate::LOOPBACK;

const RTAROT_DEALS: usize = 10_000;

/// Where each peer's program is.
#[derive(clap::Args)]
#[command(next_help_heading = "Peers (see docs/peers.md)")]
pub struct Peers {
    /// dpmaster, to measure beside the registry
    #[arg(long, value_name = "PATH", value_parser = existing)]
    dpmaster: Option<PathBuf>,
    /// xash3d-master, to measure beside the registry
    #[arg(long, value_name = "PATH", value_parser = existing)]
    xash3d_master: Option<PathBuf>,
    /// A program that plays rtarot's deals, to measure beside the rules
    #[arg(long, value_name = "PATH", value_parser = existing)]
    rtarot: Option<PathBuf>,
    /// tests/peers/colyseus/run.js, to measure beside the feed
    #[arg(long, value_name = "PATH", value_parser = existing)]
    colyseus: Option<PathBuf>,
    /// The program of tests/peers/replicon, to measure beside the feed
    #[arg(long, value_name = "PATH", value_parser = existing)]
    replicon: Option<PathBuf>,
}

impl Peers {
    /// Says which are left out.
    pub fn print_skipped(&self) {
        let paths = [
            ("--dpmaster", &self.dpmaster),
            ("--xash3d-master", &self.xash3d_master),
            ("--rtarot", &self.rtarot),
            ("--colyseus", &self.colyseus),
            ("--replicon", &self.replicon),
        ];
        let skipped: Vec<_> = paths.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
        if !skipped.is_empty() {
            println!("Peers skipped for want of a path: {}\n", skipped.join(", "));
        }
    }
}

/// Adds rtarot's random deals to a row.
pub fn rtarot<'a>(row: Row<'a>, options: &'a Options, players: Players) -> Row<'a> {
    let args = [players.count(), RTAROT_DEALS].map(|number| number.to_string());
    contend(row, "rtarot", &options.peers.rtarot, move |path| report::run(path, &args))
}

/// Adds Colyseus's ticks to a row. Its entities jitter, and each client sees all of them.
pub fn colyseus<'a>(row: Row<'a>, options: &'a Options, work: Work) -> Row<'a> {
    contend(row, "Colyseus", &options.peers.colyseus, move |path| ticks(path, work))
}

/// The same for bevy_replicon.
pub fn replicon<'a>(row: Row<'a>, options: &'a Options, work: Work) -> Row<'a> {
    contend(row, "bevy_replicon", &options.peers.replicon, move |path| ticks(path, work))
}

fn ticks(path: &Path, work: Work) -> anyhow::Result<Sample> {
    let [clients, entities, one_in] =
        [work.clients, work.entities, work.one_in].map(|number| number.to_string());
    let views = if work.radius.is_some() { "own" } else { "shared" };
    report::run(path, &[clients, entities, one_in, views.into()])
}

/// Adds a peer to a row, if the user gave its path.
fn contend<'a>(
    row: Row<'a>,
    name: &str,
    path: &'a Option<PathBuf>,
    run: impl Fn(&Path) -> anyhow::Result<Sample> + 'a,
) -> Row<'a> {
    match path {
        Some(path) => row.with(name, move || run(path)),
        None => row,
    }
}

/// Refuses a wrong path at once, and not minutes into the run.
fn existing(path: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(path)
}

/// Waits for a server that has just been started to answer `question`.
fn await_answer(server: SocketAddr, question: &[u8]) -> anyhow::Result<()> {
    let probe = UdpSocket::bind(LOOPBACK)?;
    probe.set_read_timeout(Some(Duration::from_millis(50)))?;
    for _ in 0..100 {
        probe.send_to(question, server)?;
        if probe.recv(&mut [0; 64]).is_ok() {
            return Ok(());
        }
    }
    bail!("the peer does not answer")
}
