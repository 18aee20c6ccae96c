//! `oudler tarot play`, as someone at a terminal uses it.
#![cfg(unix)]

mod alone;
mod friends;
mod terminal;

use self::terminal::{ENTER, Terminal};

/// The rows of the hand, at the foot of a screen.
fn hand(screen: &str) -> Vec<&str> {
    let mut rows: Vec<_> = screen.lines().rev().skip(1).take(6).collect();
    rows.reverse();
    rows
}

fn cards_held(screen: &str) -> usize {
    hand(screen).concat().matches('╭').count()
}

/// Waits until a card is due from a hand of so many.
#[track_caller]
fn await_turn(terminal: &mut Terminal, held: usize) -> String {
    terminal.wait_for(|screen| screen.contains("Enter play") && cards_held(screen) == held)
}

/// Plays the first legal card of each trick, from a hand of so many.
#[track_caller]
fn play_out(terminal: &mut Terminal, held: usize) {
    for held in (1..=held).rev() {
        await_turn(terminal, held);
        terminal.press(&[ENTER]);
    }
}

/// The numbers on the row that starts with `label`.
fn figures(screen: &str, label: &str) -> Vec<i32> {
    let row = screen.lines().find_map(|line| line.strip_prefix('│')?.trim().strip_prefix(label));
    let row = row.expect(screen).split('│').next().unwrap();
    row.split_whitespace().map(|word| word.parse().expect(screen)).collect()
}
