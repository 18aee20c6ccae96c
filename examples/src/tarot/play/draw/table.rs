//! The screen at a table: its parts, and what it asks of the user.

use oudler_runtimes::proto::tarot::rules::{Action, Poignee};
use oudler_runtimes::proto::tarot::wire::{Kind, Topic};
use oudler_runtimes::proto::tarot::{DealView, TableView};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Paragraph, Wrap};

use super::cards::ink;
use super::{FELT, GOLD, LIT, Page, centre, clip, felt, row, rows};
use crate::tarot::play::app::{Choice, Target};
use crate::tarot::play::words;

/// Those of the prompt and the hand.
pub const LOWER_ROWS: u16 = 8;
/// From when the clock is drawn in red.
const HURRY_SECONDS: u64 = 15;

impl Page<'_, '_> {
    pub fn table(&mut self, table: &TableView, header: Rect, body: Rect) {
        let [_, upper, lower] = rows(body, 0, LOWER_ROWS);
        let side_width = (upper.width - felt::WIDTH).min(36);
        let [middle, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(upper);
        let [prompt, hand, _] = rows(lower, 2, 0);
        self.put(Block::new().style(FELT), body);
        self.header(header, &self.title(table), self.clock());
        self.side(table, side);
        match table.deal.as_ref().and_then(|deal| Some((deal, deal.ending?))) {
            Some((deal, ending)) => self.result(table, deal, ending, middle),
            None => self.felt(table, middle),
        }
        match &table.deal {
            Some(deal) => {
                self.prompt(table, deal, row(prompt, 0));
                self.hand(deal.hand, hand);
                if table.seat.is_none() {
                    let notice = self.lang.pick("You are watching.", "Vous regardez la partie.");
                    self.put(Line::from(notice).italic().centered(), row(hand, 2));
                }
            }
            None => self.invitation(table, row(prompt, 0), hand),
        }
        let remark = self.app.remark.clone().or_else(|| self.standing_remark());
        let remark = clip(&remark.unwrap_or_default(), prompt.width.into());
        self.put(Line::from(remark).fg(GOLD).centered(), row(prompt, 1));
    }

    pub fn leaving(&mut self, area: Rect) {
        let (app, lang) = (self.app, self.lang);
        let stops = app.table.as_ref().is_some_and(|table| table.setup.kind == Kind::Tarot);
        let outcome = if app.is_local() {
            lang.pick("Finished deals are saved.", "Les donnes terminées sont enregistrées.")
        } else if stops {
            lang.pick("That ends the game for everyone.", "La partie s'arrêtera pour tous.")
        } else if app.leaving_is_final() {
            lang.pick("A bot takes your seat for good.", "Un robot prendra votre place.")
        } else {
            lang.pick("Your seat is kept for you.", "Votre place vous est gardée.")
        };
        let title = lang.pick("Leave the table?", "Quitter la table ?");
        let inner = self.panel(centre(area, 46, 5), title);
        self.put(Line::from(outcome).centered(), row(inner, 1));
    }

    fn title(&self, table: &TableView) -> String {
        let lang = self.lang;
        let mut parts = vec![match self.app.is_local() {
            true => "Oudler".into(),
            false => clip(table.id.as_str(), 16),
        }];
        if let Some(deal) = &table.deal {
            let number = deal.number;
            parts.push(say!(lang, "Deal {number}", "Donne {number}"));
        }
        if let Some(deal @ DealView { taker: Some((taker, contract)), .. }) = &table.deal {
            let (nick, contract) = (clip(self.app.nick(*taker), 14), words::contract(*contract));
            parts.push(say!(lang, "{contract} by {nick}", "{contract} ({nick})"));
            let called = deal.called.map(|card| lang.card(card));
            parts.extend(called.map(|card| say!(lang, "{card} called", "appel {card}")));
            parts.extend(deal.chelem.then(|| "chelem".into()));
        } else {
            let (level, rules) = (lang.level(table.setup.level), table.setup.rules);
            parts.push(say!(lang, "{level} bots", "niveau {level}"));
            parts.extend(rules.misere.then(|| "misère".into()));
            parts.extend(rules.petit_imprenable.then(|| "petit imprenable".into()));
        }
        parts.join(" · ")
    }

    fn clock(&self) -> Line<'static> {
        let Some(left) = self.app.time_left() else { return Line::default() };
        let seconds = left.as_secs() + u64::from(left.subsec_nanos() > 0);
        let text = format!(" {}:{:02} ", seconds / 60, seconds % 60).bold();
        Line::from(if seconds <= HURRY_SECONDS { text.bg(Color::Indexed(160)) } else { text })
    }

    /// What is wanted, and the menu of a question that has one.
    fn prompt(&mut self, table: &TableView, deal: &DealView, area: Rect) {
        let Some(choice) = &self.app.choice else {
            return self.put(Line::from(self.wait(table, deal)).italic().centered(), area);
        };
        let mut line = Line::from(self.question(table, deal, choice).bold());
        let menu = if choice.card().is_some() { &[][..] } else { &choice.options };
        let mut buttons = Vec::new();
        for (index, &option) in menu.iter().enumerate() {
            let label = self.lang.action(option);
            let button = match index == choice.cursor {
                true => format!("[{label}]").bold().patch_style(LIT),
                false => format!(" {label} ").into(),
            };
            let button = match option {
                Action::Call(card) if index == choice.cursor => button.fg(ink(card)),
                Action::Call(card) => button.patch_style(self.chip(card).style),
                _ => button,
            };
            line.push_span(" ");
            buttons.push((line.width() as u16, button.width() as u16, option));
            line.push_span(button);
        }
        let area = centre(area, line.width() as u16, 1);
        self.targets.extend(buttons.into_iter().map(|(offset, width, option)| {
            (Rect { x: area.x + offset, width, ..area }, Target::Option(option))
        }));
        self.put(line, area);
    }

    fn question(&self, table: &TableView, deal: &DealView, choice: &Choice) -> String {
        let (lang, picked, size) =
            (self.lang, choice.picked.len(), table.setup.players.chien_size());
        match choice.topic {
            Topic::Bid => say!(lang, "Your bid:", "Votre enchère :"),
            Topic::Call => say!(lang, "Call your partner:", "Votre appel :"),
            Topic::Chelem => say!(lang, "Will you take every trick?", "Ferez-vous tous les plis ?"),
            Topic::Chien if picked == size => {
                say!(lang, "Enter discards these {size} cards.", "Entrée écarte ces {size} cartes.")
            }
            Topic::Chien => say!(
                lang,
                "Pick your discard: {picked} of {size}.",
                "Faites votre écart : {picked} sur {size}.",
            ),
            Topic::Poignee => say!(
                lang,
                "Enter shows these {picked} cards as your poignée.",
                "Entrée montre ces {picked} cartes en poignée.",
            ),
            Topic::Card => {
                let barred = (deal.hand - choice.cards()).lowest().map(Action::Card);
                let rule =
                    choice.known.zip(barred).and_then(|(known, card)| known.check(card).err());
                let rule = rule.map_or(String::new(), |why| format!(" {}", lang.rule(why)));
                match deal.trick.iter().any(Option::is_some) {
                    true => say!(lang, "Your turn.{rule}", "À vous de jouer.{rule}"),
                    false => say!(lang, "Your lead.{rule}", "À vous d'entamer.{rule}"),
                }
            }
            _ => say!(lang, "Enter deals again.", "Entrée pour la donne suivante."),
        }
    }

    fn wait(&self, table: &TableView, deal: &DealView) -> String {
        let (lang, nick) = (self.lang, |seat| clip(self.app.nick(seat), 32));
        if let Some(nick) = self.app.trick_winner().map(nick) {
            return say!(lang, "{nick} wins the trick.", "{nick} remporte le pli.");
        }
        let mover = deal.turn.filter(|&(_, seat)| Some(seat) != table.seat);
        match mover.map(|(topic, seat)| (topic, nick(seat))) {
            Some((Topic::Bid, nick)) => say!(lang, "{nick} is bidding…", "{nick} parle…"),
            Some((Topic::Call, nick)) => say!(lang, "{nick} is calling…", "{nick} appelle…"),
            Some((Topic::Chien, nick)) => say!(lang, "{nick} is discarding…", "{nick} écarte…"),
            Some((_, nick)) => say!(lang, "{nick} is playing…", "{nick} joue…"),
            None if deal.ending.is_some() && !self.app.is_local() => {
                say!(lang, "Waiting for the next deal…", "En attente de la donne suivante…")
            }
            None => String::new(),
        }
    }

    /// What the user could announce, said without asking them anything.
    fn standing_remark(&self) -> Option<String> {
        let lang = self.lang;
        if self.app.wants_chelem && self.app.may_plan_chelem() {
            return Some(say!(
                lang,
                "If you take, you will be asked about a chelem.",
                "Si vous prenez, le chelem vous sera proposé.",
            ));
        }
        let choice = self.app.choice.as_ref().filter(|choice| choice.topic == Topic::Card)?;
        let bonus = choice.largest_poignee().map(Poignee::bonus)?;
        Some(say!(
            lang,
            "You have a poignée, worth {bonus} to the winners: p shows it.",
            "Vous avez une poignée, qui vaut {bonus} au camp gagnant : p la montre.",
        ))
    }

    /// How friends get to a table that has not started.
    fn invitation(&mut self, table: &TableView, prompt: Rect, area: Rect) {
        let Some(server) = &self.app.settings.server else { return };
        let seats = table.setup.players.seats();
        let free = seats.filter(|seat| table.nicks[seat.index()].is_none()).count();
        let (lang, players) = (self.lang, self.lang.count(free, "more player", "joueur"));
        let waiting = say!(lang, "Waiting for {players}.", "En attente de {players}.");
        self.put(Line::from(waiting).bold().centered(), prompt);
        let mut lines =
            vec![lang.pick("Friends join with:", "Vos amis vous rejoignent avec :").into()];
        // What a shell would act on is not offered for pasting into one.
        let plain = table.id.as_str().chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let join = if plain { format!(" --join {}", table.id) } else { String::new() };
        lines.push(Line::from(format!("oudler tarot play --server {server}{join}")).bold());
        self.put(Paragraph::new(lines).centered().wrap(Wrap { trim: true }), area);
    }
}
