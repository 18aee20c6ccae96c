//! A start with a great many tables that wait, and the return of their players.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use oudler::Writer;
use oudler_proto::engine::{Engine, Restore, Save, Seed, Service, Stored, Time};
use oudler_proto::sim::Recorder;
use oudler_proto::tarot::{FRAMING, Server, ServerConfig, ServerEvent};

use crate::{LOOPBACK, PlainPlayer, Process, TcpClient};

const START_LIMIT: Duration = Duration::from_secs(2);
const RETURN_LIMIT: Duration = Duration::from_millis(100);
/// So many games are played. The tables are copies of them, each with its own id and address.
const GAMES: usize = 500;
const RETURNS: usize = 200;

/// A table's record without the first words of its first line, and its player's token.
struct Game {
    record: String,
    token: String,
}

pub fn run(program: &Path, tables: usize) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (format, games) = play_games()?;
    let path = folder.path().join("tarot.redb");
    let bytes = fill(&path, format, &games, tables)?;
    let file = path.metadata()?.len() >> 20;
    println!(
        "{tables} tables of {} bytes on average, in a file of {file} MiB",
        bytes / tables.max(1)
    );

    for (round, after) in ["a clean stop", "SIGKILL"].into_iter().enumerate() {
        let begun = Instant::now();
        let mut command = Command::new(program);
        command.args(["serve", "--ogc-port=0", "--tarot-port=0", "--feed-port=0", "--web-port=0"]);
        let mut process = Process::spawn(command.arg("--state").arg(folder.path()))?;
        let lines = std::iter::from_fn(|| process.line().ok()).take_while(|line| line != "ready");
        let addr = lines.filter_map(|line| line.strip_prefix("tarot tcp://")?.parse().ok()).last();
        let addr = addr.context("the server did not start")?;
        let (ready, ready_cpu) = (begun.elapsed(), process.total_cpu()?);

        let mut returners = (round..tables).step_by((tables / RETURNS).max(2));
        let mut seat = || returners.next().map(|table| resume(addr, table, &games[table % GAMES]));
        seat().context("there is no table")?;
        let (seated, seated_cpu) = (begun.elapsed(), process.total_cpu()?);
        let mut waits: Vec<_> = std::iter::from_fn(seat).collect();
        waits.sort_unstable();
        let median = waits.get(waits.len() / 2).copied().unwrap_or_default();
        println!(
            "after {after}: ready in {ready:.2?} ({ready_cpu:.2?} of CPU), the first player seated \
             by {seated:.2?} ({seated_cpu:.2?}), {} more in {median:.2?} each at the median and \
             {:.2?} at most; {} MiB resident",
            waits.len(),
            waits.last().copied().unwrap_or_default(),
            process.memory()? >> 20,
        );
        ensure!(seated < START_LIMIT, "the start took more than {START_LIMIT:?}");
        ensure!(median < RETURN_LIMIT, "a return took more than {RETURN_LIMIT:?}");
    }
    Ok(())
}

/// Returns how long it took to be told the whole table.
fn resume(server: SocketAddr, table: usize, game: &Game) -> Duration {
    let (begun, mut client) = (Instant::now(), TcpClient::connect(server));
    client.send(format!("SAY_nick Ann\nSAY_game resume t{table} {}\n", game.token));
    for start in ["INFO_sheet", "INFO_cards_in_hand", "INFO_live"] {
        client.line_starting(start);
    }
    begun.elapsed()
}

/// Solo games of three and four, left at any moment of their 3rd to 22nd deal. Also gives their format.
fn play_games() -> anyhow::Result<(u32, Vec<Game>)> {
    let (mut stored, now) = (Stored::default(), Time::ZERO);
    let mut games = Vec::new();
    for game in 0..GAMES {
        let config = ServerConfig { thinkers: 0, ..ServerConfig::default() };
        let mut server = Server::new(config, Seed::from_number(game as u64));
        server.restore(now, Duration::ZERO, &Stored::default())?;
        let (mut engine, mut wire) = (Engine::new(server), Recorder::default());
        let conn = engine.accept(now, Service::MAIN, LOOPBACK, FRAMING)?;
        let entry = format!("SAY_nick Ann\nSAY_game create solo {} den\n", 3 + game / 7 % 2);
        engine.receive(now, conn, entry.as_bytes());
        let (mut player, mut token) = (PlainPlayer::default(), String::new());
        let (mut rows, mut moves) = (2 + game % 20, 0..game / 20 % 16);
        while !engine.is_stopped() {
            let mut saves = Vec::new();
            wire.settle(now, &mut engine, |event| {
                saves.extend(if let ServerEvent::Save(save) = event { Some(save) } else { None });
            });
            for save in saves {
                stored.apply(&save);
                engine.command(now, save.saved(Duration::ZERO).into());
            }
            for line in String::from_utf8(wire.take(conn))?.lines() {
                line.strip_prefix("INFO_token den ").into_iter().for_each(|it| token = it.into());
                rows = rows.saturating_sub(line.starts_with("INFO_sheet").into());
                let Some(answer) = player.hear(line) else { continue };
                engine.receive(now, conn, format!("{}\n", answer.trim_end()).as_bytes());
                if rows == 0 && moves.next().is_none() {
                    engine.stop(now);
                }
            }
            if wire.finished.contains(&conn) {
                engine.broken(now, conn);
            }
        }
        let record = str::from_utf8(&stored.records[&b"table den"[..]])?;
        let record = record.splitn(5, ' ').last().context("a record is cut short")?.into();
        games.push(Game { record, token });
    }
    Ok((stored.format, games))
}

/// Makes the store as the program would, and returns the bytes of its records.
fn fill(path: &Path, format: u32, games: &[Game], tables: usize) -> anyhow::Result<usize> {
    let mut server = Server::new(ServerConfig::default(), Seed::from_number(1));
    let (store, (sender, receipts)) = (oudler::restore(&mut server, path.into())?, mpsc::channel());
    let mut writer = Writer::start(store, None, move |receipt| _ = sender.send(receipt))?;
    let mut bytes = 0;
    for first in (0..tables).step_by(1000) {
        let mut save = Save::new(1, format);
        for table in first..tables.min(first + 1000) {
            let (creator, game) = (Ipv4Addr::from_bits((table as u32) << 8), &games[table % GAMES]);
            let record = format_args!("table t{table} {creator} {table} {}", game.record);
            save.put(format_args!("table t{table}"), record);
        }
        bytes += save.size();
        writer.save(save);
        receipts.recv()?.saved_at.context("cannot fill the store")?;
    }
    writer.close().wait()?;
    Ok(bytes)
}
