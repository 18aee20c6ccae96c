//! dpmaster, the master server of DarkPlaces and ioquake3, and its protocol.

use std::net::{SocketAddr, UdpSocket};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};
use tempfile::TempDir;

use crate::bench::ogc::Client;
use crate::bench::{Options, Row, Sample, Tally};
use crate::{LOOPBACK, Process};

const OUT_OF_BAND: &[u8] = b"\xff\xff\xff\xff";
const GET_SERVERS: &[u8] = b"\xff\xff\xff\xffgetservers BomberClone 3 empty full";

pub struct Dpmaster {
    pub process: Process,
    addr: SocketAddr,
    _jail: TempDir,
}

/// Adds dpmaster to a row, if the user gave its path.
pub fn contend<'a>(
    row: Row<'a>,
    options: &'a Options,
    load: impl Fn(&Dpmaster) -> anyhow::Result<Sample> + 'a,
) -> Row<'a> {
    super::contend(row, "dpmaster", &options.peers.dpmaster, move |path| {
        load(&Dpmaster::start(path)?)
    })
}

impl Dpmaster {
    /// Starts it on loopback, at its fastest: silent, and with its largest hash table.
    fn start(path: &Path) -> anyhow::Result<Dpmaster> {
        let (addr, jail) = (UdpSocket::bind(LOOPBACK)?.local_addr()?, TempDir::new()?);
        let process = Process::spawn(
            Command::new(path)
                .args(["--listen", "127.0.0.1", "--port", &addr.port().to_string()])
                .args(["--allow-loopback", "--verbose", "0", "--hash-size", "16", "--jail-path"])
                .arg(jail.path()),
        )?;
        super::await_answer(addr, GET_SERVERS)?;
        Ok(Dpmaster { process, addr, _jail: jail })
    }

    /// A heartbeat from each host: it draws a challenge, whose answer proves the address.
    pub fn heartbeats(&self, hosts: &[Client], tally: &mut Tally) -> anyhow::Result<()> {
        let heartbeat = [OUT_OF_BAND, b"heartbeat DarkPlaces\n"].concat();
        let asked = Instant::now();
        hosts.iter().try_for_each(|host| host.send(self.addr, &heartbeat))?;
        hosts.iter().try_for_each(|host| {
            let question = host.receive()?;
            tally.answered(asked, question.len());
            let challenge =
                question.strip_prefix(b"\xff\xff\xff\xffgetinfo ").context("no getinfo")?;
            let info = br"\gamename\BomberClone\protocol\3\clients\1\sv_maxclients\16\challenge\";
            host.send(self.addr, [OUT_OF_BAND, b"infoResponse\n", info, challenge].concat())
        })
    }

    /// Reads the list, checks that it has `games` addresses, and returns its bytes.
    pub fn list(&self, browser: &Client, games: u32) -> anyhow::Result<usize> {
        browser.send(self.addr, GET_SERVERS)?;
        let (mut bytes, mut entries) = (0, 0);
        loop {
            let datagram = browser.receive()?;
            let list =
                datagram.strip_prefix(b"\xff\xff\xff\xffgetserversResponse").context("no list")?;
            (bytes, entries) = (bytes + datagram.len(), entries + list.len() / 7);
            if list.ends_with(b"\\EOT\0\0\0") {
                ensure!(entries - 1 == games as usize, "{} games were listed", entries - 1);
                return Ok(bytes);
            }
        }
    }
}
