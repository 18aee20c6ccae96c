//! The feed's world in bevy_replicon, with no sockets. docs/peers.md has the arguments and the
//! report.

mod game;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use bevy::prelude::*;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use cpu_time::ProcessTime;

use self::game::Pose;

const WARM_TICKS: u32 = 40;
const TICKS: u32 = 100;
/// What its UDP backends allow.
const MESSAGE_BYTES: usize = 1200;

fn main() -> anyhow::Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    // It keeps a view for each client whether or not the game hides anything.
    let [clients, entities, one_in, _views] = &args[..] else {
        bail!("usage: oudler-peer-replicon CLIENTS ENTITIES ONE_IN VIEWS");
    };
    let mut run = Run::new(clients.parse()?, entities.parse()?, one_in.parse()?);
    (0..WARM_TICKS).try_for_each(|_| run.tick())?;
    (run.cpu, run.bytes) = Default::default();
    (0..TICKS).try_for_each(|_| run.tick())?;
    println!("cpu {}\noperations {TICKS}\nbytes {}", run.cpu.as_nanos(), run.bytes);
    println!("note no sockets");
    Ok(())
}

/// One real client stands for all, since a hundred would push the server out of the caches. The
/// others must be sent the same bytes, and each gives the server the same acknowledgements.
struct Run {
    server: App,
    client: App,
    connections: Vec<Entity>,
    cpu: Duration,
    bytes: usize,
}

impl Run {
    fn new(clients: usize, entities: usize, one_in: usize) -> Run {
        let (mut server, client) = (game::server(entities, one_in), game::client());
        let connect =
            |_| server.world_mut().spawn(ConnectedClient { max_size: MESSAGE_BYTES }).id();
        let connections = (0..clients).map(connect).collect();
        Run { server, client, connections, cpu: Duration::ZERO, bytes: 0 }
    }

    fn tick(&mut self) -> anyhow::Result<()> {
        let mut said = self.client.world_mut().resource_mut::<ClientMessages>();
        let said: Vec<_> = said.drain_sent().collect();
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for &connection in &self.connections {
            for (channel, message) in &said {
                messages.insert_received(connection, *channel, message.clone());
            }
        }
        let start = ProcessTime::now();
        self.server.update();
        self.cpu += start.elapsed();
        self.deliver()?;
        self.check()
    }

    fn deliver(&mut self) -> anyhow::Result<()> {
        let mut sent = HashMap::<Entity, Vec<(usize, Bytes)>>::new();
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (connection, channel, message) in messages.drain_sent() {
            self.bytes += message.len();
            sent.entry(connection).or_default().push((channel, message));
        }
        let first = sent.get(self.connections.first().context("there is no client")?);
        let alike = self.connections.iter().all(|connection| sent.get(connection) == first);
        ensure!(alike, "the clients were sent different bytes");
        let mut messages = self.client.world_mut().resource_mut::<ClientMessages>();
        for (channel, message) in first.into_iter().flatten() {
            messages.insert_received(*channel, message.clone());
        }
        self.client.update();
        Ok(())
    }

    fn check(&mut self) -> anyhow::Result<()> {
        let (server, client) = (self.server.world_mut(), self.client.world());
        let copies = client.resource::<ServerEntityMap>().to_client();
        for (entity, pose) in server.query::<(Entity, &Pose)>().iter(server) {
            let copy = copies.get(&entity).and_then(|&copy| client.get::<Pose>(copy));
            ensure!(copy == Some(pose), "the client has {copy:?} for {pose:?}");
        }
        Ok(())
    }
}
