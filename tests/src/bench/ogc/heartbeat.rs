//! Heartbeats from 4,000 hosts that prove their addresses.

use std::net::SocketAddr;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Trust;

use super::clients::{Client, announce_all};
use super::{GAMES, bare, game, serve};
use crate::bench::peers::dpmaster::{self, Dpmaster};
use crate::bench::peers::xash3d::{self, Xash3d};
use crate::bench::{Options, Row, Sample, server_cpu};

const PASSES: u32 = 5;
const ACKNOWLEDGEMENT_BYTES: usize = 23;

pub fn run(options: &Options) -> anyhow::Result<()> {
    for (together, how) in [(64, "64 at a time"), (1, "one at a time")] {
        let row = Row::new(format!("ogc heartbeat: proven, of 4,000 hosts, {how}"));
        let row = dpmaster::contend(row, options, move |dpmaster| theirs(dpmaster, together));
        xash3d::contend(row, options, move |xash3d| xash3d_master(xash3d, together))
            .with("recvfrom, sendto loop", move || bare(together))
            .with_each_runtime(move |runtime| ours(runtime, together))
            .print(options)?;
    }
    Ok(())
}

fn theirs(dpmaster: &Dpmaster, together: usize) -> anyhow::Result<Sample> {
    let hosts = Client::many(0..GAMES)?;
    let pass = || hosts.chunks(together).try_for_each(|hosts| dpmaster.heartbeats(hosts));
    pass()?;
    let cpu = dpmaster.process.cpu(|| (0..PASSES).try_for_each(|_| pass()))?;
    dpmaster.list(&hosts[0], GAMES)?;
    Ok(Sample::new(cpu, (PASSES * GAMES).into()))
}

fn xash3d_master(xash3d: &Xash3d, together: usize) -> anyhow::Result<Sample> {
    let hosts = Client::many(0..GAMES)?;
    let pass = |map| hosts.chunks(together).try_for_each(|hosts| xash3d.heartbeats(hosts, map));
    pass("before")?;
    let cpu = xash3d.process.cpu(|| (0..PASSES).try_for_each(|_| pass("after")))?;
    xash3d.check(&hosts[0], "after", GAMES)?;
    Ok(Sample::new(cpu, (PASSES * GAMES).into()).held(xash3d.process.memory()?))
}

fn bare(together: usize) -> anyhow::Result<Sample> {
    let hosts = Client::many(0..GAMES)?;
    bare::echo(ACKNOWLEDGEMENT_BYTES, |server| {
        beat(&hosts, server, together, |host| host.receive().map(drop))
    })
}

fn ours(runtime: Runtime, together: usize) -> anyhow::Result<Sample> {
    let mut hosts = Client::many(0..GAMES)?;
    let (_registry, server) = serve(runtime, Trust::NONE);
    announce_all(&mut hosts, server)?;
    beat(&hosts, server, together, Client::acknowledgement)
}

fn beat(
    hosts: &[Client],
    server: SocketAddr,
    together: usize,
    receive: impl Fn(&Client) -> anyhow::Result<()>,
) -> anyhow::Result<Sample> {
    let heartbeat = |(number, host): (u32, &Client)| host.announcement(number, &game(number, 1));
    let beats: Vec<_> = hosts.iter().zip((0..).zip(hosts).map(heartbeat)).collect();
    let cpu = server_cpu(|| {
        (0..PASSES).flat_map(|_| beats.chunks(together)).try_for_each(|beats| {
            beats.iter().try_for_each(|(host, heartbeat)| host.send(server, heartbeat))?;
            beats.iter().try_for_each(|(host, _)| receive(host))
        })
    })?;
    Ok(Sample::new(cpu, (PASSES * GAMES).into()))
}
