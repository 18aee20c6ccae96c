//! A server whose first client is a replica, which checks it. The others only take their bytes.

use std::time::Duration;

use anyhow::{Context, ensure};
use oudler_runtimes::proto::engine::{ConnId, Encode, Endpoint, Engine, Service, Wire};
use oudler_runtimes::proto::feed::wire::{ToServer, Version};
use oudler_runtimes::proto::feed::{
    ClientId, Entity, FRAMING, Game, Replica, ReplicaConfig, ReplicaEvent, Server,
};

use crate::LOOPBACK;
use crate::bench::Rig;

/// As much as a runtime reads from a socket at once.
const READ_BYTES: usize = 64 << 10;
/// The wire is grown beforehand, up to this in all, as that is no work of the machine's.
const WIRE_BYTES: usize = 256 << 20;

pub struct Stage<G: Game> {
    pub rig: Rig<Server<G>>,
    pub conns: Vec<ConnId>,
    pub watcher: Rig<Replica>,
    dialled: ConnId,
    /// How many RPCs the replica has had.
    pub calls: usize,
}

impl<G: Game> Stage<G> {
    /// Its meter starts once the world is there.
    pub fn new(server: Server<G>, version: Version) -> Self {
        let config =
            ReplicaConfig { version, ..ReplicaConfig::new(Endpoint::tcp(LOOPBACK, FRAMING)) };
        let (mut rig, mut watcher) =
            (Rig::new(Engine::new(server)), Rig::new(Engine::new(Replica::new(config))));
        rig.turn(|_, _| {});
        rig.reset();
        watcher.turn(|_, _| {});
        let dialled = watcher.wire.dialled[0].0;
        watcher.turn(|replica, now| replica.connected(now, dialled));
        Stage { rig, conns: Vec::new(), watcher, dialled, calls: 0 }
    }

    pub fn replica(&self) -> &Replica {
        self.watcher.engine.machine()
    }

    /// All connect, and then all join at once.
    pub fn join(&mut self, clients: usize) -> anyhow::Result<()> {
        let world_bytes = self.rig.engine.machine().stats().entities * 32;
        let room = vec![0; world_bytes.min(WIRE_BYTES / clients.max(1))];
        for _ in 0..clients {
            let conn = self.rig.engine.accept(self.rig.now, Service::MAIN, LOOPBACK, FRAMING);
            let conn = conn.ok().context("no room for a client")?;
            self.rig.wire.write(conn, &room).ok().context("a broken wire")?;
            self.conns.push(conn);
        }
        self.rig.wire.clear();
        let hello = self.watcher.wire.written(self.dialled).to_vec();
        if clients > 0 {
            self.watcher.wire.clear();
        }
        for conns in self.conns.clone().chunks(1024) {
            self.rig.each(conns, |engine, now, &conn| engine.receive(now, conn, &hello));
            self.relay();
        }
        self.tick();
        ensure!(self.rig.engine.machine().stats().clients == clients, "some were refused");
        Ok(())
    }

    pub fn leave(&mut self) -> anyhow::Result<()> {
        let leave = framed(ToServer::Leave);
        self.rig.each(self.conns.drain(..), |engine, now, conn| engine.receive(now, conn, &leave));
        ensure!(self.rig.engine.machine().world().clients().len() == 0, "clients stay");
        Ok(())
    }

    pub fn tick(&mut self) {
        self.rig.run_for(Duration::from_millis(50));
        self.relay();
    }

    /// Checks the replica's poses, and that it has what it `must`, given its own entity.
    pub fn agree(
        &self,
        must: impl Fn(Option<&Entity>, &Entity) -> Option<bool>,
    ) -> anyhow::Result<()> {
        let (server, replica) = (self.rig.engine.machine(), self.replica());
        let (world, mut held) = (server.world(), 0);
        let own = world.owned_by(ClientId(1)).find_map(|id| world.entity(id));
        for entity in world.entities() {
            let remote = replica.entity(entity.id());
            held += usize::from(remote.is_some());
            let agrees = must(own, entity).is_none_or(|must| must == remote.is_some())
                && remote.is_none_or(|it| it.pose().distance(entity.pose()) < 1.0 / 64.0);
            ensure!(agrees, "the replica has {remote:?} for {entity:?}");
        }
        ensure!(held == replica.entities().len(), "the replica keeps what is gone");
        ensure!(server.stats().clients == self.conns.len(), "clients were put out");
        Ok(())
    }

    /// Passes bytes between the server and the replica, and drops the others'.
    fn relay(&mut self) {
        let Some(&accepted) = self.conns.first() else { return };
        self.watcher.now = self.rig.now;
        for bytes in self.rig.wire.written(accepted).chunks(READ_BYTES) {
            self.watcher.turn(|replica, now| {
                replica.receive(now, self.dialled, bytes);
                let events = std::iter::from_fn(|| replica.next_event());
                self.calls += events.filter(|it| matches!(it, ReplicaEvent::Called(..))).count();
            });
        }
        self.rig.wire.clear();
        let answers = self.watcher.wire.take(self.dialled);
        self.rig.turn(|engine, now| engine.receive(now, accepted, &answers));
    }
}

pub fn framed(packet: ToServer<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    packet.encode(&mut bytes);
    [&(bytes.len() as u16).to_le_bytes(), &bytes[..]].concat()
}
