//! Against bots, with no server.

use std::fs;
use std::path::Path;

use oudler_runtimes::proto::engine::Seed;
use oudler_runtimes::proto::tarot::rules::{
    Card, Cards, Layout, Players, Rank, Record, Seat, parse_records,
};
use rand::seq::IndexedRandom;
use tempfile::tempdir;

use super::terminal::{CTRL_C, DOWN, ENTER, RIGHT, Terminal, UP};
use super::{await_turn, cards_held, figures, hand, play_out};
use crate::harness::oudler;

const GARDE: [&str; 3] = [RIGHT, RIGHT, ENTER];
const GARDE_CONTRE: [&str; 5] = [RIGHT, RIGHT, RIGHT, RIGHT, ENTER];

/// Starts on a deal where the user has the first cards of `best` and the chien the next ones. The
/// others get a card each in turn, so that none has a hand to bid on.
fn dealt(home: &Path, players: Players, best: impl Iterator<Item = Card> + Clone) -> Terminal {
    let rest = Cards::ALL - best.clone().collect();
    let mut pack = best.chain(rest);
    let mut hands = vec![Cards::EMPTY; players.count()];
    hands[0] = pack.by_ref().take(players.hand_size()).collect();
    let chien = pack.by_ref().take(players.chien_size()).collect();
    for (seat, card) in (1..players.count()).cycle().zip(pack) {
        hands[seat] |= Cards::of(card);
    }
    fs::write(home.join("deals"), Layout::new(&hands, chien).unwrap().to_string()).unwrap();
    let mut terminal = Terminal::play(home, &["--deals=deals", "--records=records"]);
    terminal.see("Your bid:");
    terminal
}

/// Eleven trumps with the three oudlers, and then low cards.
fn poignee_hand() -> impl Iterator<Item = Card> + Clone {
    let trumps = Cards::TRUMPS.iter().rev().take(10).chain([Card::PETIT, Card::EXCUSE]);
    trumps.chain((1..=3).flat_map(|value| Rank::new(value).unwrap().cards()))
}

fn first_record(path: &Path) -> Record {
    parse_records(&fs::read_to_string(path).unwrap()).unwrap().remove(0)
}

#[test]
fn a_deal_of_each_size_is_played_scored_and_saved() {
    for players in Players::ALL {
        let home = tempdir().unwrap();
        let mut terminal =
            Terminal::play(home.path(), &["--seed=1", &format!("--players={players}")]);
        assert_eq!(cards_held(&terminal.see("Your bid:")), players.hand_size());
        terminal.press(&GARDE_CONTRE);
        if players == Players::Five {
            terminal.see("Call your partner:");
            terminal.press(&[ENTER]);
        }
        play_out(&mut terminal, players.hand_size());
        let result = terminal.see("Enter deals again.");
        terminal.press(&["s"]);
        let sheet = terminal.see("Score sheet");
        terminal.press(&["s", ENTER]);
        terminal.see("Deal 2");
        terminal.press(&["q", ENTER]);
        let (success, farewell) = terminal.end();
        assert!(success, "{farewell}");

        let path = farewell.split_once("oudler tarot replay ").expect(&farewell).1;
        let settled = first_record(path.trim().trim_matches('"').as_ref()).deal().settlement();
        let (scores, score) = (&settled.unwrap().scores[..players.count()], settled.unwrap().score);
        assert_eq!(figures(&result, "Deal"), scores);
        assert_eq!(figures(&result, "For the attack, per defender"), [score.unit]);
        assert!(result.contains(&format!("(25 + {}) × 6", score.margin)), "{result}");
        assert_eq!(figures(&sheet, "Total"), scores);
        assert!(farewell.starts_with(&format!("Ann {:+}, ", scores[0])), "{farewell}");
    }
}

#[test]
fn a_trick_is_shown_card_by_card() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::play(home.path(), &["--seed=1", "--pace=fast"]);
    terminal.see("Your bid:");
    terminal.press(&GARDE_CONTRE);
    await_turn(&mut terminal, 18);
    terminal.press(&[ENTER]);
    for laid in 1..=4 {
        terminal.wait_for(|screen| {
            cards_held(screen) == 17
                && screen.matches('╭').count() == 17 + laid
                && !screen.contains("Last trick")
        });
    }
    terminal.see("wins the trick.");
    terminal.see("Last trick");
}

#[test]
fn the_widest_hand_shows_every_card_and_only_a_legal_discard_is_taken() {
    let home = tempdir().unwrap();
    let tens = Rank::new(10).unwrap().cards();
    let wide = (Cards::ALL - Cards::PLAIN) | tens | Cards::KINGS;
    let mut terminal = dealt(home.path(), Players::Three, wide.iter().rev());
    terminal.press(&GARDE);
    let screen = terminal.see("Pick your discard: 0 of 6.");
    let indices: Vec<_> = hand(&screen)[2].split(['│', ' ']).filter(|it| !it.is_empty()).collect();
    let trumps = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 EX";
    assert_eq!(indices.join(" "), format!("10 K 10 K 10 K 10 K {trumps}"));

    terminal.press(&[RIGHT, " "].repeat(6));
    terminal.press(&[ENTER]);
    terminal.see("You may not discard a trump while you keep 10♠.");
    terminal.press(&["h"]);
    terminal.see("Hint: 10♣ 10♠ 10♥ 10♦ T");
    terminal.press(&[ENTER]);
    // Such a hand is the one kind that is asked.
    terminal.see("Will you take every trick?");
}

#[test]
fn a_poignee_and_a_chelem_ask_nothing_of_someone_who_wants_neither() {
    let home = tempdir().unwrap();
    let mut terminal = dealt(home.path(), Players::Four, poignee_hand());
    terminal.press(&GARDE_CONTRE);
    assert!(await_turn(&mut terminal, 18).contains("You have a poignée"));
    play_out(&mut terminal, 18);
    terminal.see("Enter deals again.");
    terminal.press(&[CTRL_C]);
    assert!(terminal.end().0);
    let board = *first_record(&home.path().join("records")).deal().board();
    assert!(!board.chelem_announced() && board.poignee(Seat::default()).is_none());
}

#[test]
fn a_poignee_and_a_chelem_are_announced_on_request() {
    let home = tempdir().unwrap();
    let mut terminal = dealt(home.path(), Players::Four, poignee_hand());
    terminal.press(&["!"]);
    terminal.press(&GARDE_CONTRE);
    terminal.see("Will you take every trick?");
    terminal.press(&[RIGHT, ENTER]);
    await_turn(&mut terminal, 18);
    terminal.press(&["p", " ", ENTER]);
    terminal.see("A poignée has exactly 10, 13 or 15 trumps.");
    terminal.press(&[" ", ENTER]);
    terminal.see("Ann's poignée: 12 13 14 15 16 17 18 19 20 21");
    play_out(&mut terminal, 18);
    let result = terminal.see("Enter deals again.");
    assert_eq!(figures(&result, "Chelem"), [-200]);
    assert_eq!(figures(&result, "Poignée")[0].abs(), 20);
}

#[test]
fn a_card_is_played_by_a_second_click_and_never_by_a_paste() {
    let home = tempdir().unwrap();
    let mut terminal = dealt(home.path(), Players::Four, poignee_hand());
    terminal.click("Garde contre");
    terminal.see("[Garde contre]");
    terminal.click("Garde contre");
    await_turn(&mut terminal, 18);
    terminal.press(&["\x1b[200~one\rtwo\r\x1b[201~"]);
    terminal.click("21");
    terminal.press(&["s"]);
    assert_eq!(cards_held(&terminal.see("Score sheet")), 18);
    terminal.press(&["s"]);
    terminal.click("21");
    assert!(await_turn(&mut terminal, 17).contains("T21  Ann ✓"));
}

#[test]
fn a_seed_repeats_the_deal_and_another_table_can_be_opened() {
    let home = tempdir().unwrap();
    let first = |seed| Terminal::play(home.path(), &[seed]).see("Your bid:");
    assert_eq!(first("--seed=1"), first("--seed=1"));
    assert_ne!(first("--seed=1"), first("--seed=2"));

    let mut terminal = Terminal::play(home.path(), &["--seed=1"]);
    terminal.see("Your bid:");
    terminal.press(&["n", RIGHT, ENTER]);
    terminal.wait_for(|screen| screen.contains("Bot5") && cards_held(screen) == 15);
}

#[test]
fn the_language_follows_the_flag_and_then_the_locale() {
    let home = tempdir().unwrap();
    let start = |locale, args| Terminal::start(home.path(), locale, (80, 24), args);
    start("C", &["--seed=1", "--lang=FR"]).see("Votre enchère :");
    if cfg!(target_os = "linux") {
        start("fr_CA.UTF-8", &["--seed=1"]).see("Votre enchère :");
    }
    start("fr_FR.UTF-8", &["--seed=1", "--lang=en"]).see("Your bid:");
}

#[test]
fn a_resize_loses_nothing_and_a_signal_gives_the_terminal_back() {
    let home = tempdir().unwrap();
    let mut terminal = Terminal::play(home.path(), &["--seed=1"]);
    terminal.see("Your bid:");
    terminal.resize(60, 10);
    terminal.see("the terminal is 60x10");
    terminal.resize(200, 60);
    terminal.see("Your bid:");
    terminal.signal("TERM");
    assert_eq!(terminal.end(), (true, String::new()));
}

#[test]
fn no_run_of_keys_breaks_it() {
    let count = std::env::var("OUDLER_KEYS").map_or(300, |count| count.parse().unwrap());
    let keys = [
        ENTER, ENTER, ENTER, ENTER, ENTER, RIGHT, "\x1b[D", UP, DOWN, " ", "h", "p", "!", "?", "s",
        "j", "é",
    ];
    let mut random = Seed::from_number(1).random();
    for (players, lang) in [("--players=3", "--lang=fr"), ("--players=5", "--lang=en")] {
        let (home, nick) = (tempdir().unwrap(), format!("--nick={}", "龍".repeat(32)));
        let mut terminal =
            Terminal::play(home.path(), &[players, lang, &nick, "--seed=1", "--misere"]);
        terminal.next_frame();
        for _ in 0..count {
            terminal.press(&[keys.choose(&mut random).unwrap()]);
            terminal.next_frame();
        }
        terminal.press(&[CTRL_C]);
        let (success, said) = terminal.end();
        assert!(success, "{said}");
    }
}

#[test]
fn what_prevents_a_game_is_said_in_one_line() {
    assert!(oudler(&["tarot", "play", "--lang=en"]).failure().contains("needs a terminal"));
    assert!(oudler(&["tarot", "play", "--join=club"]).failure().contains("--server"));

    let home = tempdir().unwrap();
    fs::write(home.path().join("bad"), "# mine\nKH QH\n").unwrap();
    for (size, flag, cause) in [
        ((79, 24), "--seed=1", "79x24; enlarge it to 80x23"),
        ((80, 24), "--deals=bad", "bad: line 2"),
        ((80, 24), "--records=no/such/folder", "cannot write to no/such/folder"),
    ] {
        let (success, said) = Terminal::start(home.path(), "C", size, &[flag]).end();
        assert!(!success && said.contains(cause) && said.lines().count() == 1, "{said}");
    }
}
