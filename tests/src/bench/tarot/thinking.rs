//! How long a person waits for a card to be confirmed, while bots think at many other tables.

use std::io::{ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use oudler_runtimes::proto::engine::{Engine, Seed, Service};
use oudler_runtimes::proto::tarot::{FRAMING, Server, ServerEvent, Thought};
use oudler_runtimes::{Node, Runtime};

use super::seat_four;
use crate::bench::{Options, matches};
use crate::{LOOPBACK, PlainPlayer, Spawned};

const SOLO_TABLES: usize = 200;
const CARDS_EACH_ROUND: usize = 400;
/// Between two cards, so that each finds the server at some other point of its work.
const PAUSE: Duration = Duration::from_millis(2);

pub fn run(options: &Options) -> anyhow::Result<()> {
    let name = format!("tarot: a person's card confirmed, while {SOLO_TABLES} solo tables think");
    if !options.wants(&name) {
        return Ok(());
    }
    println!("{name}");
    for &runtime in Runtime::ALL.iter().filter(|it| matches(&options.only, it.name())) {
        // The run with no bots shows how much of a wait is the machine's own noise.
        for (tables, label) in
            [(0, format!("{runtime}, with no bots")), (SOLO_TABLES, runtime.to_string())]
        {
            let cards = options.rounds.max(1) * CARDS_EACH_ROUND;
            let (mut waits, thoughts) = measure(runtime, tables, cards)?;
            waits.sort();
            let [median, p99, worst] = [50, 99, 100].map(|rank| waits[(cards - 1) * rank / 100]);
            println!(
                "  {label:<22} median {median:.2?}, p99 {p99:.2?}, worst {worst:.2?}; {thoughts} thoughts"
            );
        }
    }
    Ok(())
}

/// Returns the wait for each card, and how many thoughts were answered meanwhile.
fn measure(
    runtime: Runtime,
    tables: usize,
    cards: usize,
) -> anyhow::Result<(Vec<Duration>, usize)> {
    let mut node = Node::new(Engine::new(Server::new(Default::default(), Seed::from_number(1))));
    let addr = node.listen(LOOPBACK, Service::MAIN, FRAMING)?;
    let (handle, (sender, thoughts)) = (node.handle(), mpsc::channel::<Thought>());
    let thinker = thread::spawn(move || {
        thoughts.iter().take_while(|thought| handle.send(thought.think()).is_ok()).count()
    });
    let server = Spawned::filtered(runtime, node, move |event, _| {
        if let ServerEvent::Think(thought) = event {
            // The thinker ends first at the stop.
            let _ = sender.send(thought);
        }
        None
    });
    let (solo, done) = (open_solo_tables(addr, tables)?, AtomicBool::new(false));
    let waits = thread::scope(|scope| {
        let load = scope.spawn(|| answer_at_once(solo, &done));
        let waits = time_cards(addr, cards);
        done.store(true, Ordering::Relaxed);
        load.join().expect("the load does not panic").and(waits)
    })?;
    drop(server);
    Ok((waits, thinker.join().expect("the bot does not panic")))
}

fn time_cards(server: SocketAddr, cards: usize) -> anyhow::Result<Vec<Duration>> {
    let (mut table, mut waits) = (seat_four(server, "people"), Vec::new());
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
        if waits.len() == cards {
            break;
        }
    }
    Ok(waits)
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
