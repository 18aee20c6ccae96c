//! What players are told, what they cannot tell, and what is written of them.

use std::collections::BTreeSet;
use std::time::Duration;

use oudler_proto::engine::{ConnId, Endpoint, Engine, Seed, Service};
use oudler_proto::sim::World;
use oudler_proto::tarot::bot::Level;
use oudler_proto::tarot::rules::{Phase, Players, parse_records};
use oudler_proto::tarot::wire::{Kind, Setup};
use oudler_proto::tarot::{
    self, Autoplay, Change, Destination, Player, PlayerConfig, PlayerEvent, Server, ServerConfig,
    ServerEvent,
};

use crate::rig::{Rig, config, dealing, has};
use crate::seats::way_back;
use crate::store::Saved;

const MILLISECOND: Duration = Duration::from_millis(1);

/// Lets time pass until `conn` hears something, with a thinker that takes longer the more choices
/// it has. Returns that time, and those lines.
fn listen(rig: &mut Rig, conn: ConnId, phases: &mut BTreeSet<Phase>) -> (Duration, Vec<String>) {
    let start = rig.now;
    loop {
        let lines = rig.heard(conn);
        if !lines.is_empty() {
            return (rig.now - start, lines);
        }
        match rig.events.pop() {
            Some(ServerEvent::Think(mut thought)) => {
                phases.extend(thought.knowledge.question());
                rig.wait(MILLISECOND / 2 * thought.knowledge.choices().len() as u32);
                thought.budget.0 = 0;
                rig.command(thought.think());
            }
            _ => rig.wait(MILLISECOND / 2),
        }
    }
}

#[test]
fn each_move_of_a_bot_and_each_hint_takes_the_same_time() {
    let mut rig = Rig::new(ServerConfig { thinkers: 1, ..config() });
    let [ann] = rig.table("solo 5", "");
    let (mut waits, mut phases) = (BTreeSet::new(), BTreeSet::new());
    while rig.engine.machine().stats().deals < 30 {
        let (topic, mut since_turn) = (rig.topic(ann).to_owned(), Duration::ZERO);
        rig.heard(ann);
        if matches!(&*topic, "bid" | "card") {
            rig.say(ann, "ASK_hint");
            waits.insert(listen(&mut rig, ann, &mut BTreeSet::new()).0);
        }
        if topic == "bid" {
            rig.answer(ann, "SAY_bid PASSE")
        } else {
            rig.step(&[ann])
        }
        // Each turn but the first is opened by a bot's move.
        let mut first = true;
        while first || rig.question(ann).is_none() {
            let (wait, lines) = listen(&mut rig, ann, &mut phases);
            since_turn += wait;
            for _ in lines.iter().filter(|line| line.starts_with("INFO_order")) {
                if !std::mem::take(&mut first) {
                    waits.insert(std::mem::take(&mut since_turn));
                }
            }
        }
    }
    use Phase::*;
    assert_eq!(phases, [Bid, Call, Discard, Chelem, Poignee, Card].into());
    assert_eq!(waits.len(), 1, "{waits:?}");
}

#[test]
fn each_move_of_a_client_that_plays_by_itself_takes_the_same_time() {
    let mut world = World::new(1);
    let server = Engine::new(Server::new(config(), Seed::from_number(1)));
    let server = world.add("10.0.0.1".parse().unwrap(), server);
    let addr = world.listen(server, tarot::PORT, Service::MAIN, tarot::FRAMING);
    let [ann, ..] = ["Ann", "Bob", "Cy"].map(|nick| {
        let setup = Setup::new(Kind::Tarot, Players::Three);
        let config = PlayerConfig {
            destination: Some(Destination::JoinOrCreate("den".parse().unwrap(), setup)),
            autoplay: Some(Autoplay { level: Level::Medium, deals: None }),
            ..PlayerConfig::new(Endpoint::tcp(addr, tarot::FRAMING), nick.parse().unwrap())
        };
        let player = Engine::new(Player::new(config, Seed::from_number(2)));
        world.add("10.0.0.2".parse().unwrap(), player)
    });
    let (mut turn, mut waits) = (world.now(), BTreeSet::new());
    while world.machine(ann).deals_played() < 4 {
        world.run_for(MILLISECOND / 2);
        let own = world.machine(ann).table().and_then(|table| table.seat);
        for event in world.events(ann) {
            match event {
                PlayerEvent::Deal(Change::Card(seat, _), _) if Some(seat) != own => {
                    waits.insert(world.now() - turn);
                }
                PlayerEvent::Deal(Change::Turn, _) => turn = world.now(),
                _ => {}
            }
        }
    }
    assert!(waits.len() == 1 && waits.first() >= Some(&(25 * MILLISECOND)), "{waits:?}");
}

#[test]
fn players_are_told_when_the_deals_can_be_known() {
    let unseeded = |config| ServerConfig { shuffle_seed: None, ..config };
    let set = unseeded(dealing(&["", "", "", ""]));
    for (config, setup, is_told) in [
        (config(), "solo 3", true),
        (set.clone(), "tarot 3", true),
        (set, "solo 3", false),
        (unseeded(config()), "tarot 3", false),
    ] {
        let mut rig = Rig::new(config);
        let [ann] = rig.table(setup, "");
        assert_eq!(has(&rig.heard(ann), "INFO the deals here can be known"), is_told, "{setup}");
    }
}

#[test]
fn the_record_says_how_many_moves_a_bot_made_for_a_person() {
    let mut saved = Saved::new();
    let [ann, bob] = ["Ann", "Bob"].map(|nick| {
        saved.enter(nick, if nick == "Ann" { "create casual 4 den" } else { "join den" })
    });
    let back = way_back(&mut saved.rig, ann);
    saved.rig.say(ann, "SAY_bots");
    saved.rig.say(bob, "SAY_leave");
    (0..8).for_each(|_| saved.rig.step(&[ann]));
    let mut saved = saved.stop(Duration::ZERO);
    let (ann, _) = saved.account(&back);
    while saved.rig.finished().is_empty() {
        saved.rig.step(&[ann]);
    }
    let record = saved.rig.finished()[0].record().unwrap();
    let text = record.to_string();
    let stand_ins: Vec<_> = text.lines().filter(|line| line.starts_with("stand-in")).collect();
    let moves = 19 + text.lines().filter(|line| line.starts_with("discard 2")).count();
    assert_eq!(stand_ins, [format!("stand-in 2 {moves}")], "{text}");
    assert_eq!(parse_records(&text), Ok(vec![record]));
}
