//! The replica's clock, interpolation and prediction, and the server's rewinding.

use std::time::Duration;

use oudler_proto::engine::{Encode, Endpoint, Engine, Seed, Service, Time};
use oudler_proto::feed::ReplicaEvent::{Corrected, Ended};
use oudler_proto::feed::wire::{Placement, Scale, ToClient, Version};
use oudler_proto::feed::{
    self, Call, ClientId, Ending, EntityId, Game, Replica, ReplicaConfig, World,
};
use oudler_proto::sim::{self, Faults, Probe};

use crate::support::*;

/// Runs at 20 units a second.
struct Race(Option<EntityId>, Time);

impl Game for Race {
    fn tick(&mut self, world: &mut World) {
        self.0
            .iter()
            .for_each(|&id| world.update_pose(id, |it| it.moved([1.0, 0.0, 0.0])).unwrap());
    }

    fn called(&mut self, _: &mut World, call: &Call<'_>) {
        self.1 = call.seen;
    }
}

fn drawn<G: Game + 'static>(rig: &Rig<G>, guest: Guest) -> f32 {
    rig.replica(guest).poses(rig.net.now()).next().unwrap().1.position[0]
}

#[test]
fn the_clock_is_found_and_a_loaded_world_is_whole() {
    let mut rig = Rig::serving(feed::Server::new(Awake, Default::default(), Seed::from_number(1)));
    rig.set_latency(40);
    (0..9000).for_each(|x| _ = rig.spawn(&ROCK, x as f32, None));
    let guest = rig.begin_joining(rig.config(Version::Two, ""));
    assert!(rig.net.run_until(Duration::from_secs(5), |net| net.machine(guest.host).is_loaded()));
    assert_eq!(rig.ids(guest).len(), 9000);
    rig.run(1000);
    let (replica, now) = (rig.replica(guest), rig.net.now());
    assert_eq!(replica.server_time(now), Some(now));
    assert_eq!(replica.round_trip(), Some(Duration::from_millis(80)));
}

#[test]
fn motion_is_even_at_any_frame_rate_despite_jitter_and_the_server_rewinds_to_it() {
    let race = Race(None, Time::ZERO);
    let mut rig = Rig::serving(feed::Server::new(race, Default::default(), Seed::from_number(1)));
    let (latency, jitter) = (Duration::from_millis(30), Duration::from_millis(30));
    rig.net.set_faults(Faults { latency, jitter, ..Faults::default() });
    let guest = rig.join(Version::Two);
    let runner = rig.spawn(&HERO, 0.0, None);
    rig.net.with(rig.server, |server, _, _| server.parts_mut().0.0 = Some(runner));
    rig.run(1000);
    for _ in 0..1000 {
        let before = drawn(&rig, guest);
        rig.run(7);
        let speed = (drawn(&rig, guest) - before) / 0.007;
        assert!((18.9..21.1).contains(&speed), "{speed}");
    }

    let (aimed_at, now) = (drawn(&rig, guest), rig.net.now());
    rig.act(guest, |replica| {
        replica.aim(now);
        replica.call(runner, POKE, &1).unwrap();
    });
    rig.run(140);
    let (runner, seen) = (rig.world().entity(runner).unwrap(), rig.server().game().1);
    assert!((runner.pose_at(seen).position[0] - aimed_at).abs() < 0.02);
    assert!(runner.pose().position[0] > aimed_at + 3.0);
}

#[test]
fn an_entity_that_rested_starts_from_where_it_stood() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let rock = rig.spawn(&ROCK, 0.0, None);
        let guest = rig.join(version);
        rig.run(5000);
        rig.edit(|world| world.set_pose(rock, at(1.0)).unwrap());
        let path: Vec<_> = (0..20).map(|_| (rig.run(10), drawn(&rig, guest)).1).collect();
        assert!(path.is_sorted() && (path[0], path[19]) == (0.0, 1.0), "{path:?}");
        assert!(path.windows(2).all(|pair| pair[1] - pair[0] < 0.21), "{path:?}");
    }
}

#[test]
fn a_prediction_is_immediate_and_is_replayed_on_a_correction() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    let hero = rig.spawn(&HERO, 0.1, Some(guest.id));
    rig.settle();
    rig.set_latency(100);
    rig.events(guest);
    let walk = |rig: &mut Rig, steps| {
        for _ in 0..steps {
            let before = drawn(rig, guest);
            rig.act(guest, |replica| replica.steer(hero, [0.3, 0.0, 0.0], 0).unwrap());
            assert_eq!(drawn(rig, guest), before + 0.3);
            rig.run(16);
        }
    };
    walk(&mut rig, 50);
    assert_eq!(rig.events(guest), []);

    rig.edit(|world| world.update_pose(hero, |pose| pose.moved([100.0, 0.0, 0.0])).unwrap());
    walk(&mut rig, 50);
    assert_eq!(rig.events(guest), [Corrected(hero)]);
    assert!((drawn(&rig, guest) - 130.1).abs() < 0.01, "no step is lost or taken twice");
    rig.settle();
    assert_eq!(rig.poses(guest), rig.true_poses());

    rig.act(guest, |replica| replica.steer(hero, [1000.0, 0.0, 0.0], 0).unwrap());
    walk(&mut rig, 20);
    rig.settle();
    assert_eq!((drawn(&rig, guest), rig.true_poses()[&hero]), (WALL, at(WALL)));
}

#[test]
fn a_server_that_says_what_cannot_be_ends_the_replica() {
    let (entity, placement) = (EntityId(1), Placement::default());
    let cases = [
        (ToClient::Destroy { entity }, Ending::Malformed),
        (ToClient::Spawn { entity, template: 0, pose: at(f32::NAN) }, Ending::Malformed),
        (ToClient::Moves { time: 0, records: &[0, 0, 0] }, Ending::Malformed),
        (ToClient::Moves { time: 0, records: &[0] }, Ending::Malformed),
        (ToClient::Rpc { entity, rpc: 0, data: &[] }, Ending::Malformed),
        (ToClient::HandshakeAnswer { version: 2, accepted: true }, Ending::Malformed),
        (ToClient::Enter { entity, template: 0, slot: u32::MAX, placement }, Ending::TooLarge),
    ];
    for (packet, ending) in cases {
        let mut net = sim::World::new(1);
        let liar = net.add([10, 0, 0, 1].into(), Engine::new(Probe::default()));
        let addr = net.listen(liar, 0, Service::MAIN, feed::FRAMING);
        let replica = Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, feed::FRAMING)));
        let replica = net.add([10, 0, 0, 2].into(), Engine::new(replica));
        net.run_for(Duration::from_millis(10));
        let (client, token, scale) = (ClientId(1), [0; 16], Scale(64));
        let script: [&dyn Encode; 3] = [
            &ToClient::HandshakeAnswer { version: 2, accepted: true },
            &ToClient::Welcome { client, token, resumed: false, tick: u64::MAX, scale },
            &packet,
        ];
        net.with(liar, |probe, _, out| script.iter().for_each(|it| out.send(probe.opened[0], it)));
        net.run_for(Duration::from_millis(10));
        assert_eq!(net.events(replica).last(), Some(&Ended(ending)));
    }
}
