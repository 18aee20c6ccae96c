//! `oudler ogc announce`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, anyhow};
use oudler_runtimes::proto::engine::{Engine, Service, Time};
use oudler_runtimes::proto::ogc::{Game, Host, HostCommand, HostConfig, HostEvent, Refusal};
use oudler_runtimes::{Node, os_seed};

use super::{Servers, resolve_all, split_tag};
use crate::common;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Which game it is, such as Chess
    game: String,
    #[command(flatten)]
    servers: Servers,
    /// The port to join it on [default: the one that this program sends from]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// The UDP port to send from, which is all that an old registry can list
    #[arg(long, value_name = "PORT")]
    from_port: Option<u16>,
    /// The title of this match or server
    #[arg(long, default_value = "")]
    name: String,
    /// The game's version
    #[arg(long, value_name = "VERSION", default_value = "")]
    game_version: String,
    /// How to connect: TCP4, TCP6, UDP4 or UDP6
    #[arg(long, value_name = "TYPE", default_value = "UDP4")]
    net_type: String,
    /// The players who are there
    #[arg(long, value_name = "N", default_value_t = 0)]
    players: u16,
    /// The players there is room for; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 0)]
    max_players: u16,
    /// A word of which six characters are kept
    #[arg(long, default_value = "open")]
    status: String,
    /// Anything else, for the game's own use
    #[arg(long)]
    data: Option<String>,
    /// A tag that browsers can filter by; may be repeated
    #[arg(long = "tag", value_name = "KEY=VALUE")]
    tags: Vec<String>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let registries = resolve_all(&options.servers.servers)?;
    let config = HostConfig { registries: registries.clone(), ..Default::default() };
    let mut engine = Engine::new(Host::new(config, os_seed()?));
    let port = options.port.filter(|&port| Some(port) != options.from_port);
    engine.command(Time::ZERO, HostCommand::Announce { key: 0, port, game: options.game() });
    let mut node = Node::new(engine);
    if let Some(port) = options.from_port {
        let any: IpAddr = match registries.iter().any(SocketAddr::is_ipv6) {
            true => Ipv6Addr::UNSPECIFIED.into(),
            false => Ipv4Addr::UNSPECIFIED.into(),
        };
        node.bind(SocketAddr::new(any, port), Service::MAIN)
            .with_context(|| format!("cannot send from port {port}; choose another --from-port"))?;
    }

    let (mut hopeful, mut outcome) = (registries, Ok(()));
    common::run(node, |event, control| {
        if let Err(error) = report(event, port.is_some(), &mut hopeful) {
            outcome = Err(error);
            control.stop();
        }
    })?;
    outcome
}

/// Fails once every registry has refused for good.
fn report(event: HostEvent, has_port: bool, hopeful: &mut Vec<SocketAddr>) -> anyhow::Result<()> {
    match event {
        HostEvent::Listed { registry, id, .. } => {
            hopeful.push(registry);
            common::report(format_args!("listed as {id} at {registry}"));
        }
        HostEvent::Refused { registry: None, why, .. } => return Err(why.into()),
        HostEvent::Refused { registry: Some(registry), why, .. } => {
            hopeful.retain(|&other| other != registry || why == Refusal::TooFast);
            let refusal = anyhow!("the registry at {registry} refuses: {why}");
            if hopeful.is_empty() {
                return Err(refusal);
            }
            log::warn!("{refusal}");
        }
        HostEvent::FellBack { registry } if has_port => {
            log::warn!(
                "no answer from {registry} yet; an old registry needs --from-port for --port"
            );
        }
        HostEvent::FellBack { registry } => {
            log::warn!("no answer from {registry} yet; announcing in the plain dialect too");
        }
        HostEvent::Met { peer, .. } => common::report(format_args!("met {peer}")),
    }
    Ok(())
}

impl Options {
    fn game(&self) -> Game {
        let game = Game {
            version: self.game_version.clone().into(),
            name: self.name.clone().into(),
            net_type: self.net_type.clone().into(),
            players: self.players,
            max_players: self.max_players,
            status: self.status.clone().into(),
            data: self.data.clone().map(Into::into),
            ..Game::new(self.game.trim())
        };
        let tags = self.tags.iter().map(|tag| split_tag(tag));
        tags.fold(game, |game, (key, value)| game.with_tag(key, value))
    }
}
