//! Time destroys nothing that people made.

use std::time::Duration;

use oudler_proto::engine::ConnId;
use oudler_proto::tarot::ServerConfig;

use crate::rig::{Rig, after, config, has, secs};
use crate::seats::way_back;
use crate::store::Saved;

const MONTH: Duration = Duration::from_hours(31 * 24);

/// A solo game with a sheet and a deal in progress: its player, their way back, and what they are
/// told on a return.
fn game(saved: &mut Saved) -> (ConnId, String, Vec<String>) {
    let (ann, back) = saved.solo("4 den");
    for _ in 0..30 {
        saved.rig.step(&[ann]);
        saved.write();
    }
    let (ann, told) = saved.account(&back);
    assert!(has(&told, "INFO_sheet"));
    (ann, back, told)
}

#[test]
fn a_table_waits_for_a_player_who_is_away() {
    for away in [secs(16 * 60), 12 * MONTH] {
        let mut saved = Saved::new();
        let (ann, back, told) = game(&mut saved);
        saved.rig.cut(ann);
        saved.wait(secs(1));
        saved.wait(away);
        assert_eq!(saved.account(&back).1, told);
    }
}

#[test]
fn a_server_that_was_never_restored_keeps_it_too() {
    let mut rig = Rig::new(config());
    let table: [_; 3] = rig.table("casual 3", "");
    let back = way_back(&mut rig, table[1]);
    rig.play_until(&table, "play_again");
    let sheet = after(&rig.heard(table[1]), "INFO_sheet").to_owned();
    table.into_iter().for_each(|conn| rig.cut(conn));
    rig.wait(MONTH);
    let bob = rig.enter("Bob", &back);
    assert_eq!(after(&rig.heard(bob), "INFO_sheet"), sheet);
}

#[test]
fn downtime_is_nobodys_absence() {
    for downtime in [secs(16 * 60), 120 * MONTH] {
        let mut saved = Saved::new();
        let (_, back, told) = game(&mut saved);
        let mut saved = saved.stop(downtime);
        saved.wait(secs(1));
        assert_eq!(saved.crash(downtime).account(&back).1, told);
    }
}

#[test]
fn a_slow_clock_that_is_corrected_costs_no_table() {
    let mut saved = Saved::new();
    let (_, back, told) = game(&mut saved);
    saved.started += secs(20 * 60);
    assert_eq!(saved.stop(secs(1)).account(&back).1, told);
}

#[test]
fn a_clock_that_is_a_month_ahead_for_a_second_costs_no_table() {
    let mut saved = Saved::new();
    let (_, back, told) = game(&mut saved);
    let mut saved = saved.stop(MONTH);
    saved.wait(secs(1));
    saved.started -= MONTH;
    assert_eq!(saved.stop(secs(1)).account(&back).1, told);
}

#[test]
fn a_pause_of_the_server_is_not_taken_for_a_store_that_hangs() {
    let mut saved = Saved::new();
    let ann = saved.rig.enter("Ann", "create solo 4 den");
    saved.rig.now += secs(20);
    saved.rig.settle();
    assert!(!has(&saved.rig.heard(ann), "INFO_token"));
    saved.write();
    assert!(has(&saved.rig.heard(ann), "INFO_token"));
}

#[test]
fn after_an_idle_hour_the_players_go_to_the_lobby_and_their_table_waits() {
    let mut saved = Saved::new();
    let (ann, back, told) = game(&mut saved);
    saved.wait(secs(1));
    saved.wait(config().idle_table);
    assert!(has(&saved.rig.heard(ann), "INFO_table_closed IDLE"));
    assert_eq!(saved.account(&back).1, told);
}

#[test]
fn an_idle_game_that_cannot_wait_stays_open_until_its_room_is_needed() {
    let mut rig = Rig::new(ServerConfig { turn_clock: None, max_tables: 1, ..config() });
    let table @ [ann, ..] = rig.table::<3>("tarot 3", "");
    rig.wait(5 * config().idle_table);
    assert!(!has(&rig.heard(ann), "INFO_table_closed"));
    rig.step(&table);
    let di = rig.enter("Di", "create solo 4 hall");
    assert!(has(&rig.heard(di), "ERROR limit"));
    rig.wait(config().idle_table);
    let di = rig.enter("Di", "create solo 4 hall");
    assert!(has(&rig.heard(di), "INFO_live") && has(&rig.heard(ann), "INFO_table_closed IDLE"));
}

#[test]
fn a_seat_outlasts_those_who_play_on_and_then_retire() {
    let mut rig = Rig::new(config());
    let [ann, bob] = rig.table("casual 3", "");
    let back = way_back(&mut rig, bob);
    rig.say(ann, "SAY_bots");
    rig.say(bob, "SAY_leave");
    rig.wait(secs(20 * 60));
    rig.play_until(&[ann], "play_again");
    let sheet = after(&rig.heard(ann), "INFO_sheet").to_owned();
    rig.answer(ann, "SAY_play_again NO");
    rig.wait(secs(1));
    let bob = rig.enter("Bob", &back);
    assert_eq!(after(&rig.heard(bob), "INFO_sheet"), sheet);
}

#[test]
fn before_the_game_a_ticket_is_good_until_others_need_the_seat() {
    let mut rig = Rig::new(config());
    let table: [_; 3] = rig.table("casual 4", "");
    let [ann, bob, cy] = table.map(|conn| way_back(&mut rig, conn));
    for conn in table {
        rig.cut(conn);
        rig.wait(secs(1));
    }
    rig.wait(MONTH);
    let [di, ed] = ["Di", "Ed"].map(|nick| rig.enter(nick, "join den"));
    assert_eq!(after(&rig.heard(di), "INFO_seats"), "PERSON PERSON - - -");
    let [bob, ann] = [bob, ann].map(|back| rig.enter("Again", &back));
    assert!(has(&rig.heard(bob), "ERROR no_table"));
    assert!(after(&rig.heard(ann), "INFO_resume").starts_with("3 4 Di Ed Ann -"));

    rig.say(ed, "SAY_bots");
    assert_eq!(after(&rig.heard(di), "INFO_seats"), "PERSON PERSON PERSON AWAY -");
    let cy = rig.enter("Again", &cy);
    assert!(has(&rig.heard(cy), "INFO_cards_in_hand"));
}
