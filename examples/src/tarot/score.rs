//! `oudler tarot score`.

use std::io::{self, Write};

use anyhow::{Context, ensure};
use oudler_runtimes::proto::tarot::rules::{Contract, Outcome, Players, Poignee, Points, Side};

#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Example: oudler tarot score --players 5 --contract garde --oudlers 2 --points 40.5"
)]
pub struct Options {
    /// The size of the table
    #[arg(long, value_name = "3|4|5", default_value = "4")]
    players: Players,
    /// The taker's contract: prise, garde, sans or contre
    #[arg(long)]
    contract: Contract,
    /// The attack's oudlers
    #[arg(long, value_name = "0..3", value_parser = clap::value_parser!(u8).range(0..=3))]
    oudlers: u8,
    /// The attack's card points, such as 41 or 40.5
    #[arg(long, allow_negative_numbers = true)]
    points: Points,
    /// The side that took the petit in the last trick: attack or defence
    #[arg(long, value_name = "SIDE")]
    petit_au_bout: Option<Side>,
    /// A poignée that either side showed: single, double or triple. Give it once for each
    #[arg(long, value_name = "SIZE")]
    poignee: Vec<Poignee>,
    /// With five players, the taker had no partner
    #[arg(long)]
    alone: bool,
    /// A chelem. `announced-failed` and `defence` can go together
    #[arg(long, value_name = "KIND", ignore_case = true)]
    chelem: Vec<Chelem>,
    /// Show how the score is reached
    #[arg(long)]
    working: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Chelem {
    AnnouncedMade,
    UnannouncedMade,
    AnnouncedFailed,
    #[value(alias = "defense")]
    Defence,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let outcome = options.outcome()?;
    outcome.check().context("no deal ends like that, so count again")?;
    let (score, mut out) = (outcome.score(), io::stdout().lock());
    if options.working {
        write_working(&mut out, &outcome)?;
    }
    writeln!(out, "taker {}", score.taker)?;
    if let Some(partner) = score.partner {
        writeln!(out, "partner {partner}")?;
    }
    Ok(writeln!(out, "defender {}", score.defender)?)
}

/// Writes each part of the score, as the attack sees it.
pub fn write_working(out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    let (Outcome { contract, points, oudlers, .. }, score) = (outcome, outcome.score());
    let (verdict, margin) = (if score.made { "made" } else { "lost" }, score.margin);
    let oudlers = format!("{oudlers} oudler{}", if *oudlers == 1 { "" } else { "s" });
    let target = score.target;
    writeln!(
        out,
        "{contract} {verdict} by {margin}: {points} points, and {target} needed with {oudlers}"
    )?;
    writeln!(out, "{:>+7}  (25 + {margin}) × {}", score.contract, score.multiplier)?;
    let bonuses = [
        ("poignées", score.poignees),
        ("petit au bout", score.petit_au_bout),
        ("chelem", score.chelem),
    ];
    for (name, bonus) in bonuses.into_iter().filter(|&(_, bonus)| bonus != 0) {
        writeln!(out, "{bonus:>+7}  {name}")?;
    }
    writeln!(out, "{:>+7}  from each defender", score.unit)
}

impl Options {
    fn outcome(&self) -> anyhow::Result<Outcome> {
        let has = |kind| self.chelem.contains(&kind);
        let made = has(Chelem::AnnouncedMade) || has(Chelem::UnannouncedMade);
        ensure!(
            !made || self.chelem.iter().all(|&kind| kind == self.chelem[0]),
            "these chelems contradict each other; only announced-failed and defence go together"
        );
        ensure!(
            self.poignee.len() <= self.players.count(),
            "there are more poignées than players; give --poignee once for each that was shown"
        );
        let plain = Outcome::new(self.players, self.contract, self.oudlers, self.points);
        Ok(Outcome {
            alone: plain.alone || self.alone,
            petit_au_bout: self.petit_au_bout,
            poignees: self.poignee.iter().copied().collect(),
            chelem_announced: has(Chelem::AnnouncedMade) || has(Chelem::AnnouncedFailed),
            all_tricks: made
                .then_some(Side::Attack)
                .or(has(Chelem::Defence).then_some(Side::Defence)),
            ..plain
        })
    }
}
