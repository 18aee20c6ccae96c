//! Running the program, and reading what it prints.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long a program may be silent before its test fails as hung.
const PATIENCE: Duration = Duration::from_secs(120);

/// The program, with none of the settings that the tests' own environment may hold.
pub fn program() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oudler"));
    let names = std::env::vars_os().map(|(name, _)| name);
    for name in names.filter(|name| name.as_encoded_bytes().starts_with(b"OUDLER_")) {
        command.env_remove(name);
    }
    command
}

/// Runs `oudler` to its end.
pub fn oudler(args: &[&str]) -> Ended {
    Running::start(args).wait()
}

/// Looks again and again until it finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let limit = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < limit, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Waits until the metrics at `addr` have this line.
#[track_caller]
pub fn await_metric(addr: SocketAddr, wanted: &str) {
    eventually(wanted, || {
        let mut stream = TcpStream::connect(addr).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(b"GET /metrics HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n").unwrap();
        BufReader::new(stream).lines().map(Result::unwrap).find(|line| line == wanted)
    });
}

/// A program that has ended.
#[derive(Debug)]
pub struct Ended {
    pub status: ExitStatus,
    /// The lines that were not read while it ran.
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// Its output, after checking that it succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "{self:?}");
        self.stdout
    }

    /// Its error, after checking that it failed with exactly one line.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(!self.status.success() && self.stderr.lines().count() == 1, "{self:?}");
        self.stderr
    }
}

/// A program in the background, killed when dropped.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    stderr: Option<JoinHandle<String>>,
}

impl Running {
    pub fn start(args: &[&str]) -> Running {
        Running::spawn(program().args(args))
    }

    pub fn spawn(command: &mut Command) -> Running {
        let command = command.env_remove("RUST_LOG").stdin(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, mut stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        let stderr = thread::spawn(move || {
            let mut text = String::new();
            stderr.read_to_string(&mut text).unwrap();
            text
        });
        Running { child, lines, stderr: Some(stderr) }
    }

    /// The next line of its output, or `None` at the end.
    pub fn line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(PATIENCE);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "the program hangs");
        line.ok()
    }

    /// Skips to the first line that contains `text`.
    pub fn line_with(&mut self, text: &str) -> String {
        let found = std::iter::from_fn(|| self.line()).find(|line| line.contains(text));
        found.unwrap_or_else(|| panic!("no line had {text:?}: {:?}", self.wait()))
    }

    pub fn wait(&mut self) -> Ended {
        let stdout = std::iter::from_fn(|| self.line()).map(|line| line + "\n").collect();
        let stderr = self.stderr.take().map(|reader| reader.join().unwrap()).unwrap_or_default();
        Ended { status: self.child.wait().unwrap(), stdout, stderr }
    }

    /// Sends a signal, such as `TERM`, and waits for the end.
    pub fn signal(&mut self, name: &str) -> Ended {
        self.send_signal(name);
        self.wait()
    }

    pub fn send_signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// `oudler serve` on free ports.
pub struct Server {
    pub process: Running,
    /// What it printed before `ready`.
    pub listeners: Vec<String>,
}

impl Server {
    pub const FREE_PORTS: [&str; 4] =
        ["--ogc-port=0", "--tarot-port=0", "--feed-port=0", "--web-port=0"];

    pub fn start(args: &[&str]) -> Server {
        Server::ready(Running::start(&[&["serve"], &Server::FREE_PORTS[..], args].concat()))
    }

    pub fn ready(mut process: Running) -> Server {
        let mut listeners = Vec::new();
        loop {
            match process.line() {
                Some(line) if line == "ready" => return Server { process, listeners },
                Some(line) => listeners.push(line),
                None => panic!("the server did not start: {:?}", process.wait()),
            }
        }
    }

    /// Where `ogc`, `tarot`, `feed` or `web` listens.
    pub fn addr(&self, service: &str) -> SocketAddr {
        let line = self.listeners.iter().find(|line| line.starts_with(service)).unwrap();
        line.split_once("://").unwrap().1.parse().unwrap()
    }
}
