//! Cases from other people's work, read from `../shared/cases` where that folder exists.

use std::collections::BTreeMap;

use oudler_proto::tarot::rules::{
    Action, Card, Cards, Contract, HouseRules, Layout, Outcome, Players, Side,
};

use crate::support::*;

fn rows(file: &str) -> Vec<BTreeMap<String, String>> {
    let path = format!("{}/../../shared/cases/{file}", env!("CARGO_MANIFEST_DIR"));
    let Ok(text) = std::fs::read_to_string(&path) else {
        eprintln!("skipped: there is no {path}");
        return Vec::new();
    };
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    let rows: Vec<_> = lines.map(|cells| header.clone().zip(cells).collect()).collect();
    assert!(!rows.is_empty(), "{path} has no row");
    rows
}

#[test]
fn scores() {
    for row in rows("scores.tsv") {
        let players = Players::new(row["players"].parse().unwrap()).unwrap();
        let (contract, oudlers) =
            (row["contract"].parse().unwrap(), row["oudlers"].parse().unwrap());
        let handfuls = row["handfuls"].split(',').filter_map(|handful| handful.split_once(':'));
        let outcome = Outcome {
            alone: row["partner"] != "yes",
            petit_au_bout: row["petit_au_bout"].parse().ok(),
            poignees: handfuls.map(|(_, size)| size.parse().unwrap()).collect(),
            chelem_announced: row["slam"].starts_with("announced"),
            all_tricks: row["slam"].ends_with("made").then_some(Side::Attack),
            ..Outcome::new(players, contract, oudlers, row["taker_points"].parse().unwrap())
        };
        assert_eq!(outcome.check(), Ok(()), "{row:?}");
        let score = outcome.score();
        let expected = ["expected_taker", "expected_partner", "expected_each_defender"];
        assert_eq!(
            [Some(score.taker), score.partner, Some(score.defender)],
            expected.map(|column| row[column].parse().ok()),
            "{row:?}"
        );
    }
}

/// A row's hand is short, as in the middle of a deal. So the other three places first win as many
/// tricks as it takes, in shuffles tried until one leads to the row's moment.
#[test]
fn legal_cards() {
    let mut reached = BTreeMap::new();
    for row in rows("legal-cards.tsv") {
        let moment = (row["hand"].clone(), row["trick_so_far"].replace('-', ""));
        let mut deal =
            *reached.entry(moment).or_insert_with_key(|(hand, trick)| reach(hand, trick));
        let played = act(&mut deal, Action::Card(card(&row["card"])));
        assert_eq!(played.is_ok(), row["legal"] == "yes", "{row:?}: {played:?}");
    }
}

fn reach(hand: &str, trick: &str) -> oudler_proto::tarot::rules::Deal {
    let mut parts = vec![Cards::EMPTY; 4];
    parts.iter_mut().zip(list(trick)).for_each(|(part, card)| *part = Cards::of(card));
    let player = list(trick).len();
    // Some rows have a card both in the hand and in the trick.
    parts[player] = cards(hand) - cards(trick);
    let kept = cards(hand) | cards(trick);
    let attempt = |seed| {
        let (rng, mut rest, mut hands) = (&mut rng(seed), Cards::ALL - kept, parts.clone());
        for hand in &mut hands {
            while hand.len() < 18 {
                *hand = hand.with(rest.choose(rng)?);
                rest -= *hand;
            }
        }
        let layout = Layout::new(&hands, rest).unwrap();
        let rules = HouseRules { petit_imprenable: true, ..HouseRules::default() };
        let mut deal = taken(layout, 1, Contract::Sans, rules);
        act(&mut deal, Action::Chelem(false)).unwrap();
        while deal.board().tricks().len() < 18 - parts[player].len() {
            decline_poignee(&mut deal);
            let card = (deal.choices() - kept).choose(rng)?;
            act(&mut deal, Action::Card(card)).unwrap();
        }
        (deal.turn() == Some(seat(1)) && deal.board().petit_sec().is_none()).then_some(())?;
        list(trick).into_iter().try_for_each(|card| act(&mut deal, Action::Card(card)).ok())?;
        Some(deal)
    };
    let deal = (0..1_000_000).find_map(attempt).expect("a shuffle that leads there");
    assert_eq!(deal.hand(deal.turn().unwrap()), parts[player]);
    deal
}

#[test]
fn whole_deals() {
    for row in rows("deals.tsv") {
        let layout: Layout = row["deal"].parse().unwrap();
        let mut order: Vec<std::vec::IntoIter<Card>> =
            row["deal"].split('|').map(|part| list(part).into_iter()).collect();
        let (taker, contract) = (row["taker"].parse().unwrap(), row["contract"].parse().unwrap());
        let mut deal = taken(layout, taker, contract, HouseRules::default());
        if contract.takes_chien() {
            act(&mut deal, Action::Discard(layout.chien())).unwrap();
        }
        act(&mut deal, Action::Chelem(row["chelem_announced"] == "yes")).unwrap();
        assert_eq!(row["takers_poignee"], "-");
        while let Some(seat) = deal.turn() {
            decline_poignee(&mut deal);
            deal.apply(seat, Action::Card(order[seat.index()].next().unwrap())).unwrap();
        }
        let settled = deal.settlement().unwrap();
        assert_eq!(settled.outcome.points.to_string(), row["points"], "{}", row["source"]);
        assert_eq!(settled.outcome.oudlers.to_string(), row["oudlers"], "{}", row["source"]);
        assert_eq!(settled.scores[taker - 1].to_string(), row["taker_score"], "{}", row["source"]);
    }
}
