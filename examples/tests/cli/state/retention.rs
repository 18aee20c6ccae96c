//! Which records of deals go, and when.

use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use oudler_runtimes::proto::tarot::rules::parse_records;
use redb::{Database, ReadableTable, TableDefinition};
use tempfile::{TempDir, tempdir};

use super::clients::Seat;
use super::{flag, headings, records};
use crate::harness::{Running, Server, program};

/// A store of the first release with so many records, all about 40 days old.
pub fn season(count: i64) -> TempDir {
    let folder = tempdir().unwrap();
    let path = folder.path().join("tarot.redb");
    fs::write(&path, include_bytes!("format-1/tarot.redb")).unwrap();
    let database = Database::open(path).unwrap();
    let transaction = database.begin_write().unwrap();
    let mut deals = transaction.open_table(TableDefinition::<u64, &str>::new("deals")).unwrap();
    let text = deals.last().unwrap().unwrap().1.value().to_owned();
    deals.pop_last().unwrap();
    for number in 1..=count {
        let ago = SignedDuration::from_hours(24 * 40) + SignedDuration::from_secs(count - number);
        let date = Timestamp::from_second((Timestamp::now() - ago).as_second()).unwrap();
        let text =
            format!("# {date} table club deal {number}\n{}", text.split_once('\n').unwrap().1);
        deals.insert(date.as_microsecond() as u64 + number as u64, &*text).unwrap();
    }
    drop(deals);
    transaction.commit().unwrap();
    folder
}

/// Starts a server, which plays a deal and stops. Returns its log.
fn one_more_deal(folder: &Path, flags: &[&str]) -> String {
    let mut server = Server::start(&[&[&*flag(folder), "tarot"], flags].concat());
    Seat::solo(&server, "new").unwrap().finish_deal().unwrap();
    let ended = server.process.signal("TERM");
    assert!(ended.status.success(), "{ended:?}");
    ended.stderr
}

#[test]
fn by_default_no_record_goes_for_its_age() {
    let folder = season(5);
    one_more_deal(folder.path(), &[]);
    assert_eq!(headings(folder.path()).len(), 6);
}

#[test]
fn a_limit_of_zero_is_no_limit() {
    let folder = season(5);
    one_more_deal(folder.path(), &["--keep-records=0", "--keep-records-days=0"]);
    assert_eq!(headings(folder.path()).len(), 6);
}

#[test]
fn a_lower_limit_says_what_it_removes() {
    let folder = season(5);
    let log = one_more_deal(folder.path(), &["--keep-records=3"]);
    assert_eq!(headings(folder.path()), ["club deal 4", "club deal 5", "new deal 1"]);
    let lines = log.lines().filter_map(|line| line.split_once("--keep-records is 3: removed "));
    let counts = lines.map(|(_, rest)| rest.split(' ').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(counts.sum::<u32>(), 3, "{log}");
}

/// To the server, the records are as they would be if its clock were 40 days ahead.
#[test]
fn one_reading_of_the_clock_removes_nothing_and_gives_notice() {
    let folder = season(5);
    let log = one_more_deal(folder.path(), &["--keep-records-days=30"]);
    assert_eq!(headings(folder.path()).len(), 6);
    assert!(log.contains("--keep-records-days is 30: in an hour, 5 records from"), "{log}");
}

#[test]
fn a_stranger_who_churns_deals_pushes_out_only_their_own() {
    let folder = tempdir().unwrap();
    let start = || Server::start(&[&flag(folder.path()), "tarot", "--bind=::", "--keep-records=5"]);
    let play = |server: &Server, from: &str, id: &str| {
        let addr = (from.parse::<std::net::IpAddr>().unwrap(), server.addr("tarot").port());
        let entry = format!("create solo 4 {id} level=easy");
        Seat::enter(addr.into(), &entry).unwrap().finish_deal().unwrap();
    };
    let mut server = start();
    ["club1", "club2"].into_iter().for_each(|id| play(&server, "::1", id));
    server.process.signal("KILL");

    let server = start();
    (1..=6).for_each(|n| play(&server, "127.0.0.1", &format!("x{n}")));
    let kept = ["club1", "club2", "x4", "x5", "x6"].map(|id| format!("{id} deal 1"));
    assert_eq!(headings(folder.path()), kept);
}

/// The first of its six deals is from one address, and the rest are from another.
#[test]
fn a_store_of_the_second_layout_opens_with_its_holders() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("tarot.redb"), include_bytes!("layout-2/tarot.redb")).unwrap();
    assert_eq!(headings(folder.path()).len(), 6);
    one_more_deal(folder.path(), &["--keep-records=3"]);
    assert_eq!(headings(folder.path()), ["club deal 1", "x2 deal 4", "new deal 1"]);
}

#[test]
fn records_finds_the_state_that_serve_would() {
    let (folder, home) = (season(2), tempdir().unwrap());
    let config = home.path().join("oudler.toml");
    fs::write(&config, format!("state = {:?}\n[tarot]\nmax_tables = 9\n", folder.path())).unwrap();
    let run = |variable: &str, value: &Path, args: &[&str]| {
        let mut command = program();
        command.env("XDG_STATE_HOME", home.path()).env(variable, value);
        Running::spawn(command.args(["tarot", "records"]).args(args)).wait()
    };
    let all = records(folder.path(), &[]);
    assert_eq!(parse_records(&all).unwrap().len(), 2);
    assert_eq!(run("OUDLER_CONFIG", &config, &[]).success(), all);
    assert_eq!(run("OUDLER_STATE", folder.path(), &[]).success(), all);
    assert_eq!(run("HOME", home.path(), &["--config", config.to_str().unwrap()]).success(), all);
    assert_eq!(run("OUDLER_STATE", home.path(), &[&flag(folder.path())]).success(), all);
    assert!(run("OUDLER_TAROT_PORT", "5555".as_ref(), &[]).failure().contains("5555"));
    let error = run("OUDLER_TAROT_PORT", "5555".as_ref(), &["--tarot-port=6666"]).failure();
    assert!(error.contains("6666"), "{error}");
}
