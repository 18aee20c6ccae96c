//! A warm server and a warm replica allocate nothing, for a message or for a tick.

use std::time::Duration;

use oudler_proto::engine::{Endpoint, Engine, Machine, Seed, Service, Time};
use oudler_proto::feed::{self, ClientId, Replica, ReplicaConfig, Server, View};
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
