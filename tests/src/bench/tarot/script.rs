//! A whole deal at one table, as bytes, from a run in memory.
//!
//! Every table of a row plays the same set deals, move for move. So the load can check each byte,
//! and a bare loop has only to write them out.

use oudler_runtimes::proto::engine::{ConnId, Engine, Seed, Service, Time};
use oudler_runtimes::proto::sim::Recorder;
use oudler_runtimes::proto::tarot::rules::{Layout, Players};
use oudler_runtimes::proto::tarot::{FRAMING, Server, ServerConfig};

use super::entry;
use crate::{LOOPBACK, PlainPlayer};

/// One answer, and what each seat is then sent.
pub struct Step {
    pub mover: usize,
    pub answer: String,
    pub told: [Vec<u8>; 4],
}

pub struct Script {
    /// The kind of table.
    pub kind: &'static str,
    /// What follows the first `INFO_deal`.
    pub opening: [Vec<u8>; 4],
    /// A whole deal, and the dealing of the next.
    pub steps: Vec<Step>,
}

impl Script {
    pub fn record(kind: &'static str) -> Script {
        let (mut engine, mut wire, now) = (engine(), Recorder::default(), Time::ZERO);
        let conns = seat_four(&mut engine, kind, "den");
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
        Script { kind, opening, steps }
    }

    /// The cards that so many tables play. The bids, the discard and the deal's end are overhead.
    pub fn cards(&self, tables: usize) -> u64 {
        let cards = self.steps.iter().filter(|step| step.answer.starts_with("SAY_card"));
        (cards.count() * tables) as u64
    }
}

pub fn deals() -> [Layout; 2] {
    let mut random = Seed::from_number(1).random();
    [(); 2].map(|()| Layout::shuffled(Players::Four, &mut random))
}

pub fn engine() -> Engine<Server> {
    let config = ServerConfig { deals: deals().into(), ..Default::default() };
    Engine::new(Server::new(config, Seed::from_number(2)))
}

pub fn seat_four(engine: &mut Engine<Server>, kind: &str, id: &str) -> [ConnId; 4] {
    [0, 1, 2, 3].map(|seat| {
        let conn =
            engine.accept(Time::ZERO, Service::MAIN, LOOPBACK, FRAMING).expect("it has room");
        engine.receive(Time::ZERO, conn, entry(seat, kind, id).as_bytes());
        conn
    })
}
