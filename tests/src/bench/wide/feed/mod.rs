//! The feed's server and its replica, each alone.

mod field;
mod stage;

use std::time::Duration;

use anyhow::ensure;
use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::feed::demo::{Tag, TagConfig};
use oudler_runtimes::proto::feed::wire::{ToServer, Version};
use oudler_runtimes::proto::feed::{ClientId, ServerEvent};

use self::field::{Act, Field, MOTE, RING, Sight};
use self::stage::{Stage, framed};
use super::at_three_sizes;
use crate::bench::{Options, Sample};

const TICKS: usize = 10;

type Shape = fn(usize) -> anyhow::Result<Sample>;

pub fn run(options: &Options) {
    let shapes: [(&str, (usize, &str), Shape); _] = [
        ("a move", (20_000, "entities"), |size| each_entity(size, Act::Walk)),
        ("a teleport", (10_000, "entities"), |size| each_entity(size, Act::Teleport)),
        ("a spawn and a destroy", (10_000, "entities"), |size| each_entity(size, Act::Replace)),
        ("a property set", (10_000, "entities"), |size| each_entity(size, Act::Paint)),
        ("a server's RPC", (10_000, "entities"), |size| each_entity(size, Act::Ring)),
        ("a spawn and a destroy that 100 see", (1000, "entities"), |it| shared(it, Act::Replace)),
        ("a property set that 100 see", (1000, "entities"), |size| shared(size, Act::Paint)),
        ("a server's RPC that 100 see", (1000, "entities"), |size| shared(size, Act::Ring)),
        ("a client's RPC", (1000, "clients"), clients_call),
        ("an update received in a crowd in one cell", (100, "clients"), crowd),
        ("a join among all at once", (1000, "clients"), mass_join),
        ("a leave among all at once", (1000, "clients"), mass_leave),
        ("an entity sent to each of 20 joiners", (20_000, "entities"), whole_world),
        ("a tick in which ten move", (50_000, "entities"), idle),
        ("an entity saved", (50_000, "entities"), snapshot),
        ("a wanderer's step in the demo", (10_000, "wanderers"), demo),
        ("a move in a replica", (10_000, "entities"), |size| replica(size, Version::Two)),
        ("a move in a version 1 replica", (2000, "entities"), |size| replica(size, Version::One)),
    ];
    shapes.into_iter().for_each(|(name, size, shape)| {
        at_three_sizes(options, &format!("feed, {name}"), size, shape)
    });
}

/// One client for each 100 entities, each with a view of about 200.
fn each_entity(entities: usize, act: Act) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(entities, Sight::Near, entities / 100)?;
    stage.play(act, entities, TICKS)?;
    Ok(stage.rig.sample((entities * TICKS) as u64))
}

fn shared(entities: usize, act: Act) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(entities, Sight::All, 100)?;
    stage.play(act, entities, TICKS)?;
    Ok(stage.rig.sample((entities * TICKS) as u64))
}

fn clients_call(clients: usize) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(clients * 20, Sight::Near, clients)?;
    let world = stage.rig.engine.machine().world();
    let avatars = (1..).filter_map(|client| world.owned_by(ClientId(client)).next());
    let call = |entity| framed(ToServer::Rpc { entity, rpc: RING.id(), data: &[] });
    let calls: Vec<_> = stage.conns.iter().copied().zip(avatars.map(call)).collect();
    for _ in 0..TICKS {
        stage.rig.each(&calls, |engine, now, (conn, call)| engine.receive(now, *conn, call));
        stage.tick();
    }
    let calls = (clients * TICKS) as u64;
    ensure!(stage.rig.engine.machine().stats().calls == calls, "calls were dropped");
    ensure!(stage.calls >= TICKS, "a client missed its own calls");
    Ok(stage.rig.sample(calls))
}

/// Each client has an entity and a view of its own, and all of them join, move and leave.
fn crowd(clients: usize) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(0, Sight::Near, 0)?;
    stage.join(clients)?;
    stage.play(Act::Walk, clients, TICKS)?;
    ensure!(stage.replica().entities().len() == clients, "the crowd has dispersed");
    stage.leave()?;
    Ok(stage.rig.sample((clients * clients * TICKS) as u64))
}

fn mass_join(clients: usize) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(clients * 20, Sight::Near, 0)?;
    stage.join(clients)?;
    stage.check()?;
    Ok(stage.rig.sample(clients as u64))
}

fn mass_leave(clients: usize) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(clients * 20, Sight::Near, clients)?;
    stage.leave()?;
    ensure!(stage.rig.engine.machine().stats().entities == clients * 20, "avatars stay");
    Ok(stage.rig.sample(clients as u64))
}

fn whole_world(entities: usize) -> anyhow::Result<Sample> {
    let mut stage = Field::stage(entities, Sight::All, 0)?;
    stage.join(20)?;
    stage.check()?;
    stage.leave()?;
    Ok(stage.rig.sample(20 * entities as u64))
}

fn idle(entities: usize) -> anyhow::Result<Sample> {
    // Until just before the first pings, which are for each client whatever it does.
    const TICKS: usize = 80;
    let mut stage = Field::stage(entities, Sight::Near, entities / 100)?;
    stage.play(Act::Walk, 10, TICKS)?;
    Ok(stage.rig.sample(TICKS as u64))
}

fn snapshot(entities: usize) -> anyhow::Result<Sample> {
    let (saved, inbox) = std::sync::mpsc::channel();
    let mut rig = Field::stage(entities, Sight::Near, 0)?.rig.answering(move |event| {
        let ServerEvent::Saved(snapshot) = event else { return None };
        saved.send(snapshot).ok().and(None)
    });
    rig.turn(|engine, now| engine.with(now, |it, _, _| it.world_mut().start_saving(0)));
    let (snapshot, mut restored) = (inbox.try_recv()?, Field::server(0, Sight::All));
    restored.world_mut().restore(snapshot.bytes(), &[&MOTE])?;
    ensure!(restored.stats().entities == entities, "the snapshot lacks entities");
    Ok(rig.sample(entities as u64).sent(snapshot.bytes().len() as u64))
}

/// Ten clients see it all, for long enough that the trails are full.
fn demo(wanderers: usize) -> anyhow::Result<Sample> {
    const TICKS: usize = 30;
    let config = TagConfig { wanderers, ..TagConfig::default() };
    let mut stage = Stage::new(Tag::server(config, Seed::from_number(1))?, Version::Two);
    stage.join(10)?;
    (0..TICKS).for_each(|_| stage.tick());
    stage.agree(|_, _| Some(true))?;
    Ok(stage.rig.sample((wanderers * TICKS) as u64))
}

/// It also draws three frames a tick.
fn replica(entities: usize, version: Version) -> anyhow::Result<Sample> {
    let mut stage = Stage::new(Field::server(entities, Sight::All), version);
    stage.join(1)?;
    stage.watcher.reset();
    for _ in 0..TICKS {
        stage.play(Act::Walk, entities, 1)?;
        for frame in 0..3 {
            stage.watcher.turn(|replica, now| {
                let poses = replica.machine().poses(now + Duration::from_millis(16 * frame));
                poses.for_each(|pose| _ = std::hint::black_box(pose));
            });
        }
    }
    Ok(stage.watcher.sample((entities * TICKS) as u64))
}
