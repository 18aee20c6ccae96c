//! What may be bid, called, discarded, shown and played.

use oudler_proto::tarot::rules::{
    Action, Bid, Cards, Contract, Deal, HouseRules, Illegal, Phase, Players,
};

use crate::support::*;

const FFT: HouseRules = HouseRules { misere: false, petit_imprenable: false };

#[test]
fn a_bid_passes_or_beats_the_highest_and_everyone_is_asked() {
    let mut deal = Deal::new(layout(&["", "", "", "", ""]), seat(2), FFT);
    assert_eq!(deal.apply(seat(1), Action::Bid(Bid::Pass)), Err(Illegal::NotYourTurn(seat(3))));
    assert_eq!(refusal(&mut deal, Action::Chelem(true)), "the deal is waiting for a bid");
    act(&mut deal, Action::Bid(Bid::Take(Contract::Garde))).unwrap();
    let garde_again = refusal(&mut deal, Action::Bid(Bid::Take(Contract::Garde)));
    assert_eq!(garde_again, "you must pass or bid above GARDE");
    act(&mut deal, Action::Bid(Bid::Take(Contract::Contre))).unwrap();
    assert!(deal.board().legal_bids().eq([Bid::Pass]));
    for _ in 0..2 {
        act(&mut deal, Action::Bid(Bid::Pass)).unwrap();
    }
    assert_eq!((deal.phase(), deal.turn()), (Phase::Chelem, Some(seat(4))));
}

#[test]
fn all_passing_or_a_petit_sec_voids_the_deal() {
    let passed = taken(layout(&["", "", "", ""]), 5, Contract::Prise, FFT);
    assert!(passed.board().is_void() && passed.settlement().is_none());
    let sec = Deal::new(layout(&["", "T1", "", "", ""]), seat(4), FFT);
    assert!(sec.board().is_void() && sec.board().petit_sec() == Some(seat(2)));
    let excused = Deal::new(layout(&["", "T1 EX", "", "", ""]), seat(4), FFT);
    assert_eq!(excused.phase(), Phase::Bid);
}

#[test]
fn a_lower_rank_is_called_only_from_a_hand_with_all_above_it() {
    let (kings, queens) = ("13 27 41 55", "12 26 40 54");
    for (held, choices, default) in [
        ("13", kings.into(), "27"),
        (kings, format!("{kings} {queens}"), "26"),
        (&format!("{kings} {queens} T2..T8"), format!("{kings} {queens} 11 25 39 53"), "11"),
    ] {
        let held = if held == kings { format!("{held} 12") } else { held.into() };
        let mut deal = taken(layout(&[&held, "", "", "", "", ""]), 1, Contract::Garde, FFT);
        assert_eq!((deal.choices(), deal.default_call()), (cards(&choices), Some(card(default))));
        assert!(refusal(&mut deal, Action::Call(card("JH"))).starts_with("you must call a king"));
    }
}

#[test]
fn only_the_very_first_card_avoids_the_called_suit() {
    let parts = ["1H 2H KH EX 0..10", "3H 4H", "5H", "6H", "7H", ""];
    let mut deal = taken(layout(&parts), 2, Contract::Sans, FFT);
    act(&mut deal, Action::Call(card("KH"))).unwrap();
    act(&mut deal, Action::Chelem(false)).unwrap();
    assert_eq!(deal.choices(), cards("KH EX 0..10"));
    let why = refusal(&mut deal, Action::Card(card("1H")));
    assert_eq!(why, "the deal may not open in the called suit, except with K♥");

    let mut excused = deal;
    play(&mut excused, "EX");
    assert_eq!(excused.choices(), excused.hand(seat(2)));

    assert_eq!(deal.board().partner(), None);
    play(&mut deal, "KH 3H 5H 6H 7H");
    assert_eq!(deal.board().partner(), Some(seat(1)));
    assert!(deal.choices().contains(card("1H")));
}

#[test]
fn the_discard_spares_kings_oudlers_and_as_many_trumps_as_it_can() {
    let parts = ["T1..T16 KH KS", "", "", "", "1H 2H 3H 4H KD EX"];
    let mut deal = taken(layout(&parts), 1, Contract::Prise, FFT);
    assert_eq!(deal.choices(), cards("1H..4H T2..T16"));
    for (discard, why) in [
        ("1H..4H T2", "you must discard 6 different cards"),
        ("1H..4H T2 KH", "you may not discard a king or an oudler, such as K♥"),
        ("1H..4H T1 T2", "you may not discard a king or an oudler, such as T1"),
        ("1H..3H T2..T4", "you may not discard a trump while you keep 4♥"),
        ("1H..5H T2", "you do not hold 5♥ (card 32)"),
    ] {
        assert_eq!(refusal(&mut deal, Action::Discard(cards(discard))), why);
    }
    act(&mut deal, Action::Discard(cards("1H..4H T2 T3"))).unwrap();
    assert_eq!(deal.board().discarded_trumps(), cards("T2 T3"));
    act(&mut deal, Action::Chelem(false)).unwrap();
    act(&mut deal, Action::Poignee(Some(cards("T2..T16")))).expect("discarded trumps count");
}

#[test]
fn follow_suit_else_trump_higher_else_trump() {
    let mut deal = sans(&["1H", "T14 KS 1D..KD T2 T5", "2H T15", "", ""]);
    play(&mut deal, "1H");
    assert_eq!(refusal(&mut deal, Action::Card(card("KS"))), "you must play a trump");
    play(&mut deal, "T14");
    assert_eq!(refusal(&mut deal, Action::Card(card("T15"))), "you must follow suit in hearts");

    let mut deal = sans(&["T14", "T2 T15", "T3 T4", "", ""]);
    play(&mut deal, "T14");
    assert_eq!(refusal(&mut deal, Action::Card(card("T2"))), "you must play a trump above the 14");
    play(&mut deal, "T15");
    assert_eq!(deal.choices(), cards("T3 T4"));
}

#[test]
fn the_excuse_is_never_forced() {
    let mut deal = sans(&["T5", "EX", "", "", ""]);
    play(&mut deal, "T5");
    assert_eq!(deal.choices(), deal.hand(seat(2)));
}

#[test]
fn after_a_led_excuse_the_next_card_sets_the_suit() {
    let mut deal = sans(&["EX", "1H", "2H T5 1D..KD 1S 2S", "", ""]);
    play(&mut deal, "EX 1H");
    assert_eq!(deal.choices(), cards("2H"));
}

#[test]
fn a_higher_card_of_another_suit_does_not_win() {
    let mut deal = sans(&["4", "7", "KH", "1", ""]);
    play(&mut deal, "4 7 KH 1");
    assert_eq!(deal.board().last_trick().unwrap().winner, Some(seat(2)));
}

#[test]
fn a_poignee_has_an_exact_size_and_can_be_declined_after_a_refusal() {
    let mut deal = sans(&["T1..T11 EX", "", "", "", ""]);
    assert_eq!((deal.phase(), deal.choices()), (Phase::Poignee, cards("T1..T11")));
    assert_eq!(deal.knowledge(seat(2)).board().phase(), Phase::Card, "nobody else can tell");
    for (shown, why) in [
        ("T1..T9", "a poignée has exactly 10, 13 or 15 trumps"),
        ("T1..T11", "a poignée has exactly 10, 13 or 15 trumps"),
        ("T1..T9 EX", "you may show the Excuse only if no trump stays hidden"),
        ("T1..T9 0", "a poignée has only trumps, and 1♣ is not one"),
        ("T1..T9 T21", "you do not hold T21 (card 76)"),
    ] {
        assert_eq!(refusal(&mut deal, Action::Poignee(Some(cards(shown)))), why);
    }
    act(&mut deal, Action::Poignee(None)).unwrap();
    act(&mut deal, Action::Card(card("T2"))).unwrap();
}

#[test]
fn the_excuse_or_the_chien_can_complete_a_poignee() {
    assert_eq!(sans(&["T1..T9 EX", "", "", "", ""]).choices(), cards("T1..T9 EX"));
    assert_eq!(sans(&["T1..T9", "", "", "", ""]).phase(), Phase::Card);

    let mut deal = taken(layout(&["T1..T9", "", "", "", "T10 1H..5H"]), 1, Contract::Garde, FFT);
    act(&mut deal, Action::Discard(cards("0..5"))).unwrap();
    act(&mut deal, Action::Chelem(false)).unwrap();
    assert_eq!((deal.phase(), deal.choices()), (Phase::Poignee, cards("T1..T10")));
}

#[test]
fn a_taker_who_announces_a_chelem_leads() {
    let mut deal = taken(layout(&["", "", "", ""]), 3, Contract::Sans, FFT);
    act(&mut deal, Action::Chelem(true)).unwrap();
    assert_eq!(deal.turn(), Some(seat(3)));
}

#[test]
fn nobody_sees_the_chien_of_a_garde_sans() {
    let mut deal = sans(&["", "", "", "", "KH"]);
    play_out(&mut deal, "");
    for seat in Players::Four.seats() {
        let known = deal.knowledge(seat);
        assert_eq!(known.board().chien() | known.discard(), Cards::EMPTY);
    }
}
