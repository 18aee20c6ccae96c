//! The web port of `oudler serve`.

mod assets;
mod games;
mod wish;

use std::time::SystemTime;

use oudler_runtimes::proto::bundle::{self, Command};
use oudler_runtimes::proto::engine::{Payload, Service, Trust};
use oudler_runtimes::proto::ogc::Registry;
use oudler_runtimes::proto::web::{Config, PORT, Query, Response, Server, Upgrade};

use crate::serve::Shared;

const UPGRADES: [Upgrade; 3] = [
    Upgrade { path: "/tarot", service: bundle::TAROT, payload: Payload::Text },
    Upgrade { path: "/feed", service: bundle::FEED, payload: Payload::Binary },
    // Where the feed's original server had it.
    Upgrade { path: "/", service: bundle::FEED, payload: Payload::Binary },
];

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Web")]
pub struct Options {
    /// The port for pages and WebSockets; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = PORT)]
    pub web_port: u16,
    /// Let pages from these origins, such as https://example.org, connect; `*` for all
    #[arg(long, value_name = "ORIGIN,...", value_delimiter = ',', value_parser = origin)]
    allow_origin: Vec<String>,
    /// The reverse proxies whose X-Forwarded-For is believed, or `none` [default: as --trust]
    #[arg(long, value_name = "CIDR,...")]
    proxy: Option<Trust>,
}

impl Options {
    pub fn proxies(&self, shared: &Shared) -> Trust {
        self.proxy.as_ref().unwrap_or(&shared.trust).clone()
    }
}

/// The web server, with WebSockets to those of `services` that have a path.
pub fn machine(options: &Options, shared: &Shared, services: &[Service]) -> Server {
    let mut config = Config {
        assets: assets::ALL.into(),
        upgrades: UPGRADES.into_iter().filter(|it| services.contains(&it.service)).collect(),
        allowed_origins: options.allow_origin.clone(),
        proxies: options.proxies(shared),
        ..Config::default()
    };
    config.connections.trust = shared.trust.clone();
    Server::new(shared.limits.apply(config))
}

/// Answers a request for a path that is no asset.
pub fn answer(query: &Query, registry: Option<&Registry>) -> Response {
    match (query.path.as_str(), registry) {
        ("/games.json", Some(registry)) => games::list(query, registry),
        _ => Response::not_found(),
    }
}

/// Gives the web port and the monitor the time for their `Date` headers.
pub fn wall_clock() -> Command {
    Command::WallClock(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// Anything else could never equal what a browser sends.
fn origin(text: &str) -> anyhow::Result<String> {
    let text = text.trim().trim_end_matches('/');
    let is_origin = text.split_once("://").is_some_and(|(_, place)| !place.contains('/'));
    anyhow::ensure!(is_origin || text == "*", "write a scheme and no path: https://example.org");
    Ok(text.into())
}
