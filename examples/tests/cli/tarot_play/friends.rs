//! At a server, with other people.

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use tempfile::tempdir;

use super::terminal::{CTRL_C, DOWN, ENTER, RIGHT, Terminal, UP};
use super::{await_turn, figures, hand, play_out};
use crate::harness::Server;

fn server(args: &[&str]) -> (Server, String) {
    let server = Server::start(&[&["--seed=1"], args].concat());
    let flag = format!("--server={}", server.addr("tarot"));
    (server, flag)
}

/// From the lobby, opens a public table named after the user.
fn open_table(terminal: &mut Terminal) {
    terminal.see("No public table yet");
    terminal.press(&["n", ENTER]);
    terminal.see("Waiting for 3 more players.");
}

/// Starts the game with bots, and takes it.
fn take(terminal: &mut Terminal) {
    terminal.press(&["b"]);
    terminal.see("Your bid:");
    terminal.press(&[RIGHT, RIGHT, RIGHT, RIGHT, ENTER]);
}

/// Passes connections on to `server`, and hands over each one so that it can be cut.
fn relay(server: SocketAddr) -> (SocketAddr, Receiver<TcpStream>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (addr, (sender, connections)) = (listener.local_addr().unwrap(), mpsc::channel());
    thread::spawn(move || {
        for near in listener.incoming().map(Result::unwrap) {
            let far = TcpStream::connect(server).unwrap();
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
            _ = sender.send(near);
        }
    });
    (addr, connections)
}

#[test]
fn friends_meet_by_a_code_chat_and_play_a_deal_that_a_third_watches() {
    let ((_server, at), home) = (server(&[]), tempdir().unwrap());
    let mut ann = Terminal::play(home.path(), &[&at]);
    ann.see("No public table yet");
    ann.press(&["n", DOWN, DOWN, DOWN, DOWN, RIGHT, ENTER]);
    let screen = ann.see("--join ");
    let code = screen.split_once("--join ").unwrap().1.split_whitespace().next().unwrap();

    // The same login on the same machine gets a seat of its own, under another name.
    let mut bob = Terminal::play(home.path(), &[&at]);
    bob.see("No public table yet");
    bob.press(&["c", " ", &code.to_lowercase(), ENTER]);
    bob.see("Someone at that table has your nick.");
    bob.press(&["Bob", ENTER]);
    bob.see("Waiting for 2 more players.");
    bob.press(&["c", "qui prend ?", ENTER]);
    ann.see("» Bob: qui prend ?");

    take(&mut ann);
    assert!(bob.see("Your bid:").lines().next().unwrap().contains(':'), "the clock runs");
    bob.press(&[ENTER]);
    let mut eve = Terminal::play(home.path(), &[&at, "--nick=Eve", "--join", code]);
    eve.see("The table is full.");
    let other = thread::spawn(move || {
        play_out(&mut bob, 18);
        (figures(&bob.see("Enter deals again."), "Total"), bob)
    });
    play_out(&mut ann, 18);
    let totals = figures(&ann.see("Enter deals again."), "Total");
    let (bobs_totals, mut bob) = other.join().unwrap();
    assert_eq!(bobs_totals, totals);
    assert_eq!(figures(&eve.see("Total"), "Total"), totals);

    bob.press(&["q", ENTER]);
    assert!(!bob.see("No public table yet").contains("your seat"));
    ann.see("Bob leaves.");
}

#[test]
fn a_lost_connection_and_a_new_run_both_come_back_to_the_same_hand() {
    let ((server, _), home) = (server(&[]), tempdir().unwrap());
    let (addr, connections) = relay(server.addr("tarot"));
    let at = format!("--server={addr}");
    let mut ann = Terminal::play(home.path(), &[&at]);
    open_table(&mut ann);
    take(&mut ann);
    await_turn(&mut ann, 18);
    ann.press(&[ENTER]);
    let before = await_turn(&mut ann, 17);

    connections.recv().unwrap().shutdown(Shutdown::Both).unwrap();
    ann.see("The connection is lost.");
    assert_eq!(await_turn(&mut ann, 17), before);
    ann.press(&[CTRL_C]);
    assert!(ann.end().0);

    // The seat was kept under the server's address, and is found by its name.
    let at = format!("--server=localhost:{}", addr.port());
    let mut ann = Terminal::play(home.path(), &[&at]);
    ann.see("r returns to your seat at Ann.");
    ann.press(&["r"]);
    assert_eq!(hand(&await_turn(&mut ann, 17)), hand(&before));
    play_out(&mut ann, 17);
    ann.see("Enter deals again.");
}

#[test]
fn each_table_that_waits_is_found_again_and_a_new_one_of_its_id_comes_first() {
    let (_server, at) = server(&["--set=tarot.absence=1ms"]);
    let home = tempdir().unwrap();
    let hands = ["", "2"].map(|suffix| {
        let mut ann = Terminal::play(home.path(), &[&at]);
        ann.see("No public table yet");
        ann.press(&["n", UP, suffix, ENTER]);
        ann.see("Waiting for 3 more players.");
        take(&mut ann);
        let screen = await_turn(&mut ann, 18);
        ann.press(&[CTRL_C]);
        assert!(ann.end().0);
        screen
    });
    let mut ann = Terminal::play(home.path(), &[&at]);
    ann.see("r returns to your seat at Ann2. Others, by Tab: Ann");
    ann.press(&["c", "ann", ENTER]);
    assert_eq!(hand(&await_turn(&mut ann, 18)), hand(&hands[0]));
    ann.press(&[CTRL_C]);
    assert!(ann.end().0);

    let mut bob = Terminal::play(home.path(), &[&at, "--nick=Ann2"]);
    open_table(&mut bob);
    let _ann = Terminal::play(home.path(), &[&at, "--join=Ann2"]);
    bob.see("Ann sits down.");
}

#[test]
fn the_older_of_two_seats_under_one_id_is_found_again() {
    let (_server, at) = server(&["--set=tarot.absence=1ms"]);
    let home = tempdir().unwrap();
    let hands = [(); 2].map(|()| {
        let mut ann = Terminal::play(home.path(), &[&at]);
        open_table(&mut ann);
        take(&mut ann);
        let screen = await_turn(&mut ann, 18);
        ann.press(&[CTRL_C]);
        assert!(ann.end().0);
        screen
    });
    assert_ne!(hand(&hands[0]), hand(&hands[1]));
    let mut ann = Terminal::play(home.path(), &[&at]);
    ann.see("r returns to your seat at Ann.");
    ann.press(&["\t"]);
    ann.see("r returns to your seat at Ann (2/2).");
    ann.press(&["r"]);
    assert_eq!(hand(&await_turn(&mut ann, 18)), hand(&hands[0]));
}

#[test]
fn a_listed_table_is_joined_and_its_clock_moves_for_the_slow() {
    let ((_server, at), home) = (server(&["--turn-clock=1"]), tempdir().unwrap());
    let mut bob = Terminal::play(home.path(), &[&at, "--nick=Bob", "--join=nowhere"]);
    bob.see("No table has that id.");
    let mut ann = Terminal::play(home.path(), &[&at]);
    ann.see("No public table yet");
    ann.press(&["n", UP, " and  friends ", ENTER]);
    assert!(bob.see("1/4").contains("Ann-and-friends"));
    bob.press(&[ENTER]);
    ann.see("Bob sits down.");
    ann.press(&["b"]);
    bob.see("Ann is out of time (1 in a row)");
}

#[test]
fn a_server_cannot_write_to_the_terminal_and_its_absence_is_one_line() {
    let (listener, home) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempdir().unwrap());
    let at = format!("--server={}", listener.local_addr().unwrap());
    let mut ann = Terminal::play(home.path(), &[&at]);
    let (mut stream, _) = listener.accept().unwrap();
    let table = "INFO_table t casual 3\nINFO_resume 1 3 Ann - - - - 0 - - - -\nINFO_live\n";
    write!(stream, "{table}INFO_chat - Eve \x1b[2Jone\x07\nINFO \x1b]0;two\x07\n").unwrap();
    let screen = ann.see("Server: ?]0;two?");
    assert!(screen.contains("?[2Jone?"), "{screen}");

    drop(stream);
    let (success, said) = ann.end();
    assert!(!success && said.contains("start `oudler serve` there"), "{said}");
}
