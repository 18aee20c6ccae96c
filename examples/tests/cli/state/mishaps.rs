//! What happens to a store's file under a running server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use tempfile::tempdir;

use super::clients::{Seat, games, host};
use super::retention::season;
use super::{flag, headings, serve};
use crate::harness::{Server, await_metric, eventually, oudler};

const OTHER_STORE: &[u8] = include_bytes!("format-1/tarot.redb");

/// Plays a deal before `mishap` and one after it, and checks that a crash loses neither.
fn survives(folder: &Path, mishap: impl FnOnce()) -> String {
    let mut server = serve(folder);
    let [mut ann, mut bob] = ["den", "hall"].map(|id| Seat::solo(&server, id).unwrap());
    bob.finish_deal().unwrap();
    mishap();
    ann.finish_deal().unwrap();
    let log = server.process.signal("KILL").stderr;

    assert_eq!(headings(folder), ["hall deal 1", "den deal 1"]);
    let server = serve(folder);
    for seat in [ann, bob] {
        assert_eq!(Seat::resume(&server, &seat.ticket).unwrap().account, seat.account);
    }
    log
}

#[test]
fn a_folder_that_is_removed_is_saved_anew() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("state");
    let log = survives(&folder, || {
        fs::rename(&folder, parent.path().join("gone")).unwrap();
        fs::remove_dir_all(parent.path().join("gone")).unwrap();
    });
    assert!(log.contains("tarot.redb was removed or replaced, and has been saved anew"), "{log}");
}

#[test]
fn a_file_that_replaces_the_store_is_set_aside() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let log = survives(folder.path(), || {
        fs::write(path("copy"), OTHER_STORE).unwrap();
        fs::rename(path("copy"), path("tarot.redb")).unwrap();
    });
    assert!(fs::read(path("tarot.found-1.redb")).unwrap() == OTHER_STORE);
    assert!(log.contains("tarot.found-1.redb"), "{log}");
}

#[test]
fn a_stop_puts_back_stores_that_had_nothing_more_to_save() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("state");
    let mut server = serve(&folder);
    let _host = host(&server, "Friday");
    let listed = games(&server, "Friday").unwrap();
    server.process.signal("TERM").success();
    let mut server = serve(&folder);
    fs::rename(&folder, parent.path().join("moved")).unwrap();
    server.process.signal("TERM").success();
    assert!(folder.join("ogc.redb").exists() && folder.join("tarot.redb").exists());
    assert_eq!(games(&serve(&folder), "Friday").unwrap(), listed);
}

#[test]
fn a_store_that_cannot_be_put_back_raises_the_alarm_though_nothing_changes() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("state");
    let server = Server::start(&["ogc", "--metrics=0", &flag(&folder)]);
    eventually("it has saved", || folder.join("ogc.redb").metadata().ok());
    // So that the first save is over.
    thread::sleep(Duration::from_secs(1));
    fs::rename(&folder, parent.path().join("moved")).unwrap();
    fs::write(&folder, "in the way").unwrap();
    await_metric(server.addr("metrics"), "oudler_ogc_saving_fails 1");
    fs::remove_file(&folder).unwrap();
    await_metric(server.addr("metrics"), "oudler_ogc_saving_fails 0");
    assert!(folder.join("ogc.redb").exists());
}

#[test]
fn a_store_is_put_back_though_it_is_only_read() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("state");
    let mut server = serve(&folder);
    let _ann = Seat::solo(&server, "den").unwrap();
    server.process.signal("TERM").success();
    let server = serve(&folder);
    // So that the first save is over.
    thread::sleep(Duration::from_secs(1));
    fs::rename(&folder, parent.path().join("moved")).unwrap();
    eventually("it is put back", || {
        let mut stranger = TcpStream::connect(server.addr("tarot")).unwrap();
        stranger.write_all(b"SAY_nick Eve\nSAY_game join den\n").unwrap();
        assert!(BufReader::new(stranger).lines().any(|line| line.unwrap().starts_with("ERROR")));
        thread::sleep(Duration::from_millis(200));
        folder.join("tarot.redb").metadata().ok()
    });
}

#[test]
fn a_store_that_is_written_over_raises_the_alarm_and_is_left_alone() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("tarot.redb");
    let mut server = serve(folder.path());
    let mut ann = Seat::solo(&server, "den").unwrap();
    ann.finish_deal().unwrap();
    fs::write(&path, OTHER_STORE).unwrap();
    ann.finish_deal().unwrap();
    while !ann.notices.iter().any(|notice| notice.contains("not being saved")) {
        ann.hear().unwrap();
    }
    let ended = server.process.signal("TERM");
    assert!(!ended.status.success() && ended.stderr.contains("written over it"), "{ended:?}");
    assert!(fs::read(&path).unwrap() == OTHER_STORE);
}

#[cfg(target_os = "linux")]
#[test]
fn a_stop_on_a_full_disk_fails_and_says_what_is_lost() {
    let folder = tempdir().unwrap();
    let (mut server, allow) = super::serve_with_quota(folder.path(), rlimit::Resource::FSIZE);
    let mut ann = Seat::solo(&server, "den").unwrap();
    allow(0);
    (0..2).for_each(|_| ann.finish_deal().unwrap());
    let ended = server.process.signal("TERM");
    assert_eq!(ended.status.code(), Some(1), "{ended:?}");
    let error = ended.stderr.lines().last().unwrap();
    assert!(error.starts_with("error: stopped with changes unsaved to"), "{error}");
    assert!(error.contains("the records of 2 deals are lost"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn saves_go_on_with_no_descriptor_to_spare() {
    let folder = tempdir().unwrap();
    let (mut server, allow) = super::serve_with_quota(folder.path(), rlimit::Resource::NOFILE);
    let mut ann = Seat::solo(&server, "den").unwrap();
    allow(3);
    ann.finish_deal().unwrap();
    server.process.signal("KILL");
    assert_eq!(headings(folder.path()), ["den deal 1"]);
}

/// The lock's file is looked at before each save, and opening a pipe with no writer never returns.
#[cfg(unix)]
#[test]
fn a_disk_that_hangs_does_not_hang_the_stop() {
    let folder = tempdir().unwrap();
    let mut server = Server::start(&[&flag(folder.path()), "tarot"]);
    let mut ann = Seat::solo(&server, "den").unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    fs::rename(pipe, folder.path().join("tarot.lock")).unwrap();
    ann.step().unwrap();
    let ended = server.process.signal("TERM");
    assert_eq!(ended.status.code(), Some(1), "{ended:?}");
    assert!(ended.stderr.contains("the disk has not answered"), "{ended:?}");
}

#[test]
fn records_are_read_while_the_server_restarts_after_crashes() {
    let (folder, done) = (season(400), AtomicBool::new(false));
    let state = flag(folder.path());
    thread::scope(|scope| {
        let restarts = scope.spawn(|| {
            for life in (0..).take_while(|_| !done.load(Ordering::Relaxed)) {
                // Each life removes records, so that their pages are used again.
                let limit = format!("--keep-records={}", (400 - 5 * life).max(50));
                let mut server =
                    Server::start(&[&state, "tarot", &limit, "--keep-records-days=365"]);
                Seat::solo(&server, &format!("t{life}")).unwrap().finish_deal().unwrap();
                server.process.signal("KILL");
            }
        });
        let reads: Vec<_> = (0..25).map(|_| oudler(&["tarot", "records", &state])).collect();
        done.store(true, Ordering::Relaxed);
        restarts.join().unwrap();
        for read in reads {
            let has_records =
                read.status.success() && read.stdout.matches("Z table ").count() >= 50;
            assert!(has_records || read.stderr.ends_with("try again\n"), "{}", read.stderr);
        }
    });
}
