//! A store that cannot be used stops the start, and is left as it is.

use std::fs;
use std::path::Path;

use redb::{Database, TableDefinition, WriteTransaction};
use tempfile::{TempDir, tempdir};

use super::clients::Seat;
use super::{flag, records, serve};
use crate::harness::{Running, oudler};

/// The state of a server that had a game, and was then sent a signal.
fn used(signal: &str) -> TempDir {
    let folder = tempdir().unwrap();
    let mut server = serve(folder.path());
    Seat::solo(&server, "den").unwrap().finish_deal().unwrap();
    server.process.signal(signal);
    folder
}

fn forge(folder: &Path, change: impl FnOnce(&WriteTransaction)) {
    let database = Database::open(folder.join("tarot.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    change(&transaction);
    transaction.commit().unwrap();
}

#[track_caller]
fn refusal(folder: &Path) -> String {
    let before = fs::read(folder.join("tarot.redb")).unwrap();
    let error = oudler(&["serve", "tarot", "--tarot-port=0", &flag(folder)]).failure();
    assert!(fs::read(folder.join("tarot.redb")).unwrap() == before, "the store was changed");
    assert!(error.contains("tarot.redb"), "{error}");
    error
}

#[test]
fn a_damaged_store_is_refused() {
    for signal in ["TERM", "KILL"] {
        let folder = used(signal);
        let path = folder.path().join("tarot.redb");
        let whole = fs::read(&path).unwrap();
        let mut misspelt = whole.clone();
        for at in (0..whole.len()).filter(|&at| whole[at..].starts_with(b"seat 1 Ann")) {
            misspelt[at + 7] = b'E';
        }
        let mut headless = whole.clone();
        headless[16..512].fill(0xa5);
        for bytes in [&[][..], b"not a store\n", &whole[..whole.len() / 2], &misspelt, &headless] {
            fs::write(&path, bytes).unwrap();
            assert!(refusal(folder.path()).contains("is damaged"));
        }
    }
}

/// Pages that no record is on hold redb's bookkeeping, or nothing.
#[test]
fn damage_to_any_page_is_refused_or_does_no_harm() {
    let whole = include_bytes!("format-1/tarot.redb");
    for start in (0..whole.len()).step_by(4096).filter(|&start| whole[start] != 0) {
        let (folder, mut bytes) = (tempdir().unwrap(), whole.to_vec());
        bytes[start + 2..start + 4096].fill(0xa5);
        fs::write(folder.path().join("tarot.redb"), &bytes).unwrap();
        let mut process =
            Running::start(&["serve", "tarot", "--tarot-port=0", &flag(folder.path())]);
        if process.line().is_some() {
            let ended = process.signal("TERM");
            assert!(ended.status.success() && ended.stderr.is_empty(), "at {start}: {ended:?}");
        } else {
            assert!(refusal(folder.path()).contains("is damaged"));
        }
    }
}

#[test]
fn a_forged_deal_is_refused() {
    let (folder, deals) = (used("TERM"), TableDefinition::<u64, &str>::new("deals"));
    let steering = records(folder.path(), &[]).replacen("den", "\x1b[2J", 1);
    for text in ["no record\n", &steering] {
        forge(folder.path(), |it| _ = it.open_table(deals).unwrap().insert(1, text).unwrap());
        let error = oudler(&["tarot", "records", &flag(folder.path())]).failure();
        assert!(error.contains("is damaged (its deal 1 is no record)"), "{error}");
    }
    forge(folder.path(), |it| _ = it.open_table(deals).unwrap().insert(u64::MAX, "").unwrap());
    assert!(refusal(folder.path()).contains("is damaged"));
}

#[test]
fn a_newer_store_is_refused() {
    for version in ["layout", "format"] {
        let folder = used("TERM");
        let versions = TableDefinition::<&str, u32>::new("versions");
        forge(folder.path(), |it| {
            _ = it.open_table(versions).unwrap().insert(version, 99).unwrap()
        });
        assert!(refusal(folder.path()).contains("is from a newer Oudler"));
    }
}

#[test]
fn a_store_in_use_is_refused_and_its_server_goes_on() {
    let folder = tempdir().unwrap();
    let server = serve(folder.path());
    let mut ann = Seat::solo(&server, "den").unwrap();
    assert!(refusal(folder.path()).contains("in use by another process"));
    ann.finish_deal().unwrap();
    assert!(ann.notices.is_empty());
}

#[test]
fn a_place_that_is_no_folder_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = oudler(&["serve", "ogc", "--ogc-port=0", &flag(file.path())]).failure();
    assert!(error.contains("cannot keep state in") && error.contains("--state none"), "{error}");
}
