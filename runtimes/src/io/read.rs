//! Taking one socket's share of a turn's input.

use std::io::{self, Read};

use oudler_proto::engine::{ConnId, Engine, Framing, Machine, Service, Time};

use super::sockets::{Entry, Sockets};
use super::{Direction, Reactor, Role, SHORT_IO_MEANS_BLOCKED, Token, open};

const ACCEPTS_PER_VISIT: usize = 16;
const BATCHES_PER_VISIT: usize = 32;
/// A peer that sends this much at once waits with the heavy ones, until it sends less.
const QUIET_READ: usize = 1 << 10;

/// What a visit leaves a socket with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Left {
    /// It would block, so the reactor must report it.
    Nothing,
    /// It had more than its share.
    More,
    /// The engine wants no input from it for now.
    Unwanted,
    /// It has been replaced, and all that it received has been read.
    Done,
    /// It cannot accept for lack of descriptors or memory. Trying at once would spin.
    Exhausted,
}

pub(super) struct Visit<'a, M: Machine, R: Reactor> {
    pub now: Time,
    pub engine: &'a mut Engine<M>,
    pub sockets: &'a mut Sockets<R>,
    pub buffer: &'a mut [u8],
}

impl<M: Machine, R: Reactor> Visit<'_, M, R> {
    pub fn read(&mut self, token: Token) -> Left {
        let left = match self.sockets.entries[token].role {
            Role::Listener { service, framing } => self.accept(token, service, framing),
            Role::Port(_) => match self.receive_datagrams(token) {
                Left::Nothing if self.sockets.is_replaced(token) => Left::Done,
                left => left,
            },
            Role::Dialling(conn) => self.finish_dial(token, conn),
            Role::Stream(conn) => self.read_stream(token, conn),
        };
        if left == Left::Nothing {
            R::arm(&self.sockets.entries[token].watched, Direction::Read);
        }
        left
    }

    fn accept(&mut self, token: Token, service: Service, framing: Framing) -> Left {
        for _ in 0..ACCEPTS_PER_VISIT {
            match R::attempt(&self.sockets.entries[token].watched, open::accept) {
                Ok((socket, peer)) => match self.engine.accept(self.now, service, peer, framing) {
                    Ok(conn) => {
                        if self.sockets.add(socket, Role::Stream(conn)).is_err() {
                            self.engine.broken(self.now, conn);
                        }
                    }
                    Err(refusal) => log::info!("refused {peer}: {refusal}"),
                },
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Left::Nothing,
                Err(error) if is_one_peers_trouble(&error) => {}
                Err(error) => {
                    log::debug!("cannot accept: {error}");
                    return Left::Exhausted;
                }
            }
        }
        Left::More
    }

    fn receive_datagrams(&mut self, token: Token) -> Left {
        let Entry { watched, role: Role::Port(port), .. } = &mut self.sockets.entries[token] else {
            return Left::Unwanted;
        };
        let service = port.service;
        for _ in 0..BATCHES_PER_VISIT {
            let deliver =
                |from, payload: &[u8]| self.engine.datagram(self.now, service, from, payload);
            match R::attempt(watched, |socket| port.receive(socket, deliver)) {
                Ok(true) => {}
                Ok(false) => return Left::Nothing,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Left::Nothing,
                // Some systems report here that an earlier send went nowhere.
                Err(error) => log::debug!("skipped a datagram error: {error}"),
            }
        }
        Left::More
    }

    fn finish_dial(&mut self, token: Token, conn: ConnId) -> Left {
        let entry = &mut self.sockets.entries[token];
        let connected = R::attempt(&entry.watched, |socket| match socket.take_error()? {
            Some(error) => Err(error),
            None => socket.peer_addr(),
        });
        match connected {
            Ok(_) => {
                entry.role = Role::Stream(conn);
                self.engine.connected(self.now, conn);
                return Left::More;
            }
            Err(error) if error.kind() == io::ErrorKind::NotConnected => {
                R::arm(&entry.watched, Direction::Write);
            }
            Err(error) => {
                log::debug!("a dial failed: {error}");
                self.engine.broken(self.now, conn);
            }
        }
        Left::Unwanted
    }

    fn read_stream(&mut self, token: Token, conn: ConnId) -> Left {
        if !self.engine.wants_input(conn) {
            return Left::Unwanted;
        }
        let entry = &mut self.sockets.entries[token];
        let buffer = if entry.heavy { &mut *self.buffer } else { &mut self.buffer[..QUIET_READ] };
        match R::attempt(&entry.watched, |mut socket| socket.read(buffer)) {
            Ok(0) => self.engine.end_of_input(self.now, conn),
            Ok(count) => {
                entry.heavy = count >= QUIET_READ;
                self.engine.receive(self.now, conn, &buffer[..count]);
                let drained = SHORT_IO_MEANS_BLOCKED && count < buffer.len() && !entry.hung_up;
                return if drained { Left::Nothing } else { Left::More };
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Left::Nothing,
            Err(_) => self.engine.broken(self.now, conn),
        }
        Left::Unwanted
    }
}

/// `accept` also reports what befell a connection while it waited, which must not rest the listener.
fn is_one_peers_trouble(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    matches!(
        error.kind(),
        ConnectionAborted | ConnectionReset | HostUnreachable | NetworkDown | NetworkUnreachable
    )
}
