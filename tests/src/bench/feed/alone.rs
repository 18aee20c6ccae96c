//! The machine and its engine, with no socket.

use oudler_runtimes::proto::engine::{Broken, ConnId, ConnMap, Engine, Service, Wire};
use oudler_runtimes::proto::feed::{FRAMING, Server};

use super::mirror::{Mirror, summary};
use super::sockets::TICKS;
use super::swarm::{Swarm, Work};
use crate::LOOPBACK;
use crate::bench::{Rig, Sample};

/// How many clients' bytes are kept and checked. The others' are dropped.
const CHECKED: usize = 10;

pub fn measure(work: Work, ticks: u32) -> anyhow::Result<Sample> {
    let mut bench = bench(work, CHECKED, ticks);
    let mut mirrors: Vec<_> = (0..CHECKED).map(|_| Mirror::new(work, FRAMING)).collect();
    for _ in 0..=ticks {
        tick(&mut bench);
        for (mirror, bytes) in mirrors.iter_mut().zip(bench.wire.0.values_mut()) {
            mirror.receive(bytes)?;
            bytes.clear();
        }
    }
    mirrors.iter().try_for_each(|mirror| mirror.check(bench.engine.machine().world()))?;
    Ok(bench.sample(ticks.into()).noting(summary(&mirrors)))
}

/// What the client of median traffic is sent as it joins, and then at each tick.
pub fn script(work: Work) -> Vec<Vec<u8>> {
    let mut bench = bench(work, work.clients.min(100), TICKS);
    let mut scripts = vec![Vec::new(); bench.wire.0.len()];
    for _ in 0..TICKS + 2 {
        let taken = bench.wire.0.values_mut().map(std::mem::take);
        scripts.iter_mut().zip(taken).for_each(|(script, bytes)| script.push(bytes));
        tick(&mut bench);
    }
    scripts.sort_by_key(|script| script.iter().map(Vec::len).sum::<usize>());
    scripts.swap_remove(scripts.len() / 2)
}

type Bench = Rig<Server<Swarm>, Sink>;

/// A server whose clients have joined, and whose game is about to run for `ticks`.
fn bench(work: Work, kept: usize, ticks: u32) -> Bench {
    let mut bench = Rig::with_wire(Engine::new(Swarm::server(work)), Sink(ConnMap::new()));
    for client in 0..work.clients {
        let conn = bench.engine.accept(bench.now, Service::MAIN, LOOPBACK, FRAMING);
        let conn = conn.expect("room for a client");
        bench.engine.receive(bench.now, conn, &Mirror::new(work, FRAMING).answers);
        bench.wire.0.extend((client < kept).then(|| (conn, Vec::new())));
    }
    tick(&mut bench);
    bench.engine.with(bench.now, |server, _, _| server.parts_mut().0.start(ticks));
    bench.reset();
    bench
}

fn tick(bench: &mut Bench) {
    bench.now += bench.engine.machine().world().config().tick;
    bench.turn(|_, _| {});
}

struct Sink(ConnMap<Vec<u8>>);

impl Wire for Sink {
    fn write(&mut self, conn: ConnId, bytes: &[u8]) -> Result<usize, Broken> {
        self.0.get_mut(conn).into_iter().for_each(|kept| kept.extend_from_slice(bytes));
        Ok(bytes.len())
    }
}
