//! A tarot server and a player beside your own tasks, on your smol executor. The bots think on
//! smol's thread pool, so the loop never waits for them.
//!
//! `cargo run --example smol_tasks`

use std::num::NonZeroU32;

use oudler_runtimes::proto::engine::{Endpoint, Engine, Service};
use oudler_runtimes::proto::tarot::rules::Players;
use oudler_runtimes::proto::tarot::wire::{Entry, Kind, Setup};
use oudler_runtimes::proto::tarot::{
    self, Autoplay, Player, PlayerConfig, PlayerEvent, Server, ServerConfig, ServerEvent,
};
use oudler_runtimes::{Node, os_seed};
use smol::Executor;

async fn evening(executor: &Executor<'_>) -> anyhow::Result<()> {
    let config = ServerConfig { thinkers: 1, ..ServerConfig::default() };
    let mut server = Node::new(Engine::new(Server::new(config, os_seed()?)));
    let addr = server.listen("127.0.0.1:0".parse()?, Service::MAIN, tarot::FRAMING)?;
    let handle = server.handle();

    let (results, finished) = smol::channel::unbounded();
    let scorekeeper = executor.spawn(async move {
        while let Ok((table, number)) = finished.recv().await {
            println!("table {table} has finished deal {number}");
        }
    });
    let serving = oudler_runtimes::smol::run(executor, server, {
        let handle = handle.clone();
        move |event, _| match event {
            ServerEvent::Think(thought) => {
                let handle = handle.clone();
                smol::unblock(move || handle.answer(thought.think())).detach();
            }
            ServerEvent::Finished(deal) => drop(results.try_send((deal.table, deal.number))),
            _ => {}
        }
    });

    let config = PlayerConfig {
        destination: Some(
            Entry::Create("den".parse()?, Setup::new(Kind::Solo, Players::Four)).into(),
        ),
        autoplay: Some(Autoplay { deals: NonZeroU32::new(1), ..Autoplay::default() }),
        ..PlayerConfig::new(Endpoint::tcp(addr, tarot::FRAMING), "Ann".parse()?)
    };
    let player = Node::new(Engine::new(Player::new(config, os_seed()?)));
    let playing = oudler_runtimes::smol::run(executor, player, |event, control| {
        if let PlayerEvent::Left(_) = event {
            control.stop();
            handle.stop();
        }
    });

    let (_server, player) = smol::future::try_zip(serving, playing).await?;
    scorekeeper.await;
    assert_eq!(player.deals_played(), 1);
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let executor = Executor::new();
    smol::block_on(executor.run(evening(&executor)))
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
