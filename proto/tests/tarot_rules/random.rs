//! Seeded random deals. `OUDLER_DEALS` sets how many are played for each table size.

use oudler_proto::tarot::rules::{
    Action, Bid, Card, Cards, Contract, Deal, Knowledge, Layout, Phase, Players, Seat,
};
use rand::RngExt;

use crate::support::*;

#[test]
fn every_deal_agrees_with_a_plain_reading_of_the_rules() {
    for players in Players::ALL {
        for seed in 0..deals(500) {
            let rng = &mut rng(seed);
            let mut deal = random_deal(players, rng);
            let mut history = Vec::new();
            while let Some(seat) = deal.turn() {
                if deal.phase() == Phase::Card {
                    assert_eq!(
                        deal.choices(),
                        legal(&deal, seat),
                        "{players} players, seed {seed}"
                    );
                }
                let action = random_action(&deal, rng);
                deal.apply(seat, action).unwrap();
                history.push((seat, action));
            }
            assert!(deal.history().eq(history));
            if !deal.board().is_void() {
                check_count(&deal);
            }
        }
    }
}

fn is_wild(deal: &Deal, card: Card) -> bool {
    card == Card::EXCUSE || card == Card::PETIT && deal.board().petit_sec().is_some()
}

/// The rule of play, card by card, with no bit sets.
fn legal(deal: &Deal, seat: Seat) -> Cards {
    let (board, hand) = (deal.board(), deal.hand(seat));
    let real = |card: &Card| !is_wild(deal, *card);
    let Some(led) = board.trick().cards.iter().copied().find(real) else {
        let barred = board.called().filter(|_| board.played().is_empty());
        return hand
            .iter()
            .filter(|&c| barred.is_none_or(|k| c == k || c.suit() != k.suit()))
            .collect();
    };
    let top = board.trick().cards.iter().copied().filter(real).filter_map(Card::trump_value).max();
    let duty = |card: Card| match card.suit() {
        Some(suit) => u8::from(led.suit() == Some(suit)) * 3,
        None => 1 + u8::from(card.trump_value() > top),
    };
    let highest = hand.iter().filter(real).map(duty).max();
    hand.iter().filter(|card| !real(card) || Some(duty(*card)) == highest).collect()
}

/// Counts both piles card by card, and compares them with the settlement.
fn check_count(deal: &Deal) {
    let (board, settled) = (deal.board(), deal.settlement().unwrap());
    let holder = |card| board.plays().find(|play| play.1 == card).map(|play| play.0);
    let attacks = |seat| seat == settled.taker || board.called().and_then(holder) == Some(seat);
    let (mut halves, mut oudlers) = ([0; 2], [0; 2]);
    let mut count = |card: Card, owner: bool, trick: bool| {
        halves[usize::from(owner)] += card.points().halves() - 1;
        halves[usize::from(trick)] += 1;
        oudlers[usize::from(owner)] += u8::from(card.is_oudler());
    };
    let chien = board.contract() != Some(Contract::Contre);
    deal.aside().iter().for_each(|card| count(card, chien, chien));
    for trick in board.tricks() {
        let won = attacks(trick.winner.unwrap());
        let last = Some(trick) == board.last_trick();
        for (seat, card) in trick.plays() {
            let swept =
                || board.tricks().all(|trick| attacks(trick.winner.unwrap()) == attacks(seat));
            let lost = card == Card::EXCUSE && last && !swept();
            count(card, if is_wild(deal, card) { attacks(seat) != lost } else { won }, won);
        }
        let real = trick.plays().filter(|play| !is_wild(deal, play.1));
        let led = real.clone().next().unwrap().1.suit();
        let best = real.filter(|(_, c)| c.is_trump() || c.suit() == led).max_by_key(|play| play.1);
        assert!(trick.winner == best.map(|play| play.0) || last && trick.cards[0] == Card::EXCUSE);
    }
    assert_eq!((halves[0] + halves[1], oudlers[0] + oudlers[1]), (182, 3));
    assert_eq!((settled.outcome.points.halves(), settled.outcome.oudlers), (halves[1], oudlers[1]));
    assert_eq!(settled.outcome.check(), Ok(()));
    assert_eq!(settled.scores.iter().sum::<i32>(), 0);
    assert_eq!(board.played() | deal.aside(), Cards::ALL);
}

/// Tells a client only what the table's lines would, so equality also shows that the knowledge
/// which a deal gives holds nothing more.
#[test]
fn a_client_builds_the_same_knowledge_as_the_deal_gives() {
    for players in Players::ALL {
        for seed in 0..deals(500) {
            let rng = &mut rng(seed);
            let mut deal = random_deal(players, rng);
            let me = players.dealer(seed as usize);
            let mut known =
                Knowledge::new(players, deal.board().rules(), me, deal.hand(me)).unwrap();
            deal.board()
                .petit_sec()
                .into_iter()
                .for_each(|at| known.observe_petit_sec(at).unwrap());
            while let Some(seat) = deal.turn() {
                let phase = if seat == me { deal.phase() } else { deal.board().phase() };
                known.observe_order(phase, seat).unwrap();
                assert_eq!(known, deal.knowledge(me), "{players} players, seed {seed}");
                assert_eq!(known.choices(), if seat == me { deal.choices() } else { Cards::EMPTY });
                let action = random_action(&deal, rng);
                assert_eq!(known.check(action).is_ok(), seat == me);
                deal.apply(seat, action).unwrap();
                tell(&mut known, &deal, seat, action);
            }
            assert_eq!(known.board().settle(deal.aside()), deal.settlement());
        }
    }
}

fn tell(known: &mut Knowledge, deal: &Deal, seat: Seat, action: Action) {
    let board = deal.board();
    match action {
        Action::Bid(_) => known.observe_bids(&board.bids()),
        Action::Discard(_) if seat != known.seat() => {
            known.observe_discarded_trumps(board.discarded_trumps())
        }
        Action::Chelem(false) | Action::Poignee(None) => Ok(()),
        Action::Card(_) => {
            known.observe_misere(seat, board.misere(seat).unwrap_or_default()).unwrap();
            let trick = Some(board.trick()).filter(|trick| !trick.cards.is_empty());
            known.observe_trick(&trick.or(board.last_trick()).unwrap().by_seat())
        }
        _ => known.observe(seat, action),
    }
    .unwrap();
    known.observe_chien(board.chien()).unwrap();
}

#[test]
fn a_wrong_action_is_refused_by_the_deal_and_the_knowledge_alike() {
    for seed in 0..deals(500).min(2_000) {
        let rng = &mut rng(seed);
        let mut deal = random_deal(Players::ALL[seed as usize % 3], rng);
        while let Some(turn) = deal.turn() {
            let seat = deal.board().players().dealer(rng.random_range(0..5));
            let card = deal.hand(seat).or(Cards::ALL).choose(rng).unwrap();
            let some = deal.hand(seat).iter().rev().take(rng.random_range(0..16)).collect();
            let action = [
                Action::Bid(Bid::ALL[rng.random_range(0..5)]),
                Action::Call(card),
                Action::Discard(some),
                Action::Poignee(Some(some)),
                Action::Card(card),
            ][rng.random_range(0..5)];
            let (before, verdict) = (deal, deal.knowledge(seat).check(action));
            assert_eq!(deal.apply(seat, action), verdict);
            if verdict.is_err() {
                assert_eq!(deal, before);
                deal.apply(turn, random_action(&deal, rng)).unwrap();
            }
        }
    }
}

#[test]
fn each_card_is_as_likely_in_each_hand() {
    let (rng, shuffles) = (&mut rng(0), 20_000);
    let mut counts = [[0; 78]; 4];
    for _ in 0..shuffles {
        let layout = Layout::shuffled(Players::Four, rng);
        for (seat, counts) in Players::Four.seats().zip(&mut counts) {
            layout.hand(seat).iter().for_each(|card| counts[usize::from(card.number())] += 1);
        }
    }
    // The standard deviation is 60.
    assert!(counts.as_flattened().iter().all(|count| (count - shuffles * 18 / 78_i32).abs() < 270));
}

#[test]
fn each_card_of_a_set_has_an_equal_share_of_the_random_numbers() {
    let rng = &mut rng(0);
    assert_eq!(Cards::EMPTY.choose(rng), None);
    for round in 0..20_000 {
        let set: Cards =
            Cards::ALL.iter().filter(|_| rng.random_ratio(1 + round % 20, 20)).collect();
        let rank = (u64::from(rng.clone().random::<u32>()) * set.len() as u64) >> 32;
        assert_eq!(set.choose(rng), set.iter().nth(rank as usize));
    }
}

#[test]
fn a_deal_allocates_nothing() {
    let rng = &mut rng(3);
    let counted = allocation_counter::measure(|| {
        let mut deal =
            taken(Layout::shuffled(Players::Four, rng), 1, Contract::Sans, Default::default());
        while let Some(seat) = deal.turn() {
            deal.apply(seat, random_action(&deal, rng)).unwrap();
        }
        assert!(deal.settlement().is_some());
    });
    assert_eq!(counted.count_total, 0);
}
