//! The feed's server with its game of tag, replicas of both versions, and their codec.

#![no_main]

use std::time::Duration;

use arbitrary::Arbitrary;
use oudler_fuzz::{Edit, Fault, Rig, Text, encoded};
use oudler_proto::engine::{Endpoint, Seed, Service, Time};
use oudler_proto::feed::demo::{self, Tag, TagConfig};
use oudler_proto::feed::wire::{ToClient, ToServer, Version};
use oudler_proto::feed::*;

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b"", b"\0", b"\x01", b"\x02", b"\x01\0\0\0", b"\x02\x01\0\0\0", b"\x02\x04\0\0\0\xf0", b"\xf1",
    b"\x01\x0a", b"\x01\x0b", b"\x01\x10", b"\x01\x11", b"\x01\x12", b"\x01\x13", b"\x01\x14",
    b"\x01\x15", b"\x01\x16", b"\x01\x17", b"\x01\x18", b"\x01\x19", b"\x01\x80", b"\x01\x82",
    b"\0\0\0\0", b"\0\0\x80\x3f", b"\0\0\xc0\x7f", b"\0\0\x80\x7f", b"\xff\xff\x7f\x7f",
    b"\xff\xff\xff\xff\x0f", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

#[derive(Arbitrary, Debug)]
enum Step {
    Wait(u8),
    Fault(Fault),
    /// A replica acts on one of the entities that it has.
    Client(u8, u8, Request),
    /// The application acts on one of the entities, and one of the clients.
    Server(u8, u8, Change),
    /// A replica starts afresh, with these credentials.
    Rejoin(u8, Text),
    /// The world is saved, and read back with this damage.
    Save(Edit),
}

#[derive(Arbitrary, Debug)]
enum Request {
    Steer([f32; 3], u8),
    Stroll([i8; 2]),
    Say(Text),
    Tag,
    Cloak,
    Rest(bool),
    Claim,
    Release,
    Leave,
}

#[derive(Arbitrary, Debug)]
enum Change {
    Spawn([f32; 3]),
    Put([f32; 3]),
    Room(bool),
    Around([f32; 3], f32),
    Follow(f32),
    Hide(bool),
    Beacon(bool),
    Budget(Option<u16>),
    Kick,
}

libfuzzer_sys::fuzz_target!(|input: (Option<u8>, Vec<Step>)| run(input.0, input.1));

fn run(view_radius: Option<u8>, steps: Vec<Step>) {
    let mut rig = Rig::new(WORDS, check_codec);
    let server = ServerConfig { tick: Duration::from_millis(200), ..ServerConfig::default() };
    let view_radius = view_radius.map(f32::from);
    let config = TagConfig { wanderers: 3, view_radius, server, ..TagConfig::default() };
    let server = rig.add([192, 0, 2, 1], Tag::server(config, Seed::from_number(1)).unwrap());
    let addr = rig.world.listen(server, PORT, Service::MAIN, FRAMING);
    let replica = |number: usize, credentials| {
        let version = if number == 0 { Version::One } else { Version::Two };
        let plain = ReplicaConfig::new(Endpoint::tcp(addr, FRAMING));
        Replica::new(ReplicaConfig { version, credentials, max_entities: 64, ..plain })
    };
    let replicas = [0, 1, 2].map(|number| rig.add([10, 0, 0, 1], replica(number, Vec::new())));

    for step in steps {
        match step {
            Step::Wait(span) => rig.wait(span),
            Step::Fault(fault) => rig.inject(fault),
            Step::Client(number, entity, request) => {
                let host = replicas[usize::from(number) % replicas.len()];
                rig.world.with(host, |it, now, _| ask(&mut it.machine, now, entity, request));
            }
            Step::Server(entity, client, change) => {
                rig.world
                    .with(server, |it, _, _| act(it.machine.world_mut(), entity, client, change));
            }
            Step::Save(damage) => {
                rig.world.with(server, |it, _, _| check_saving(it.machine.world_mut(), &damage));
            }
            Step::Rejoin(number, name) => {
                let number = usize::from(number) % replicas.len();
                rig.restart(replicas[number], replica(number, name.spell(WORDS)));
            }
        }
        rig.wait(24);
        for host in replicas {
            // A frame is drawn, whatever the server has said.
            rig.world.machine(host).machine.poses(rig.world.clock(host)).for_each(drop);
        }
    }
    for entity in rig.world.machine(server).machine.world().entities() {
        assert!(entity.pose().position.iter().all(|it| it.abs() <= 1e6), "{entity:?}");
    }
}

fn ask(replica: &mut Replica, now: Time, entity: u8, request: Request) -> Option<()> {
    let other = nth(replica.entities(), entity)?.id();
    let own = replica.entities().find(|it| it.is_owned() && it.is(&demo::AVATAR));
    let own = own.map_or(other, Remote::id);
    match request {
        Request::Steer(by, rotation) => replica.steer(own, by, rotation),
        Request::Stroll([x, y]) => replica.steer(own, [x, y, 0].map(|it| f32::from(it) / 16.0), 0),
        Request::Say(text) => {
            replica.call(own, demo::SAY, &*String::from_utf8_lossy(&text.spell(WORDS)))
        }
        Request::Tag => {
            replica.aim(now);
            replica.call(own, demo::TAG, &other)
        }
        Request::Cloak => replica.call(own, demo::CLOAK, &()),
        Request::Rest(resting) => replica.send(demo::REST, &resting),
        Request::Claim => replica.claim(other),
        Request::Release => replica.release(other),
        Request::Leave => {
            replica.leave();
            Ok(())
        }
    }
    .ok()
}

fn act(world: &mut World, entity: u8, client: u8, change: Change) -> Option<()> {
    let (entity, client) = (nth(world.entities(), entity)?.id(), nth(world.clients(), client)?);
    match change {
        Change::Spawn(position) => world.spawn(&demo::WANDERER, Pose::at(position)).map(drop),
        Change::Put(position) => world.set_pose(entity, Pose::at(position)),
        Change::Room(other) => world.set_room(entity, Room(other.into())),
        Change::Around(position, radius) => {
            world.set_view(client, View::Around { room: Room(0), position, radius })
        }
        Change::Follow(radius) => world.set_view(client, View::Following { entity, radius }),
        Change::Hide(hidden) => world.set_hidden(entity, client, hidden),
        Change::Beacon(always) => world.set_always_visible(entity, always),
        Change::Budget(bytes) => world.set_budget(client, bytes.map(u32::from)),
        Change::Kick => {
            world.kick(client, "out");
            Ok(())
        }
    }
    .ok()
}

fn nth<T>(mut items: impl ExactSizeIterator<Item = T>, index: u8) -> Option<T> {
    items.nth(usize::from(index) % items.len().max(1))
}

/// The checksum is put right after the damage, or nothing would get past it.
fn check_saving(world: &mut World, damage: &Edit) {
    let restore = |bytes: &[u8]| {
        let mut server = Server::new((), ServerConfig::default(), Seed::from_number(1));
        server.world_mut().restore(bytes, &[&demo::AVATAR, &demo::WANDERER]).map(|()| server)
    };
    let snapshot = world.save(1000);
    world.stored(&snapshot);
    restore(snapshot.bytes()).expect("a world reads what it saved");

    let mut bytes = damage.apply(snapshot.bytes().split_last_chunk::<8>().unwrap().0, WORDS);
    bytes.extend(siphasher::sip::SipHasher13::new().hash(&bytes).to_le_bytes());
    let Ok(mut server) = restore(&bytes) else { return };
    let world = server.world_mut();
    let snapshot = world.save(1000);
    world.stored(&snapshot);
    _ = world.spawn(&demo::WANDERER, Pose::default());
}

/// What was read is written so that it reads the same. Bytes are compared, as NaN equals nothing.
fn check_codec(packet: &[u8]) {
    if let Ok(written) = ToServer::decode(packet).map(encoded) {
        assert_eq!(ToServer::decode(&written).map(encoded), Ok(written.clone()));
    }
    if let Ok(written) = ToClient::decode(packet).map(encoded) {
        assert_eq!(ToClient::decode(&written).map(encoded), Ok(written.clone()));
    }
}
