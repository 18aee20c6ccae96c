//! Ways to reach a chosen moment of a deal.

use oudler_proto::tarot::rules::{
    Action, Bid, Card, Cards, Contract, Deal, HouseRules, Illegal, Layout, Phase, Players, Poignee,
    Seat,
};
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// How many random deals to play: `usual`, unless `OUDLER_DEALS` says otherwise.
pub fn deals(usual: u64) -> u64 {
    std::env::var("OUDLER_DEALS").map_or(usual, |count| count.parse().unwrap())
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn seat(place: usize) -> Seat {
    Seat::from_place(place).unwrap()
}

pub fn card(name: &str) -> Card {
    name.parse().unwrap()
}

/// Names or numbers, where `T1..T9` is a range.
pub fn list(names: &str) -> Vec<Card> {
    let range = |name: &str| {
        let (first, last) = name.split_once("..").unwrap_or((name, name));
        (card(first).number()..=card(last).number()).filter_map(Card::new)
    };
    names.split_whitespace().flat_map(range).collect()
}

pub fn cards(names: &str) -> Cards {
    list(names).into_iter().collect()
}

/// A layout whose hands, then chien, hold at least `parts`. The lowest cards left fill them in turn.
pub fn layout(parts: &[&str]) -> Layout {
    let players = Players::new(parts.len() - 1).unwrap();
    let mut parts: Vec<Cards> = parts.iter().map(|part| cards(part)).collect();
    let mut rest = parts.iter().fold(Cards::ALL, |rest, &part| rest - part).iter();
    for (index, part) in parts.iter_mut().enumerate() {
        let size = if index < players.count() { players.hand_size() } else { players.chien_size() };
        *part |= rest.by_ref().take(size - part.len()).collect();
    }
    Layout::new(&parts[..players.count()], parts[players.count()]).unwrap()
}

/// The deal after the bids, where place 1 speaks first and only `taker` takes.
pub fn taken(layout: Layout, taker: usize, contract: Contract, rules: HouseRules) -> Deal {
    let mut deal = Deal::new(layout, layout.players().dealer(0), rules);
    for bidder in layout.players().seats() {
        let bid = if bidder == seat(taker) { Bid::Take(contract) } else { Bid::Pass };
        deal.apply(bidder, Action::Bid(bid)).unwrap();
    }
    deal
}

/// A garde sans of place 1, ready for its first card.
pub fn sans(parts: &[&str]) -> Deal {
    let mut deal = taken(layout(parts), 1, Contract::Sans, HouseRules::default());
    act(&mut deal, Action::Chelem(false)).unwrap();
    deal
}

pub fn act(deal: &mut Deal, action: Action) -> Result<(), Illegal> {
    deal.apply(deal.turn().unwrap(), action)
}

pub fn refusal(deal: &mut Deal, action: Action) -> String {
    let before = *deal;
    let why = act(deal, action).unwrap_err();
    assert_eq!(*deal, before, "a refusal changes nothing");
    why.to_string()
}

pub fn decline_poignee(deal: &mut Deal) {
    if deal.phase() == Phase::Poignee {
        act(deal, Action::Poignee(None)).unwrap();
    }
}

pub fn play(deal: &mut Deal, names: &str) {
    for card in list(names) {
        decline_poignee(deal);
        act(deal, Action::Card(card)).unwrap_or_else(|why| panic!("{card}: {why}"));
    }
    decline_poignee(deal);
}

/// Plays to the end, each time the highest legal card. Those of `late` are kept as long as
/// possible, and go in that order.
pub fn play_out(deal: &mut Deal, late: &str) {
    while deal.turn().is_some() {
        decline_poignee(deal);
        let forced = list(late).into_iter().find(|&card| deal.choices().contains(card));
        let card = (deal.choices() - cards(late)).highest().or(forced).unwrap();
        act(deal, Action::Card(card)).unwrap();
    }
}

/// A new deal with a random dealer and random house rules.
pub fn random_deal(players: Players, rng: &mut ChaCha8Rng) -> Deal {
    let rules = HouseRules { misere: rng.random(), petit_imprenable: rng.random() };
    Deal::new(Layout::shuffled(players, rng), players.dealer(rng.random_range(0..5)), rules)
}

/// Any legal action, made from what the deal offers as choices.
pub fn random_action(deal: &Deal, rng: &mut ChaCha8Rng) -> Action {
    let (choices, players) = (deal.choices(), deal.board().players());
    match deal.phase() {
        Phase::Bid if rng.random_ratio(1, 2) => Action::Bid(Bid::Pass),
        Phase::Bid => Action::Bid(deal.board().legal_bids().choose(rng).unwrap()),
        Phase::Call => Action::Call(choices.choose(rng).unwrap()),
        Phase::Discard if choices.intersects(Cards::TRUMPS) => {
            Action::Discard(choices.iter().take(players.chien_size()).collect())
        }
        Phase::Discard => {
            Action::Discard(Cards::from_iter(choices.iter().sample(rng, players.chien_size())))
        }
        Phase::Chelem => Action::Chelem(rng.random_ratio(1, 20)),
        Phase::Poignee => {
            let sizes = Poignee::ALL.map(|size| size.trumps(players));
            let size = sizes.into_iter().filter(|&size| size <= choices.len()).choose(rng).unwrap();
            Action::Poignee(rng.random_ratio(3, 4).then(|| choices.iter().take(size).collect()))
        }
        Phase::Card | Phase::Over => Action::Card(choices.choose(rng).unwrap()),
    }
}

pub fn finished(players: Players, rng: &mut ChaCha8Rng) -> Deal {
    let mut deal = random_deal(players, rng);
    while let Some(seat) = deal.turn() {
        deal.apply(seat, random_action(&deal, rng)).unwrap();
    }
    deal
}
