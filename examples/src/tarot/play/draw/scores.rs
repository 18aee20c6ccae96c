//! The working of a deal's score, and the running sheet.

use oudler_runtimes::proto::tarot::rules::Seat;
use oudler_runtimes::proto::tarot::wire::{BySeat, Ending, Verdict, Working};
use oudler_runtimes::proto::tarot::{DealView, TableView};
use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Cell, Row, Table};

use super::{GOLD, Page, centre, clip, felt, row, rows};
use crate::tarot::play::app::in_display_order;
use crate::tarot::play::words::{self, signed};

const GAIN: Color = Color::Indexed(120);
const LOSS: Color = Color::Indexed(210);
/// Of a seat's column.
const COLUMN: u16 = 7;

impl Page<'_, '_> {
    pub fn result(&mut self, table: &TableView, deal: &DealView, ending: Ending, area: Rect) {
        let (lang, area) = (self.lang, centre(area, felt::WIDTH + 8, felt::HEIGHT + 1));
        let Some((verdict, working)) = ending.verdict.zip(deal.working) else {
            return self.void(deal, ending, area);
        };
        let (contract, margin) = (words::contract(verdict.contract), working.margin);
        let title = match (verdict.made, margin) {
            (true, 0) => say!(lang, "{contract} just made", "{contract} juste faite"),
            (true, _) => say!(lang, "{contract} made by {margin}", "{contract} faite de {margin}"),
            _ => say!(lang, "{contract} lost by {margin}", "{contract} chutée de {margin}"),
        };
        let attack = self.attack(working.taker, working.partner, 22);
        let inner = self.panel(area, &format!("{title} · {attack}"));
        let miseres = working.miseres.iter().flatten().any(|&paid| paid != 0);
        let mut scores = vec![self.names(table, vec![Cell::new("")])];
        scores.extend(miseres.then(|| by_seat(vec!["Misère".into()], working.miseres)));
        scores.push(by_seat(vec![lang.pick("Deal", "Donne").into()], verdict.scores));
        scores.push(by_seat(vec!["Total".into()], table.totals).bold());
        let [_, upper, lower] = rows(inner, 0, scores.len() as u16);
        self.put(self.count(&verdict, &working), row(upper, 0));
        let [_, sum, _] = rows(upper, 1, 1);
        let parts = self.parts(&verdict, &working);
        // A blank line above the sum, if the bonuses leave room for one.
        let [_, sum, _] = rows(sum, u16::from(usize::from(sum.height) > parts.len() + 1), 0);
        self.put(Table::new(parts, [Constraint::Fill(1), Constraint::Length(COLUMN)]), sum);
        self.put(score_table(table, scores, &[Constraint::Fill(1)]), lower);

        let kept = verdict.contract.takes_chien();
        let label = if kept { lang.pick(" Discard ", " Écart ") } else { " Chien " };
        let mut aside = Line::from(label);
        aside.extend(in_display_order(ending.aside).flat_map(|card| [self.chip(card), " ".into()]));
        self.put(aside.centered(), row(area, area.height - 1));
    }

    pub fn sheet(&mut self, area: Rect, back: usize) {
        let (Some(table), lang) = (&self.app.table, self.lang) else { return };
        let inner = self.panel(area, lang.pick("Score sheet", "Feuille de marque"));
        let blank = || vec![Cell::new(""); 3];
        let shown = table.sheet.iter().rev().skip(back).take(usize::from(inner.height) - 2);
        let deals = shown.rev().map(|deal| {
            let attack = self.attack(deal.taker, deal.partner, 17);
            let (mark, colour) = if deal.made { ('✓', GAIN) } else { ('✗', LOSS) };
            let contract = format!("{mark} {}", words::contract(deal.contract)).fg(colour);
            let lead = vec![deal.deal.to_string().into(), contract.into(), attack.into()];
            by_seat(lead, deal.scores)
        });
        let total = by_seat(vec![Cell::new(""), "Total".into(), Cell::new("")], table.totals);
        let all = [self.names(table, blank())].into_iter().chain(deals).chain([total.bold()]);
        let lead = [Constraint::Length(3), Constraint::Length(14), Constraint::Fill(1)];
        self.put(score_table(table, all.collect(), &lead), inner);
    }

    fn void(&mut self, deal: &DealView, ending: Ending, area: Rect) {
        let lang = self.lang;
        let inner = self.panel(centre(area, 45, 10), lang.pick("No game", "Donne annulée"));
        let why = match deal.petit_sec.filter(|_| deal.bids.iter().all(Option::is_none)) {
            Some(seat) => {
                let nick = clip(self.app.nick(seat), 20);
                say!(lang, "{nick} had the petit sec.", "{nick} avait le petit sec.")
            }
            None => say!(lang, "Everyone passed.", "Tout le monde a passé."),
        };
        let lines = vec![why.into(), Line::default(), Line::from("Chien")];
        let [_, text, chien] = rows(inner, 1, 4);
        self.put(Text::from(lines).centered(), text);
        self.spread(ending.aside, chien);
    }

    /// The attack's names, in at most `width` columns.
    fn attack(&self, taker: Seat, partner: Option<Seat>, width: usize) -> String {
        let Some(partner) = partner else { return clip(self.app.nick(taker), width) };
        [taker, partner].map(|seat| clip(self.app.nick(seat), (width - 3) / 2)).join(" + ")
    }

    /// What the attack had, and what it needed.
    fn count(&self, verdict: &Verdict, working: &Working) -> Line<'static> {
        let (lang, target) = (self.lang, working.target);
        let points = verdict.points.to_string().replace('.', lang.pick(".", ","));
        let oudlers = lang.count(verdict.oudlers.into(), "oudler", "bout");
        Line::from(say!(
            lang,
            "Attack: {points} points, {target} needed with {oudlers}",
            "Attaque : {points} points pour {target}, avec {oudlers}",
        ))
    }

    fn parts(&self, verdict: &Verdict, working: &Working) -> Vec<Row<'static>> {
        let (lang, Working { margin, multiplier, .. }) = (self.lang, *working);
        let contract = words::contract(verdict.contract);
        let parts = [
            (format!("{contract}  (25 + {margin}) × {multiplier}"), working.contract),
            (format!("Petit au bout  10 × {multiplier}"), working.petit_au_bout),
            ("Poignée".into(), working.poignees),
            ("Chelem".into(), working.chelem),
        ];
        let line = |(label, value): (String, i32)| Row::new([label.into(), figure(value)]);
        let sum = lang.pick("For the attack, per defender", "Pour l'attaque, par défenseur");
        let counted = parts.into_iter().filter(|&(_, value)| value != 0);
        counted.map(line).chain([line((sum.into(), working.unit)).bold()]).collect()
    }

    fn names(&self, table: &TableView, mut lead: Vec<Cell<'static>>) -> Row<'static> {
        let name = |seat| Line::from(clip(self.app.nick(seat), COLUMN.into())).right_aligned();
        lead.extend(table.setup.players.seats().map(|seat| name(seat).into()));
        Row::new(lead).bold().fg(GOLD)
    }
}

fn score_table<'a>(table: &TableView, rows: Vec<Row<'a>>, lead: &[Constraint]) -> Table<'a> {
    let seats = table.setup.players.seats().map(|_| Constraint::Length(COLUMN));
    Table::new(rows, lead.iter().copied().chain(seats))
}

fn by_seat(mut lead: Vec<Cell<'static>>, scores: BySeat<i32>) -> Row<'static> {
    lead.extend(scores.into_iter().flatten().map(figure));
    Row::new(lead)
}

fn figure(score: i32) -> Cell<'static> {
    Line::from(signed(score)).fg(if score < 0 { LOSS } else { GAIN }).right_aligned().into()
}
