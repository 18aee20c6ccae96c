//! Coin rush, the game of docs/feed-tutorial.md: a server, and a player that plays by itself.
//!
//! `cargo run --example feed_tutorial`

use std::net::SocketAddr;
use std::time::Duration;

use oudler_runtimes::proto::engine::{Endpoint, Engine, Service};
use oudler_runtimes::proto::feed::{self, *};
use oudler_runtimes::{Node, mio, os_seed};

const PLAYER_ID: u32 = 1;
const COIN_ID: u32 = 2;
const SCORE: Property<u32> = Property::new(&[PLAYER_ID], 0);
const GRAB: Rpc<()> = Rpc::new(&[COIN_ID], 0, Caller::Viewer, Audience::All);
const PLAYER: Template = Template::new(PLAYER_ID).steerable().with(&[SCORE.rule()]);
const COIN: Template = Template::new(COIN_ID).with(&[GRAB.rule()]);

struct CoinRush;

fn avatar(world: &World, client: ClientId) -> &Entity {
    world.owned_by(client).find_map(|id| world.entity(id)).expect("each client has an avatar")
}

impl Game for CoinRush {
    fn joined(&mut self, world: &mut World, joiner: &Joiner<'_>) {
        let entity = world.spawn(&PLAYER, Pose::default()).unwrap();
        world.transfer(entity, Some(joiner.client)).unwrap();
        world.set_view(joiner.client, View::Following { entity, radius: 10.0 }).unwrap();
    }

    fn steer(&mut self, _: &World, step: &Step<'_>) -> Pose {
        step.limit_speed(step.to, 10.0)
    }

    fn allow(&mut self, world: &World, call: &Call<'_>) -> bool {
        let coin = call.rpc(GRAB).and_then(|(coin, ())| world.entity(coin));
        coin.is_some_and(|coin| coin.pose().distance(avatar(world, call.client).pose()) <= 1.0)
    }

    fn called(&mut self, world: &mut World, call: &Call<'_>) {
        if let Some((coin, ())) = call.rpc(GRAB) {
            let avatar = avatar(world, call.client);
            world.set(avatar.id(), SCORE, &(avatar.get(SCORE).unwrap_or(0) + 1)).unwrap();
            world.destroy(coin);
        }
    }
}

fn main() -> anyhow::Result<()> {
    let mut server = Server::new(CoinRush, ServerConfig::default(), os_seed()?);
    for x in [4.0, 8.0, 12.0] {
        server.world_mut().spawn(&COIN, Pose::at([x, 1.0, 0.0]))?;
    }
    let mut node = Node::new(Engine::new(server));
    let addr = node.listen("127.0.0.1:0".parse()?, Service::MAIN, feed::FRAMING)?;
    std::thread::spawn(move || mio::run(node, |_, _| {}));
    play(addr)
}

fn play(server: SocketAddr) -> anyhow::Result<()> {
    let replica = Replica::new(ReplicaConfig::new(Endpoint::tcp(server, feed::FRAMING)));
    let mut network = mio::Driver::new(Node::new(Engine::new(replica)))?;
    for _ in 0..3600 {
        network.poll(Some(Duration::ZERO), |event, _| println!("{event:?}"))?;
        let score = network.control().with(|replica, now, _| {
            for (_entity, _pose) in replica.poses(now) {
                // Draw it here.
            }
            chase_a_coin(replica)
        });
        if score == Some(3) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    anyhow::bail!("the coins were not all grabbed")
}

/// One frame's input. Returns the score.
fn chase_a_coin(replica: &mut Replica) -> Option<u32> {
    let me = replica.entities().find(|entity| entity.is_owned())?;
    let (id, here, score) = (me.id(), me.pose(), me.get(SCORE));
    let coin = replica.entities().find(|entity| entity.is(&COIN));
    if let Some((coin, there)) = coin.map(|coin| (coin.id(), coin.pose())) {
        let gap = here.distance(there);
        match gap < 0.9 {
            true => replica.call(coin, GRAB, &()).ok()?,
            false => replica.steer(id, here.offset_to(there).map(|it| it * 0.15 / gap), 0).ok()?,
        }
    }
    score
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}

#[test]
fn four_hundred_steps_in_one_frame_do_not_pass_the_speed_limit() -> anyhow::Result<()> {
    use oudler_runtimes::proto::sim;

    let mut network = sim::World::new(1);
    let server = Server::new(CoinRush, ServerConfig::default(), os_seed()?);
    let server = network.add("10.0.0.1".parse()?, Engine::new(server));
    let addr = network.listen(server, feed::PORT, Service::MAIN, feed::FRAMING);
    let replica = Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, feed::FRAMING)));
    let replica = network.add("10.0.0.2".parse()?, Engine::new(replica));
    // Half a second's slack at first, and then a tenth of a second's run for each frame.
    let mut limit = 5.0;
    network.run_for(Duration::from_secs(10));
    for _ in 0..3 {
        network.with(replica, |replica, _, _| {
            (0..400).try_for_each(|_| replica.steer(EntityId(1), [0.5, 0.0, 0.0], 0))
        })?;
        network.run_for(Duration::from_millis(100));
        let [x, ..] = avatar(network.machine(server).world(), ClientId(1)).pose().position;
        assert!((limit - 0.01..limit + 0.01).contains(&x), "at {x}, for a limit of {limit}");
        limit += 1.0;
    }
    Ok(())
}
