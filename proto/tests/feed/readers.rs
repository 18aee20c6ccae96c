//! Slow readers, and large worlds.

use std::time::Duration;

use oudler_proto::engine::{Engine, Seed, Service, Time};
use oudler_proto::feed::demo::{Tag, TagConfig};
use oudler_proto::feed::wire::{Reason, Scale, ToClient, Version};
use oudler_proto::feed::{Ending, EntityId, FRAMING, Pose, ReplicaEvent, ServerConfig, World};
use oudler_proto::sim::Recorder;
use rand::RngExt;

use crate::support::*;

fn shake(world: &mut World, rocks: impl Iterator<Item = EntityId>) {
    rocks.for_each(|id| world.update_pose(id, |pose| pose.moved([0.25, 0.5, 0.0])).unwrap());
}

fn rocks(rig: &mut Rig, count: usize) -> Vec<EntityId> {
    rig.edit(|world| (0..count).map(|x| world.spawn(&ROCK, at(x as f32)).unwrap()).collect())
}

#[test]
fn a_slow_reader_loses_only_movement_and_is_brought_up_to_date() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let rocks = rocks(&mut rig, 2000);
        let [slow, quick] = [rig.join(version), rig.join(version)];
        rig.net.set_reading(slow.host, false);
        for tick in 0..100 {
            rig.edit(|world| {
                shake(world, rocks.iter().copied());
                world.call(rocks[0], BOOM, &tick).and(world.set(rocks[1], HEALTH, &tick)).unwrap();
            });
            let brief = rig.spawn(&ROCK, 0.0, None);
            rig.run(50);
            rig.edit(|world| world.destroy(brief));
        }
        rig.net.set_reading(slow.host, true);
        rig.settle();
        assert_eq!(rig.events(slow), rig.events(quick));
        assert_eq!(rig.poses(slow), rig.true_poses());
        assert!(rig.replica(slow).bytes_received() < rig.replica(quick).bytes_received() / 3);
    }
}

/// For how many seconds, up to 100, a version 1 client among 1,000 wanderers is kept if it reads
/// that many bytes in each. As on Linux, its system takes more only once it has read a whole buffer.
fn seconds_kept(rate: impl Fn(u64) -> usize) -> u64 {
    let config = TagConfig { wanderers: 1000, ..TagConfig::default() };
    let mut server = Engine::new(Tag::server(config, Seed::from_number(1)).unwrap());
    let conn =
        server.accept(Time::ZERO, Service::MAIN, ([127, 0, 0, 1], 9).into(), FRAMING).unwrap();
    server.receive(Time::ZERO, conn, b"\x05\0\0\x01\0\0\0");
    let (mut wire, mut read, mut credit, mut buffered) = (Recorder::default(), 0, 0, 0);
    for tick in 0..2000 {
        let now = Duration::from_millis(50 * tick).into();
        if read + 32 * 1024 >= buffered {
            buffered = read + 160 * 1024;
            wire.set_window(conn, buffered - wire.written(conn).len());
            server.writable(conn);
        }
        wire.settle(now, &mut server, drop);
        if server.machine().stats().clients == 0 {
            return tick / 20;
        }
        credit = wire.written(conn).len().min(credit + rate(tick / 20) / 20);
        while let [len, _, rest @ ..] = &wire.written(conn)[read..credit]
            && let Some(packet) = rest.get(..usize::from(*len))
        {
            if let Ok(ToClient::Ping { .. }) = ToClient::decode(packet) {
                server.receive(now, conn, &[&[*len, 0], packet].concat());
            }
            read += 2 + packet.len();
        }
    }
    100
}

#[test]
fn a_client_that_reads_slowly_is_kept_and_one_that_has_stopped_is_not() {
    assert_eq!(seconds_kept(|_| 5000), 100);
    assert_eq!(seconds_kept(|_| 0), 15);
    assert_eq!(seconds_kept(|second| if second < 2 { 1 << 20 } else { 0 }), 20);
    assert!(seconds_kept(|second| if second < 10 { 5000 } else { 0 }) <= 65);
}

#[test]
fn past_a_mebibyte_that_cannot_be_dropped_a_reader_is_closed_and_told_why() {
    let mut rig = Rig::new();
    let hero = rig.spawn(&HERO, 0.0, None);
    let [slow, quick] = [(); 2].map(|()| rig.join(Version::Two));
    rig.net.set_reading(slow.host, false);
    let (text, mut sent) = ("a".repeat(1016), 0);
    while rig.world().is_connected(slow.id) {
        rig.edit(|world| world.call(hero, SHOUT, &text).unwrap());
        rig.run(1);
        sent += 1;
    }
    // The network holds 64 KiB of its own, less a ping.
    assert_eq!(sent, 1024 + 64);
    rig.net.set_reading(slow.host, true);
    rig.settle();
    let told = ReplicaEvent::Reconnecting(Ending::Dismissed(
        Reason::TooSlow,
        "it fell too far behind".into(),
    ));
    assert_eq!(rig.events(slow)[sent], told);
    assert_eq!(rig.events(quick).len(), sent);
}

#[test]
fn a_join_of_a_hundred_thousand_changing_entities_streams_to_a_slow_reader() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let mut rocks = rocks(&mut rig, 100_000);
        let guest = rig.begin_joining(rig.config(version, ""));
        let mut seconds = 0;
        while rig.replica(guest).entities().len() < 99_000 {
            rig.net.set_reading(guest.host, false);
            rig.edit(|world| {
                shake(world, rocks.iter().copied().skip(seconds % 10).step_by(10));
                let doomed = &mut rocks[seconds * 97];
                world.destroy(*doomed);
                *doomed = world.spawn(&ROCK, at(0.0)).unwrap();
            });
            rig.run(998);
            rig.net.set_reading(guest.host, true);
            rig.run(2);
            seconds += 1;
            let (sent, read) =
                (rig.server().stats().bytes_sent, rig.replica(guest).bytes_received());
            assert!(sent < read + (600 << 10) && seconds < 200, "{sent} {read} {seconds}");
        }
        rig.run(1000);
        assert!(rig.poses(guest) == rig.true_poses());
        assert_eq!(rig.server().stats().expulsions, 0);
    }
}

#[test]
fn a_spawn_of_more_than_a_backlog_reaches_a_client_that_is_already_there() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::One);
    let rocks = rocks(&mut rig, 60_000);
    rig.run(200);
    rig.edit(|world| shake(world, rocks.into_iter()));
    rig.net.run_for(Duration::from_secs(1));
    assert!(rig.poses(guest) == rig.true_poses() && rig.server().stats().expulsions == 0);
}

#[test]
fn error_never_builds_up_at_any_scale() {
    for (scale, tolerance) in
        [(Scale(64), 1.0 / 128.0), (Scale(1), 0.5), (Scale::EXACT, 0.0), (Scale(1 << 20), 0.0)]
    {
        let mut rig = Rig::with(ServerConfig { scale, ..Default::default() });
        let (rock, mut dice) = (rig.spawn(&ROCK, 0.0, None), Seed::from_number(3).random());
        let guest = rig.join(Version::Two);
        for tick in 0..1000 {
            let reach = [0.001, 0.5, 1.1, 900.0][tick / 250];
            let by = [(); 3].map(|()| dice.random_range(-reach..reach));
            let rotation = dice.random();
            rig.edit(|world| {
                world.update_pose(rock, |it| Pose { rotation, ..it.moved(by) }).unwrap()
            });
            rig.run(52);
            let (seen, truth) = (rig.poses(guest)[&rock], rig.true_poses()[&rock]);
            assert!(
                seen.offset_to(truth).iter().all(|error| error.abs() <= tolerance),
                "{seen:?} {truth:?}"
            );
            assert_eq!(seen.rotation, rotation);
        }
    }
}
