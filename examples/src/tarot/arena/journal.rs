//! The file that lets a match be continued: a title, then the record of each game.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use oudler_runtimes::proto::tarot::rules::{Record, Seat, parse_records};

use super::{Round, Schedule};

const NICKS: [&str; 2] = ["challenger", "field"];
/// Starts the comment after each whole round. What follows the last was cut off, and is dropped.
const ROUND_END: &str = "# end of deal ";

pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Opens or creates the file, and gives `found` each round that it has.
    pub fn open(
        path: &Path,
        schedule: Schedule,
        found: impl FnMut(&Round),
    ) -> anyhow::Result<Self> {
        let file = open(path, schedule, found).with_context(|| path.display().to_string())?;
        Ok(Journal { file, path: path.into() })
    }

    pub fn add(&mut self, round: &Round) -> anyhow::Result<()> {
        let nick = |seat: Seat| NICKS[usize::from(seat != round.challenger)];
        let records = round
            .games
            .iter()
            .filter_map(|&deal| Record::new(deal, deal.board().players().seats().map(nick)));
        let records: String = records.map(|record| record.to_string()).collect();
        let text = format!("{records}{ROUND_END}{}\n", round.number + 1);
        self.file
            .write_all(text.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn open(path: &Path, schedule: Schedule, mut found: impl FnMut(&Round)) -> anyhow::Result<File> {
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    file.try_lock().context("another match is using it")?;
    let (text, title) =
        (std::io::read_to_string(&file)?, format!("# oudler tarot arena: {schedule}"));
    let Some(first) = text.trim_start_matches('\u{feff}').lines().next() else {
        writeln!(file, "{title}")?;
        return Ok(file);
    };
    ensure!(
        first.trim() == title,
        "it is not the match of {schedule}; give the options of its first line, or another file"
    );

    let last_mark = text.rfind(ROUND_END).unwrap_or(0);
    let whole = text[last_mark..].find('\n').map_or(text.len(), |end| last_mark + end + 1);
    let records = parse_records(&text[..whole])?;
    for (records, number) in records.chunks(schedule.players.count()).zip(0..) {
        let games: Vec<_> = records.iter().map(|record| *record.deal()).collect();
        let dealt = games.iter().map(|deal| (*deal.layout(), deal.board().dealer()));
        let challenger = schedule.players.seats().find(|&seat| records[0].nick(seat) == NICKS[0]);
        let challenger = challenger.filter(|_| dealt.eq(schedule.games(number)));
        let challenger =
            challenger.with_context(|| format!("deal {} is not the match's", number + 1))?;
        found(&Round { number, challenger, games });
    }
    file.set_len(whole as u64)?;
    if !text[..whole].ends_with('\n') {
        writeln!(file)?;
    }
    Ok(file)
}
