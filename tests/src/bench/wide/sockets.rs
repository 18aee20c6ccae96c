//! What many connections cost the real server, and the one client who is busy beside them.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use oudler_runtimes::Runtime;

use crate::bench::{Options, Row, Sample, Tally, oudler};
use crate::{Served, TcpClient};

const IDLE: usize = 10_000;
const PINGS: u64 = 10_000;
/// As many as a seat may say at once.
const CHATS: u64 = 8;
const BETWEEN_PINGS: Duration = Duration::from_micros(200);
const ARRIVING_TOGETHER: usize = 200;

const ENTER: (&str, &str) = ("SAY_nick guest\n", "ASK_game");
const CREATE: (&str, &str) = ("SAY_nick host\nSAY_game create tarot 4 show\n", "INFO_live");
const WATCH: (&str, &str) = ("SAY_nick guest\nSAY_game watch show\n", "INFO_live");

pub fn run(options: &Options) {
    Row::new("wide sockets: an idle connection of 10,000: its arrival, and its own memory")
        .with_each_runtime(idle)
        .print(options);
    let mut row = Row::new("wide sockets: a ping, beside idle connections");
    for &runtime in Runtime::ALL {
        for idle in [0, IDLE] {
            row = row.with(&format!("{runtime}, {idle} idle"), move || pings(runtime, idle));
        }
    }
    row.print(options);
    let mut row = Row::new("wide sockets: a line to one watcher, and a ping's wait meanwhile");
    for &runtime in Runtime::ALL {
        for watchers in [1000, 100, 10_000] {
            let name = format!("{runtime}, {watchers} watchers");
            row = row.with(&name, move || watched(runtime, watchers));
        }
    }
    row.print(options);
}

fn idle(runtime: Runtime) -> anyhow::Result<Sample> {
    let served = Served::start(oudler(runtime), &[])?;
    // The first visitor pages in code, which the others do not.
    let (_first, mut others) = (crowd(served.tarot, 1, ENTER), Vec::new());
    let before = served.process.memory()?;
    let cpu = served.process.cpu(|| {
        others = crowd(served.tarot, IDLE, ENTER);
        Ok(())
    })?;
    let each = served.process.memory()?.saturating_sub(before) / IDLE as u64;
    Ok(Sample::new(cpu, IDLE as u64).held(each))
}

fn pings(runtime: Runtime, idle: usize) -> anyhow::Result<Sample> {
    let served = Served::start(oudler(runtime), &[])?;
    let (client, mut tally) = (&mut crowd(served.tarot, 1 + idle, ENTER)[0], Tally::default());
    let cpu = served.reading_cpu(|| (0..PINGS).try_for_each(|_| ping(client, &mut tally)))?;
    Ok(tally.sample(cpu, PINGS))
}

fn watched(runtime: Runtime, watchers: usize) -> anyhow::Result<Sample> {
    let mut oudler = oudler(runtime);
    oudler.env("OUDLER_TAROT_MAX_WATCHERS", watchers.to_string());
    let served = Served::start(oudler, &[])?;
    let host = &mut crowd(served.tarot, 1, CREATE)[0];
    let mut audience = crowd(served.tarot, watchers, WATCH);
    let (other, mut tally) = (&mut crowd(served.tarot, 1, ENTER)[0], Tally::default());
    let done = AtomicBool::new(false);
    let cpu = served.reading_cpu(|| {
        thread::scope(|scope| {
            let pinger = scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    ping(other, &mut tally)?;
                    thread::sleep(BETWEEN_PINGS);
                }
                Ok(())
            });
            let chats = (0..CHATS).try_for_each(|number| {
                host.send_line(&format!("SAY_chat {number}"));
                // Starting with the last, the load sleeps while the server writes.
                audience.iter_mut().rev().try_for_each(|watcher| {
                    let line = watcher.line_starting("INFO_chat");
                    ensure!(line.ends_with(&format!(" {number}")), "a watcher heard {line}");
                    Ok(())
                })
            });
            done.store(true, Ordering::Relaxed);
            pinger.join().expect("the pinger does not panic").and(chats)
        })
    })?;
    Ok(Sample::new(cpu, CHATS * watchers as u64).waited(tally.into_waits()))
}

/// Clients that have each said `lines`, and read up to the line that starts with `answer`.
fn crowd(server: SocketAddr, size: usize, (lines, answer): (&str, &str)) -> Vec<TcpClient> {
    let mut crowd = Vec::new();
    while crowd.len() < size {
        let arrived = crowd.len();
        crowd.resize_with(size.min(arrived + ARRIVING_TOGETHER), || TcpClient::connect(server));
        crowd[arrived..].iter_mut().for_each(|client| client.send(lines));
        crowd[arrived..].iter_mut().for_each(|client| drop(client.line_starting(answer)));
    }
    crowd
}

fn ping(client: &mut TcpClient, tally: &mut Tally) -> anyhow::Result<()> {
    let asked = Instant::now();
    client.send_line("ASK_ping");
    let answer = client.line();
    tally.answered(asked, answer.len() + 1);
    ensure!(answer == "INFO_pong", "a ping drew {answer}");
    Ok(())
}
