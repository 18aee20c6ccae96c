//! The seats around the table, and what lies between them.

use oudler_runtimes::proto::tarot::rules::{Players, Seat};
use oudler_runtimes::proto::tarot::wire::Holder;
use oudler_runtimes::proto::tarot::{DealView, TableView};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::cards::Paper;
use super::{GOLD, LIT, Page, centre, clip, row};
use crate::tarot::play::words::{self, signed};

pub const WIDTH: u16 = 55;
pub const HEIGHT: u16 = 13;
const PLATE_WIDTH: u16 = 15;

/// Where a seat's plate and its card go.
type Spot = ((u16, u16), (u16, u16));

const BOTTOM: Spot = ((20, 10), (25, 6));
const RIGHT: Spot = ((40, 5), (34, 5));
const LEFT: Spot = ((0, 5), (16, 5));

/// From the user's own seat, anticlockwise, as tarot is played.
fn spots(players: Players) -> &'static [Spot] {
    match players {
        Players::Three => &[BOTTOM, ((40, 2), (32, 2)), ((0, 2), (18, 2))],
        Players::Four => &[BOTTOM, ((40, 4), (33, 4)), ((20, 0), (25, 2)), ((0, 4), (17, 4))],
        Players::Five => &[BOTTOM, RIGHT, ((35, 0), (29, 1)), ((5, 0), (21, 1)), LEFT],
    }
}

impl Page<'_, '_> {
    pub fn felt(&mut self, table: &TableView, area: Rect) {
        let (area, players) = (centre(area, WIDTH, HEIGHT), table.setup.players);
        let seats = players.from(table.seat.unwrap_or_default());
        for (seat, &((x, y), (card_x, card_y))) in seats.zip(spots(players)) {
            self.plate(table, seat, Rect::new(area.x + x, area.y + y, PLATE_WIDTH, 3));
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
        let away = table.holders[at] == Some(Holder::Away);
        let nick = clip(nick.as_str(), usize::from(PLATE_WIDTH).saturating_sub(2 + total.len()));
        let turn = table.deal.and_then(|deal| deal.turn).is_some_and(|(_, mover)| mover == seat);
        let name = match turn {
            true => format!("▸{nick}{total} ").bold().patch_style(LIT),
            false => format!(" {nick}{total} ").bold(),
        };
        let mut lines = vec![Line::from(name)];
        if let Some(deal) = &table.deal {
            lines.extend(self.part(table, deal, seat));
        }
        if away {
            lines.truncate(2);
            lines.push(Line::from(lang.pick("(away)", "(absent)")).italic());
        }
        for (index, line) in (0..).zip(lines) {
            self.put(line.centered(), row(area, index));
        }
    }

    fn part(&self, table: &TableView, deal: &DealView, seat: Seat) -> Option<Line<'static>> {
        let lang = self.lang;
        let Some((taker, contract)) = deal.taker else {
            let dealer = (seat == deal.dealer).then_some(lang.pick("dealer", "donneur").italic());
            let bid = deal.bids[seat.index()].map(|bid| lang.bid(bid).bold().fg(GOLD));
            return bid.or(dealer).map(Line::from);
        };
        let holds_called = deal.called.is_some_and(|card| deal.hand.contains(card));
        let role = if seat == taker {
            // "Sans" and "Contre", to leave room for the tricks.
            let short = words::contract(contract).trim_start_matches("Garde ");
            Some(short[..1].to_uppercase() + &short[1..])
        } else if deal.partner == Some(seat) || (holds_called && table.seat == Some(seat)) {
            Some(lang.pick("Called", "Appelé").into())
        } else {
            None
        };
        let won = usize::from(deal.tricks_won[seat.index()]);
        let tricks = (won > 0).then(|| lang.count(won, "trick", "pli"));
        let space = if role.is_some() && won > 0 { " " } else { "" };
        let (role, tricks) = (role.unwrap_or_default(), tricks.unwrap_or_default());
        Some(Line::from(vec![role.bold().fg(GOLD), space.into(), tricks.into()]))
    }
}

/// The chien lies face up until the first card, or until the user has made their discard.
fn shows_chien(table: &TableView, deal: &DealView) -> bool {
    let untouched = deal.last_trick.is_none() && deal.trick.iter().all(Option::is_none);
    let watched_late = table.seat.is_none() && deal.tricks_won.iter().any(|&won| won > 0);
    untouched && !watched_late && !deal.chien.is_empty() && deal.discard.is_empty()
}
