//! Keys, clicks and pasted text, and who gets them.

use oudler_runtimes::proto::engine::Printable;
use oudler_runtimes::proto::tarot::PlayerCommand;
use oudler_runtimes::proto::tarot::rules::Action;
use oudler_runtimes::proto::tarot::wire::{Entry, Name, Topic};
use ratatui::crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEventKind};

use super::lobby::one_word;
use super::{App, Form};

/// At four bytes each, so many characters still fit in a line of the protocol.
const MAX_TYPED: usize = 240;

/// What a click does.
#[derive(Clone, Copy)]
pub enum Target {
    Key(KeyCode),
    Option(Action),
}

/// What covers the table. A list has the number of lines by which it is scrolled back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Panel {
    Help,
    Rules,
    Sheet(usize),
    Journal(usize),
    Leaving,
}

/// A line that is being typed.
pub struct Editor {
    pub purpose: Purpose,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Chat,
    Code,
    Nick,
}

impl App {
    pub(super) fn obey(&mut self, event: Event) {
        match event {
            Event::Key(key) if !key.is_release() => match (key.modifiers, key.code) {
                (KeyModifiers::CONTROL, KeyCode::Char('c')) => {
                    self.commands.push(PlayerCommand::Quit)
                }
                (KeyModifiers::CONTROL, KeyCode::Char('h')) => self.press(KeyCode::Backspace),
                (KeyModifiers::CONTROL, KeyCode::Char('u')) => {
                    self.typed().into_iter().for_each(String::clear);
                }
                (KeyModifiers::CONTROL, _) => {}
                (_, code) => self.press(code),
            },
            Event::Paste(text) => {
                self.type_in(&text.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Down(MouseButton::Left) => {
                let point = (mouse.column, mouse.row).into();
                match self.targets.iter().rfind(|(area, _)| area.contains(point)) {
                    Some(&(_, Target::Key(code))) => self.press(code),
                    Some(&(_, Target::Option(option))) => self.click(option),
                    None => {}
                }
            }
            _ => {}
        }
    }

    pub(super) fn edit(&mut self, purpose: Purpose) {
        self.editor = Some(Editor { purpose, text: String::new() });
    }

    fn press(&mut self, key: KeyCode) {
        match (key, self.typed()) {
            (KeyCode::Char(letter), Some(_)) => {
                return self.type_in(letter.encode_utf8(&mut [0; 4]));
            }
            (KeyCode::Backspace, Some(text)) => {
                text.pop();
                return;
            }
            _ => {}
        }
        let key = key.as_char().map_or(key, |letter| KeyCode::Char(letter.to_ascii_lowercase()));
        if self.editor.is_some() {
            match key {
                KeyCode::Enter => self.submit(),
                KeyCode::Esc => (self.editor, self.remark) = (None, None),
                _ => {}
            }
        } else if let Some(panel) = self.panel {
            self.press_in_panel(panel, key);
        } else if self.lobby.form.is_some() {
            self.press_in_form(key);
        } else if matches!(key, KeyCode::Char('?') | KeyCode::F(1)) {
            self.panel = Some(Panel::Help);
        } else if self.table.is_some() {
            self.press_at_table(key);
        } else {
            self.press_in_lobby(key);
        }
    }

    /// The text that letters go into, if any.
    fn typed(&mut self) -> Option<&mut String> {
        let line = self.editor.as_mut().map(|editor| &mut editor.text);
        line.or_else(|| self.lobby.form.as_mut()?.typed())
    }

    fn type_in(&mut self, more: &str) {
        if let Some(text) = self.typed() {
            let room = MAX_TYPED.saturating_sub(text.chars().count());
            text.extend(Printable(more).to_string().chars().take(room));
        }
    }

    fn submit(&mut self) {
        let Some(Editor { purpose, text }) = self.editor.take() else { return };
        self.remark = None;
        let done = match purpose {
            _ if text.trim().is_empty() => return,
            Purpose::Chat if self.reconnecting => {
                return self.editor = Some(Editor { purpose, text });
            }
            Purpose::Chat => return self.commands.push(PlayerCommand::Chat(text)),
            Purpose::Code => Name::id(&one_word(&text)).map(|id| self.go(Entry::Join(id))),
            Purpose::Nick => one_word(&text).parse().map(|nick| self.rename(nick)),
        };
        if done.is_err() {
            self.refuse_name();
            self.editor = Some(Editor { purpose, text });
        }
    }

    fn press_in_panel(&mut self, panel: Panel, key: KeyCode) {
        let scroll = match key {
            KeyCode::Up => 1,
            KeyCode::Down => -1,
            KeyCode::PageUp => 10,
            KeyCode::PageDown => -10,
            _ => 0,
        };
        self.panel = match (panel, key) {
            (Panel::Sheet(back), _) if scroll != 0 => {
                let rows = self.table.as_ref().map_or(0, |table| table.sheet.len());
                Some(Panel::Sheet(back.saturating_add_signed(scroll).min(rows.saturating_sub(1))))
            }
            (Panel::Journal(back), _) if scroll != 0 => {
                let last = self.journal.entries().count().saturating_sub(1);
                Some(Panel::Journal(back.saturating_add_signed(scroll).min(last)))
            }
            (Panel::Help, KeyCode::Char('?')) => Some(Panel::Rules),
            (Panel::Leaving, KeyCode::Enter | KeyCode::Char('y' | 'o' | 'q')) => {
                return self.leave();
            }
            _ => None,
        };
    }

    fn press_at_table(&mut self, key: KeyCode) {
        let (lang, started) = (self.settings.lang, self.deal().is_some());
        match key {
            KeyCode::Char('q') if started && self.seat().is_some() => {
                self.panel = Some(Panel::Leaving)
            }
            KeyCode::Char('q') => self.leave(),
            KeyCode::Char('s') => self.panel = Some(Panel::Sheet(0)),
            KeyCode::Char('j') => self.panel = Some(Panel::Journal(0)),
            KeyCode::Char('c') if !self.is_local() => self.edit(Purpose::Chat),
            KeyCode::Char('n') if self.is_local() => {
                self.lobby.form = Some(Form::new(&self.settings))
            }
            KeyCode::Char('b') if !started => self.commands.push(PlayerCommand::Bots),
            KeyCode::Char('!') if self.may_plan_chelem() => self.wants_chelem ^= true,
            KeyCode::Char(sign @ ('+' | '=' | '-')) => {
                self.settings.pace = self.settings.pace.faster(if sign == '-' { -1 } else { 1 });
                let names = lang.pick(
                    ["slow", "normal", "fast", "instant"],
                    ["lent", "normal", "rapide", "immédiat"],
                );
                let pace = names[self.settings.pace as usize];
                self.remark = Some(say!(lang, "Pace: {pace}", "Rythme : {pace}"));
            }
            _ => self.choose(key),
        }
    }

    /// Whether a seat that is left now goes to a bot for good.
    pub fn leaving_is_final(&self) -> bool {
        self.deal().is_none() || self.choice.as_ref().is_some_and(|it| it.topic == Topic::PlayAgain)
    }

    fn leave(&mut self) {
        self.panel = None;
        if self.leaving_is_final() && self.seat().is_some() {
            self.forget_seat();
        }
        self.commands.push(match self.deal() {
            _ if self.is_local() => PlayerCommand::Quit,
            Some(_) if self.leaving_is_final() => PlayerCommand::PlayAgain(false),
            _ => PlayerCommand::Leave,
        });
    }
}
