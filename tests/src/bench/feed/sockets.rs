//! Real sockets at 20 ticks a second, so that each tick finds the caches as cold as it would.

use std::collections::HashMap;
use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Engine, Framing};
use oudler_runtimes::proto::feed::FRAMING;

use super::Case;
use super::mirror::{Mirror, summary};
use super::swarm::{Swarm, Work};
use crate::bench::{Rig, Sample, roles, server_cpu, waiting};
use crate::{LOOPBACK, PATIENCE, Process, Spawned};

pub const TICKS: u32 = 40;
const TICK: Duration = Duration::from_millis(50);

/// The server's process. It says where it listens, starts at a line of input, and ends with it.
pub fn serve(runtime: Runtime, case: &Case) -> anyhow::Result<()> {
    // A WebSocket here starts after its upgrade, which is no part of a tick.
    let (server, addr) = Spawned::tcp(runtime, Swarm::server(case.work), case.framing());
    println!("{addr}");
    for _ in std::io::stdin().lines().map_while(Result::ok) {
        server.command(Box::new(|swarm, _| swarm.start(TICKS)));
    }
    Ok(())
}

pub fn served(runtime: Runtime, case: &Case) -> anyhow::Result<Sample> {
    let mut server = Process::spawn(roles::swarm(runtime).arg(case.name))?;
    let mut crowd = Crowd::join(case.work, server.line()?.parse()?, case.framing())?;
    let start = Instant::now();
    let cpu = server.cpu(|| {
        server.say("start")?;
        crowd.read_until(|mirror| mirror.done)
    })?;
    let pace = f64::from(TICKS) / start.elapsed().as_secs_f64();

    // The same seed makes the same moves.
    let mut twin = Rig::new(Engine::new(Swarm::server(case.work)));
    twin.turn(|engine, now| engine.with(now, |server, _, _| server.parts_mut().0.start(TICKS)));
    twin.run_for(2 * TICKS * TICK);
    crowd.mirrors.iter().try_for_each(|mirror| mirror.check(twin.engine.machine().world()))?;
    let note = format!("{}, {pace:.1} ticks a second", summary(&crowd.mirrors));
    Ok(crowd.sample(cpu).held(server.memory()?).noting(note))
}

/// Waits for each tick, and writes each client bytes that are ready made.
pub fn bare(runtime: Runtime, work: Work, script: &[Vec<u8>]) -> anyhow::Result<Sample> {
    let listener = TcpListener::bind(LOOPBACK)?;
    let addr = listener.local_addr()?;
    let (script, (go, wait)) = (script.to_vec(), mpsc::channel());
    let server = thread::spawn(move || -> anyhow::Result<_> {
        let mut streams = Vec::new();
        for stream in listener.incoming().take(work.clients) {
            let mut stream = stream?;
            stream.set_nodelay(true)?;
            stream.write_all(&script[0])?;
            streams.push(stream);
        }
        wait.recv()?;
        waiting::each_tick(runtime, TICK, &script[1..], |bytes| {
            Ok(streams.iter_mut().try_for_each(|stream| stream.write_all(bytes))?)
        })?;
        Ok(streams)
    });
    let mut crowd = Crowd::join(work, addr, FRAMING)?;
    let cpu = server_cpu(|| {
        go.send(())?;
        crowd.read_until(|mirror| mirror.done)
    })?;
    server.join().expect("the bare loop does not panic")?;
    Ok(crowd.sample(cpu))
}

struct Crowd {
    poll: Poll,
    streams: Vec<TcpStream>,
    mirrors: Vec<Mirror>,
    /// When the first client got each tick.
    firsts: HashMap<u64, Instant>,
    /// How much later each client got it.
    waits: Vec<Duration>,
}

impl Crowd {
    fn join(work: Work, addr: SocketAddr, framing: Framing) -> anyhow::Result<Crowd> {
        let (streams, mirrors, firsts, waits) = Default::default();
        let mut crowd = Crowd { poll: Poll::new()?, streams, mirrors, firsts, waits };
        for index in 0..work.clients {
            let (mut stream, mut mirror) =
                (std::net::TcpStream::connect(addr)?, Mirror::new(work, framing));
            stream.write_all(&std::mem::take(&mut mirror.answers))?;
            stream.set_nonblocking(true)?;
            let mut stream = TcpStream::from_std(stream);
            crowd.poll.registry().register(&mut stream, Token(index), Interest::READABLE)?;
            crowd.streams.push(stream);
            crowd.mirrors.push(mirror);
        }
        crowd.read_until(|mirror| mirror.loaded)?;
        Ok(crowd)
    }

    fn read_until(&mut self, ready: fn(&Mirror) -> bool) -> anyhow::Result<()> {
        let (mut events, mut buf) = (Events::with_capacity(1024), vec![0; 1 << 16]);
        while !self.mirrors.iter().all(ready) {
            self.poll.poll(&mut events, Some(PATIENCE))?;
            ensure!(!events.is_empty(), "the server has gone silent");
            for Token(index) in events.iter().map(|event| event.token()) {
                let (stream, mirror) = (&mut self.streams[index], &mut self.mirrors[index]);
                let (now, before) = (Instant::now(), mirror.tick);
                loop {
                    match stream.read(&mut buf) {
                        Ok(0) => bail!("a client was closed"),
                        Ok(len) => mirror.receive(&buf[..len])?,
                        Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                        Err(error) => return Err(error.into()),
                    }
                }
                if mirror.tick != before {
                    self.waits.push(now - *self.firsts.entry(mirror.tick).or_insert(now));
                }
                stream.write_all(&std::mem::take(&mut mirror.answers))?;
            }
        }
        Ok(())
    }

    fn sample(self, cpu: Duration) -> Sample {
        let bytes = self.mirrors.iter().map(|mirror| mirror.bytes).sum();
        Sample::new(cpu, TICKS.into()).waited(self.waits).sent(bytes)
    }
}
