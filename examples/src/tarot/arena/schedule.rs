//! Which cards are played, in which order.

use std::fmt;

use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::tarot::rules::{Deal, Layout, Players, Seat};

use super::Contestant;

/// All that makes a match what it is, apart from its length.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub challenger: Contestant,
    pub field: Contestant,
    pub players: Players,
    pub seed: u64,
}

/// One deal, played once for each seat.
pub struct Round {
    /// Its place in the match, from 0.
    pub number: u32,
    /// The challenger's seat in every game.
    pub challenger: Seat,
    pub games: Vec<Deal>,
}

impl Schedule {
    /// The games of a round, each with its dealer. At a table the deal moves on one place each
    /// time, so the hands move with it, and each seat gets each hand with no one changing chairs.
    pub fn games(self, round: u32) -> impl Iterator<Item = (Layout, Seat)> {
        let players = self.players;
        let seed = self.seed.rotate_left(32) ^ u64::from(round);
        let mut layout = Layout::shuffled(players, &mut Seed::from_number(seed).random());
        (0..players.count()).map(move |game| {
            let turned = layout.starting_at(players.dealer(0));
            (std::mem::replace(&mut layout, turned), players.dealer(game))
        })
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { challenger, field, players, seed } = self;
        write!(f, "{challenger} against {field}, {players} players, seed {seed}")
    }
}
