//! A server in a rig, its store, and people who know no rules.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, ensure};
use oudler_runtimes::proto::engine::{
    ConnId, ConnectionCaps, Engine, EngineConfig, Restore, Seed, Service, Stored, Time,
};
use oudler_runtimes::proto::tarot::{FRAMING, Server, ServerConfig, ServerEvent};

use crate::bench::{Rig, Sample};
use crate::{LOOPBACK, PlainPlayer};

pub const WALL: Duration = Duration::from_secs(1_800_000_000);
/// About a deal of four players.
pub const MOVES_IN_A_DEAL: usize = 80;
/// How often each table moves.
const PACE: Duration = Duration::from_millis(100);
/// A round's moves come at so many moments.
const MOMENTS: usize = 10;

pub struct Club {
    pub rig: Rig<Server>,
    /// The people at each table.
    pub tables: Vec<Vec<ConnId>>,
    pub disk: Rc<RefCell<Disk>>,
    /// The answers that each table's people have yet to send.
    owed: Vec<Vec<(ConnId, String)>>,
}

/// A store that answers at once.
#[derive(Default)]
pub struct Disk {
    pub stored: Stored,
    records: usize,
    bytes: usize,
}

/// A server with room for ten times the usual size, whose bots play by instinct.
pub fn server() -> Server {
    let mut config = ServerConfig { thinkers: 0, ..ServerConfig::default() };
    (config.connections.total, config.max_tables, config.max_watchers) = (100_000, 20_000, 10_000);
    Server::new(config, Seed::from_number(1))
}

impl Club {
    pub fn new() -> anyhow::Result<Club> {
        let mut server = server();
        server.restore(Time::ZERO, WALL, &Stored::default())?;
        let connections = ConnectionCaps { total: 100_000, ..Default::default() };
        let engine =
            Engine::with_config(server, EngineConfig { connections, ..Default::default() });
        let disk = Rc::<RefCell<Disk>>::default();
        let store = Rc::clone(&disk);
        let rig = Rig::new(engine).answering(move |event| {
            let (ServerEvent::Save(save), mut disk) = (event, store.borrow_mut()) else {
                return None;
            };
            disk.stored.apply(&save);
            disk.records += save.changes().count();
            disk.bytes += save.size();
            // The rig's clock is out of reach here, and no shape looks at the moments saved.
            Some(save.saved(WALL).into())
        });
        Ok(Club { rig, tables: Vec::new(), disk, owed: Vec::new() })
    }

    /// So many tables of four, which have just been dealt their first hands.
    pub fn seated(tables: usize, kind: &str) -> anyhow::Result<Club> {
        let mut club = Club::new()?;
        let people = if kind == "solo" { 1 } else { 4 };
        let entry = |at: usize| match (at / people, at % people) {
            (table, 0) => format!("create {kind} 4 t{table}"),
            (table, _) => format!("join t{table}"),
        };
        let conns = club.arrive((0..tables * people).map(entry));
        club.expect(&conns, "INFO_cards_in_hand")?;
        club.tables = conns.chunks(people).map(Vec::from).collect();
        club.owed = vec![Vec::new(); tables];
        Ok(club)
    }

    /// The same, with the tables spread evenly over the course of a deal.
    pub fn under_way(tables: usize, kind: &str) -> anyhow::Result<Club> {
        let mut club = Club::seated(tables, kind)?;
        let rounds = MOVES_IN_A_DEAL / if kind == "solo" { 4 } else { 1 };
        for round in 0..rounds {
            let answers = club.answers(|table| table % rounds > round)?;
            club.say(answers);
        }
        Ok(club)
    }

    /// Connects a person for each way to a table.
    pub fn arrive(&mut self, entries: impl Iterator<Item = String>) -> Vec<ConnId> {
        let lines: Vec<_> = entries
            .zip(0..)
            .map(|(entry, n)| format!("SAY_nick p{n}\nSAY_game {entry}\n"))
            .collect();
        let mut conns = Vec::with_capacity(lines.len());
        self.rig.each(&lines, |engine, now, _| {
            conns.push(engine.accept(now, Service::MAIN, LOOPBACK, FRAMING).expect("it has room"));
        });
        self.say(conns.iter().copied().zip(lines));
        conns
    }

    pub fn say(&mut self, lines: impl IntoIterator<Item = (ConnId, impl AsRef<[u8]>)>) {
        self.rig.each(lines, |engine, now, (conn, line)| engine.receive(now, conn, line.as_ref()));
    }

    pub fn cut(&mut self, conns: impl IntoIterator<Item = ConnId>) {
        self.rig.each(conns, Engine::broken);
    }

    /// One person answers at each table.
    pub fn play_round(&mut self) -> anyhow::Result<()> {
        let answers = self.answers(|_| true)?;
        let moments = answers.chunks(answers.len().div_ceil(MOMENTS));
        let step = PACE / moments.len() as u32;
        for moment in moments {
            self.say(moment.iter().map(|(conn, answer)| (*conn, answer)));
            self.rig.now += step;
        }
        ensure!(self.rig.engine.machine().stats().refusals == 0, "an answer was refused");
        Ok(())
    }

    pub fn people(&self) -> Vec<ConnId> {
        self.tables.concat()
    }

    /// Checks that each of `conns` has been sent `text`.
    pub fn expect(&self, conns: &[ConnId], text: &str) -> anyhow::Result<()> {
        conns.iter().try_for_each(|&conn| {
            let heard = str::from_utf8(self.rig.wire.written(conn))?;
            ensure!(heard.contains(text), "expected {text}, and heard {heard:?}");
            Ok(())
        })
    }

    /// Lets all that came before be saved, and sets the meters to zero.
    pub fn reset(&mut self) {
        self.rig.run_for(Duration::from_secs(1));
        self.listen();
        self.rig.reset();
        let mut disk = self.disk.borrow_mut();
        (disk.records, disk.bytes) = (0, 0);
    }

    /// The meters, once all is saved.
    pub fn sample(&mut self, operations: usize) -> Sample {
        self.rig.run_for(Duration::from_secs(1));
        let (disk, each) = (self.disk.borrow(), |total| total as f64 / operations as f64);
        let saved = format!("{:.2} records, {:.0} B saved", each(disk.records), each(disk.bytes));
        self.rig.sample(operations as u64).noting(saved)
    }

    fn answers(&mut self, moves: impl Fn(usize) -> bool) -> anyhow::Result<Vec<(ConnId, String)>> {
        self.listen();
        let moving = self.owed.iter_mut().zip(0..).filter(|&(_, table)| moves(table));
        moving.map(|(owed, _)| owed.pop().context("nobody is asked")).collect()
    }

    /// A question ends what a person is sent, so only the last three lines are read.
    fn listen(&mut self) {
        for (people, owed) in self.tables.iter().zip(&mut self.owed) {
            for &conn in people {
                let last = || self.rig.wire.written(conn).rsplit(|&byte| byte == b'\n').skip(1);
                if last().next().is_some_and(|line| line.starts_with(b"ASK")) {
                    let mut player = PlainPlayer::default();
                    let mut hear = |back| player.hear(str::from_utf8(last().nth(back)?).ok()?);
                    owed.extend(hear(2).or_else(|| hear(0)).map(|answer| (conn, answer)));
                }
            }
        }
        self.rig.wire.clear();
    }
}
