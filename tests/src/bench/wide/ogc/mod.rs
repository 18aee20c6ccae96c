//! The registry alone, with saving on, and its clients alone.

mod browsers;
mod clients;
mod hosts;
mod scene;

use oudler_runtimes::proto::ogc::Filter;

use super::at_three_sizes;
use crate::bench::{Options, Row, Sample};

type Shape = fn(usize) -> anyhow::Result<Sample>;

const GAMES: (usize, &str) = (4000, "games");

pub fn run(options: &Options) {
    // These also run where both dialects are at their default limits, and with those raised.
    let growing: [(&str, Shape); 3] = [
        ("ogc announce: a new game, of a name of its own", hosts::announce),
        ("ogc expiry: a game, as all expire together", hosts::expire),
        ("ogc re-save: a game, after the store failed while all changed", hosts::save_again),
    ];
    for (name, shape) in growing {
        let sized =
            |row: Row<'static>, size| row.with(&format!("{size} games"), move || shape(size));
        let sizes = [4000, 400, 40_000, 200_000, 1_000_000];
        sizes.into_iter().fold(Row::new(format!("wide {name}")), sized).print(options);
    }

    let shapes: [(&str, Shape); 10] = [
        ("ogc heartbeat: from each host every 30 s", hosts::beat),
        ("ogc churn: a game renamed, or gone and new", hosts::churn),
        ("ogc restore: a game read from the store", hosts::restore),
        ("ogc crowd: a game sent, as 128 browsers ask for all", browsers::crowd),
        ("ogc names: a list of one game, among as many names as games", browsers::names),
        ("ogc version: a game judged, by a filter that wants 1%", |games| {
            browsers::sift(games, Filter { version: Some("rare".into()), ..Filter::default() })
        }),
        ("ogc tag: a game judged, by a filter that wants 1%", |games| {
            browsers::sift(games, Filter::default().with_tag("mode", "rare"))
        }),
        ("ogc Browser: a game listed", clients::list),
        ("ogc Browser: a game listed again and dropped, after a restart", clients::list_again),
        ("ogc Host: a game announced and acknowledged", clients::host),
    ];
    shapes.iter().for_each(|(name, shape)| at_three_sizes(options, name, GAMES, shape));
    let name = "ogc audience: a push, to as many of each dialect, who then lapse";
    at_three_sizes(options, name, (1600, "browsers"), browsers::audience);
}
