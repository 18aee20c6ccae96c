//! Snapshots of the world.

use oudler_proto::engine::RestoreError;
use oudler_proto::feed::wire::Version;
use oudler_proto::feed::{EntityId, Room, View, WorldError};

use crate::support::*;

fn restored(bytes: &[u8]) -> Result<Rig, RestoreError> {
    let mut rig = Rig::new();
    rig.edit(|world| world.restore(bytes, &[&HERO, &CART]))?;
    Ok(rig)
}

#[test]
fn a_restored_world_is_as_if_its_clients_had_left() {
    let mut rig = Rig::new();
    let old = rig.join(Version::Two);
    let [_, cart] = [&HERO, &CART].map(|template| rig.spawn(template, 90.5, Some(old.id)));
    let snapshot = rig.edit(|world| {
        world.set(cart, HEALTH, &9).and(world.set(cart, SECRET, &8)).unwrap();
        world.set_room(cart, Room(3)).and(world.set_always_visible(cart, true)).unwrap();
        world.save(0)
    });

    let mut rig = restored(snapshot.bytes()).unwrap();
    let new = rig.join(Version::Two);
    let view = View::Around { room: Room(3), position: [0.0; 3], radius: 1.0 };
    rig.edit(|world| world.set_view(new.id, view).unwrap());
    rig.settle();
    let seen = rig.replica(new).entity(cart).unwrap();
    assert_eq!((seen.pose(), seen.get(HEALTH), seen.get(SECRET)), (at(90.5), Some(9), None));
    assert_eq!(rig.world().entity(cart).unwrap().get(SECRET), Some(8));
    assert!(rig.world().entities().len() == 1 && new.id > old.id);
}

#[test]
fn no_id_is_given_twice_whenever_the_process_dies() {
    let (mut rig, mut given) = (Rig::new(), Vec::new());
    for spawns in [3, 0, 10, 1] {
        let snapshot = rig.edit(|world| world.save(10));
        assert_eq!(rig.edit(|world| world.spawn(&HERO, at(0.0))), Err(WorldError::Unsaved));
        rig.edit(|world| world.stored(&snapshot));
        given.extend((0..spawns).map(|_| rig.spawn(&HERO, 0.0, None)));
        if spawns == 10 {
            assert_eq!(rig.edit(|world| world.spawn(&HERO, at(0.0))), Err(WorldError::Unsaved));
        }
        rig = restored(snapshot.bytes()).unwrap();
    }
    assert!(given.is_sorted_by(|a, b| a < b) && given[13] == EntityId(31), "{given:?}");
}

#[test]
fn a_damaged_newer_or_foreign_snapshot_is_refused() {
    let mut rig = Rig::new();
    rig.spawn(&CART, 1.0, None);
    let snapshot = rig.edit(|world| world.save(1));
    rig.edit(|world| world.stored(&snapshot));
    let bytes = snapshot.bytes().to_vec();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        assert!(restored(&bytes[..at]).is_err());
        let newer = matches!(restored(&flipped).err().unwrap(), RestoreError::Newer { .. });
        assert_eq!(newer, (12..16).contains(&at));
    }
    rig.spawn(&ROCK, 1.0, None);
    let why = restored(rig.edit(|world| world.save(0)).bytes()).err().unwrap().to_string();
    assert!(why.contains("entity 2") && why.contains("template"), "{why}");
}

#[test]
fn a_snapshot_depends_on_no_clock() {
    const YEAR: u64 = 365 * 24 * 3600 * 1000;
    let [early, late] = [0, YEAR].map(|wait| {
        let mut rig = Rig::new();
        let cart = rig.spawn(&CART, 1.0, None);
        rig.edit(|world| world.set(cart, HEALTH, &9)).unwrap();
        rig.run(wait);
        rig.edit(|world| world.save(0))
    });
    assert_eq!(early, late);
    let mut rig = Rig::new();
    rig.run(YEAR);
    rig.edit(|world| world.restore(early.bytes(), &[&CART])).unwrap();
    rig.run(YEAR);
    assert_eq!(rig.world().entity(EntityId(1)).unwrap().get(HEALTH), Some(9));
}

#[test]
fn a_snapshot_of_format_one_opens_whole_and_is_written_the_same() {
    const STORED: &[u8] = b"oudler feed\0\x01\0\0\0\x01\x0c\x80\x80\x80\x80\x10\x02\
        \x01\x02\0\0\x80\x3f\0\0\0\0\0\0\0\0\0\0\0\0\
        \x02\x02\0\0\xb5\x42\0\0\0\0\0\0\0\0\0\x03\x01\x01\0\x02\xac\x02\
        \0\x52\xdb\x84\x3c\x7d\x5c\xde";
    let mut rig = Rig::new();
    let [_, cart] = [1.0, 90.5].map(|x| rig.spawn(&CART, x, None));
    let snapshot = rig.edit(|world| {
        world.set(cart, HEALTH, &300).and(world.set_room(cart, Room(3))).unwrap();
        world.set_always_visible(cart, true).unwrap();
        world.save(10)
    });
    assert_eq!(snapshot.bytes(), STORED);
    let rig = restored(STORED).unwrap();
    let cart = rig.world().entity(cart).unwrap();
    assert_eq!((cart.pose(), cart.room(), cart.get(HEALTH)), (at(90.5), Room(3), Some(300)));
}
