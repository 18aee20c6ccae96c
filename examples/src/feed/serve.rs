//! The feed's part of `oudler serve`: the demo world.

use anyhow::{Context, ensure};
use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::feed::demo::{Tag, TagConfig};
use oudler_runtimes::proto::feed::{self, Server};

use crate::serve::Shared;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Feed")]
pub struct Options {
    /// The feed's TCP port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = feed::PORT)]
    pub feed_port: u16,
    /// The wanderers in the demo world
    #[arg(long, value_name = "N", default_value_t = TagConfig::default().wanderers)]
    entities: usize,
    /// How far a client sees from its avatar [default: everything]
    #[arg(long, value_name = "UNITS", value_parser = radius)]
    view_radius: Option<f32>,
    /// The bytes a second that each client may be sent [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..))]
    feed_budget: Option<u32>,
}

fn radius(text: &str) -> anyhow::Result<f32> {
    let radius =
        text.trim().parse().ok().filter(|&radius: &f32| radius > 0.0 && radius.is_finite());
    radius.context("a radius is a number above 0, such as 25")
}

pub fn machine(options: &Options, shared: &Shared) -> anyhow::Result<Server<Tag>> {
    let mut server = shared.limits.apply(TagConfig::default()).server;
    server.connections.trust = shared.trust.clone();
    server.budget = options.feed_budget;
    server.cell_size = options.view_radius.map_or(server.cell_size, |radius| radius.max(4.0));
    ensure!(
        options.entities < server.max_entities,
        "{} wanderers leave no room for an avatar; lower --entities, or raise feed.max_entities",
        options.entities
    );
    let config = TagConfig {
        wanderers: options.entities,
        view_radius: options.view_radius,
        world_seed: shared.seed.map(Seed::from_number),
        server,
    };
    Ok(Tag::server(config, os_seed()?)?)
}
