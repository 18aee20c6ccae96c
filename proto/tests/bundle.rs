//! The bundle's own listings follow its players, and nothing else wakes it.

use std::net::SocketAddr;
use std::time::Duration;

use oudler_proto::bundle::{self, Bundle, Command, Event, Parts};
use oudler_proto::engine::{Endpoint, Engine, Framing, Machine, Seed, Service, Time};
use oudler_proto::feed::demo::{Tag, TagConfig};
use oudler_proto::feed::{Replica, ReplicaConfig};
use oudler_proto::ogc::{Game, Registry};
use oudler_proto::sim::{Host, Probe, Recorder, World};
use oudler_proto::{feed, tarot, web};

const MOMENT: Duration = Duration::from_millis(200);
const RECOUNT: Duration = Duration::from_millis(1200);

/// A bundle that lists one game server, and where that and the web port listen.
fn serve(service: Service, framing: Framing) -> (World, Host<Bundle>, [SocketAddr; 2]) {
    let seed = || Seed::from_number(1);
    let tag = || Tag::server(TagConfig { wanderers: 0, ..TagConfig::default() }, seed()).unwrap();
    let bundle = Bundle::new(Parts {
        registry: Some(Registry::new(Default::default(), seed())),
        tarot: Some(tarot::Server::new(Default::default(), seed())),
        feed: (service == bundle::FEED).then(tag),
        web: Some(web::Server::new(Default::default())),
        ..Parts::default()
    });
    let mut world = World::new(1);
    let server = world.add([10, 0, 0, 1].into(), Engine::new(bundle));
    let addr = world.listen(server, 0, service, framing);
    let web = world.listen(server, 0, bundle::WEB, web::FRAMING);
    world.command(server, Command::Advertise { service, port: addr.port(), game: Game::new("Go") });
    (world, server, [addr, web])
}

fn visit(world: &mut World, addr: SocketAddr) -> Host<Probe> {
    let visitor = world.add([10, 0, 0, 2].into(), Engine::new(Probe::default()));
    world.with(visitor, |_, _, out| out.dial(&Endpoint::tcp(addr, Framing::Lines)));
    world.run_for(MOMENT);
    visitor
}

/// The players that are listed after a recount, and how often the list has changed.
fn listed(world: &mut World, server: Host<Bundle>) -> (u16, u64) {
    world.run_for(RECOUNT);
    let registry = world.machine(server).registry().unwrap();
    let listing = registry.games([10, 0, 0, 1].into()).next().unwrap();
    (listing.game.players, registry.stats().changes)
}

#[test]
fn a_crowd_that_comes_or_goes_is_one_change() {
    let (mut world, server, [addr, _]) = serve(bundle::TAROT, tarot::FRAMING);
    assert_eq!(listed(&mut world, server), (0, 1));
    let crowd = [(); 3].map(|()| visit(&mut world, addr));
    assert_eq!(listed(&mut world, server), (3, 2));
    crowd.into_iter().for_each(|player| world.reset_connections(player));
    assert_eq!(listed(&mut world, server), (0, 3));
}

#[test]
fn a_client_of_the_feed_counts_while_it_is_joined() {
    let (mut world, server, [addr, _]) = serve(bundle::FEED, feed::FRAMING);
    let replica = Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, feed::FRAMING)));
    let replica = world.add([10, 0, 0, 2].into(), Engine::new(replica));
    assert_eq!(listed(&mut world, server), (1, 2));
    world.stop(replica);
    assert_eq!(listed(&mut world, server), (0, 3));
}

#[test]
fn a_visitor_of_the_web_port_sets_no_timer_for_a_recount() {
    let (mut world, server, [_, web]) = serve(bundle::TAROT, tarot::FRAMING);
    let visitor = visit(&mut world, web);
    assert_eq!(world.machine(server).web().unwrap().stats().connections, 1);
    world.reset_connections(visitor);
    world.run_for(MOMENT);
    assert_eq!(world.machine(server).deadline(), None);
}

#[test]
fn the_wall_clock_is_read_again_only_when_a_visitor_finds_it_old() {
    let web = Some(web::Server::new(Default::default()));
    let mut engine = Engine::new(Bundle::new(Parts { web, ..Parts::default() }));
    let asks = |engine: &mut Engine<Bundle>, millis| {
        let (now, mut asks) = (Time::from(Duration::from_millis(millis)), 0);
        engine.accept(now, bundle::WEB, ([10, 0, 0, 2], 5000).into(), web::FRAMING).unwrap();
        let count = |event| asks += usize::from(matches!(event, Event::ReadWallClock));
        Recorder::default().settle(now, engine, count);
        asks
    };
    assert_eq!(asks(&mut engine, 0), 0);
    engine.command(Time::ZERO, Command::WallClock(Duration::from_secs(1_800_000_000)));
    assert_eq!([900, 1000, 3000].map(|millis| asks(&mut engine, millis)), [0, 1, 0]);
}
