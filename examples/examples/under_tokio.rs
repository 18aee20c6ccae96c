//! A registry, a host and a browser as tokio tasks. The `async-io` runtime is one plain future,
//! so any executor can run it.
//!
//! `cargo run --example under_tokio`

use oudler_runtimes::proto::engine::{Engine, Service};
use oudler_runtimes::proto::ogc::{
    Browser, BrowserConfig, Game, Host, HostCommand, HostConfig, Registry, RegistryConfig,
};
use oudler_runtimes::{Node, async_io, os_seed};
use tokio::sync::watch;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut registry = Node::new(Engine::new(Registry::new(RegistryConfig::default(), os_seed()?)));
    let registries = vec![registry.bind("127.0.0.1:0".parse()?, Service::MAIN)?];
    tokio::spawn(async_io::run(registry, |_, _| {}));

    // Events come out through any channel...
    let config = BrowserConfig { registries: registries.clone(), ..Default::default() };
    let browser = Node::new(Engine::new(Browser::new(config, os_seed()?)));
    let (counter, mut count) = watch::channel(0);
    tokio::spawn(async_io::run(browser, move |_, control| {
        counter.send_replace(control.machine().games().len());
    }));

    // ...and commands go in through a handle, which never blocks.
    let config = HostConfig { registries, ..Default::default() };
    let host = Node::new(Engine::new(Host::new(config, os_seed()?)));
    let handle = host.handle();
    let host = tokio::spawn(async_io::run(host, |event, _| println!("host: {event:?}")));
    handle.send(HostCommand::Announce { key: 0, port: Some(5000), game: Game::new("Chess") })?;
    count.wait_for(|&games| games == 1).await?;
    println!("the browser sees the game");

    // A clean stop withdraws it.
    handle.stop();
    host.await??;
    count.wait_for(|&games| games == 0).await?;
    println!("and sees it leave");
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
