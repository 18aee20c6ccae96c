//! A tick takes one turn, however large. Only writing to clients takes several.

use std::collections::BTreeSet;
use std::time::Duration;

use oudler_proto::engine::{ConnId, Encode, Endpoint, Engine, Seed, Service, Time, Wait};
use oudler_proto::feed::wire::{ToClient, ToServer};
use oudler_proto::feed::{
    ClientId, EntityId, FRAMING, Game, Joiner, Replica, ReplicaConfig, ReplicaEvent, Room, Server,
    ServerEvent, View, World,
};
use oudler_proto::sim::Recorder;

use crate::support::*;

const MANY: usize = 30_000;
const TICK: Duration = Duration::from_millis(50);

/// Each of its ticks, if it is `marching`, takes all rocks a unit along.
#[derive(Default)]
struct March {
    rocks: Vec<EntityId>,
    marching: bool,
    leavers: usize,
    saves_at_leaving: bool,
    gives_own_views: bool,
}

impl Game for March {
    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {
        if self.gives_own_views {
            world.set_view(joiner.client, around(joiner.client.0 as f32)).unwrap();
        }
    }

    fn leaving(&mut self, world: &mut World, _: ClientId) {
        self.leavers += 1;
        if self.saves_at_leaving {
            world.start_saving(0);
        }
    }

    fn tick(&mut self, world: &mut World) {
        for &rock in self.rocks.iter().filter(|_| self.marching) {
            world.update_pose(rock, |pose| pose.moved([1.0, 0.0, 0.0])).unwrap();
        }
    }
}

/// A server and one replica, a turn at a time.
struct Pair {
    server: Engine<Server<March>>,
    replica: Engine<Replica>,
    conns: [ConnId; 2],
    wire: Recorder,
    now: Time,
}

impl Pair {
    fn new(view: View) -> Pair {
        let (addr, now) = (([127, 0, 0, 1], 9).into(), Time::ZERO);
        let config = oudler_proto::feed::ServerConfig { view, ..Default::default() };
        let mut server = Server::new(March::default(), config, Seed::from_number(1));
        let (game, world) = server.parts_mut();
        game.rocks = (0..MANY).map(|_| world.spawn(&CART, at(0.0)).unwrap()).collect();
        let (mut server, mut wire) = (Engine::new(server), Recorder::default());
        wire.settle(now, &mut server, drop);

        let mut replica =
            Engine::new(Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, FRAMING))));
        wire.settle(now, &mut replica, drop);
        let dialled = wire.dialled[0].0;
        replica.connected(now, dialled);
        wire.settle(now, &mut replica, drop);
        let accepted = server.accept(now, Service::MAIN, addr, FRAMING).unwrap();
        server.receive(now, accepted, &wire.take(dialled));
        Pair { server, replica, conns: [accepted, dialled], wire, now }
    }

    /// Another client, which speaks version 1 and has an address of its own.
    fn join(&mut self, number: u16) -> ConnId {
        let [high, low] = number.to_be_bytes();
        let addr = ([10, 0, high, low], 9).into();
        let conn = self.server.accept(self.now, Service::MAIN, addr, FRAMING).unwrap();
        self.server.receive(self.now, conn, b"\x05\0\0\x01\0\0\0");
        conn
    }

    /// Returns whether the server has more to do now.
    fn turn(&mut self) -> bool {
        let wait = self.server.flush(self.now, &mut self.wire);
        self.replica.receive(self.now, self.conns[1], &self.wire.take(self.conns[0]));
        wait == Wait::Again
    }

    /// Runs a tick, and returns the most events that the replica had in one turn, and its last.
    fn tick(&mut self) -> (usize, Option<ReplicaEvent>) {
        self.now += TICK;
        let (mut most, mut last, mut more) = (0, None, true);
        while more {
            while self.server.next_event().is_some() {}
            more = self.turn();
            let mut events: Vec<_> = std::iter::from_fn(|| self.replica.next_event()).collect();
            (most, last) = (most.max(events.len()), events.pop().or(last));
        }
        (most, last)
    }

    fn edit<R>(&mut self, edit: impl FnOnce(&mut March, &mut World) -> R) -> R {
        self.server.with(self.now, |server, _, _| {
            let (game, world) = server.parts_mut();
            edit(game, world)
        })
    }

    /// The different places on x that the replica has entities at.
    fn places(&self) -> Vec<i32> {
        let entities = self.replica.machine().entities();
        Vec::from_iter(BTreeSet::from_iter(entities.map(|it| it.pose().position[0] as i32)))
    }

    fn seen(&self) -> usize {
        self.replica.machine().entities().len()
    }
}

fn around(x: f32) -> View {
    View::Around { room: Room(0), position: [x, 0.0, 0.0], radius: 100.0 }
}

#[test]
fn the_game_steps_and_its_state_is_published_in_one_turn() {
    let mut pair = Pair::new(View::Room(Room(0)));
    pair.tick();
    pair.edit(|game, _| game.marching = true);
    pair.now += TICK;
    pair.turn();
    let mut near = 0;
    pair.server.machine().world().near(Room(0), at(1.0).position, 0.1, |_| near += 1);
    assert_eq!((near, pair.places()), (MANY, vec![1]));
}

#[test]
fn ticks_that_overrun_do_not_keep_a_crowd_from_being_written_to() {
    let mut pair = Pair::new(around(5000.0));
    let rock = pair.edit(|_, world| world.spawn(&ROCK, at(5000.0))).unwrap();
    let crowd: Vec<_> = (0..1000).map(|number| pair.join(number)).collect();
    pair.tick();
    pair.wire.clear();
    pair.edit(|game, _| (game.rocks, game.marching) = (vec![rock], true));
    let first = pair.server.machine().stats().ticks;
    for _ in 0..40 {
        pair.now += TICK;
        pair.turn();
        let ticks = (pair.server.machine().stats().ticks - first) as usize;
        let moves = |&conn| pair.wire.written(conn).len() / 21;
        assert!(crowd.iter().map(moves).all(|moves| moves + 1 >= ticks));
    }
    assert!(pair.server.machine().stats().ticks - first >= 10);
}

#[test]
fn a_crowd_that_loads_a_large_world_is_sent_a_part_in_each_turn() {
    let mut pair = Pair::new(View::Room(Room(0)));
    let crowd: Vec<_> = (0..50).map(|number| pair.join(number)).collect();
    let mut more = true;
    while more {
        while pair.server.next_event().is_some() {}
        let before = pair.server.machine().stats().bytes_sent;
        more = pair.turn();
        assert!(pair.server.machine().stats().bytes_sent - before < 1200 << 10);
    }
    assert!(crowd.iter().all(|&conn| pair.wire.written(conn).len() > 25 * MANY));
}

#[test]
fn a_crowd_streams_into_a_view_and_leaves_it_at_once() {
    let mut pair = Pair::new(around(0.0));
    let (most, last) = pair.tick();
    assert!(most < MANY / 2 && pair.seen() == MANY && last == Some(ReplicaEvent::Loaded));
    for (x, seen) in [(500.0, 0), (50.0, MANY)] {
        pair.edit(|game, world| game.rocks.iter().try_for_each(|&id| world.set_pose(id, at(x))))
            .unwrap();
        assert_eq!((pair.tick().0 == MANY, pair.seen()), (seen == 0, seen));
    }
}

#[test]
fn a_change_between_two_large_views_destroys_nothing_that_both_hold() {
    let mut pair = Pair::new(around(0.0));
    pair.tick();
    pair.edit(|_, world| world.set_view(ClientId(1), View::Room(Room(0)))).unwrap();
    assert_eq!(pair.tick(), (1, Some(ReplicaEvent::Loaded)));
    assert_eq!((pair.seen(), pair.server.machine().stats().views), (MANY, 1));
}

#[test]
fn a_crowd_that_leaves_at_once_is_all_seen_out_even_by_a_server_that_stops() {
    for stops in [false, true] {
        let mut pair = Pair::new(View::Nothing);
        let (now, conns) = (pair.now, Vec::from_iter((0..30).map(|number| pair.join(number))));
        pair.edit(|game, world| {
            let mut owners = game.rocks.iter().zip((2..32).cycle());
            owners.try_for_each(|(&rock, client)| world.transfer(rock, Some(ClientId(client))))?;
            (0..MANY).try_for_each(|at| {
                let hero = world.spawn(&HERO, Default::default())?;
                world.transfer(hero, Some(ClientId(2 + at as u64 % 30)))
            })
        })
        .unwrap();
        pair.tick();
        conns[..20].iter().for_each(|&conn| pair.server.broken(now, conn));
        if stops {
            pair.server.stop(now);
        }
        pair.tick();
        let gone = if stops { 30 } else { 20 };
        assert_eq!(pair.server.machine().game().leavers, gone);
        assert_eq!(pair.server.machine().stats().entities, 2 * MANY - gone * MANY / 30);
    }
}

#[test]
fn a_crowd_that_is_kicked_or_times_out_leaves_over_several_turns() {
    for is_kicked in [true, false] {
        let mut pair = Pair::new(View::Nothing);
        (0..499).for_each(|number| _ = pair.join(number));
        pair.tick();
        if is_kicked {
            pair.edit(|_, world| (1..=500).for_each(|client| world.kick(ClientId(client), "")));
        }
        // Nobody answers a ping, and the replica's grace period runs out too.
        for _ in 0..20 {
            let mut more = true;
            while more {
                while pair.server.next_event().is_some() {}
                let before = pair.server.machine().game().leavers;
                more = pair.turn();
                assert!(pair.server.machine().game().leavers - before < 100);
            }
            assert!(!is_kicked || pair.server.machine().game().leavers == 500);
            pair.now += Duration::from_secs(5);
        }
        assert_eq!(pair.server.machine().game().leavers, 500);
    }
}

#[test]
fn a_snapshot_that_is_started_as_a_stopping_server_sees_a_client_out_is_given() {
    let mut pair = Pair::new(View::Nothing);
    pair.join(0);
    pair.edit(|game, _| game.saves_at_leaving = true);
    pair.server.stop(pair.now);
    pair.turn();
    let mut events = std::iter::from_fn(|| pair.server.next_event());
    assert!(events.any(|event| matches!(event, ServerEvent::Saved(_))));
}

#[test]
fn start_saving_gives_the_world_as_it_was_at_the_call_even_if_the_server_stops() {
    for stops in [false, true] {
        let mut pair = Pair::new(View::Nothing);
        let expected = pair.edit(|game, world| {
            let snapshot = world.save(10);
            world.start_saving(10);
            world.destroy(game.rocks[0]);
            snapshot
        });
        if stops {
            pair.server.stop(pair.now);
        }
        pair.turn();
        let mut events = std::iter::from_fn(|| pair.server.next_event());
        assert!(events.any(|event| event == ServerEvent::Saved(expected.clone())));
    }
}

#[test]
fn a_view_that_changes_while_it_loads_misses_nothing_though_the_world_grows() {
    let mut pair = Pair::new(View::Nothing);
    pair.edit(|game, world| {
        game.rocks.iter().step_by(2).try_for_each(|&id| world.set_pose(id, at(500.0)))
    })
    .unwrap();
    pair.tick();
    pair.edit(|_, world| world.set_view(ClientId(1), around(0.0))).unwrap();
    assert!(pair.turn() && (1..MANY / 2).contains(&pair.seen()));
    pair.edit(|_, world| {
        let view = View::Around { room: Room(0), position: [500.0, 0.0, 0.0], radius: 50.0 };
        world.set_view(ClientId(1), view)?;
        (0..MANY / 10).try_for_each(|_| world.spawn(&ROCK, at(9000.0)).map(drop))
    })
    .unwrap();
    pair.tick();
    assert_eq!((pair.seen(), pair.places()), (MANY / 2, vec![500]));
}

#[test]
fn a_view_that_moves_when_those_who_shared_it_leave_before_they_are_written_to_misses_nothing() {
    let mut pair = Pair::new(around(5000.0));
    let rock = pair.edit(|_, world| world.spawn(&ROCK, at(5000.0))).unwrap();
    let crowd: Vec<_> = (0..400).map(|number| pair.join(number)).collect();
    // The replica is now the last of them to be served.
    for view in [View::Nothing, around(5000.0)] {
        pair.edit(|_, world| world.set_view(ClientId(1), view)).unwrap();
    }
    pair.tick();
    pair.edit(|_, world| world.set_pose(rock, at(6000.0))).unwrap();
    pair.now += TICK;
    assert!(pair.turn());
    crowd.into_iter().for_each(|conn| pair.server.broken(pair.now, conn));
    pair.edit(|_, world| world.set_view(ClientId(1), around(6000.0))).unwrap();
    pair.tick();
    pair.tick();
    assert_eq!(pair.places(), [6000]);
}

#[test]
fn a_version_1_owner_is_not_sent_its_own_move_when_the_game_overrules_it_after_the_tick() {
    // With a budget, it gets packets of its own. The second place is out of its view.
    for (budget, x) in [(None, 5002.0), (Some(300), 5002.0), (Some(300), 9000.0)] {
        let mut pair = Pair::new(View::Nothing);
        let (conn, owner) = (pair.join(0), ClientId(2));
        let hero = pair.edit(|_, world| world.spawn(&HERO, at(5000.0))).unwrap();
        pair.edit(|_, world| {
            world.set_view(owner, View::Following { entity: hero, radius: 9.0 })?;
            world.transfer(hero, Some(owner))
        })
        .unwrap();
        pair.tick();
        pair.wire.take(conn);
        let id = hero.0.to_le_bytes();
        let step = [&[19, 0, 2], &id[..], &[240], &5001f32.to_le_bytes(), &[0; 9]].concat();
        pair.server.receive(pair.now, conn, &step);
        pair.edit(|game, world| {
            world.set_budget(owner, budget)?;
            game.rocks.iter().try_for_each(|&id| world.set_pose(id, at(1.0)))
        })
        .unwrap();
        pair.now += TICK;
        pair.turn();
        pair.edit(|_, world| world.set_pose(hero, at(x))).unwrap();
        while pair.turn() {}
        (0..3).for_each(|_| _ = pair.tick());

        let (bytes, mut told) = (pair.wire.take(conn), BTreeSet::new());
        let mut rest = &bytes[..];
        while let Some((&prefix, tail)) = rest.split_first_chunk() {
            let packet;
            (packet, rest) = tail.split_at(u16::from_le_bytes(prefix).into());
            if let Ok(ToClient::Move { pose, .. }) = ToClient::decode(packet) {
                told.insert(pose.position[0] as i32);
            }
        }
        assert_eq!(told, [x as i32].into());
    }
}

#[test]
fn a_crowd_that_loads_a_large_world_under_budgets_takes_turns() {
    let mut pair = Pair::new(View::Nothing);
    let crowd: Vec<_> = (0..100).map(|number| pair.join(number)).collect();
    pair.tick();
    pair.wire.clear();
    pair.edit(|_, world| {
        (2..102).map(ClientId).try_for_each(|client| {
            world.set_budget(client, Some(2000)).and(world.set_view(client, View::Room(Room(0))))
        })
    })
    .unwrap();
    // Each is sent little, but all of the rocks are ranked to choose that.
    for _ in 0..3 {
        pair.now += TICK;
        let (mut served, mut more) = (BTreeSet::<&ConnId>::new(), true);
        while more {
            more = pair.turn();
            let now = Vec::from_iter(crowd.iter().filter(|&&it| !pair.wire.take(it).is_empty()));
            assert!(now.len() < 25, "{} in one turn", now.len());
            served.extend(now);
        }
        assert_eq!(served.len(), crowd.len());
    }
}

#[test]
fn joiners_with_large_views_of_their_own_are_admitted_a_few_in_each_turn() {
    let mut pair = Pair::new(View::Nothing);
    pair.edit(|game, _| game.gives_own_views = true);
    let stats = |pair: &Pair| pair.server.machine().stats();
    let crowd: Vec<_> = (0..20).map(|number| pair.join(number)).collect();
    assert!(stats(&pair).joins <= 4);
    // While they wait, one goes, and another sends a Pong as if it had joined.
    pair.server.broken(pair.now, crowd[10]);
    pair.server.receive(pair.now, crowd[11], &framed(ToServer::Pong { timestamp: 0 }));
    // The wait is not theirs, so it does not count as a slow handshake.
    pair.now += Duration::from_secs(6);
    let mut more = true;
    while more {
        while pair.server.next_event().is_some() {}
        let before = stats(&pair).joins;
        more = pair.turn();
        assert!(stats(&pair).joins - before <= 3);
    }
    assert_eq!((stats(&pair).clients, stats(&pair).expulsions), (20, 0));
    assert!(pair.wire.written(crowd[19]).len() > 25 * MANY);
}

fn framed(packet: ToServer<'_>) -> Vec<u8> {
    let mut bytes = vec![0, 0];
    packet.encode(&mut bytes);
    bytes[0] = bytes.len() as u8 - 2;
    bytes
}
