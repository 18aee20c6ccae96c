//! `oudler ogc list`.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anyhow::Context;
use oudler_runtimes::Node;
use oudler_runtimes::proto::engine::Engine;
use oudler_runtimes::proto::ogc::{BrowserConfig, BrowserEvent, Family, Filter, Listing};
use serde::Serializer;

use super::find::{self, News, Reading};
use super::json::GameJson;
use super::{Servers, names, no_such_name, split_tag, table};
use crate::common;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Only this game [default: all]
    game: Option<String>,
    #[command(flatten)]
    servers: Servers,
    /// After the list, print each change until interrupted
    #[arg(long)]
    watch: bool,
    /// Print a JSON array; with --watch, a JSON object a line
    #[arg(long)]
    json: bool,
    /// Only this version
    #[arg(long, value_name = "VERSION")]
    game_version: Option<String>,
    /// Only games with room for a player
    #[arg(long)]
    not_full: bool,
    /// Only games with a player
    #[arg(long)]
    not_empty: bool,
    /// Only games with this tag; may be repeated
    #[arg(long = "tag", value_name = "KEY[=VALUE]")]
    tags: Vec<String>,
    /// Only IPv4 hosts
    #[arg(long, short = '4', conflicts_with = "ipv6")]
    ipv4: bool,
    /// Only IPv6 hosts
    #[arg(long, short = '6')]
    ipv6: bool,
    /// How long to wait for a silent registry
    #[arg(long, value_name = "SECONDS", default_value_t = find::PATIENCE.as_secs_f64())]
    timeout: f64,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let patience = Duration::try_from_secs_f64(options.timeout)
        .context("--timeout takes a number of seconds")?;
    let names = names(&options.servers.servers)?;
    let config = BrowserConfig { names, filter: options.filter(), ..Default::default() };
    let mut stdout = BufWriter::with_capacity(64 << 10, common::stdout());
    if !options.watch {
        options.print_all(&find::whole_list(config, patience)?, &mut stdout)?;
        return Ok(stdout.flush()?);
    }

    let mut printed = Ok(());
    common::run(Node::new(Engine::new(Reading::new(config, patience)?)), |news, control| {
        if printed.is_ok() {
            printed = options.print_news(news, control.machine(), &mut stdout);
        }
        if printed.is_err() {
            control.stop();
        }
    })?;
    printed
}

impl Options {
    fn filter(&self) -> Filter {
        let filter = Filter {
            game: self.game.clone().map(Into::into),
            version: self.game_version.clone().map(Into::into),
            not_full: self.not_full,
            not_empty: self.not_empty,
            family: self.ipv4.then_some(Family::V4).or(self.ipv6.then_some(Family::V6)),
            tags: Vec::new(),
        };
        let tags = self.tags.iter().map(|tag| split_tag(tag));
        tags.fold(filter, |filter, (key, value)| filter.with_tag(key, value))
    }

    fn print_all(&self, reading: &Reading, to: &mut impl Write) -> io::Result<()> {
        match (self.json, self.watch) {
            (true, true) => {
                reading.games().try_for_each(|game| self.print_change(ADDED, game, to))?;
                writeln!(to, r#"{{"event":"listed"}}"#)
            }
            (true, false) => {
                serde_json::Serializer::new(&mut *to).collect_seq(reading.games().map(GameJson))?;
                writeln!(to)
            }
            (false, _) if reading.games().len() == 0 => writeln!(to, "No games."),
            (false, _) => table::print(reading.games(), to),
        }
    }

    fn print_news(&self, news: News, reading: &Reading, to: &mut impl Write) -> anyhow::Result<()> {
        match news {
            News::Settled if reading.has_no_registry() => reading.report()?,
            News::Settled => {
                reading.report().unwrap_or_else(|trouble| log::warn!("{trouble}; still asking"));
                self.print_all(reading, to)?;
            }
            News::Later(BrowserEvent::Added(game)) => self.print_change(ADDED, &game, to)?,
            News::Later(BrowserEvent::Changed(game)) => self.print_change(CHANGED, &game, to)?,
            News::Later(BrowserEvent::Removed(game)) => self.print_change(REMOVED, &game, to)?,
            News::Later(BrowserEvent::Lost { registry }) => {
                log::warn!("{registry} has gone silent")
            }
            News::Later(BrowserEvent::Refused { registry, why }) => log::warn!("{registry}: {why}"),
            News::Later(BrowserEvent::Unresolved { name }) => {
                log::warn!("{}; still asking", no_such_name(reading.name(name)));
            }
            News::Later(_) => {}
        }
        Ok(to.flush()?)
    }

    fn print_change(&self, change: Change, game: &Listing, to: &mut impl Write) -> io::Result<()> {
        let (sign, event) = change;
        if self.json {
            let game = serde_json::to_string(&GameJson(game))?;
            writeln!(to, r#"{{"event":"{event}","game":{game}}}"#)
        } else {
            writeln!(to, "{sign} {}", table::row(game).join("  ").trim_end())
        }
    }
}

/// How a change is marked for people, and named for scripts.
type Change = (char, &'static str);

const ADDED: Change = ('+', "added");
const CHANGED: Change = ('~', "changed");
const REMOVED: Change = ('-', "removed");
