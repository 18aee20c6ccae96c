//! How long a person waits for a card to be confirmed, while bots think at many other tables.

use std::io::{ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use oudler_runtimes::Runtime;

use super::seat_fours;
use crate::bench::{Options, Row, Sample, oudler};
use crate::{PlainPlayer, Served};

const SOLO_TABLES: usize = 200;
const CARDS: usize = 400;
/// Between two cards, so that each finds the server at some other point of its work.
const PAUSE: Duration = Duration::from_millis(2);

pub fn run(options: &Options) {
    // The run with no bots shows how much of a wait is the machine's own noise.
    Row::new("tarot thinking: a person's card, while 200 solo tables think; CPU is the bots' too")
        .with("mio, with no bots", || measure(Runtime::Mio, 0))
        .with_each_runtime(|runtime| measure(runtime, SOLO_TABLES))
        .print(options);
}

fn measure(runtime: Runtime, tables: usize) -> anyhow::Result<Sample> {
    let served = Served::start(oudler(runtime), &[])?;
    let (solo, done) = (open_solo_tables(served.tarot, tables)?, AtomicBool::new(false));
    let mut waits = Vec::new();
    let cpu = served.process.cpu(|| {
        thread::scope(|scope| {
            let load = scope.spawn(|| answer_at_once(solo, &done));
            let timed = time_cards(served.tarot, &mut waits);
            done.store(true, Ordering::Relaxed);
            load.join().expect("the load does not panic").and(timed)
        })
    })?;
    Ok(Sample::new(cpu, CARDS as u64).waited(waits).held(served.process.memory()?))
}

fn time_cards(server: SocketAddr, waits: &mut Vec<Duration>) -> anyhow::Result<()> {
    let table = &mut seat_fours(server, "tarot", &["people".into()])[0];
    let mut players = <[PlainPlayer; 4]>::default();
    for seat in (0..4).cycle() {
        let (client, player) = (&mut table[seat], &mut players[seat]);
        // The pong marks the end of what this seat has been told so far.
        client.send_line("ASK_ping");
        let lines = std::iter::repeat_with(|| client.line()).take_while(|it| it != "INFO_pong");
        let Some(answer) = lines.filter_map(|line| player.hear(&line)).last() else { continue };
        thread::sleep(PAUSE);
        let start = Instant::now();
        client.send(&answer);
        if let Some(card) = answer.trim_end().strip_prefix("SAY_card") {
            ensure!(client.line() == format!("INFO_card_is_valid{card}"), "a card was refused");
            waits.push(start.elapsed());
        }
        if waits.len() == CARDS {
            break;
        }
    }
    Ok(())
}

fn open_solo_tables(server: SocketAddr, count: usize) -> anyhow::Result<Vec<TcpStream>> {
    let open = |n| {
        let mut stream = std::net::TcpStream::connect(server)?;
        stream.write_all(
            format!("SAY_nick Ann\nSAY_game create solo 4 s{n} level=hard\n").as_bytes(),
        )?;
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        Ok(TcpStream::from_std(stream))
    };
    (0..count).map(open).collect()
}

/// Keeps every table waiting for its bots, and never for its person.
fn answer_at_once(mut streams: Vec<TcpStream>, done: &AtomicBool) -> anyhow::Result<()> {
    let (mut poll, mut events) = (Poll::new()?, Events::with_capacity(SOLO_TABLES));
    let mut minds = Vec::new();
    for (index, stream) in streams.iter_mut().enumerate() {
        poll.registry().register(stream, Token(index), Interest::READABLE)?;
        minds.push((PlainPlayer::default(), Vec::new()));
    }
    while !done.load(Ordering::Relaxed) {
        poll.poll(&mut events, Some(Duration::from_millis(100)))?;
        for Token(index) in events.iter().map(mio::event::Event::token) {
            let (stream, (player, unread)) = (&mut streams[index], &mut minds[index]);
            let ended = stream.read_to_end(unread);
            ensure!(ended.is_err_and(|it| it.kind() == ErrorKind::WouldBlock), "a table was lost");
            let whole = unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            for line in str::from_utf8(unread.drain(..whole).as_slice())?.lines() {
                ensure!(!line.starts_with("ERROR"), "{line}");
                stream.write_all(player.hear(line).unwrap_or_default().as_bytes())?;
            }
        }
    }
    Ok(())
}
