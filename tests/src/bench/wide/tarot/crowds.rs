//! Many people who come, watch, ask or go at once.

use anyhow::ensure;
use oudler_runtimes::proto::engine::ConnId;

use super::club::{Club, MOVES_IN_A_DEAL};
use crate::bench::Sample;

pub fn joins(tables: usize) -> anyhow::Result<Sample> {
    Ok(Club::seated(tables, "casual")?.sample(4 * tables))
}

pub fn drops(tables: usize, kind: &str) -> anyhow::Result<Sample> {
    let mut club = Club::seated(tables, kind)?;
    let people = club.people();
    club.reset();
    club.cut((0..4).flat_map(|seat| people.iter().copied().skip(seat).step_by(4)));
    ensure!(club.rig.engine.machine().players() == 0, "someone is still there");
    Ok(club.sample(people.len()))
}

pub fn lists(tables: usize, prefix: &str) -> anyhow::Result<Sample> {
    let mut club = Club::seated(tables, "solo")?;
    let (people, request) = (club.people(), format!("ASK_game_list {prefix}\n"));
    // The first time, the recorder's buffers grow.
    for _ in 0..2 {
        club.reset();
        club.say(people.iter().map(|&conn| (conn, &request)));
    }
    club.expect(&people, " t1:solo:4/4 t10:solo:4/4 ")?;
    Ok(club.sample(people.len()))
}

pub fn watching(count: usize) -> anyhow::Result<Sample> {
    let (mut club, watchers) = watched(count)?;
    club.reset();
    (0..MOVES_IN_A_DEAL).try_for_each(|_| club.play_round())?;
    club.expect(&watchers, "INFO_cards_on_board")?;
    Ok(club.sample(MOVES_IN_A_DEAL * count))
}

pub fn late_watchers(count: usize) -> anyhow::Result<Sample> {
    let mut club = long_game()?;
    club.reset();
    let watchers = club.arrive((0..count).map(|_| "watch t0".into()));
    club.expect(&watchers, "INFO_sheet 60 ")?;
    Ok(club.sample(count))
}

pub fn dropping_watchers(count: usize) -> anyhow::Result<Sample> {
    let (mut club, watchers) = watched(count)?;
    club.reset();
    club.cut(watchers);
    ensure!(club.rig.engine.machine().players() == 4, "a watcher is still there");
    Ok(club.sample(count))
}

/// They are all sent back to a lobby with a full list of tables.
pub fn dismissed_watchers(count: usize) -> anyhow::Result<Sample> {
    let mut club = Club::seated(200, "tarot")?;
    let watchers = club.arrive((0..count).map(|_| "watch t0".into()));
    club.reset();
    club.cut([club.tables[0][0]]);
    club.expect(&watchers, "ASK_game")?;
    Ok(club.sample(count))
}

fn watched(count: usize) -> anyhow::Result<(Club, Vec<ConnId>)> {
    let mut club = long_game()?;
    let watchers = club.arrive((0..count).map(|_| "watch t0".into()));
    Ok((club, watchers))
}

/// One table with a full score sheet, some tricks into a deal.
fn long_game() -> anyhow::Result<Club> {
    let mut club = Club::seated(1, "casual")?;
    while club.rig.engine.machine().stats().deals < 70 {
        club.play_round()?;
    }
    (0..MOVES_IN_A_DEAL / 2).try_for_each(|_| club.play_round())?;
    Ok(club)
}
