//! Readers that are stuck or gone, and terminals that close.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use portable_pty::{PtySize, native_pty_system};

use crate::harness::{Running, Server, await_metric, eventually, oudler, program};
use crate::state::clients::Seat;

const PATIENCE: Duration = Duration::from_secs(60);

/// A program whose streams the test has chosen. It is killed when dropped.
struct Process(Child);

impl Process {
    fn start(args: &[&str], stdout: impl Into<Stdio>, stderr: impl Into<Stdio>) -> Process {
        Process::spawn(program().env_remove("RUST_LOG").args(args).stdout(stdout).stderr(stderr))
    }

    fn spawn(command: &mut Command) -> Process {
        Process(command.stdin(Stdio::null()).spawn().unwrap())
    }

    /// A tarot server, with its address and that of its metrics.
    fn serve(stderr: impl Into<Stdio>) -> (Process, [SocketAddr; 2]) {
        let args = ["serve", "tarot", "--tarot-port=0", "--metrics=0"];
        let mut server = Process::start(&args, Stdio::piped(), stderr);
        let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let addrs = [(); 2].map(|()| lines.next().unwrap().split_once("://").unwrap().1.parse());
        (server, addrs.map(Result::unwrap))
    }

    fn terminate(&mut self) -> ExitStatus {
        let kill = format!("kill -TERM {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.wait()
    }

    fn wait(&mut self) -> ExitStatus {
        eventually("the program ends", || self.0.try_wait().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A stream that takes nothing more until it is read. It is full of empty lines.
fn full_pipe() -> (UnixStream, OwnedFd) {
    let (reader, mut writer) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    while writer.write(&[b'\n'; 1024]).is_ok() {}
    writer.set_nonblocking(false).unwrap();
    (reader, writer.into())
}

fn closed_pipe() -> OwnedFd {
    io::pipe().unwrap().1.into()
}

fn connect(addr: SocketAddr, request: &str) -> impl Iterator<Item = String> + use<> {
    let mut stream = TcpStream::connect(addr).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    BufReader::new(stream).lines().map(Result::unwrap)
}

/// Each refusal is a line of the log.
fn be_refused(tarot: SocketAddr) {
    let mut lines = connect(tarot, "SAY_nonsense\n");
    assert!(lines.any(|line| line.starts_with("ERROR")));
}

fn is_listed(registry: &str) -> bool {
    oudler(&["ogc", "list", "--timeout=60", "--server", registry]).success().contains("Chess")
}

#[test]
fn a_log_that_nobody_reads_holds_up_neither_the_server_nor_its_stop() {
    let (_reader, stuck) = full_pipe();
    let (mut server, [tarot, _]) = Process::serve(stuck);
    (0..3).for_each(|_| be_refused(tarot));
    Seat::enter(tarot, "create solo 4 den level=easy").unwrap().finish_deal().unwrap();
    assert!(server.terminate().success());
}

#[test]
fn log_lines_that_are_not_taken_are_counted_in_a_metric() {
    let (_server, [tarot, metrics]) = Process::serve(closed_pipe());
    (0..3).for_each(|_| be_refused(tarot));
    await_metric(metrics, "oudler_log_dropped_lines_total 3");
}

#[test]
fn when_the_log_flows_again_it_accounts_for_every_line() {
    const JUNK: usize = 10_000;
    let ((reader, stuck), listener) = (full_pipe(), TcpListener::bind("127.0.0.1:0").unwrap());
    let server = listener.local_addr().unwrap().to_string();
    let mut bot = Process::spawn(
        program()
            .args(["tarot", "bot", "--server", &server])
            .env("RUST_LOG", "debug")
            .stderr(stuck),
    );
    // The bot logs each line that it cannot read, and then finds that its server has gone.
    let (mut stream, _) = listener.accept().unwrap();
    drop(listener);
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all("INFO_deal junk\n".repeat(JUNK).as_bytes()).unwrap();
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();

    let log = io::read_to_string(reader).unwrap();
    let gaps = log.lines().filter_map(|line| line.split_once(" log lines were dropped"));
    let dropped: usize =
        gaps.map(|(it, _)| it.rsplit(' ').next().unwrap().parse().unwrap_or(0)).sum();
    assert!(dropped > 0);
    assert_eq!(log.matches("INFO_deal junk").count() + dropped, JUNK);
    assert!(log.lines().any(|line| line.starts_with("error: at ")), "the error was dropped");
    assert_eq!(bot.wait().code(), Some(1));
}

#[test]
fn a_short_command_loses_no_warning_and_no_error() {
    let mut command = program();
    command.envs((0..50).map(|number| (format!("OUDLER_UNKNOWN_{number}"), "1")));
    let ended = Running::spawn(command.args(["serve", "--deals=/no/such/file"])).wait();
    assert_eq!(ended.stderr.matches("no such setting").count(), 50);
    assert!(ended.stderr.lines().last().unwrap().starts_with("error: cannot read"), "{ended:?}");

    for (args, status) in [(&["tarot", "replay", "/no/such/file"][..], 1), (&["--nonsense"], 2)] {
        assert_eq!(Process::start(args, Stdio::null(), closed_pipe()).wait().code(), Some(status));
    }
}

#[test]
fn a_host_stays_listed_whatever_becomes_of_its_output_and_is_withdrawn_at_its_stop() {
    let server = Server::start(&["ogc"]);
    let at = server.addr("ogc").to_string();
    let (_reader, stuck) = full_pipe();
    for output in [stuck, closed_pipe()] {
        let args = ["ogc", "announce", "Chess", "--server", &at];
        let mut host = Process::start(&args, output, Stdio::null());
        eventually("it is listed", || is_listed(&at).then_some(()));
        assert!(is_listed(&at) && host.0.try_wait().unwrap().is_none());
        assert!(host.terminate().success());
        assert!(!is_listed(&at));
    }
}

#[test]
fn a_bot_plays_on_whatever_becomes_of_its_output() {
    let state = tempfile::tempdir().unwrap();
    let flag = format!("--state={}", state.path().display());
    let server = Server::start(&["tarot", "--thinkers=0", &flag]);
    let (at, (_reader, stuck)) = (server.addr("tarot").to_string(), full_pipe());
    for (table, output) in [("stuck", stuck), ("closed", closed_pipe())] {
        let args = ["tarot", "bot", "--type=solo", "--level=easy", "--deals=2", "--server", &at];
        let _bot =
            Process::start(&[&args[..], &["--table", table]].concat(), output, Stdio::null());
        eventually("it has played two deals", || {
            oudler(&["tarot", "records", &flag]).stdout.find(&format!("table {table} deal 2"))
        });
    }
}

#[test]
fn a_server_whose_output_is_closed_serves() {
    let args = ["serve", "tarot", "--tarot-port=0"];
    let mut server = Process::start(&args, closed_pipe(), Stdio::piped());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines();
    assert!(log.next().unwrap().unwrap().contains("going on without it"));
    assert!(server.0.try_wait().unwrap().is_none() && server.terminate().success());
}

#[test]
fn a_watcher_ends_with_its_output_and_stops_though_that_is_stuck() {
    let server = Server::start(&["ogc", "feed", "--metrics=0"]);
    let [registry, feed] = ["ogc", "feed"].map(|name| format!("--server={}", server.addr(name)));
    for (args, gauge) in [
        (&["ogc", "list", "--watch", &registry][..], "oudler_ogc_followers 1"),
        (&["feed", "watch", &feed], "oudler_feed_clients 1"),
    ] {
        let (_reader, stuck) = full_pipe();
        let mut watcher = Process::start(args, stuck, Stdio::null());
        await_metric(server.addr("metrics"), gauge);
        assert!(watcher.terminate().success());

        assert!(Process::start(args, closed_pipe(), Stdio::null()).wait().success());
        let full_disk = File::create("/dev/full").unwrap();
        assert_eq!(Process::start(args, full_disk, Stdio::null()).wait().code(), Some(1));
    }
}

#[test]
fn a_match_goes_on_and_can_be_stopped_after_ctrl_s() {
    let (folder, pty) = (tempfile::tempdir().unwrap(), native_pty_system());
    let (record, pty) = (folder.path().join("match.txt"), pty.openpty(PtySize::default()).unwrap());
    let mut keyboard = pty.master.take_writer().unwrap();
    keyboard.write_all(b"\x13").unwrap();
    let terminal = || File::options().write(true).open(pty.master.tty_name().unwrap()).unwrap();
    let mut command = program();
    command.args(["tarot", "arena", "easy", "easy", "--deals=100000", "--threads=1", "--save"]);
    command.arg(&record).env("TERM", "xterm").stdout(terminal()).stderr(terminal());
    let mut arena = Process::spawn(&mut command);
    eventually("many deals are saved", || record.metadata().ok().filter(|it| it.len() > 50_000));
    assert!(arena.terminate().success());
}

#[test]
fn sighup_stops_every_command_cleanly() {
    // The tests themselves may be running under `nohup`.
    let start = |args: &[&str]| {
        let mut env = Command::new("env");
        Running::spawn(env.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_oudler")]).args(args))
    };
    let mut server = Server::ready(start(&[&["serve"], &Server::FREE_PORTS[..]].concat()));
    let [ogc, tarot, feed] = ["ogc", "tarot", "feed"].map(|name| server.addr(name).to_string());
    let commands: [&[&str]; 4] = [
        &["ogc", "announce", "Chess", "--server", &ogc],
        &["ogc", "list", "--watch", "--server", &ogc],
        &["tarot", "bot", "--server", &tarot],
        &["feed", "watch", "--server", &feed],
    ];
    for args in commands {
        let mut command = start(args);
        command.line().unwrap();
        command.signal("HUP").success();
    }
    assert!(!is_listed(&ogc));
    server.process.signal("HUP").success();
}

/// A closing terminal sends SIGHUP twice, and `timeout` sends its signal twice.
#[test]
fn a_repeated_signal_does_not_cut_the_stop_short() {
    let (_reader, stuck) = full_pipe();
    let (mut server, [tarot, _]) = Process::serve(stuck);
    be_refused(tarot);
    let kills = format!("for i in 1 2 3; do kill -TERM {}; sleep 0.1; done", server.0.id());
    Command::new("sh").args(["-c", &kills]).status().unwrap();
    assert!(server.wait().success());
}
