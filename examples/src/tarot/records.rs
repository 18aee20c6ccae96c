//! `oudler tarot records`.

use std::io::{self, Write};

use anyhow::{Context, ensure};
use oudler_runtimes::proto::tarot;
use oudler_runtimes::proto::tarot::wire::Name;

use crate::state::{self, Location};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "The server may be running. To step through its latest deal:\n  \
    oudler tarot records --last 1 > deal.txt && oudler tarot replay deal.txt")]
pub struct Options {
    /// The server's --state, if it was given one
    #[arg(long, value_name = "DIR")]
    state: Option<Location>,
    /// The server's --tarot-port, by which its state is found otherwise
    #[arg(long, value_name = "PORT", default_value_t = tarot::PORT)]
    tarot_port: u16,
    /// Only the deals of this table
    #[arg(long, value_name = "ID", value_parser = Name::id)]
    table: Option<Name>,
    /// Only the latest N deals
    #[arg(long, value_name = "N")]
    last: Option<usize>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let path = state::path(options.state.as_ref(), "tarot", options.tarot_port)?
        .context("such a server records nothing; give the --state DIR of one that does")?;
    ensure!(path.exists(), "there is no {}; give the server's --state DIR", path.display());
    let records = state::read_deals(&path, options.table, options.last.unwrap_or(usize::MAX))?;
    if records.is_empty() {
        log::warn!("{} holds no such deal", path.display());
    }
    Ok(io::stdout().write_all(records.concat().as_bytes())?)
}
