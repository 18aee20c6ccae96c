//! The rules' and the bots' rows. They do no I/O.

use std::time::Duration;

use anyhow::{Context, ensure};
use cpu_time::ThreadTime;
use oudler_runtimes::proto::tarot::bot::{self, Level};
use oudler_runtimes::proto::tarot::rules::{
    Action, Bid, Contract, Deal, HouseRules, Layout, Phase, Players, Seat,
};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{Options, Row, Sample, Target, own_cpu, peers};

const RANDOM_DEALS: usize = 100_000;
const BOT_DEALS: usize = 6;

pub fn run(options: &Options) {
    for players in Players::ALL {
        let row = Row::new(format!("rules: a random deal for {players}, checked and scored"));
        let mut row =
            peers::rtarot(row, options, players).with("Oudler", move || random_deals(players));
        if players == Players::Four {
            row = row.aiming(Target::new("a random deal", 0.1, &["rtarot"]).of("Oudler"));
        }
        row.print(options);
    }
    let with = |row: Row<'static>, players| {
        row.with(&format!("{players} players"), move || decisions(players))
    };
    let row = Row::new("bot: a decision at the top level, where there is a choice");
    Players::ALL.into_iter().fold(row, with).print(options);
}

fn random_deals(players: Players) -> anyhow::Result<Sample> {
    let (rng, mut played) = (&mut SmallRng::seed_from_u64(1), 0);
    let cpu = own_cpu(|| {
        for number in 0..RANDOM_DEALS {
            let mut deal = shuffled(players, number, rng);
            while let Some(seat) = deal.turn() {
                if deal.phase() == Phase::Card {
                    let card = deal.choices().choose(rng).context("no legal card")?;
                    deal.apply(seat, Action::Card(card))?;
                } else {
                    open(&mut deal, seat)?;
                }
            }
            // A petit sec voids a deal, which then takes time and does not count.
            if let Some(settled) = deal.settlement() {
                ensure!(settled.scores.iter().sum::<i32>() == 0, "the scores do not sum to zero");
                played += 1;
            }
        }
        Ok(())
    })?;
    let rate = played as f64 / cpu.as_secs_f64();
    Ok(Sample::new(cpu, played).noting(format!("{rate:.0} deals a second")))
}

/// The first to speak takes a garde, so that every deal has a discard and all its tricks.
fn open(deal: &mut Deal, seat: Seat) -> anyhow::Result<()> {
    let (mut choices, board) = (deal.choices().iter(), deal.board());
    let action = match deal.phase() {
        Phase::Bid if board.taker().is_some() => Action::Bid(Bid::Pass),
        Phase::Bid => Action::Bid(Bid::Take(Contract::Garde)),
        Phase::Call => Action::Call(choices.next().context("no card to call")?),
        Phase::Discard => Action::Discard(choices.take(board.players().chien_size()).collect()),
        Phase::Chelem => Action::Chelem(false),
        _ => Action::Poignee(None),
    };
    Ok(deal.apply(seat, action)?)
}

fn decisions(players: Players) -> anyhow::Result<Sample> {
    let (rng, mut times) = (&mut SmallRng::seed_from_u64(1), Vec::new());
    for number in 0..BOT_DEALS {
        let mut deal = shuffled(players, number, rng);
        while let Some(seat) = deal.turn() {
            let (known, start) = (deal.knowledge(seat), ThreadTime::now());
            let action = bot::decide(&known, Level::Hard, Level::Hard.budget(), 1);
            if deal.choices().len() != 1 {
                times.push(start.elapsed());
            }
            deal.apply(seat, action.context("a bot gave no answer")?)?;
        }
    }
    let longest = times.iter().max().map_or(0.0, Duration::as_secs_f64) * 1e3;
    Ok(Sample::new(times.iter().sum(), times.len() as u64)
        .noting(format!("longest {longest:.1} ms")))
}

fn shuffled(players: Players, number: usize, rng: &mut SmallRng) -> Deal {
    Deal::new(Layout::shuffled(players, rng), players.dealer(number), HouseRules::default())
}
