//! What hosts do to a registry.

use std::cell::Cell;

use anyhow::ensure;
use oudler_runtimes::proto::engine::{Seed, Stored};
use oudler_runtimes::proto::ogc::Game;
use rand::seq::SliceRandom;

use super::scene::{SECOND, Scene, named, registry, stranger, usual};
use crate::bench::{Sample, own_cpu};

/// Enough to go past the memory of removals.
const CHURN: usize = 300_000;
/// From each host. They all fall within the life of its token.
const BEATS: usize = 16;

pub fn announce(games: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::new(games)?;
    scene.announce(0..games, 30 * SECOND, named);
    scene.rig.run_for(SECOND);
    ensure!(scene.stats().games == games && scene.records() > games);
    Ok(scene.rig.sample(games as u64))
}

pub fn expire(games: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::filled(games, named)?;
    scene.records();
    // As after the machine has slept.
    scene.rig.now += 3600 * SECOND;
    scene.rig.run_for(SECOND);
    ensure!(scene.stats().expired == games as u64 && scene.records() > games);
    Ok(scene.rig.sample(games as u64))
}

pub fn save_again(games: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::filled(games, usual)?;
    scene.records();
    scene.disk.borrow_mut().fails = true;
    scene.announce(shuffled(0..games), 10 * SECOND, |host| Game { players: 2, ..usual(host) });
    ensure!(scene.stats().saving_fails && scene.records() == 0);
    scene.disk.borrow_mut().fails = false;
    scene.rig.reset();
    scene.rig.run_for(3 * SECOND);
    ensure!(!scene.stats().saving_fails && scene.records() > games);
    Ok(scene.rig.sample(games as u64))
}

pub fn beat(games: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::new(2 * games)?;
    let proven = shuffled((0..2 * games).step_by(2));
    scene.announce(proven.clone(), 30 * SECOND, usual);
    scene.rig.run_for(SECOND);
    scene.rig.reset();
    scene.records();
    (0..BEATS).for_each(|_| scene.announce(proven.clone(), 30 * SECOND, usual));
    let stats = scene.stats();
    ensure!((stats.games, stats.changes) == (games, games as u64));
    let records = scene.records() as f64 / (BEATS * games) as f64;
    Ok(scene.rig.sample((BEATS * games) as u64).noting(format!("{records:.3} records each")))
}

/// Plain hosts do it all, as a forger would.
pub fn churn(games: usize) -> anyhow::Result<Sample> {
    let mut scene = Scene::filled(games, usual)?;
    let (plain, names) = (shuffled((1..games).step_by(2)), Cell::new(0));
    let rounds = CHURN / games;
    let span = 60 * SECOND / rounds as u32;
    for round in 0..rounds {
        for _ in 0..2 {
            scene.announce(plain.clone(), span / 2, |_| named(names.replace(names.get() + 1)));
        }
        // No faster than an address may list new games.
        if round % rounds.div_ceil(60) == 0 && round + 1 < rounds {
            let quits = plain.clone().map(|host| (stranger(host), b"QUIT:".to_vec()));
            scene.send(quits, SECOND / 1000);
        }
    }
    ensure!(scene.stats().games == games && scene.stats().refused == 0);
    Ok(scene.rig.sample(names.get() as u64))
}

/// That is before the loop starts, so it is no turn.
pub fn restore(games: usize) -> anyhow::Result<Sample> {
    let mut stored = Stored::default();
    Scene::filled(games, named)?.disk.borrow().saves.iter().for_each(|save| stored.apply(save));
    let mut restored = None;
    let cpu = own_cpu(|| registry(games, &stored).map(|it| restored = Some(it)))?;
    ensure!(restored.is_some_and(|registry| registry.stats().games == games));
    Ok(Sample::new(cpu, games as u64))
}

fn shuffled(hosts: impl Iterator<Item = usize>) -> std::vec::IntoIter<usize> {
    let mut hosts: Vec<_> = hosts.collect();
    hosts.shuffle(&mut Seed::from_number(1).random());
    hosts.into_iter()
}
