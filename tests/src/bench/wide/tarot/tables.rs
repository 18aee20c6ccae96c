//! Many tables that play, talk, run out of time, and come back after a restart.

use anyhow::ensure;
use oudler_runtimes::proto::engine::{Restore, Time};
use oudler_runtimes::proto::tarot::ServerConfig;

use super::club::{Club, WALL, server};
use crate::bench::{Sample, own_cpu};

/// Long enough for two saves of each table.
const FEWEST_ROUNDS: usize = 8;

pub fn moves(tables: usize, kind: &str) -> anyhow::Result<Sample> {
    let mut club = Club::under_way(tables, kind)?;
    club.reset();
    let before = club.rig.engine.machine().stats();
    (0..FEWEST_ROUNDS.max(32_000 / tables)).try_for_each(|_| club.play_round())?;
    let after = club.rig.engine.machine().stats();
    ensure!(after.deals > before.deals, "no deal ended");
    Ok(club.sample((after.moves - before.moves) as usize))
}

pub fn chat(tables: usize) -> anyhow::Result<Sample> {
    let mut club = Club::seated(tables, "casual")?;
    let people = club.people();
    club.reset();
    club.say(people.iter().map(|&conn| (conn, "SAY_chat bien joué, et à qui la donne ?\n")));
    club.expect(&people, "INFO_chat 4")?;
    Ok(club.sample(people.len()))
}

pub fn clocks(tables: usize) -> anyhow::Result<Sample> {
    let mut club = Club::seated(tables, "casual")?;
    club.reset();
    // Through the bids, the discard and the first cards.
    club.rig.run_for(ServerConfig::default().turn_clock.unwrap_or_default() * 7);
    club.expect(&club.people(), "INFO_timeout")?;
    Ok(club.sample(club.rig.engine.machine().stats().timeouts as usize))
}

pub fn absences(tables: usize) -> anyhow::Result<Sample> {
    let mut club = Club::seated(tables, "casual")?;
    club.cut(club.people());
    club.reset();
    club.rig.run_for(ServerConfig::default().absence);
    let sample = club.sample(tables);
    ensure!(club.rig.engine.machine().stats().waiting == tables, "some tables do not wait");
    Ok(sample)
}

/// A restore comes before the first turn, and so has no longest one.
pub fn restore(tables: usize) -> anyhow::Result<Sample> {
    let mut club = Club::under_way(tables, "solo")?;
    club.reset();
    let mut server = server();
    let cpu = own_cpu(|| Ok(server.restore(Time::ZERO, WALL, &club.disk.borrow().stored)?))?;
    ensure!(server.stats().waiting == tables, "{} tables came back", server.stats().waiting);
    Ok(Sample::new(cpu, tables as u64))
}
