//! The Excuse, the petit au bout, the chelem, and the sums.

use oudler_proto::tarot::rules::{
    Action, Card, Cards, Contract, Deal, HouseRules, Outcome, Players, Poignee, Points, Settlement,
    Side,
};

use crate::support::*;

fn settle(mut deal: Deal, late: &str) -> Settlement {
    play_out(&mut deal, late);
    let settled = deal.settlement().unwrap();
    assert_eq!(settled.outcome.check(), Ok(()));
    settled
}

#[test]
fn each_card_counts_what_the_rules_say() {
    for (names, each) in [
        ("T1 T21 EX 13 27 41 55", "4.5"),
        ("12 26 40 54", "3.5"),
        ("11 25 39 53", "2.5"),
        ("10 24 38 52", "1.5"),
        ("0..9 14..23 28..37 42..51 T2..T20", "0.5"),
    ] {
        assert!(cards(names).iter().all(|card| card.points().to_string() == each), "{names}");
    }
    assert_eq!(Cards::ALL.points().to_string(), "91");
}

#[test]
fn exactly_the_target_is_made_and_the_poignee_goes_to_the_winner() {
    let mut outcome = Outcome::new(Players::Four, Contract::Prise, 2, "41".parse().unwrap());
    outcome.poignees.push(Poignee::Single);
    assert_eq!((outcome.score().made, outcome.score().unit), (true, 45));
    outcome.points = "40,5".parse().unwrap();
    assert_eq!((outcome.score().made, outcome.score().unit), (false, -46));
}

#[test]
fn a_chelem_is_worth_400_200_or_minus_200() {
    let plain = Outcome::new(Players::Five, Contract::Sans, 3, Points::ALL);
    for (chelem_announced, all_tricks, bonus) in [
        (true, Some(Side::Attack), 400),
        (false, Some(Side::Attack), 200),
        (true, None, -200),
        (false, Some(Side::Defence), -200),
        (true, Some(Side::Defence), -400),
    ] {
        let score = Outcome { chelem_announced, all_tricks, alone: true, ..plain }.score();
        assert_eq!((score.chelem, score.taker), (bonus, 4 * (320 + bonus)));
    }
}

#[test]
fn points_are_whole_or_half_and_within_the_pack() {
    for bad in ["", "91.5", "200", "-1", "40.25", "40.05", "forty", "NaN"] {
        assert!(bad.parse::<Points>().is_err(), "{bad}");
    }
    assert_eq!(" 40.50 ".parse::<Points>().unwrap().halves(), 81);
}

#[test]
fn the_excuse_wins_the_last_trick_of_a_chelem_with_the_petit_just_before() {
    let Settlement { outcome, score, .. } =
        settle(sans(&["T1 T6..T21 EX", "", "", "", ""]), "T1 EX");
    assert_eq!(
        (outcome.all_tricks, outcome.petit_au_bout),
        (Some(Side::Attack), Some(Side::Attack))
    );
    assert_eq!((outcome.points, outcome.oudlers), (Points::ALL, 3));
    assert_eq!(score.unit, (25 + 55) * 4 + 40 + 200);
}

#[test]
fn an_excuse_in_a_lost_trick_keeps_four_points_for_its_side() {
    let Settlement { outcome, .. } = settle(sans(&["T4..T21", "EX", "", "", ""]), "");
    assert_eq!((outcome.points.to_string().as_str(), outcome.oudlers), ("87", 2));
    assert_eq!(outcome.all_tricks, Some(Side::Attack));
}

#[test]
fn an_excuse_in_the_last_trick_changes_sides() {
    let Settlement { outcome, .. } = settle(sans(&["T4..T21", "EX", "", "", ""]), "EX");
    assert_eq!((outcome.points, outcome.oudlers), (Points::ALL, 3));
}

#[test]
fn three_oudlers_less_a_lost_petit_and_a_late_excuse_need_51() {
    let mut deal = sans(&["T1 T21 EX", "T2", "T3", "T4", "1H..6H"]);
    play(&mut deal, "T1 T2 T3 T4");
    let Settlement { outcome, score, .. } = settle(deal, "EX");
    assert_eq!((outcome.oudlers, score.target), (1, 51));
}

#[test]
fn the_chien_of_a_garde_contre_counts_for_the_defence() {
    let layout = layout(&["T4..T21", "", "", "", "KH KD 1H..4H"]);
    let mut deal = taken(layout, 1, Contract::Contre, HouseRules::default());
    act(&mut deal, Action::Chelem(false)).unwrap();
    assert_eq!(settle(deal, "EX").outcome.points.to_string(), "80");
}

#[test]
fn the_defence_can_make_the_petit_au_bout_and_a_chelem() {
    let Settlement { outcome, score, .. } =
        settle(sans(&["", "T1 T5..T21", "", "", "1H..6H"]), "T1");
    assert_eq!(
        (outcome.all_tricks, outcome.petit_au_bout),
        (Some(Side::Defence), Some(Side::Defence))
    );
    assert_eq!(score.unit, -(25 + 53) * 4 - 40 - 200);
}

#[test]
fn a_taker_who_calls_their_own_king_or_the_chiens_is_alone() {
    for (called, partner) in [("KH", None), ("KD", None), ("KS", Some(seat(3)))] {
        let layout = layout(&["T8..T21 KH", "", "KS", "", "", "KD"]);
        let mut deal = taken(layout, 1, Contract::Sans, HouseRules::default());
        act(&mut deal, Action::Call(called.parse::<Card>().unwrap())).unwrap();
        act(&mut deal, Action::Chelem(false)).unwrap();
        let Settlement { partner: found, score, scores, .. } = settle(deal, "");
        let shares = if partner.is_some() { [2, -1, 1, -1, -1] } else { [4, -1, -1, -1, -1] };
        assert_eq!((found, scores), (partner, shares.map(|share| share * score.unit)));
    }
}
