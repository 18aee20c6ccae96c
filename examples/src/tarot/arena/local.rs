//! Matches between levels, played in memory.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::mpsc::Sender;
use std::{io, thread};

use anyhow::Context;
use oudler_runtimes::proto::tarot::rules::{Deal, HouseRules, Seat};

use super::contestant::Bot;
use super::{Report, Round, Schedule};

/// Starts threads that play `rounds`. `bots` are the challenger and the field.
pub fn start(
    schedule: Schedule,
    bots: [Bot; 2],
    rounds: Range<u32>,
    threads: Option<NonZeroUsize>,
    reports: &Sender<Report>,
) -> io::Result<()> {
    let threads = threads.map_or_else(thread::available_parallelism, Ok)?.get().min(rounds.len());
    for first in 0..threads {
        let (mut share, reports) = (rounds.clone().skip(first).step_by(threads), reports.clone());
        let report =
            move |number| play(schedule, bots, number).map_or_else(Report::Failed, Report::Played);
        thread::Builder::new()
            .spawn(move || share.try_for_each(|number| reports.send(report(number))))?;
    }
    Ok(())
}

fn play(schedule: Schedule, bots: [Bot; 2], number: u32) -> anyhow::Result<Round> {
    let (challenger, mut games) = (Seat::default(), Vec::new());
    for (layout, dealer) in schedule.games(number) {
        let mut deal = Deal::new(layout, dealer, HouseRules::default());
        while let Some(seat) = deal.turn() {
            let bot = bots[usize::from(seat != challenger)];
            let action = bot.decide(&deal.knowledge(seat), schedule.seed);
            deal.apply(seat, action.context("a bot gave no answer")?)?;
        }
        games.push(deal);
    }
    Ok(Round { number, challenger, games })
}
