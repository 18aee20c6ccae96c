//! The lobby: waiting in it, and the ways out of it to a table.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::time::Duration;

use super::client::Place;
use super::door::{Pass, TICKET_TIMEOUT};
use super::fetch::{Fetch, Fetched, Fetching};
use super::{Out, Refusal, Server, ServerEvent};
use crate::engine::{ConnId, Time};
use crate::tarot::table::{Role, TableId, TableKey};
use crate::tarot::wire::Entry;

/// How long a client waits for the store before it is told to try again.
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// The table that an entry leads to.
enum Found {
    Open(TableId),
    Waiting(TableKey),
}

impl Server {
    pub(super) fn enter_lobby(&mut self, now: Time, conn: ConnId, out: &mut Out<'_>) {
        let Some(client) = self.clients.get_mut(conn) else { return };
        client.place = Place::Lobby { since: now };
        self.wind_lobby_timer(now, conn);
        self.ask_again(conn, out);
    }

    pub(super) fn wind_lobby_timer(&mut self, now: Time, conn: ConnId) {
        let client = &self.clients[conn];
        let Place::Lobby { since } = client.place else { return };
        let stay = match client.pass {
            Pass::Ordinary => self.config.lobby_stay,
            Pass::Reserve => TICKET_TIMEOUT,
        };
        let deadline = since + stay.saturating_sub(client.loitered);
        self.lobby_timers.set(conn, deadline.min(now + self.config.lobby_silence));
    }

    pub(super) fn lobby_timer_expired(&mut self, now: Time, conn: ConnId, out: &mut Out<'_>) {
        let client = &mut self.clients[conn];
        if let Some(fetching) = &client.fetching {
            let claim = fetching.claim;
            self.fetched(now, Fetched { conn, claim, record: None }, out);
        } else if client.pass == Pass::Ordinary {
            self.dismiss(conn, Refusal::LobbyTimeout, out);
        } else if let Err(why) = self.door.promote(client.ip, &mut client.pass) {
            self.dismiss(conn, Refusal::Gate(why), out);
        } else {
            self.wind_lobby_timer(now, conn);
        }
    }

    /// Seats the client, or asks the store for its table unless that has just been `fetched`.
    pub(super) fn enter(
        &mut self,
        now: Time,
        conn: ConnId,
        entry: &Entry,
        fetched: Option<&Fetched>,
        out: &mut Out<'_>,
    ) -> Result<(), Refusal> {
        let client = &mut self.clients[conn];
        let (ip, nick) = (client.ip, client.nick.ok_or(Refusal::NoNick)?);
        if !matches!(entry, Entry::Resume(_)) {
            self.door.promote(ip, &mut client.pass).map_err(Refusal::Gate)?;
        }
        let (id, role) = match (entry, self.find(entry)) {
            (&Entry::Create(name, setup), _) => {
                let id = self.create(now, ip, name, setup, out)?;
                (id, self.tables[id].admit(entry, nick, &self.config)?)
            }
            (_, Some(Found::Open(id))) => {
                let role = self.tables[id].admit(entry, nick, &self.config)?;
                if !self.clients[conn].is_trusted() {
                    self.tables[id].pay_for_arrival(now, role, &self.config)?;
                }
                (id, role)
            }
            (_, Some(Found::Waiting(key))) => {
                let waiting = self.waiting.get(key).ok_or(Refusal::NoTable)?;
                let (claim, kept) = (waiting.claim, waiting.record.clone());
                let record = match (&kept, fetched.filter(|fetched| fetched.claim == claim)) {
                    (Some(record), _) => &record[..],
                    (None, Some(fetched)) => fetched.record.as_ref().ok_or(Refusal::Unreadable)?,
                    (None, None) => {
                        let fetching = Fetching { entry: *entry, claim, lines: Vec::new() };
                        self.clients[conn].fetching = Some(Box::new(fetching));
                        self.lobby_timers.set(conn, now + FETCH_TIMEOUT);
                        out.emit(ServerEvent::Fetch(Fetch::new(key, conn, claim)));
                        return Ok(());
                    }
                };
                let table = self.read_table(now, key, record).map_err(|why| {
                    log::error!("the record of a table that waits is damaged: {why}");
                    Refusal::Unreadable
                })?;
                let role = table.admit(entry, nick, &self.config).map_err(|why| match why {
                    Refusal::TableFull => Refusal::TableWaits,
                    other => other,
                })?;
                (self.wake(now, ip, table, matches!(entry, Entry::Resume(_)), out)?, role)
            }
            (Entry::Resume(_), None) => return Err(Refusal::NoSeat),
            (_, None) => return Err(Refusal::NoTable),
        };
        self.seat(now, conn, id, role, out);
        Ok(())
    }

    /// Goes on with the entry that waited for the store, and then with the lines that followed it.
    pub(super) fn fetched(&mut self, now: Time, fetched: Fetched, out: &mut Out<'_>) {
        let conn = fetched.conn;
        let Some(client) = self.clients.get_mut(conn) else { return };
        let Some(fetching) = client.fetching.take_if(|it| it.claim == fetched.claim) else {
            return;
        };
        self.wind_lobby_timer(now, conn);
        if let Err(why) = self.enter(now, conn, &fetching.entry, Some(&fetched), out) {
            self.turn_down(conn, why, out);
        }
        fetching.lines.iter().for_each(|line| self.receive(now, conn, line, out));
    }

    fn find(&self, entry: &Entry) -> Option<Found> {
        match *entry {
            Entry::Create(..) => None,
            Entry::Join(id) | Entry::Watch(id) => {
                let open = self.directory.find(id).map(Found::Open);
                open.or_else(|| self.waiting.latest(id).map(Found::Waiting))
            }
            Entry::Resume(ticket) => {
                TableKey::candidates(ticket.table, ticket.token).into_iter().find_map(|key| {
                    let open = self.directory.get(key).map(Found::Open);
                    open.or_else(|| self.waiting.get(key).map(|_| Found::Waiting(key)))
                })
            }
        }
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
}
