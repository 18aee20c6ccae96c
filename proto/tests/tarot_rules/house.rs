//! Misère and petit imprenable.

use oudler_proto::tarot::rules::{Action, Contract, HouseRules, Misere, Side};

use crate::support::*;

#[test]
fn a_misere_is_declared_with_the_first_card_and_paid_by_each_other_player() {
    let layout = layout(&["T4..T21", "0..9 14..21", "T1 T2", "T3 KH", "EX"]);
    for (misere, paid) in [(true, [-20, 60, -20, -20, 0]), (false, [0; 5])] {
        let mut deal =
            taken(layout, 1, Contract::Sans, HouseRules { misere, ..Default::default() });
        act(&mut deal, Action::Chelem(false)).unwrap();
        play(&mut deal, "T21");
        assert_eq!(deal.board().misere(seat(2)), None);
        play(&mut deal, "0");
        let both = Misere { trumps: true, heads: true };
        assert_eq!(deal.board().misere(seat(2)), misere.then_some(both));
        play_out(&mut deal, "");
        let settled = deal.settlement().unwrap();
        assert_eq!(settled.miseres, paid);
        assert_eq!(settled.scores[1], settled.score.defender + paid[1]);
    }
}

#[test]
fn a_petit_imprenable_plays_as_an_excuse_that_is_never_lost() {
    let rules = HouseRules { petit_imprenable: true, ..Default::default() };
    let mut deal = taken(layout(&["T4..T21", "T1", "", "", "EX"]), 1, Contract::Sans, rules);
    assert_eq!(deal.board().petit_sec(), Some(seat(2)));
    act(&mut deal, Action::Chelem(false)).unwrap();
    play(&mut deal, "T21");
    assert_eq!(deal.choices(), deal.hand(seat(2)), "it is not forced");
    for late in ["", "T1"] {
        let mut deal = deal;
        play_out(&mut deal, late);
        let outcome = deal.settlement().unwrap().outcome;
        assert_eq!((outcome.points.to_string().as_str(), outcome.oudlers), ("87", 2));
        assert_eq!((outcome.petit_au_bout, outcome.all_tricks), (None, Some(Side::Attack)));
    }
}
