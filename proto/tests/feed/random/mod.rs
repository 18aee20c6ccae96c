//! Seeded runs of everything at once. Each replica must end equal to what its client may see, and
//! must never have been sent more. `OUDLER_FEED_RUNS` sets how many.

mod model;
mod peer;

use std::time::Duration;

use oudler_proto::engine::{Engine, Random, Seed, Service, Time};
use oudler_proto::feed::wire::{Scale, Version};
use oudler_proto::feed::{self, EntityId, Pose, Replica, Room, Server, ServerConfig, View, World};
use oudler_proto::sim::Recorder;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};

use self::model::{Model, Thing};
use self::peer::{ADDR, Peer};
use crate::support::*;

#[test]
fn every_replica_ends_equal_to_what_it_may_see_and_never_saw_more() {
    let runs = std::env::var("OUDLER_FEED_RUNS").map_or(40, |runs| runs.parse().unwrap());
    for seed in 0..runs {
        let run = std::panic::catch_unwind(|| Run::new(seed).play());
        assert!(run.is_ok(), "the run of seed {seed} failed");
    }
}

struct Run {
    dice: Random,
    now: Time,
    server: Engine<Server<Model>>,
    wire: Recorder,
    peers: Vec<Peer>,
    /// Entities that nobody sees, which spread the others over memory, and vary how many move.
    ballast: Vec<EntityId>,
}

impl Run {
    fn new(seed: u64) -> Run {
        let mut dice = Seed::from_number(seed).random();
        let config = ServerConfig {
            scale: *[Scale(64), Scale::EXACT].choose(&mut dice).unwrap(),
            cell_size: dice.random_range(3.0..50.0),
            grace: Duration::from_millis(dice.random_range(0..400)),
            pong_timeout: Duration::from_hours(1),
            ..ServerConfig::default()
        };
        let mut server =
            Engine::new(Server::new(Model::default(), config, Seed::from_number(seed)));
        // A crowd spreads the writing of each tick over several turns, between which the world changes.
        let extras = if seed % 4 == 3 { 450 } else { 0 };
        for extra in 0..extras {
            let conn = server.accept(Time::ZERO, Service::MAIN, ADDR, feed::FRAMING).unwrap();
            server.receive(Time::ZERO, conn, b"\x05\0\0\x02\0\0\0\x08\0\x01\x10\0extra");
            let radius = 900.0 + (extra / 5 % (extra / 225 * 50 + 1)) as f32;
            let view = View::Around { room: Room(0), position: [0.0; 3], radius };
            server.with(Time::ZERO, |it, _, _| {
                let (model, world) = it.parts_mut();
                world.set_view(model.newest, view).unwrap();
            });
        }
        let peers = (0..6).map(|index| Peer::new(VERSIONS[usize::from(index > 1)])).collect();
        let ballast = server.with(Time::ZERO, |it, _, _| {
            let (world, count) = (it.world_mut(), if seed % 10 == 7 { 4400 } else { 0 });
            let mut all: Vec<_> =
                (0..count).map(|_| world.spawn(&ROCK, at(0.0)).unwrap()).collect();
            all.iter().for_each(|&id| world.set_room(id, Room(8)).unwrap());
            // The model's entities will fill the holes, all over memory.
            all.shuffle(&mut dice);
            all.drain(..count / 50).for_each(|id| _ = world.destroy(id));
            all
        });
        Run { dice, now: Time::ZERO, server, wire: Recorder::default(), peers, ballast }
    }

    fn play(mut self) {
        for _ in 0..400 {
            self.shift_ballast();
            for _ in 0..self.dice.random_range(0..6) {
                self.change_world();
            }
            self.change_a_peer();
            let (pause, calm) = (self.dice.random_range(0..40), self.dice.random_bool(0.3));
            self.step(if calm { 50 } else { pause }, calm);
        }
        self.peers.iter_mut().for_each(|peer| peer.stalled = false);
        (0..150).for_each(|_| self.step(100, true));
        self.peers.iter().for_each(|peer| self.check(peer));
    }

    /// One turn, or if `calm` as many as it takes to serve the last tick and a new one.
    fn step(&mut self, millis: u64, calm: bool) {
        self.now += Duration::from_millis(millis);
        let (now, server) = (self.now, &mut self.server);
        for peer in &mut self.peers {
            peer.speak(now, server);
            if let Some(line) = &peer.line {
                let window = if peer.stalled { self.dice.random_range(0..4) } else { usize::MAX };
                self.wire.set_window(line.accepted, window);
                server.writable(line.accepted);
            }
        }
        if calm {
            self.wire.settle(now, server, drop);
        } else {
            let _ = server.flush(now, &mut self.wire);
        }
        self.peers.iter_mut().for_each(|peer| peer.listen(now, server, &mut self.wire));
        self.wire.clear();
        server.with(now, |server, _, _| {
            let (model, _) = server.parts_mut();
            model.rights.clear();
            if calm { model.forget_the_past() } else { model.note_rights() }
        });
    }

    fn shift_ballast(&mut self) {
        let (choice, to) = (self.dice.random_range(0..16), at(self.dice.random_range(0.0..1e4)));
        let some = &self.ballast[..self.ballast.len() / if choice % 2 == 0 { 1 } else { 3 }];
        self.server.with(self.now, |server, _, _| {
            for &id in some {
                match choice {
                    0 => server.world_mut().set_room(id, Room(9 + to.position[0] as u32)).unwrap(),
                    1..6 => server.world_mut().set_pose(id, to).unwrap(),
                    _ => break,
                }
            }
        });
    }

    fn change_world(&mut self) {
        let (dice, peers) = (&mut self.dice, &mut self.peers);
        self.server.with(self.now, |server, _, _| {
            let (model, world) = server.parts_mut();
            change(dice, model, world, peers);
            model.note_rights();
        });
    }

    fn change_a_peer(&mut self) {
        let dice = &mut self.dice;
        let peer = &mut self.peers[dice.random_range(0..6)];
        match dice.random_range(0..30) {
            0 => peer.cut(self.now, &mut self.server),
            1..5 => peer.stalled = !peer.stalled,
            _ => peer.replica.with(self.now, |replica, _, _| ask(dice, replica)),
        }
    }

    fn check(&self, peer: &Peer) {
        let (line, replica) = (peer.line.as_ref().unwrap(), peer.replica.machine());
        let (model, world) = (self.server.machine().game(), self.server.machine().world());
        assert!(line.booms.is_empty() && replica.is_connected());
        assert!(replica.entities().all(|remote| model.things.contains_key(&remote.id())));
        for (&id, thing) in &model.things {
            let (must, may) = model.must_and_may(line.client, thing);
            assert_eq!(world.sees(line.client, id), replica.entity(id).is_some());
            let Some(remote) = replica.entity(id) else {
                assert!(!must, "client {} lacks {id}: {thing:?}", line.client);
                continue;
            };
            let (owned, two) = (thing.owner == Some(line.client), peer.version == Version::Two);
            let scale = if two && !owned { world.config().scale } else { Scale::EXACT };
            let expected = (scale.pose(scale.place(thing.pose)), owned, true);
            assert_eq!(
                (remote.pose(), remote.is_owned(), may),
                expected,
                "{id} at {} in {:?}",
                line.client,
                peer.version
            );
            assert_eq!(remote.get(HEALTH), thing.health.filter(|_| two));
            assert_eq!(remote.get(SECRET), thing.secret.filter(|_| two && owned));
        }
    }
}

/// Near the wall, so that some steps are corrected.
fn somewhere(dice: &mut Random) -> Pose {
    let position = [dice.random_range(WALL - 80.0..WALL), dice.random_range(-40.0..40.0), 0.0];
    Pose { position, rotation: dice.random() }
}

fn change(dice: &mut Random, model: &mut Model, world: &mut World, peers: &mut [Peer]) {
    let (id, client) =
        (model.things.keys().copied().choose(dice), model.eyes.keys().copied().choose(dice));
    let (room, flag) = (Room(dice.random_bool(0.2).into()), dice.random_bool(0.4));
    let (Some(id), Some(client), false) =
        (id, client, dice.random_range(0..model.things.len() + 1) < 3)
    else {
        let pose = somewhere(dice);
        let id = world.spawn(if flag { &CART } else { &HERO }, pose).unwrap();
        model.things.insert(id, Thing { pose, is_cart: flag, ..Thing::default() });
        return;
    };
    let (thing, number) = (model.things.get_mut(&id).unwrap(), dice.random());
    match dice.random_range(0..24) {
        0 | 1 => assert_eq!(world.destroy(id), model.things.remove(&id).is_some()),
        2 => (thing.room, ()) = (room, world.set_room(id, room).unwrap()),
        3 => (thing.always_visible, ()) = (flag, world.set_always_visible(id, flag).unwrap()),
        4 => (thing.health, ()) = (Some(number), world.set(id, HEALTH, &number).unwrap()),
        5 => (thing.secret, ()) = (Some(number), world.set(id, SECRET, &number).unwrap()),
        6 | 7 => {
            thing.owner = (!flag).then_some(client);
            world.transfer(id, thing.owner).unwrap();
        }
        8 | 9 => {
            world.set_hidden(id, client, flag).unwrap();
            _ = if flag {
                thing.hidden_from.insert(client)
            } else {
                thing.hidden_from.remove(&client)
            };
        }
        10 => world.set_budget(client, flag.then(|| dice.random_range(300..3000))).unwrap(),
        11 | 12 => {
            let (radius, common) = (*[15.0, 30.0].choose(dice).unwrap(), [WALL - 40.0, 0.0, 0.0]);
            let views = [
                View::Nothing,
                View::Room(room),
                View::Around { room, position: common, radius },
                View::Around { room, position: somewhere(dice).position, radius },
                View::Following { entity: id, radius },
                model.eyes.values().choose(dice).unwrap().view,
            ];
            let view = *views.choose(dice).unwrap();
            if world.set_view(client, view).is_ok() {
                model.look(client, view);
            }
        }
        13..16 => {
            world.call(id, BOOM, &number).unwrap();
            let lines = peers.iter_mut().filter_map(|peer| peer.line.as_mut());
            lines
                .filter(|line| world.sees(line.client, id))
                .for_each(|it| it.booms.push_back(number));
        }
        16 => {
            let pose = somewhere(dice);
            world.set_pose(id, pose).unwrap();
            model.put(id, pose);
        }
        _ => {
            for id in model.things.keys().copied().sample(dice, number as usize % 16) {
                let reach = if flag { 0.5 } else { 4.0 };
                let pose = model.things[&id]
                    .pose
                    .moved([(); 3].map(|()| dice.random_range(-reach..reach)));
                world.set_pose(id, pose).unwrap();
                model.put(id, pose);
            }
        }
    }
}

/// A replica's request, which may well be refused on either side.
fn ask(dice: &mut Random, replica: &mut Replica) {
    let own = replica.entities().filter(|it| it.is_owned()).choose(dice).map(|it| it.id());
    let Some(any) = replica.entities().choose(dice).map(|it| it.id()) else { return };
    let _ = match (own, dice.random_range(0..8)) {
        (_, 0) => replica.claim(any),
        (_, 1) => replica.call(any, POKE, &1),
        (Some(own), _) => {
            replica.steer(own, [dice.random_range(-9.0..12.0), 1.0, 0.0], dice.random())
        }
        (None, _) => replica.call(any, WAVE, &1),
    };
}
