//! The last row: the keys that work now, or the line being typed.

use oudler_runtimes::proto::tarot::wire::{Kind, Topic};
use ratatui::crossterm::event::KeyCode::{self, Char, Down, Enter, Esc, Right, Up};
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Paragraph};

use super::{BAR, GOLD, Page};
use crate::tarot::play::app::{Editor, Panel, Purpose, Target};

/// A key, and what it does in English and in French.
type Key = (KeyCode, &'static str, &'static str);

const HELP: Key = (Char('?'), "help", "aide");
const CLOSE: Key = (Esc, "close", "fermer");

impl Page<'_, '_> {
    pub fn footer(&mut self, area: Rect) {
        self.put(Block::new().style(BAR), area);
        if self.app.reconnecting {
            let news = self.lang.pick(
                "The connection is lost. Trying again… (Ctrl-C quits)",
                "Connexion perdue. Nouvel essai en cours… (Ctrl-C pour quitter)",
            );
            return self.put(Line::from(news).bold().bg(Color::Indexed(124)).centered(), area);
        }
        if let Some(editor) = &self.app.editor {
            return self.editor(editor, area);
        }
        let mut x = area.x;
        for (key, english, french) in self.keys() {
            let name = match key {
                Right => "←→".into(),
                Up | Down => "↑↓".into(),
                Enter => self.lang.pick("Enter", "Entrée").into(),
                Esc => self.lang.pick("Esc", "Échap").into(),
                Char(' ') => self.lang.pick("Space", "Espace").into(),
                _ => key.to_string(),
            };
            let effect = format!(" {} ", self.lang.pick(english, french));
            let line = Line::from(vec![" ".into(), name.bold().fg(GOLD), effect.into()]);
            let place = Rect { x, width: line.width() as u16, ..area };
            // The most useful come first.
            if place.right() > area.right() + 1 {
                break;
            }
            x = place.right();
            self.put(line, place);
            self.targets.push((place, Target::Key(key)));
        }
    }

    fn keys(&self) -> Vec<Key> {
        let app = self.app;
        match app.panel {
            Some(Panel::Help) => vec![(Char('?'), "the rules", "les règles"), CLOSE],
            Some(Panel::Rules) => vec![CLOSE],
            Some(Panel::Sheet(_) | Panel::Journal(_)) => vec![(Up, "scroll", "défiler"), CLOSE],
            Some(Panel::Leaving) => vec![(Enter, "leave", "quitter"), (Esc, "stay", "rester")],
            None if app.lobby.form.is_some() => vec![
                (Down, "choose", "choisir"),
                (Right, "change", "changer"),
                (Enter, "open the table", "ouvrir la table"),
                (Esc, "cancel", "annuler"),
            ],
            None if app.table.is_some() => self.table_keys(),
            None => {
                let listed = [(Enter, "join", "jouer"), (Char('w'), "watch", "voir")];
                let always = [
                    (Char('n'), "new table", "nouvelle table"),
                    (Char('c'), "code", "code"),
                    (Char('m'), "my name", "mon nom"),
                    HELP,
                    (Char('q'), "quit", "quitter"),
                ];
                listed.into_iter().filter(|_| app.lobby.selected.is_some()).chain(always).collect()
            }
        }
    }

    fn table_keys(&self) -> Vec<Key> {
        let app = self.app;
        let (choose, hint) = ((Right, "choose", "choix"), (Char('h'), "hint", "conseil"));
        let pick = (Char(' '), "pick", "cocher");
        let casual = app.table.as_ref().is_some_and(|table| table.setup.kind == Kind::Casual);
        let mut keys = match app.choice.as_ref().map(|choice| choice.topic) {
            Some(Topic::PlayAgain) => vec![(Enter, "next deal", "donne suivante")],
            Some(Topic::Card) => vec![choose, (Enter, "play", "jouer"), hint],
            Some(Topic::Chien) => vec![choose, pick, (Enter, "discard", "écarter"), hint],
            Some(Topic::Poignee) => {
                vec![choose, pick, (Enter, "show", "montrer"), (Esc, "cancel", "annuler")]
            }
            Some(_) => vec![choose, (Enter, "say", "dire"), hint],
            None if app.deal().is_some() => vec![(Char(' '), "skip ahead", "accélérer")],
            None if casual && app.seat().is_some() => {
                vec![(Char('b'), "start with bots", "commencer avec des robots")]
            }
            None => Vec::new(),
        };
        keys.extend((!app.is_local()).then_some((Char('c'), "chat", "chat")));
        keys.extend([HELP, (Char('q'), "leave", "quitter")]);
        keys.extend(app.may_plan_chelem().then_some((Char('!'), "chelem", "chelem")));
        keys.push((Char('s'), "scores", "scores"));
        keys.extend(app.is_local().then_some((Char('n'), "new table", "autre table")));
        keys
    }

    fn editor(&mut self, editor: &Editor, area: Rect) {
        let label = match editor.purpose {
            Purpose::Chat => self.lang.pick(" Say: ", " Message : "),
            Purpose::Code => {
                self.lang.pick(" Table's code or name: ", " Code ou nom de la table : ")
            }
            Purpose::Nick => self.lang.pick(" Your name: ", " Votre nom : "),
        };
        let line = Line::from(vec![label.bold().fg(GOLD), editor.text.as_str().into()]);
        let end = line.width() as u16;
        let hidden = (end + 1).saturating_sub(area.width);
        self.put(Paragraph::new(line).scroll((0, hidden)), area);
        self.frame.set_cursor_position((area.x + end - hidden, area.y));
    }
}
