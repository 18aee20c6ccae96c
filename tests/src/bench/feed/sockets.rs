//! Real sockets at 20 ticks a second, so that each tick finds the caches as cold as it would.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::Framing;
use oudler_runtimes::proto::feed::FRAMING;

use super::mirror::{Mirror, summary};
use super::swarm::{Swarm, Work};
use crate::bench::{Sample, server_cpu};
use crate::{LOOPBACK, PATIENCE, Spawned};

pub const TICKS: u32 = 40;
const TICK: Duration = Duration::from_millis(50);

/// A WebSocket here starts after its upgrade, which is no part of a tick.
pub fn served(work: Work, runtime: Runtime, framing: Framing) -> anyhow::Result<Sample> {
    let (server, addr) = Spawned::tcp(runtime, Swarm::server(work), framing);
    let mut crowd = Crowd::join(work, addr, framing)?;
    let start = Instant::now();
    let cpu = server_cpu(|| {
        server.command(Box::new(|swarm, _| swarm.start(TICKS)));
        crowd.read_until(|mirror| mirror.done)
    })?;
    let pace = f64::from(TICKS) / start.elapsed().as_secs_f64();
    let server = server.stop();
    crowd.mirrors.iter().try_for_each(|mirror| mirror.check(server.world()))?;
    let note = format!("{}, {pace:.1} ticks a second", summary(&crowd.mirrors));
    Ok(Sample::new(cpu, TICKS.into()).noting(note))
}

/// Sleeps, and writes each client bytes that are ready made.
pub fn bare(work: Work, script: &[Vec<u8>]) -> anyhow::Result<Sample> {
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
        let start = Instant::now();
        for (tick, bytes) in (0..).zip(&script[1..]) {
            thread::sleep((start + TICK * tick).saturating_duration_since(Instant::now()));
            streams.iter_mut().try_for_each(|stream| stream.write_all(bytes))?;
        }
        Ok(streams)
    });
    let mut crowd = Crowd::join(work, addr, FRAMING)?;
    let cpu = server_cpu(|| {
        go.send(())?;
        crowd.read_until(|mirror| mirror.done)
    })?;
    server.join().expect("the bare loop does not panic")?;
    Ok(Sample::new(cpu, TICKS.into()).noting(summary(&crowd.mirrors)))
}

struct Crowd {
    poll: Poll,
    streams: Vec<TcpStream>,
    mirrors: Vec<Mirror>,
}

impl Crowd {
    fn join(work: Work, addr: SocketAddr, framing: Framing) -> anyhow::Result<Crowd> {
        let mut crowd = Crowd { poll: Poll::new()?, streams: Vec::new(), mirrors: Vec::new() };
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
                loop {
                    match stream.read(&mut buf) {
                        Ok(0) => bail!("a client was closed"),
                        Ok(len) => mirror.receive(&buf[..len])?,
                        Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                        Err(error) => return Err(error.into()),
                    }
                }
                stream.write_all(&std::mem::take(&mut mirror.answers))?;
            }
        }
        Ok(())
    }
}
