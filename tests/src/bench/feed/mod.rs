//! The feed rows. One operation is a tick, the game's own calls to move its entities included.

mod alone;
mod mirror;
mod sockets;
mod swarm;

use std::cell::OnceCell;

use anyhow::Context;
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Framing, Payload};
use oudler_runtimes::proto::feed::FRAMING;
use oudler_runtimes::proto::feed::wire::Version;

use self::swarm::Motion;
pub use self::swarm::Work;
use super::{Options, Row, Target, peers};

/// 100 clients see 1,000 entities, each of which moves up to 0.5 on each axis.
const W: Work = Work {
    clients: 100,
    entities: 1000,
    side: 200.0,
    one_in: 1,
    motion: Motion::Jitter,
    radius: None,
    version: Version::Two,
};
const W10: Work = Work { one_in: 10, ..W };
const OWN_ALL: Work = Work { radius: Some(1000.0), ..W };
const OWN_200: Work = Work { radius: Some(57.0), ..W };
const VERSION_1: Work = Work { version: Version::One, ..W };
const LARGE: Work =
    Work { clients: 2000, entities: 100_000, side: 1265.0, radius: Some(32.0), ..W };

const COLYSEUS: &str = "Colyseus";
const REPLICON: &str = "bevy_replicon";
const BARE: &str = "bare mio";

const CASES: [Case; 7] = [
    Case {
        name: "W over WebSocket",
        work: W,
        websocket: true,
        targets: &[(COLYSEUS, 0.33), (BARE, 1.15)],
    },
    Case {
        name: "W10 over WebSocket",
        work: W10,
        websocket: true,
        targets: &[(COLYSEUS, 0.5), (BARE, 1.15)],
    },
    Case {
        name: "own views of all",
        work: OWN_ALL,
        websocket: true,
        targets: &[(COLYSEUS, 0.1), (REPLICON, 0.1)],
    },
    Case { name: "W over TCP", work: W, websocket: false, targets: &[] },
    Case { name: "W in version 1", work: VERSION_1, websocket: false, targets: &[] },
    Case { name: "own views of 200", work: OWN_200, websocket: false, targets: &[] },
    Case {
        name: "2,000 clients among 100,000 entities",
        work: LARGE,
        websocket: false,
        targets: &[],
    },
];

pub fn run(options: &Options) {
    let works = [
        ("W", W),
        ("W10", W10),
        ("W, turning", Work { motion: Motion::Turning, ..W }),
        ("W10, turning", Work { one_in: 10, motion: Motion::Turning, ..W }),
        ("fast", Work { motion: Motion::Fast, ..W }),
        ("erratic", Work { motion: Motion::Erratic, ..W }),
        ("W, version 1", VERSION_1),
        ("own views of all", OWN_ALL),
        ("own views of 200", OWN_200),
    ];
    // Few enough ticks that the clients, who say nothing, are not closed for owing a pong.
    let add = |row: Row<'static>, (name, work)| row.with(name, move || alone::measure(work, 280));
    works.into_iter().fold(Row::new("feed tick, the machine alone"), add).print(options);
    let name = "feed tick, 2,000 clients among 100,000 entities, the machine alone";
    Row::new(name).with("own views of 200", || alone::measure(LARGE, 40)).print(options);

    for case in &CASES {
        let (work, script) = (case.work, OnceCell::new());
        let script = || script.get_or_init(|| alone::script(work));
        let mut row = Row::new(format!("feed tick with sockets: {}", case.name))
            .with_bare_loops(|runtime| sockets::bare(runtime, work, script()))
            .with_each_runtime(|runtime| sockets::served(runtime, case));
        for &(rival, limit) in case.targets {
            row = match rival {
                COLYSEUS => peers::colyseus(row, options, work),
                REPLICON => peers::replicon(row, options, work),
                _ => row,
            };
            row = row.aiming(Target::new(case.name, limit, &[rival]));
        }
        row.print(options);
    }
}

/// Serves the case that this process's argument names.
pub fn serve(runtime: Runtime) -> anyhow::Result<()> {
    let name = std::env::args().nth(1).unwrap_or_default();
    sockets::serve(runtime, CASES.iter().find(|case| case.name == name).context("no such case")?)
}

/// Gives what runs ten rooms with no socket, checks their clients, and counts their ticks.
pub fn in_memory() -> Box<dyn FnOnce() -> anyhow::Result<u64>> {
    const TICKS: u32 = 280;
    Box::new(|| {
        (0..10).try_for_each(|_| alone::measure(W, TICKS).map(drop))?;
        Ok(10 * u64::from(TICKS))
    })
}

/// A row with sockets.
struct Case {
    name: &'static str,
    work: Work,
    websocket: bool,
    /// The rivals, and the limit of our ratio to each.
    targets: &'static [(&'static str, f64)],
}

impl Case {
    fn framing(&self) -> Framing {
        if self.websocket { Framing::WebSocket(Payload::Binary) } else { FRAMING }
    }
}
