//! The flags that set up a new table, for each client.

use oudler_runtimes::proto::tarot::bot::Level;
use oudler_runtimes::proto::tarot::rules::{HouseRules, Players};
use oudler_runtimes::proto::tarot::wire::{Kind, Setup};

#[derive(clap::Args)]
#[group(skip)]
pub struct TableFlags {
    /// The size of a new table [default: 4]
    #[arg(long, value_name = "3|4|5")]
    pub players: Option<Players>,
    /// How well bots play: easy, medium or hard
    #[arg(long, default_value_t)]
    pub level: Level,
    /// Play with misère at a new table
    #[arg(long)]
    misere: bool,
    /// Play with petit imprenable at a new table
    #[arg(long)]
    petit_imprenable: bool,
}

impl TableFlags {
    pub fn setup(&self, kind: Kind) -> Setup {
        let &TableFlags { players, level, misere, petit_imprenable } = self;
        let rules = HouseRules { misere, petit_imprenable };
        Setup { level, rules, ..Setup::new(kind, players.unwrap_or(Players::Four)) }
    }
}
