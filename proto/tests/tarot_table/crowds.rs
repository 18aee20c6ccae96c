//! Many people behind one address, and hoarders at others.

use std::convert::Infallible;
use std::num::NonZeroU32;

use oudler_proto::engine::{Endpoint, Engine, Input, Machine, Outbox, Seed, Service, Time};
use oudler_proto::sim::World;
use oudler_proto::tarot::bot::Level;
use oudler_proto::tarot::rules::Players;
use oudler_proto::tarot::wire::{Holder, Kind, Setup};
use oudler_proto::tarot::{
    self, Autoplay, Destination, Player, PlayerConfig, PlayerEvent, Server, ServerConfig,
};

use crate::rig::{Rig, after, config, has, secs};
use crate::seats::way_back;

const CLUB: &str = "198.51.100.7";

#[test]
fn tables_that_people_have_left_keep_nobody_from_opening_one() {
    let fixed = ServerConfig { tables_per_address: 32, ..config() };
    for config in [config(), fixed, ServerConfig { max_tables: 12, ..config() }] {
        let mut rig = Rig::new(config);
        let people: Vec<_> = (0..12).map(|n| rig.visitor_from(CLUB, &format!("p{n}"))).collect();
        let mut tickets = Vec::new();
        for &conn in people.iter().cycle().take(4 * people.len()) {
            rig.say(conn, "SAY_leave");
            rig.say(conn, "SAY_game create solo 4 x private");
            tickets.push(way_back(&mut rig, conn));
        }
        for back in tickets {
            let conn = rig.visitor_from(CLUB, "Again");
            assert!(has(&rig.ask(conn, &format!("SAY_game {back}")), "INFO_live"));
            rig.cut(conn);
        }
    }
}

#[test]
fn a_deal_counts_against_its_tables_creator_only_if_they_played_in_it() {
    const STRANGER: &str = "203.0.113.1";
    let mut rig = Rig::new(config());
    let (ann, eve) = (rig.visitor_from(CLUB, "Ann"), rig.visitor_from(STRANGER, "Eve"));
    rig.say(ann, "SAY_game create casual 4 den");
    rig.say(eve, "SAY_game join den\nSAY_bots");
    rig.play_until(&[ann, eve], "play_again");
    rig.say(ann, "SAY_leave");
    for _ in 0..2 {
        rig.step(&[eve]);
        rig.play_until(&[eve], "play_again");
    }
    let holders = rig.finished().into_iter().map(|deal| deal.address.unwrap().to_string());
    assert_eq!(holders.collect::<Vec<_>>(), [CLUB, STRANGER, STRANGER]);
}

#[test]
fn a_seated_person_resumes_on_a_full_server_where_nobody_else_gets_a_table() {
    let mut config = config();
    config.connections.total = 16;
    let mut rig = Rig::new(config);
    let ann = rig.visitor_from(CLUB, "Ann");
    rig.say(ann, "SAY_game create solo 4 den");
    let back = way_back(&mut rig, ann);
    (1..16).for_each(|n| _ = rig.visitor_from(&format!("10.0.{n}.1"), "Eve"));

    let [bob, silent] = ["Bob", "Cy"].map(|nick| rig.visitor_from(CLUB, nick));
    assert_eq!(rig.ask(bob, "SAY_game watch den"), ["ERROR limit the server is full"]);
    rig.wait(secs(10));
    assert_eq!(rig.heard(silent), ["ERROR limit the server is full"]);
    assert!(rig.is_closed(bob) && rig.is_closed(silent));
    rig.cut(bob);
    rig.cut(silent);

    let again = rig.visitor_from(CLUB, "Ann");
    rig.say(again, &format!("SAY_game {back}"));
    rig.wait(secs(60));
    rig.play_until(&[again], "play_again");
}

#[test]
fn a_hoarders_tables_do_not_crowd_others_out_of_the_list() {
    let mut rig = Rig::new(config());
    for n in 0..120 {
        let eve = rig.visitor_from("203.0.113.1", "Eve");
        assert!(has(&rig.ask(eve, &format!("SAY_game create casual 4 a{n}")), "INFO_live"));
    }
    let ann = rig.visitor_from(CLUB, "Ann");
    rig.say(ann, "SAY_game create casual 4 zoo");
    assert!(after(&rig.ask(ann, "ASK_game_list"), "INFO_game_list").contains("zoo:casual"));
}

#[test]
fn bots_that_look_for_each_other_count_no_refusal() {
    let mut world = World::new(1);
    let server = Engine::new(Server::new(config(), Seed::from_number(1)));
    let server = world.add("10.0.0.1".parse().unwrap(), server);
    let addr = world.listen(server, tarot::PORT, Service::MAIN, tarot::FRAMING);
    let bots = [0, 1, 2, 3, 4, 5, 6, 7].map(|n| {
        let kind = if n < 4 { Kind::Tarot } else { Kind::Casual };
        let id = kind.name().parse().unwrap();
        let nick = format!("bot{n}").parse().unwrap();
        let config = PlayerConfig {
            destination: Some(Destination::JoinOrCreate(id, Setup::new(kind, Players::Four))),
            autoplay: Some(Autoplay { level: Level::Easy, deals: NonZeroU32::new(2) }),
            ..PlayerConfig::new(Endpoint::tcp(addr, tarot::FRAMING), nick)
        };
        world.add(CLUB.parse().unwrap(), Engine::new(Player::new(config, Seed::from_number(n))))
    });
    world.run_for(secs(60));
    assert_eq!(bots.map(|bot| world.machine(bot).deals_played()), [2; 8]);
    assert_eq!(world.machine(server).stats().refusals, 0);
}

/// Opens connections and tables for as long as it is let, and keeps them all. A command has it try
/// again.
struct Hoarder {
    server: Endpoint,
    dialled: bool,
    refusals: usize,
}

impl Machine for Hoarder {
    type Command = ();
    type Event = Infallible;

    fn handle(&mut self, _: Time, input: Input<'_>, out: &mut Outbox<'_, Infallible>) {
        match input {
            Input::Timer => {
                (0..2500).for_each(|_| _ = out.dial(&self.server));
                self.dialled = true;
            }
            Input::Opened { conn, .. } => {
                out.send(conn, "SAY_nick Eve");
                for _ in 0..2 {
                    out.send(conn, "SAY_leave");
                    out.send(conn, "SAY_game create solo 4 x private");
                }
            }
            Input::Message { payload, .. } if payload.starts_with(b"ERROR limit") => {
                self.refusals += 1
            }
            _ => {}
        }
    }

    fn command(&mut self, _: Time, (): (), _: &mut Outbox<'_, Infallible>) {
        self.dialled = false;
    }

    fn deadline(&self) -> Option<Time> {
        (!self.dialled).then_some(Time::ZERO)
    }
}

#[test]
fn a_hundred_behind_one_address_sit_drop_and_resume_beside_a_hoarder() {
    let mut world = World::new(1);
    let server = Engine::new(Server::new(ServerConfig::default(), Seed::from_number(1)));
    let server = world.add("10.0.0.1".parse().unwrap(), server);
    let addr = world.listen(server, tarot::PORT, Service::MAIN, tarot::FRAMING);
    let endpoint = Endpoint::tcp(addr, tarot::FRAMING);
    let hoarder = Hoarder { server: endpoint.clone(), dialled: false, refusals: 0 };
    let hoarder = world.add("203.0.113.1".parse().unwrap(), Engine::new(hoarder));
    world.run_for(secs(1));
    let hoard = world.machine(server).stats();
    assert!(hoard.clients > 1000 && hoard.tables > 500 && world.machine(hoarder).refusals > 0);

    let club: Vec<_> = (0..100)
        .map(|n| {
            let (id, nick) = (format!("t{}", n / 4).parse().unwrap(), format!("p{n}"));
            let setup = Setup::new(Kind::Casual, Players::Four);
            let config = PlayerConfig {
                destination: Some(Destination::JoinOrCreate(id, setup)),
                ..PlayerConfig::new(endpoint.clone(), nick.parse().unwrap())
            };
            world.add(CLUB.parse().unwrap(), Engine::new(Player::new(config, Seed::from_number(n))))
        })
        .collect();
    let hands = |world: &mut World| {
        world.command(hoarder, ());
        world.run_for(secs(10));
        let hand = |&host| {
            let arrived = world.events(host).iter().any(|it| matches!(it, PlayerEvent::Arrived));
            let table = world.machine::<Player>(host).table().expect("each has a table");
            assert!(arrived && table.holders[..4] == [Some(Holder::Person); 4]);
            table.deal.unwrap().hand
        };
        club.iter().map(hand).collect::<Vec<_>>()
    };
    let before = hands(&mut world);
    club.iter().for_each(|&host| world.reset_connections(host));
    assert_eq!(hands(&mut world), before);
}
