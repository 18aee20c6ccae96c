//! A server that is paused, as by Ctrl-Z or a busy host.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use crate::harness::Server;

struct Person(BufReader<TcpStream>);

impl Person {
    fn say(&mut self, line: &str) {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn hear(&mut self, starts: &[&str]) -> String {
        let mut lines = (&mut self.0).lines().map(Result::unwrap);
        lines.find(|line| starts.iter().any(|start| line.starts_with(start))).unwrap()
    }
}

#[test]
fn a_move_that_came_in_time_is_not_lost_to_the_turn_clock() {
    let server = Server::start(&["--turn-clock=3"]);
    let enter = |nick, entry| {
        let stream = TcpStream::connect(server.addr("tarot")).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut person = Person(BufReader::new(stream));
        person.say(&format!("SAY_nick {nick}\nSAY_game {entry}"));
        person.hear(&["INFO_token"]);
        person
    };
    let people =
        [enter("Ann", "create casual 3 den"), enter("Bob", "join den"), enter("Eve", "join den")];
    let (sender, asked) = std::sync::mpsc::channel();
    for mut person in people {
        let sender = sender.clone();
        thread::spawn(move || {
            if (&mut person.0).lines().map_while(Result::ok).any(|it| it.starts_with("ASK_bid")) {
                _ = sender.send(person);
            }
        });
    }
    let mut first = asked.recv().unwrap();

    server.process.send_signal("STOP");
    first.say("SAY_bid CONTRE");
    thread::sleep(Duration::from_secs(4));
    server.process.send_signal("CONT");
    let next = first.hear(&["INFO_bids", "INFO_timeout", "ERROR"]);
    assert!(next.starts_with("INFO_bids") && next.contains("CONTRE"), "{next}");
}
