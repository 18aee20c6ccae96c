//! The registry's list through the real program: as JSON, and on the command line.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::ogc::Game;

use super::at_three_sizes;
use crate::Served;
use crate::bench::ogc::clients::Client;
use crate::bench::ogc::game;
use crate::bench::{Options, Sample, oudler};

type Shape = fn(usize) -> anyhow::Result<Sample>;

const LISTS: usize = 5;
const CROWD: usize = 64;
const FETCHES: usize = 2000;

pub fn run(options: &Options) {
    let shapes: [(&str, Shape); 7] = [
        ("web JSON: a game, of the whole list", |games| json(games, "", games)),
        ("web JSON: a game, of the list by name", |games| json(games, "sort=name", games)),
        ("web JSON: a game searched, for 1%", |games| json(games, "search=ete", games / 100)),
        ("web JSON crowd: a page, as 64 ask at once; a heartbeat waits", crowd),
        ("web page: a static file", page),
        ("web command: a game in `oudler ogc list`, its own CPU", |games| list(games, &[], "\n")),
        ("web command: the same with --json", |games| list(games, &["--json"], "\"id\":")),
    ];
    shapes.iter().for_each(|(name, it)| at_three_sizes(options, name, (4000, "games"), it));
}

fn json(games: usize, query: &str, wanted: usize) -> anyhow::Result<Sample> {
    let (served, _) = serve(games)?;
    let (mut visitor, mut waits) = (Visitor::new(&served)?, Vec::new());
    let mut whole_list = || {
        let (mut after, mut found) = ("0".to_owned(), 0);
        while after != "null" {
            let asked = Instant::now();
            visitor.ask(&format!("/games.json?after={after}&game=BomberClone&{query}"))?;
            let page = visitor.answer()?;
            waits.push(asked.elapsed());
            found += page.matches("\"id\":").count();
            after = page.rsplit(':').next().context("no next")?.trim_end_matches('}').into();
        }
        ensure!(found == wanted, "{found} games came");
        Ok(())
    };
    let cpu = served.process.cpu(|| (0..LISTS).try_for_each(|_| whole_list()))?;
    Ok(Sample::new(cpu, (LISTS * games) as u64).waited(waits).sent(visitor.bytes))
}

fn crowd(games: usize) -> anyhow::Result<Sample> {
    let (served, host) = serve(games)?;
    let mut visitors: Vec<_> =
        (0..CROWD).map(|_| Visitor::new(&served)).collect::<Result<_, _>>()?;
    let mut waits = Vec::new();
    let mut rush = || {
        visitors.iter_mut().try_for_each(|it| it.ask("/games.json?after=0"))?;
        let asked = Instant::now();
        host.announce(served.ogc, 0, &listed(0))?;
        waits.push(asked.elapsed());
        visitors.iter_mut().try_for_each(|it| it.answer().map(drop))
    };
    let cpu = served.process.cpu(|| (0..LISTS).try_for_each(|_| rush()))?;
    let bytes = visitors.iter().map(|it| it.bytes).sum();
    Ok(Sample::new(cpu, (LISTS * CROWD) as u64).waited(waits).sent(bytes))
}

fn page(games: usize) -> anyhow::Result<Sample> {
    let (served, _) = serve(games)?;
    let (mut visitor, mut waits) = (Visitor::new(&served)?, Vec::new());
    let paths = ["/", "/home/main.js", "/common/base.css", "/tarot/deck.svg"];
    let cpu = served.process.cpu(|| {
        paths.iter().cycle().take(FETCHES).try_for_each(|path| {
            let asked = Instant::now();
            visitor.ask(path)?;
            visitor.answer().map(|_| waits.push(asked.elapsed()))
        })
    })?;
    Ok(Sample::new(cpu, FETCHES as u64).waited(waits).sent(visitor.bytes))
}

/// The program prints `mark` once for each game, and perhaps for a heading.
fn list(games: usize, flags: &[&str], mark: &str) -> anyhow::Result<Sample> {
    let (served, _) = serve(games)?;
    let mut command = oudler(Runtime::Mio);
    command.args(["ogc", "list", "BomberClone", "--server", &served.ogc.to_string()]).args(flags);
    let (mut cpu, mut waits, mut bytes) = (Duration::ZERO, Vec::new(), 0);
    for _ in 0..LISTS {
        let (started, mut child) = (Instant::now(), command.stdout(Stdio::piped()).spawn()?);
        let printed = io::read_to_string(child.stdout.take().context("no pipe")?)?;
        waits.push(started.elapsed());
        // Its time can be read until it is waited for.
        let stats = fs::read_to_string(format!("/proc/{}/schedstat", child.id()))?;
        cpu += Duration::from_nanos(stats.split(' ').next().unwrap_or_default().parse()?);
        ensure!(child.wait()?.success());
        ensure!((games..=games + 1).contains(&printed.matches(mark).count()));
        bytes += printed.len() as u64;
    }
    Ok(Sample::new(cpu, (LISTS * games) as u64).waited(waits).sent(bytes))
}

/// A server that has listed and saved so many games, and their host.
fn serve(games: usize) -> anyhow::Result<(Served, Client)> {
    let (served, mut host) = (Served::start(oudler(Runtime::Mio), &[])?, Client::new(0)?);
    host.prove(served.ogc)?;
    let numbers: Vec<_> = (0..games as u32).collect();
    served.cpu(|| {
        numbers.chunks(64).try_for_each(|numbers| {
            let send = |&it: &u32| host.send(served.ogc, host.announcement(it, &listed(it)));
            numbers.iter().try_for_each(send)?;
            numbers.iter().try_for_each(|_| host.acknowledgement().map(drop))
        })
    })?;
    Ok((served, host))
}

fn listed(number: u32) -> Game {
    let mut game = game(number, (number % 16) as u16).with_tag("map", "dust");
    game.name.extend(if number.is_multiple_of(100) { " Été".as_bytes() } else { &[] });
    game
}

struct Visitor {
    stream: BufReader<TcpStream>,
    bytes: u64,
}

impl Visitor {
    fn new(served: &Served) -> anyhow::Result<Visitor> {
        let stream = TcpStream::connect(served.web)?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        Ok(Visitor { stream: BufReader::new(stream), bytes: 0 })
    }

    fn ask(&mut self, path: &str) -> anyhow::Result<()> {
        let request = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n");
        Ok(self.stream.get_mut().write_all(request.as_bytes())?)
    }

    fn answer(&mut self) -> anyhow::Result<String> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.stream.read_line(&mut head)? > 0, "the server hung up");
        }
        ensure!(head.starts_with("HTTP/1.1 200"), "{head}");
        let len = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
        let mut body = vec![0; len.context("no length")?.parse()?];
        self.stream.read_exact(&mut body)?;
        self.bytes += (head.len() + body.len()) as u64;
        Ok(String::from_utf8(body)?)
    }
}
