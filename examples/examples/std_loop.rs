//! A registry in a loop of your own, with nothing but `std` and `oudler-proto`.
//!
//! `cargo run --example std_loop`

use std::io::{self, ErrorKind};
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use oudler_runtimes::os_seed;
use oudler_runtimes::proto::engine::{Datagrams, Engine, Service, Time, Wait, Wire};
use oudler_runtimes::proto::ogc::{Registry, RegistryConfig};

/// What the engine needs of your sockets. A stream server would add `write` and `close`.
struct Udp<'a>(&'a UdpSocket);

impl Wire for Udp<'_> {
    fn send_datagrams(&mut self, datagrams: Datagrams<'_>) {
        for datagram in datagrams {
            // One peer that cannot be reached is no reason to stop.
            let _ = self.0.send_to(datagram.payload, datagram.route.remote);
        }
    }
}

fn serve(socket: &UdpSocket) -> io::Result<()> {
    let mut engine = Engine::new(Registry::new(RegistryConfig::default(), os_seed()?));
    let start = Instant::now();
    let now = || Time::from(start.elapsed());
    let mut buffer = [0; 2048];
    loop {
        // A flush fires the timers, sends the output, and says how long you may sleep.
        let wait = engine.flush(now(), &mut Udp(socket));
        while let Some(event) = engine.next_event() {
            println!("{event:?}");
        }
        if wait == Wait::Again {
            continue;
        }
        socket.set_read_timeout(wait.timeout(now()).map(|it| it.max(Duration::from_millis(1))))?;
        match socket.recv_from(&mut buffer) {
            Ok((len, from)) => engine.datagram(now(), Service::MAIN, from, &buffer[..len]),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
            Err(error) => eprintln!("skipped: {error}"),
        }
    }
}

fn main() -> io::Result<()> {
    let (server, client) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    client.connect(server.local_addr()?)?;
    std::thread::spawn(move || serve(&server));

    client.send(b"GAME:Chess\t1.0\tFriday\tTCP4\t1\t2\topen")?;
    client.send(b"LISTALL:")?;
    let mut answer = [0; 512];
    let len = client.recv(&mut answer)?;
    let entry = String::from_utf8_lossy(&answer[..len]);
    println!("{entry}");
    assert!(entry.ends_with("Friday\topen\t1\t2"));
    Ok(())
}

#[test]
fn runs() -> io::Result<()> {
    main()
}
