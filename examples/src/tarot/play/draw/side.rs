//! Beside the table: the last trick, and the journal.

use oudler_runtimes::proto::tarot::TableView;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::Block;

use super::{BAR, GOLD, Page, clip, row, rows};
use crate::tarot::play::app::Voice;

impl Page<'_, '_> {
    pub fn side(&mut self, table: &TableView, area: Rect) {
        self.put(Block::new().style(BAR), area);
        let (area, players) = (area.inner(Margin::new(1, 0)), table.setup.players);
        let Some((cards, winner)) = table.deal.and_then(|deal| deal.last_trick) else {
            return self.journal(area, 0);
        };
        let [trick, journal, _] = rows(area, players.count() as u16 + 2, 0);
        self.put(self.lang.pick("Last trick", "Dernier pli").bold().fg(GOLD), row(trick, 0));
        for (index, seat) in (1..).zip(players.from(self.app.last_leader.unwrap_or(winner))) {
            let Some(card) = cards[seat.index()] else { continue };
            let nick = clip(self.app.nick(seat), usize::from(area.width) - 7);
            let nick = if seat == winner {
                format!(" {nick} ✓").bold()
            } else {
                format!(" {nick}").into()
            };
            self.put(Line::from(vec![self.chip(card), nick]), row(trick, index));
        }
        self.journal(journal, 0);
    }

    /// As much of the journal's end as fits, but for its last `back` entries.
    pub fn journal(&mut self, area: Rect, back: usize) {
        let entries = self.app.journal.entries().rev().skip(back);
        let newest_first = entries.flat_map(|(voice, text)| {
            let (mark, style) = match voice {
                Voice::Heading => ("", Style::new().bold().fg(GOLD)),
                Voice::Table => ("", Style::new().fg(Color::Indexed(250))),
                Voice::Chat => ("» ", Style::new().fg(Color::Indexed(123))),
            };
            let shape = textwrap::Options::new(area.width.into());
            let lines = textwrap::wrap(text, shape.initial_indent(mark).subsequent_indent("  "));
            lines.into_iter().rev().map(move |line| Line::styled(line, style))
        });
        let mut lines: Vec<_> = newest_first.take(area.height.into()).collect();
        lines.reverse();
        self.put(Text::from(lines), area);
    }
}
