//! The client: one player, or one watcher.
//!
//! `lines` has what the server says, `commands` what the application says, and `journey` the way
//! to a table. `link` keeps the connection up, and `visit` builds the `view` of one table.

mod commands;
mod event;
mod journey;
mod lines;
mod link;
mod view;
mod visit;

use alloc::string::String;
use alloc::vec::Vec;

pub use self::event::{Departure, Destination, PlayerCommand, PlayerEvent, Stop};
pub use self::view::{Change, Clock, DealView, Question, TableView};

use self::journey::{GREETING, Stage};
use self::link::Link;
use self::visit::Visit;
use super::PlayerConfig;
use super::rules::{Action, Knowledge};
use super::wire::{Listing, ServerLine, Ticket};
use crate::engine::{Input, Machine, Outbox, Printable, Random, Seed, Time};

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
    /// The bot's move, and when to make it.
    held: Option<(Time, Action)>,
    /// When the bot was asked for a poignée, which counts toward the time of its card.
    turn_began: Option<Time>,
    /// Why the server would send the player back to the lobby now.
    departure: Departure,
    /// The text of a limit, if that was the last line: the reason for a close that follows.
    last_limit: Option<String>,
    /// The last deal that was counted as played at this table.
    counted: u32,
    deals_played: u32,
}

impl Player {
    /// A player that dials on its first turn.
    pub fn new(config: PlayerConfig, seed: Seed) -> Player {
        Player {
            link: Link::new(&config),
            random: seed.random(),
            stage: GREETING,
            destination: config.destination,
            tables: Vec::new(),
            visit: None,
            ticket: None,
            held: None,
            turn_began: None,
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

    /// What the seat knows of the deal, for a [bot](super::bot::decide).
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
            Input::Timer => {
                if let Some((_, action)) = self.held.take_if(|(due, _)| *due <= now) {
                    self.obey(PlayerCommand::Act(action), out);
                }
                if self.link.deadline().is_some_and(|due| due <= now) {
                    self.link.expire(now, &self.config, out);
                }
            }
            Input::Stop => self.stop(Stop::Quit, out),
            _ => {}
        }
    }

    fn command(&mut self, _: Time, command: PlayerCommand, out: &mut Out<'_>) {
        self.obey(command, out);
    }

    fn deadline(&self) -> Option<Time> {
        Time::earliest([self.link.deadline(), self.held.map(|(due, _)| due)])
    }
}
