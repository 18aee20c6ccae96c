//! A light client, which follows every move so that it can be checked against the world.

use std::collections::HashMap;

use anyhow::{Context, bail, ensure};
use oudler_runtimes::proto::engine::{Encode, Framing};
use oudler_runtimes::proto::feed::wire::{Placement, Records, Scale, ToClient, ToServer, Version};
use oudler_runtimes::proto::feed::{ClientId, EntityId, FRAMING, World};

use super::swarm::Work;

/// The server's default.
const SCALE: Scale = Scale(64);

pub struct Mirror {
    work: Work,
    framing: Framing,
    unread: Vec<u8>,
    client: Option<ClientId>,
    slots: HashMap<EntityId, usize>,
    placements: Vec<Placement>,
    /// What it has to say.
    pub answers: Vec<u8>,
    pub loaded: bool,
    pub done: bool,
    pub updates: u64,
    /// Names the last tick that it has had.
    pub tick: u64,
    /// Since it loaded, framing included.
    pub bytes: u64,
}

impl Mirror {
    pub fn new(work: Work, framing: Framing) -> Mirror {
        let (unread, client, slots, placements, answers, loaded, done) = Default::default();
        let (updates, tick, bytes) = (0, 0, 0);
        let mut mirror = Mirror {
            work,
            framing,
            unread,
            client,
            slots,
            placements,
            answers,
            loaded,
            done,
            updates,
            tick,
            bytes,
        };
        mirror.say(ToServer::Handshake { version: work.version as i32 });
        if work.version == Version::Two {
            mirror.say(ToServer::Join { token: None, credentials: &[] });
        }
        mirror
    }

    pub fn receive(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        let mut unread = std::mem::take(&mut self.unread);
        unread.extend_from_slice(bytes);
        let mut rest = &unread[..];
        while let Some((header, len)) = self.header(rest)
            && let Some(packet) = rest.get(header..header + len)
        {
            self.bytes += if self.loaded { (header + len) as u64 } else { 0 };
            self.apply(ToClient::decode(packet)?)?;
            rest = &rest[header + len..];
        }
        unread.drain(..unread.len() - rest.len());
        self.unread = unread;
        Ok(())
    }

    /// Checks that it holds all that is in its view and nothing far outside, each in its place.
    pub fn check(&self, world: &World) -> anyhow::Result<()> {
        ensure!(self.done && self.updates > 0, "a client missed the run");
        let centre = self
            .client
            .and_then(|client| world.entities().nth(client.0 as usize % self.work.entities));
        let sphere = centre.map(|centre| centre.pose()).zip(self.work.radius);
        let mut held = 0;
        for entity in world.entities() {
            let reach =
                sphere.map_or(0.0, |(centre, radius)| centre.distance(entity.pose()) / radius);
            let slot = if reach < 1.101 { self.slots.get(&entity.id()) } else { None };
            held += usize::from(slot.is_some());
            let placed = |&slot: &usize| self.placements[slot] == SCALE.place(entity.pose());
            ensure!(slot.map_or(reach > 0.999, placed), "a client is wrong about {entity:?}");
        }
        ensure!(held == self.slots.len(), "a client sees too much");
        Ok(())
    }

    pub fn visible(&self) -> usize {
        self.slots.len()
    }

    fn apply(&mut self, packet: ToClient<'_>) -> anyhow::Result<()> {
        match packet {
            ToClient::Welcome { client, .. } => self.client = Some(client),
            ToClient::Enter { entity, slot, placement, .. } => {
                self.seat(entity, slot as usize, placement)
            }
            ToClient::Spawn { entity, pose, .. } => {
                self.seat(entity, entity.0 as usize, SCALE.place(pose));
                self.loaded = self.slots.len() == self.work.entities;
            }
            ToClient::Destroy { entity } => {
                _ = self.slots.remove(&entity).context("no such entity")?
            }
            ToClient::Moves { time, records } => {
                self.tick = time;
                for record in Records::new(records) {
                    let record = record?;
                    let placement = &mut self.placements[record.slot as usize];
                    *placement = record.apply(*placement);
                    self.updates += 1;
                }
            }
            ToClient::Move { entity, pose } => {
                self.placements[entity.0 as usize] = SCALE.place(pose);
                self.updates += 1;
                self.tick = self.updates / self.work.entities as u64;
            }
            ToClient::Ping { timestamp } => self.say(ToServer::Pong { timestamp }),
            ToClient::Loaded => self.loaded = true,
            ToClient::Rpc { .. } => self.done = true,
            ToClient::HandshakeAnswer { accepted: true, .. } => {}
            _ => bail!("a client got {packet:?}"),
        }
        Ok(())
    }

    fn seat(&mut self, entity: EntityId, slot: usize, placement: Placement) {
        self.slots.insert(entity, slot);
        self.placements.resize(self.placements.len().max(slot + 1), placement);
        self.placements[slot] = placement;
    }

    /// The lengths of a frame's header and packet.
    fn header(&self, bytes: &[u8]) -> Option<(usize, usize)> {
        match (self.framing, bytes) {
            (FRAMING, &[low, high, ..]) => Some((2, u16::from_le_bytes([low, high]).into())),
            (_, &[_, 126, high, low, ..]) => Some((4, u16::from_be_bytes([high, low]).into())),
            (_, &[_, len @ ..126, ..]) => Some((2, len.into())),
            _ => None,
        }
    }

    fn say(&mut self, packet: ToServer<'_>) {
        let mut bytes = Vec::new();
        packet.encode(&mut bytes);
        let len = bytes.len() as u8;
        // A WebSocket's binary frame, with a mask of zeros.
        let header: &[u8] =
            if self.framing == FRAMING { &[len, 0] } else { &[0x82, 0x80 | len, 0, 0, 0, 0] };
        self.answers.extend(header.iter().chain(&bytes));
    }
}

/// What a run looked like to its clients.
pub fn summary(mirrors: &[Mirror]) -> String {
    let total = |each: fn(&Mirror) -> u64| mirrors.iter().map(each).sum::<u64>() as f64;
    let visible = total(|mirror| mirror.visible() as u64) / mirrors.len() as f64;
    let bytes = total(|mirror| mirror.bytes) / total(|mirror| mirror.updates);
    format!("{bytes:.2} bytes an update, {visible:.0} visible")
}
