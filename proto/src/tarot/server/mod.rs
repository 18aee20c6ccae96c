//! The server: connections, the lobby, and the tables behind it.

mod client;
mod directory;
mod event;
mod lobby;
mod refusal;
mod thinking;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::net::IpAddr;

use slotmap::SlotMap;

pub use self::event::{FinishedDeal, ServerCommand, ServerEvent};
pub use self::thinking::{Decision, Thought};
pub(super) use self::{client::Client, refusal::Refusal, thinking::*};

use self::client::Place;
use self::directory::Directory;
use super::ServerConfig;
use super::table::{Context, Table, TableId};
use super::wire::{BadLine, ClientLine, ServerLine, Topic};
use crate::engine::{
    CloseReason, ConnId, ConnMap, ConnectionCaps, Gate, Input, Machine, Outbox, Random, Seed, Time,
    Timers,
};

pub(super) type Out<'a> = Outbox<'a, ServerEvent>;

/// A tarot server. See the [module](super) for an example.
///
/// It works with every event ignored. Its bots play their best when each
/// [`ServerEvent::Think`] is answered, from any thread.
#[derive(Debug)]
pub struct Server {
    config: ServerConfig,
    gate: Gate,
    clients: ConnMap<Client>,
    lobby_timers: Timers<ConnId>,
    /// Counts tables by their creator's address.
    table_gate: Gate,
    tables: SlotMap<TableId, Table>,
    table_timers: Timers<TableId>,
    directory: Directory,
    thinking: Thinking,
    secrets: Random,
    shuffles: Random,
    /// Those whom a table has just sent back to the lobby.
    leavers: Vec<ConnId>,
    error_text: String,
}

impl Server {
    /// A server with no table. `seed` must be secret, as tokens and codes come from it.
    pub fn new(config: ServerConfig, seed: Seed) -> Server {
        Server {
            gate: Gate::new(config.connections.clone()),
            clients: ConnMap::new(),
            lobby_timers: Timers::default(),
            table_gate: Gate::new(ConnectionCaps {
                total: config.max_tables,
                per_address: config.tables_per_address,
                trust: config.connections.trust.clone(),
            }),
            tables: SlotMap::with_key(),
            table_timers: Timers::default(),
            directory: Directory::default(),
            thinking: Thinking::default(),
            secrets: seed.derive("tarot secrets").random(),
            shuffles: config.shuffle_seed.as_ref().unwrap_or(&seed).derive("tarot deals").random(),
            leavers: Vec::new(),
            error_text: String::new(),
            config,
        }
    }

    /// How many clients are connected: in the lobby, seated or watching.
    pub fn players(&self) -> usize {
        self.clients.len()
    }

    /// How many may be.
    pub fn max_players(&self) -> usize {
        self.config.connections.total
    }

    /// How many tables are open.
    pub fn tables(&self) -> usize {
        self.tables.len()
    }

    fn open(&mut self, now: Time, conn: ConnId, ip: IpAddr, out: &mut Out<'_>) {
        if let Err(why) = self.gate.admit(ip) {
            log::info!("tarot: refused {ip}: {why}");
            self.send_error(conn, Refusal::Gate(why), out);
            return out.close(conn);
        }
        out.set_limits(conn, self.config.limits);
        self.clients.insert(conn, Client::new(now, ip, self.config.connections.trust.contains(ip)));
        self.enter_lobby(now, conn, out);
    }

    fn receive(&mut self, now: Time, conn: ConnId, payload: &[u8], out: &mut Out<'_>) {
        let Some(client) = self.clients.get(conn) else { return };
        if let Place::Lobby { since } = client.place {
            self.wind_lobby_timer(now, conn, since);
        }
        let outcome = match &ClientLine::parse(payload) {
            Ok(line) => self.obey(now, conn, line, out),
            Err(BadLine::Empty) => return,
            Err(bad) => Err(Refusal::Line(*bad)),
        };
        let Some(client) = self.clients.get_mut(conn) else { return };
        if outcome != Ok(Cost::Free) && !client.pay_for_request(now, self.config.requests) {
            self.dismiss(conn, Refusal::Flood, out);
        } else if let Err(refusal) = outcome {
            self.send_error(conn, refusal, out);
            self.ask_again(conn, out);
        }
    }

    fn obey(
        &mut self,
        now: Time,
        conn: ConnId,
        line: &ClientLine<'_>,
        out: &mut Out<'_>,
    ) -> Result<Cost, Refusal> {
        if self.crosses_withdrawal(now, conn, line, out) {
            return Ok(Cost::Free);
        }
        let client = &mut self.clients[conn];
        match (line, client.place) {
            (ClientLine::Ping, _) => out.send(conn, ServerLine::Pong),
            (&ClientLine::Nick(nick), Place::Lobby { .. }) => {
                client.nick = Some(nick);
                self.ask_again(conn, out);
            }
            _ if client.nick.is_none() => return Err(Refusal::NoNick),
            (ClientLine::GameList(prefix), _) => out.send(conn, self.directory.list(prefix)),
            (ClientLine::Game(entry), Place::Lobby { .. }) => self.enter(now, conn, entry, out)?,
            (_, Place::Lobby { .. }) => return Err(Refusal::InLobby),
            (_, Place::Table(id)) => {
                return self.at_table(now, id, out, |table, cx| table.obey(conn, line, cx));
            }
        }
        Ok(Cost::Request)
    }

    /// Whether `line` answers a question that was withdrawn while it travelled.
    fn crosses_withdrawal(
        &mut self,
        now: Time,
        conn: ConnId,
        line: &ClientLine<'_>,
        out: &mut Out<'_>,
    ) -> bool {
        let Some((topic, at)) = self.clients[conn].withdrawn else { return false };
        let answers_open = self.owed(conn).is_some_and(|open| line.answers(open));
        let crosses = line.answers(topic) && (!answers_open || now - at < self.config.crossing);
        if crosses || answers_open {
            self.clients[conn].withdrawn = None;
        }
        if crosses && answers_open {
            self.ask_again(conn, out);
        }
        crosses
    }

    fn owed(&self, conn: ConnId) -> Option<Topic> {
        let client = &self.clients[conn];
        match client.place {
            Place::Lobby { .. } if client.nick.is_none() => Some(Topic::Nick),
            Place::Lobby { .. } => Some(Topic::Game),
            Place::Table(id) => self.tables[id].owed_by(conn),
        }
    }

    /// Puts the question that the client owes an answer to, if there is one.
    fn ask_again(&mut self, conn: ConnId, out: &mut Out<'_>) {
        if let Place::Table(id) = self.clients[conn].place {
            return self.tables[id].ask_again(conn, out);
        }
        let Some(topic) = self.owed(conn) else { return };
        if topic == Topic::Game {
            out.send(conn, self.directory.list(""));
        }
        out.send(conn, ServerLine::Order(topic, None));
        out.send(conn, ServerLine::ask(topic));
    }

    /// Lets a table act, then brings its timer, its listing and those who left it up to date.
    fn at_table<R>(
        &mut self,
        now: Time,
        id: TableId,
        out: &mut Out<'_>,
        act: impl FnOnce(&mut Table, &mut Context<'_, '_>) -> R,
    ) -> R {
        let Server { config, clients, thinking, secrets, leavers, .. } = self;
        let table = &mut self.tables[id];
        let seated = table.seated();
        let result =
            act(table, &mut Context { now, id, config, clients, thinking, secrets, leavers, out });
        if table.is_closed() {
            self.directory.remove(table);
            self.table_gate.release(table.creator);
            self.table_timers.cancel(id);
            self.tables.remove(id);
        } else {
            self.table_timers.set(id, table.deadline(config));
            if table.seated() != seated {
                self.directory.update(table);
            }
        }
        for index in 0..self.leavers.len() {
            self.enter_lobby(now, self.leavers[index], out);
        }
        self.leavers.clear();
        result
    }

    fn closed(&mut self, now: Time, conn: ConnId, why: CloseReason, out: &mut Out<'_>) {
        let Some(client) = self.clients.remove(conn) else { return };
        self.gate.release(client.ip);
        self.lobby_timers.cancel(conn);
        match why {
            CloseReason::TooLong => self.send_error(conn, Refusal::LineTooLong, out),
            // The tables stay as they are: nobody has left them.
            CloseReason::Stopping => return,
            _ => {}
        }
        if let Place::Table(id) = client.place
            && self.tables.contains_key(id)
        {
            self.at_table(now, id, out, |table, cx| table.disconnect(conn, cx));
        }
    }

    fn expire(&mut self, now: Time, out: &mut Out<'_>) {
        // The rest stay due, and get the next turn.
        const MOST_IN_ONE_TURN: usize = 256;
        for _ in 0..MOST_IN_ONE_TURN {
            if let Some(conn) = self.lobby_timers.pop_due(now) {
                self.dismiss(conn, Refusal::LobbyTimeout, out);
            } else if let Some(id) = self.table_timers.pop_due(now) {
                self.at_table(now, id, out, Table::expire);
            } else if let Some((table, decision)) = self.thinking.pop_overdue(now) {
                self.deliver(now, table, decision, out);
            } else {
                break;
            }
        }
    }

    fn deliver(&mut self, now: Time, table: TableId, decision: Decision, out: &mut Out<'_>) {
        if self.tables.contains_key(table) {
            self.at_table(now, table, out, |table, cx| table.decided(decision, cx));
        }
    }

    fn dismiss(&mut self, conn: ConnId, why: Refusal, out: &mut Out<'_>) {
        log::debug!("tarot: closing {}: {why}", self.clients[conn].ip);
        self.send_error(conn, why, out);
        out.close(conn);
    }

    fn send_error(&mut self, conn: ConnId, refusal: Refusal, out: &mut Out<'_>) {
        self.error_text.clear();
        write!(self.error_text, "{refusal}").expect("a string takes any text");
        out.send(conn, ServerLine::Error(refusal.code(), &self.error_text));
    }
}

impl Machine for Server {
    type Command = ServerCommand;
    type Event = ServerEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Opened { conn, peer } => self.open(now, conn, peer.ip(), out),
            Input::Message { conn, payload } => self.receive(now, conn, payload, out),
            Input::Closed { conn, why } => self.closed(now, conn, why, out),
            Input::Timer => self.expire(now, out),
            Input::Stop => {
                out.broadcast(self.clients.keys(), ServerLine::Notice("the server is stopping"));
            }
            Input::Datagram { .. } | Input::Drained { .. } => {}
        }
    }

    fn command(&mut self, now: Time, command: ServerCommand, out: &mut Out<'_>) {
        let ServerCommand::Decided(decision) = command;
        if let Some(table) = self.thinking.answered(now, decision) {
            self.deliver(now, table, decision, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        let (lobby, tables) = (self.lobby_timers.deadline(), self.table_timers.deadline());
        Time::earliest([lobby, tables, self.thinking.deadline()])
    }
}

/// Whether an accepted line counts against [`ServerConfig::requests`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cost {
    /// An answer, of which there is one for each question.
    Free,
    Request,
}
