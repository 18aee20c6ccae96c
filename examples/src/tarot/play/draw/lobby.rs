//! The list of tables, and the form for a new one.

use oudler_runtimes::proto::tarot::wire::{Kind, Listing};
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Block, Row, Table, TableState};

use super::{FELT, GOLD, LIT, Page, centre, clip, row, rows};
use crate::tarot::play::app::{Field, Form};

impl Page<'_, '_> {
    pub fn lobby(&mut self, header: Rect, body: Rect) {
        let (app, lang) = (self.app, self.lang);
        let server = app.settings.server.as_ref();
        let title = server.map_or("Oudler".into(), |server| format!("Oudler · {server}"));
        self.header(header, &title, format!("{} ", app.settings.nick).into());
        self.put(Block::new().style(FELT), body);
        let [_, list, notes] = rows(body.inner(Margin::new(1, 0)), 1, 3);
        let ids: Vec<_> =
            app.settings.tickets.latest_first().map(|it| it.table.to_string()).collect();
        let (at, count) = (app.lobby.seat, ids.len());
        let kept = ids.get(at).map(|chosen| {
            let rank = if at > 0 { format!(" ({}/{count})", at + 1) } else { String::new() };
            let (id, others) =
                (clip(chosen, 24) + &rank, [&ids[at + 1..], &ids[..at]].concat().join(" "));
            let back =
                say!(lang, "r returns to your seat at {id}.", "r vous rend votre place à {id}.");
            match clip(&others, 24) {
                _ if others.is_empty() => back,
                ids => say!(lang, "{back} Others, by Tab: {ids}", "{back} Autres, par Tab : {ids}"),
            }
        });
        self.put(
            Line::from(app.remark.as_deref().unwrap_or("")).fg(GOLD).centered(),
            row(notes, 1),
        );
        let notice = match app.lobby.next_listing {
            _ if app.is_local() || app.lobby.form.is_some() => return,
            None => lang.pick("Connecting…", "Connexion…"),
            Some(_) => {
                self.put(Line::from(kept.unwrap_or_default()).bold().centered(), row(notes, 0));
                if !app.player().tables().is_empty() {
                    return self.listings(app.player().tables(), list);
                }
                lang.pick(
                    "No public table yet: n opens one, and c takes a friend's code.",
                    "Aucune table publique : n en ouvre une, c demande le code d'un ami.",
                )
            }
        };
        self.put(Line::from(notice).centered(), centre(list, list.width, 1));
    }

    pub fn form(&mut self, form: &Form, area: Rect) {
        let (lang, setup, fields) = (self.lang, form.setup, form.fields());
        let switch = |on| if on { lang.pick("yes", "oui") } else { lang.pick("no", "non") }.into();
        let title = lang.pick("New table", "Nouvelle table");
        let inner = self.panel(centre(area, 58, 10), title);
        for (index, &field) in (1..).zip(fields) {
            let (label, value): (_, String) = match field {
                Field::Players => (lang.pick("Players", "Joueurs"), setup.players.to_string()),
                Field::Level => (lang.pick("Bots", "Niveau des robots"), lang.level(setup.level)),
                Field::Misere => ("Misère", switch(setup.rules.misere)),
                Field::PetitImprenable => {
                    ("Petit imprenable", switch(setup.rules.petit_imprenable))
                }
                Field::Access => {
                    let who = match (setup.kind, setup.private) {
                        (Kind::Solo, _) => lang.pick("only me and bots", "moi et des robots"),
                        (_, true) => lang.pick("friends with the code", "les amis qui ont le code"),
                        (_, false) => lang.pick("anyone", "tout le monde"),
                    };
                    (lang.pick("Open to", "Ouverte à"), who.into())
                }
                Field::Name => (lang.pick("Name", "Nom"), clip(&form.name, 32)),
            };
            let value = match field {
                _ if field != form.field => format!("  {value}").into(),
                Field::Name => format!("  {value}_").bold().patch_style(LIT),
                _ => format!("‹ {value} ›").bold().patch_style(LIT),
            };
            self.put(Line::from(vec![format!("{label:19}").into(), value]), row(inner, index));
        }
    }

    fn listings(&mut self, tables: &[Listing], area: Rect) {
        let lang = self.lang;
        let lines = tables.iter().map(|table| {
            let kind = match table.kind {
                Kind::Casual => lang.pick("bots fill in", "avec robots"),
                Kind::Tarot => lang.pick("no stand-ins", "sans remplaçant"),
                Kind::Solo => "solo",
            };
            let state = match table.is_full() {
                true => lang.pick("playing", "en jeu"),
                false => lang.pick("open", "ouverte"),
            };
            let seats = format!("{}/{}", table.seated, table.players);
            Row::new([table.id.to_string(), seats, state.into(), kind.into()])
        });
        let widths = [32, 8, 9, 16].map(Constraint::Length);
        let list = Table::new(lines, widths)
            .header(Row::new(["Table", lang.pick("Players", "Joueurs")]).bold().fg(GOLD))
            .row_highlight_style(LIT)
            .highlight_symbol("▸ ");
        let selected = tables.iter().position(|table| Some(table.id) == self.app.lobby.selected);
        let area = centre(area, 72, area.height);
        self.frame.render_stateful_widget(
            list,
            area,
            &mut TableState::new().with_selected(selected),
        );
    }
}
