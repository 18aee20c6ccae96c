//! Leaving, dropping, returning, watching and chatting.

use oudler_proto::engine::ConnId;

use crate::rig::{Rig, after, config, has, secs};

/// The entry that takes a player back to their seat.
pub fn way_back(rig: &mut Rig, conn: ConnId) -> String {
    format!("resume {}", after(&rig.heard(conn), "INFO_token"))
}

#[test]
fn leaving_a_tarot_table_stops_the_game_and_a_crossing_answer_is_ignored() {
    let mut rig = Rig::new(config());
    let [ann, bob, cy] = rig.table("tarot 3", "");
    let watcher = rig.enter("Di", "watch den");
    rig.cut(bob);
    for conn in [ann, cy, watcher] {
        let lines = rig.heard(conn);
        let ending = ["INFO_game_stopped 2", "INFO_game_list", "INFO_order game -", "ASK_game"];
        assert_eq!(lines[lines.len() - 4..], ending);
    }
    assert!(rig.ask(ann, "SAY_bid PASSE").is_empty());
    assert!(has(&rig.ask(ann, "SAY_bid PASSE"), "ERROR unexpected"));
}

#[test]
fn before_the_game_a_seat_is_freed_for_the_next() {
    let mut rig = Rig::new(config());
    let [ann, bob, cy] = rig.table("tarot 4", "");
    assert_eq!(rig.ask(ann, "SAY_leave")[0], "INFO_game_list den:tarot:2/4");
    let di = rig.enter("Di", "join den");
    assert!(after(&rig.heard(di), "INFO_resume").starts_with("1 4 Di Bob Cy -"));
    [bob, cy, di].into_iter().for_each(|conn| rig.cut(conn));
    assert_eq!(rig.engine.machine().tables(), 0);
}

#[test]
fn nobody_is_left_waiting_for_one_who_drops_or_declines_between_deals() {
    for kind in ["tarot", "casual"] {
        for drops in [true, false] {
            let mut rig = Rig::new(config());
            let table @ [ann, bob, cy] = rig.table(&format!("{kind} 3"), "");
            rig.play_until(&table, "play_again");
            rig.answer(ann, "SAY_play_again YES");
            rig.answer(bob, "SAY_play_again YES");
            rig.heard(ann);
            if drops {
                rig.cut(cy)
            } else {
                rig.answer(cy, "SAY_play_again NO")
            }
            rig.wait(config().redial);
            let lines = rig.heard(ann);
            if kind == "tarot" {
                assert_eq!(lines[0], "INFO_game_stopped 3");
            } else {
                assert_eq!(after(&lines, "INFO_deal"), "2 1");
                let holder = if drops { "AWAY" } else { "BOT" };
                assert_eq!(after(&lines, "INFO_seats"), format!("PERSON PERSON {holder} - -"));
            }
        }
    }
}

#[test]
fn three_drop_and_one_returns_to_all_the_seats_and_the_trick() {
    let mut rig = Rig::new(config());
    let table @ [ann, bob, cy, di] = rig.table("casual 4", "");
    let back = way_back(&mut rig, bob);
    rig.play_until(&table, "card");
    (0..6).for_each(|_| rig.step(&table));
    [bob, cy, di].into_iter().for_each(|conn| rig.cut(conn));
    rig.wait(secs(60));
    let trick = after(&rig.heard(ann), "INFO_cards_on_board").to_owned();
    let bob = rig.enter("Anyone", &back);
    let lines = rig.heard(bob);
    assert_eq!(after(&lines, "INFO_seats"), "PERSON PERSON AWAY AWAY -");
    assert_eq!(after(&lines, "INFO_resume"), "2 4 Ann Bob Cy Di - 0 0 0 0 -");
    assert_eq!(after(&lines, "INFO_cards_on_board"), trick);
    rig.play_until(&[ann, bob], "play_again");
}

#[test]
fn a_bot_waits_for_one_who_drops_but_only_once_in_a_turn() {
    let mut rig = Rig::new(config());
    let [ann, bob, _] = rig.table("casual 3", "");
    let back = way_back(&mut rig, ann);
    rig.cut(ann);
    rig.wait(secs(2));
    let ann = rig.enter("Ann", &back);
    rig.wait(secs(10));
    assert_eq!((rig.topic(ann), rig.topic(bob)), ("bid", ""));
    rig.cut(ann);
    assert_eq!(rig.topic(bob), "bid");
}

#[test]
fn a_token_takes_the_seat_from_a_connection_that_still_seems_alive() {
    let mut rig = Rig::new(config());
    let [old] = rig.table("solo 4", "");
    let back = way_back(&mut rig, old);
    let new = rig.enter("Ann", &back);
    assert_eq!(rig.heard(old), ["INFO_replaced"]);
    assert!(rig.is_closed(old));
    rig.cut(old);
    assert_eq!(after(&rig.heard(new), "INFO_seats"), "PERSON BOT BOT BOT -");
    rig.play_until(&[new], "play_again");
}

#[test]
fn a_game_with_nobody_present_stands_still_and_then_sends_its_watchers_away() {
    let mut rig = Rig::new(config());
    let [ann] = rig.table("solo 4", "");
    let back = way_back(&mut rig, ann);
    let watcher = rig.enter("Bob", "watch den");
    rig.say(ann, "SAY_leave");
    rig.heard(watcher);
    rig.wait(config().absence - secs(1));
    assert!(rig.heard(watcher).is_empty());
    rig.wait(secs(1));
    assert_eq!(rig.heard(watcher)[0], "INFO_table_closed EMPTY");
    assert!(has(&rig.ask(watcher, &format!("SAY_game {back}")), "INFO_live"));
}

#[test]
fn a_server_that_runs_again_after_a_stop_has_its_seats_and_none_of_its_old_connections() {
    let mut rig = Rig::new(config());
    let [ann, _] = rig.table("casual 3", "");
    let back = way_back(&mut rig, ann);
    rig.say(ann, "SAY_bots");
    rig.enter("Cy", "create tarot 3 hall");
    rig.engine.stop(rig.now);
    rig.settle();
    let mut rig = Rig::of(rig.engine.into_machine());
    let [bystander, _] = ["Di", "Ed"].map(|nick| rig.visitor(nick));
    let ann = rig.enter("Ann", &back);
    assert_eq!(after(&rig.heard(ann), "INFO_seats"), "PERSON AWAY BOT - -");
    assert!(rig.heard(bystander).is_empty());
    assert_eq!(rig.ask(bystander, "ASK_game_list"), ["INFO_game_list den:casual:3/3"]);
}

#[test]
fn bots_take_the_empty_seats_under_names_of_their_own() {
    let mut rig = Rig::new(config());
    let host = rig.enter("bot3", "create casual 4 den");
    let watcher = rig.enter("Cy", "watch den");
    assert!(has(&rig.ask(watcher, "SAY_bots"), "ERROR unexpected"));
    let lines = rig.ask(host, "SAY_bots");
    assert!(after(&lines, "INFO_resume").starts_with("1 4 bot3 Bot2 Bot3_ Bot4 -"));
    assert_eq!(rig.topic(host), "bid");
}

#[test]
fn a_late_watcher_gets_the_bids_the_call_and_the_trick() {
    let mut rig = Rig::new(config());
    let table: [_; 5] = rig.table("tarot 5", "");
    let early = rig.enter("Fay", "watch den");
    rig.play_until(&table, "card");
    (0..13).for_each(|_| rig.step(&table));
    let late = rig.enter("Gus", "watch den");
    let (early, late) = (rig.heard(early), rig.heard(late));
    for start in
        ["INFO_bids", "INFO_taker", "INFO_announce 1 CALL", "INFO_cards_on_board", "INFO_order"]
    {
        assert_eq!(after(&late, start), after(&early, start));
    }
    assert!(after(&late, "INFO_resume").starts_with("- 5 Ann"));
    let won = after(&late, "INFO_tricks").split(' ').map(|won| won.parse::<u8>().unwrap());
    assert_eq!(won.sum::<u8>(), 2);
}

#[test]
fn chat_reaches_the_table_as_harmless_text_at_a_limited_rate() {
    let mut rig = Rig::new(config());
    let [ann, bob] = rig.table("tarot 3", "");
    let (watcher, outsider) = (rig.enter("Cy", "watch den"), rig.visitor("Di"));
    rig.heard(bob);
    rig.say(ann, "SAY_chat bien  joué\x1b[2J\rASK_card");
    rig.say(watcher, "SAY_chat <b>hi</b>");
    assert_eq!(
        rig.heard(bob),
        ["INFO_chat 1 Ann bien  joué?[2J?ASK_card", "INFO_chat - Cy <b>hi</b>"]
    );
    assert!(rig.heard(outsider).is_empty());
    (0..20).for_each(|_| rig.say(ann, "SAY_chat again"));
    assert_eq!(rig.heard(bob).len(), 7);
    assert_eq!(after(&rig.heard(ann), "ERROR"), "limit you are chatting too fast");
}
