//! The worst that clients can do, while one honest client is timed.

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::ensure;
use rlimit::Resource;

use super::crowd::{Crowd, Habit, connect};
use super::honest::while_timing;
use crate::Served;
use crate::TcpClient;

const PHASE: Duration = Duration::from_secs(3);
const SLOWEST_P99: Duration = Duration::from_millis(20);

pub fn run(program: &Path, rounds: usize) -> anyhow::Result<()> {
    let served = super::serve(program, &[])?;
    let (mut worst, mut residents) = (Duration::ZERO, Vec::new());
    for round in 1..=rounds.max(2) {
        println!("round {round}");
        let mut phase = |name: &str, load: &dyn Fn() -> anyhow::Result<()>| {
            let waits = while_timing(&served, load)?;
            let [p50, p99, most] = [50, 99, 100].map(|rank| waits[(waits.len() - 1) * rank / 100]);
            println!("  {name:<24} p50 {p50:>9.2?}  p99 {p99:>9.2?}  most {most:>9.2?}");
            worst = worst.max(p99);
            anyhow::Ok(())
        };
        phase("10,000 connections", &|| ten_thousand(&served))?;
        phase("no descriptors", &|| no_descriptors(&served))?;
        for habit in Habit::ALL {
            let size = if habit == Habit::Floods { 150 } else { 1500 };
            phase(&format!("{habit:?}"), &|| misbehave(Crowd::new(&served, habit, size)?))?;
        }
        // More than the address's share of every port.
        let hoard = || Crowd::new(&served, Habit::NeverReads, 6000).map(Crowd::behind_one_address);
        phase("one address hoards", &|| misbehave(hoard()?))?;
        sleep(Duration::from_secs(1));
        residents.push(served.process.memory()? >> 10);
        println!(
            "  after: {} KiB, {} descriptors",
            residents[round - 1],
            served.process.descriptors()?
        );
    }
    println!("worst p99 {worst:.2?}; {} lines of log", served.stop()?.lines().count());
    ensure!(worst <= SLOWEST_P99, "an honest client waited {worst:?} at the 99th percentile");
    let [.., earlier, last] = residents[..] else { unreachable!("there were two rounds") };
    ensure!(super::is_flat(earlier, last), "memory is still growing: {residents:?} KiB");
    Ok(())
}

fn enter_lobby(served: &Served, count: usize) -> anyhow::Result<Vec<TcpStream>> {
    let enter = |number| {
        let mut stream = connect(number, served.tarot)?;
        stream.write_all(b"SAY_nick guest\nASK_ping\n")?;
        stream.set_nonblocking(false)?;
        Ok(stream)
    };
    (0..count).map(enter).collect()
}

/// Waits until each has been served, and keeps them open.
fn served_in_turn(streams: Vec<TcpStream>) -> Vec<TcpClient> {
    let mut clients: Vec<_> = streams.into_iter().map(TcpClient::from).collect();
    clients.iter_mut().for_each(|client| drop(client.line_starting("INFO_pong")));
    clients
}

fn ten_thousand(served: &Served) -> anyhow::Result<()> {
    let before = served.process.memory()? >> 10;
    let _guests = served_in_turn(enter_lobby(served, 10_000)?);
    sleep(PHASE);
    let added = (served.process.memory()? >> 10).saturating_sub(before);
    println!("  {} bytes more for each of 10,000 idle connections", added * 1024 / 10_000);
    Ok(())
}

fn no_descriptors(served: &Served) -> anyhow::Result<()> {
    const LIMIT: usize = 256;
    served.process.limit(Resource::NOFILE, LIMIT as u64)?;
    let mut guests = enter_lobby(served, 2 * LIMIT)?;
    sleep(PHASE);
    ensure!(served.process.descriptors()? >= LIMIT, "the descriptors did not run out");
    // Those who came last have been waiting, and get in when the rest leave.
    let last = guests.split_off(guests.len() - 100);
    drop(guests);
    served_in_turn(last);
    served.process.limit(Resource::NOFILE, u64::MAX)
}

fn misbehave(mut crowd: Crowd) -> anyhow::Result<()> {
    let start = Instant::now();
    while start.elapsed() < PHASE {
        crowd.misbehave()?;
        sleep(Duration::from_millis(1));
    }
    Ok(())
}
