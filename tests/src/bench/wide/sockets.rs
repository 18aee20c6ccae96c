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

pub fn run(options: &Options) -> anyhow::Result<()> {
    Row::new("wide sockets: an idle connection of 10,000: its arrival, and its own memory")
        .with_each_runtime(idle)
        .print(options)?;
    let mut row = Row::new("wide sockets: a ping, beside idle connections");
    for &runtime in Runtime::ALL {
        for idle in [0, IDLE] {
            row = row.with(&format!("{runtime}, {idle} idle"), move || pings(runtime, idle));
        }
    }
    row.print(options)?;
    let mut row = Row::new("wide sockets: a line to one watcher, and a ping's wait meanwhile");
    for &runtime in Runtime::ALL {
        for watchers in [1000, 100, 10_000] {
            let name = format!("{runtime}, {watchers} watchers");
            row = row.with(&name, move || watched(runtime, watchers));
        }
    }
    row.print(options)
}

fn idle(runtime: Runtime) -> anyhow::Result<Sample> {
    let served = Served::start(oudler(runtime), &[])?;
    // The first visitor pages in code, which the others do not.
    let (_first, mut crowd) = (enter(served.tarot), Vec::new());
    let before = served.process.memory()?;
    let cpu = served.process.cpu(|| {
        crowd.extend((0..IDLE).map(|_| enter(served.tarot)));
        Ok(())
    })?;
    let each = served.process.memory()?.saturating_sub(before) / IDLE as u64;
    Ok(Sample::new(cpu, IDLE as u64).held(each))
}

fn pings(runtime: Runtime, idle: usize) -> anyhow::Result<Sample> {
    let served = Served::start(oudler(runtime), &[])?;
    let _crowd: Vec<_> = (0..idle).map(|_| enter(served.tarot)).collect();
    let (mut client, mut tally) = (enter(served.tarot), Tally::default());
    let cpu = served.reading_cpu(|| (0..PINGS).try_for_each(|_| ping(&mut client, &mut tally)))?;
    Ok(tally.sample(cpu, PINGS))
}

fn watched(runtime: Runtime, watchers: usize) -> anyhow::Result<Sample> {
    let mut oudler = oudler(runtime);
    oudler.env("OUDLER_TAROT_MAX_WATCHERS", watchers.to_string());
    let served = Served::start(oudler, &[])?;
    let at_table = |way: &str| {
        let mut client = enter(served.tarot);
        client.send_line(&format!("SAY_game {way} show"));
        client.line_starting("INFO_live");
        client
    };
    let mut host = at_table("create tarot 4");
    let mut crowd: Vec<_> = (0..watchers).map(|_| at_table("watch")).collect();
    let (mut other, mut tally) = (enter(served.tarot), Tally::default());
    let done = AtomicBool::new(false);
    let cpu = served.reading_cpu(|| {
        thread::scope(|scope| {
            let pinger = scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    ping(&mut other, &mut tally)?;
                    thread::sleep(BETWEEN_PINGS);
                }
                Ok(())
            });
            let chats = (0..CHATS).try_for_each(|number| {
                host.send_line(&format!("SAY_chat {number}"));
                // Starting with the last, the load sleeps while the server writes.
                crowd.iter_mut().rev().try_for_each(|watcher| {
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

fn enter(server: SocketAddr) -> TcpClient {
    let mut client = TcpClient::connect(server);
    client.send_line("SAY_nick guest");
    client.line_starting("ASK_game");
    client
}

fn ping(client: &mut TcpClient, tally: &mut Tally) -> anyhow::Result<()> {
    let asked = Instant::now();
    client.send_line("ASK_ping");
    let answer = client.line();
    tally.answered(asked, answer.len() + 1);
    ensure!(answer == "INFO_pong", "a ping drew {answer}");
    Ok(())
}
