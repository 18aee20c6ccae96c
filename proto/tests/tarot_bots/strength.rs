//! Short duplicate matches. They are seeded, so they give the same score on each run.

use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::Players;

use crate::support::*;

/// The mean score of `challenger`, which plays each deal from each seat against `field`.
fn duel(players: Players, challenger: (Level, Budget), field: (Level, Budget), deals: u64) -> f64 {
    let mut total = 0;
    for (seed, own) in (0..deals).flat_map(|seed| players.seats().map(move |seat| (seed, seat))) {
        let (mut deal, mut moves) = (random_deal(players, &mut rng(seed)), seed << 8);
        while let Some(seat) = deal.turn() {
            let (level, budget) = if seat == own { challenger } else { field };
            moves += 1;
            deal.apply(seat, bot::decide(&deal.knowledge(seat), level, budget, moves).unwrap())
                .unwrap();
        }
        total += deal.settlement().map_or(0, |settled| settled.scores[own.index()]);
    }
    f64::from(total) / (deals as f64 * players.count() as f64)
}

#[test]
fn instinct_beats_carelessness() {
    for players in Players::ALL {
        let score = duel(players, (Level::Medium, Budget::ZERO), (Level::Easy, Budget::ZERO), 150);
        assert!(score > 5.0, "{players} players: {score}");
    }
}

#[test]
fn search_beats_instinct() {
    let duel =
        |players| duel(players, (Level::Hard, Budget(2_000)), (Level::Hard, Budget::ZERO), 30);
    let scores = Players::ALL.map(duel);
    assert!(scores.iter().sum::<f64>() > 0.0, "{scores:?}");
}
