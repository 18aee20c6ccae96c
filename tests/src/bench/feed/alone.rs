//! The machine and its engine, with no socket.

use std::time::Duration;

use cpu_time::ThreadTime;
use oudler_runtimes::proto::engine::{Broken, ConnId, ConnMap, Engine, Service, Time, Wait, Wire};
use oudler_runtimes::proto::feed::{FRAMING, Server};

use super::mirror::{Mirror, summary};
use super::sockets::TICKS;
use super::swarm::{Swarm, Work};
use crate::LOOPBACK;
use crate::bench::Sample;

/// How many clients' bytes are kept and checked. The others' are dropped.
const CHECKED: usize = 10;

pub fn measure(work: Work, ticks: u32) -> anyhow::Result<Sample> {
    let mut bench = Bench::new(work, CHECKED);
    let mut mirrors: Vec<_> = (0..CHECKED).map(|_| Mirror::new(work, FRAMING)).collect();
    bench.start(ticks);
    let (mut cpu, mut longest_turn) = (Duration::ZERO, Duration::ZERO);
    for _ in 0..=ticks {
        let (all, longest) = bench.tick();
        (cpu, longest_turn) = (cpu + all, longest_turn.max(longest));
        for (mirror, bytes) in mirrors.iter_mut().zip(bench.wire.0.values_mut()) {
            mirror.receive(bytes)?;
            bytes.clear();
        }
    }
    mirrors.iter().try_for_each(|mirror| mirror.check(bench.engine.machine().world()))?;
    Ok(Sample::new(cpu, ticks.into()).turned(longest_turn).noting(summary(&mirrors)))
}

/// What the client of median traffic is sent as it joins, and then at each tick.
pub fn script(work: Work) -> Vec<Vec<u8>> {
    let mut bench = Bench::new(work, work.clients.min(100));
    let mut scripts = vec![Vec::new(); bench.wire.0.len()];
    bench.start(TICKS);
    for _ in 0..TICKS + 2 {
        let taken = bench.wire.0.values_mut().map(std::mem::take);
        scripts.iter_mut().zip(taken).for_each(|(script, bytes)| script.push(bytes));
        bench.tick();
    }
    scripts.sort_by_key(|script| script.iter().map(Vec::len).sum::<usize>());
    scripts.swap_remove(scripts.len() / 2)
}

struct Bench {
    engine: Engine<Server<Swarm>>,
    wire: Sink,
    now: Time,
}

impl Bench {
    fn new(work: Work, kept: usize) -> Bench {
        let (engine, wire) = (Engine::new(Swarm::server(work)), Sink(ConnMap::new()));
        let mut bench = Bench { engine, wire, now: Time::ZERO };
        for client in 0..work.clients {
            let conn = bench.engine.accept(bench.now, Service::MAIN, LOOPBACK, FRAMING);
            let conn = conn.expect("room for a client");
            bench.engine.receive(bench.now, conn, &Mirror::new(work, FRAMING).answers);
            bench.wire.0.extend((client < kept).then(|| (conn, Vec::new())));
        }
        bench.tick();
        bench
    }

    fn start(&mut self, ticks: u32) {
        self.engine.with(self.now, |server, _, _| server.parts_mut().0.start(ticks));
    }

    /// Returns the CPU time of all its turns, and of the longest.
    fn tick(&mut self) -> (Duration, Duration) {
        self.now += self.engine.machine().world().config().tick;
        let (mut all, mut longest, mut wait) = (Duration::ZERO, Duration::ZERO, Wait::Again);
        while wait == Wait::Again {
            while self.engine.next_event().is_some() {}
            let start = ThreadTime::now();
            wait = self.engine.flush(self.now, &mut self.wire);
            let turn = start.elapsed();
            (all, longest) = (all + turn, longest.max(turn));
        }
        (all, longest)
    }
}

struct Sink(ConnMap<Vec<u8>>);

impl Wire for Sink {
    fn write(&mut self, conn: ConnId, bytes: &[u8]) -> Result<usize, Broken> {
        self.0.get_mut(conn).into_iter().for_each(|kept| kept.extend_from_slice(bytes));
        Ok(bytes.len())
    }
}
