//! Moments at which any good player knows what to do.

use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::{Action, Bid, Card, Cards, Contract, Deal, HouseRules, Players};

use crate::support::*;

const UNBEATABLE: &str = "T8..T21 K♣ KS KH KD";

fn choice(deal: &Deal, level: Level, seed: u64) -> Action {
    bot::decide(&deal.knowledge(deal.turn().unwrap()), level, level.budget(), seed).unwrap()
}

fn dealt(hand: &str) -> Deal {
    Deal::new(layout(&[hand, "", "", "", ""]), Players::Four.dealer(0), HouseRules::default())
}

#[test]
fn the_petit_goes_under_a_partners_21() {
    let mut defence = sans(&["T2", "T21", "T1 T3 T15 EX", "T4", ""]);
    play(&mut defence, "T2 T21");
    let hands = layout(&["T21", "T2", "T1 T3 T15 KH", "T4", "T5", ""]);
    let mut attack = taken(hands, 1, Contract::Sans, HouseRules::default());
    act(&mut attack, Action::Call(card("KH"))).unwrap();
    act(&mut attack, Action::Chelem(false)).unwrap();
    play(&mut attack, "T21 T2");
    for (level, seed) in
        Level::ALL.into_iter().flat_map(|level| (0..20).map(move |seed| (level, seed)))
    {
        assert_eq!(choice(&defence, level, seed), Action::Card(Card::PETIT));
        assert_eq!(choice(&attack, level, seed), Action::Card(Card::PETIT));
    }
}

#[test]
fn the_petit_does_not_go_under_the_takers_21() {
    let mut deal = sans(&["T21", "T1 T3 T4", "T5", "T6", ""]);
    play(&mut deal, "T21");
    for level in [Level::Medium, Level::Hard] {
        assert_ne!(choice(&deal, level, 0), Action::Card(Card::PETIT));
    }
}

#[test]
fn a_poor_hand_passes_and_a_rich_one_takes() {
    for level in Level::ALL {
        let poor = dealt("1♣..4♣ 1S..4S 1H..4H 1D..4D T2 T3");
        assert_eq!(choice(&poor, level, 0), Action::Bid(Bid::Pass));
        let rich = dealt("T1 T5 T8 T12 T16 T18 T20 T21 EX K♣ Q♣ 2♣ 3♣ KS 4S 1H 2H 3D");
        assert!(
            matches!(choice(&rich, level, 0), Action::Bid(bid) if bid >= Bid::Take(Contract::Garde))
        );
    }
}

#[test]
fn an_unbeatable_hand_bids_without_the_chien_and_announces_all() {
    let bid = choice(&dealt(UNBEATABLE), Level::Hard, 0);
    assert!(matches!(bid, Action::Bid(Bid::Take(Contract::Sans | Contract::Contre))), "{bid:?}");
    let hands = layout(&["T6..T21 K♣ KS", "T1 T2", "T3", "T4", ""]);
    let mut deal = taken(hands, 1, Contract::Contre, HouseRules::default());
    assert_eq!(choice(&deal, Level::Hard, 0), Action::Chelem(true));
    act(&mut deal, Action::Chelem(true)).unwrap();
    assert_eq!(choice(&deal, Level::Hard, 0), Action::Poignee(Some(cards("T7..T21"))));
}

#[test]
fn no_chelem_is_announced_with_sure_losers_however_short_the_thought() {
    let hands = layout(&["T11..T21 1♣ 2♣ 1S 2S 1H 2H 1D", "T1 T2", "T3", "T4", ""]);
    let known = taken(hands, 1, Contract::Sans, HouseRules::default()).knowledge(seat(1));
    for (level, seed) in Level::ALL.into_iter().cycle().zip(0..90) {
        assert_eq!(
            bot::decide(&known, level, Budget(seed as u32), seed),
            Some(Action::Chelem(false))
        );
    }
}

#[test]
fn the_excuse_is_not_lost_in_the_last_trick() {
    let mut kept = 0;
    for seed in 0..30 {
        let mut deal = random_deal(Players::ALL[seed as usize % 3], &mut rng(seed));
        while let Some(seat) = deal.turn() {
            deal.apply(seat, choice(&deal, Level::Medium, seed)).unwrap();
        }
        let last = deal
            .board()
            .last_trick()
            .map_or(Cards::EMPTY, |trick| trick.cards.iter().copied().collect());
        kept += usize::from(last.contains(Card::EXCUSE));
    }
    assert_eq!(kept, 0);
}
