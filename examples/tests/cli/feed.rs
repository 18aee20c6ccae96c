//! `oudler serve feed` and `oudler feed watch`.

use std::net::TcpListener;

use crate::harness::{Running, Server, oudler};

fn watch(args: &[&str]) -> String {
    oudler(&[&["feed", "watch", "--seconds=1"], args].concat()).success()
}

fn count(output: &str, text: &str) -> usize {
    output.lines().filter(|line| line.contains(text)).count()
}

#[test]
fn watch_shows_the_world_over_tcp_over_websocket_and_through_the_registry() {
    let server = Server::start(&["--entities=7"]);
    let tcp = format!("--server={}", server.addr("feed"));
    let websocket = format!("--server=ws://{}/feed", server.addr("web"));
    let registry = format!("--registry={}", server.addr("ogc"));
    for args in [&[&*tcp][..], &[&tcp, "--protocol=1"], &[&websocket], &[&registry]] {
        let output = watch(&[args, &["--positions"]].concat());
        let counts = ["template 2", "template 1", "own ", "entity "].map(|it| count(&output, it));
        assert_eq!(counts, [7, 1, 1, 8], "{args:?}: {output}");
    }
}

#[test]
fn watchers_see_each_other_come_and_go() {
    let mut server = Server::start(&["feed", "--entities=0"]);
    let addr = format!("--server={}", server.addr("feed"));
    let mut first = Running::start(&["feed", "watch", &addr]);
    first.line_with("loaded 1 entities");
    let mut second = Running::start(&["feed", "watch", &addr, "--name= Zoé "]);
    assert_eq!(first.line_with("name 2"), "name 2 Zoé");
    second.line_with("loaded 2 entities");
    second.signal("INT").success();
    first.line_with("destroy 2");

    server.process.signal("TERM").success();
    assert!(first.line_with("dialling again").contains("stopping"));
}

#[test]
fn a_seed_repeats_the_world_and_a_radius_limits_it() {
    let spawns = |args: &[&str]| {
        let server = Server::start(&[&["feed", "--set=feed.tick=1h"], args].concat());
        let output = watch(&["--server", &server.addr("feed").to_string()]);
        output
            .lines()
            .filter(|line| line.starts_with("spawn"))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let whole = spawns(&["--seed=5"]);
    assert_eq!(whole.len(), 101);
    let near = spawns(&["--seed=5", "--view-radius=20"]);
    assert!((2..50).contains(&near.len()) && near.iter().all(|line| whole.contains(line)));
}

#[test]
fn a_failure_is_one_line_with_its_cause() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    assert!(oudler(&["feed", "watch", "--server", &closed]).failure().contains("oudler serve"));

    let mut server = Server::start(&["feed"]);
    let (addr, name) = (server.addr("feed").to_string(), "x".repeat(25));
    let refusal = oudler(&["feed", "watch", "--server", &addr, "--name", &name]).failure();
    assert!(refusal.contains("at most 24 characters"), "{refusal}");
    assert!(server.process.signal("TERM").stderr.contains("refused: a name is at most"));

    for (flag, cause) in
        [("--entities=9999999", "lower --entities"), ("--view-radius=nan", "above 0")]
    {
        assert!(oudler(&["serve", "feed", "--feed-port=0", flag]).failure().contains(cause));
    }
}
