//! One turn may send a client more than `max_backlog`, which says nothing of how fast it reads.

use oudler_proto::feed::wire::Version;
use oudler_proto::feed::{ReplicaEvent, Room, ServerConfig, View};

use crate::support::*;

const MAX_BACKLOG: usize = 128 << 10;

fn around(x: f32) -> View {
    View::Around { room: Room(0), position: [x, 0.0, 0.0], radius: 100.0 }
}

fn rig() -> Rig {
    Rig::with(ServerConfig { max_backlog: MAX_BACKLOG, view: around(0.0), ..Default::default() })
}

#[test]
fn a_client_is_kept_when_a_tick_takes_a_whole_world_from_its_view() {
    // Their Destroys are five times the backlog.
    let count = 5 * MAX_BACKLOG / 8;
    for version in VERSIONS {
        let mut rig = rig();
        rig.edit(|world| (0..count).for_each(|_| _ = world.spawn(&ROCK, at(0.0))));
        let guest = rig.join(version);
        assert_eq!(rig.ids(guest).len(), count);
        rig.edit(|world| world.set_view(guest.id, around(500.0))).unwrap();
        rig.settle();
        assert_eq!((rig.ids(guest).len(), rig.server().stats().joins), (0, 1));
        assert_eq!((rig.server().stats().expulsions, rig.server().stats().resumes), (0, 0));
    }
}

#[test]
fn a_burst_of_calls_reaches_a_reader_and_a_second_closes_one_that_took_none_of_the_first() {
    let mut rig = rig();
    let hero = rig.spawn(&HERO, 0.0, None);
    let [slow, quick] = [(); 2].map(|()| rig.join(Version::Two));
    rig.net.set_reading(slow.host, false);
    let (text, count) = ("a".repeat(1016), 3 * MAX_BACKLOG / 1024);
    for is_kept in [true, false] {
        rig.edit(|world| (0..count).try_for_each(|_| world.call(hero, SHOUT, &text))).unwrap();
        rig.settle();
        let events = rig.events(quick);
        assert!(!events.iter().any(|event| matches!(event, ReplicaEvent::Reconnecting(_))));
        assert_eq!((events.len(), rig.world().is_connected(slow.id)), (count, is_kept));
    }
}

#[test]
fn a_burst_that_has_been_taken_excuses_nothing_later() {
    let mut rig = rig();
    let (hero, guest) = (rig.spawn(&HERO, 0.0, None), rig.join(Version::Two));
    let text = "a".repeat(1016);
    rig.edit(|world| (0..1000).try_for_each(|_| world.call(hero, SHOUT, &text))).unwrap();
    rig.settle();
    assert_eq!(rig.events(guest).len(), 1000);
    rig.net.set_reading(guest.host, false);
    // The network holds 64 KiB of its own.
    for _ in 0..MAX_BACKLOG / 1024 + 65 {
        rig.edit(|world| world.call(hero, SHOUT, &text)).unwrap();
        rig.run(1);
    }
    assert!(!rig.world().is_connected(guest.id));
}
