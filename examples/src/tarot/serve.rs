//! The tarot service of `oudler serve`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::builder::RangedU64ValueParser;
use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::tarot::rules::parse_deals;
use oudler_runtimes::proto::tarot::{self, Server, ServerCommand, ServerConfig, ServerEvent};

use super::thinkers::Thinkers;
use crate::common::read_text;
use crate::serve::Shared;
use crate::state::Retention;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Tarot")]
pub struct Options {
    /// The tables' TCP port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = tarot::PORT)]
    pub tarot_port: u16,
    /// Give every table these deals first: one a line, or a file of records. Anyone who can connect
    /// can learn them, and players are told so
    #[arg(long, value_name = "FILE")]
    deals: Option<PathBuf>,
    /// The time for a move at tables with several people; 0 for no clock
    #[arg(long, value_name = "SECONDS", default_value_t = default_turn_clock())]
    turn_clock: u64,
    /// The threads on which bots think; with 0 they play by instinct, with no search
    #[arg(long, value_name = "N", default_value_t = Thinkers::default_count(), value_parser = thread_count())]
    thinkers: usize,
    /// How many records of finished deals the state keeps, for `oudler tarot records`; 0 for no
    /// limit. Past it, the address that has most loses its oldest
    #[arg(long, value_name = "N", default_value_t = 50_000)]
    keep_records: u64,
    /// For how long it keeps each; 0 for no limit
    #[arg(long, value_name = "DAYS", default_value_t = 0)]
    keep_records_days: u32,
}

impl Options {
    pub fn retention(&self) -> Retention {
        Retention {
            deals: NonZero::new(self.keep_records),
            days: NonZero::new(self.keep_records_days),
        }
    }
}

fn thread_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=1024)
}

fn default_turn_clock() -> u64 {
    ServerConfig::default().turn_clock.map_or(0, |turn| turn.as_secs())
}

pub fn machine(options: &Options, shared: &Shared) -> anyhow::Result<Server> {
    let mut config = ServerConfig {
        turn_clock: Some(Duration::from_secs(options.turn_clock)).filter(|turn| !turn.is_zero()),
        thinkers: options.thinkers,
        shuffle_seed: shared.seed.map(Seed::from_number),
        ..ServerConfig::default()
    };
    config.connections.trust = shared.trust.clone();
    if let Some(path) = &options.deals {
        config.deals =
            parse_deals(&read_text(path)?).with_context(|| path.display().to_string())?;
    }
    if shared.seed.is_some() {
        log::warn!("with --seed the deals can be known: whoever guesses it sees every hand");
    }
    if !config.deals.is_empty() {
        log::warn!("with --deals the deals can be known: every table gets the same");
    }
    Ok(Server::new(shared.limits.apply(config), os_seed()?))
}

/// The threads that do a tarot server's slow work.
pub struct Workers {
    thinkers: Thinkers,
}

impl Workers {
    /// `send` takes a command back to the server, from any thread.
    pub fn start(
        options: &Options,
        send: impl Fn(ServerCommand) + Clone + Send + 'static,
    ) -> anyhow::Result<Workers> {
        let thinkers = Thinkers::start(options.thinkers, send)
            .context("cannot start the bots' threads; lower --thinkers")?;
        Ok(Workers { thinkers })
    }

    /// Hands an event's work over, without waiting.
    pub fn handle(&self, event: ServerEvent) {
        if let ServerEvent::Think(thought) = event {
            self.thinkers.think(thought);
        }
    }
}
