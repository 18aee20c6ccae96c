//! A client that asks each service in turn, and times the answers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};

use crate::Served;
use crate::{PATIENCE, TcpClient, UdpClient};

const PAUSE: Duration = Duration::from_millis(2);
const RESEND: Duration = Duration::from_millis(25);

/// Runs `load` while the honest client asks, and returns its waits in order of length.
pub fn while_timing(
    served: &Served,
    load: impl FnOnce() -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Duration>> {
    let mut honest = Honest {
        tarot: TcpClient::connect(served.tarot),
        web: TcpClient::connect(served.web),
        ogc: UdpClient::connect(served.ogc),
    };
    (0..3).for_each(|turn| honest.ask(turn));
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let asking = scope.spawn(|| {
            let turns = (0..).take_while(|_| !done.load(Ordering::Relaxed));
            let timed = turns.map(|turn| {
                thread::sleep(PAUSE);
                let start = Instant::now();
                honest.ask(turn);
                start.elapsed()
            });
            timed.collect::<Vec<_>>()
        });
        let loaded = load();
        done.store(true, Ordering::Relaxed);
        let mut waits = asking.join().map_err(|_| anyhow!("the honest client got no answer"))?;
        waits.sort();
        loaded.context("the load failed").map(|()| waits)
    })
}

struct Honest {
    tarot: TcpClient,
    web: TcpClient,
    ogc: UdpClient,
}

impl Honest {
    fn ask(&mut self, turn: usize) {
        match turn % 3 {
            0 => {
                self.tarot.send_line("ASK_ping");
                self.tarot.line_starting("INFO_pong");
            }
            1 => {
                self.web.send("HEAD / HTTP/1.1\r\nHost: honest\r\n\r\n");
                assert!(self.web.line().starts_with("HTTP/1.1 200"));
                self.web.line_starting("\r");
            }
            _ => self.change_a_game(turn),
        }
    }

    /// A flood can overflow the server's socket, so it asks again as any UDP client must.
    fn change_a_game(&self, turn: usize) {
        let (socket, start) = (self.ogc.socket(), Instant::now());
        socket.set_read_timeout(Some(RESEND)).unwrap();
        let (wanted, mut answer) = (format!("\tturn {turn}\t"), [0; 1200]);
        loop {
            assert!(start.elapsed() < PATIENCE, "the registry does not answer");
            self.ogc.send(format!("GAME:Honest\t1\tturn {turn}\tTCP4\t1\t2\topen"));
            if turn < 3 {
                self.ogc.send("LISTGAMES:Honest");
            }
            while let Ok(len) = socket.recv(&mut answer) {
                if String::from_utf8_lossy(&answer[..len]).contains(&wanted) {
                    return;
                }
            }
        }
    }
}
