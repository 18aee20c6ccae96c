//! The seats around the table, and what lies between them.

use oudler_runtimes::proto::tarot::rules::{Players, Seat};
use oudler_runtimes::proto::tarot::wire::Holder;
use oudler_runtimes::proto::tarot::{DealView, TableView};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::cards::Paper;
use super::{GOLD, LIT, Page, centre, clip, row};
use crate::tarot::play::words::signed;

pub const WIDTH: u16 = 55;
pub const HEIGHT: u16 = 13;
const PLATE_WIDTH: u16 = 16;

/// Where a seat's plate and its card go.
type Spot = ((u16, u16), (u16, u16));

const BOTTOM: Spot = ((20, 11), (25, 7));
const RIGHT: Spot = ((39, 6), (34, 5));
const LEFT: Spot = ((0, 6), (16, 5));

/// From the user's own seat, anticlockwise, as tarot is played.
fn spots(players: Players) -> &'static [Spot] {
    match players {
        Players::Three => &[BOTTOM, ((39, 3), (31, 2)), ((0, 3), (19, 2))],
        Players::Four => &[BOTTOM, ((39, 5), (33, 4)), ((20, 0), (25, 2)), ((0, 5), (17, 4))],
        Players::Five => &[BOTTOM, RIGHT, ((34, 1), (28, 1)), ((5, 1), (22, 1)), LEFT],
    }
}

impl Page<'_, '_> {
    pub fn felt(&mut self, table: &TableView, area: Rect) {
        let (area, players) = (centre(area, WIDTH, HEIGHT), table.setup.players);
        let seats = players.from(table.seat.unwrap_or_default());
        for (seat, &((x, y), (card_x, card_y))) in seats.zip(spots(players)) {
            self.plate(table, seat, Rect::new(area.x + x, area.y + y, PLATE_WIDTH, 2));
            if let Some(card) = table.deal.and_then(|deal| deal.trick[seat.index()]) {
                let wins = self.app.trick_winner() == Some(seat);
                let paper = if wins { Paper::Lit } else { Paper::Plain };
                self.card(card, area.x + card_x, area.y + card_y, paper);
            }
        }
        let middle = Rect { y: area.y + 4, height: 4, ..area };
        match &table.deal {
            Some(deal) if shows_chien(table, deal) => {
                self.put(Line::from("Chien").centered(), row(area, 3));
                self.spread(deal.chien, middle);
            }
            None if !self.app.is_local() => {
                let label = if table.setup.private { "Code" } else { "Table" };
                self.put(Line::from(label).centered(), row(middle, 1));
                let id = Line::from(clip(table.id.as_str(), 24)).bold().fg(GOLD);
                self.put(id.centered(), row(middle, 2));
            }
            _ => {}
        }
    }

    /// A seat's name and total, its part in the deal, and its tricks.
    fn plate(&mut self, table: &TableView, seat: Seat, area: Rect) {
        let (lang, at) = (self.lang, seat.index());
        let Some(nick) = table.nicks[at] else {
            return self.put(Line::from(lang.pick("free", "libre")).italic().centered(), area);
        };
        let total = table.totals[at].filter(|_| !table.sheet.is_empty());
        let total = total.map_or(String::new(), |total| format!(" {}", signed(total)));

        let nick = clip(nick.as_str(), usize::from(PLATE_WIDTH).saturating_sub(2 + total.len()));
        let turn = table.deal.and_then(|deal| deal.turn).is_some_and(|(_, mover)| mover == seat);
        let name = match turn {
            true => format!("▸{nick}{total} ").bold().patch_style(LIT),
            false => format!(" {nick}{total} ").bold(),
        };
        self.put(Line::from(name).centered(), row(area, 0));

        let part = table.deal.as_ref().and_then(|deal| self.part(table, deal, seat));
        let detail = match &table.deal {
            _ if table.holders[at] == Some(Holder::Away) => {
                Some(lang.pick("(away)", "(absent)").into())
            }
            Some(deal) if deal.taker.is_none() => (seat == deal.dealer && part.is_none())
                .then(|| lang.pick("dealer", "donneur").into()),
            Some(deal) if deal.tricks_won[at] > 0 => {
                Some(lang.count(deal.tricks_won[at].into(), "trick", "pli"))
            }
            _ => None,
        };
        let space = if part.is_some() && detail.is_some() { " " } else { "" };
        let (part, detail) = (part.unwrap_or_default(), detail.unwrap_or_default());
        let status = Line::from(vec![part.bold().fg(GOLD), space.into(), detail.into()]);
        self.put(status.centered(), row(area, 1));
    }

    /// A seat's bid, and after the bids its place in the attack, as far as the user knows it.
    fn part(&self, table: &TableView, deal: &DealView, seat: Seat) -> Option<&'static str> {
        let holds_called = deal.called.is_some_and(|card| deal.hand.contains(card));
        let is_partner = deal.partner == Some(seat) || (holds_called && table.seat == Some(seat));
        match deal.taker {
            None => deal.bids[seat.index()].map(|bid| self.lang.bid(bid)),
            Some((taker, _)) if taker == seat => Some(self.lang.pick("Taker", "Preneur")),
            Some(_) => is_partner.then_some(self.lang.pick("Called", "Appelé")),
        }
    }
}

/// The chien lies face up until the first card, or until the user has made their discard.
fn shows_chien(table: &TableView, deal: &DealView) -> bool {
    let untouched = deal.last_trick.is_none() && deal.trick.iter().all(Option::is_none);
    let watched_late = table.seat.is_none() && deal.tricks_won.iter().any(|&won| won > 0);
    untouched && !watched_late && !deal.chien.is_empty() && deal.discard.is_empty()
}
