//! Players and a server on a virtual network.

use std::net::SocketAddr;
use std::num::NonZeroU32;

use oudler_proto::engine::{CloseReason, Endpoint, Engine, Seed, Service, Time};
use oudler_proto::sim::{Host, World};
use oudler_proto::tarot::bot::Level;
use oudler_proto::tarot::rules::{Action, Bid, Players};
use oudler_proto::tarot::wire::{Entry, Kind, Setup};
use oudler_proto::tarot::{
    self, Autoplay, Change, Departure, Destination, Player, PlayerCommand, PlayerConfig,
    PlayerEvent, Server, ServerEvent, Stop,
};

use crate::rig::{NICKS, config, secs};
use crate::store::{EPOCH, Saved};

struct Scene {
    world: World,
    server: Host<Server>,
    addr: SocketAddr,
}

fn server() -> Engine<Server> {
    Engine::new(Server::new(config(), Seed::from_number(1)))
}

fn den(kind: Kind, players: Players) -> Destination {
    Destination::JoinOrCreate("den".parse().unwrap(), Setup::new(kind, players))
}

impl Scene {
    fn new() -> Scene {
        let mut world = World::new(1);
        let server = world.add("10.0.0.1".parse().unwrap(), server());
        let addr = world.listen(server, tarot::PORT, Service::MAIN, tarot::FRAMING);
        Scene { world, server, addr }
    }

    /// A player who plays so many `deals` by itself, or none.
    fn player(&mut self, nick: &str, to: Destination, deals: u32) -> Host<Player> {
        let deals = NonZeroU32::new(deals);
        let config = PlayerConfig {
            destination: Some(to),
            autoplay: deals.map(|_| Autoplay { level: Level::Easy, deals }),
            ..PlayerConfig::new(Endpoint::tcp(self.addr, tarot::FRAMING), nick.parse().unwrap())
        };
        let engine = Engine::new(Player::new(config, Seed::from_number(2)));
        self.world.add("10.0.0.2".parse().unwrap(), engine)
    }

    fn events_after(&mut self, seconds: u64, player: Host<Player>) -> Vec<PlayerEvent> {
        self.world.run_for(secs(seconds));
        self.world.events(player)
    }
}

#[test]
fn players_who_race_to_one_table_all_sit_and_play() {
    for size in Players::ALL {
        let mut scene = Scene::new();
        let nicks = &NICKS[..size.count()];
        let players: Vec<_> =
            nicks.iter().map(|it| scene.player(it, den(Kind::Tarot, size), 5)).collect();
        for player in players {
            let events = scene.events_after(60, player);
            assert!(!events.iter().any(|it| matches!(it, PlayerEvent::Refused(..))));
            assert_eq!(scene.world.machine(player).deals_played(), 5);
            assert_eq!(events.last(), Some(&PlayerEvent::Lobby));
        }
    }
}

#[test]
fn a_player_notices_a_silent_death_and_takes_its_seat_back() {
    let mut scene = Scene::new();
    let ann = scene.player("Ann", den(Kind::Solo, Players::Four), 0);
    scene.world.run_for(secs(1));
    let before = scene.world.machine(ann).table().cloned();
    scene.world.set_reachable(ann, false);
    let lost = |it: &_| matches!(it, PlayerEvent::Reconnecting { why: CloseReason::Lost, .. });
    assert!(scene.events_after(120, ann).iter().any(lost));
    scene.world.set_reachable(ann, true);
    assert!(scene.events_after(30, ann).contains(&PlayerEvent::Arrived));
    assert_eq!(scene.world.machine(ann).table().cloned(), before);
}

#[test]
fn a_player_whose_table_is_gone_is_told_and_waits_in_the_lobby() {
    let mut scene = Scene::new();
    let ann = scene.player("Ann", den(Kind::Solo, Players::Four), 0);
    scene.world.run_for(secs(1));
    scene.world.restart(scene.server, server());
    let events = scene.events_after(10, ann);
    assert!(
        events.ends_with(&[PlayerEvent::Left(Departure::Lost), PlayerEvent::Lobby]),
        "{events:?}"
    );
}

#[test]
fn a_player_whose_table_cannot_be_read_yet_tries_again_ever_more_slowly() {
    let mut saved = Saved::new();
    let (_, back) = saved.solo("4 den");
    let stored = saved.stored;
    let restart = |scene: &mut Scene| {
        let mut server = Server::new(config(), Seed::from_number(1));
        let mut indexer = server.restore_index(Time::ZERO, EPOCH, stored.format).unwrap();
        stored.records.iter().for_each(|(key, record)| indexer.add(key, record).unwrap());
        scene.world.restart(scene.server, Engine::new(server));
    };
    // Answers for a minute, and returns how many fetches there were.
    let serve = |scene: &mut Scene, works: bool| {
        let mut fetches = 0;
        for _ in 0..600 {
            scene.world.run_for(secs(1) / 10);
            for event in scene.world.events(scene.server) {
                let ServerEvent::Fetch(fetch) = event else { continue };
                let record = &stored.records[fetch.key()][..];
                let answer = if works { fetch.found(record) } else { fetch.failed() };
                scene.world.command(scene.server, answer);
                fetches += 1;
            }
        }
        fetches
    };
    let mut scene = Scene::new();
    restart(&mut scene);
    let ticket = back.strip_prefix("resume ").unwrap().parse().unwrap();
    let ann = scene.player("Ann", Entry::Resume(ticket).into(), 0);
    serve(&mut scene, true);
    assert!(scene.world.events(ann).contains(&PlayerEvent::Arrived));

    restart(&mut scene);
    let tries = serve(&mut scene, false);
    assert!((5..30).contains(&tries), "{tries}");
    serve(&mut scene, true);
    let events = scene.world.events(ann);
    assert!(events.contains(&PlayerEvent::Arrived), "{events:?}");
    assert!(!events.iter().any(|it| matches!(it, PlayerEvent::Refused(..) | PlayerEvent::Left(_))));
}

#[test]
fn a_replaced_player_stops_rather_than_fight_for_the_seat() {
    let mut scene = Scene::new();
    let old = scene.player("Ann", den(Kind::Solo, Players::Four), 0);
    scene.world.run_for(secs(1));
    let ticket = scene.world.machine(old).ticket().unwrap();
    let new = scene.player("Ann", Entry::Resume(ticket).into(), 1);
    assert_eq!(scene.events_after(60, old).last(), Some(&PlayerEvent::Stopped(Stop::Replaced)));
    assert_eq!(scene.world.machine(new).deals_played(), 1);
}

#[test]
fn a_player_sent_elsewhere_leaves_its_table_first() {
    let mut scene = Scene::new();
    let ann = scene.player("Ann", den(Kind::Solo, Players::Four), 0);
    scene.world.run_for(secs(1));
    let other = Entry::Create("hall".parse().unwrap(), Setup::new(Kind::Casual, Players::Three));
    scene.world.command(ann, PlayerCommand::Nick("Anna".parse().unwrap()));
    scene.world.command(ann, PlayerCommand::Go(other.into()));
    assert!(scene.events_after(1, ann).contains(&PlayerEvent::Left(Departure::Chosen)));
    let table = scene.world.machine(ann).table().unwrap();
    assert_eq!((table.id.as_str(), table.nicks[0].unwrap().as_str()), ("hall", "Anna"));

    scene.world.command(ann, PlayerCommand::Chat(format!("a\nSAY_leave {}", "é".repeat(900))));
    let [PlayerEvent::Chat { text, .. }] = &scene.events_after(1, ann)[..] else { panic!() };
    assert!(text.starts_with("a?SAY_leave é"));
}

#[test]
fn a_server_that_was_never_reached_is_not_dialled_again() {
    let mut scene = Scene::new();
    scene.addr.set_port(1);
    let ann = scene.player("Ann", den(Kind::Solo, Players::Four), 0);
    let stopped = PlayerEvent::Stopped(Stop::Unreachable(CloseReason::Unreachable));
    assert_eq!(scene.events_after(60, ann), [stopped]);
}

#[test]
fn a_question_repeated_after_a_refusal_is_not_answered_twice() {
    let mut scene = Scene::new();
    let ann = scene.player("Ann", den(Kind::Solo, Players::Four), 0);
    scene.world.run_for(secs(1));
    scene.world.events(ann);
    scene.world.command(ann, PlayerCommand::Bots);
    scene.world.command(ann, PlayerCommand::Act(Action::Bid(Bid::Pass)));
    let events = scene.events_after(1, ann);
    assert!(matches!(
        events[..],
        [PlayerEvent::Refused(..), PlayerEvent::Deal(Change::Bid(..), _), ..]
    ));
}
