//! Starting a server's process from what is on its disk.

use std::time::Duration;

use oudler_proto::bundle::{self, Bundle, Command, Parts};
use oudler_proto::engine::{Child, Engine, Payload, Restore, Stored, Time};
use oudler_proto::feed::demo::{Tag, TagConfig};
use oudler_proto::ogc::{Game, Registry};
use oudler_proto::web::Upgrade;
use oudler_proto::{feed, tarot, web};

use super::{Contract, Part, Server};
use crate::sim::feed::{CHAOS, Chaos};
use crate::sim::stage::{Dice, Shared, Stage};
use crate::sim::visitor;

impl Server {
    /// A process whose clock starts at zero, when the wall clock shows `wall`.
    pub fn boot(shared: &Shared, wall: Duration) -> Engine<Server> {
        let stage = &mut *shared.borrow_mut();
        let adverts = [(bundle::TAROT, tarot::PORT), (bundle::FEED, feed::PORT)];
        let advertise = |(service, port)| {
            (Time::ZERO, Command::Advertise { service, port, game: Game::new("oudler") })
        };
        Engine::new(Server {
            bundle: Child::new(compose(stage, wall)),
            chaos: Child::serving(CHAOS, chaos(stage)),
            next_meddling: None,
            contract: Contract::default(),
            answers: adverts.map(advertise).into(),
            next_write: None,
            wall_origin: wall,
            stage: shared.clone(),
        })
    }
}

fn compose(stage: &mut Stage, wall: Duration) -> Bundle {
    let durable = stage.is_durable();
    let Stage { plan, dice, disk, .. } = stage;
    let mut registry = Registry::new(plan.registry.clone(), dice.seed());
    let mut tarot = tarot::Server::new(plan.tarot.clone(), dice.seed());
    if plan.has_store {
        restore(&mut registry, wall, disk.stored(Part::Registry));
        let restore_tables = if plan.fetches { restore_index } else { restore };
        restore_tables(&mut tarot, wall, disk.stored(Part::Tarot));
    }
    stage.registry.restarted(&registry, durable, &mut stage.counts);

    let mut tag = TagConfig { wanderers: 4, ..TagConfig::default() };
    tag.server.tick = Duration::from_millis(250);
    let upgrades = vec![
        Upgrade { path: "/tarot", service: bundle::TAROT, payload: Payload::Text },
        Upgrade { path: "/feed", service: bundle::FEED, payload: Payload::Binary },
        Upgrade { path: "/chaos", service: CHAOS, payload: Payload::Binary },
    ];
    let web = web::Config { assets: vec![visitor::PAGE], upgrades, ..web::Config::default() };
    Bundle::new(Parts {
        registry: Some(registry),
        tarot: Some(tarot),
        feed: Some(Tag::server(tag, dice.seed()).expect("the wanderers fit")),
        web: Some(web::Server::new(web)),
        ..Parts::default()
    })
}

fn chaos(Stage { plan, dice, archive, .. }: &mut Stage) -> feed::Server<Chaos> {
    let game = Chaos::new(Dice(dice.seed().random()), plan.population);
    let mut server = feed::Server::new(game, plan.feed.clone(), dice.seed());
    let (game, world) = server.parts_mut();
    archive.restore(game, world);
    server
}

fn restore_index(server: &mut tarot::Server, wall: Duration, stored: &Stored) {
    let mut indexer =
        server.restore_index(Time::ZERO, wall, stored.format).expect("its own format");
    for (key, record) in &stored.records {
        indexer.add(key, record).expect("the server reads what it saved");
    }
}

fn restore(machine: &mut impl Restore, wall: Duration, stored: &Stored) {
    if let Err(why) = machine.restore(Time::ZERO, wall, stored) {
        panic!("the server cannot read what it saved: {why}");
    }
}
