//! Clients that behave badly, from many loopback addresses.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use socket2::{Domain, Socket, Type};

use crate::Served;

/// Fewer than any service lets in from one address.
const CLIENTS_AN_ADDRESS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    NeverReads,
    Trickles,
    Floods,
    SaysNothing,
}

impl Habit {
    pub const ALL: [Habit; 4] =
        [Habit::NeverReads, Habit::Trickles, Habit::Floods, Habit::SaysNothing];
}

/// Clients of one habit on every port. One that is closed comes back.
pub struct Crowd {
    habit: Habit,
    clients: Vec<Client>,
    datagram_senders: Vec<UdpSocket>,
}

struct Client {
    from: Ipv4Addr,
    to: SocketAddr,
    /// What it says first, and then again and again.
    speech: (&'static [u8], Vec<u8>),
    said: usize,
    stream: Option<TcpStream>,
    next: Instant,
}

/// Connects from the loopback address of the client with that number.
pub fn connect(number: usize, to: SocketAddr) -> io::Result<TcpStream> {
    connect_from(address(number), to)
}

impl Crowd {
    /// One client in ten comes from the trusted address, so no limit for addresses saves the server.
    pub fn new(served: &Served, habit: Habit, size: usize) -> io::Result<Crowd> {
        let speeches: [(_, &[u8], &[u8]); 3] = [
            (served.tarot, b"SAY_nick pest\n", b"ASK_game_list\n"),
            (served.feed, b"\x05\0\0\x01\0\0\0", b"\x06\0\x02\xff\xff\xff\x7f\x01"),
            (served.web, b"", b"GET / HTTP/1.1\r\nHost: pest\r\n\r\n"),
        ];
        let client = |number: usize| {
            let (to, opening, refrain) = speeches[number % 3];
            let from =
                if number.is_multiple_of(10) { Ipv4Addr::LOCALHOST } else { address(number) };
            let speech = (opening, refrain.repeat(1000));
            Client { from, to, speech, said: 0, stream: None, next: Instant::now() }
        };
        let sender = |number| {
            let socket = UdpSocket::bind((address(number * CLIENTS_AN_ADDRESS), 0))?;
            socket.connect(served.ogc).map(|()| socket)
        };
        let senders = if habit == Habit::Floods { size } else { 0 };
        Ok(Crowd {
            habit,
            clients: (0..size).map(client).collect(),
            datagram_senders: (0..senders).map(sender).collect::<io::Result<_>>()?,
        })
    }

    /// The same crowd, all behind one untrusted address.
    pub fn behind_one_address(mut self) -> Crowd {
        self.clients.iter_mut().for_each(|client| client.from = address(0));
        self
    }

    /// Gives each client one go.
    pub fn misbehave(&mut self) -> io::Result<()> {
        for socket in &self.datagram_senders {
            socket.send(b"LISTALL:")?;
            socket.send(b"GAME:Pest\t1\tflood\tUDP4\t0\t0\topen")?;
            socket.send(&[0xff; 600])?;
        }
        for client in self.clients.iter_mut().filter(|client| client.next <= Instant::now()) {
            if client.stream.is_none() {
                (client.stream, client.said) = (Some(connect_from(client.from, client.to)?), 0);
            }
            match client.act(self.habit) {
                Err(error) if error.kind() != ErrorKind::WouldBlock => client.stream = None,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Client {
    fn act(&mut self, habit: Habit) -> io::Result<()> {
        let Some(mut stream) = self.stream.as_ref() else { return Ok(()) };
        let (opening, refrain) = &self.speech;
        let words = match self.said.checked_sub(opening.len()) {
            Some(past) => &refrain[past % refrain.len()..],
            None => &opening[self.said..],
        };
        let (length, pause) = match habit {
            Habit::NeverReads => (words.len(), Duration::from_millis(100)),
            Habit::Floods => (words.len(), Duration::ZERO),
            Habit::Trickles => (1, Duration::from_secs(1)),
            Habit::SaysNothing => (0, Duration::from_secs(1)),
        };
        self.next = Instant::now() + pause;
        if habit != Habit::NeverReads && matches!(stream.read(&mut [0; 1 << 16]), Ok(0)) {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.said += stream.write(&words[..length])?;
        Ok(())
    }
}

fn address(number: usize) -> Ipv4Addr {
    let block = number / CLIENTS_AN_ADDRESS;
    Ipv4Addr::new(127, 1 + (block / 256) as u8, block as u8, 1)
}

fn connect_from(from: Ipv4Addr, to: SocketAddr) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    // A reset leaves no port in TIME_WAIT, of which a flood would soon run out.
    socket.set_linger(Some(Duration::ZERO))?;
    socket.bind(&SocketAddr::from((from, 0)).into())?;
    socket.connect(&to.into())?;
    socket.set_nonblocking(true)?;
    Ok(socket.into())
}
