//! The lobby: waiting in it, and the ways out of it to a table.

use rand::{RngExt, SeedableRng};

use super::client::Place;
use super::{Out, Refusal, Server};
use crate::engine::{self, ConnId, Random, Time};
use crate::tarot::table::{Role, Table, TableId};
use crate::tarot::wire::{Entry, Name, Setup};

/// Without the letters and digits that people mistake for each other.
const CODE_ALPHABET: &[u8] = b"23456789ABCDEFGHJKMNPQRSTUVWXYZ";
/// Just under 50 bits.
const CODE_LENGTH: usize = 10;

impl Server {
    pub(super) fn enter_lobby(&mut self, now: Time, conn: ConnId, out: &mut Out<'_>) {
        let Some(client) = self.clients.get_mut(conn) else { return };
        client.place = Place::Lobby { since: now };
        self.wind_lobby_timer(now, conn, now);
        self.ask_again(conn, out);
    }

    pub(super) fn wind_lobby_timer(&mut self, now: Time, conn: ConnId, since: Time) {
        let stay = self.config.lobby_stay.saturating_sub(self.clients[conn].loitered);
        let deadline = (now + self.config.lobby_silence).min(since + stay);
        self.lobby_timers.set(conn, deadline);
    }

    pub(super) fn enter(
        &mut self,
        now: Time,
        conn: ConnId,
        entry: &Entry,
        out: &mut Out<'_>,
    ) -> Result<(), Refusal> {
        let nick = self.clients[conn].nick.ok_or(Refusal::NoNick)?;
        let (id, role) = match entry {
            Entry::Create(name, setup) => {
                let id = self.create(now, conn, *name, *setup)?;
                (id, self.tables[id].admit_player(nick)?)
            }
            Entry::Join(name) => {
                let id = self.directory.find(name).ok_or(Refusal::NoTable)?;
                (id, self.tables[id].admit_player(nick)?)
            }
            Entry::Watch(name) => {
                let id = self.directory.find(name).ok_or(Refusal::NoTable)?;
                (id, self.tables[id].admit_watcher(&self.config)?)
            }
            Entry::Resume(ticket) => {
                let id = self.directory.find(&ticket.table).ok_or(Refusal::NoSeat)?;
                (id, self.tables[id].admit_returner(ticket.token)?)
            }
        };
        // A refusal to the creator would leave the table with nobody.
        if !(self.clients[conn].is_trusted() || matches!(entry, Entry::Create(..))) {
            self.tables[id].pay_for_arrival(now, role, &self.config)?;
        }
        self.seat(now, conn, id, role, out);
        Ok(())
    }

    fn seat(&mut self, now: Time, conn: ConnId, id: TableId, role: Role, out: &mut Out<'_>) {
        let client = &mut self.clients[conn];
        if let Place::Lobby { since } = core::mem::replace(&mut client.place, Place::Table(id)) {
            client.loitered += now - since;
        }
        self.lobby_timers.cancel(conn);
        self.at_table(now, id, out, |table, cx| table.arrive(conn, role, cx));
        self.saving.greet(conn, &self.tables[id], out);
    }

    fn create(
        &mut self,
        now: Time,
        conn: ConnId,
        name: Name,
        setup: Setup,
    ) -> Result<TableId, Refusal> {
        let name = if setup.private { self.draw_code() } else { name };
        if self.directory.find(&name).is_some() {
            return Err(Refusal::IdTaken);
        }
        let creator = self.clients[conn].ip;
        self.table_gate.admit(creator).map_err(|why| match why {
            engine::Refusal::Crowded => Refusal::TooManyOwnTables,
            _ => Refusal::TooManyTables,
        })?;
        let shuffles = Random::from_rng(&mut self.shuffles);
        let idle_at = now + self.config.idle_table;
        let id =
            self.tables.insert(Table::new(name, setup, Some(creator), idle_at, shuffles).into());
        self.directory.insert(&name, id);
        Ok(id)
    }

    fn draw_code(&mut self) -> Name {
        let mut letter = || CODE_ALPHABET[self.secrets.random_range(..CODE_ALPHABET.len())];
        Name::prefix((0..CODE_LENGTH).map(|_| letter().into())).expect("a code is a short word")
    }
}
