//! The feed rows. One operation is a tick, the game's own calls to move its entities included.

mod alone;
mod mirror;
mod sockets;
mod swarm;

use std::cell::OnceCell;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Framing, Payload};
use oudler_runtimes::proto::feed::FRAMING;
use oudler_runtimes::proto::feed::wire::Version;

use self::swarm::Motion;
pub use self::swarm::Work;
use super::{Options, Row, peers};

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
const OWN_ALL: Work = Work { radius: Some(1000.0), ..W };
const OWN_200: Work = Work { radius: Some(57.0), ..W };
const VERSION_1: Work = Work { version: Version::One, ..W };
const LARGE: Work =
    Work { clients: 2000, entities: 100_000, side: 1265.0, radius: Some(32.0), ..W };

pub fn run(options: &Options) -> anyhow::Result<()> {
    let works = [
        ("W", W),
        ("W10", Work { one_in: 10, ..W }),
        ("W, turning", Work { motion: Motion::Turning, ..W }),
        ("W10, turning", Work { one_in: 10, motion: Motion::Turning, ..W }),
        ("fast", Work { motion: Motion::Fast, ..W }),
        ("erratic", Work { motion: Motion::Erratic, ..W }),
        ("W, version 1", VERSION_1),
        ("own views of all", OWN_ALL),
        ("own views of 200", OWN_200),
    ];
    // Few enough ticks that the clients, who say nothing, are not closed for owing a pong.
    let add = |row: Row<'static>, (name, work)| row.with(name, move || alone::measure(work, 380));
    works.into_iter().fold(Row::new("feed tick, the machine alone"), add).print(options)?;
    let name = "feed tick, 2,000 clients among 100,000 entities, the machine alone";
    Row::new(name).with("own views of 200", || alone::measure(LARGE, 40)).print(options)?;

    let rows = [
        ("W", W),
        ("W in version 1", VERSION_1),
        ("own views of all", OWN_ALL),
        ("own views of 200", OWN_200),
        ("2,000 clients among 100,000 entities", LARGE),
    ];
    for (name, work) in rows {
        let script = OnceCell::new();
        let mut row = Row::new(format!("feed tick with sockets: {name}"))
            .with("bare write loop", || {
                sockets::bare(work, script.get_or_init(|| alone::script(work)))
            })
            .with_each_runtime(move |runtime| sockets::served(work, runtime, FRAMING));
        if work.radius == OWN_ALL.radius {
            row = peers::replicon(peers::colyseus(row, options, work), options, work);
        }
        row.print(options)?;
    }
    peers::colyseus(Row::new("feed tick on mio, W over WebSocket"), options, W)
        .with("TCP", || sockets::served(W, Runtime::Mio, FRAMING))
        .with("WebSocket on mio", || {
            sockets::served(W, Runtime::Mio, Framing::WebSocket(Payload::Binary))
        })
        .print(options)
}
