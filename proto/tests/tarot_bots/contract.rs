//! What `decide` promises, whatever the cards.

use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::{Action, Cards, Contract, HouseRules, Layout, Phase, Players};
use rand::RngExt;

use crate::support::*;

/// Random players bring about what bots never would: wild bids, chelems, odd discards.
#[test]
fn every_answer_is_legal_and_repeats_and_only_the_seat_to_act_has_one() {
    for seed in 0..deals(60) {
        let rng = &mut rng(seed);
        let players = Players::ALL[seed as usize % 3];
        let mut deal = random_deal(players, rng);
        while let Some(seat) = deal.turn() {
            let level = Level::ALL[rng.random_range(0..3)];
            let budget = Budget([0, 1, 300][rng.random_range(0..3)]);
            let decide = |seat| bot::decide(&deal.knowledge(seat), level, budget, seed);
            let action = decide(seat).unwrap();
            assert_eq!(deal.knowledge(seat).check(action), Ok(()), "seed {seed}");
            assert_eq!((decide(seat), decide(players.after(seat))), (Some(action), None));
            let action = if rng.random() { action } else { random_action(&deal, rng) };
            deal.apply(seat, action).unwrap();
        }
    }
}

#[test]
fn the_hidden_cards_change_nothing() {
    let dealt = Layout::shuffled(Players::Four, &mut rng(5));
    let hands = [1, 3, 4, 2].map(|place| dealt.hand(seat(place)));
    let [first, second] = [dealt, Layout::new(&hands, dealt.chien()).unwrap()].map(|layout| {
        let mut deal = taken(layout, 2, Contract::Sans, HouseRules::default());
        act(&mut deal, Action::Chelem(false)).unwrap();
        decline_poignee(&mut deal);
        bot::decide(&deal.knowledge(seat(1)), Level::Hard, Level::Hard.budget(), 9).unwrap()
    });
    assert_eq!(first, second);
}

/// A client cannot check the other seats' cards, so a faulty server can tell it the impossible.
#[test]
fn a_history_that_fits_no_deal_still_gets_legal_answers() {
    for seed in 0..deals(60) {
        let rng = &mut rng(seed);
        let mut deal = random_deal(Players::ALL[seed as usize % 3], rng);
        while deal.phase() < Phase::Poignee {
            let action = random_action(&deal, rng);
            act(&mut deal, action).unwrap();
        }
        let mut known = deal.knowledge(seat(1));
        while let Some(turn) = known.board().turn() {
            let unseen = Cards::ALL - known.hand() - known.discard() - known.board().played();
            let action = bot::decide(&known, Level::Hard, Budget(200), seed);
            known.observe(turn, action.or(unseen.choose(rng).map(Action::Card)).unwrap()).unwrap();
        }
    }
}

#[test]
fn training_repeats_from_its_seed() {
    let train = |seed| bot::train(Players::Five, 300, seed);
    let weights = train(1);
    assert!(weights == train(1) && weights != train(2));
    assert_eq!(weights.len(), include_bytes!("../../src/tarot/bot/weights/5.bin").len());
}
