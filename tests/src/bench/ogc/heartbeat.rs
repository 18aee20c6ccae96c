//! Heartbeats from 4,000 hosts that prove their addresses.

use std::net::SocketAddr;
use std::time::Instant;

use oudler_runtimes::Runtime;

use super::clients::{Client, announce_all};
use super::{GAMES, bare, game, serve_strangers};
use crate::bench::peers::dpmaster::{self, Dpmaster};
use crate::bench::peers::xash3d::{self, Xash3d};
use crate::bench::{Options, Row, Sample, Tally, Target, server_cpu};

const PASSES: u32 = 4;
const HEARTBEATS: u64 = (PASSES * GAMES) as u64;
const ACKNOWLEDGEMENT_BYTES: usize = 23;

pub fn run(options: &Options) {
    let rows = [(64, "heartbeats, 64 at a time"), (1, "heartbeats, one at a time")];
    for (together, work) in rows {
        let row = Row::new(format!("ogc {work}: one, proven, of 4,000 hosts"));
        let row = dpmaster::contend(row, options, move |dpmaster| theirs(dpmaster, together));
        xash3d::contend(row, options, move |xash3d| xash3d_master(xash3d, together))
            .with("recvfrom, sendto loop", move || bare(None, together))
            .with_bare_loops(move |runtime| bare(Some(runtime), together))
            .with_each_runtime(move |runtime| ours(runtime, together))
            .aiming(Target::new(work, 0.5, &["dpmaster", "xash3d-master"]))
            .print(options);
    }
}

fn theirs(dpmaster: &Dpmaster, together: usize) -> anyhow::Result<Sample> {
    let (hosts, mut tally) = (Client::many(0..GAMES)?, Tally::default());
    let pass = |tally: &mut Tally| {
        hosts.chunks(together).try_for_each(|hosts| dpmaster.heartbeats(hosts, tally))
    };
    pass(&mut Tally::default())?;
    let cpu = dpmaster.process.cpu(|| (0..PASSES).try_for_each(|_| pass(&mut tally)))?;
    dpmaster.list(&hosts[0], GAMES)?;
    Ok(tally.sample(cpu, HEARTBEATS).held(dpmaster.process.memory()?))
}

fn xash3d_master(xash3d: &Xash3d, together: usize) -> anyhow::Result<Sample> {
    let (hosts, mut tally) = (Client::many(0..GAMES)?, Tally::default());
    let pass = |map, tally: &mut Tally| {
        hosts.chunks(together).try_for_each(|hosts| xash3d.heartbeats(hosts, map, tally))
    };
    pass("before", &mut Tally::default())?;
    let cpu = xash3d.process.cpu(|| (0..PASSES).try_for_each(|_| pass("after", &mut tally)))?;
    xash3d.check(&hosts[0], "after", GAMES)?;
    Ok(tally.sample(cpu, HEARTBEATS).held(xash3d.process.memory()?))
}

fn bare(runtime: Option<Runtime>, together: usize) -> anyhow::Result<Sample> {
    let hosts = Client::many(0..GAMES)?;
    bare::echo(runtime, ACKNOWLEDGEMENT_BYTES, |server| {
        let mut load = Load::new(&hosts, server, together);
        let receive = |host: &Client| Ok(host.receive()?.len());
        let cpu = server_cpu(|| (0..PASSES).try_for_each(|_| load.pass(receive)))?;
        Ok(load.tally.sample(cpu, HEARTBEATS))
    })
}

fn ours(runtime: Runtime, together: usize) -> anyhow::Result<Sample> {
    let (mut hosts, served) = (Client::many(0..GAMES)?, serve_strangers(runtime)?);
    announce_all(&mut hosts, served.ogc)?;
    let mut load = Load::new(&hosts, served.ogc, together);
    let cpu = served.cpu(|| {
        // No host's heartbeats come so fast that two would share a write to the store.
        (0..PASSES).try_for_each(|_| load.pass(Client::acknowledgement).map(|()| served.let_save()))
    })?;
    Ok(load.tally.sample(cpu, HEARTBEATS).held(served.process.memory()?))
}

struct Load<'a> {
    beats: Vec<(&'a Client, Vec<u8>)>,
    server: SocketAddr,
    together: usize,
    tally: Tally,
}

impl<'a> Load<'a> {
    fn new(hosts: &'a [Client], server: SocketAddr, together: usize) -> Self {
        let beat = |(number, host): (u32, &Client)| host.announcement(number, &game(number, 1));
        let beats = hosts.iter().zip((0..).zip(hosts).map(beat)).collect();
        Load { beats, server, together, tally: Tally::default() }
    }

    /// A heartbeat from each host.
    fn pass(&mut self, receive: impl Fn(&Client) -> anyhow::Result<usize>) -> anyhow::Result<()> {
        for beats in self.beats.chunks(self.together) {
            let asked = Instant::now();
            beats.iter().try_for_each(|(host, heartbeat)| host.send(self.server, heartbeat))?;
            for (host, _) in beats {
                self.tally.answered(asked, receive(host)?);
            }
        }
        Ok(())
    }
}
