//! Who sees what.

use std::collections::BTreeSet;
use std::time::Duration;

use oudler_proto::feed::ReplicaEvent::*;
use oudler_proto::feed::wire::Version;
use oudler_proto::feed::{EntityId, Room, ServerConfig, View, WorldError};

use crate::support::*;

fn around(x: f32, radius: f32) -> View {
    View::Around { room: Room(0), position: [x, 0.0, 0.0], radius }
}

#[test]
fn an_entity_at_the_edge_of_a_view_does_not_flap() {
    for version in VERSIONS {
        let mut rig = Rig::with(ServerConfig { view: around(0.0, 100.0), ..Default::default() });
        let guest = rig.join(version);
        let rock = rig.spawn(&ROCK, 101.0, None);
        let mut walk = |xs: &[f32]| {
            for &x in xs {
                rig.edit(|world| world.set_pose(rock, at(x)).unwrap());
                rig.run(60);
            }
            rig.events(guest)
        };
        assert_eq!(walk(&[109.0, 100.5]), []);
        assert_eq!(walk(&[99.0, 101.0, 99.0, 109.0, 99.0]), [Spawned(rock)]);
        assert_eq!(walk(&[111.0, 109.0, 111.0]), [Destroyed(rock)]);
    }
}

#[test]
fn a_view_follows_its_entity_even_to_another_room() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    let hero = rig.spawn(&HERO, 0.0, Some(guest.id));
    let [near, far, beacon, elsewhere] =
        [5.0, 300.0, 9000.0, 300.0].map(|x| rig.spawn(&ROCK, x, None));
    rig.edit(|world| {
        world.set_view(guest.id, View::Following { entity: hero, radius: 10.0 }).unwrap();
        world.set_always_visible(beacon, true).and(world.set_room(elsewhere, Room(7))).unwrap();
    });
    rig.settle();
    assert_eq!(rig.ids(guest), [hero, near, beacon]);
    rig.act(guest, |replica| replica.steer(hero, [295.0, 0.0, 0.0], 0).unwrap());
    rig.settle();
    assert_eq!(rig.ids(guest), [hero, far, beacon]);
    rig.edit(|world| world.set_always_visible(beacon, false).unwrap());
    rig.settle();
    assert_eq!(rig.ids(guest), [hero, far]);
    rig.edit(|world| world.set_room(hero, Room(7)).unwrap());
    rig.settle();
    assert_eq!(rig.ids(guest), [hero, elsewhere]);
    assert_eq!(rig.events(guest).last(), Some(&Loaded));

    let mut found = Vec::new();
    rig.world().near(Room(0), [0.0; 3], 300.0, |entity| found.push(entity.id()));
    found.sort();
    assert_eq!(found, [near, far]);
}

#[test]
fn a_change_of_view_keeps_what_both_views_hold() {
    let mut rig = Rig::new();
    let [left, middle, right] = [-50.0, 0.0, 50.0].map(|x| rig.spawn(&ROCK, x, None));
    let guest = rig.join(Version::Two);
    let mut look = |view| {
        rig.edit(|world| {
            world
                .set_view(guest.id, view)
                .and(world.update_pose(middle, |it| it.moved([1.0; 3])))
                .unwrap()
        });
        rig.settle();
        assert_eq!(
            rig.poses(guest).get(&middle),
            rig.true_poses().get(&middle).filter(|_| view != View::Nothing)
        );
        rig.events(guest)
    };
    assert_eq!(look(around(25.0, 30.0)), [Destroyed(left), Loaded]);
    assert_eq!(look(around(-25.0, 30.0)), [Destroyed(right), Spawned(left)]);
    assert_eq!(look(View::Room(Room(0))), [Spawned(right), Loaded]);
    assert_eq!(look(View::Nothing).len(), 4);
    for bad in [around(f32::NAN, 1.0), around(0.0, -1.0), around(0.0, f32::NAN)] {
        assert_eq!(rig.edit(|world| world.set_view(guest.id, bad)), Err(WorldError::OutOfBounds));
    }
}

#[test]
fn a_view_that_another_has_just_moved_shows_nothing_of_its_old_place() {
    let mut rig = Rig::with(ServerConfig { view: View::Nothing, ..Default::default() });
    let [_, here] = [0.0, 500.0].map(|x| rig.spawn(&ROCK, x, None));
    let guests = [(); 2].map(|()| rig.join(Version::Two));
    rig.edit(|world| world.set_view(guests[0].id, around(0.0, 5.0)).unwrap());
    rig.settle();
    let seen_at_once = rig.edit(|world| {
        guests.iter().for_each(|guest| world.set_view(guest.id, around(500.0, 5.0)).unwrap());
        world.call(EntityId(1), BOOM, &1).unwrap();
        world.sees(guests[1].id, EntityId(1))
    });
    rig.settle();
    assert_eq!((seen_at_once, rig.events(guests[1])), (false, vec![Spawned(here), Loaded]));
}

#[test]
fn loaded_waits_for_what_was_spawned_with_the_view() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    rig.spawn(&ROCK, 900.0, None);
    rig.run(10);
    rig.events(guest);
    let rock = rig.spawn(&ROCK, 0.0, None);
    rig.edit(|world| world.set_view(guest.id, around(0.0, 5.0)).unwrap());
    rig.settle();
    assert_eq!(rig.events(guest)[1..], [Spawned(rock), Loaded]);
}

#[test]
fn equal_views_are_one_and_a_still_world_does_not_tick() {
    let mut rig = Rig::new();
    rig.spawn(&ROCK, 0.0, None);
    let guests = [(); 4].map(|()| rig.join(Version::Two));
    assert_eq!(rig.server().stats().views, 1);
    for guest in &guests[1..] {
        rig.edit(|world| world.set_view(guest.id, around(0.0, 5.0)).unwrap());
    }
    rig.settle();
    let before = rig.server().stats();
    rig.net.run_for(Duration::from_secs(60));
    assert_eq!((before.views, before), (2, rig.server().stats()));
}

#[test]
fn a_budget_holds_and_is_spent_on_the_nearest_and_stalest() {
    for version in VERSIONS {
        let (view, budget) = (around(0.0, 1000.0), 4000);
        let mut rig = Rig::with(ServerConfig { view, budget: Some(budget), ..Default::default() });
        let rocks: Vec<_> = (0..200).rev().map(|x| rig.spawn(&ROCK, x as f32, None)).collect();
        let guest = rig.join(version);
        assert!(rig.ids(guest).contains(&rocks[199]) && !rig.ids(guest).contains(&rocks[0]));
        rig.run(3000);

        let (start, mut updates) = (rig.replica(guest).bytes_received(), [0; 200]);
        for tick in 1..=400 {
            let before = rig.poses(guest);
            let by = [0.0, if tick < 200 { 0.125 } else { -0.125 }, 0.0];
            rig.edit(|world| {
                rocks.iter().try_for_each(|&id| world.update_pose(id, |it| it.moved(by))).unwrap()
            });
            rig.run(50);
            let after = rig.poses(guest);
            updates
                .iter_mut()
                .zip(&rocks)
                .for_each(|(n, id)| *n += u32::from(before[id] != after[id]));
        }
        let per_second = (rig.replica(guest).bytes_received() - start) / 20;
        assert!((3000..=4040).contains(&per_second), "{per_second}");
        assert!(updates[199] > 10 * updates[0] && updates[0] >= 2, "{updates:?}");
        rig.run(3000);
        assert_eq!(rig.poses(guest), rig.true_poses());
    }
}

#[test]
fn a_view_shows_nothing_of_where_its_entity_never_appeared() {
    for version in VERSIONS {
        let mut rig = Rig::with(ServerConfig { view: View::Nothing, ..Default::default() });
        let guest = rig.join(version);
        let [_, first, vault, second] =
            [0.0, 200.0, 200.0, 400.0].map(|x| rig.spawn(&ROCK, x, None));
        rig.edit(|world| {
            world.set_room(vault, Room(7)).and(world.set_room(second, Room(7))).unwrap()
        });
        rig.settle();
        let spawned = |rig: &mut Rig| {
            rig.settle();
            let events = rig.events(guest).into_iter();
            events
                .filter_map(|it| if let Spawned(id) = it { Some(id) } else { None })
                .collect::<BTreeSet<_>>()
        };
        let hero = rig.edit(|world| {
            let entity = world.spawn(&HERO, at(0.0)).unwrap();
            world.set_view(guest.id, View::Following { entity, radius: 10.0 }).unwrap();
            world.set_pose(entity, at(200.0)).unwrap();
            entity
        });
        assert_eq!(spawned(&mut rig), [first, hero].into());
        rig.edit(|world| {
            world.set_room(hero, Room(7)).and(world.set_pose(hero, at(400.0))).unwrap()
        });
        assert_eq!(spawned(&mut rig), [second, hero].into());
    }
}

#[test]
fn a_view_whose_entity_is_destroyed_stays_put_even_across_a_resume() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    let [entity, near, _] = [100.0, 105.0, 0.0].map(|x| rig.spawn(&ROCK, x, None));
    rig.edit(|world| world.set_view(guest.id, View::Following { entity, radius: 10.0 }).unwrap());
    rig.settle();
    rig.edit(|world| world.destroy(entity));
    rig.net.reset_connections(guest.host);
    rig.settle();
    assert_eq!((rig.ids(guest), rig.server().stats().resumes), (vec![near], 1));
}

#[test]
fn an_entity_stays_hidden_from_those_chosen_while_others_come_and_go() {
    let mut rig = Rig::new();
    let rock = rig.spawn(&ROCK, 0.0, None);
    let guests = [(); 3].map(|()| rig.join(Version::Two));
    let hide = |rig: &mut Rig, guest: Guest, hidden| {
        rig.edit(|world| world.set_hidden(rock, guest.id, hidden).unwrap());
    };
    [2, 0, 1].into_iter().for_each(|at| hide(&mut rig, guests[at], true));
    for _ in 0..10 {
        let visitor = rig.join(Version::Two);
        hide(&mut rig, visitor, true);
        rig.act(visitor, |replica| replica.leave());
    }
    hide(&mut rig, guests[1], false);
    guests.iter().for_each(|guest| rig.net.reset_connections(guest.host));
    rig.settle();
    assert_eq!(guests.map(|guest| rig.ids(guest).len()), [0, 1, 0]);
}

#[test]
fn movement_under_a_budget_goes_on_soon_after_a_flood_of_rpcs() {
    let mut rig = Rig::with(ServerConfig { budget: Some(2000), ..Default::default() });
    let hero = rig.spawn(&HERO, 0.0, None);
    let guest = rig.join(Version::Two);
    for _ in 0..400 {
        rig.edit(|world| world.call(hero, SHOUT, &"a".repeat(1000)).unwrap());
        rig.run(50);
    }
    rig.edit(|world| world.set_pose(hero, at(5.0)).unwrap());
    rig.run(2000);
    assert_eq!((rig.poses(guest)[&hero], rig.events(guest).len()), (at(5.0), 400));
}
