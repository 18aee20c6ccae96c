//! The game of tag.

use oudler_proto::engine::Seed;
use oudler_proto::feed::ReplicaEvent::{Called, Commanded, Denied};
use oudler_proto::feed::demo::{
    self, CLOAK, CLOAKS, IT, MISSED, NAME, REST, SAY, SCORE, TAG, Tag, TagConfig,
};
use oudler_proto::feed::wire::{ToServer, Version};
use oudler_proto::feed::{EntityId, Pose};

use crate::support::*;

fn field(wanderers: usize) -> Rig<Tag> {
    let config = TagConfig { wanderers, ..TagConfig::default() };
    Rig::serving(Tag::server(config, Seed::from_number(1)).unwrap())
}

fn enter(rig: &mut Rig<Tag>, name: &str, x: f32) -> (Guest, EntityId) {
    let guest = rig.begin_joining(rig.config(Version::Two, name));
    let avatar = rig.world().owned_by(guest.id).next().unwrap();
    rig.edit(|world| world.set_pose(avatar, at(x)).unwrap());
    rig.settle();
    (guest, avatar)
}

fn it(rig: &Rig<Tag>, guest: Guest) -> Vec<EntityId> {
    let entities = rig.replica(guest).entities();
    entities.filter(|entity| entity.get(IT) == Some(true)).map(|entity| entity.id()).collect()
}

#[test]
fn wanderers_move_every_tick_by_at_most_half_a_unit_and_one_catches_an_idle_player() {
    let mut rig = field(30);
    let (guest, avatar) = enter(&mut rig, "", 0.0);
    let mut caught = false;
    for _ in 0..1000 {
        let before = rig.true_poses();
        rig.run(50);
        for (id, pose) in rig.true_poses().into_iter().filter(|&(id, _)| id != avatar) {
            let step = before[&id].offset_to(pose);
            assert!(step != [0.0; 3] && step.iter().all(|axis| axis.abs() <= 0.5));
            assert!(pose.position.iter().all(|axis| axis.abs() <= 41.0));
        }
        assert_eq!(it(&rig, guest).len(), 1);
        caught |= it(&rig, guest) == [avatar];
    }
    assert!(caught);
    assert_eq!(rig.replica(guest).entity(avatar).unwrap().get(NAME), Some("guest-1"));
}

#[test]
fn version_one_roams_freely_and_says_up_to_two_hundred_bytes_ten_times_a_second() {
    let mut rig = field(0);
    let (guest, _) = enter(&mut rig, "Ann", 0.0);
    let raw = rig.raw(Version::One);
    let entity = rig.world().owned_by(raw.id).next().unwrap();
    let pose = Pose { position: [900.0, -5.0, 30.0], rotation: 9 };
    rig.send(raw, ToServer::Move { entity, pose });
    rig.send(raw, ToServer::Rpc { entity, rpc: 0, data: &[b'a'; 201] });
    rig.run(1000);
    (0..30).for_each(|_| rig.send(raw, ToServer::Rpc { entity, rpc: 0, data: &[b'a'; 200] }));
    rig.settle();
    assert_eq!((rig.poses(guest)[&entity], rig.packets(raw).len()), (pose, 10));
    let said = |event: &_| matches!(event, Called(_, call) if call.args(SAY).is_some());
    assert_eq!(rig.events(guest).iter().filter(|event| said(event)).count(), 10);
    rig.net.reset_connections(raw.host);
    rig.settle();
    assert_eq!(rig.ids(guest).len(), 1);
}

#[test]
fn a_player_is_held_to_the_field_and_the_speed_limit() {
    let mut rig = field(0);
    let (guest, avatar) = enter(&mut rig, "", 0.0);
    let Commanded(rules) = &rig.events(guest)[1] else { panic!() };
    let rules = rules.value(demo::FIELD).unwrap();
    for step in 1..=10 {
        rig.act(guest, |replica| replica.steer(avatar, [30.0, 0.0, 3.0], 0).unwrap());
        rig.run(1000);
        let expected = at(rules.half.min(step as f32 * rules.speed / 2.0));
        assert!(rig.poses(guest)[&avatar].distance(expected) < 0.01);
    }
}

#[test]
fn a_tag_is_judged_by_what_the_player_saw() {
    let mut rig = field(0);
    let [(ann, hunter), (bob, prey)] =
        [("Ann", 0.0), ("Bob", 9.0)].map(|(name, x)| enter(&mut rig, name, x));
    rig.set_latency(60);
    rig.run(2000);
    let swipe = |rig: &mut Rig<Tag>| {
        let now = rig.net.now();
        rig.act(ann, |replica| {
            replica.aim(now);
            replica.call(hunter, TAG, &prey).unwrap();
        });
        rig.settle();
    };
    swipe(&mut rig);
    assert!(
        rig.events(ann)
            .iter()
            .any(|it| matches!(it, Called(_, call) if call.args(MISSED) == Some(prey)))
    );
    assert_eq!(it(&rig, bob), [hunter]);

    rig.edit(|world| world.set_pose(prey, at(2.0)).unwrap());
    rig.settle();
    rig.edit(|world| world.set_pose(prey, at(20.0)).unwrap());
    rig.run(50);
    swipe(&mut rig);
    assert_eq!(it(&rig, bob), [prey]);
    let tagged =
        |it: &_| matches!(it, Commanded(it) if it.value(demo::TAGGED) == Some((hunter, prey)));
    assert!(rig.events(bob).iter().any(tagged));
    let scores = [hunter, prey].map(|id| rig.replica(ann).entity(id).unwrap().get(SCORE));
    assert_eq!(scores, [Some(0), Some(3)]);
}

#[test]
fn a_cloak_hides_from_it_alone_and_the_bench_from_the_players_in_the_field() {
    let mut rig = field(0);
    let [(ann, _), (bob, prey), (cy, _)] = [0.0, 9.0, 20.0].map(|x| enter(&mut rig, "", x));
    let seen_by = |rig: &Rig<Tag>| {
        [ann, bob, cy].map(|guest| rig.replica(guest).entity(prey).map(|it| it.get(CLOAKS)))
    };
    rig.act(bob, |replica| replica.call(prey, CLOAK, &()).unwrap());
    rig.settle();
    assert_eq!(seen_by(&rig), [None, Some(Some(2)), Some(None)]);
    rig.run(3000);
    assert_eq!(seen_by(&rig), [Some(None), Some(Some(2)), Some(None)]);
    let roamer = rig.join(Version::One);
    rig.act(bob, |replica| replica.send(REST, &true).unwrap());
    let (late, _) = enter(&mut rig, "", 0.0);
    let sight = |rig: &Rig<Tag>| [ann, bob, cy, late, roamer].map(|it| rig.ids(it).contains(&prey));
    assert_eq!(sight(&rig), [false, true, false, false, true]);
    for (guest, resting, seen) in
        [(cy, true, [false, true, true, false, true]), (bob, false, [true; 5])]
    {
        rig.act(guest, |replica| replica.send(REST, &resting).unwrap());
        rig.settle();
        assert_eq!(sight(&rig), seen);
    }
    assert_eq!([bob, cy, roamer].map(|guest| rig.ids(guest).len()), [4, 5, 5]);
}

#[test]
fn a_wanderer_in_reach_can_be_claimed_and_follows() {
    let mut rig = field(20);
    let (guest, avatar) = enter(&mut rig, "", -30.0);
    let pet = (1..3).map(EntityId).find(|&id| it(&rig, guest) != [id]).unwrap();
    for x in [30.0, -28.0] {
        rig.edit(|world| world.set_pose(pet, at(x)).unwrap());
        rig.act(guest, |replica| replica.claim(pet).unwrap());
        rig.settle();
        assert_eq!(rig.events(guest).contains(&Denied(pet)), x > 0.0);
    }
    rig.edit(|world| world.set_pose(avatar, at(0.0)).unwrap());
    rig.run(5000);
    assert!(rig.poses(guest)[&pet].distance(at(0.0)) < 4.0);
    rig.act(guest, |replica| replica.leave());
    rig.settle();
    assert_eq!(
        (rig.world().entity(pet).unwrap().owner(), rig.world().entities().len()),
        (None, 20)
    );
}

#[test]
fn four_hundred_steps_in_one_frame_cover_half_a_seconds_run() {
    let mut rig = field(0);
    let (guest, avatar) = enter(&mut rig, "Ann", -30.0);
    rig.act(guest, |replica| (0..400).try_for_each(|_| replica.steer(avatar, [0.1, 0.0, 0.0], 0)))
        .unwrap();
    rig.settle();
    let covered = rig.true_poses()[&avatar].distance(at(-30.0));
    assert!((5.9..6.1).contains(&covered), "{covered}");
    assert_eq!(rig.poses(guest), rig.true_poses());
}
