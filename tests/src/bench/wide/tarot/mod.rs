//! The tarot server alone, with saving switched on, and its client.

mod club;
mod crowds;
mod player;
mod tables;

use super::{Options, Sample, at_three_sizes};

type Shape = fn(usize) -> anyhow::Result<Sample>;

const TABLES: (usize, &str) = (2000, "tables");
const WATCHERS: (usize, &str) = (1000, "watchers");

pub fn run(options: &Options) {
    let shapes: [(_, _, Shape); _] = [
        ("a move at `tarot` tables", TABLES, |size| tables::moves(size, "tarot")),
        ("a move at saved `casual` tables", TABLES, |size| tables::moves(size, "casual")),
        ("a move at `solo` tables, with cheap bots", TABLES, |size| tables::moves(size, "solo")),
        ("a line of chat at saved tables", TABLES, tables::chat),
        ("a turn clock that runs out with all the others", TABLES, tables::clocks),
        ("a table that closes to wait with all the others", TABLES, tables::absences),
        ("a table restored", TABLES, tables::restore),
        ("a player who joins with all the others", TABLES, crowds::joins),
        ("a player who drops with all the others", TABLES, |size| crowds::drops(size, "casual")),
        ("the same, which stops their game", TABLES, |size| crowds::drops(size, "tarot")),
        ("a list of tables", TABLES, |size| crowds::lists(size, "")),
        ("a list by prefix", TABLES, |size| crowds::lists(size, "T1")),
        ("a move told to one watcher", WATCHERS, crowds::watching),
        ("a watcher who comes late with all the others", WATCHERS, crowds::late_watchers),
        ("a watcher who drops with all the others", WATCHERS, crowds::dropping_watchers),
        ("a watcher whose table closes", WATCHERS, crowds::dismissed_watchers),
        ("a line read by a client", (100, "deals"), player::lines),
    ];
    shapes.into_iter().for_each(|(name, size, shape)| {
        at_three_sizes(options, &format!("tarot: {name}"), size, shape)
    });
}
