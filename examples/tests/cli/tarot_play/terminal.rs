//! The program in a pseudo-terminal, and the screen that a user would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

/// How long a screen may take to come before its test fails as hung.
const PATIENCE: Duration = Duration::from_secs(120);
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

pub const ENTER: &str = "\r";
pub const RIGHT: &str = "\x1b[C";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const CTRL_C: &str = "\x03";

pub struct Terminal {
    child: Box<dyn Child + Send>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    frames: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    first_modes: String,
}

impl Terminal {
    /// Runs `oudler tarot play` with no pauses, in the smallest terminal that it takes.
    pub fn play(home: &Path, args: &[&str]) -> Terminal {
        Terminal::start(home, "en_GB.UTF-8", (80, 23), args)
    }

    pub fn start(home: &Path, locale: &str, (cols, rows): (u16, u16), args: &[&str]) -> Terminal {
        let pty =
            native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_oudler"));
        command.args(["tarot", "play", "--level=easy"]);
        command.args((!args.contains(&"--pace=fast")).then_some("--pace=instant"));
        command.args(args);
        command.cwd(home);
        command.env_clear();
        command.env("HOME", home);
        command.env("LANG", locale);
        command.env("USER", "Ann");
        let first_modes = format!("{:?}", pty.master.get_termios().unwrap());
        let child = pty.slave.spawn_command(command).unwrap();
        let output = pty.master.try_clone_reader().unwrap();
        let (sender, frames) = mpsc::channel();
        // Whole frames only, so that no test acts on half of one.
        thread::spawn(move || {
            let mut frame = Vec::new();
            for byte in std::io::BufReader::new(output).bytes().map_while(Result::ok) {
                frame.push(byte);
                if frame.ends_with(END_OF_FRAME) {
                    _ = sender.send(std::mem::take(&mut frame));
                }
            }
            sender.send(frame)
        });
        let (keyboard, parser) =
            (pty.master.take_writer().unwrap(), vt100::Parser::new(cells(rows), cells(cols), 0));
        Terminal { child, master: pty.master, keyboard, frames, parser, first_modes }
    }

    pub fn press(&mut self, keys: &[&str]) {
        self.keyboard.write_all(keys.concat().as_bytes()).unwrap();
    }

    /// Clicks on the start of the lowest `text` on the screen.
    pub fn click(&mut self, text: &str) {
        let screen = self.text();
        let place = |(y, line): (usize, &str)| Some((line[..line.find(text)?].chars().count(), y));
        let (x, y) = screen.lines().enumerate().filter_map(place).last().expect(&screen);
        self.press(&[&format!("\x1b[<0;{};{}M", x + 1, y + 1)]);
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.parser.screen_mut().set_size(cells(rows), cells(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for a screen that has `text`, and returns it.
    #[track_caller]
    pub fn see(&mut self, text: &str) -> String {
        self.wait_for(|screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&str) -> bool) -> String {
        let limit = Instant::now() + PATIENCE;
        while !wanted(&self.text()) {
            assert!(self.read(limit), "the program ended:\n{}", self.text());
        }
        self.text()
    }

    #[track_caller]
    pub fn next_frame(&mut self) {
        assert!(self.read(Instant::now() + PATIENCE), "the program ended:\n{}", self.text());
    }

    /// Waits for the end, checks that the terminal is as it was, and returns whether the program
    /// succeeded and what it left on the screen.
    #[track_caller]
    pub fn end(mut self) -> (bool, String) {
        let limit = Instant::now() + PATIENCE;
        while self.read(limit) {}
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios().unwrap()), self.first_modes);
        (self.child.wait().unwrap().success(), screen.contents())
    }

    fn text(&self) -> String {
        let screen = self.parser.screen();
        screen.rows(0, screen.size().1.get()).map(|row| row + "\n").collect()
    }

    /// Takes in one frame, and returns false at the end.
    #[track_caller]
    fn read(&mut self, limit: Instant) -> bool {
        let frame = self.frames.recv_timeout(limit.saturating_duration_since(Instant::now()));
        assert!(frame != Err(RecvTimeoutError::Timeout), "stuck at:\n{}", self.text());
        frame.map(|frame| self.parser.process(&frame)).is_ok()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}
