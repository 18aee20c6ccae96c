//! `oudler ogc announce`.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use anyhow::{Context, bail};
use oudler_runtimes::proto::engine::{Engine, HostName, Service, Time};
use oudler_runtimes::proto::ogc::{Game, Host, HostCommand, HostConfig, HostEvent};
use oudler_runtimes::{Node, os_seed};

use super::{Servers, names, no_such_name, split_tag};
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
    /// How to connect: TCP4, TCP6, UDP4 or UDP6. TCP and UDP get the digit of the listed address
    #[arg(long, value_name = "TYPE", default_value = "UDP")]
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
    let names = names(&options.servers.servers)?;
    let config = HostConfig { names: names.clone(), ..Default::default() };
    let mut engine = Engine::new(Host::new(config, os_seed()?));
    let port = options.port.filter(|&port| Some(port) != options.from_port);
    engine.command(Time::ZERO, HostCommand::Announce { key: 0, port, game: options.game() });
    let mut node = Node::new(engine);
    if let Some(port) = options.from_port {
        let is_ipv4 = |name: &HostName| name.host().parse::<Ipv4Addr>().is_ok();
        let has_ipv6 = || UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).is_ok();
        let any: SocketAddr = match !names.iter().all(is_ipv4) && has_ipv6() {
            true => (Ipv6Addr::UNSPECIFIED, port).into(),
            false => (Ipv4Addr::UNSPECIFIED, port).into(),
        };
        node.bind(any, Service::MAIN)
            .with_context(|| format!("cannot send from port {port}; choose another --from-port"))?;
    }

    let has_port = port.is_some();
    let mut progress = Progress { names, has_port, ..Default::default() };
    let mut outcome = Ok(());
    common::run(node, |event, control| {
        if outcome.is_ok() {
            outcome = progress.report(event, control.machine());
        }
        if outcome.is_err() {
            control.stop();
        }
    })?;
    outcome
}

/// What each registry has come to.
#[derive(Default)]
struct Progress {
    names: Vec<HostName>,
    has_port: bool,
    /// The names whose lookup has failed.
    unknown: Vec<usize>,
    /// For each address that has answered, whether it refuses for good.
    refuses: BTreeMap<SocketAddr, bool>,
}

impl Progress {
    /// Fails once every registry has no such name, or has refused for good.
    fn report(&mut self, event: HostEvent, host: &Host) -> anyhow::Result<()> {
        let trouble = match event {
            HostEvent::Listed { registry, id, .. } => {
                self.refuses.insert(registry, false);
                common::report(format_args!("listed as {id} at {registry}"));
                return Ok(());
            }
            HostEvent::Met { peer, .. } => {
                common::report(format_args!("met {peer}"));
                return Ok(());
            }
            HostEvent::Refused { registry: None, why, .. } => return Err(why.into()),
            HostEvent::Refused { registry: Some(registry), why, .. } => {
                self.refuses.insert(registry, !why.may_pass());
                format!("the registry at {registry} refuses: {why}")
            }
            HostEvent::Unresolved { name } => {
                self.unknown.push(name);
                no_such_name(&self.names[name])
            }
            HostEvent::FellBack { registry } => {
                let advice = match self.has_port {
                    true => "an old registry needs --from-port for --port",
                    false => "announcing in the plain dialect too",
                };
                log::warn!("no answer from {registry} yet; {advice}");
                return Ok(());
            }
        };
        if (0..self.names.len()).all(|name| self.is_hopeless(name, host)) {
            bail!(trouble);
        }
        log::warn!("{trouble}; still trying");
        Ok(())
    }

    fn is_hopeless(&self, name: usize, host: &Host) -> bool {
        if host.addresses(name).next().is_none() {
            return self.unknown.contains(&name);
        }
        let answers = host.addresses(name).filter_map(|addr| self.refuses.get(&addr).copied());
        answers.reduce(|all, refuses| all && refuses).unwrap_or(false)
    }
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
