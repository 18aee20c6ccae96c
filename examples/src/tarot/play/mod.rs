//! `oudler tarot play`.
//!
//! The client is one more pure machine: `app` wraps a [`Player`], takes keys as commands, and paces
//! the deal with its deadline. `draw` turns it into a frame, and `terminal` does the I/O.

#[macro_use]
mod words;

mod app;
mod draw;
mod errands;
mod local;
mod terminal;
mod ticket;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use oudler_runtimes::proto::engine::{Endpoint, Engine, Printable};
use oudler_runtimes::proto::tarot::rules::{Layout, parse_deals};
use oudler_runtimes::proto::tarot::wire::{Entry, Kind, Name};
use oudler_runtimes::proto::tarot::{self, Player, PlayerConfig, Stop};
use oudler_runtimes::{Node, os_seed};

use self::app::{App, Pace, Report, Settings};
use self::errands::Errands;
use self::local::LocalServer;
use self::terminal::Screen;
use self::ticket::{TicketFile, Tickets};
use self::words::Lang;
use super::setup::TableFlags;
use crate::{common, ogc};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "With no flags, you play three strong bots. In the game, ? lists the keys.")]
pub struct Options {
    #[command(flatten)]
    new_table: TableFlags,
    /// Your name at the table [default: your login]
    #[arg(long)]
    nick: Option<Name>,
    /// English or French [default: from your locale]
    #[arg(long, value_name = "en|fr")]
    lang: Option<Lang>,
    /// How fast the others' cards fall
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pace: Pace,

    /// Play at this tarot server
    #[arg(long, value_name = "HOST:PORT", group = "remote", help_heading = "With friends")]
    server: Option<String>,
    /// Play at a server that this registry lists; repeat it to ask several
    #[arg(long, value_name = "HOST:PORT", group = "remote", help_heading = "With friends")]
    registry: Vec<String>,
    /// Go straight to the table with this name or code
    #[arg(long, value_name = "ID", value_parser = Name::id, requires = "remote")]
    #[arg(help_heading = "With friends")]
    join: Option<Name>,
    /// Watch the table with this name or code
    #[arg(long, value_name = "ID", value_parser = Name::id, requires = "remote")]
    #[arg(conflicts_with = "join", help_heading = "With friends")]
    watch: Option<Name>,

    /// Play these deals first, at a table of their size: one a line, or a file of records
    #[arg(long, value_name = "FILE", conflicts_with = "remote", help_heading = "Alone")]
    deals: Option<PathBuf>,
    /// Make the shuffles and the bots repeatable
    #[arg(long, value_name = "N", conflicts_with = "remote", help_heading = "Alone")]
    seed: Option<u64>,
    /// Add each deal's record to this file [default: a new one in your data folder]
    #[arg(long, value_name = "FILE", conflicts_with = "remote", help_heading = "Alone")]
    records: Option<PathBuf>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let deals = options.deals()?;
    let settings = options.settings(&deals)?;
    terminal::check(settings.lang)?;
    match &options.server {
        Some(server) => play_with_friends(options, settings, server),
        None if options.registry.is_empty() => play_alone(options, settings, deals),
        None => {
            let server = ogc::find::server(&options.registry, ogc::TAROT_GAME)?;
            play_with_friends(options, settings, &server)
        }
    }
}

fn play_alone(options: &Options, settings: Settings, deals: Vec<Layout>) -> anyhow::Result<()> {
    let server = LocalServer::start(deals, options.seed, options.records.as_deref())?;
    let (lang, entry) = (settings.lang, settings.local_table(settings.setup));
    let played = play(settings, Endpoint::tcp(server.addr(), tarot::FRAMING), Some(entry), None);
    if let Some(path) = server.finish()? {
        let lead = lang.pick("To see the deals again:", "Pour revoir les donnes :");
        let path = path.display().to_string();
        let quote = if path.contains(' ') { "\"" } else { "" };
        writeln!(common::stdout(), "{lead} oudler tarot replay {quote}{}{quote}", Printable(path))?;
    }
    played
}

fn play_with_friends(options: &Options, settings: Settings, server: &str) -> anyhow::Result<()> {
    let endpoint = common::endpoint(server, tarot::PORT, tarot::FRAMING)?;
    // Without it, only the return from another process is lost.
    let file = TicketFile::open(&endpoint, settings.nick)
        .inspect_err(|why| log::warn!("cannot keep your seat for a later run: {why}"))
        .ok();
    let tickets = file.as_ref().map(TicketFile::load).unwrap_or_default();
    let settings = Settings { server: Some(server.trim().into()), tickets, ..settings };
    let entry = options.join.map(Entry::Join).or(options.watch.map(Entry::Watch));
    play(settings, endpoint, entry, file).with_context(|| server.to_owned())
}

/// Runs the client in the terminal, and then prints the totals.
fn play(
    settings: Settings,
    server: Endpoint,
    entry: Option<Entry>,
    ticket_file: Option<TicketFile>,
) -> anyhow::Result<()> {
    let lang = settings.lang;
    let player = Player::new(PlayerConfig::new(server, settings.nick), os_seed()?);
    let node = Node::new(Engine::new(App::new(settings, player, entry)));
    let tickets = ticket_file.map(TicketFile::keep).transpose()?;
    let handle = node.handle();
    // From here on a signal stops the loop, and so restores the terminal.
    common::stop_on_signal(handle.clone());
    let mut screen = Some(Screen::open(handle).context("cannot set up the terminal")?);
    let (mut drawn, mut stop) = (Ok(()), Stop::Quit);
    let app = common::run(node, |report, control| match (report, &mut screen) {
        (Report::Changed, Some(open)) => {
            if let Err(error) = control.with(|app, _, _| open.draw(app)) {
                (screen, drawn) = (None, Err(error));
                control.stop();
            }
        }
        (Report::Bell, Some(open)) => open.ring(),
        (Report::Changed | Report::Bell, None) => {}
        (Report::Tickets(kept), _) => tickets.iter().for_each(|it| it.send(kept.clone())),
        (Report::Stopped(why), _) => {
            (screen, stop) = (None, why);
            control.stop();
        }
    })?;
    drop(screen);
    tickets.into_iter().for_each(Errands::finish);
    drawn.context("cannot write to the terminal")?;
    if let Some(totals) = app.totals() {
        writeln!(common::stdout(), "{totals}")?;
    }
    if stop != Stop::Quit {
        bail!(lang.stop(&stop));
    }
    Ok(())
}

impl Options {
    fn deals(&self) -> anyhow::Result<Vec<Layout>> {
        let Some(path) = &self.deals else { return Ok(Vec::new()) };
        let name = path.display();
        let deals = parse_deals(&common::read_text(path)?).with_context(|| name.to_string())?;
        let first = deals.first().with_context(|| format!("{name} holds no deal"))?;
        let players = self.new_table.players.unwrap_or(first.players());
        for (number, size) in (1..).zip(deals.iter().map(Layout::players)) {
            ensure!(size == players, "{name}: deal {number} is for {size} players, not {players}");
        }
        Ok(deals)
    }

    fn settings(&self, deals: &[Layout]) -> anyhow::Result<Settings> {
        let lang = self.lang.unwrap_or_else(Lang::of_locale);
        let login = |variable| std::env::var(variable).ok()?.parse().ok();
        let nick = self.nick.or_else(|| ["USER", "USERNAME"].into_iter().find_map(login));
        let mut setup = self.new_table.setup(Kind::Casual);
        setup.players = deals.first().map_or(setup.players, Layout::players);
        Ok(Settings {
            lang,
            nick: nick.unwrap_or(lang.pick("Guest", "Invité").parse()?),
            pace: self.pace,
            setup,
            server: None,
            tickets: Tickets::default(),
        })
    }
}
