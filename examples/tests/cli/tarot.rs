//! `oudler tarot bot`, and the tarot side of `oudler serve`.

use std::net::TcpListener;

use crate::harness::{Running, Server, oudler};
use crate::state::clients::Seat;

fn bot(server: &Server, more: &[&str]) -> Running {
    let addr = server.addr("tarot").to_string();
    Running::start(&[&["tarot", "bot", "--level=easy", "--server", &addr], more].concat())
}

fn deals(output: &str) -> Vec<&str> {
    output.lines().filter(|line| line.starts_with("deal ")).collect()
}

#[test]
fn eight_bots_find_two_tables_and_finish_their_deals() {
    let server = Server::start(&[]);
    let outputs = [(); 8].map(|()| bot(&server, &[])).map(|mut bot| bot.wait().success());
    for output in &outputs {
        assert!(output.ends_with("played 5 deals\n"), "{output}");
        assert_eq!(outputs.iter().filter(|other| deals(other) == deals(output)).count(), 4);
    }
}

#[test]
fn a_bot_plays_the_servers_own_at_a_server_that_a_registry_names() {
    let server = Server::start(&[]);
    let registry = server.addr("ogc").to_string();
    let solo = ["--type=solo", "--players=5", "--level=medium", "--deals=1", "--misere"];
    let output =
        oudler(&[&["tarot", "bot", "--registry", &registry], &solo[..]].concat()).success();
    assert!(output.contains("place 1 of 5") && output.ends_with("played 1 deals\n"), "{output}");
}

#[test]
fn a_seed_repeats_the_deals_and_the_bots() {
    let [first, again, other] = ["--seed=1", "--seed=1", "--seed=2"].map(|seed| {
        let server = Server::start(&[seed]);
        let mut ann = Seat::solo(&server, "den").unwrap();
        (0..3).for_each(|_| ann.finish_deal().unwrap());
        ann.account
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn the_help_and_the_log_say_that_a_seed_gives_the_deals_away() {
    let help = oudler(&["serve", "--help"]).success();
    assert!(help.split_whitespace().collect::<Vec<_>>().join(" ").contains("knows every hand"));
    let log = Server::start(&["--seed=42"]).process.signal("TERM").stderr;
    assert!(log.contains("with --seed the deals can be known"), "{log}");
}

#[test]
fn an_evening_of_bots_has_no_refusal() {
    let mut server = Server::start(&[]);
    let play = |n| bot(&server, &[&format!("--nick=bot{n}"), "--deals=2"]);
    let bots: Vec<_> = (0..8).map(play).collect();
    bots.into_iter().for_each(|mut bot| _ = bot.wait().success());
    let log = server.process.signal("TERM").stderr;
    assert!(!log.contains("refused"), "{log}");
}

#[test]
fn a_bad_deals_file_stops_the_start_and_names_its_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "# one short deal\r\n\r\n1 2 | 3 | 4 | 5\r\n").unwrap();
    let deals = ["serve", "tarot", "--tarot-port=0", "--deals", file.path().to_str().unwrap()];
    assert!(oudler(&deals).failure().contains("line 3: place 1 has 2 cards, not 24"));
}

#[test]
fn a_bot_says_why_it_cannot_play() {
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    assert!(
        oudler(&["tarot", "bot", "--server", &free]).failure().contains("start `oudler serve`")
    );

    let mut server = Server::start(&[]);
    let mut first = bot(&server, &["--nick=Ann", "--table=den"]);
    first.line_with("waiting for 3 more");
    let refusal = bot(&server, &["--nick=ann", "--table=den"]).wait().failure();
    assert!(refusal.contains("someone at that table has your nick"), "{refusal}");
    let log = server.process.signal("TERM").stderr;
    assert!(log.contains("refused 127.0.0.1 (ann): someone at that table has your nick"), "{log}");
    assert!(first.wait().failure().contains("after 0 deals"));
}
