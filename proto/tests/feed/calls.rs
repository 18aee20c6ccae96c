//! Rights, RPCs, commands, properties and ownership.

use oudler_proto::feed::ReplicaEvent::*;
use oudler_proto::feed::wire::{ToClient, ToServer, Version};
use oudler_proto::feed::{Audience, Caller, ReplicaError, Rpc, ServerConfig, WorldError};

use crate::support::*;

#[test]
fn each_call_reaches_its_declared_audience() {
    for version in VERSIONS {
        let mut rig = Rig::new();
        let all @ [owner, viewer, _] = [(); 3].map(|()| rig.join(version));
        let hero = rig.spawn(&HERO, 0.0, Some(owner.id));
        rig.settle();
        let told = |rig: &mut Rig| {
            rig.settle();
            all.map(|guest| rig.events(guest).iter().filter(|it| matches!(it, Called(..))).count())
        };
        rig.act(owner, |replica| replica.call(hero, SHOUT, "hé").unwrap());
        assert_eq!(told(&mut rig), [1, 1, 1]);
        for (caller, rpc, expected) in
            [(viewer, POKE, [1, 0, 0]), (viewer, WAVE, [1, 0, 1]), (owner, PRAY, [0; 3])]
        {
            rig.act(caller, |replica| replica.call(hero, rpc, &300).unwrap());
            assert_eq!(told(&mut rig), expected);
        }
        assert_eq!(
            rig.server().game().heard,
            [(viewer.id, 300), (viewer.id, 300), (owner.id, 300)]
        );
        rig.edit(|world| world.call(hero, WAVE, &1).unwrap());
        assert_eq!(told(&mut rig), [0, 1, 1]);
        rig.edit(|world| world.call_on(viewer.id, hero, BOOM, &1).unwrap());
        assert_eq!(told(&mut rig), [0, 1, 0]);
    }
}

#[test]
fn a_call_without_the_right_is_dropped_and_counted() {
    let mut rig = Rig::new();
    let (caller, witness) = (rig.raw(Version::One), rig.join(Version::Two));
    let own = rig.spawn(&HERO, 0.0, Some(caller.id));
    let [other, hidden] = [(); 2].map(|()| rig.spawn(&HERO, 0.0, None));
    rig.edit(|world| world.set_hidden(hidden, caller.id, true).unwrap());
    rig.settle();
    rig.events(witness);
    let bad: [(_, _, &[u8]); 9] = [
        (own, 77, &[]),
        (own, 241, &[1]),
        (own, BOOM.id(), &[1]),
        (other, SHOUT.id(), b"hi"),
        (hidden, WAVE.id(), &[1]),
        (own, SHOUT.id(), b"\xff"),
        (own, SHOUT.id(), &[b'a'; 1025]),
        (own, WAVE.id(), &[1, 1]),
        (own, WAVE.id(), &[UNLUCKY as u8]),
    ];
    for (entity, rpc, data) in bad {
        rig.send(caller, ToServer::Rpc { entity, rpc, data });
    }
    rig.send(caller, ToServer::Move { entity: other, pose: at(9.0) });
    rig.settle();
    assert_eq!((rig.server().stats().dropped, rig.server().stats().calls), (10, 0));
    assert_eq!((rig.events(witness), rig.poses(witness)[&other]), (vec![], at(0.0)));
    assert!(!rig.is_closed(caller));
}

#[test]
fn calls_and_commands_are_held_to_their_rates() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    let hero = rig.spawn(&HERO, 0.0, Some(guest.id));
    rig.settle();
    for _ in 0..50 {
        rig.act(guest, |replica| {
            replica
                .call(hero, SHOUT, "hi")
                .and(replica.call(hero, POKE, &1))
                .and(replica.send(VOTE, &2))
                .unwrap();
        });
    }
    rig.settle();
    assert_eq!(rig.server().stats().calls, 5 + 40 + 2);
}

#[test]
fn mistakes_of_ones_own_side_are_errors() {
    let mut rig = Rig::with(ServerConfig { max_entities: 1, ..Default::default() });
    let [one, two] = VERSIONS.map(|version| rig.join(version));
    let rock = rig.spawn(&ROCK, 0.0, None);
    rig.settle();
    let mistyped: Rpc<str> = Rpc::new(ALL, BOOM.id(), Caller::Viewer, Audience::All);
    let long = "a".repeat(1025);
    rig.edit(|world| {
        assert_eq!(world.call(rock, POKE, &1), Err(WorldError::Undeclared));
        assert_eq!(world.call(rock, mistyped, "a"), Err(WorldError::Undeclared));
        assert_eq!(world.set(rock, SECRET, &1), Err(WorldError::Undeclared));
        assert_eq!(world.spawn(&ROCK, at(0.0)), Err(WorldError::Full));
    });
    rig.act(two, |replica| {
        assert_eq!(replica.call(rock, BOOM, &1), Err(ReplicaError::Forbidden));
        assert_eq!(replica.call(rock, mistyped, &long), Err(ReplicaError::TooLong));
        assert_eq!(replica.steer(rock, [1.0; 3], 0), Err(ReplicaError::Forbidden));
    });
    assert_eq!(rig.act(one, |replica| replica.send(VOTE, &1)), Err(ReplicaError::Version));
    rig.edit(|world| {
        assert!(world.destroy(rock) && world.set(rock, HEALTH, &1) == Err(WorldError::Gone))
    });
}

#[test]
fn only_changes_are_sent_and_version_one_gets_none_of_them() {
    let mut rig = Rig::new();
    let rock = rig.spawn(&ROCK, 0.0, None);
    let [one, two] = VERSIONS.map(|version| rig.raw(version));
    for _ in 0..2 {
        rig.edit(|world| world.set(rock, HEALTH, &5).unwrap());
        rig.settle();
    }
    rig.edit(|world| {
        (6..10).try_for_each(|health| world.set(rock, HEALTH, &health)).unwrap();
        world.call(rock, BOOM, &1).unwrap();
        world.broadcast(VOTE, &3).unwrap();
    });
    rig.settle();
    let health = |value| ToClient::Property { entity: rock, property: 0, value };
    let boom = ToClient::Rpc { entity: rock, rpc: 4, data: &[1] };
    let vote = ToClient::Command { command: 200, data: &[3] };
    assert_eq!(rig.packets(two), [health(&[5]), health(&[9]), boom, vote]);
    assert_eq!(rig.packets(one), [boom]);
    let late = rig.join(Version::Two);
    assert_eq!(rig.replica(late).entity(rock).unwrap().get(HEALTH), Some(9));
}

#[test]
fn a_secret_goes_with_ownership_which_is_claimed_and_released() {
    let mut rig = Rig::new();
    let [ann, bob] = [(); 2].map(|()| rig.join(Version::Two));
    let (cart, hero) = (rig.spawn(&CART, 0.0, None), rig.spawn(&HERO, 0.0, None));
    rig.edit(|world| world.set(cart, SECRET, &42).unwrap());
    let secrets = |rig: &mut Rig| {
        rig.settle();
        [ann, bob].map(|guest| rig.replica(guest).entity(cart).unwrap().get(SECRET))
    };
    assert_eq!(secrets(&mut rig), [None, None]);
    rig.act(ann, |replica| replica.claim(cart).unwrap());
    assert_eq!(secrets(&mut rig), [Some(42), None]);
    rig.events(bob);
    rig.act(bob, |replica| replica.claim(cart).and(replica.claim(hero)).unwrap());
    assert_eq!(secrets(&mut rig), [Some(42), None]);
    assert_eq!(rig.events(bob), [Denied(cart), Denied(hero)]);
    rig.act(ann, |replica| replica.release(cart).unwrap());
    assert_eq!(secrets(&mut rig), [None, None]);
    rig.act(bob, |replica| replica.claim(cart).unwrap());
    assert_eq!(secrets(&mut rig), [None, Some(42)]);
}

#[test]
fn version_one_gets_the_latest_move_once_a_tick_and_its_own_only_if_corrected() {
    let mut rig = Rig::new();
    let [ann, bob] = [(); 2].map(|()| rig.raw(Version::One));
    let heroes @ [a, b, c] = [ann, bob, ann].map(|owner| rig.spawn(&HERO, 0.0, Some(owner.id)));
    rig.run(290);
    [ann, bob].into_iter().for_each(|raw| drop(rig.packets(raw)));
    rig.edit(|world| world.set_pose(a, at(0.5)).unwrap());
    rig.run(1);
    for x in [1.0, 2.0, 3.1] {
        for (owner, entity) in [ann, bob, ann].into_iter().zip(heroes) {
            rig.send(owner, ToServer::Move { entity, pose: at(x) });
        }
    }
    rig.settle();
    let moved = |entity, x| ToClient::Move { entity, pose: at(x) };
    assert_eq!(rig.packets(ann), [moved(a, 0.5), moved(b, 3.1)]);
    assert_eq!(rig.packets(bob), [moved(a, 0.5), moved(a, 3.1), moved(c, 3.1)]);
    for _ in 0..2 {
        rig.send(ann, ToServer::Move { entity: a, pose: at(WALL + 1.0) });
        rig.settle();
        assert_eq!(rig.packets(ann), [moved(a, WALL)]);
    }
}
