//! A client that breaks the protocols: it garbles, floods, trickles, or says nothing.

use std::net::SocketAddr;

use oudler_proto::engine::{ConnId, Encode, Endpoint, Framing, Input, Time};
use oudler_proto::ogc::Game;
use oudler_proto::ogc::wire::extended::{Ask, Request};
use oudler_proto::{feed, ogc, tarot, web};
use rand::RngExt;

use super::client::{Actor, Out};
use super::feed::CHAOS_PORT;
use super::stage::{Dice, Phase, SERVER, Stage};

const OGC: &[&[u8]] = &[
    b"LISTALL:",
    b"LISTGAMES:chess",
    b"LISTQUIT:",
    b"GAME:Chess\t1\tvandal\x1b[2J\tTCP4\t1\t2\twaiting\r\n",
    b"QUIT:",
    b"ENTRY:1",
];
const TAROT: &[&[u8]] = &[
    b"SAY_nick vandal\n",
    b"SAY_nick Bot2\nSAY_game join t0\n",
    b"SAY_nick eye\nSAY_game watch t0\n",
    b"SAY_nick x\nSAY_game create casual 3 t0\nSAY_bots\n",
    b"SAY_game resume t0 0123456789abcdef0123456789abcdef\n",
    b"SAY_bid GARDE\n",
    b"SAY_card 77\n",
    b"SAY_chien 0 1 2 3 4 5\n",
    b"SAY_announce NONE\n",
    b"SAY_play_again NO\n",
    b"SAY_chat \x1b[2J\xff\n",
    b"SAY_leave\n",
    b"ASK_game_list\n",
    b"ASK_hint\n",
];
const FEED: &[&[u8]] = &[
    b"\x05\0\0\x01\0\0\0",
    b"\x05\0\0\x02\0\0\0\x03\0\x01\x10\0",
    // Claims entity 2, moves it to NaN, and calls RPCs that are not a client's, or its owner's.
    b"\x03\0\x01\x15\x02",
    b"\x13\0\x02\x02\0\0\0\xf0\0\0\xc0\x7f\0\0\0\0\0\0\0\0\0",
    b"\x13\0\x02\x03\0\0\0\xf0\0\0\x80\x3f\0\0\0\0\0\0\0\0\0",
    b"\x07\0\x02\x01\0\0\0\0\x09",
    b"\x07\0\x02\x02\0\0\0\x02!",
    b"\x06\0\x02\x04\0\0\0\x03",
    b"\x03\0\x01\x12\x01",
];
const WEB: &[&[u8]] = &[
    b"GET / HTTP/1.1\r\nHost: server\r\n\r\n",
    b"GET /echo?1 HTTP/1.1\r\n\r\n",
    b"POST / HTTP/1.0\r\nContent-Length: 9\r\n\r\n",
    b"GET /tarot HTTP/1.1\r\nHost: server\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
      Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
    b"\x81\x8a\0\0\0\0SAY_nick v",
    b"\x01\x81\0\0\0\0S",
    b"\x89\x80\0\0\0\0",
    b"\x88\x80\0\0\0\0",
];

pub struct Vandal {
    port: u16,
    phrases: &'static [&'static [u8]],
    habit: Habit,
    conns: Vec<ConnId>,
    /// What it has yet to trickle.
    pending: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Habit {
    Babble,
    Flood,
    Trickle,
    /// Opens connections and says nothing.
    Hoard,
}

impl Vandal {
    pub fn new(stage: &mut Stage) -> Vandal {
        let targets = [
            (ogc::PORT, OGC),
            (tarot::PORT, TAROT),
            (feed::PORT, FEED),
            (CHAOS_PORT, FEED),
            (web::PORT, WEB),
        ];
        let (port, phrases) = stage.dice.pick(&targets);
        let habits = [Habit::Babble, Habit::Babble, Habit::Flood, Habit::Trickle, Habit::Hoard];
        let habit = stage.dice.pick(&habits);
        Vandal { port, phrases, habit, conns: Vec::new(), pending: Vec::new() }
    }

    fn phrase(&self, dice: &mut Dice) -> Vec<u8> {
        let mut bytes = dice.pick(self.phrases).to_vec();
        if self.port == ogc::PORT && dice.one_in(4) {
            let (secret, game) = (dice.0.random(), Game::new("Chess"));
            let ask = Ask::Announce { secret, revision: 0, port: 1, game: game.borrowed() };
            bytes.clear();
            Request { nonce: [0; 8], token: dice.0.random(), ask }.encode(&mut bytes);
        }
        let at = dice.below(bytes.len());
        match dice.below(24) {
            0 | 1 => bytes[at] = dice.0.random(),
            2 => bytes.truncate(at),
            3 => _ = bytes.splice(at..at, vec![b'A'; dice.pick(&[100, 2_000, 20_000])]),
            _ => {}
        }
        bytes
    }
}

impl Actor for Vandal {
    fn handle(&mut self, _: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>) {
        match input {
            // The first phrases are those that get a client in.
            Input::Opened { conn, .. } if self.habit != Habit::Hoard && !stage.dice.one_in(4) => {
                out.send(conn, stage.dice.pick(&self.phrases[..2]));
            }
            Input::Closed { conn, .. } => self.conns.retain(|&other| other != conn),
            _ => {}
        }
    }

    fn whim(&mut self, _: Time, stage: &mut Stage, out: &mut Out<'_>) {
        if stage.phase > Phase::Storm {
            return self.conns.iter().for_each(|&conn| out.close(conn));
        }
        stage.counts.add("fault: acts of vandals");
        let (dice, server) = (&mut stage.dice, SocketAddr::new(SERVER, self.port));
        let times = if self.habit == Habit::Flood && dice.one_in(8) { dice.below(200) } else { 1 };
        let phrase = self.phrase(dice);
        if self.port == ogc::PORT {
            return (0..times).for_each(|_| out.send_to(server, &phrase));
        }
        match (self.habit, self.conns.first()) {
            (Habit::Hoard, _) | (_, None) => {
                if self.conns.len() < 40 {
                    self.conns.push(out.dial(&Endpoint::tcp(server, Framing::Raw)));
                }
            }
            (Habit::Trickle, Some(&conn)) => {
                if self.pending.is_empty() {
                    self.pending.extend(phrase.iter().rev());
                }
                self.pending.pop().into_iter().for_each(|byte| out.send(conn, &[byte][..]));
            }
            (_, Some(&conn)) if dice.one_in(40) => out.close(conn),
            (_, Some(&conn)) => (0..times).for_each(|_| out.send(conn, &phrase)),
        }
    }
}
