//! Games as a table for people.

use std::io::{self, Write};
use std::iter;

use oudler_runtimes::proto::engine::Printable;
use oudler_runtimes::proto::ogc::Listing;
use unicode_width::UnicodeWidthStr;

const HEADINGS: [&str; 8] =
    ["GAME", "VERSION", "NAME", "PLAYERS", "STATUS", "ADDRESS", "NET", "TAGS"];

pub type Row = [String; HEADINGS.len()];

/// Prints games under headings, the fullest of each kind first.
pub fn print<'a>(games: impl Iterator<Item = &'a Listing>, to: &mut impl Write) -> io::Result<()> {
    let mut games: Vec<_> = games.collect();
    games.sort_by_cached_key(|it| (it.game.game.to_ascii_lowercase(), u16::MAX - it.game.players));
    let rows: Vec<Row> =
        [HEADINGS.map(String::from)].into_iter().chain(games.into_iter().map(row)).collect();
    let widths: [usize; HEADINGS.len()] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let mut line = String::new();
    rows.iter().try_for_each(|row| {
        line.clear();
        for (cell, room) in row.iter().zip(widths) {
            line.push_str(cell);
            line.extend(iter::repeat_n(' ', room - width(cell) + 2));
        }
        writeln!(to, "{}", line.trim_end())
    })
}

/// Cells hold no control characters.
fn width(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { cell.width() }
}

pub fn row(listing: &Listing) -> Row {
    let (game, text) = (&listing.game, |bytes: &[u8]| Printable(bytes).to_string());
    let players = match game.max_players {
        0 => game.players.to_string(),
        max => format!("{}/{max}", game.players),
    };
    let tags: Vec<_> = game.tags.split(|&byte| byte == b'\t').map(text).collect();
    [
        text(&game.game),
        text(&game.version),
        text(&game.name),
        players,
        text(&game.status),
        listing.also.iter().fold(address(listing), |first, also| format!("{first},{also}")),
        text(&game.net_type),
        tags.join(" "),
    ]
}

/// Where to join a game, as `--server` takes it.
pub fn address(listing: &Listing) -> String {
    let by_name = || format!("{}:{}", listing.host, listing.port);
    listing.socket_addr().map_or_else(by_name, |addr| addr.to_string())
}
