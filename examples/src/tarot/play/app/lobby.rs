//! Choosing a table, or setting one up.

use std::time::Duration;

use oudler_runtimes::proto::engine::Time;
use oudler_runtimes::proto::tarot::PlayerCommand;
use oudler_runtimes::proto::tarot::bot::Level;
use oudler_runtimes::proto::tarot::rules::Players;
use oudler_runtimes::proto::tarot::wire::{Entry, ErrorCode, Kind, Name, Setup};
use ratatui::crossterm::event::KeyCode;

use super::{App, Purpose, Settings};

/// The server sends its list only when asked.
const LIST_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Lobby {
    /// Held by its id, as the list changes under the cursor.
    pub selected: Option<Name>,
    /// Which of the kept seats `r` returns to, counted from the latest.
    pub seat: usize,
    pub form: Option<Form>,
    /// When to ask for the list again, while the player is in the lobby.
    pub next_listing: Option<Time>,
    /// The way to a table that was last tried.
    attempt: Option<Entry>,
    /// What to tell the user on arriving there.
    greeting: Option<String>,
}

impl Lobby {
    /// The player has reached a table. Returns what to tell them.
    pub(super) fn close(&mut self) -> Option<String> {
        std::mem::take(self).greeting
    }
}

/// The settings of a new table.
pub struct Form {
    pub setup: Setup,
    pub name: String,
    pub field: Field,
    local: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Players,
    Level,
    Misere,
    PetitImprenable,
    Access,
    Name,
}

impl Form {
    pub fn new(settings: &Settings) -> Form {
        let (name, local) = (settings.nick.as_str().replace(':', "-"), settings.server.is_none());
        Form { setup: settings.setup, name, field: Field::Players, local }
    }

    pub fn fields(&self) -> &'static [Field] {
        use Field::*;
        let count = if self.local { 4 } else { 6 - usize::from(self.setup.private) };
        &[Players, Level, Misere, PetitImprenable, Access, Name][..count]
    }

    pub(super) fn typed(&mut self) -> Option<&mut String> {
        (self.field == Field::Name).then_some(&mut self.name)
    }

    fn change(&mut self, by: isize) {
        let setup = &mut self.setup;
        match self.field {
            Field::Players => setup.players = cycle(&Players::ALL, setup.players, by),
            Field::Level => setup.level = cycle(&Level::ALL, setup.level, by),
            Field::Misere => setup.rules.misere ^= true,
            Field::PetitImprenable => setup.rules.petit_imprenable ^= true,
            Field::Access => {
                let ways = [(Kind::Casual, false), (Kind::Casual, true), (Kind::Solo, true)];
                (setup.kind, setup.private) = cycle(&ways, (setup.kind, setup.private), by);
            }
            Field::Name => {}
        }
    }
}

impl App {
    pub(super) fn go(&mut self, entry: Entry) {
        (self.lobby.attempt, self.remark) = (Some(entry), None);
        self.commands.push(PlayerCommand::Go(entry.into()));
    }

    pub(super) fn reach_lobby(&mut self) {
        (self.reconnecting, self.lobby.next_listing) = (false, Some(self.now + LIST_EVERY));
    }

    pub(super) fn refresh_lobby(&mut self) {
        if self.lobby.next_listing.is_some_and(|due| due <= self.now) {
            self.lobby.next_listing = Some(self.now + LIST_EVERY);
            self.commands.push(PlayerCommand::List(String::new()));
        }
    }

    pub(super) fn keep_selection(&mut self) {
        let mut ids = self.player().tables().iter().map(|table| table.id);
        self.lobby.selected =
            ids.clone().find(|&id| Some(id) == self.lobby.selected).or(ids.next());
    }

    pub(super) fn refused(&mut self, code: ErrorCode, text: &str) {
        let lang = self.settings.lang;
        self.remark = Some(lang.refusal(code, text));
        self.lobby.greeting = None;
        match (code, self.lobby.attempt) {
            (ErrorCode::NoTable, Some(Entry::Resume(ticket))) => {
                self.settings.tickets.forget(ticket);
                self.lobby.seat = 0;
            }
            // Joining comes first, as a new table may have the id of one that waits.
            (
                ErrorCode::NoTable | ErrorCode::TableFull | ErrorCode::NameTaken,
                Some(Entry::Join(id)),
            ) if let Some(ticket) = self.settings.tickets.find(id) => {
                return self.go(Entry::Resume(ticket));
            }
            // The attempt is kept, to be made again under the new nick.
            (ErrorCode::NameTaken, Some(Entry::Join(_))) => return self.edit(Purpose::Nick),
            (ErrorCode::NameTaken, Some(Entry::Create(..))) => {
                self.lobby.form.iter_mut().for_each(|form| form.field = Field::Name);
            }
            (ErrorCode::TableFull, Some(Entry::Join(id))) => {
                let news = lang.pick("The table is full.", "La table est complète.");
                self.lobby.greeting = Some(news.into());
                return self.go(Entry::Watch(id));
            }
            _ => {}
        }
        self.lobby.attempt = None;
    }

    pub(super) fn rename(&mut self, nick: Name) {
        self.settings.nick = nick;
        self.commands.push(PlayerCommand::Nick(nick));
        self.lobby.attempt.into_iter().for_each(|entry| self.go(entry));
    }

    pub(super) fn refuse_name(&mut self) {
        let rule = self.settings.lang.pick(
            "A name has 1 to 32 characters, and a table's has no colon.",
            "Un nom a de 1 à 32 caractères, sans deux-points pour une table.",
        );
        self.remark = Some(rule.into());
    }

    pub(super) fn press_in_lobby(&mut self, key: KeyCode) {
        let ids: Vec<_> = self.player().tables().iter().map(|table| table.id).collect();
        let nth = |seat| self.settings.tickets.latest_first().nth(seat);
        let (ticket, is_last) = (nth(self.lobby.seat), nth(self.lobby.seat + 1).is_none());
        match (key, self.lobby.selected, ticket) {
            (KeyCode::Char('q'), ..) => self.commands.push(PlayerCommand::Quit),
            (KeyCode::Char('n'), ..) | (KeyCode::Enter, None, _) => {
                (self.lobby.form, self.remark) = (Some(Form::new(&self.settings)), None);
            }
            (KeyCode::Char('c'), ..) => self.edit(Purpose::Code),
            (KeyCode::Char('m'), ..) => {
                self.lobby.attempt = None;
                self.edit(Purpose::Nick);
            }
            (KeyCode::Char('r'), _, Some(ticket)) => self.go(Entry::Resume(ticket)),
            (KeyCode::Tab, ..) => self.lobby.seat = if is_last { 0 } else { self.lobby.seat + 1 },
            (KeyCode::Enter, Some(id), _) => self.go(Entry::Join(id)),
            (KeyCode::Char('w'), Some(id), _) => self.go(Entry::Watch(id)),
            (KeyCode::Up, Some(id), _) => self.lobby.selected = Some(cycle(&ids, id, -1)),
            (KeyCode::Down, Some(id), _) => self.lobby.selected = Some(cycle(&ids, id, 1)),
            _ => {}
        }
    }

    pub(super) fn press_in_form(&mut self, key: KeyCode) {
        let Some(form) = &mut self.lobby.form else { return };
        match key {
            KeyCode::Up | KeyCode::BackTab => form.field = cycle(form.fields(), form.field, -1),
            KeyCode::Down | KeyCode::Tab => form.field = cycle(form.fields(), form.field, 1),
            KeyCode::Left => form.change(-1),
            KeyCode::Right | KeyCode::Char(' ') => form.change(1),
            KeyCode::Esc | KeyCode::Char('q') => (self.lobby.form, self.remark) = (None, None),
            KeyCode::Enter => {
                self.settings.setup = form.setup;
                // The server draws a private table's id itself.
                match Name::id(&one_word(if form.setup.private { "private" } else { &form.name })) {
                    _ if form.local => self.go(self.settings.local_table(self.settings.setup)),
                    Ok(id) => self.go(Entry::Create(id, self.settings.setup)),
                    Err(_) => self.refuse_name(),
                }
            }
            _ => {}
        }
    }
}

/// A name as people type it, with hyphens for its spaces.
pub(super) fn one_word(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join("-")
}

/// The neighbour of `value` in a ring of `values`.
fn cycle<T: Copy + PartialEq>(values: &[T], value: T, by: isize) -> T {
    let at = values.iter().position(|&other| other == value);
    at.map_or(value, |at| values[(at + values.len()).saturating_add_signed(by) % values.len()])
}
