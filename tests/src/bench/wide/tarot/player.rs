//! The client's side: following a table, with its picture and the seat's knowledge.

use anyhow::{Context, ensure};
use oudler_runtimes::proto::engine::{Endpoint, Engine, Seed};
use oudler_runtimes::proto::tarot::{FRAMING, Player, PlayerConfig};

use super::club::Club;
use crate::LOOPBACK;
use crate::bench::{Rig, Sample};

pub fn lines(deals: usize) -> anyhow::Result<Sample> {
    let mut club = Club::seated(1, "casual")?;
    let (seat, mut reads) = (club.tables[0][1], Vec::new());
    while club.rig.engine.machine().stats().deals <= deals as u64 {
        reads.push(club.rig.wire.written(seat).to_vec());
        club.play_round()?;
    }

    let config = PlayerConfig::new(Endpoint::tcp(LOOPBACK, FRAMING), "p1".parse()?);
    let mut rig = Rig::new(Engine::new(Player::new(config, Seed::from_number(1))));
    rig.turn(|_, _| {});
    let &(conn, _) = rig.wire.dialled.first().context("it did not dial")?;
    rig.turn(|engine, now| engine.connected(now, conn));
    rig.each(&reads, |engine, now, read| engine.receive(now, conn, read));

    let player = rig.engine.machine();
    ensure!(player.knowledge().is_some(), "it lost track of the deal");
    ensure!(player.deals_played() as usize > deals * 9 / 10, "it missed deals");
    let lines = reads.iter().flatten().filter(|&&byte| byte == b'\n').count();
    Ok(rig.sample(lines as u64))
}
