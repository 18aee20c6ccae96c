//! Saving and restoring, against a store in memory.

use std::time::Duration;

use oudler_proto::engine::{RestoreError, Seed, Stored, Time};
use oudler_proto::tarot::{Server, ServerEvent};

use crate::rig::{Rig, after, config, has, secs};
use crate::seats::way_back;
use crate::store::{EPOCH, Saved, restore};

#[test]
fn a_stop_at_any_move_loses_nothing() {
    for setup in ["3 den level=easy", "4 den misere private", "5 Dén petit_imprenable"] {
        let mut saved = Saved::new();
        let (mut ann, back) = saved.solo(setup);
        for _ in 0..70 {
            saved.rig.step(&[ann]);
            let (_, before) = saved.account(&back);
            saved = saved.stop(secs(5));
            let (conn, again) = saved.account(&back);
            assert_eq!(again, before);
            ann = conn;
        }
        assert!(has(&saved.account(&back).1, "INFO_sheet"));
    }
}

#[test]
fn a_crash_loses_less_than_a_second() {
    let mut saved = Saved::new();
    let (ann, back) = saved.solo("4 den");
    (0..8).for_each(|_| saved.rig.step(&[ann]));
    saved.wait(Duration::from_millis(500));
    assert_eq!(saved.crash(secs(1)).account(&back).1, saved.account(&back).1);
}

#[test]
fn a_token_is_told_only_once_saved_and_in_the_usual_order() {
    let lines = "SAY_game create casual 4 den\nSAY_bots\nASK_ping\n";
    let mut plain = Rig::of(Server::new(config(), Seed::from_number(EPOCH.as_secs())));
    let mut saved = Saved::new();
    let [conn, ann] = [&mut plain, &mut saved.rig].map(|rig| {
        let conn = rig.visitor("Ann");
        rig.send(conn, lines.as_bytes());
        conn
    });
    assert!(saved.rig.heard(ann).is_empty());
    saved.write();
    assert_eq!(saved.rig.heard(ann), plain.heard(conn));
    assert!(plain.events.is_empty(), "a server that was never restored saves nothing");
}

#[test]
fn a_result_is_told_only_once_saved_even_to_one_who_arrives() {
    let mut saved = Saved::new();
    let (ann, back) = saved.solo("4 den");
    while saved.rig.finished().is_empty() {
        saved.rig.step(&[ann]);
    }
    let watcher = saved.rig.enter("Bob", "watch den");
    assert!(!has(&saved.rig.heard(ann), "INFO_end_of_game") && saved.rig.heard(watcher).is_empty());
    let bystander = saved.rig.visitor("Cy");
    assert_eq!(saved.rig.ask(bystander, "ASK_ping"), ["INFO_pong"]);
    saved.write();
    let (told, kept) = (saved.rig.heard(watcher), saved.crash(secs(1)).account(&back).1);
    for start in ["INFO_sheet", "INFO_end_of_game"] {
        assert_eq!(after(&kept, start), after(&told, start));
    }
}

#[test]
fn a_promise_at_one_table_neither_writes_nor_holds_up_another() {
    let mut saved = Saved::new();
    let (ann, _) = saved.solo("4 den");
    saved.rig.step(&[ann]);
    saved.rig.enter("Bob", "create solo 4 hall");
    let save = saved.next_save().unwrap();
    assert!(save.changes().map(|(key, _)| key).eq([b"table hall"]));
    let watcher = saved.rig.enter("Cy", "watch den");
    assert!(has(&saved.rig.heard(watcher), "INFO_live"));
}

#[test]
fn what_changes_no_record_is_not_saved() {
    let mut saved = Saved::new();
    let (ann, _) = saved.solo("4 den");
    let watcher = saved.rig.enter("Cy", "watch den");
    saved.rig.send(ann, b"SAY_chat hi\nASK_hint\nSAY_card 0\n");
    saved.rig.cut(watcher);
    saved.rig.wait(secs(1));
    assert_eq!(saved.next_save(), None);
}

#[test]
fn a_tarot_table_is_not_kept_but_its_result_waits_for_its_record() {
    let mut saved = Saved::new();
    let table: [_; 3] = saved.rig.table("tarot 3", "");
    while saved.rig.finished().is_empty() {
        saved.rig.step(&table);
    }
    assert!(matches!(saved.rig.events[..], [ServerEvent::Finished(_), ServerEvent::Save(_)]));
    assert_eq!(saved.rig.asked(&table), None);
    saved.write();
    assert_eq!(saved.rig.topic(table[0]), "play_again");
    assert_eq!(saved.stop(secs(1)).rig.engine.machine().stats().waiting, 0);
}

#[test]
fn a_save_follows_a_deal_whose_table_came_and_went_during_a_slow_write() {
    for stops in [false, true] {
        let mut rig = Rig::of(restore(&Stored::default(), EPOCH).unwrap());
        let Some(ServerEvent::Save(slow)) = rig.events.pop() else { panic!("no first save") };
        rig.wait(secs(5));
        let ann = rig.enter("Ann", "create solo 4 den");
        rig.play_until(&[ann], "play_again");
        rig.answer(ann, "SAY_play_again NO");
        rig.command(slow.saved(EPOCH + secs(5)).into());
        if stops {
            rig.engine.stop(rig.now);
        }
        rig.wait(secs(1));
        assert!(matches!(rig.events[..], [ServerEvent::Finished(_), ServerEvent::Save(_)]));
    }
}

#[test]
fn after_a_restart_bots_wait_for_those_who_were_playing() {
    let mut saved = Saved::new();
    saved.enter("Ann", "create casual 3 den");
    let bob = saved.enter("Bob", "join den");
    let back = way_back(&mut saved.rig, bob);
    saved.enter("Cy", "join den");
    let mut saved = saved.crash(secs(1));
    let (bob, lines) = saved.account(&back);
    assert_eq!(after(&lines, "INFO_seats"), "AWAY PERSON AWAY - -");
    saved.rig.wait(config().regroup - secs(1));
    assert_eq!(saved.rig.topic(bob), "");
    saved.rig.wait(secs(1));
    assert_eq!(saved.rig.topic(bob), "bid");
}

#[test]
fn no_shuffle_repeats_after_a_crash_even_under_a_seed() {
    let mut saved = Saved::new();
    let hands = [(); 8].map(|()| {
        let table: [_; 3] = saved.rig.table("tarot 3", "");
        let hand = after(&saved.rig.heard(table[0]), "INFO_cards_in_hand").to_owned();
        saved = saved.crash(secs(0));
        hand
    });
    assert_eq!(std::collections::BTreeSet::from(hands).len(), 8);
}

#[test]
fn while_saves_fail_play_goes_on_and_the_players_are_told() {
    for answered in [true, false] {
        let mut saved = Saved::new();
        let ann = saved.rig.enter("Ann", "create solo 4 den");
        let save = saved.next_save().unwrap();
        if answered {
            saved.rig.command(save.failed().into())
        } else {
            saved.rig.wait(secs(5))
        }
        let lines = saved.rig.heard(ann);
        assert!(has(&lines, "INFO games are not being saved"));
        assert!(saved.rig.engine.machine().stats().saving_fails);
        saved.rig.play_until(&[ann], "play_again");
        let bob = saved.rig.enter("Bob", "create solo 3 hall");
        assert!(has(&saved.rig.heard(bob), "INFO games are not being saved"));

        saved.rig.command(save.failed().into());
        saved.wait(secs(3));
        assert!(has(&saved.rig.heard(ann), "INFO games are being saved again"));
        let mut next = saved.crash(secs(1));
        assert_eq!(next.rig.engine.machine().stats().waiting, 2);
        let back = format!("resume {}", after(&lines, "INFO_token"));
        assert!(has(&next.account(&back).1, "INFO_end_of_game"));
    }
}

#[test]
fn a_server_that_has_saved_everything_is_idle() {
    let mut saved = Saved::new();
    assert_eq!(saved.rig.deadline, None);
    saved.solo("4 den");
    assert_eq!(saved.rig.deadline, Some(Time::ZERO + config().idle_table));
}

#[test]
fn a_damaged_record_is_refused_or_plays_on_and_a_newer_format_is_refused() {
    let mut saved = Saved::new();
    let (ann, back) = saved.solo("5 den");
    (0..6).for_each(|_| saved.rig.step(&[ann]));
    saved.wait(secs(1));
    let newer = Stored { format: 3, ..saved.stored.clone() };
    assert_eq!(restore(&newer, EPOCH).err(), Some(RestoreError::Newer { found: 3, known: 2 }));

    let key = b"table den".to_vec();
    let (record, mut refused) = (saved.stored.records[&key].clone(), 0);
    for (at, byte) in (0..record.len()).flat_map(|at| [(at, b'5'), (at, b'\n')]) {
        let mut stored = saved.stored.clone();
        stored.records.get_mut(&key).unwrap()[at] = byte;
        let Ok(server) = restore(&stored, EPOCH) else {
            refused += 1;
            continue;
        };
        let mut rig = Rig::of(server);
        rig.enter("Ann", &back);
        rig.wait(secs(7200));
    }
    assert!(refused > record.len() * 3 / 2);
}
