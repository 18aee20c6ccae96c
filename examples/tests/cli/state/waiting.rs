//! Tables that wait in the store.

use std::fs;

use redb::{Database, ReadableTable, TableDefinition};
use tempfile::tempdir;

use super::clients::Seat;
use super::{flag, records, serve};
use crate::harness::{Server, oudler};

#[test]
fn a_store_of_the_first_format_opens_whole_years_after_its_tables_would_have_expired() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("tarot.redb");
    fs::write(&path, include_bytes!("format-1/tarot.redb")).unwrap();
    let database = Database::open(&path).unwrap();
    let transaction = database.begin_write().unwrap();
    let definition = TableDefinition::<&[u8], &[u8]>::new("records");
    let mut records = transaction.open_table(definition).unwrap();
    let record = records.get(&b"table den"[..]).unwrap().unwrap().value().to_vec();
    let record = String::from_utf8(record).unwrap();
    // Its moments are in 2200, in milliseconds. These are in 2001.
    let moments: Vec<_> = record.split_whitespace().filter(|word| word.len() == 13).collect();
    assert_eq!(moments.len(), 2, "{record}");
    let expired = moments.iter().fold(record.clone(), |text, at| text.replace(at, "1000000000000"));
    records.insert(&b"table den"[..], expired.as_bytes()).unwrap();
    drop(records);
    transaction.commit().unwrap();
    drop(database);

    serve(folder.path()).process.signal("TERM").success();
    let mut told = include_str!("format-1/told.txt").lines();
    let ticket = told.find_map(|line| line.strip_prefix("INFO_token ")).unwrap();
    let server = serve(folder.path());
    let mut ann = Seat::resume(&server, ticket).unwrap();
    assert_eq!((ann.account.number, &*ann.account.totals), (2, "-38 114 -38 -38 -"));
    ann.finish_deal().unwrap();
}

/// Ann stands by at `den`. At a later `den`, Bob has taken a garde contre and played three tricks,
/// and a bot has played for Cy.
#[test]
fn the_store_of_the_second_format_opens() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("tarot.redb"), include_bytes!("format-2/tarot.redb")).unwrap();
    let server = serve(folder.path());
    let mut bob = Seat::resume(&server, "den 00000001cb43c2d4dce45920616a2533").unwrap();
    bob.finish_deal().unwrap();
    let text = records(folder.path(), &[]);
    assert!(text.contains("oudler-record 2\nplayers Bob Cy Bot3 Bot4\nstand-in 2 "), "{text}");
    let file = folder.path().join("deal.txt");
    fs::write(&file, text).unwrap();
    let story = oudler(&["tarot", "replay", "--check", file.to_str().unwrap()]).success();
    assert!(story.contains("a bot for Cy"), "{story}");
    Seat::resume(&server, "den 2c69815066c2b7b2aef8d4ac19decde9\nSAY_bots").unwrap();
}

#[test]
fn a_table_that_is_only_on_disk_outlives_the_removal_of_its_folder() {
    let folder = tempdir().unwrap();
    let state = folder.path().join("state");
    let mut server = serve(&state);
    let [ann, bob] = ["den", "hall"].map(|id| Seat::solo(&server, id).unwrap());
    server.process.signal("TERM").success();

    let mut server = serve(&state);
    Seat::solo(&server, "first").unwrap();
    fs::remove_dir_all(&state).unwrap();
    assert_eq!(Seat::resume(&server, &ann.ticket).unwrap().account, ann.account);
    server.process.signal("TERM").success();
    assert_eq!(Seat::resume(&serve(&state), &bob.ticket).unwrap().account, bob.account);
}

/// A limit of 0 on the size of files fails each write, as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_table_is_read_from_a_full_disk() {
    use rlimit::{INFINITY, Resource, prlimit};

    let folder = tempdir().unwrap();
    let mut server = serve(folder.path());
    let ann = Seat::solo(&server, "den").unwrap();
    server.process.signal("TERM").success();

    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; echo $$; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_oudler")]);
    shell.args(["serve", "tarot", "--tarot-port=0", &flag(folder.path())]);
    let mut process = crate::harness::Running::spawn(&mut shell);
    let pid = process.line().unwrap().parse().unwrap();
    let server = Server::ready(process);
    prlimit(pid, Resource::FSIZE, Some((0, INFINITY)), None).unwrap();
    let mut bob = Seat::solo(&server, "hall").unwrap();
    bob.finish_deal().unwrap();
    assert!(bob.notices.last().unwrap().contains("not being saved"));
    assert_eq!(Seat::resume(&server, &ann.ticket).unwrap().account, ann.account);
}

#[test]
fn the_log_names_a_table_that_goes_for_lack_of_room() {
    let limits = ["--set=tarot.max_waiting=1", "--set=tarot.max_tables=1"];
    let mut server = Server::start(&[&["--state=none"], &limits[..]].concat());
    let tickets = ["den", "hall", "yard"].map(|id| {
        let mut ann = Seat::solo(&server, id).unwrap();
        ann.leave().unwrap();
        ann.ticket
    });
    Seat::resume(&server, &tickets[2]).unwrap();
    let log = server.process.signal("TERM").stderr;
    assert!(log.contains("max_waiting is reached: removed the table den, the oldest of 127.0.0.1"));
    assert!(!log.contains("hall"), "{log}");
}
