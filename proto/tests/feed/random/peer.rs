//! A replica whose every packet is checked against the rights that it had when that was sent.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::engine::{ConnId, Endpoint, Engine, Service, Time};
use oudler_proto::feed::wire::{Records, ToClient, Version};
use oudler_proto::feed::{self, ClientId, EntityId, Replica, ReplicaConfig, ReplicaEvent, Server};
use oudler_proto::sim::Recorder;

use super::model::{Model, Rights};
use crate::support::{BOOM, POKE, SECRET};

pub const ADDR: SocketAddr =
    SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 9);

pub struct Peer {
    pub version: Version,
    pub replica: Engine<Replica>,
    pub stalled: bool,
    pub line: Option<Line>,
    wire: Recorder,
}

/// One connection.
pub struct Line {
    pub client: ClientId,
    pub accepted: ConnId,
    dialled: ConnId,
    unread: Vec<u8>,
    read: u64,
    /// Where each step's output ends in the stream, and the client's rights in that step.
    steps: VecDeque<(u64, Rights)>,
    slots: BTreeMap<u32, EntityId>,
    /// The server's own calls that it has yet to get, in order.
    pub booms: VecDeque<u32>,
}

type ServerEngine = Engine<Server<Model>>;

impl Peer {
    pub fn new(version: Version) -> Peer {
        let usual = ReplicaConfig::new(Endpoint::tcp(ADDR, feed::FRAMING));
        let config = ReplicaConfig { version, silence: Duration::MAX, ..usual };
        let replica = Engine::new(Replica::new(config));
        Peer { version, replica, stalled: false, line: None, wire: Recorder::default() }
    }

    /// Passes on what the replica has to say, unless it is stalled, and dials for it.
    pub fn speak(&mut self, now: Time, server: &mut ServerEngine) {
        let check = |event| assert!(!matches!(event, ReplicaEvent::Ended(_)), "{event:?}");
        self.wire.settle(now, &mut self.replica, check);
        if let Some((dialled, _)) = self.wire.dialled.pop() {
            self.replica.connected(now, dialled);
            self.wire.settle(now, &mut self.replica, check);
            let accepted = server.accept(now, Service::MAIN, ADDR, feed::FRAMING).unwrap();
            let joins = server.machine().stats().joins;
            server.receive(now, accepted, &self.wire.take(dialled));
            let is_new = server.machine().stats().joins > joins;
            let old = self.replica.machine().client().filter(|_| !is_new);
            let client = old.unwrap_or(server.machine().game().newest);
            let (unread, steps, slots, booms) = Default::default();
            self.line =
                Some(Line { client, accepted, dialled, unread, read: 0, steps, slots, booms });
        }
        if let Some(line) = self.line.as_ref().filter(|_| !self.stalled) {
            server.receive(now, line.accepted, &self.wire.take(line.dialled));
        }
    }

    pub fn listen(&mut self, now: Time, server: &mut ServerEngine, wire: &mut Recorder) {
        let Some(line) = &mut self.line else { return };
        let conn = line.accepted;
        let end = server.with(now, |_, _, out| out.bytes_taken(conn) + out.backlog(conn) as u64);
        let rights = server.machine().game().rights[&line.client].clone();
        line.steps.push_back((end, rights));
        let bytes = wire.take(conn);
        line.unread.extend(&bytes);
        while let Some(&prefix) = line.unread.first_chunk()
            && let Some(packet) = line.unread.get(2..2 + usize::from(u16::from_le_bytes(prefix)))
        {
            let packet = packet.to_vec();
            line.unread.drain(..2 + packet.len());
            line.read += 2 + packet.len() as u64;
            line.check(ToClient::decode(&packet).unwrap());
        }
        self.replica.receive(now, line.dialled, &bytes);
    }

    pub fn cut(&mut self, now: Time, server: &mut ServerEngine) {
        if let Some(line) = self.line.take_if(|_| self.replica.machine().is_connected()) {
            self.replica.broken(now, line.dialled);
            server.broken(now, line.accepted);
        }
    }
}

impl Line {
    fn check(&mut self, packet: ToClient<'_>) {
        while self.steps[0].0 < self.read {
            self.steps.pop_front();
        }
        let Rights { seen, owned } = &self.steps[0].1;
        let allowed = match packet {
            ToClient::Enter { entity, slot, .. } => {
                self.slots.insert(slot, entity);
                seen.contains(&entity)
            }
            ToClient::Moves { records, .. } => {
                Records::new(records).all(|it| seen.contains(&self.slots[&it.unwrap().slot]))
            }
            ToClient::Property { entity, property, .. } if property == SECRET.id() => {
                owned.contains(&entity)
            }
            ToClient::Rpc { entity, rpc, .. } if rpc == POKE.id() => owned.contains(&entity),
            ToClient::Rpc { entity, rpc, data } if rpc == BOOM.id() => {
                let number = postcard::from_bytes(data).ok();
                self.booms.pop_front() == number && seen.contains(&entity)
            }
            ToClient::Correction { entity, .. } | ToClient::Ownership { entity, owned: true } => {
                owned.contains(&entity)
            }
            ToClient::Spawn { entity, .. }
            | ToClient::Destroy { entity }
            | ToClient::Move { entity, .. }
            | ToClient::Ownership { entity, .. }
            | ToClient::Rpc { entity, .. }
            | ToClient::Property { entity, .. }
            | ToClient::Unset { entity, .. }
            | ToClient::Denied { entity } => seen.contains(&entity),
            _ => true,
        };
        assert!(allowed, "client {} got {packet:?}", self.client);
    }
}
