//! A card played, with many tables busy.
//!
//! Every table plays the same set deals, move for move. The script of their bytes comes from a run
//! in memory: the load checks each byte against it, and the bare loop has only to write it out.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpListener;
use std::thread;

use anyhow::ensure;
use mio::{Events, Interest, Poll, Token};
use oudler_runtimes::proto::engine::{Engine, Seed, Service, Time};
use oudler_runtimes::proto::sim::Recorder;
use oudler_runtimes::proto::tarot::rules::{Layout, Players};
use oudler_runtimes::proto::tarot::{FRAMING, Server, ServerConfig};
use oudler_runtimes::{Node, Runtime};

use super::{entry, seat_four};
use crate::bench::{Options, Row, Sample, server_cpu};
use crate::{LOOPBACK, PlainPlayer, Spawned, TcpClient};

/// One answer, and what each seat is then sent.
struct Step {
    mover: usize,
    answer: String,
    told: [Vec<u8>; 4],
}

struct Script {
    /// What follows the first `INFO_deal`.
    opening: [Vec<u8>; 4],
    /// A whole deal, and the dealing of the next.
    steps: Vec<Step>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let script = &Script::record();
    for tables in [500, 2000] {
        Row::new(format!("tarot: a card played, with {tables} tables busy"))
            .with("bare epoll", || bare(script, tables))
            .with_each_runtime(|runtime| served(runtime, script, tables))
            .print(options)?;
    }
    Ok(())
}

fn machine() -> Server {
    let mut random = Seed::from_number(1).random();
    let deals = [(); 2].map(|()| Layout::shuffled(Players::Four, &mut random)).into();
    Server::new(ServerConfig { deals, ..Default::default() }, Seed::from_number(2))
}

impl Script {
    fn record() -> Script {
        let (mut engine, mut wire, now) = (Engine::new(machine()), Recorder::default(), Time::ZERO);
        let conns = [0, 1, 2, 3].map(|seat| {
            let conn = engine.accept(now, Service::MAIN, LOOPBACK, FRAMING).expect("it has room");
            engine.receive(now, conn, entry(seat, "den").as_bytes());
            conn
        });
        let (mut players, mut answers) = (<[PlainPlayer; 4]>::default(), [const { None }; 4]);
        let mut listen = |engine: &mut Engine<Server>, answers: &mut [Option<String>; 4]| {
            wire.settle(now, engine, drop);
            [0, 1, 2, 3].map(|seat| {
                let text = String::from_utf8_lossy(&wire.take(conns[seat])).into_owned();
                let answer = text.lines().filter_map(|line| players[seat].hear(line)).last();
                answers[seat] = answer.or(answers[seat].take());
                text
            })
        };
        let opening = listen(&mut engine, &mut answers)
            .map(|text| text.split_once("INFO_deal 1 4\n").expect("a deal has started").1.into());
        let mut steps: Vec<Step> = Vec::new();
        while steps.iter().filter(|step| step.answer.starts_with("SAY_play_again")).count() < 4 {
            let asked = (0..4).find_map(|seat| Some((seat, answers[seat].take()?)));
            let (mover, answer) = asked.expect("someone is asked");
            engine.receive(now, conns[mover], answer.as_bytes());
            steps.push(Step {
                mover,
                answer,
                told: listen(&mut engine, &mut answers).map(Into::into),
            });
        }
        Script { opening, steps }
    }

    /// Plays it at every table at once. The bids, the discard and the deal's end count as cost.
    fn play(&self, tables: &mut [[TcpClient; 4]]) -> anyhow::Result<Sample> {
        let cpu = server_cpu(|| {
            self.steps.iter().try_for_each(|step| {
                tables.iter_mut().for_each(|table| table[step.mover].send(&step.answer));
                tables.iter_mut().try_for_each(|table| expect(table, &step.told))
            })
        })?;
        let cards = self.steps.iter().filter(|step| step.answer.starts_with("SAY_card")).count();
        Ok(Sample::new(cpu, (cards * tables.len()) as u64))
    }
}

fn expect(table: &mut [TcpClient; 4], told: &[Vec<u8>; 4]) -> anyhow::Result<()> {
    for (client, due) in table.iter_mut().zip(told) {
        let heard = client.bytes(due.len());
        ensure!(heard == *due, "heard {:?}", String::from_utf8_lossy(&heard));
    }
    Ok(())
}

fn served(runtime: Runtime, script: &Script, tables: usize) -> anyhow::Result<Sample> {
    let mut node = Node::new(Engine::new(machine()));
    let addr = node.listen(LOOPBACK, Service::MAIN, FRAMING)?;
    let _server = Spawned::filtered(runtime, node, |_, _| None);
    let mut tables: Vec<_> = (0..tables).map(|n| seat_four(addr, &format!("t{n}"))).collect();
    tables.iter_mut().try_for_each(|table| expect(table, &script.opening))?;
    script.play(&mut tables)
}

fn bare(script: &Script, tables: usize) -> anyhow::Result<Sample> {
    let listener = TcpListener::bind(LOOPBACK)?;
    let (addr, poll) = (listener.local_addr()?, Poll::new()?);
    let (mut clients, mut streams) = (Vec::new(), Vec::new());
    for _ in 0..tables {
        clients.push([(); 4].map(|()| TcpClient::connect(addr)));
        for stream in listener.incoming().take(4) {
            let stream = stream?;
            stream.set_nodelay(true)?;
            stream.set_nonblocking(true)?;
            let mut stream = mio::net::TcpStream::from_std(stream);
            poll.registry().register(&mut stream, Token(streams.len()), Interest::READABLE)?;
            streams.push(stream);
        }
    }
    thread::scope(|scope| {
        let server = scope.spawn(|| recite(poll, &mut streams, &script.steps));
        let sample = script.play(&mut clients);
        drop(clients);
        server.join().expect("the bare loop does not panic")?;
        sample
    })
}

/// One read for each answer and one write for each seat, until a client hangs up.
fn recite(
    mut poll: Poll,
    streams: &mut [mio::net::TcpStream],
    steps: &[Step],
) -> anyhow::Result<()> {
    let (mut events, mut buffer) = (Events::with_capacity(1024), [0; 1024]);
    let mut progress = vec![0; streams.len() / 4];
    loop {
        poll.poll(&mut events, None)?;
        for Token(index) in events.iter().map(mio::event::Event::token) {
            let mut unread = match streams[index].read(&mut buffer) {
                Ok(0) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                read => read?,
            };
            let table = index / 4;
            while unread > 0 {
                let step = &steps[progress[table]];
                (progress[table], unread) =
                    (progress[table] + 1, unread.saturating_sub(step.answer.len()));
                for (stream, told) in streams[4 * table..].iter_mut().zip(&step.told) {
                    stream.write_all(told)?;
                }
            }
        }
    }
}
