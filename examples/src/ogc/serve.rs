//! The registry's part of `oudler serve`.

use std::net::IpAddr;

use anyhow::Context;
use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::{Network, parse_network};
use oudler_runtimes::proto::ogc::{
    Host, HostConfig, Mapping, PORT, RaisedQuota, Registry, RegistryConfig,
};

use super::resolve_all;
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
    /// Let each address of a range have more games than 32, and more subscribers than 16
    #[arg(long, value_name = "CIDR=GAMES[:SUBSCRIBERS],...", value_delimiter = ',', value_parser = quota)]
    ogc_quota: Vec<RaisedQuota>,
}

impl Options {
    pub fn announces(&self) -> bool {
        !self.announce.is_empty()
    }
}

/// The registry that the flags describe.
pub fn machine(options: &Options, shared: &Shared) -> anyhow::Result<Registry> {
    let config = RegistryConfig {
        trust: shared.trust.clone(),
        public_host: shared.public_host.clone(),
        accept_plain: !options.ogc_refuse_plain,
        mappings: options.ogc_map.clone(),
        bans: options.ogc_ban.clone(),
        allowed_games: options.ogc_allow.clone(),
        raised: options.ogc_quota.clone(),
        ..RegistryConfig::default()
    };
    Ok(Registry::new(shared.limits.apply(config), os_seed()?))
}

/// The host for `--announce`. With no such flag it has no registry, and sends nothing.
pub fn announcer(options: &Options, shared: &Shared) -> anyhow::Result<Host> {
    let config = HostConfig { registries: resolve_all(&options.announce)?, ..Default::default() };
    Ok(Host::new(shared.limits.apply(config), os_seed()?))
}

fn mapping(text: &str) -> anyhow::Result<Mapping> {
    let (from, to) = text.split_once('=').context("write it as 192.168.1.0/24=203.0.113.7")?;
    let to: IpAddr = to.trim().parse().with_context(|| format!("{to:?} is not an IP address"))?;
    Ok(Mapping { from: parse_network(from)?, to })
}

fn quota(text: &str) -> anyhow::Result<RaisedQuota> {
    let (network, counts) = text.split_once('=').context("write it as 203.0.113.7=500")?;
    let count = |text: &str| text.trim().parse().with_context(|| format!("{text:?} is no count"));
    let (games, subscribers) = match counts.split_once(':') {
        Some((games, subscribers)) => (count(games)?, count(subscribers)?),
        None => (count(counts)?, RegistryConfig::default().plain.subscribers.per_address),
    };
    Ok(RaisedQuota { network: parse_network(network)?, games, subscribers })
}
