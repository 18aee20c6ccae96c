//! The client: one player, or one watcher.

mod event;
mod link;
mod view;
mod visit;

use alloc::borrow::ToOwned;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use rand::RngExt;

pub use self::event::{Departure, Destination, PlayerCommand, PlayerEvent, Stop};
pub use self::view::{Change, Clock, DealView, Question, TableView};

use self::link::Link;
use self::visit::Visit;
use super::rules::Knowledge;
use super::wire::{ClientLine, Entry, ErrorCode, Listing, MAX_LINE, ServerLine, Ticket, Topic};
use super::{PlayerConfig, bot};
use crate::engine::{CloseReason, Input, Machine, Outbox, Printable, Random, Seed, Time};

type Out<'a> = Outbox<'a, PlayerEvent>;

/// A tarot client. See the [module](super) for an example.
///
/// It dials, gives its nick and goes to its table. It keeps a picture of that table and the seat's
/// knowledge, and after a lost connection it dials again and takes its seat back.
#[derive(Debug)]
pub struct Player {
    config: PlayerConfig,
    link: Link,
    random: Random,
    stage: Stage,
    /// Where to go at the next `ASK_game`.
    destination: Option<Destination>,
    tables: Vec<Listing>,
    visit: Option<Visit>,
    ticket: Option<Ticket>,
    /// Why the server would send the player back to the lobby now.
    departure: Departure,
    /// The text of a limit, if that was the last line: the reason for a close that follows.
    last_limit: Option<String>,
    /// The last deal that was counted as played at this table.
    counted: u32,
    deals_played: u32,
}

/// How far this connection has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// `ASK_game` is to come, and `creating` is how to answer it for a `JoinOrCreate`.
    Expecting {
        creating: bool,
    },
    Lobby,
    Entering {
        to: Destination,
        creating: bool,
    },
    AtTable,
}

const GREETING: Stage = Stage::Expecting { creating: false };

impl Player {
    /// A player that dials on its first turn.
    pub fn new(config: PlayerConfig, seed: Seed) -> Player {
        Player {
            link: Link::new(),
            random: seed.random(),
            stage: GREETING,
            destination: config.destination,
            tables: Vec::new(),
            visit: None,
            ticket: None,
            departure: Departure::Chosen,
            last_limit: None,
            counted: 0,
            deals_played: 0,
            config,
        }
    }

    /// The server's latest list of tables.
    pub fn tables(&self) -> &[Listing] {
        &self.tables
    }

    /// The table that the player is at, or is trying to get back to.
    pub fn table(&self) -> Option<&TableView> {
        self.visit.as_ref().map(|visit| &visit.view)
    }

    /// What the seat knows of the deal, for a [bot](bot::decide).
    pub fn knowledge(&self) -> Option<&Knowledge> {
        self.visit.as_ref()?.knowledge.as_ref()
    }

    /// The way back to the latest seat that had one. Keep it to return from another process.
    pub fn ticket(&self) -> Option<Ticket> {
        self.ticket
    }

    /// How many played deals the player has seen end, at all its tables.
    pub fn deals_played(&self) -> u32 {
        self.deals_played
    }

    fn receive(&mut self, now: Time, line: &ServerLine<'_>, out: &mut Out<'_>) {
        let harmless = |text: &str| Printable(text).to_string();
        self.last_limit = None;
        match *line {
            ServerLine::AskNick => self.link.send(ClientLine::Nick(self.config.nick), out),
            ServerLine::AskGame => self.reach_lobby(out),
            ServerLine::GameList(ref tables) => {
                tables[..].clone_into(&mut self.tables);
                out.emit(PlayerEvent::Listed);
            }
            ServerLine::Table(id, setup) => {
                let way_back = match self.stage {
                    Stage::Entering { to: Destination::Entry(entry), .. } => Some(entry),
                    _ => None,
                };
                let way_back =
                    way_back.filter(|way| matches!(way, Entry::Watch(_) | Entry::Resume(_)));
                if self.visit.replace(Visit::new(id, setup, way_back)).is_none() {
                    self.counted = 0;
                }
                (self.stage, self.departure) = (Stage::AtTable, Departure::Chosen);
                // The application has changed its mind on the way.
                if self.destination.is_some() {
                    self.link.send(ClientLine::Leave, out);
                }
            }
            ServerLine::Token(ticket) => {
                self.ticket = Some(ticket);
                self.visit
                    .iter_mut()
                    .for_each(|visit| visit.way_back = Some(Entry::Resume(ticket)));
            }
            ServerLine::GameStopped(seat) if self.table().is_some_and(|t| t.seat != Some(seat)) => {
                self.departure = Departure::GameStopped(seat);
            }
            ServerLine::TableClosed(why) => self.departure = Departure::Closed(why),
            ServerLine::Replaced => self.stop(Stop::Replaced, out),
            ServerLine::Hint(answer) => {
                if let Some(action) = self.question().and_then(|open| answer.action(open.topic)) {
                    out.emit(PlayerEvent::Hint(action));
                }
            }
            ServerLine::Chat(seat, nick, text) => {
                out.emit(PlayerEvent::Chat { seat, nick, text: harmless(text) });
            }
            ServerLine::Notice(text) => out.emit(PlayerEvent::Notice(harmless(text))),
            ServerLine::Error(code, text) => self.refused(code, harmless(text), out),
            _ => self.follow_table(now, line, out),
        }
    }

    fn reach_lobby(&mut self, out: &mut Out<'_>) {
        let creating = match self.stage {
            Stage::Expecting { creating } => creating,
            // It answers a change of nick that was sent just before the entry.
            Stage::Entering { .. } => return,
            Stage::Lobby | Stage::AtTable => false,
        };
        let returning = self.stage != Stage::AtTable && self.destination.is_some();
        if !returning && self.visit.take().is_some() {
            out.emit(PlayerEvent::Left(self.departure));
        }
        if self.stage == Stage::AtTable {
            self.link.send(ClientLine::Nick(self.config.nick), out);
            self.stage = GREETING;
            return;
        }
        self.link.established();
        self.stage = Stage::Lobby;
        if !self.set_off(creating, out) {
            out.emit(PlayerEvent::Lobby);
        }
    }

    /// Leaves the lobby for the destination, if there is one.
    fn set_off(&mut self, creating: bool, out: &mut Out<'_>) -> bool {
        let Some(to) = self.destination.take() else { return false };
        let entry = match to {
            Destination::Entry(entry) => entry,
            Destination::JoinOrCreate(id, setup) if creating => Entry::Create(id, setup),
            Destination::JoinOrCreate(id, _) => Entry::Join(id),
        };
        self.link.send(ClientLine::Game(entry), out);
        self.stage = Stage::Entering { to, creating };
        true
    }

    fn refused(&mut self, code: ErrorCode, text: String, out: &mut Out<'_>) {
        // `unexpected` can only be about an earlier line, which crossed the end of a table.
        if let Stage::Entering { to, creating } = self.stage
            && code != ErrorCode::Unexpected
        {
            self.stage = GREETING;
            // Two who find no table both try to create it, and the loser joins.
            let try_other_way = if creating { ErrorCode::NameTaken } else { ErrorCode::NoTable };
            if matches!(to, Destination::JoinOrCreate(..))
                && code == try_other_way
                && self.destination.is_none()
            {
                (self.stage, self.destination) =
                    (Stage::Expecting { creating: !creating }, Some(to));
                return;
            }
        }
        self.visit.iter_mut().for_each(|visit| visit.repeating = code != ErrorCode::Illegal);
        self.last_limit = (code == ErrorCode::Limit).then(|| text.clone());
        out.emit(PlayerEvent::Refused(code, text));
    }

    fn follow_table(&mut self, now: Time, line: &ServerLine<'_>, out: &mut Out<'_>) {
        let Some(visit) = self.visit.as_mut().filter(|_| self.stage == Stage::AtTable) else {
            return;
        };
        let Some(change) = visit.observe(now, line, self.config.sheet_rows, out) else { return };
        let TableView { seat, deal: Some(deal), .. } = &visit.view else { return };
        if deal.working.is_some() && deal.ending.is_some() && deal.number != self.counted {
            (self.counted, self.deals_played) = (deal.number, self.deals_played.saturating_add(1));
        }
        match change {
            Change::TimedOut(late, _) if Some(late) == *seat => {
                self.departure = Departure::TimedOut
            }
            Change::Asked => self.play_by_itself(out),
            _ => {}
        }
    }

    fn play_by_itself(&mut self, out: &mut Out<'_>) {
        let (Some(auto), Some(question)) = (self.config.autoplay, self.question()) else { return };
        if question.topic == Topic::PlayAgain {
            let again = auto.deals.is_none_or(|deals| self.deals_played < deals.get());
            return self.answer(ClientLine::PlayAgain(again), out);
        }
        let seed = self.random.random();
        let decide = |known| bot::decide(known, auto.level, auto.level.budget(), seed);
        if let Some(action) = self.knowledge().and_then(decide) {
            self.answer(action.into(), out);
        }
    }

    fn question(&self) -> Option<Question> {
        self.visit.as_ref()?.question()
    }

    fn answer(&mut self, line: ClientLine<'_>, out: &mut Out<'_>) {
        if let Some(visit) = &mut self.visit
            && visit.question().is_some_and(|open| line.answers(open.topic))
        {
            visit.forget_question();
            self.departure = Departure::Chosen;
            self.link.send(line, out);
        }
    }

    fn leave(&mut self, out: &mut Out<'_>) {
        self.departure = Departure::Chosen;
        if self.stage == Stage::AtTable {
            self.link.send(ClientLine::Leave, out);
        } else if self.visit.take().is_some() {
            out.emit(PlayerEvent::Left(Departure::Chosen));
        }
    }

    fn disconnected(&mut self, now: Time, why: CloseReason, out: &mut Out<'_>) {
        let why = if self.link.is_dead() { CloseReason::Lost } else { why };
        let way_back = match core::mem::replace(&mut self.stage, GREETING) {
            Stage::Entering { to, .. } => Some(to),
            Stage::AtTable => self.visit.as_ref().and_then(|visit| visit.way_back).map(Into::into),
            Stage::Expecting { .. } | Stage::Lobby => None,
        };
        self.destination = self.destination.or(way_back);
        self.departure = Departure::Lost;
        if let Some(visit) = &mut self.visit {
            visit.live = false;
            visit.forget_question();
        }
        // A server that says why it closes is dialled again only for the sake of a seat.
        if let Some(limit) = self.last_limit.take().filter(|_| self.visit.is_none()) {
            return self.stop(Stop::Dismissed(limit), out);
        }
        match self.link.lost(now, &self.config, &mut self.random) {
            Some(wait) => out.emit(PlayerEvent::Reconnecting { why, wait }),
            None => self.stop(Stop::Unreachable(why), out),
        }
    }

    fn stop(&mut self, why: Stop, out: &mut Out<'_>) {
        if !self.link.is_stopped() {
            self.link.stop(out);
            out.emit(PlayerEvent::Stopped(why));
        }
    }
}

impl Machine for Player {
    type Command = PlayerCommand;
    type Event = PlayerEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Opened { conn, .. } if self.link.owns(conn) => {
                self.link.heard(now, conn, &self.config);
            }
            Input::Message { conn, payload } if self.link.owns(conn) => {
                self.link.heard(now, conn, &self.config);
                match &ServerLine::parse(payload) {
                    Ok(line) => self.receive(now, line, out),
                    Err(why) => log::debug!("tarot: skipped `{}`: {why}", Printable(payload)),
                }
            }
            Input::Closed { conn, why } if self.link.owns(conn) => self.disconnected(now, why, out),
            Input::Timer => self.link.expire(now, &self.config, out),
            Input::Stop => self.stop(Stop::Quit, out),
            _ => {}
        }
    }

    fn command(&mut self, _: Time, command: PlayerCommand, out: &mut Out<'_>) {
        // Room for any command's name. Text can only shrink on its way out.
        let fit = |text: &str| text.floor_char_boundary(MAX_LINE - 16);
        let line = match &command {
            &PlayerCommand::Go(to) => {
                self.leave(out);
                self.destination = Some(to);
                if self.stage == Stage::Lobby {
                    self.set_off(false, out);
                }
                return;
            }
            &PlayerCommand::Nick(nick) => {
                self.config.nick = nick;
                if self.stage != Stage::Lobby {
                    return;
                }
                self.stage = GREETING;
                ClientLine::Nick(nick)
            }
            &PlayerCommand::Act(action) => {
                // Announcements share a line, and one of another kind would be refused as no answer.
                if self.question().is_some_and(|open| open.topic == action.phase().into()) {
                    self.answer(action.into(), out);
                }
                return;
            }
            &PlayerCommand::PlayAgain(yes) => return self.answer(ClientLine::PlayAgain(yes), out),
            PlayerCommand::Leave => {
                self.destination = None;
                return self.leave(out);
            }
            PlayerCommand::Quit => return self.stop(Stop::Quit, out),
            PlayerCommand::List(prefix) => ClientLine::GameList(&prefix[..fit(prefix)]),
            PlayerCommand::Chat(text) => ClientLine::Chat(&text[..fit(text)]),
            PlayerCommand::Hint => ClientLine::Hint,
            PlayerCommand::Bots => ClientLine::Bots,
        };
        // Anywhere else, a refusal of it would be taken for that of an entry.
        if matches!(self.stage, Stage::Lobby | Stage::AtTable)
            || matches!(line, ClientLine::Nick(_))
        {
            self.link.send(line, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.link.deadline()
    }
}
