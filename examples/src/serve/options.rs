//! The flags of `oudler serve`.

use std::ffi::OsString;
use std::net::{AddrParseError, IpAddr, SocketAddr};
use std::path::PathBuf;

use anyhow::ensure;
use oudler_runtimes::proto::engine::Trust;

use crate::settings::{self, Settings};
use crate::state::{self, Location};
use crate::{feed, ogc, tarot, web};

/// The settings of `oudler serve`.
#[derive(clap::Args)]
pub struct Options {
    /// What to run [default: all]
    #[arg(value_name = "SERVICE", ignore_case = true)]
    services: Vec<Part>,
    /// Serve /metrics and /health on this port; on loopback, unless an address is given
    #[arg(long, value_name = "[ADDR:]PORT", value_parser = local_port)]
    pub(super) metrics: Option<SocketAddr>,
    #[command(flatten)]
    pub(super) shared: Shared,
    #[command(flatten)]
    pub(super) ogc: ogc::serve::Options,
    #[command(flatten)]
    pub(super) tarot: tarot::serve::Options,
    #[command(flatten)]
    pub(super) feed: feed::serve::Options,
    #[command(flatten)]
    pub(super) web: web::Options,
    #[command(flatten)]
    pub(super) settings: settings::Options,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// The registry of games
    Ogc,
    /// French Tarot tables
    Tarot,
    /// The entity feed's demo world
    Feed,
    /// The pages, and WebSockets to the tables and the feed
    Web,
}

/// The flags that more than one service reads.
#[derive(clap::Args)]
pub struct Shared {
    /// The address to listen on; `::` serves all of IPv4 and IPv6
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1", value_parser = ip_address)]
    pub bind: IpAddr,
    /// Addresses and ranges that are free of per-address limits, or `none` [default: loopback]
    #[arg(
        long,
        value_name = "CIDR,...",
        default_value = "127.0.0.0/8,::1",
        hide_default_value = true
    )]
    pub trust: Trust,
    /// Make deals and the demo world repeatable, for tests: whoever guesses N knows every hand, and
    /// players are told so. A server that has state goes on with new deals
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The host of this server's own listings [default: the address that the browser asked]
    #[arg(long, value_name = "HOST", value_parser = host)]
    pub public_host: Option<String>,
    /// Where games and tables outlive a restart [default: a folder for each port in the platform's
    /// state folder, and none on port 0]
    #[arg(long, value_name = "DIR|none")]
    pub state: Option<Location>,
    /// The name under which the tarot and feed servers are listed
    #[arg(long, value_name = "TEXT", default_value = "Oudler")]
    pub name: String,
    #[arg(skip)]
    pub limits: Settings,
}

impl Options {
    /// Reads the arguments after `serve`, over the environment, over the file that they name.
    ///
    /// # Errors
    ///
    /// At the first mistake, with its place, key and cause.
    pub fn read(
        args: impl IntoIterator<Item: Into<OsString>>,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> anyhow::Result<Options> {
        let args = args.into_iter().map(Into::into).collect();
        let (mut options, limits) = Settings::read::<Options>(args, environment)?;
        options.shared.limits = limits;
        Ok(options)
    }

    /// Every setting, as a file that gives the same again.
    pub fn print(&self) -> String {
        self.shared.limits.print()
    }

    /// The file of the registry's store, if it is to have one.
    pub(super) fn ogc_store(&self) -> anyhow::Result<Option<PathBuf>> {
        state::path(self.shared.state.as_ref(), "ogc", self.ogc.ogc_port)
    }

    /// The same for the tarot server, were it on `port`.
    pub(crate) fn tarot_store(&self, port: Option<u16>) -> anyhow::Result<Option<PathBuf>> {
        state::path(self.shared.state.as_ref(), "tarot", port.unwrap_or(self.tarot.tarot_port))
    }

    pub(super) fn runs(&self, part: Part) -> bool {
        self.services.is_empty() || self.services.contains(&part)
    }
}

fn ip_address(text: &str) -> Result<IpAddr, AddrParseError> {
    match text.trim().trim_matches(['[', ']']) {
        name if name.eq_ignore_ascii_case("localhost") => Ok([127, 0, 0, 1].into()),
        address => address.parse(),
    }
}

fn host(text: &str) -> anyhow::Result<String> {
    let host = text.trim().trim_matches(['[', ']']);
    let is_name = (1..=253).contains(&host.len())
        && host.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'));
    ensure!(
        is_name || host.parse::<IpAddr>().is_ok(),
        "give a name or an address alone, such as example.org, with no scheme or port"
    );
    Ok(host.into())
}

fn local_port(text: &str) -> Result<SocketAddr, AddrParseError> {
    let text = text.trim();
    text.parse().map(|port| ([127, 0, 0, 1], port).into()).or_else(|_| text.parse())
}
