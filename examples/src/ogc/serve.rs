//! The registry's part of `oudler serve`.

use std::net::IpAddr;

use anyhow::{Context, ensure};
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
    let (registries, bind) = (resolve_all(&options.announce)?, shared.bind);
    for registry in &registries {
        ensure!(
            reaches(bind, registry.ip()),
            "a server on {bind} cannot be listed at {registry}; --bind an address that reaches \
             it, such as ::"
        );
    }
    let config = shared.limits.apply(HostConfig { registries, ..Default::default() });
    Ok(options.announces().then_some(Host::new(config, os_seed()?)))
}

/// Whether an announcement can come to `registry` from an address that `bind` serves.
fn reaches(bind: IpAddr, registry: IpAddr) -> bool {
    let (bind, registry) = (bind.to_canonical(), registry.to_canonical());
    let is_dual_stack = bind.is_ipv6() && bind.is_unspecified();
    (is_dual_stack || bind.is_ipv4() == registry.is_ipv4())
        && (registry.is_loopback() || !bind.is_loopback())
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

#[test]
fn a_registry_is_reached_from_its_own_family_and_from_loopback_only_if_local() {
    let cases = [
        ("127.0.0.1", "127.0.0.2", true),
        ("127.0.0.1", "192.0.2.1", false),
        ("0.0.0.0", "192.0.2.1", true),
        ("0.0.0.0", "2001:db8::1", false),
        ("2001:db8::2", "192.0.2.1", false),
        ("::", "192.0.2.1", true),
    ];
    for (bind, registry, expected) in cases {
        let reached = reaches(bind.parse().unwrap(), registry.parse().unwrap());
        assert_eq!(reached, expected, "{bind} to {registry}");
    }
}
