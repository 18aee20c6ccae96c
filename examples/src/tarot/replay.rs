//! `oudler tarot replay`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use oudler_runtimes::proto::engine::Printable;
use oudler_runtimes::proto::tarot::bot::{self, Level};
use oudler_runtimes::proto::tarot::rules::{
    Action, Deal, Layout, Phase, Record, Seat, parse_records,
};
use unicode_width::UnicodeWidthStr;

use super::score::write_working;
use crate::common::read_text;

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Every move and score in the file is checked before anything is shown.")]
pub struct Options {
    /// A file of one or more records
    file: PathBuf,
    /// Show only this record of the file, from 1
    #[arg(long, value_name = "N")]
    deal: Option<NonZeroUsize>,
    /// Do not wait for Enter before each trick, as is done at a terminal
    #[arg(long)]
    no_pause: bool,
    /// Say where the best bot, knowing what the player knew, would have done otherwise
    #[arg(long)]
    hints: bool,
    /// Print only one line for each deal
    #[arg(long, conflicts_with = "hints")]
    check: bool,
    /// Print a file for `--deals`, with the hands turned so that the same one bids first
    #[arg(long, conflicts_with_all = ["hints", "check"])]
    export: bool,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let file = options.file.display();
    let records = parse_records(&read_text(&options.file)?).with_context(|| file.to_string())?;
    let count = records.len();
    ensure!(count > 0, "{file} has no record; one starts with the line `oudler-record 1`");
    let only = options.deal.map(NonZeroUsize::get);
    ensure!(only <= Some(count), "{file} has no such deal; give --deal from 1 to {count}");

    let out = &mut BufWriter::new(io::stdout().lock());
    let pauses = !options.no_pause && io::stdout().is_terminal() && io::stdin().is_terminal();
    let chosen = records.iter().zip(1..).filter(|&(_, at)| only.is_none_or(|only| only == at));
    for (earlier, (record, number)) in chosen.enumerate() {
        let story = Story { record, hints: options.hints, pauses };
        if options.export {
            writeln!(out, "{}", as_dealt_after(record.deal(), earlier))?;
        } else if options.check {
            writeln!(out, "deal {number}: {}", story.summary())?;
        } else {
            if earlier > 0 && story.pause(out)?.is_break() {
                break;
            }
            writeln!(out, "deal {number} of {count}")?;
            if story.tell(out)?.is_break() {
                break;
            }
        }
    }
    Ok(out.flush()?)
}

/// The layout that gives the same game to a table which has had `earlier` deals.
fn as_dealt_after(deal: &Deal, earlier: usize) -> Layout {
    let (players, dealer) = (deal.board().players(), deal.board().dealer());
    let first =
        (0..earlier % players.count()).fold(players.after(dealer), |seat, _| players.before(seat));
    deal.layout().starting_at(first)
}

struct Story<'a> {
    record: &'a Record,
    hints: bool,
    pauses: bool,
}

impl Story<'_> {
    /// Breaks if the reader quits.
    fn tell(&self, out: &mut impl Write) -> io::Result<ControlFlow<()>> {
        let (layout, board) = (*self.record.deal().layout(), self.record.deal().board());
        let labels: Vec<_> = board.players().seats().map(|seat| self.label(seat)).collect();
        for seat in board.players().seats() {
            writeln!(out, "{}{}", labels[seat.index()], layout.hand(seat))?;
        }
        writeln!(out, "chien: {}\n\nplace {} deals", layout.chien(), board.dealer())?;

        let mut deal = Deal::new(layout, board.dealer(), board.rules());
        let mut tricks_opened = 0;
        for (seat, action) in self.record.deal().history() {
            if deal.board().phase() == Phase::Card && deal.board().tricks().len() == tricks_opened {
                if self.pause(out)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                tricks_opened += 1;
                writeln!(out, "trick {tricks_opened}")?;
            }
            self.tell_move(out, &deal, (seat, &labels[seat.index()]), action)?;
            deal.apply(seat, action).map_err(io::Error::other)?;
        }
        writeln!(out)?;
        if let Some(settled) = deal.settlement() {
            write_working(out, &settled.outcome)?;
            for seat in board.players().seats().filter(|&seat| board.misere(seat).is_some()) {
                writeln!(out, "place {seat} is paid for a misère")?;
            }
        }
        writeln!(out, "{}", self.summary()).map(ControlFlow::Continue)
    }

    fn tell_move(
        &self,
        out: &mut impl Write,
        deal: &Deal,
        (seat, label): (Seat, &str),
        action: Action,
    ) -> io::Result<()> {
        let advise = || bot::decide(&deal.knowledge(seat), Level::Hard, Level::Hard.budget(), 0);
        let advice = self.hints.then(advise).flatten().filter(|&advice| advice != action);
        if advice.is_none() && matches!(action, Action::Chelem(false) | Action::Poignee(None)) {
            return Ok(());
        }
        let trick = self.record.deal().board().tricks().nth(deal.board().tricks().len());
        let wins =
            deal.phase() == Phase::Card && trick.and_then(|trick| trick.winner) == Some(seat);
        let advice = advice.map(|advice| format!("  (hint: {})", phrase(advice)));
        let wins = if wins { " wins" } else { "" };
        writeln!(out, "{label}{}{wins}{}", phrase(action), advice.unwrap_or_default())
    }

    fn summary(&self) -> String {
        let (deal, nick) = (self.record.deal(), |seat| self.player(seat));
        let Some(settled) = deal.settlement() else {
            return match deal.board().petit_sec().filter(|_| !deal.board().rules().petit_imprenable)
            {
                Some(seat) => format!("void, as {} has a petit sec", nick(seat)),
                None => "void, as all passed".into(),
            };
        };
        let score = |seat: Seat| format!("{} {:+}", nick(seat), settled.scores[seat.index()]);
        let scores: Vec<_> = deal.board().players().seats().map(score).collect();
        let verdict = if settled.score.made { "made" } else { "lost" };
        format!(
            "place {} {verdict} {}; {}",
            settled.taker,
            settled.outcome.contract,
            scores.join(", ")
        )
    }

    /// Who played a seat.
    fn player(&self, seat: Seat) -> String {
        let nick = Printable(self.record.nick(seat));
        match self.record.stand_in_moves(seat) {
            0 => nick.to_string(),
            moves if moves == self.record.moves(seat) => format!("a bot for {nick}"),
            _ => format!("{nick} and a bot"),
        }
    }

    /// The place and the nick, as wide as the longest.
    fn label(&self, seat: Seat) -> String {
        let nick = |seat| self.player(seat);
        let widths = self.record.deal().board().players().seats().map(|seat| nick(seat).width());
        let padding = widths.max().unwrap_or(0) - nick(seat).width();
        format!("  {seat} {}  {}", nick(seat), " ".repeat(padding))
    }

    /// Leaves an empty line. At a terminal, that is the reader's Enter.
    fn pause(&self, out: &mut impl Write) -> io::Result<ControlFlow<()>> {
        if !self.pauses {
            return writeln!(out).map(ControlFlow::Continue);
        }
        write!(out, "-- Enter goes on, q quits -- ")?;
        out.flush()?;
        let answer = io::stdin().lines().next().transpose()?;
        let quits = answer.is_none_or(|answer| answer.trim().eq_ignore_ascii_case("q"));
        Ok(if quits { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}

fn phrase(action: Action) -> String {
    match action {
        Action::Bid(bid) => bid.to_string(),
        Action::Call(card) => format!("calls {card}"),
        Action::Discard(cards) => format!("discards {cards}"),
        Action::Chelem(true) => "announces a chelem".into(),
        Action::Chelem(false) => "announces no chelem".into(),
        Action::Poignee(Some(cards)) => format!("shows {cards}"),
        Action::Poignee(None) => "shows no poignée".into(),
        Action::Card(card) => card.to_string(),
    }
}
