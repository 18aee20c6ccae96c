//! The [`App`] as a frame.

mod cards;
mod felt;
mod footer;
mod help;
mod lobby;
mod scores;
mod side;
mod table;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph, Widget, Wrap};
use unicode_width::UnicodeWidthChar;

use super::app::{App, Panel, Target};
use super::words::Lang;

/// One row short of the usual terminal, which leaves tmux its status line.
const SMALLEST: Size = Size::new(80, 23);
/// Past this, the table would only spread further than the eye.
const LARGEST: Size = Size::new(112, 32);

// From the fixed part of the 256 colours, so that no theme makes a card unreadable.
const FELT: Style = Style::new().bg(Color::Indexed(22)).fg(Color::Indexed(231));
const BAR: Style = Style::new().bg(Color::Indexed(236)).fg(Color::Indexed(253));
const LIT: Style = Style::new().bg(Color::Indexed(228)).fg(Color::Indexed(16));
const GOLD: Color = Color::Indexed(220);

/// Draws everything, and returns what can be clicked.
pub fn draw(app: &App, frame: &mut Frame<'_>) -> Vec<(Rect, Target)> {
    let (whole, lang) = (frame.area(), app.settings.lang);
    let mut page = Page { app, lang, frame, targets: Vec::new() };
    if let Some(why) = too_small(lang, whole.as_size()) {
        page.put(Paragraph::new(why).wrap(Wrap { trim: true }), whole);
        return Vec::new();
    }
    let area = centre(whole, LARGEST.width, LARGEST.height);
    let [header, body, footer] = rows(area, 1, 1);
    // Panels leave the hand in sight.
    let [_, upper, _] = rows(body, 0, table::LOWER_ROWS);
    match &app.table {
        Some(table) => page.table(table, header, body),
        None => page.lobby(header, body),
    }
    match (app.panel, &app.lobby.form) {
        (Some(Panel::Help), _) => page.help(body),
        (Some(Panel::Rules), _) => page.rules(body),
        (Some(Panel::Sheet(back)), _) => page.sheet(upper, back),
        (Some(Panel::Journal(back)), _) => {
            let inner = page.panel(upper, "Journal");
            page.journal(inner, back);
        }
        (Some(Panel::Leaving), _) => page.leaving(upper),
        (None, Some(form)) => page.form(form, upper),
        (None, None) => {}
    }
    page.footer(footer);
    page.targets
}

/// What to tell someone whose terminal is too small.
pub fn too_small(lang: Lang, Size { width, height }: Size) -> Option<String> {
    (width < SMALLEST.width || height < SMALLEST.height).then(|| {
        say!(
            lang,
            "the terminal is {width}x{height}; enlarge it to {SMALLEST} or more",
            "le terminal fait {width}x{height} ; agrandissez-le à {SMALLEST} au moins",
        )
    })
}

struct Page<'a, 'f> {
    app: &'a App,
    lang: Lang,
    frame: &'a mut Frame<'f>,
    targets: Vec<(Rect, Target)>,
}

impl Page<'_, '_> {
    fn put(&mut self, widget: impl Widget, area: Rect) {
        self.frame.render_widget(widget, area.intersection(self.frame.area()));
    }

    /// Covers `area` with a titled box, and returns its inside.
    fn panel(&mut self, area: Rect, title: &str) -> Rect {
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .padding(Padding::horizontal(1))
            .title(format!(" {title} ").bold().fg(GOLD))
            .style(BAR);
        let inner = block.inner(area);
        self.put(Clear, area);
        self.put(block, area);
        self.targets.retain(|(target, _)| !target.intersects(area));
        inner
    }

    /// The title bar. What is on the right has the first claim on the room.
    fn header(&mut self, area: Rect, left: &str, right: Line<'_>) {
        let room = usize::from(area.width).saturating_sub(right.width() + 2);
        self.put(Line::from(format!(" {}", clip(left, room))).style(BAR.bold()), area);
        self.put(right.right_aligned(), area);
    }
}

/// Splits so many rows off the top and the bottom.
fn rows(area: Rect, top: u16, bottom: u16) -> [Rect; 3] {
    Layout::vertical([Constraint::Length(top), Constraint::Fill(1), Constraint::Length(bottom)])
        .areas(area)
}

fn row(area: Rect, index: u16) -> Rect {
    Rect { y: area.y + index, height: 1, ..area }.intersection(area)
}

fn centre(area: Rect, width: u16, height: u16) -> Rect {
    area.centered(Constraint::Length(width), Constraint::Length(height))
}

/// `text` in at most `width` columns.
fn clip(text: &str, width: usize) -> String {
    let fitting = |room| {
        let mut used = 0;
        text.chars().take_while(move |letter| {
            used += letter.width().unwrap_or(0);
            used <= room
        })
    };
    if fitting(width).eq(text.chars()) {
        text.into()
    } else {
        fitting(width.saturating_sub(1)).chain(['…']).collect()
    }
}
