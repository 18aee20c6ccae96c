//! Matches with outside programs: a real server with one table, where levels sit as clients too.

use std::fmt::Display;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::Range;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use anyhow::{Context, anyhow, ensure};
use oudler_runtimes::proto::engine::{Endpoint, Engine, Service};
use oudler_runtimes::proto::tarot::rules::{HouseRules, Players, Seat};
use oudler_runtimes::proto::tarot::wire::{Kind, Setup, Topic};
use oudler_runtimes::proto::tarot::{
    self, Change, Departure, Destination, FinishedDeal, Player, PlayerCommand, PlayerConfig,
    PlayerEvent, Server, ServerCommand, ServerConfig, ServerEvent,
};
use oudler_runtimes::{Handle, Node, os_seed};

use super::contestant::Bot;
use super::{Contestant, Report, Round, Schedule};
use crate::common::{report, runtime};

const TABLE: &str = "arena";

/// The running table. When it is dropped, the programs are told that the game has stopped.
pub struct Table {
    server: Option<(Handle<ServerCommand>, JoinHandle<()>)>,
    levels: Vec<(Handle<PlayerCommand>, JoinHandle<()>)>,
}

impl Drop for Table {
    fn drop(&mut self) {
        if let Some((level, thread)) = self.levels.pop() {
            let _ = (level.send(PlayerCommand::Leave), thread.join());
        }
        if let Some((server, thread)) = self.server.take() {
            server.stop();
            let _ = thread.join();
        }
    }
}

/// Opens the table, seats the levels, and says how to take the other seats.
pub fn start(
    schedule: Schedule,
    rounds: Range<u32>,
    listen: SocketAddr,
    reports: &Sender<Report>,
) -> anyhow::Result<Table> {
    let seats = schedule.players.count();
    // Whoever comes first has the lowest place.
    let (challenger, levels) = match (schedule.challenger, schedule.field) {
        (Contestant::Bot(bot), _) => (Seat::default(), vec![bot]),
        (_, Contestant::Bot(bot)) => (schedule.players.dealer(0), vec![bot; seats - 1]),
        _ => (Seat::default(), Vec::new()),
    };
    let mut node = server(schedule, rounds.clone())?;
    let addr = node
        .listen(listen, Service::MAIN, tarot::FRAMING)
        .with_context(|| format!("cannot listen on {listen}; give another --listen"))?;
    let first = Round { number: rounds.start, challenger, games: Vec::new() };
    let server = (node.handle(), serve(node, schedule, first, rounds.end, reports.clone())?);
    let mut table = Table { server: Some(server), levels: Vec::new() };

    for (place, &bot) in schedule.players.seats().zip(&levels) {
        let (node, (arrived, arrival)) = (client(addr, schedule.players, place)?, mpsc::channel());
        let level = (node.handle(), sit(node, bot, schedule.seed, arrived, reports.clone())?);
        table.levels.push(level);
        ensure!(
            arrival.recv() == Ok(Some(place)),
            "a program took a seat too early; start it once the address is printed"
        );
    }

    report(format_args!("tarot tcp://{addr}"));
    if levels.is_empty() {
        report(format_args!("the challenger is to send: SAY_game create tarot {seats} {TABLE}"));
    }
    let missing = seats - levels.len().max(1);
    report(format_args!("waiting for {missing} to send: SAY_game join {TABLE}"));
    Ok(table)
}

fn server(schedule: Schedule, rounds: Range<u32>) -> io::Result<Node<Server>> {
    let deals = rounds.flat_map(|round| schedule.games(round)).map(|(layout, _)| layout);
    let config = ServerConfig {
        deals: deals.collect(),
        // A second table would show its players the deals to come.
        max_tables: 1,
        turn_clock: None,
        thinkers: 0,
        ..ServerConfig::default()
    };
    Ok(Node::new(Engine::new(Server::new(config, os_seed()?))))
}

fn serve(
    node: Node<Server>,
    schedule: Schedule,
    mut round: Round,
    end: u32,
    reports: Sender<Report>,
) -> io::Result<JoinHandle<()>> {
    spawn(reports.clone(), move || {
        runtime().run(node, |event, _| {
            let report = match event {
                _ if round.number >= end => None,
                ServerEvent::Finished(finished) => collect(schedule, &mut round, &finished),
                ServerEvent::GameStopped(_, seat) => {
                    Some(Report::Failed(broke_off(Departure::GameStopped(seat))))
                }
                _ => None,
            };
            report.into_iter().for_each(|report| drop(reports.send(report)));
        })?;
        Ok(())
    })
}

/// Adds a game to the round, and reports the round once it is whole.
fn collect(schedule: Schedule, round: &mut Round, finished: &FinishedDeal) -> Option<Report> {
    let (deal, board) = (finished.deal, finished.deal.board());
    let due = schedule.games(round.number).nth(round.games.len());
    if due != Some((*deal.layout(), board.dealer())) || board.rules() != HouseRules::default() {
        let seats = schedule.players;
        let why = anyhow!(
            "a deal was not the match's; keep to one `tarot` table of {seats}, with no option"
        );
        return Some(Report::Failed(why));
    }
    round.games.push(deal);
    (round.games.len() == schedule.players.count()).then(|| {
        let next = Round { number: round.number + 1, games: Vec::new(), ..*round };
        Report::Played(std::mem::replace(round, next))
    })
}

fn client(mut addr: SocketAddr, players: Players, place: Seat) -> anyhow::Result<Node<Player>> {
    match addr.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => addr.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(ip) if ip.is_unspecified() => addr.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    let server = Endpoint::tcp(addr, tarot::FRAMING);
    let config = PlayerConfig {
        destination: Some(Destination::JoinOrCreate(
            TABLE.parse()?,
            Setup::new(Kind::Tarot, players),
        )),
        ..PlayerConfig::new(server, format!("arena-{place}").parse()?)
    };
    Ok(Node::new(Engine::new(Player::new(config, os_seed()?))))
}

/// Runs a level's client until it leaves the table. `arrived` is told its seat.
fn sit(
    node: Node<Player>,
    bot: Bot,
    seed: u64,
    arrived: Sender<Option<Seat>>,
    reports: Sender<Report>,
) -> io::Result<JoinHandle<()>> {
    spawn(reports, move || {
        let mut outcome = Ok(());
        runtime().run(node, |event, control| {
            let player = control.machine();
            let why = match event {
                PlayerEvent::Arrived => {
                    let _ = arrived.send(player.table().and_then(|table| table.seat));
                    return;
                }
                PlayerEvent::Deal(Change::Asked, deal) => {
                    let answer = match deal.question.map(|question| question.topic) {
                        Some(Topic::PlayAgain) => Some(PlayerCommand::PlayAgain(true)),
                        _ => player
                            .knowledge()
                            .and_then(|known| bot.decide(known, seed))
                            .map(PlayerCommand::Act),
                    };
                    return answer.into_iter().for_each(|answer| control.command(answer));
                }
                PlayerEvent::Left(why) => why.to_string(),
                PlayerEvent::Stopped(why) => why.to_string(),
                PlayerEvent::Reconnecting { why, .. } => why.to_string(),
                PlayerEvent::Refused(_, why) => why,
                _ => return,
            };
            if outcome.is_ok() {
                outcome = Err(broke_off(why));
            }
            control.stop();
        })?;
        outcome
    })
}

fn broke_off(why: impl Display) -> anyhow::Error {
    anyhow!("the match broke off: {why}")
}

fn spawn(
    reports: Sender<Report>,
    work: impl FnOnce() -> anyhow::Result<()> + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().spawn(move || {
        if let Err(error) = work() {
            let _ = reports.send(Report::Failed(error));
        }
    })
}
