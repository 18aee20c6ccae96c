//! The registry's part of `oudler serve`.

use std::net::IpAddr;

use anyhow::{Context, ensure};
use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::{Network, parse_network};
use oudler_runtimes::proto::ogc::{
    Host, HostConfig, HostEvent, Mapping, PORT, RaisedQuota, Registry, RegistryConfig,
};

use super::names;
use crate::serve::Shared;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Registry")]
pub struct Options {
    /// The registry's UDP port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = PORT)]
    pub ogc_port: u16,
    /// List this program's tarot and feed servers in other registries too
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',')]
    announce: Vec<String>,
    /// Refuse the plain dialect, whose senders can be forged
    #[arg(long)]
    ogc_refuse_plain: bool,
    /// List hosts seen from a range, such as the registry's own LAN, under a public address
    #[arg(long, value_name = "CIDR=ADDR,...", value_delimiter = ',', value_parser = mapping)]
    ogc_map: Vec<Mapping>,
    /// Refuse everything from these addresses and ranges
    #[arg(long, value_name = "CIDR,...", value_delimiter = ',', value_parser = parse_network)]
    ogc_ban: Vec<Network>,
    /// Let hosts list only these games [default: any]
    #[arg(long, value_name = "GAME,...", value_delimiter = ',')]
    ogc_allow: Vec<String>,
    /// Let each address of a range have more games than 32, and a fixed number of subscribers
    #[arg(long, value_name = "CIDR=GAMES[:SUBSCRIBERS],...", value_delimiter = ',', value_parser = quota)]
    ogc_quota: Vec<Quota>,
}

/// A [`RaisedQuota`] as it is typed.
#[derive(Clone)]
struct Quota {
    network: Network,
    games: u32,
    subscribers: Option<u32>,
}

impl Options {
    pub fn announces(&self) -> bool {
        !self.announce.is_empty()
    }
}

/// The registry that the flags describe.
pub fn machine(options: &Options, shared: &Shared) -> anyhow::Result<Registry> {
    let config = shared.limits.apply(RegistryConfig {
        trust: shared.trust.clone(),
        public_host: shared.public_host.clone(),
        accept_plain: !options.ogc_refuse_plain,
        mappings: options.ogc_map.clone(),
        bans: options.ogc_ban.clone(),
        allowed_games: options.ogc_allow.clone(),
        ..RegistryConfig::default()
    });
    let usual = config.plain.subscribers.per_address.max(config.proven.subscribers.per_address);
    let raised = options.ogc_quota.iter().map(|&Quota { network, games, subscribers }| {
        RaisedQuota { network, games, subscribers: subscribers.unwrap_or(usual) }
    });
    Ok(Registry::new(RegistryConfig { raised: raised.collect(), ..config }, os_seed()?))
}

/// The host for `--announce`, if that was given.
pub fn announcer(options: &Options, shared: &Shared) -> anyhow::Result<Option<Host>> {
    let (names, bind) = (names(&options.announce)?, shared.bind);
    let config = HostConfig { names, bound_address: Some(bind), ..Default::default() };
    let addresses = config.names.iter().filter_map(|name| name.host().parse().ok());
    let unreachable = addresses.filter(|&ip| !config.reaches(ip));
    let trouble = Vec::from_iter(unreachable.map(|ip| cannot_reach(bind, ip)));
    ensure!(trouble.is_empty() || trouble.len() < config.names.len(), trouble.join("; "));
    trouble.iter().for_each(|trouble| log::warn!("{trouble}"));
    Ok(options.announces().then_some(Host::new(shared.limits.apply(config), os_seed()?)))
}

/// Logs what becomes of `--announce`.
pub fn report_announcement(event: HostEvent, options: &Options, shared: &Shared) {
    match event {
        HostEvent::Listed { registry, id, .. } => log::info!("listed at {registry} as game {id}"),
        HostEvent::Refused { registry: Some(registry), why, .. } => {
            log::warn!("the registry at {registry} refuses this server: {why}");
        }
        HostEvent::Refused { why, .. } => log::warn!("this server cannot be announced: {why}"),
        HostEvent::FellBack { registry } => {
            log::warn!("the registry at {registry} is down, or too old to list this server");
        }
        HostEvent::Unresolved { name } => log::warn!(
            "cannot find the registry {:?}: it has no address that --bind {} reaches; still trying",
            options.announce[name].trim(),
            shared.bind
        ),
        HostEvent::Met { .. } => {}
    }
}

/// The net type of this program's own servers. Where the family depends on who asks, it is left
/// for the registry or the announcer to add.
pub fn net_type(shared: &Shared) -> &'static str {
    let is_given = shared.public_host.as_ref().is_some_and(|host| host.parse::<IpAddr>().is_ok());
    match shared.bind.to_canonical() {
        _ if is_given => "TCP",
        IpAddr::V4(_) => "TCP4",
        IpAddr::V6(ip) if ip.is_unspecified() => "TCP",
        IpAddr::V6(_) => "TCP6",
    }
}

fn cannot_reach(bind: IpAddr, registry: IpAddr) -> String {
    format!(
        "a server on {bind} cannot be listed at {registry}; --bind an address that reaches it, \
         such as ::"
    )
}

fn mapping(text: &str) -> anyhow::Result<Mapping> {
    let (from, to) = text.split_once('=').context("write it as 192.168.1.0/24=203.0.113.7")?;
    let to: IpAddr = to.trim().parse().with_context(|| format!("{to:?} is not an IP address"))?;
    Ok(Mapping { from: parse_network(from)?, to })
}

fn quota(text: &str) -> anyhow::Result<Quota> {
    let (network, counts) = text.split_once('=').context("write it as 203.0.113.7=500")?;
    let count = |text: &str| text.trim().parse().with_context(|| format!("{text:?} is no count"));
    let (games, subscribers) = match counts.split_once(':') {
        Some((games, subscribers)) => (count(games)?, Some(count(subscribers)?)),
        None => (count(counts)?, None),
    };
    Ok(Quota { network: parse_network(network)?, games, subscribers })
}
