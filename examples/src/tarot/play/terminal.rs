//! Taking the terminal over, and giving it back.

use std::io::{self, BufWriter, IsTerminal};
use std::thread;

use anyhow::ensure;
use log::LevelFilter;
use oudler_runtimes::Handle;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event, MouseEventKind,
};
use ratatui::crossterm::style::Print;
use ratatui::crossterm::{SynchronizedUpdate, execute, terminal};
use ratatui::layout::Size;

use super::app::App;
use super::draw;
use super::words::Lang;
use crate::common::{self, Stdout};

/// Fails unless there is a terminal that the table fits in.
pub fn check(lang: Lang) -> anyhow::Result<()> {
    let dumb = std::env::var_os("TERM").is_some_and(|kind| kind == "dumb");
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal() && !dumb,
        lang.pick(
            "playing needs a terminal; from a script, use `oudler tarot bot`",
            "il faut un terminal pour jouer ; dans un script, lancez `oudler tarot bot`",
        )
    );
    let (width, height) = terminal::size()?;
    draw::too_small(lang, Size { width, height }).map_or(Ok(()), |why| Err(anyhow::anyhow!(why)))
}

/// The terminal in raw mode, until this is dropped.
pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_mouse: bool,
    log_level: LevelFilter,
}

impl Screen {
    /// What the user does goes to `app`.
    pub fn open(app: Handle<Event>) -> io::Result<Screen> {
        // ratatui's own would draw straight to a terminal that may be stuck, and hold up the loop.
        let backend = CrosstermBackend::new(BufWriter::new(common::stdout()));
        let terminal = ratatui::try_init().and_then(|_| Terminal::new(backend));
        let terminal = terminal.inspect_err(|_| _ = ratatui::try_restore())?;
        let screen = Screen { terminal, has_mouse: false, log_level: log::max_level() };
        if io::stderr().is_terminal() {
            log::set_max_level(LevelFilter::Off);
        }
        // Or a pasted line break would play a card. An old console has no such mode.
        _ = execute!(common::stdout(), EnableBracketedPaste);
        thread::Builder::new().name("keys".into()).spawn(move || {
            while let Ok(event) = event::read() {
                if !matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved) {
                    _ = app.send(event);
                }
            }
            app.stop();
        })?;
        Ok(screen)
    }

    pub fn draw(&mut self, app: &mut App) -> io::Result<()> {
        // Before the game, the mouse is for copying the table's code.
        self.hold_mouse(app.deal().is_some())?;
        let mut targets = Vec::new();
        common::stdout().sync_update(|_| {
            self.terminal.draw(|frame| targets = draw::draw(app, frame)).map(drop)
        })??;
        app.drawn(targets);
        Ok(())
    }

    pub fn ring(&self) {
        _ = execute!(common::stdout(), Print('\x07'));
    }

    fn hold_mouse(&mut self, hold: bool) -> io::Result<()> {
        match (std::mem::replace(&mut self.has_mouse, hold), hold) {
            (false, true) => execute!(common::stdout(), EnableMouseCapture),
            (true, false) => execute!(common::stdout(), DisableMouseCapture),
            _ => Ok(()),
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Each of these fails only if the terminal is gone.
        _ = self.hold_mouse(false);
        _ = execute!(common::stdout(), DisableBracketedPaste);
        _ = self.terminal.show_cursor();
        _ = terminal::disable_raw_mode();
        _ = execute!(common::stdout(), terminal::LeaveAlternateScreen);
        log::set_max_level(self.log_level);
    }
}
