//! `oudler serve --state`.

pub mod clients;
mod kills;
mod mishaps;
mod refusals;
mod retention;
mod waiting;

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use oudler_runtimes::proto::tarot::rules::parse_records;
use tempfile::tempdir;

use self::clients::{Seat, games, host};
use crate::harness::{Running, Server, oudler, program};

fn flag(folder: &Path) -> String {
    format!("--state={}", folder.display())
}

fn serve(folder: &Path) -> Server {
    Server::start(&[&flag(folder)])
}

fn records(folder: &Path, more: &[&str]) -> String {
    oudler(&[&["tarot", "records", &flag(folder)], more].concat()).success()
}

/// The table and the number of each recorded deal.
fn headings(folder: &Path) -> Vec<String> {
    let all = records(folder, &[]);
    all.lines().filter_map(|line| Some(line.split_once("Z table ")?.1.into())).collect()
}

/// A tarot server, and a way to limit a resource of its process. With no bytes allowed in files, each
/// write fails as it does on a full disk.
#[cfg(target_os = "linux")]
fn serve_with_quota(folder: &Path, resource: rlimit::Resource) -> (Server, impl Fn(u64) + use<>) {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "echo $$; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_oudler")]);
    let mut process =
        Running::spawn(shell.args(["serve", "tarot", "--tarot-port=0", &flag(folder)]));
    let pid = process.line().unwrap().parse().unwrap();
    let (_, most) = resource.get().unwrap();
    let allow = move |soft: u64| {
        rlimit::prlimit(pid, resource, Some((soft.min(most), most)), None).unwrap();
    };
    (Server::ready(process), allow)
}

#[test]
fn after_sigterm_nothing_is_lost() {
    let folder = tempdir().unwrap();
    let mut server = serve(folder.path());
    let mut ann = Seat::solo(&server, "den").unwrap();
    (0..30).for_each(|_| ann.step().unwrap());
    let _host = host(&server, "Friday");
    let listed = games(&server, "Friday").unwrap();
    server.process.signal("TERM").success();

    let server = serve(folder.path());
    assert_eq!(games(&server, "Friday").unwrap(), listed);
    let mut again = Seat::resume(&server, &ann.ticket).unwrap();
    assert_eq!(again.account, ann.account);
    again.finish_deal().unwrap();
}

#[test]
fn deals_are_recorded_up_to_the_limit_and_read_beside_the_server() {
    let folder = tempdir().unwrap();
    let mut server = Server::start(&[&flag(folder.path()), "--keep-records=3"]);
    let [mut ann, mut bob] = ["den", "hall"].map(|id| Seat::solo(&server, id).unwrap());
    (0..3).for_each(|_| ann.finish_deal().unwrap());
    bob.finish_deal().unwrap();
    assert_eq!(headings(folder.path()), ["den deal 2", "den deal 3", "hall deal 1"]);
    assert_eq!(parse_records(&records(folder.path(), &[])).unwrap().len(), 3);

    server.process.signal("KILL");
    let latest = records(folder.path(), &["--table=DEN", "--last=1"]);
    assert!(latest.contains("table den deal 3") && parse_records(&latest).unwrap().len() == 1);
}

#[cfg(target_os = "linux")]
#[test]
fn by_default_state_is_private_and_apart_for_each_port() {
    use std::os::unix::fs::PermissionsExt;

    let home = tempdir().unwrap();
    let run = |args: &[&str]| {
        let mut command = program();
        command.env("XDG_STATE_HOME", home.path()).args(["serve", "tarot"]).args(args);
        Server::ready(Running::spawn(&mut command)).process.signal("TERM").success();
    };
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    run(&["--tarot-port=0"]);
    run(&["--tarot-port", &port, "--state=none"]);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);

    run(&["--tarot-port", &port]);
    let folder = home.path().join("oudler").join(port);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&folder), mode(&folder.join("tarot.redb"))], [0o700, 0o600]);
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_play_goes_on_and_everyone_is_told() {
    let folder = tempdir().unwrap();
    let (mut server, allow) = serve_with_quota(folder.path(), rlimit::Resource::FSIZE);
    let mut ann = Seat::solo(&server, "den").unwrap();

    allow(0);
    (0..2).for_each(|_| ann.finish_deal().unwrap());
    assert!(ann.notices.last().unwrap().contains("not being saved"));
    allow(rlimit::INFINITY);
    while !ann.notices.last().unwrap().contains("saved again") {
        ann.hear().unwrap();
    }
    ann.finish_deal().unwrap();
    let log = server.process.signal("KILL").stderr;
    assert!(log.contains("cannot save to") && log.contains("tarot.redb again"), "{log}");

    assert_eq!(Seat::resume(&serve(folder.path()), &ann.ticket).unwrap().account, ann.account);
    assert_eq!(parse_records(&records(folder.path(), &[])).unwrap().len(), 3);
}

/// Every later version must open these files, so they are never made again. They were written with
/// the clock in 2200, so that nothing in them has expired.
#[test]
fn the_stores_of_the_first_format_open() {
    let folder = tempdir().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/state/format-1");
    for name in ["ogc.redb", "tarot.redb"] {
        fs::copy(fixtures.join(name), folder.path().join(name)).unwrap();
    }
    let server = serve(folder.path());
    let expected = fs::read_to_string(fixtures.join("told.txt")).unwrap();
    let ticket = expected.lines().find_map(|line| line.strip_prefix("INFO_token ")).unwrap();
    let mut ann = Seat::resume(&server, ticket).unwrap();
    let lines = |start| expected.lines().filter(move |line| line.starts_with(start));
    let boards = ann.account.deal.iter().filter(|line| line.starts_with("INFO_cards_"));
    assert!(boards.eq(lines("INFO_cards_")) && ann.account.sheet.iter().eq(lines("INFO_sheet")));
    assert_eq!(ann.account.totals, "-38 114 -38 -38 -");
    assert!(games(&server, "Friday").unwrap().contains(&(2, "Friday".into())));
    assert_eq!(parse_records(&records(folder.path(), &[])).unwrap().len(), 1);
    ann.finish_deal().unwrap();
}

/// Two games were listed in 2026. One of them beat again in 2200, in a record of renewals.
#[test]
fn the_registrys_store_of_the_second_format_opens() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("ogc.redb"), include_bytes!("format-2/ogc.redb")).unwrap();
    let ids = games(&serve(folder.path()), "Friday").unwrap().into_iter().map(|(id, _)| id);
    assert_eq!(Vec::from_iter(ids), [1, 2]);
}
