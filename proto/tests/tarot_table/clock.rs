//! Nobody holds a table for ever.

use oudler_proto::tarot::ServerConfig;

use crate::rig::{Rig, after, config, has, secs};
use crate::seats::way_back;

#[test]
fn a_bot_moves_when_time_is_up_and_the_late_answer_is_ignored() {
    let mut rig = Rig::new(config());
    let [ann, bob, _] = rig.table("tarot 3", "");
    assert_eq!(after(&rig.heard(bob), "INFO_clock"), "120 120");
    rig.wait(secs(119));
    // Neither a refusal nor a request winds the clock.
    ["SAY_card 0", "ASK_hint", "SAY_chat wait"].into_iter().for_each(|line| rig.say(ann, line));
    rig.heard(bob);
    rig.wait(secs(1));
    assert_eq!(rig.heard(bob)[0], "INFO_timeout 1 1");
    assert_eq!(rig.topic(bob), "bid");
    assert!(rig.ask(ann, "SAY_bid CONTRE").is_empty());
}

#[test]
fn three_timeouts_in_a_row_count_as_leaving() {
    for kind in ["tarot", "casual"] {
        let mut rig = Rig::new(config());
        let [ann, bob, cy] = rig.table(&format!("{kind} 3"), "");
        let miss_a_turn = |rig: &mut Rig| {
            while rig.question(cy).is_none() {
                rig.step(&[ann, bob]);
            }
            rig.wait(secs(120));
            after(&rig.heard(ann), "INFO_timeout").to_owned()
        };
        assert_eq!([miss_a_turn(&mut rig), miss_a_turn(&mut rig)], ["3 1", "3 2"]);
        while rig.topic(cy) != "card" {
            rig.step(&[ann, bob, cy]);
        }
        rig.wait(secs(5));
        rig.step(&[cy]);
        assert_eq!([(); 3].map(|()| miss_a_turn(&mut rig)), ["3 1", "3 2", "3 3"]);
        assert_eq!(rig.heard(cy).last().unwrap(), "ASK_game");
        let lines = rig.heard(bob);
        if kind == "tarot" {
            assert_eq!(after(&lines, "INFO_game_stopped"), "3");
        } else {
            assert_eq!(after(&lines, "INFO_seats"), "PERSON PERSON AWAY - -");
            rig.play_until(&[ann, bob], "play_again");
        }
    }
}

#[test]
fn the_clock_agrees_to_another_deal_for_the_silent() {
    let mut rig = Rig::new(config());
    let table @ [ann, ..] = rig.table::<3>("tarot 3", "");
    rig.play_until(&table, "play_again");
    rig.answer(ann, "SAY_play_again YES");
    rig.heard(ann);
    rig.wait(secs(120));
    let lines = rig.heard(ann);
    assert_eq!(lines[..2], ["INFO_timeout 2 1", "INFO_timeout 3 1"]);
    assert_eq!(after(&lines, "INFO_deal"), "2 1");
}

#[test]
fn taking_ones_seat_again_does_not_wind_the_clock() {
    let mut rig = Rig::new(config());
    let [ann, bob, _] = rig.table("casual 3", "");
    let back = way_back(&mut rig, ann);
    rig.wait(secs(100));
    let ann = rig.enter("Ann", &back);
    assert_eq!(after(&rig.heard(ann), "INFO_clock"), "120 20");
    rig.wait(secs(20));
    assert_eq!(rig.topic(bob), "bid");
}

#[test]
fn dropping_winds_the_clock_of_two_people_only_once() {
    let mut rig = Rig::new(config());
    let [ann, bob] = rig.table("casual 3", "");
    let back = way_back(&mut rig, ann);
    rig.say(ann, "SAY_bots");
    rig.wait(secs(100));
    rig.cut(ann);
    let ann = rig.enter("Ann", &back);
    assert_eq!(after(&rig.heard(bob), "INFO_clock"), "120 120");
    rig.cut(ann);
    assert_eq!(rig.topic(bob), "bid");
}

#[test]
fn with_no_clock_a_table_closes_only_when_long_idle() {
    let no_clock = ServerConfig { turn_clock: None, ..config() };
    for (config, setup, people) in
        [(config(), "solo 3", 1), (no_clock, "casual 3", 3), (config(), "tarot 4", 3)]
    {
        let mut rig = Rig::new(config.clone());
        let [ann] = rig.table(setup, "");
        (1..people).for_each(|n| _ = rig.enter(&format!("p{n}"), "join den"));
        assert!(!has(&rig.heard(ann), "INFO_clock"));
        rig.wait(config.idle_table - secs(1));
        assert!(rig.heard(ann).is_empty());
        rig.wait(secs(1));
        assert_eq!(rig.heard(ann)[0], "INFO_table_closed IDLE");
    }
}

#[test]
fn before_the_game_an_absent_guests_seat_is_kept_briefly_and_its_creators_for_long() {
    let mut rig = Rig::new(config());
    let [ann, bob, cy] = rig.table("casual 4", "");
    [ann, bob].into_iter().for_each(|conn| rig.cut(conn));
    rig.wait(config().reservation - secs(1));
    assert_eq!(after(&rig.heard(cy), "INFO_seats"), "AWAY AWAY PERSON - -");
    rig.wait(secs(1));
    assert_eq!(after(&rig.heard(cy), "INFO_seats"), "AWAY - PERSON - -");
    rig.wait(config().absence - config().reservation - secs(1));
    assert!(rig.heard(cy).is_empty());
    rig.wait(secs(1));
    assert_eq!(after(&rig.heard(cy), "INFO_seats"), "- - PERSON - -");

    let in_the_creators_place = rig.enter("Di", "join den");
    rig.cut(in_the_creators_place);
    rig.wait(config().reservation);
    assert_eq!(after(&rig.heard(cy), "INFO_seats"), "- - PERSON - -");
}
