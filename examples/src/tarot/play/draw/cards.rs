//! Cards: alone, in a fan, and in a line of text.

use oudler_runtimes::proto::tarot::rules::{Action, Card, Cards, Suit};
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear};

use super::{Page, centre, row};
use crate::tarot::play::app::{Target, in_display_order};

pub const CARD_WIDTH: u16 = 5;
pub const CARD_HEIGHT: u16 = 4;

/// A card's background.
#[derive(Clone, Copy)]
pub enum Paper {
    Plain = 231,
    Lit = 228,
    Barred = 248,
}

impl Page<'_, '_> {
    pub fn card(&mut self, card: Card, x: u16, y: u16, paper: Paper) -> Rect {
        let area = Rect::new(x, y, CARD_WIDTH, CARD_HEIGHT);
        let paper = Style::new().bg(Color::Indexed(paper as u8));
        let edge = Block::bordered().border_type(BorderType::Rounded);
        self.put(Clear, area);
        self.put(edge.style(paper.fg(Color::Indexed(242))), area);
        let (index, pip) = self.face(card);
        let face = area.inner(Margin::new(1, 1));
        self.put(index.bold().fg(ink(card)), row(face, 0));
        self.put(pip.to_string().fg(ink(card)), row(face, 1));
        area
    }

    pub fn chip(&self, card: Card) -> Span<'static> {
        let paper = Color::Indexed(Paper::Plain as u8);
        format!("{:^4}", self.lang.card(card)).bold().fg(ink(card)).bg(paper)
    }

    /// A few cards side by side, in the middle of `area`.
    pub fn spread(&mut self, cards: Cards, area: Rect) {
        let pitch = CARD_WIDTH - 1;
        let area = centre(area, cards.len() as u16 * pitch + 1, CARD_HEIGHT);
        for (card, x) in in_display_order(cards).zip((area.x..).step_by(pitch.into())) {
            self.card(card, x, area.y, Paper::Plain);
        }
    }

    /// The user's cards. Those that can be played, or have been picked, stand out by a row, so
    /// that no colour is needed to tell them.
    pub fn hand(&mut self, hand: Cards, area: Rect) {
        let choice = self.app.choice.as_ref().filter(|choice| choice.card().is_some());
        let allowed = choice.map_or(hand, |choice| choice.cards());
        let raised = choice.map_or(Cards::EMPTY, |it| if it.picks() { it.picked } else { allowed });
        let cursor = choice.and_then(|choice| choice.card());
        // A poignée can hold trumps of the discard.
        let cards: Vec<_> = in_display_order(hand | allowed).collect();
        let (offsets, width) = self.fan(&cards, area.width);
        let left = area.x + area.width.saturating_sub(width) / 2;
        for (card, x) in cards.into_iter().zip(offsets.into_iter().map(|offset| left + offset)) {
            let paper = match card {
                _ if Some(card) == cursor => Paper::Lit,
                _ if allowed.contains(card) => Paper::Plain,
                _ => Paper::Barred,
            };
            let drawn = self.card(card, x, area.y + u16::from(!raised.contains(card)), paper);
            self.targets.push((drawn, Target::Option(Action::Card(card))));
            if Some(card) == cursor {
                self.put(Line::from("▲").bold(), Rect::new(x + 1, area.y + CARD_HEIGHT + 1, 1, 1));
            }
        }
    }

    /// Where each card starts in the loosest fan that fits in `room`, and that fan's width. In the
    /// tightest, each shows only its index: 30 cards then take at most 79 columns.
    fn fan(&self, cards: &[Card], room: u16) -> (Vec<u16>, u16) {
        let mut fan = (Vec::new(), 0);
        for (pitch, between_suits) in [(4, 2), (3, 3), (3, 1), (3, 0), (2, 1), (2, 0)] {
            let mut offsets = vec![0];
            for pair in cards.windows(2) {
                let step = (1 + self.face(pair[0]).0.len() as u16).max(pitch);
                let gap = if pair[0].suit() == pair[1].suit() { 0 } else { between_suits };
                offsets.push(offsets[offsets.len() - 1] + step + gap);
            }
            let width = offsets[offsets.len() - 1] + CARD_WIDTH;
            fan = (offsets, width);
            if width <= room {
                break;
            }
        }
        fan
    }

    fn face(&self, card: Card) -> (String, char) {
        let mark = if card.is_oudler() { '★' } else { self.lang.pick('T', 'A') };
        match (card.rank().zip(card.suit()), card.trump_value()) {
            (Some((rank, suit)), _) => (self.lang.rank(rank), suit.symbol()),
            (None, Some(value)) => (value.to_string(), mark),
            (None, None) => (card.to_string(), mark),
        }
    }
}

/// Each suit has its own, as their symbols are small.
pub fn ink(card: Card) -> Color {
    Color::Indexed(match card.suit() {
        Some(Suit::Spades) => 16,
        Some(Suit::Hearts) => 160,
        Some(Suit::Clubs) => 22,
        Some(Suit::Diamonds) => 166,
        None if card.is_oudler() => 90,
        None => 19,
    })
}
