//! What outlives a restart.

use std::collections::BTreeSet;
use std::time::Duration;

use oudler_proto::engine::{Restore, RestoreError, Seed, Stored, Time};
use oudler_proto::ogc::wire::extended::{Answer, Ask, List, Reach, Token};
use oudler_proto::ogc::{Filter, Game, Registry, RegistryConfig};

use crate::desk::{Desk, announcement};
use crate::{MINUTE, SECOND, chess, far, far_ip, local};

/// A registry whose saves reach a store in memory when a test lets them.
struct Run {
    desk: Desk,
    store: Stored,
    started: Duration,
}

impl Run {
    fn first() -> Run {
        Run::start(Stored::default(), 1_800_000_000 * SECOND, RegistryConfig::default()).unwrap()
    }

    fn start(store: Stored, wall: Duration, config: RegistryConfig) -> Result<Run, RestoreError> {
        let mut registry = Registry::new(config, Seed::from_number(wall.as_nanos() as u64));
        registry.restore(Time::ZERO, wall, &store)?;
        let mut run = Run { desk: Desk::of(registry), store, started: wall };
        run.desk.settle();
        Ok(run)
    }

    fn wall(&self) -> Duration {
        self.started + (self.desk.now - Time::ZERO)
    }

    fn write(&mut self) {
        while let Some(save) = self.desk.saves.pop() {
            self.store.apply(&save);
            self.desk.engine.command(self.desk.now, save.saved(self.wall()).into());
            self.desk.settle();
        }
    }

    fn run_for(&mut self, span: Duration) {
        self.write();
        for _ in 0..span.as_millis() / 100 {
            self.desk.run_for(SECOND / 10);
            self.write();
        }
    }

    fn crash(self, downtime: Duration) -> Run {
        let wall = self.wall() + downtime;
        Run::start(self.store, wall, RegistryConfig::default()).unwrap()
    }

    fn stop(mut self) -> Run {
        self.desk.engine.stop(self.desk.now);
        self.desk.settle();
        self.desk.saves.drain(..).for_each(|save| self.store.apply(&save));
        self
    }

    fn ids(&self) -> Vec<u32> {
        self.desk.games().iter().map(|listing| listing.id).collect()
    }
}

#[test]
fn a_stop_loses_nothing_and_owners_keep_their_games() {
    let mut run = Run::first();
    run.write();
    run.desk.send(far(1), b"GAME:Go\t1\ta\xff\tt\t0\t2\ts\tdata");
    run.desk.ask(far(2), announcement(7, 3, &chess(1).with_tag("clock", "5+3")));
    let before = run.desk.games();

    let mut run = run.stop().crash(SECOND);
    run.write();
    assert_eq!(run.desk.games(), before);
    run.desk.game(far(1), "Go", 2);
    let late = run.desk.ask(far(3), announcement(7, 2, &chess(2)));
    assert!(matches!(late, Answer::Listed { id: 2, revision: 3, .. }));
    assert!(matches!(run.desk.ask(far(3), Ask::Meet { id: 2 }), Answer::Introduction { .. }));
    run.desk.game(far(4), "Go", 0);
    assert_eq!(run.ids(), [1, 2, 3]);
}

#[test]
fn no_downtime_and_no_reading_of_the_wall_clock_erases_a_game() {
    const MONTH: Duration = Duration::from_hours(30 * 24);
    let mut run = Run::first();
    run.write();
    run.desk.game(far(1), "Go", 0);
    run.desk.announce(far(2), 1, &chess(0)).unwrap();
    let today = run.started;
    for (wall, is_clean) in [today + MONTH, Duration::ZERO, today + 2 * MINUTE, Duration::MAX / 2]
        .into_iter()
        .zip([false, true, true, false])
    {
        run.run_for(SECOND);
        // The clock is also set while the registry runs.
        run.started = today - MONTH;
        run.desk.game(far(1), "Go", 0);
        run.run_for(SECOND);
        let store = if is_clean { run.stop().store } else { run.store };
        run = Run::start(store, wall, RegistryConfig::default()).unwrap();
        run.run_for(MINUTE);
        assert_eq!(run.ids(), [1, 2], "at {wall:?}");
        assert_eq!(run.desk.announce(far(2), 1, &chess(0)), Ok(2));
    }
}

#[test]
fn a_restart_gives_a_proven_game_one_more_life_and_a_plain_one_what_it_had_left() {
    let mut run = Run::first();
    run.write();
    run.desk.game(far(1), "Go", 0);
    run.desk.announce(far(2), 1, &chess(0)).unwrap();
    run.run_for(MINUTE);
    let mut run = run.stop().crash(600 * MINUTE);
    run.run_for(89 * SECOND);
    assert_eq!(run.ids(), [1, 2]);
    run.run_for(SECOND);
    assert_eq!(run.ids(), [1]);

    let Run { store, started, .. } = run.stop();
    let mut run = Run::start(store, started - 1200 * MINUTE, RegistryConfig::default()).unwrap();
    run.run_for(27 * MINUTE + 29 * SECOND);
    assert_eq!(run.ids(), [1]);
    run.run_for(2 * SECOND);
    assert_eq!((run.ids(), run.store.records.len(), run.desk.deadline), (vec![], 1, None));
}

#[test]
fn a_heartbeat_costs_no_save() {
    let mut run = Run::first();
    run.write();
    run.desk.announce(far(1), 1, &chess(0)).unwrap();
    run.run_for(SECOND);
    for _ in 0..10 {
        run.desk.announce(far(1), 1, &chess(0)).unwrap();
        run.desk.run_for(30 * SECOND);
    }
    assert_eq!(run.desk.saves, []);
    assert_eq!(run.crash(SECOND).ids(), [1]);
}

#[test]
fn a_store_of_the_second_format_is_rewritten_so_that_its_games_end() {
    // It is 2027. A plain game, "Go" at 192.0.2.1:80, expired in 2026.
    let game = b"\x80\xd0\xea\xb6\xb7\x33ownerkey\0\0\xc0\0\x02\x01\x50\0nonce123\0\x50\x02Go\0\0\0\0\0\0\0\0";
    let records: [(&str, &[u8]); 3] = [
        ("game 0000000007", game),
        ("registry", b"sixteen of salt.\x07"),
        ("renewals 0000000000000000", b"\x05\x01"),
    ];
    let store = Stored { format: 2, records: records.map(|(k, v)| (k.into(), v.into())).into() };
    let mut run = Run::start(store, 1_800_000_000 * SECOND, RegistryConfig::default()).unwrap();
    let save = run.desk.saves.pop().unwrap();
    run.desk.engine.command(Time::ZERO, save.failed().into());
    run.run_for(20 * MINUTE);
    assert_eq!((run.ids(), run.store.records.len()), (vec![7], 2));
    let mut run = run.stop().crash(SECOND);
    run.run_for(10 * MINUTE);
    assert_eq!(run.ids(), []);
}

#[test]
fn a_crash_loses_at_most_a_second_and_repeats_no_id() {
    let (mut run, mut told) = (Run::first(), Vec::new());
    for round in 0..12 {
        run.desk.send(local(1), "LISTGAMES:New");
        run.desk.take(local(1));
        run.desk.game(far(round), "New", 0);
        // The crash comes before any save, before this game's, or after it.
        match round % 3 {
            0 => {}
            1 => run.write(),
            _ => run.run_for(SECOND),
        }
        let heard = run.desk.ids(local(1));
        assert_eq!(heard.len(), usize::from(round % 3 > 0));
        told.extend(heard);
        run = run.crash(SECOND);
        assert_eq!(run.ids().len(), (round as usize + 1) / 3);
    }
    assert!(told.is_sorted_by(|a, b| a < b), "{told:?}");
}

#[test]
fn requests_that_come_before_the_first_save_are_answered_after_it() {
    let (mut run, (host, browser)) = (Run::first(), (far(1), far(2)));
    let token = run.desk.token(host);
    assert_eq!(run.desk.request(host, token, announcement(1, 0, &chess(0))), []);
    let Answer::Token { token, epoch, since, .. } =
        run.desk.request(browser, Token::default(), Ask::Leave)[0]
    else {
        panic!("no token came");
    };
    let (reach, filter) = (Reach::Head, Filter::default());
    let list = List { epoch, since, after: 0, reach, window: 1, serial: 0, filter };
    assert_eq!(run.desk.request(browser, token, Ask::List(list)), []);

    run.write();
    assert!(matches!(run.desk.answers(host)[..], [Answer::Listed { id: 1, .. }]));
    assert!(matches!(run.desk.answers(browser)[..], [Answer::Page(_)]));
}

#[test]
fn a_removal_is_saved_and_own_games_are_not() {
    let mut run = Run::first();
    run.desk.engine.with(Time::ZERO, |it, now, _| it.list(now, 0, 1, &Game::new("Go"))).unwrap();
    (1..=2).for_each(|host| run.desk.game(far(host), "Go", 0));
    run.run_for(SECOND);
    run.desk.send(far(1), "QUIT:");
    run.run_for(SECOND);
    assert_eq!(run.crash(SECOND).ids(), [3]);
}

#[test]
fn a_store_that_fails_or_is_silent_stops_nothing() {
    for silent in [false, true] {
        let mut run = Run::first();
        let save = run.desk.saves.remove(0);
        match silent {
            true => run.desk.run_for(5 * SECOND),
            false => run.desk.engine.command(Time::ZERO, save.failed().into()),
        }
        let id = run.desk.announce(far(1), 1, &chess(0)).unwrap();
        assert!(run.desk.stats().saving_fails);
        run.desk.saves.extend(silent.then_some(save));
        run.run_for(3 * SECOND);
        assert!(!run.desk.stats().saving_fails);
        assert_eq!(run.crash(SECOND).ids(), [id]);
    }
}

#[test]
fn crashes_while_the_store_fails_repeat_no_id() {
    let (mut run, mut told) = (Run::first(), BTreeSet::new());
    for round in 0..6 {
        // It fails from the start, or once it has reserved ids, or not at all.
        if round % 3 > 0 {
            run.write();
        }
        for host in 0..if round == 1 { 66_000 } else { 100 } {
            if let Some(save) = run.desk.saves.pop_if(|_| round % 3 < 2) {
                run.desk.engine.command(run.desk.now, save.failed().into());
            }
            assert!(told.insert(run.desk.announce(far(host), host, &chess(0)).unwrap()));
        }
        run = run.crash(SECOND);
    }
}

#[test]
fn a_store_that_recovers_catches_up_in_saves_of_bounded_size() {
    let mut run = Run::first();
    (0..5000).for_each(|host| run.desk.game(far(host), "Go", 0));
    run.run_for(SECOND);
    for round in 0..3 {
        (1000 * round..1000 * (round + 1)).for_each(|host| run.desk.send(far(host), "QUIT:"));
        (4000..7000).for_each(|host| run.desk.game(far(host), "Go", round));
        run.desk.run_for(2 * SECOND);
        let save = run.desk.saves.pop().unwrap();
        assert!(save.changes().count() <= 2049);
        // A save that is reported as failed may have been stored.
        if round == 1 {
            run.store.apply(&save);
        }
        run.desk.engine.command(run.desk.now, save.failed().into());
    }
    run.run_for(3 * SECOND);
    let games = run.desk.games();
    assert_eq!((games.len(), run.store.records.len()), (4000, 4001));
    assert_eq!(run.crash(SECOND).desk.games(), games);
}

#[test]
fn new_settings_hold_for_old_games() {
    let mut run = Run::first();
    (1..=2).for_each(|host| run.desk.game(far(host), "Go", 0));
    let config = RegistryConfig { bans: vec![far_ip(1).into()], ..Default::default() };
    let Run { store, started, .. } = run.stop();
    assert_eq!(Run::start(store, started, config).unwrap().ids(), [2]);
}

#[test]
fn a_damaged_or_newer_store_is_refused() {
    let mut run = Run::first();
    run.desk.game(far(1), "Go", 0);
    let Run { store, started, .. } = run.stop();
    let damages: [fn(&mut Stored); 5] = [
        |store| store.format += 1,
        |store| store.records.values_mut().for_each(|value| value.truncate(20)),
        |store| drop(store.records.remove(&b"registry"[..])),
        |store| drop(store.records.insert("game 0000000000".into(), Vec::new())),
        |store| drop(store.records.insert("renewals 1".into(), Vec::new())),
    ];
    for damage in damages {
        let mut store = store.clone();
        damage(&mut store);
        assert!(Run::start(store, started, RegistryConfig::default()).is_err());
    }
}
