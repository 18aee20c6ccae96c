//! A warm server and a warm replica allocate nothing, and no server makes a replica grow for ever.

use std::time::Duration;

use oudler_proto::engine::{ConnId, Encode, Endpoint, Engine, Machine, Seed, Service, Time};
use oudler_proto::feed::wire::{Placement, Scale, ToClient, Version};
use oudler_proto::feed::{
    self, ClientId, Ending, EntityId, Replica, ReplicaConfig, ReplicaEvent, Room, Server,
    ServerConfig, View, World,
};
use oudler_proto::sim::Recorder;

use crate::support::*;

fn turn<M: Machine>(engine: &mut Engine<M>, wire: &mut Recorder, now: Time) {
    wire.clear();
    wire.settle(now, engine, drop);
}

#[test]
fn nothing_allocates_once_warm() {
    let (mut now, peer) = (Time::ZERO, "127.0.0.1:9".parse().unwrap());
    let mut server = Engine::new(Server::new(Awake, Default::default(), Seed::from_number(1)));
    let mut wire = Recorder::default();
    let mut clients: Vec<_> = (0..6)
        .map(|index| {
            let usual = ReplicaConfig::new(Endpoint::tcp(peer, feed::FRAMING));
            let config = ReplicaConfig { version: VERSIONS[index % 2], ..usual };
            let (mut replica, mut wire) = (Engine::new(Replica::new(config)), Recorder::default());
            turn(&mut replica, &mut wire, now);
            let dialled = wire.dialled[0].0;
            replica.connected(now, dialled);
            turn(&mut replica, &mut wire, now);
            let accepted = server.accept(now, Service::MAIN, peer, feed::FRAMING).unwrap();
            server.receive(now, accepted, wire.written(dialled));
            wire.clear();
            (replica, wire, dialled, accepted)
        })
        .collect();
    let heroes = server.with(now, |server, _, _| {
        let world = server.world_mut();
        let heroes: Vec<_> =
            (0..300).map(|x| world.spawn(&HERO, at(x as f32 / 4.0)).unwrap()).collect();
        (0..6).for_each(|n| world.transfer(heroes[n], Some(ClientId(n as u64 + 1))).unwrap());
        for (client, &entity) in (3..).zip(&heroes[2..6]) {
            let view = View::Following { entity, radius: 200.0 };
            world.set_view(ClientId(client), view).unwrap();
        }
        (5..=6).for_each(|client| world.set_budget(ClientId(client), Some(8000)).unwrap());
        heroes
    });

    let mut round = |tick: u32| {
        now += Duration::from_millis(50);
        let by = [if tick % 40 < 20 { 0.5 } else { -0.5 }, 0.0, 0.0];
        server.with(now, |server, _, _| {
            let world = server.world_mut();
            heroes[6..].iter().for_each(|&id| world.update_pose(id, |it| it.moved(by)).unwrap());
            world.set(heroes[9], HEALTH, &(tick % 100)).and(world.broadcast(VOTE, &tick)).unwrap();
        });
        turn(&mut server, &mut wire, now);
        for ((replica, own_wire, dialled, accepted), &hero) in clients.iter_mut().zip(&heroes) {
            replica.receive(now, *dialled, wire.written(*accepted));
            replica.with(now, |replica, _, _| {
                replica.steer(hero, by, 0).and(replica.call(hero, WAVE, &tick)).unwrap();
                assert!(replica.poses(now).all(|(_, pose)| pose.position[0] < 100.0));
            });
            turn(replica, own_wire, now);
            server.receive(now, *accepted, own_wire.written(*dialled));
        }
    };
    // Until the replicas' memory of their steps is full.
    (0..4200).for_each(&mut round);
    let allocations = allocation_counter::measure(|| (4200..4500).for_each(&mut round));
    assert_eq!(allocations.count_total, 0);
    assert_eq!(server.machine().stats().calls, 6 * 2 * 4500);
}

#[test]
fn views_that_change_in_every_turn_do_not_pile_up() {
    let grown = growth_under(4000, |world, _, number| {
        let around = View::Around { room: Room(0), position: [0.0; 3], radius: 9.0 };
        let view = if number % 2 == 0 { View::Room(Room(0)) } else { around };
        world.set_view(ClientId(1), view).unwrap();
    });
    assert!(grown < 100_000, "{grown} bytes");
}

#[test]
fn properties_that_rpcs_have_sent_do_not_pile_up() {
    let grown = growth_under(5000, |world, rocks, number| {
        for rock in rocks {
            world.set(*rock, HEALTH, &number).and(world.call(*rock, BOOM, &0)).unwrap();
        }
    });
    assert!(grown < 100_000, "{grown} bytes");
}

#[test]
fn a_pose_history_stays_short_whatever_the_tick_and_however_many_moves_come() {
    for (version, tick) in [(Version::One, 0), (Version::Two, 50_000), (Version::Two, u64::MAX)] {
        let mut dupe = Dupe::new(version, tick);
        let grown = allocation_counter::measure(|| {
            for time in 1..=20_000 {
                dupe.now = Duration::from_micros(time).into();
                dupe.hear(match version {
                    Version::One => ToClient::Move { entity: ONLY, pose: at(time as f32) },
                    Version::Two => ToClient::Moves { time, records: &[8, 0, 0] },
                });
            }
        });
        assert!(grown.bytes_current < 4096, "{grown:?}");
        assert_eq!(dupe.replica.machine().entity(ONLY).unwrap().pose(), at(20_000.0));
    }
}

#[test]
fn a_replica_ends_when_its_properties_pass_their_limit() {
    let mut dupe = Dupe::new(Version::Two, 50_000);
    let value = |property| ToClient::Property { entity: ONLY, property, value: &[0; 10_000] };
    for _ in 0..20 {
        (0..9).for_each(|property| dupe.hear(value(property)));
        dupe.hear(ToClient::Unset { entity: ONLY, property: 0 });
        dupe.hear(ToClient::Destroy { entity: ONLY });
        dupe.hear(ENTER);
    }
    assert!(dupe.replica.machine().is_connected());
    (0..10).for_each(|property| dupe.hear(value(property)));
    let last = std::iter::from_fn(|| dupe.replica.next_event()).last();
    assert_eq!(last, Some(ReplicaEvent::Ended(Ending::TooLarge)));
}

/// The bytes by which a warm server with one client grows when every turn is filled with `work`.
fn growth_under(rocks: usize, work: impl Fn(&mut World, &[EntityId], u32)) -> i64 {
    let (now, mut wire) = (Time::ZERO, Recorder::default());
    let config = ServerConfig { view: View::Nothing, ..Default::default() };
    let mut server = Server::new((), config, Seed::from_number(1));
    let rocks: Vec<_> =
        (0..rocks).map(|_| server.world_mut().spawn(&ROCK, at(0.0)).unwrap()).collect();
    let mut server = Engine::new(server);
    let conn = server.accept(now, Service::MAIN, ([127, 0, 0, 1], 9).into(), feed::FRAMING);
    server.receive(now, conn.unwrap(), b"\x05\0\0\x01\0\0\0");
    turn(&mut server, &mut wire, now);
    let mut busy_turn = |number| {
        server.with(now, |server, _, _| work(server.world_mut(), &rocks, number));
        let _ = server.flush(now, &mut wire);
        wire.clear();
    };
    (0..15).for_each(&mut busy_turn);
    allocation_counter::measure(|| (15..45).for_each(&mut busy_turn)).bytes_current
}

const ONLY: EntityId = EntityId(1);
const ENTER: ToClient = ToClient::Enter {
    entity: ONLY,
    template: 1,
    slot: 0,
    placement: Placement { coordinates: [0; 3], rotation: 0 },
};

/// A replica of one entity, whose server is the test.
struct Dupe {
    replica: Engine<Replica>,
    conn: ConnId,
    now: Time,
}

impl Dupe {
    fn new(version: Version, tick: u64) -> Dupe {
        let usual = ReplicaConfig::new(Endpoint::tcp(([127, 0, 0, 1], 9).into(), feed::FRAMING));
        let config = ReplicaConfig { version, max_property_bytes: 100_000, ..usual };
        let (mut replica, mut wire) = (Engine::new(Replica::new(config)), Recorder::default());
        turn(&mut replica, &mut wire, Time::ZERO);
        let mut dupe = Dupe { replica, conn: wire.dialled[0].0, now: Time::ZERO };
        dupe.replica.connected(dupe.now, dupe.conn);
        dupe.hear(ToClient::HandshakeAnswer { version: version as i32, accepted: true });
        if version == Version::One {
            dupe.hear(ToClient::Spawn { entity: ONLY, template: 1, pose: at(0.0) });
        } else {
            let (client, token, scale) = (ClientId(1), [0; 16], Scale(1));
            dupe.hear(ToClient::Welcome { client, token, resumed: false, tick, scale });
            dupe.hear(ENTER);
        }
        dupe
    }

    fn hear(&mut self, packet: ToClient<'_>) {
        let mut bytes = Vec::new();
        packet.encode(&mut bytes);
        self.replica.receive(self.now, self.conn, &(bytes.len() as u16).to_le_bytes());
        self.replica.receive(self.now, self.conn, &bytes);
    }
}
