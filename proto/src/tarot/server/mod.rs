//! The server: connections, the lobby, and the tables behind it.

mod client;
mod directory;
mod door;
mod event;
mod fetch;
mod lobby;
mod occupancy;
mod opening;
mod refusal;
mod requests;
mod saving;
mod storage;
mod thinking;
mod waiting;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

pub use self::event::{FinishedDeal, ServerCommand, ServerEvent, ServerStats};
pub use self::fetch::{Fetch, Fetched};
pub use self::storage::Indexer;
pub use self::thinking::{Decision, Thought};
pub(super) use self::{
    client::Client,
    refusal::Refusal,
    requests::Cost,
    saving::{Safety, Saving},
    thinking::*,
};

use self::client::Place;
use self::directory::Directory;
use self::door::Door;
use self::occupancy::Occupancy;
use self::waiting::Waiting;
use super::ServerConfig;
use super::table::{Context, Table, TableId};
use super::wire::ServerLine;
use crate::engine::{
    CloseReason, ConnId, ConnMap, Input, Machine, Outbox, Random, Seed, Time, Timers,
};

pub(super) type Out<'a> = Outbox<'a, ServerEvent>;
/// Boxed, so that no turn has to move them all to make room for one more.
type Tables = slotmap::SlotMap<TableId, Box<Table>>;

/// A tarot server. See the [module](super) for an example.
///
/// It works with every event ignored. Its bots play their best when each
/// [`ServerEvent::Think`] is answered, from any thread. Once [restored](crate::engine::Restore),
/// it saves its `casual` and `solo` tables through [`ServerEvent::Save`].
///
/// Such a table that is not in use closes, and waits for its players for as long as there is room:
/// in memory, or in the store after [`restore_index`](Self::restore_index).
#[derive(Debug)]
pub struct Server {
    config: ServerConfig,
    /// When it was restored, and the latest time that it has been told.
    started: Time,
    clock: Time,
    door: Door,
    clients: ConnMap<Client>,
    lobby_timers: Timers<ConnId>,
    occupancy: Occupancy,
    tables: Tables,
    table_timers: Timers<TableId>,
    directory: Directory,
    waiting: Waiting,
    thinking: Thinking,
    saving: Saving,
    stats: ServerStats,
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
            started: Time::ZERO,
            clock: Time::ZERO,
            door: Door::new(&config.connections),
            clients: ConnMap::new(),
            lobby_timers: Timers::default(),
            occupancy: Occupancy::new(&config),
            tables: Tables::with_key(),
            table_timers: Timers::default(),
            directory: Directory::default(),
            waiting: Waiting::default(),
            thinking: Thinking::default(),
            saving: Saving::new(&seed),
            stats: ServerStats::default(),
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

    /// Its figures, at no cost.
    pub fn stats(&self) -> ServerStats {
        ServerStats {
            clients: self.players(),
            tables: self.tables(),
            waiting: self.waiting.len(),
            thoughts: self.thinking.waiting(),
            saving_fails: self.saving.is_failing(),
            ..self.stats
        }
    }

    /// Lets a table act, then brings its timer, its listing, its record and those who left it up to date.
    fn at_table<R>(
        &mut self,
        now: Time,
        id: TableId,
        out: &mut Out<'_>,
        act: impl FnOnce(&mut Table, &mut Context<'_, '_>) -> R,
    ) -> R {
        let Server { config, clients, thinking, saving, stats, secrets, leavers, .. } = self;
        let table = &mut self.tables[id];
        let (seated, was_attended) = (table.seated(), table.is_attended());
        let cx = &mut Context {
            now,
            id,
            config,
            clients,
            thinking,
            saving,
            stats,
            secrets,
            leavers,
            out,
        };
        let result = act(table, cx);
        if was_attended || table.is_attended() {
            table.last_use = self.waiting.next_use();
        }
        if !(table.is_attended() || table.is_closed() || self.occupancy.counts(id)) {
            table.give_way(cx);
        }
        if table.is_closed() {
            self.put_away(now, id);
        } else {
            self.table_timers.set(id, table.deadline(config));
            self.occupancy.update(id, table.disuse(), table.last_use);
            if table.seated() != seated {
                let name = table.id;
                self.relist(name);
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
        self.door.release(client.ip, client.pass);
        self.lobby_timers.cancel(conn);
        if why == CloseReason::TooLong {
            self.refuse(conn, client.who(), Refusal::LineTooLong, out);
        }
        if let Place::Table(id) = client.place
            && self.tables.contains_key(id)
        {
            self.at_table(now, id, out, |table, cx| match why {
                CloseReason::Stopping => table.adjourn(cx),
                _ => table.disconnect(conn, cx),
            });
        }
    }

    fn expire(&mut self, now: Time, out: &mut Out<'_>) {
        // The rest stay due, and get the next turn.
        const MOST_IN_ONE_TURN: usize = 64;
        for _ in 0..MOST_IN_ONE_TURN {
            if let Some(conn) = self.lobby_timers.pop_due(now) {
                self.lobby_timer_expired(now, conn, out);
            } else if let Some(id) = self.table_timers.pop_due(now) {
                self.at_table(now, id, out, Table::expire);
            } else if let Some((table, decision)) = self.thinking.pop_due(now) {
                self.deliver(now, table, decision, out);
            } else {
                break;
            }
            out.progressed();
        }
        self.save_if_due(now, out);
    }

    fn deliver(&mut self, now: Time, table: TableId, decision: Decision, out: &mut Out<'_>) {
        if self.tables.contains_key(table) {
            self.at_table(now, table, out, |table, cx| table.decided(decision, cx));
        }
    }
}

impl Machine for Server {
    type Command = ServerCommand;
    type Event = ServerEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.clock = now;
        match input {
            Input::Opened { conn, peer } => self.open(now, conn, peer.ip(), out),
            Input::Message { conn, payload } => self.receive(now, conn, payload, out),
            Input::Closed { conn, why } => self.closed(now, conn, why, out),
            Input::Timer => self.expire(now, out),
            Input::Stop => {
                out.broadcast(self.clients.keys(), ServerLine::Notice("the server is stopping"));
                self.save_all(now, out);
            }
            Input::Datagram { .. } | Input::Drained { .. } | Input::Resolved { .. } => {}
        }
    }

    fn command(&mut self, now: Time, command: ServerCommand, out: &mut Out<'_>) {
        self.clock = now;
        match command {
            ServerCommand::Decided(decision) => {
                if let Some(table) = self.thinking.answered(now, decision) {
                    self.deliver(now, table, decision, out);
                }
            }
            ServerCommand::Saved(receipt) => self.take_receipt(now, receipt, out),
            ServerCommand::Fetched(fetched) => self.fetched(now, fetched, out),
        }
    }

    fn deadline(&self) -> Option<Time> {
        let (lobby, tables) = (self.lobby_timers.deadline(), self.table_timers.deadline());
        Time::earliest([lobby, tables, self.thinking.deadline(), self.saving.deadline()])
    }

    fn clock(&self) -> Time {
        self.clock
    }
}
