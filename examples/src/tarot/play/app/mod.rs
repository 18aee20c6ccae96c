//! All that the client knows and decides, as a machine with no I/O.

mod choice;
mod journal;
mod keys;
mod lobby;
mod moves;
mod news;
mod pace;

use std::time::Duration;

use oudler_runtimes::proto::engine::{Child, Input, Machine, Outbox, Time};
use oudler_runtimes::proto::tarot::rules::{Card, Seat};
use oudler_runtimes::proto::tarot::wire::{Entry, Kind, Name, Setup};
use oudler_runtimes::proto::tarot::{DealView, Player, PlayerCommand, Stop, TableView};
use ratatui::crossterm::event::Event;
use ratatui::layout::Rect;

pub use self::choice::{Choice, in_display_order};
pub use self::journal::{Journal, Voice};
pub use self::keys::{Editor, Panel, Purpose, Target};
pub use self::lobby::{Field, Form, Lobby};
pub use self::pace::Pace;

use self::pace::Pacer;
use super::ticket::Tickets;
use super::words::{Lang, signed};

const SECOND: Duration = Duration::from_secs(1);
const RING_AFTER: Duration = Duration::from_secs(45);

/// What the user chose, on the command line or since.
pub struct Settings {
    pub lang: Lang,
    pub nick: Name,
    pub pace: Pace,
    /// What a new table starts from.
    pub setup: Setup,
    /// The server as the user gave it. There is none for someone who plays alone.
    pub server: Option<String>,
    pub tickets: Tickets,
}

impl Settings {
    /// It is `casual`, as a `solo` table gets no set deals.
    pub fn local_table(&self, setup: Setup) -> Entry {
        let id = Name::id("local").expect("a plain word is an id");
        Entry::Create(id, Setup { kind: Kind::Casual, private: true, ..setup })
    }
}

/// What the [`App`] wants of the program around it.
pub enum Report {
    /// Draw it, and call [`App::drawn`].
    Changed,
    /// A move is due from a user who may be looking elsewhere.
    Bell,
    /// Keep these for the next run.
    Tickets(Tickets),
    Stopped(Stop),
}

pub struct App {
    pub settings: Settings,
    pub lobby: Lobby,
    /// The table as far as it has been shown, which lags behind the player's.
    pub table: Option<TableView>,
    pub choice: Option<Choice>,
    pub journal: Journal,
    /// A line that stays until the user's next move.
    pub remark: Option<String>,
    pub panel: Option<Panel>,
    pub editor: Option<Editor>,
    pub reconnecting: bool,
    /// Whether to ask about a chelem, whatever the hand.
    pub wants_chelem: bool,
    /// Who led the last trick, if the user saw it.
    pub last_leader: Option<Seat>,

    player: Child<Player>,
    pacer: Pacer,
    /// Who played the latest card that was shown.
    /// The last notice at this table, which the server repeats at each return.
    last_notice: String,
    last_player: Option<Seat>,
    /// The card to play once a poignée has been declined.
    after_poignee: Option<Card>,
    commands: Vec<PlayerCommand>,
    /// What the last frame had to click on.
    targets: Vec<(Rect, Target)>,
    stored_tickets: Tickets,
    awaits_drawing: bool,
    /// When the user last did anything.
    last_seen: Time,
    now: Time,
}

impl App {
    pub fn new(settings: Settings, player: Player, entry: Option<Entry>) -> App {
        let mut app = App {
            lobby: Lobby::default(),
            table: None,
            choice: None,
            journal: Journal::default(),
            remark: None,
            panel: None,
            editor: None,
            reconnecting: false,
            wants_chelem: false,
            last_leader: None,
            player: Child::new(player),
            pacer: Pacer::default(),
            last_notice: String::new(),
            last_player: None,
            after_poignee: None,
            commands: Vec::new(),
            targets: Vec::new(),
            stored_tickets: settings.tickets.clone(),
            awaits_drawing: false,
            last_seen: Time::ZERO,
            now: Time::ZERO,
            settings,
        };
        entry.into_iter().for_each(|entry| app.go(entry));
        app
    }

    pub fn drawn(&mut self, targets: Vec<(Rect, Target)>) {
        (self.targets, self.awaits_drawing) = (targets, false);
    }

    pub fn player(&self) -> &Player {
        self.player.machine()
    }

    pub fn is_local(&self) -> bool {
        self.settings.server.is_none()
    }

    pub fn deal(&self) -> Option<&DealView> {
        self.table.as_ref()?.deal.as_ref()
    }

    pub fn seat(&self) -> Option<Seat> {
        self.table.as_ref()?.seat
    }

    pub fn nick(&self, seat: Seat) -> &str {
        let nick = self.table.as_ref().and_then(|table| table.nicks[seat.index()].as_ref());
        nick.map_or("-", Name::as_str)
    }

    /// Who is about to pick up the whole trick that lies on the table.
    pub fn trick_winner(&self) -> Option<Seat> {
        self.pacer.trick_winner()
    }

    /// What is left on the turn clock, while it runs.
    pub fn time_left(&self) -> Option<Duration> {
        let clock = self.player().table()?.clock.filter(|_| !self.reconnecting)?;
        Some(clock.ends - self.now)
    }

    /// Each player's total as one line, if a deal was played.
    pub fn totals(&self) -> Option<String> {
        let table = self.player().table().filter(|table| !table.sheet.is_empty())?;
        let seats = table.nicks.iter().zip(table.totals);
        let each =
            seats.filter_map(|(nick, total)| Some(format!("{} {}", (*nick)?, signed(total?))));
        Some(each.collect::<Vec<_>>().join(", "))
    }

    /// The question that the server has put, as a choice yet to be made.
    fn open_choice(&self) -> Option<Choice> {
        let question = self.player().table()?.deal?.question?;
        Some(Choice::new(question, self.player().knowledge()))
    }

    /// Carries out all that an input set off.
    fn settle(&mut self, out: &mut Outbox<'_, Report>) {
        loop {
            for event in self.player.events().collect::<Vec<_>>() {
                self.hear(event, out);
            }
            while let Some(beat) = self.pacer.pop(self.now, self.settings.pace) {
                let was_asked = self.choice.is_some();
                self.show(beat);
                let absent = !self.is_local() && self.now - self.last_seen > RING_AFTER;
                if absent && !was_asked && self.choice.is_some() {
                    out.emit(Report::Bell);
                }
            }
            self.refresh_lobby();
            if self.commands.is_empty() {
                break;
            }
            let (command, now) = (self.commands.remove(0), self.now);
            self.player.with(out, |player, out| player.command(now, command, out));
        }
        if self.stored_tickets != self.settings.tickets {
            self.stored_tickets.clone_from(&self.settings.tickets);
            out.emit(Report::Tickets(self.stored_tickets.clone()));
        }
        if !std::mem::replace(&mut self.awaits_drawing, true) {
            out.emit(Report::Changed);
        }
    }
}

impl Machine for App {
    type Command = Event;
    type Event = Report;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, Report>) {
        self.now = now;
        for event in self.player.handle(now, input, out).collect::<Vec<_>>() {
            self.hear(event, out);
        }
        self.settle(out);
    }

    fn command(&mut self, now: Time, event: Event, out: &mut Outbox<'_, Report>) {
        (self.now, self.last_seen) = (now, now);
        self.obey(event);
        self.settle(out);
    }

    fn deadline(&self) -> Option<Time> {
        let next_second = self.time_left().filter(|left| !left.is_zero()).map(|left| {
            let part = Duration::new(0, left.subsec_nanos());
            self.now + if part.is_zero() { SECOND } else { part }
        });
        let next_beat = self.pacer.deadline(self.settings.pace);
        Time::earliest([self.player.deadline(), next_beat, next_second, self.lobby.next_listing])
    }
}
