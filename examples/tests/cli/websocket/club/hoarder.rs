//! One address that holds all the connections that it can get, and floods both HTTP ports.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{PATIENCE, connect};
use crate::harness::Server;

const HOARDER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 3);
/// The connections that it tries on each port in a round.
const BATCH: usize = 32;
const REST: Duration = Duration::from_millis(20);

/// Each port, what lets a connection in, and what it then asks again and again.
const PORTS: [(&str, &[u8], &[u8]); 4] = [
    ("tarot", b"SAY_nick hoarder\n", b""),
    ("feed", b"\x05\0\0\x01\0\0\0", b""),
    (
        "web",
        b"",
        b"GET /tarot HTTP/1.1\r\nHost: a\r\n\r\nGET /games.json HTTP/1.1\r\nHost: a\r\n\r\n",
    ),
    ("metrics", b"", b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n"),
];

pub struct Hoarder {
    /// Dropping it stops the thread.
    running: Sender<()>,
    thread: JoinHandle<String>,
}

struct Hoard {
    name: &'static str,
    addr: SocketAddr,
    opening: &'static [u8],
    refrain: &'static [u8],
    held: Vec<TcpStream>,
    lost: usize,
}

impl Hoarder {
    /// Returns once every port turns it away.
    pub fn start(server: &Server) -> Hoarder {
        let mut hoards = PORTS.map(|(name, opening, refrain)| Hoard {
            name,
            addr: server.addr(name),
            opening,
            refrain,
            held: Vec::new(),
            lost: 0,
        });
        let start = Instant::now();
        while hoards.iter().any(|hoard| hoard.lost < BATCH) {
            assert!(start.elapsed() < PATIENCE, "the hoarder is never refused");
            hoards.iter_mut().for_each(Hoard::grow);
            hoards.iter_mut().for_each(Hoard::tend);
        }
        let (running, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(REST) == Err(RecvTimeoutError::Timeout) {
                hoards.iter_mut().for_each(Hoard::grow);
                hoards.iter_mut().for_each(Hoard::flood);
                hoards.iter_mut().for_each(Hoard::tend);
            }
            hoards.each_ref().map(Hoard::report).join("\n")
        });
        Hoarder { running, thread }
    }

    /// Says what it got.
    pub fn stop(self) -> String {
        drop(self.running);
        self.thread.join().unwrap()
    }
}

impl Hoard {
    fn grow(&mut self) {
        for mut stream in (0..BATCH).filter_map(|_| connect(HOARDER, self.addr).ok()) {
            stream.set_nonblocking(true).unwrap();
            // A connection that cannot be written to is found out when it is read.
            let _ = stream.write(self.opening);
            self.held.push(stream);
        }
    }

    fn flood(&mut self) {
        if !self.refrain.is_empty() {
            self.held.iter_mut().for_each(|stream| drop(stream.write(self.refrain)));
        }
    }

    /// Reads what has come, so as not to be dropped as slow, and forgets what has been closed.
    fn tend(&mut self) {
        let (before, mut buffer) = (self.held.len(), vec![0; 64 << 10]);
        self.held.retain_mut(|stream| match stream.read(&mut buffer) {
            Ok(count) => count > 0,
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        });
        self.lost += before - self.held.len();
    }

    fn report(&self) -> String {
        let Hoard { name, held, lost, .. } = self;
        format!("on {name}, the hoarder held {} connections and lost {lost}", held.len())
    }
}
