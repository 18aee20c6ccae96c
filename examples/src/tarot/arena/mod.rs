//! `oudler tarot arena`.

mod contestant;
mod journal;
mod local;
mod outside;
mod progress;
mod schedule;
mod tally;

use std::collections::BTreeMap;
use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};

use oudler_runtimes::proto::tarot::{self, rules::Players};

use self::contestant::Contestant;
use self::journal::Journal;
use self::progress::Progress;
use self::schedule::{Round, Schedule};
use self::tally::Tally;
use crate::common;

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Each deal is played once for each seat: the challenger holds each hand in turn, and the field holds \
the others. Equals score 0.

Examples:
  oudler tarot arena hard medium --players 5 --save match.txt
  oudler tarot arena outside hard --listen 127.0.0.1:4241")]
pub struct Options {
    /// Who takes one seat: easy, medium, hard, a level and a budget such as hard:100000, or
    /// `outside` for a program that connects
    #[arg(default_value = "hard")]
    challenger: Contestant,
    /// Who takes all the other seats
    #[arg(default_value = "medium")]
    field: Contestant,
    /// The size of the table
    #[arg(long, value_name = "3|4|5", default_value = "4")]
    players: Players,
    /// How many deals to play
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    deals: u32,
    /// Chooses the deals, and the bots' luck
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Keep the match's records in this file, and continue it if the file exists
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// How many deals levels play at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where outside programs connect; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0", value_parser = address)]
    listen: SocketAddr,
}

fn address(text: &str) -> anyhow::Result<SocketAddr> {
    common::resolve(text, tarot::PORT)
}

/// What the threads that play tell the one that counts.
enum Report {
    Played(Round),
    Failed(anyhow::Error),
    Interrupted,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let Options { challenger, field, players, seed, deals, .. } = options;
    let schedule = Schedule { challenger, field, players, seed };
    let mut tally = Tally::new(schedule);
    let open = |path| Journal::open(path, schedule, |round| tally.add(round));
    let journal = options.save.as_deref().map(open).transpose()?;

    let (sender, reports) = mpsc::channel();
    let on_signal = sender.clone();
    common::on_signal(move || drop(on_signal.send(Report::Interrupted)));
    let left = tally.deals()..deals;
    let _table = match (challenger, field) {
        _ if left.is_empty() => None,
        (Contestant::Bot(challenger), Contestant::Bot(field)) => {
            local::start(schedule, [challenger, field], left, options.threads, &sender)?;
            None
        }
        _ => Some(outside::start(schedule, left, options.listen, &sender)?),
    };

    let progress = Progress::start(tally.deals(), deals)?;
    let outcome = follow(&reports, deals, &mut tally, journal, &progress);
    progress.finish();
    let mut out = common::stdout();
    write!(out, "{tally}")?;
    if tally.deals() < deals {
        let advice = match options.save {
            Some(_) => "the same command continues it",
            None => "with --save FILE, a match can be continued",
        };
        writeln!(out, "stopped at {} of {deals} deals; {advice}", tally.deals())?;
    }
    outcome
}

/// Counts and saves rounds in the schedule's order, until there are `deals` or the match stops.
fn follow(
    reports: &Receiver<Report>,
    deals: u32,
    tally: &mut Tally,
    mut journal: Option<Journal>,
    progress: &Progress,
) -> anyhow::Result<()> {
    let mut early = BTreeMap::new();
    while tally.deals() < deals {
        match reports.recv()? {
            Report::Played(round) => early.insert(round.number, round),
            Report::Failed(error) => return Err(error),
            Report::Interrupted => break,
        };
        while let Some(round) = early.remove(&tally.deals()) {
            journal.iter_mut().try_for_each(|journal| journal.add(&round))?;
            tally.add(&round);
            progress.advance(format!("{:+}", tally.score()));
        }
    }
    Ok(())
}
