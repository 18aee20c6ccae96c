//! xash3d-master, the master server of the Xash3D engine, and its protocol.

use std::net::{SocketAddr, UdpSocket};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};

use crate::bench::ogc::Client;
use crate::bench::{Options, Row, Sample, Tally};
use crate::{LOOPBACK, Process};

const GET_CHALLENGE: &[u8] = b"q\xff";
const ADDRESS_BYTES: usize = 6;

pub struct Xash3d {
    pub process: Process,
    addr: SocketAddr,
}

/// Adds xash3d-master to a row, if the user gave its path.
pub fn contend<'a>(
    row: Row<'a>,
    options: &'a Options,
    load: impl Fn(&Xash3d) -> anyhow::Result<Sample> + 'a,
) -> Row<'a> {
    let path = &options.peers.xash3d_master;
    super::contend(row, "xash3d-master", path, move |path| load(&Xash3d::start(path)?))
}

impl Xash3d {
    /// Starts it on loopback, silent. With no configuration file, it looks up no update address.
    fn start(path: &Path) -> anyhow::Result<Xash3d> {
        let addr = UdpSocket::bind(LOOPBACK)?.local_addr()?;
        let process = Process::spawn(
            Command::new(path)
                .args(["--ip", "127.0.0.1", "--port", &addr.port().to_string()])
                .args(["--log", "off"]),
        )?;
        super::await_answer(addr, GET_CHALLENGE)?;
        Ok(Xash3d { process, addr })
    }

    /// A heartbeat from each host: it asks for a challenge, and returns that with its details.
    pub fn heartbeats(&self, hosts: &[Client], map: &str, tally: &mut Tally) -> anyhow::Result<()> {
        let asked = Instant::now();
        hosts.iter().try_for_each(|host| host.send(self.addr, GET_CHALLENGE))?;
        hosts.iter().try_for_each(|host| {
            let answer = host.receive()?;
            tally.answered(asked, answer.len());
            let challenge = answer.strip_prefix(b"\xff\xff\xff\xffs\n").context("no challenge")?;
            let challenge = u32::from_le_bytes(challenge.try_into()?);
            let game = r"\protocol\49\players\1\max\16\gamedir\bomber\version\0.21\region\255";
            let details = format!("0\n{game}\\map\\{map}\\challenge\\{challenge}\n");
            host.send(self.addr, details.as_bytes())
        })
    }

    /// Checks that it lists `games` on that map, since it acknowledges no heartbeat.
    pub fn check(&self, browser: &Client, map: &str, games: u32) -> anyhow::Result<()> {
        let filter = format!("\\clver\\0.21\\map\\{map}\0");
        browser.send(self.addr, [b"1\xff0.0.0.0:0\0", filter.as_bytes()].concat())?;
        let mut listed = 0;
        while listed < games as usize {
            let datagram = browser.receive().with_context(|| format!("{listed} were listed"))?;
            let list = datagram.strip_prefix(b"\xff\xff\xff\xfff\n").context("no list")?;
            listed += list.chunks(ADDRESS_BYTES).filter(|it| it != &[0; ADDRESS_BYTES]).count();
        }
        ensure!(listed == games as usize, "{listed} were listed");
        Ok(())
    }
}
