//! A client's lines: what each asks for, what it costs, and how it is refused.

use core::fmt::Write;
use core::net::IpAddr;

use super::client::Place;
use super::{Client, Out, Refusal, Server};
use crate::engine::{CloseReason, ConnId, Time};
use crate::tarot::wire::{BadLine, ClientLine, Name, ServerLine, Topic};

/// How many lines a client may send behind an entry that waits for the store.
const MAX_EARLY_LINES: usize = 100;

/// Whether an accepted line counts against [`ServerConfig::requests`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tarot) enum Cost {
    /// An answer, of which there is one for each question.
    Free,
    Request,
}

impl Server {
    pub(super) fn open(&mut self, now: Time, conn: ConnId, ip: IpAddr, out: &mut Out<'_>) {
        let pass = match self.door.admit(ip) {
            Ok(pass) => pass,
            Err(why) => {
                self.refuse(conn, (ip, None), Refusal::Gate(why), out);
                return out.close_for(conn, CloseReason::OverLimit);
            }
        };
        let client = Client::new(now, ip, pass, self.config.connections.trust.contains(ip));
        out.set_limits(conn, self.config.limits);
        self.clients.insert(conn, client);
        self.enter_lobby(now, conn, out);
    }

    pub(super) fn receive(&mut self, now: Time, conn: ConnId, payload: &[u8], out: &mut Out<'_>) {
        let Some(client) = self.clients.get_mut(conn).filter(|it| !it.is_dismissed) else { return };
        if let Some(fetching) = &mut client.fetching {
            if fetching.lines.len() >= MAX_EARLY_LINES {
                return self.dismiss(conn, Refusal::Flood, out);
            }
            return fetching.lines.push(payload.into());
        }
        self.wind_lobby_timer(now, conn);
        let outcome = match &ClientLine::parse(payload) {
            Ok(line) => self.obey(now, conn, line, out),
            Err(BadLine::Empty) => return,
            Err(bad) => Err(Refusal::Line(*bad)),
        };
        let Some(client) = self.clients.get_mut(conn) else { return };
        if outcome == Ok(Cost::Free) {
            client.loitered = core::time::Duration::ZERO;
        } else if !client.pay_for_request(now, self.config.requests) {
            self.dismiss(conn, Refusal::Flood, out);
        } else if let Err(refusal) = outcome {
            self.turn_down(conn, refusal, out);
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
            (ClientLine::GameList(prefix), _) => self.directory.send_list(conn, prefix, out),
            (ClientLine::Game(entry), Place::Lobby { .. }) => {
                self.enter(now, conn, entry, None, out)?
            }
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
    pub(super) fn ask_again(&mut self, conn: ConnId, out: &mut Out<'_>) {
        if let Place::Table(id) = self.clients[conn].place {
            return self.tables[id].ask_again(conn, out);
        }
        let Some(topic) = self.owed(conn) else { return };
        if topic == Topic::Game {
            self.directory.send_list(conn, "", out);
        }
        out.send(conn, ServerLine::Order(topic, None));
        out.send(conn, ServerLine::ask(topic));
    }

    /// Refuses a line, and repeats the open question.
    pub(super) fn turn_down(&mut self, conn: ConnId, why: Refusal, out: &mut Out<'_>) {
        if let Refusal::Gate(_) = why {
            return self.dismiss(conn, why, out);
        }
        self.refuse(conn, self.clients[conn].who(), why, out);
        self.ask_again(conn, out);
    }

    pub(super) fn dismiss(&mut self, conn: ConnId, why: Refusal, out: &mut Out<'_>) {
        let client = &mut self.clients[conn];
        (client.is_dismissed, client.fetching) = (true, None);
        self.lobby_timers.cancel(conn);
        self.refuse(conn, self.clients[conn].who(), why, out);
        out.close_for(conn, CloseReason::OverLimit);
    }

    pub(super) fn refuse(
        &mut self,
        conn: ConnId,
        (ip, nick): (IpAddr, Option<Name>),
        why: Refusal,
        out: &mut Out<'_>,
    ) {
        let (nick, code) = (nick.as_ref().map_or("-", Name::as_str), why.code());
        match why {
            // The text would show an operator who plays what is in another's hand.
            Refusal::Illegal(_) => log::info!("refused {ip} ({nick}): a move against the rules"),
            _ if why.is_miss() => log::debug!("told {ip} ({nick}): {why}"),
            _ => log::info!("refused {ip} ({nick}): {why}"),
        }
        *if why.is_miss() { &mut self.stats.misses } else { &mut self.stats.refusals } += 1;
        self.error_text.clear();
        write!(self.error_text, "{why}").expect("a string takes any text");
        out.send(conn, ServerLine::Error(code, &self.error_text));
    }
}
