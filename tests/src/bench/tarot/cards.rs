//! A card played, with many tables busy.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::thread;
use std::time::Instant;

use anyhow::ensure;
use oudler_runtimes::Runtime;
use tempfile::NamedTempFile;

use super::script::{self, Script, Step};
use super::seat_fours;
use crate::bench::{Options, Rig, Row, Sample, Tally, Target, oudler, server_cpu, waiting};
use crate::{LOOPBACK, Served, TcpClient};

const TABLES: usize = 2000;

pub fn run(options: &Options) {
    let rows = [
        ("tarot", "a card, at 2,000 tables", "which save their results"),
        ("casual", "a card, at 2,000 saved tables", "which save every move"),
    ];
    for (kind, work, saving) in rows {
        let script = &Script::record(kind);
        Row::new(format!("tarot card: with 2,000 `{kind}` tables busy, {saving}"))
            .with_bare_loops(|runtime| bare(runtime, script))
            .with_each_runtime(|runtime| served(runtime, script))
            .aiming(Target::new(work, 1.2, &["bare mio"]))
            .print(options);
    }
}

/// Seats the tables with no socket, and gives what plays their deal and counts its cards.
pub fn in_memory() -> Box<dyn FnOnce() -> anyhow::Result<u64>> {
    let (script, mut rig) = (Script::record("tarot"), Rig::new(script::engine()));
    let seat = |number| script::seat_four(&mut rig.engine, script.kind, &format!("t{number}"));
    let tables: Vec<_> = (0..TABLES).map(seat).collect();
    rig.turn(|_, _| {});
    Box::new(move || {
        for Step { mover, answer, told } in &script.steps {
            rig.wire.clear();
            rig.each(&tables, |engine, now, table| {
                engine.receive(now, table[*mover], answer.as_bytes());
            });
            let heard = tables.iter().map(|table| table.map(|conn| rig.wire.written(conn)));
            ensure!(heard.into_iter().all(|heard| heard == *told), "a table was told otherwise");
        }
        Ok(script.cards(TABLES))
    })
}

fn served(runtime: Runtime, script: &Script) -> anyhow::Result<Sample> {
    let mut deals = NamedTempFile::new()?;
    script::deals().iter().try_for_each(|deal| writeln!(deals, "{deal}"))?;
    let served = Served::start(oudler(runtime), &["--deals", &deals.path().to_string_lossy()])?;
    let ids: Vec<_> = (0..TABLES).map(|number| format!("t{number}")).collect();
    let mut tables = seat_fours(served.tarot, script.kind, &ids);
    tables.iter_mut().try_for_each(|table| expect(table, &script.opening).map(drop))?;
    let mut tally = Tally::default();
    let cpu = served.cpu(|| play(script, &mut tables, &mut tally))?;
    Ok(tally.sample(cpu, script.cards(TABLES)).held(served.process.memory()?))
}

fn bare(runtime: Runtime, script: &Script) -> anyhow::Result<Sample> {
    let listener = TcpListener::bind(LOOPBACK)?;
    let (addr, mut tables, mut streams) = (listener.local_addr()?, Vec::new(), Vec::new());
    for _ in 0..TABLES {
        tables.push([(); 4].map(|()| TcpClient::connect(addr)));
        for stream in listener.incoming().take(4) {
            let stream = stream?;
            stream.set_nodelay(true)?;
            stream.set_nonblocking(true)?;
            streams.push(stream);
        }
    }
    thread::scope(|scope| {
        let server = scope.spawn(|| recite(runtime, &streams, &script.steps));
        thread::sleep(waiting::TO_START);
        let mut tally = Tally::default();
        let cpu = server_cpu(|| play(script, &mut tables, &mut tally));
        drop(tables);
        server.join().expect("the bare loop does not panic")?;
        Ok(tally.sample(cpu?, script.cards(TABLES)))
    })
}

/// One read for each answer and one write for each seat, until a client hangs up.
fn recite(runtime: Runtime, streams: &[TcpStream], steps: &[Step]) -> anyhow::Result<()> {
    let (mut buffer, mut progress) = ([0; 1024], vec![0; TABLES]);
    let sockets: Vec<_> = streams.iter().map(AsFd::as_fd).collect();
    waiting::each_readable(runtime, &sockets, |index| {
        let mut unread = match (&streams[index]).read(&mut buffer) {
            Ok(0) => return Ok(false),
            Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
            read => read?,
        };
        let table = index / 4;
        while unread > 0 {
            let step = &steps[progress[table]];
            progress[table] += 1;
            unread = unread.saturating_sub(step.answer.len());
            for (mut stream, told) in streams[4 * table..].iter().zip(&step.told) {
                stream.write_all(told)?;
            }
        }
        Ok(true)
    })
}

/// Plays each step at every table at once, so a card waits behind up to 2,000 others.
fn play(script: &Script, tables: &mut [[TcpClient; 4]], tally: &mut Tally) -> anyhow::Result<()> {
    for step in &script.steps {
        let send = |table: &mut [TcpClient; 4]| {
            let sent = Instant::now();
            table[step.mover].send(&step.answer);
            sent
        };
        let sent: Vec<_> = tables.iter_mut().map(send).collect();
        for (table, sent) in tables.iter_mut().zip(sent) {
            tally.answered(sent, expect(table, &step.told)?);
        }
    }
    Ok(())
}

/// Returns the bytes.
fn expect(table: &mut [TcpClient; 4], told: &[Vec<u8>; 4]) -> anyhow::Result<usize> {
    for (client, due) in table.iter_mut().zip(told) {
        let heard = client.bytes(due.len());
        ensure!(heard == *due, "heard {:?}", String::from_utf8_lossy(&heard));
    }
    Ok(told.iter().map(Vec::len).sum())
}
