//! The lines of a deal, and faults that other tables have had.

use oudler_proto::engine::ConnId;
use oudler_proto::tarot::ServerConfig;

use crate::rig::{Rig, after, config, dealing, has, numbers};

/// Four players, after place 1 has taken `contract`.
fn taken(parts: &[&str], contract: &str, options: &str) -> (Rig, [ConnId; 4]) {
    let mut rig = Rig::new(dealing(parts));
    let table = rig.table("tarot 4", options);
    rig.answer(table[0], &format!("SAY_bid {contract}"));
    table[1..].iter().for_each(|&conn| rig.answer(conn, "SAY_bid PASSE"));
    (rig, table)
}

fn play(rig: &mut Rig, table: &[ConnId], cards: &str) {
    for card in numbers(cards).split(' ') {
        let conn = rig.play_until(table, "card");
        rig.answer(conn, &format!("SAY_card {card}"));
    }
}

#[test]
fn a_deal_opens_with_the_lines_of_the_protocol() {
    let mut rig = Rig::new(dealing(&["T1..T9", "T10", "T11", "T12", "KD QD 2D 3D 4D T21"]));
    let [ann, bob, cy, di] = rig.table("tarot 4", "");
    let lines = rig.heard(ann);
    assert_eq!(
        lines[lines.len() - 7..],
        [
            "INFO_resume 1 4 Ann Bob Cy Di - 0 0 0 0 -",
            "INFO_deal 1 4",
            "INFO_cards_in_hand 0 1 2 3 4 5 6 7 8 56 57 58 59 60 61 62 63 64",
            "INFO_bids - - - - -",
            "INFO_choices PASSE PRISE GARDE SANS CONTRE",
            "INFO_order bid 1",
            "ASK_bid"
        ]
    );
    rig.answer(ann, "SAY_bid GARDE");
    assert_eq!(rig.question(bob).unwrap().choices, ["PASSE", "SANS", "CONTRE"]);
    [bob, cy].into_iter().for_each(|conn| rig.answer(conn, "SAY_bid PASSE"));
    assert_eq!(
        rig.ask(di, "SAY_bid PASSE"),
        [
            "INFO_bids GARDE PASSE PASSE PASSE -",
            "INFO_taker 1 GARDE",
            "INFO_chien 43 44 45 54 55 76",
            "INFO_king_in_chien 55",
            "INFO_order chien 1"
        ]
    );
    assert_eq!(
        rig.ask(ann, "SAY_chien 0 1 2 - 43 44 45"),
        [
            "INFO_chien_is_valid 0 1 2 43 44 45",
            "INFO_cards_in_hand 3 4 5 6 7 8 54 55 56 57 58 59 60 61 62 63 64 76",
            "INFO_order chelem 1",
            "ASK_announce"
        ]
    );
    // The tenth trump came from the chien.
    rig.heard(bob);
    let offer = format!("INFO_choices {}", numbers("T1..T9 T21"));
    let question = [&offer, "INFO_order poignee 1", "ASK_announce"];
    assert_eq!(rig.ask(ann, "SAY_announce NONE")[1..], question);
    assert_eq!(rig.heard(bob), ["INFO_cards_on_board - - - - -", "INFO_order card 1"]);

    let reply = rig.ask(ann, &format!("SAY_announce POIGNEE {}", numbers("T1..T9")));
    assert!(reply[0].starts_with("ERROR illegal "), "{reply:?}");
    assert_eq!(reply[1..], question);
    assert_eq!(rig.ask(ann, "SAY_announce NONE")[1..], ["INFO_order card 1", "ASK_card"]);
    assert!(rig.heard(bob).is_empty());
    assert_eq!(
        rig.ask(ann, "SAY_card 3"),
        ["INFO_card_is_valid 3", "INFO_cards_on_board 3 - - - -", "INFO_order card 2"]
    );
}

#[test]
fn a_refused_move_is_asked_again_and_nobody_else_hears() {
    let (mut rig, table) = taken(&["T14", "T2 T15", "T3", "T4", ""], "SANS", "");
    play(&mut rig, &table, "T14");
    let [ann, bob, ..] = table;
    rig.heard(ann);
    for (line, error) in [
        ("SAY_card 57", "ERROR illegal you must play a trump above the 14"),
        ("SAY_card 69", "ERROR illegal "),
        ("SAY_card 78", "ERROR syntax "),
        ("SAY_card", "ERROR syntax "),
        ("SAY_card 70 70", "ERROR syntax "),
        ("SAY_bid GARDE", "ERROR unexpected "),
        ("SAY_play_again NO", "ERROR unexpected "),
        ("SAY_nick Rob", "ERROR unexpected "),
        ("SAY_bots", "ERROR unexpected "),
    ] {
        let reply = rig.ask(bob, line);
        assert!(reply[0].starts_with(error), "{line}: {reply:?}");
        assert_eq!(reply[1..], ["INFO_choices 70", "INFO_order card 2", "ASK_card"]);
    }
    assert!(rig.heard(ann).is_empty());
    assert_eq!(rig.ask(ann, "SAY_card 0"), ["ERROR unexpected you have not been asked anything"]);
}

#[test]
fn after_the_excuse_the_next_card_sets_the_suit() {
    let (mut rig, table) = taken(&["EX", "2H", "3H T5", "", ""], "SANS", "");
    play(&mut rig, &table, "EX 2H");
    let hearts = &rig.question(table[2]).unwrap().choices;
    assert!(hearts.iter().all(|card| (28..42).contains(&card.parse().unwrap())), "{hearts:?}");
}

#[test]
fn a_king_in_an_unseen_chien_is_told_only_at_the_end() {
    let (mut rig, table) = taken(&["T2", "T3", "T4", "T5 T1", "KH"], "SANS", "");
    rig.play_until(&table, "play_again");
    for conn in table {
        let lines = rig.heard(conn);
        assert!(!has(&lines, "INFO_chien") && !has(&lines, "INFO_king_in_chien"));
        assert!(after(&lines, "INFO_end_of_game").split(' ').skip(9).any(|card| card == "41"));
    }
}

#[test]
fn an_announced_chelem_ends_with_the_excuse_and_its_working() {
    let (mut rig, table) = taken(&["T1 T6..T21 EX", "", "", "", "T2..T5 KH KS"], "SANS", "");
    rig.answer(table[0], "SAY_announce CHELEM");
    rig.answer(table[0], &format!("SAY_announce POIGNEE {}", numbers("T7..T21")));
    for card in numbers("T6..T21 T1 EX").split(' ') {
        rig.answer(table[0], &format!("SAY_card {card}"));
        (0..3).for_each(|_| rig.step(&table[1..]));
    }
    let lines = rig.heard(table[1]);
    assert!(has(&lines, "INFO_announce 1 CHELEM") && has(&lines, "INFO_announce 1 POIGNEE 62 "));
    assert_eq!(
        lines[lines.len() - 6..],
        [
            "INFO_trick_winner 1",
            "INFO_score 1 - 36 55 4 320 40 40 400 800 0 0 0 0 -",
            "INFO_sheet 1 1 - SANS YES 2400 -800 -800 -800 - 2400 -800 -800 -800 -",
            "INFO_end_of_game SANS YES 91 3 2400 -800 -800 -800 - 27 41 57 58 59 60",
            "INFO_order play_again 2",
            "ASK_play_again"
        ]
    );
    table.iter().for_each(|_| rig.step(&table));
    let lines = rig.heard(table[1]);
    assert_eq!(
        lines[..2],
        ["INFO_resume 2 4 Ann Bob Cy Di - 2400 -800 -800 -800 -", "INFO_deal 2 1"]
    );
    assert_eq!(rig.topic(table[1]), "bid");
}

#[test]
fn a_call_of_none_is_the_lowest_king_not_in_hand() {
    let mut rig = Rig::new(dealing(&["13 T2", "KS T3", "T4", "T5", "T6 T1", ""]));
    let table: [_; 5] = rig.table("tarot 5", "");
    let taker = rig.play_until(&table, "call");
    rig.answer(taker, "SAY_announce NONE");
    assert_eq!(after(&rig.heard(table[2]), "INFO_announce"), "1 CALL 27");
}

#[test]
fn a_petit_sec_voids_the_deal_unless_it_is_imprenable() {
    let parts = ["", "T1", "", "T2..T18", "T19..T21 EX 9D 10D"];
    let mut rig = Rig::new(dealing(&parts));
    let [ann, ..]: [_; 4] = rig.table("tarot 4", "");
    let lines = rig.heard(ann);
    assert_eq!(
        lines[lines.len() - 4..lines.len() - 2],
        ["INFO_petit_sec 2", "INFO_end_of_game PASSE - - - - - - - - 50 51 74 75 76 77"]
    );
    let (mut rig, table) = taken(&parts, "SANS", "petit_imprenable");
    assert_eq!(after(&rig.heard(table[0]), "INFO_petit_sec"), "2");
    assert_eq!(rig.topic(table[0]), "chelem");
}

#[test]
fn a_misere_is_declared_and_paid_only_under_its_rule() {
    for (option, miseres) in [("misere", "30 -10 -10 -10 -"), ("", "0 0 0 0 -")] {
        let (mut rig, table) = taken(&["", "T2", "T3", "T1 T4", ""], "SANS", option);
        rig.play_until(&table, "play_again");
        let lines = rig.heard(table[2]);
        assert_eq!(has(&lines, "INFO_announce 1 MISERE TRUMPS"), !option.is_empty());
        assert!(after(&lines, "INFO_score").ends_with(miseres), "{lines:?}");
    }
}

#[test]
fn set_deals_go_to_every_table_of_their_size_but_solo_ones() {
    let mut rig = Rig::new(dealing(&["T4..T21", "", "", "T1 T2", ""]));
    let mut first_hand = |kind: &str, id: &str| {
        let ann = rig.enter("Ann", &format!("create {kind} {id}"));
        rig.say(ann, "SAY_bots");
        after(&rig.heard(ann), "INFO_cards_in_hand") == numbers("T4..T21")
    };
    assert!(first_hand("casual 4", "a") && first_hand("casual 4", "b"));
    assert!(!first_hand("solo 4", "c") && !first_hand("casual 3", "d"));
}

#[test]
fn recorded_deals_from_elsewhere_end_as_they_did_there() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/cases/deals.tsv");
    let Ok(text) = std::fs::read_to_string(path) else { return };
    for row in text.lines().skip(1) {
        let [_, deal, taker, contract, chelem, _, points, oudlers, score] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}");
        };
        let mut rig = Rig::new(ServerConfig { deals: vec![deal.parse().unwrap()], ..config() });
        let table: [_; 4] = rig.table("tarot 4", "");
        let mut parts: Vec<_> = deal.split('|').map(str::split_whitespace).collect();
        let taker = taker.parse::<usize>().unwrap() - 1;
        while rig.topic(table[0]) != "play_again" {
            let index = table.iter().position(|&conn| rig.question(conn).is_some()).unwrap();
            let answer = match rig.topic(table[index]) {
                "bid" => format!("SAY_bid {}", if index == taker { contract } else { "PASSE" }),
                "chien" => format!("SAY_chien {}", deal.rsplit('|').next().unwrap()),
                "chelem" if chelem == "yes" => "SAY_announce CHELEM".into(),
                "card" => format!("SAY_card {}", parts[index].next().unwrap()),
                _ => "SAY_announce NONE".into(),
            };
            rig.answer(table[index], &answer);
        }
        let lines = rig.heard(table[0]);
        let end: Vec<_> = after(&lines, "INFO_end_of_game").split(' ').collect();
        assert_eq!([end[0], end[2], end[3], end[4 + taker]], [contract, points, oudlers, score]);
    }
}
