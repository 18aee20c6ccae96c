//! Kinds of fault that other replication layers have had.

use std::time::Duration;

use oudler_proto::engine::Time;
use oudler_proto::feed::ReplicaEvent::{Called, Destroyed, Owned, Spawned};
use oudler_proto::feed::wire::{ToClient, ToServer, Version};
use oudler_proto::feed::{EntityId, Pose, ServerConfig};

use crate::support::*;

#[test]
fn whoever_gets_an_rpc_got_the_spawn_before_it_and_the_destroy_after() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        (0..20_000).for_each(|x| _ = rig.spawn(&ROCK, x as f32, None));
        let settled = rig.join(version);
        let joiner = rig.begin_joining(rig.config(version, ""));
        let mut brief = Vec::new();
        for _ in 0..40 {
            brief.push(rig.edit(|world| {
                let id = world.spawn(&ROCK, at(0.0)).unwrap();
                world.call(id, BOOM, &1).unwrap();
                world.destroy(id);
                id
            }));
            rig.run(1);
        }
        rig.settle();
        for (guest, gets_all) in [(settled, true), (joiner, false)] {
            let events = rig.events(guest);
            for id in &brief {
                let about =
                    |it: &&_| matches!(it, Spawned(e) | Called(e, _) | Destroyed(e) if e == id);
                match events.iter().filter(about).collect::<Vec<_>>()[..] {
                    [Spawned(_), Called(..), Destroyed(_)] => {}
                    [] if !gets_all => {}
                    ref others => panic!("{others:?}"),
                }
            }
            assert_eq!(rig.poses(guest), rig.true_poses());
        }
    }
}

#[test]
fn an_rpc_for_an_entity_destroyed_meanwhile_is_dropped_and_the_client_stays() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    let old = rig.spawn(&HERO, 0.0, Some(guest.id));
    rig.settle();
    rig.act(guest, |replica| replica.call(old, PRAY, &1).unwrap());
    rig.edit(|world| world.destroy(old));
    let new = rig.spawn(&HERO, 0.0, Some(guest.id));
    rig.settle();
    assert_eq!((rig.server().game().heard.len(), rig.server().stats().dropped), (0, 1));
    assert_eq!(rig.ids(guest), [new]);
}

#[test]
fn a_late_joiner_gets_the_last_position_of_an_entity_that_stopped() {
    let mut rig = Rig::new();
    let rock = rig.spawn(&ROCK, 0.0, None);
    for x in [1.0, 2.0, 7.5] {
        rig.edit(|world| world.set_pose(rock, at(x)).unwrap());
        rig.run(20);
    }
    for version in VERSIONS {
        let guest = rig.join(version);
        assert_eq!(rig.poses(guest)[&rock], at(7.5));
    }
}

#[test]
fn a_leavers_entities_follow_their_rule_and_a_newcomer_owns_none() {
    for version in VERSIONS {
        let mut rig = Rig::with(ServerConfig { grace: Duration::ZERO, ..Default::default() });
        let owner = rig.raw(version);
        let ten: Vec<_> =
            (0..10).map(|n| rig.spawn([&HERO, &CART][n % 2], 0.0, Some(owner.id))).collect();
        rig.settle();
        rig.net.reset_connections(owner.host);
        let newcomer = rig.join(version);
        assert!(rig.ids(newcomer).iter().eq(ten.iter().skip(1).step_by(2)));
        assert!(rig.replica(newcomer).entities().all(|entity| !entity.is_owned()));
        assert!(rig.world().entities().all(|entity| entity.owner().is_none()));
    }
}

#[test]
fn a_move_in_flight_when_ownership_goes_is_dropped_and_all_agree() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let [old, new] = [rig.join(version), rig.join(version)];
        let cart = rig.spawn(&CART, 1.0, Some(old.id));
        rig.settle();
        rig.act(old, |replica| replica.steer(cart, [5.0, 0.0, 0.0], 0).unwrap());
        rig.edit(|world| world.transfer(cart, Some(new.id)).unwrap());
        rig.settle();
        assert_eq!(
            [rig.poses(old), rig.poses(new), rig.true_poses()].map(|it| it[&cart]),
            [at(1.0); 3]
        );
    }
}

#[test]
fn an_absurd_move_is_never_relayed_and_never_in_a_later_spawn() {
    let mut rig = Rig::new();
    let [one, two, viewer] = [Version::One, Version::Two, Version::One].map(|it| rig.raw(it));
    let heroes = [one, two].map(|owner| rig.spawn(&HERO, 1.0, Some(owner.id)));
    rig.settle();
    [one, two, viewer].into_iter().for_each(|raw| drop(rig.packets(raw)));
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -1_000_001.0] {
        let by = [0.0, bad, 0.0];
        rig.send(one, ToServer::Move { entity: heroes[0], pose: Pose::at(by) });
        rig.send(two, ToServer::Steer { entity: heroes[1], step: 9, by, rotation: 0 });
        rig.settle();
        assert_eq!(rig.packets(one), [ToClient::Move { entity: heroes[0], pose: at(1.0) }]);
        assert_eq!(
            rig.packets(two),
            [ToClient::Correction { entity: heroes[1], step: 9, pose: at(1.0) }]
        );
        assert!(rig.edit(|world| world.set_pose(heroes[0], Pose::at(by)).is_err()));
    }
    assert_eq!((rig.packets(viewer), rig.server().stats().dropped), (vec![], 10));
    let late = rig.join(Version::One);
    assert!(rig.poses(late).into_values().eq([at(1.0); 2]));
}

#[test]
fn hiding_and_showing_alternate_spawn_and_destroy_with_current_state() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let guest = rig.join(version);
        let hero = rig.spawn(&HERO, 0.0, Some(guest.id));
        rig.settle();
        rig.events(guest);
        for (pause, x) in [(0, 1.0), (10, 2.0), (200, 3.0)] {
            rig.edit(|world| world.set_hidden(hero, guest.id, true).unwrap());
            rig.edit(|world| world.set_pose(hero, at(x)).unwrap());
            if pause > 0 {
                rig.run(pause);
            }
            rig.edit(|world| world.set_hidden(hero, guest.id, false).unwrap());
            rig.settle();
            assert_eq!(rig.events(guest), [Destroyed(hero), Spawned(hero), Owned(hero, true)]);
            assert_eq!(rig.poses(guest)[&hero], at(x));
        }
    }
}

#[test]
fn counters_that_start_just_under_their_limits_neither_stop_nor_repeat() {
    let last = i32::MAX as u32;
    let mut rig = Rig::with(ServerConfig { first_id: EntityId(last - 1), ..Default::default() });
    // Just under 2³² ticks.
    rig.run(u64::from(u32::MAX) * 50 - 1000);
    let guests = VERSIONS.map(|version| rig.join(version));
    let rocks = [(); 4].map(|()| rig.spawn(&ROCK, 0.0, None));
    assert_eq!(rocks, [last - 1, last, 1, 2].map(EntityId));
    for step in 0..40 {
        rig.edit(|world| world.set_pose(rocks[step % 4], at(step as f32)).unwrap());
        rig.run(60);
        guests.iter().for_each(|&guest| assert_eq!(rig.poses(guest), rig.true_poses()));
    }
    assert!(rig.net.now() > Time::from(Duration::from_millis(50) * u32::MAX));
}

#[test]
fn a_client_gets_nothing_about_a_hidden_entity() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let (blind, sighted) = (rig.raw(version), rig.join(version));
        let rock = rig.spawn(&ROCK, 0.0, None);
        rig.edit(|world| world.set_hidden(rock, blind.id, true).unwrap());
        rig.settle();
        rig.edit(|world| {
            world.set(rock, HEALTH, &5).unwrap();
            world.set_pose(rock, at(1.0)).unwrap();
            world.call(rock, BOOM, &1).unwrap();
            world.call_on(blind.id, rock, BOOM, &2).unwrap();
        });
        rig.settle();
        assert_eq!(rig.poses(sighted)[&rock], at(1.0));
        rig.edit(|world| world.destroy(rock));
        rig.settle();
        assert_eq!(rig.packets(blind), []);
    }
}
