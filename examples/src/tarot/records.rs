//! `oudler tarot records`.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use oudler_runtimes::proto::tarot::wire::Name;

use crate::serve;
use crate::state::{self, Location};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "The state is found as `oudler serve` finds it, with the same file and \
    OUDLER_ variables. The server may be running. To step through its latest deal:\n  \
    oudler tarot records --last 1 > deal.txt && oudler tarot replay deal.txt")]
pub struct Options {
    /// The server's --config, if it was given one
    #[arg(long, value_name = "FILE", env = "OUDLER_CONFIG")]
    config: Option<PathBuf>,
    /// The server's --state, if it was given one
    #[arg(long, value_name = "DIR")]
    state: Option<Location>,
    /// The server's --tarot-port, by which its state is found otherwise
    #[arg(long, value_name = "PORT")]
    tarot_port: Option<u16>,
    /// Only the deals of this table
    #[arg(long, value_name = "ID", value_parser = Name::id)]
    table: Option<Name>,
    /// Only the latest N deals
    #[arg(long, value_name = "N")]
    last: Option<usize>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let path = options
        .store()?
        .context("such a server records nothing; give the --state DIR of one that does")?;
    let is_there = path.try_exists().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(is_there, "there is no {}; give the server's --state DIR or --config", path.display());
    let records = state::read_deals(&path, options.table, options.last.unwrap_or(usize::MAX))?;
    if records.is_empty() {
        log::warn!("{} holds no such deal", path.display());
    }
    Ok(io::stdout().write_all(records.concat().as_bytes())?)
}

impl Options {
    fn store(&self) -> anyhow::Result<Option<PathBuf>> {
        if let Some(location) = &self.state {
            return state::path(Some(location), "tarot", 0);
        }
        let args = self.config.iter().flat_map(|file| [OsString::from("--config"), file.into()]);
        serve::Options::read(args, env::vars_os())?.tarot_store(self.tarot_port)
    }
}
