//! The load: blocking clients of the extended dialect, each in a site of its own on loopback.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use oudler_runtimes::proto::engine::Encode;
use oudler_runtimes::proto::ogc::wire::extended::*;
use oudler_runtimes::proto::ogc::{BrowserConfig, Filter, Game};
use socket2::SockRef;

pub struct Client {
    socket: UdpSocket,
    token: Token,
    /// What a browser has read.
    place: (Epoch, u64, u64),
}

/// What a request for a list drew.
#[derive(Default)]
pub struct Read {
    /// How many different ones.
    pub games: u32,
    pub players: u32,
    pub bytes: usize,
    seen: Vec<bool>,
}

impl Client {
    pub fn many(numbers: Range<u32>) -> anyhow::Result<Vec<Client>> {
        numbers.map(Client::new).collect()
    }

    pub fn new(number: u32) -> anyhow::Result<Client> {
        let socket = UdpSocket::bind((Ipv4Addr::from_bits(0x7f01_0001 + (number << 8)), 0))?;
        socket.set_read_timeout(Some(Duration::from_secs(10)))?;
        SockRef::from(&socket).set_recv_buffer_size(1 << 20)?;
        Ok(Client { socket, token: Token::default(), place: Default::default() })
    }

    pub fn addr(&self) -> SocketAddr {
        self.socket.local_addr().expect("the socket is bound")
    }

    pub fn send(&self, server: SocketAddr, message: impl Encode) -> anyhow::Result<()> {
        self.socket.send_to(&encoded(message), server)?;
        Ok(())
    }

    pub fn receive(&self) -> anyhow::Result<Vec<u8>> {
        let mut buffer = [0; 1500];
        let len = self.socket.recv(&mut buffer).context("no answer came")?;
        Ok(buffer[..len].to_vec())
    }

    /// Gets a token, and as a browser starts with an empty table.
    pub fn prove(&mut self, server: SocketAddr) -> anyhow::Result<()> {
        self.send(server, Request { nonce: [0; 8], token: Token::default(), ask: Ask::Leave })?;
        let datagram = self.receive()?;
        let Answer::Token { token, epoch, since, .. } = decode(&datagram)?.0 else {
            bail!("no token came");
        };
        (self.token, self.place) = (token, (epoch, since, 0));
        Ok(())
    }

    /// Makes a browser's requests unlike those of others, so that it shares no pages with them.
    pub fn stand_apart(&mut self) {
        self.place.1 = 0;
    }

    pub fn announcement(&self, number: u32, game: &Game) -> Vec<u8> {
        announcement(self.token, number, game)
    }

    /// Announces the game of that number, and waits until it is listed.
    pub fn announce(&self, server: SocketAddr, number: u32, game: &Game) -> anyhow::Result<()> {
        self.send(server, self.announcement(number, game))?;
        self.acknowledgement().map(drop)
    }

    /// Returns its bytes.
    pub fn acknowledgement(&self) -> anyhow::Result<usize> {
        let datagram = self.receive()?;
        let (answer, _) = decode(&datagram)?;
        ensure!(matches!(answer, Answer::Listed { .. }), "not listed: {answer:?}");
        Ok(datagram.len())
    }

    /// Reads all that it lacks, with the window that a `Browser` has by default.
    pub fn list(&mut self, server: SocketAddr, reach: Reach) -> anyhow::Result<Read> {
        let (mut read, window) = (Read::default(), BrowserConfig::default().window);
        let mut next = Next::Ask;
        while next != Next::End {
            if next == Next::Ask {
                let (epoch, since, after) = self.place;
                let filter = Filter { game: Some(&b"BomberClone"[..]), ..Filter::default() };
                let list = List { epoch, since, after, reach, window, serial: 0, filter };
                self.send(
                    server,
                    Request { nonce: [0; 8], token: self.token, ask: Ask::List(list) },
                )?;
            }
            next = self.page(&mut read)?;
        }
        Ok(read)
    }

    pub fn page(&mut self, read: &mut Read) -> anyhow::Result<Next> {
        let datagram = self.receive()?;
        let (answer, items) = decode(&datagram)?;
        let Answer::Page(page) = answer else { bail!("no page came, but {answer:?}") };
        ensure!(std::mem::replace(&mut self.place.2, page.to) == page.from, "a page was lost");
        for item in Item::decode_all(items) {
            if let Item::Game(record) = item {
                read.seen.resize(read.seen.len().max(record.id as usize + 1), false);
                read.games +=
                    u32::from(!std::mem::replace(&mut read.seen[record.id as usize], true));
                read.players += u32::from(record.players);
            }
        }
        read.bytes += datagram.len();
        Ok(page.next)
    }
}

/// A change must add players, as their number is the revision too.
pub fn announcement(token: Token, number: u32, game: &Game) -> Vec<u8> {
    let secret = u128::from(number).to_le_bytes();
    // Games on one port of one address would be asked whether their hosts still live.
    let port = 0x8000 | number as u16 ^ (number >> 15) as u16;
    let ask = Ask::Announce { secret, revision: game.players.into(), port, game: game.borrowed() };
    encoded(Request { nonce: [0; 8], token, ask })
}

pub fn encoded(message: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    bytes
}

pub fn decode(datagram: &[u8]) -> anyhow::Result<(Answer, &[u8])> {
    Reply::decode(datagram).map(|(reply, rest)| (reply.answer, rest)).context("a malformed reply")
}

/// Lists a game for each host.
pub fn announce_all(hosts: &mut [Client], server: SocketAddr) -> anyhow::Result<()> {
    (0..).zip(hosts).try_for_each(|(number, host)| {
        host.prove(server)?;
        host.announce(server, number, &super::game(number, 1))
    })
}
