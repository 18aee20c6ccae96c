//! A store and its records of deals, under a clock that the tests set.

use std::fs::{self, File};
use std::io::Write;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use oudler_runtimes::proto::engine::{Save, Seed};
use oudler_runtimes::proto::tarot::FinishedDeal;
use oudler_runtimes::proto::tarot::rules::{Action, Bid, Deal, Layout, Players};
use tempfile::TempDir;

use super::archive::Archive;
use super::backlog::Backlog;
use super::clock::Reading;
use super::{Retention, Store, read_deals, store};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const START: u64 = 1_800_000_000;
const MONTH: i64 = 31 * DAY as i64;

struct Rig {
    store: Store,
    archive: Archive,
    origin: Instant,
    elapsed: u64,
    /// How many seconds ahead the wall clock is.
    error: i64,
    _folder: TempDir,
}

impl Rig {
    fn new(deals: u64, days: u32, error: i64) -> Rig {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::lock(folder.path().join("tarot.redb")).unwrap();
        let retention = Retention { deals: deals.try_into().ok(), days: days.try_into().ok() };
        let (origin, wall) = (Instant::now(), Duration::from_secs(START.strict_add_signed(error)));
        let archive = Archive::new(retention, Reading { at: origin, wall });
        Rig { store, archive, origin, elapsed: 0, error, _folder: folder }
    }

    fn now(&self) -> Reading {
        let wall = Duration::from_secs((START + self.elapsed).strict_add_signed(self.error));
        Reading { at: self.origin + Duration::from_secs(self.elapsed), wall }
    }

    fn wait(&mut self, seconds: u64) {
        self.elapsed += seconds;
        let now = self.now();
        self.archive.idle(&mut self.store, now).unwrap();
    }

    fn finish(&mut self, number: u32, address: &str) {
        let (now, mut backlog) = (self.now(), Backlog::default());
        backlog.push(now.at, deal(number, address));
        self.archive.write(&mut self.store, now, &backlog, |_| Ok(())).unwrap();
    }

    /// Each record's number, and its date in seconds from the true start.
    fn kept(&self) -> Vec<(u32, i64)> {
        let records = read_deals(self.store.path(), None, usize::MAX).unwrap();
        let heading = |record: &String| {
            let words: Vec<_> = record.split_whitespace().collect();
            let date = words[1].parse::<Timestamp>().unwrap().as_second();
            (words[5].parse().unwrap(), date - START as i64)
        };
        records.iter().map(heading).collect()
    }

    fn numbers(&self) -> Vec<u32> {
        self.kept().into_iter().map(|(number, _)| number).collect()
    }
}

fn deal(number: u32, address: &str) -> FinishedDeal {
    let players = Players::ALL[0];
    let layout = Layout::shuffled(players, &mut Seed::from_number(1).random());
    let mut deal = Deal::new(layout, players.dealer(0), Default::default());
    while let Some(seat) = deal.turn() {
        deal.apply(seat, Action::Bid(Bid::ALL[0])).unwrap();
    }
    let (table, address) = ("club".parse().unwrap(), address.parse::<IpAddr>().ok());
    FinishedDeal { table, number, address, nicks: Default::default(), stand_ins: [0; 5], deal }
}

#[test]
fn a_clock_that_jumps_for_a_second_removes_nothing_and_misdates_nothing() {
    for error in [MONTH, -MONTH] {
        let mut rig = Rig::new(0, 30, 0);
        rig.finish(1, "");
        // At the very moment when ages are looked at.
        rig.error = error;
        rig.wait(HOUR);
        rig.finish(2, "");
        rig.error = 0;
        rig.wait(1);
        rig.finish(3, "");
        rig.wait(2 * HOUR);
        assert_eq!(rig.kept(), [(1, 0), (2, 3600), (3, 3601)]);
    }
}

#[test]
fn a_clock_that_is_wrong_for_most_of_an_hour_removes_nothing() {
    let mut rig = Rig::new(0, 30, 0);
    rig.finish(1, "");
    rig.wait(30 * MINUTE);
    for (error, minutes) in [(MONTH, 55), (0, 120)] {
        rig.error = error;
        (0..minutes).for_each(|_| rig.wait(MINUTE));
    }
    assert_eq!(rig.numbers(), [1]);
}

#[test]
fn records_go_within_two_hours_of_their_stated_age() {
    let mut rig = Rig::new(0, 30, 0);
    rig.finish(1, "");
    rig.wait(DAY);
    rig.finish(2, "");
    rig.wait(29 * DAY + 1);
    assert_eq!(rig.numbers(), [1, 2]);
    rig.wait(HOUR);
    assert_eq!(rig.numbers(), [2]);
}

#[test]
fn a_clock_that_is_corrected_is_followed_and_what_it_misdated_holds_nothing_up() {
    let mut rig = Rig::new(0, 1, MONTH);
    rig.finish(1, "");
    rig.error = 0;
    (0..2).for_each(|_| rig.wait(MINUTE));
    rig.finish(2, "");
    assert_eq!(rig.kept(), [(1, MONTH), (2, 120)]);
    [2 * DAY, HOUR].into_iter().for_each(|span| rig.wait(span));
    assert_eq!(rig.numbers(), [1]);
}

#[test]
fn neither_a_neighbour_nor_a_whole_network_pushes_out_a_club() {
    let strangers: [fn(u32) -> String; 3] =
        [|_| "192.0.2.2".into(), |n| format!("198.51.100.{n}"), |n| format!("2001:db8:0:{n}::1")];
    for stranger in strangers {
        let mut rig = Rig::new(7, 0, 0);
        (1..=3).for_each(|number| rig.finish(number, "192.0.2.1"));
        (4..=20).for_each(|number| rig.finish(number, &stranger(number)));
        assert_eq!(rig.numbers(), [1, 2, 3, 17, 18, 19, 20]);
    }
}

#[test]
fn a_write_that_fails_removes_nothing() {
    let mut rig = Rig::new(2, 0, 0);
    (1..=2).for_each(|number| rig.finish(number, "192.0.2.1"));
    let (now, mut backlog) = (rig.now(), Backlog::default());
    backlog.push(now.at, deal(3, "192.0.2.1"));
    assert!(rig.archive.write(&mut rig.store, now, &backlog, |_| anyhow::bail!("full")).is_err());
    assert_eq!(rig.numbers(), [1, 2]);
    rig.finish(4, "192.0.2.1");
    assert_eq!(rig.numbers(), [2, 4]);
}

#[test]
fn records_that_cannot_wait_are_counted_and_are_the_churners() {
    let (now, mut waiting, mut later) = (Instant::now(), Backlog::default(), Backlog::default());
    waiting.push(now, deal(0, "192.0.2.1"));
    let churned = deal(0, "198.51.100.1");
    (1..=9000).for_each(|number| later.push(now, FinishedDeal { number, ..churned.clone() }));
    waiting.append(later);
    let numbers: Vec<_> = waiting.iter().map(|(_, deal)| deal.number).collect();
    assert!(numbers.into_iter().eq([0].into_iter().chain(810..=9000)));
    assert_eq!(waiting.lost(), 809);
}

#[test]
fn a_read_that_fails_costs_only_that_try() {
    let Rig { mut store, _folder, .. } = Rig::new(0, 0, 0);
    // More than the cache holds.
    let (keys, value, mut save) = (0..80, [7; 100_000], Save::new(1, 1));
    keys.clone().for_each(|key| save.put(&[key][..], &value[..]));
    store.write(|it| store::apply(it, &save)).unwrap();
    let path = store.path().to_owned();
    let set_start = |byte| File::options().write(true).open(&path)?.write_all(&[byte]);
    let first = fs::read(&path).unwrap()[0];

    set_start(!first).unwrap();
    assert!(keys.clone().any(|key| store.get(&[key]).is_err()));
    set_start(first).unwrap();
    keys.for_each(|key| assert!(store.get(&[key]).unwrap() == value));
    store.write(|_| Ok(())).unwrap();
}
