//! Who comes to a table and who goes.

use rand::RngExt;

use super::{Audience, Context, Narrator, Table, by_seat};
use crate::engine::{ConnId, Time};
use crate::tarot::rules::Seat;
use crate::tarot::server::Refusal;
use crate::tarot::wire::{BySeat, Closure, Entry, Holder, Kind, Name, ServerLine, Ticket, Token};
use crate::tarot::{ServerConfig, ServerEvent};

const KNOWABLE_DEALS: &str =
    "the deals here can be known in advance, as they come from a seed or a file";

/// Whoever has a seat. The table's audience has their connection, if they are present.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sitter {
    pub nick: Name,
    pub token: Option<Token>,
    /// Set while a person is away. Before the game, it ends their reservation. During it, the table
    /// closes and waits once this has passed for everyone.
    pub kept_until: Option<Time>,
    /// Set while they are likely to be dialling again, and no bot is to move for them yet.
    pub expected_until: Option<Time>,
    /// Timeouts in a row.
    pub timeouts: u8,
    /// Whether they have agreed to the next deal.
    pub agreed: bool,
}

impl Sitter {
    pub fn new(nick: Name, token: Option<Token>) -> Sitter {
        Sitter { nick, token, kept_until: None, expected_until: None, timeouts: 0, agreed: false }
    }
}

/// What a client has been admitted as.
#[derive(Clone, Copy, Debug)]
pub(in crate::tarot) enum Role {
    Newcomer(Seat, Name),
    /// Back with a ticket, after their reservation ran out.
    Standby(Seat, Name, Token),
    Returner(Seat),
    Watcher,
}

impl Table {
    pub fn admit(&self, entry: &Entry, nick: Name, config: &ServerConfig) -> Result<Role, Refusal> {
        match *entry {
            Entry::Create(..) | Entry::Join(_) => {
                let seat = self.free_seat().ok_or(Refusal::TableFull)?;
                let is_free = !self.has_nick(&nick);
                is_free.then_some(Role::Newcomer(seat, nick)).ok_or(Refusal::NickTaken)
            }
            Entry::Watch(_) => {
                let room = self.audience.watchers().len() < config.max_watchers;
                room.then_some(Role::Watcher).ok_or(Refusal::TooManyWatchers)
            }
            Entry::Resume(Ticket { token, .. }) => {
                let held = self.sitters().find(|(_, sitter)| sitter.token == Some(token));
                let standby =
                    || Some(Role::Standby(self.free_seat()?, self.standby.nick_of(token)?, token));
                held.map(|(seat, _)| Role::Returner(seat)).or_else(standby).ok_or(Refusal::NoSeat)
            }
        }
    }

    pub fn arrive(&mut self, conn: ConnId, role: Role, cx: &mut Context<'_, '_>) {
        cx.out.send(conn, ServerLine::Table(self.id, self.setup));
        match role {
            Role::Newcomer(seat, nick) => {
                let token = self.is_kept().then(|| self.key().token(cx.secrets.random()));
                self.sitters[seat.index()] = Some(Sitter::new(nick, token));
                if let Some(absent) = self.standby.give_way(&nick, self.free_seats()) {
                    log::info!("{nick} took the seat that {absent} had left before a game");
                }
                if self.setup.kind == Kind::Solo {
                    self.seat_bots();
                }
                self.sit_down(conn, seat, cx);
                if token.is_some() {
                    self.safety.promised = cx.saving.promise(cx.now, self, [conn], cx.out);
                }
            }
            Role::Standby(seat, nick, token) => {
                self.standby.remove(token);
                self.sitters[seat.index()] = Some(Sitter::new(nick, Some(token)));
                self.sit_down(conn, seat, cx);
            }
            Role::Returner(seat) => self.sit_down(conn, seat, cx),
            Role::Watcher => {
                self.audience.add_watcher(conn);
                cx.out.send(conn, ServerLine::Seats(self.holders()));
                cx.out.send(conn, self.resume_line(None));
            }
        }
        self.catch_up(conn, cx);
        if self.has_knowable_deals(cx.config) {
            cx.out.send(conn, ServerLine::Notice(KNOWABLE_DEALS));
        }
        if !matches!(role, Role::Watcher) {
            self.ask_again(conn, cx.out);
            self.advance(cx);
        }
    }

    /// The client asked to go, or ran out of time too often.
    pub(super) fn leave(&mut self, conn: ConnId, cx: &mut Context<'_, '_>) {
        match self.audience.seat_of(conn) {
            Some(seat) if self.deal.is_some() && self.setup.kind == Kind::Tarot => {
                self.stop_game(seat, cx);
            }
            Some(seat) => {
                self.release(conn, cx);
                if self.deal.is_some() { self.keep_seat(seat, cx) } else { self.vacate(seat, cx) }
            }
            None => self.release(conn, cx),
        }
    }

    /// The client's connection is gone. Unlike leaving, that keeps a seat even before the game.
    pub fn disconnect(&mut self, conn: ConnId, cx: &mut Context<'_, '_>) {
        match self.audience.seat_of(conn) {
            Some(seat) if self.setup.kind != Kind::Tarot => {
                self.audience.remove(conn);
                // Only once, or dropping and returning would hold the turn for ever.
                if !core::mem::replace(&mut self.turn.dropped[seat.index()], true) {
                    self.sitter(seat).expected_until = Some(cx.now + cx.config.redial);
                }
                self.keep_seat(seat, cx);
            }
            _ => self.leave(conn, cx),
        }
    }

    /// The player wants no other deal, and will not be back.
    pub(super) fn retire(&mut self, seat: Seat, cx: &mut Context<'_, '_>) {
        if self.setup.kind == Kind::Tarot {
            return self.stop_game(seat, cx);
        }
        if let Some(conn) = self.audience.conn(seat) {
            self.release(conn, cx);
        }
        self.vacate(seat, cx);
    }

    /// Takes a seat from a player who has no connection to it: a bot gets it if the game is on.
    pub(super) fn vacate(&mut self, seat: Seat, cx: &mut Context<'_, '_>) {
        self.sitters[seat.index()] = None;
        self.host.take_if(|host| *host == seat);
        if self.deal.is_some() {
            self.seat_bots();
        }
        self.seats_freed(cx);
    }

    pub(super) fn seats_freed(&mut self, cx: &mut Context<'_, '_>) {
        if self.holders().iter().flatten().all(|&holder| holder == Holder::Bot) {
            return self.close(ServerLine::TableClosed(Closure::Empty), cx);
        }
        self.seats_changed(cx);
    }

    /// Before the game, frees the seats that are reserved until `time` at most. Their players stand by.
    pub(super) fn end_reservations(&mut self, time: Time) {
        while self.deal.is_none()
            && let Some((until, seat)) =
                self.sitters().filter_map(|(seat, it)| Some((it.kept_until?, seat))).min()
            && until <= time
        {
            if let Some(Sitter { nick, token: Some(token), .. }) = self.sitters[seat.index()].take()
            {
                self.standby.push(nick, token);
            }
            self.host.take_if(|host| *host == seat);
        }
    }

    pub(super) fn invite_bots(&mut self, cx: &mut Context<'_, '_>) -> Result<(), Refusal> {
        if self.setup.kind != Kind::Casual || self.deal.is_some() {
            return Err(Refusal::NoBots);
        }
        // Bots need no seat of their own to play, so those who stand by get theirs back.
        for (nick, token) in core::mem::take(&mut self.standby).iter() {
            let Some(seat) = self.free_seat() else { break };
            self.sitters[seat.index()] =
                Some(Sitter { kept_until: Some(cx.now), ..Sitter::new(nick, Some(token)) });
        }
        self.seat_bots();
        self.seats_changed(cx);
        Ok(())
    }

    /// Closes a table that is not in use, as its room is needed.
    pub fn give_way(&mut self, cx: &mut Context<'_, '_>) {
        if self.is_attended() {
            log::warn!("there is no room for more tables: ended the idle game at {}", self.id);
        }
        let why = if self.is_attended() { Closure::Idle } else { Closure::Empty };
        self.close(ServerLine::TableClosed(why), cx);
    }

    /// Says why to everyone, and sends them back to the lobby. Their tickets stay good.
    pub(super) fn close(&mut self, why: ServerLine<'_>, cx: &mut Context<'_, '_>) {
        self.tell(why, cx);
        for conn in self.audience.all() {
            self.withdraw_question(conn, cx);
            cx.leavers.push(conn);
        }
        self.empty_seats(Time::MAX);
        self.end_reservations(Time::MAX);
        self.closed = true;
    }

    /// The server stops, and may run again. Nobody has left the table, and nobody is told anything.
    pub fn adjourn(&mut self, cx: &mut Context<'_, '_>) {
        self.empty_seats(cx.now + cx.config.regroup);
        (self.clock_runs, self.closed) = (false, !self.is_kept());
    }

    /// Forgets every connection. Those who were playing are expected back until `time`.
    fn empty_seats(&mut self, time: Time) {
        for (seat, _) in core::mem::take(&mut self.audience).players() {
            if let Some(sitter) = &mut self.sitters[seat.index()] {
                (sitter.kept_until, sitter.expected_until) = (Some(time), Some(time));
            }
        }
    }

    pub(super) fn tell_totals(&self, cx: &mut Context<'_, '_>) {
        for (seat, conn) in self.audience.players() {
            cx.out.send(conn, self.resume_line(Some(seat)));
        }
        cx.out.broadcast(self.audience.watchers().iter().copied(), self.resume_line(None));
    }

    pub(super) fn sitters(&self) -> impl Iterator<Item = (Seat, &Sitter)> {
        let slots = self.setup.players.seats().zip(&self.sitters);
        slots.filter_map(|(seat, sitter)| Some((seat, sitter.as_ref()?)))
    }

    pub(super) fn sitter(&mut self, seat: Seat) -> &mut Sitter {
        self.sitters[seat.index()].as_mut().expect("only a taken seat acts")
    }

    pub(super) fn nicks(&self) -> BySeat<Name> {
        self.sitters.each_ref().map(|sitter| Some(sitter.as_ref()?.nick))
    }

    pub(super) fn free_seat(&self) -> Option<Seat> {
        self.setup.players.seats().find(|seat| self.sitters[seat.index()].is_none())
    }

    pub(super) fn free_seats(&self) -> usize {
        self.setup.players.count() - usize::from(self.seated())
    }

    fn sit_down(&mut self, conn: ConnId, seat: Seat, cx: &mut Context<'_, '_>) {
        if let Some(old) = self.audience.seats[seat.index()].replace(conn) {
            cx.out.send(old, ServerLine::Replaced);
            cx.out.close(old);
        }
        let sitter = self.sitter(seat);
        if sitter.kept_until.take().is_some() {
            (sitter.timeouts, sitter.expected_until) = (0, None);
        }
        cx.clients[conn].nick = Some(sitter.nick);
        if let Some(token) = sitter.token {
            cx.out.send(conn, ServerLine::Token(Ticket { table: self.id, token }));
        }
        self.tell_seats(cx);
    }

    fn catch_up(&mut self, conn: ConnId, cx: &mut Context<'_, '_>) {
        self.sheet.send(conn, cx.out);
        if let Some(deal) = &self.deal {
            let seat = self.audience.seat_of(conn);
            let mut narrator = Narrator { audience: &Audience::only(conn, seat), out: cx.out };
            match seat {
                Some(_) => narrator.replay(self.deals, deal),
                None => narrator.summary(self.deals, deal),
            }
        }
        if !self.start_or_stop_clock(cx) && self.clock_runs {
            cx.out.send(conn, self.clock_line(cx));
        }
        cx.out.send(conn, ServerLine::Live);
    }

    fn stop_game(&mut self, leaver: Seat, cx: &mut Context<'_, '_>) {
        cx.out.emit(ServerEvent::GameStopped(self.id, leaver));
        self.close(ServerLine::GameStopped(leaver), cx);
    }

    fn release(&mut self, conn: ConnId, cx: &mut Context<'_, '_>) {
        self.withdraw_question(conn, cx);
        self.audience.remove(conn);
        cx.leavers.push(conn);
    }

    fn keep_seat(&mut self, seat: Seat, cx: &mut Context<'_, '_>) {
        self.sitter(seat).kept_until = Some(cx.now + self.longest_absence(seat, cx.config));
        self.seats_changed(cx);
    }

    fn seat_bots(&mut self) {
        while let Some(seat) = self.free_seat() {
            // A person may have taken the obvious name.
            let mut names = (0..).map(|more| {
                let place = char::from(b'0' + seat.place() as u8);
                Name::prefix("Bot".chars().chain([place]).chain(core::iter::repeat_n('_', more)))
            });
            let nick = names.find_map(|name| name.ok().filter(|name| !self.has_nick(name)));
            self.sitters[seat.index()] = nick.map(|nick| Sitter::new(nick, None));
        }
    }

    fn seats_changed(&mut self, cx: &mut Context<'_, '_>) {
        self.tell_seats(cx);
        self.start_or_stop_clock(cx);
        self.advance(cx);
    }

    fn tell_seats(&self, cx: &mut Context<'_, '_>) {
        self.tell(ServerLine::Seats(self.holders()), cx);
        self.tell_totals(cx);
    }

    fn has_nick(&self, nick: &Name) -> bool {
        self.sitters().any(|(_, sitter)| sitter.nick.matches(nick))
    }

    pub(super) fn holders(&self) -> BySeat<Holder> {
        by_seat(self.setup.players, |seat| self.holder(seat))
    }

    pub(super) fn holder(&self, seat: Seat) -> Option<Holder> {
        Some(match (self.audience.conn(seat), self.sitters[seat.index()].as_ref()?.kept_until) {
            (Some(_), _) => Holder::Person,
            (None, Some(_)) => Holder::Away,
            (None, None) => Holder::Bot,
        })
    }

    fn resume_line(&self, place: Option<Seat>) -> ServerLine<'static> {
        let (players, nicks) = (self.setup.players, self.nicks());
        let total = |seat: Seat| nicks[seat.index()].map(|_| self.totals[seat.index()]);
        ServerLine::Resume(place, players, nicks, by_seat(players, total))
    }
}
