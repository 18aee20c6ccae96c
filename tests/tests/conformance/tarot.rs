//! The tarot table over real sockets.

use std::net::{Shutdown, SocketAddr};
use std::num::NonZeroU32;
use std::time::Duration;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Endpoint, Engine, Restore, Seed, Service, Stored, Time};
use oudler_runtimes::proto::sim::Recorder;
use oudler_runtimes::proto::tarot::bot::Level;
use oudler_runtimes::proto::tarot::rules::Players;
use oudler_runtimes::proto::tarot::wire::{Kind, Setup};
use oudler_runtimes::proto::tarot::{
    Autoplay, Destination, FRAMING, Player, PlayerConfig, PlayerEvent, Server, ServerConfig,
    ServerEvent,
};
use oudler_tests::{LOOPBACK, PlainPlayer, Spawned, TcpClient, on_each_runtime};

on_each_runtime!(
    a_script_gives_the_bytes_that_it_gives_in_memory,
    players_of_each_number_finish_their_deals,
    a_player_who_hangs_up_stops_a_tarot_game,
    a_long_line_is_refused_and_harms_nobody_else,
    a_seat_is_taken_back_and_bots_think_on_another_thread,
    a_token_waits_for_its_save_and_the_last_save_comes_at_the_stop,
);

fn machine(thinkers: usize) -> Server {
    Server::new(ServerConfig { thinkers, ..Default::default() }, Seed::from_number(1))
}

fn enter(server: SocketAddr, nick: &str, entry: &str) -> TcpClient {
    let mut client = TcpClient::connect(server);
    client.send(format!("SAY_nick {nick}\r\nSAY_game {entry}\r\n"));
    client
}

fn a_script_gives_the_bytes_that_it_gives_in_memory(runtime: Runtime) {
    let (mut engine, mut wire, now) = (Engine::new(machine(0)), Recorder::default(), Time::ZERO);
    let conn = engine.accept(now, Service::MAIN, LOOPBACK, FRAMING).unwrap();
    let (mut player, mut script, mut expected) =
        (PlainPlayer::default(), String::new(), Vec::new());
    let mut next = String::from("hello\nsay_nick Zoé\nSAY_game create solo 4 den\nSAY_card 99\n");
    for _ in 0..100 {
        engine.receive(now, conn, next.as_bytes());
        script += &next;
        wire.settle(now, &mut engine, drop);
        let heard = String::from_utf8(wire.take(conn)).unwrap();
        next = heard.lines().filter_map(|line| player.hear(line)).last().unwrap();
        expected.push(heard);
    }
    assert!(expected.concat().matches("INFO_end_of_game").count() >= 3);

    let (_server, addr) = Spawned::tcp(runtime, machine(0), FRAMING);
    let mut client = TcpClient::connect(addr);
    script.as_bytes().chunks(7).for_each(|piece| client.send(piece));
    client.stream().shutdown(Shutdown::Write).unwrap();
    assert_eq!(String::from_utf8(client.rest()).unwrap(), expected.concat());
}

fn players_of_each_number_finish_their_deals(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, machine(0), FRAMING);
    for size in Players::ALL {
        let table = format!("for{size}").parse().unwrap();
        let join = |seat| {
            let nick = format!("p{seat}").parse().unwrap();
            let config = PlayerConfig {
                destination: Some(Destination::JoinOrCreate(table, Setup::new(Kind::Tarot, size))),
                autoplay: Some(Autoplay { level: Level::Easy, deals: NonZeroU32::new(2) }),
                ..PlayerConfig::new(Endpoint::tcp(addr, FRAMING), nick)
            };
            Spawned::client(runtime, Player::new(config, Seed::from_number(2)))
        };
        for player in size.seats().map(join).collect::<Vec<_>>() {
            player.find_event(|event| matches!(event, PlayerEvent::Left(_)).then_some(()));
            assert_eq!(player.stop().deals_played(), 2);
        }
    }
    assert_eq!(server.stop().tables(), 0);
}

fn a_player_who_hangs_up_stops_a_tarot_game(runtime: Runtime) {
    let (_server, addr) = Spawned::tcp(runtime, machine(0), FRAMING);
    let entries = [
        ("Ann", "create tarot 3 den"),
        ("Bob", "join den"),
        ("Cy", "join den"),
        ("Di", "watch den"),
    ];
    let [ann, bob, cy, di] = entries.map(|(nick, entry)| {
        let mut client = enter(addr, nick, entry);
        client.line_starting("INFO_live");
        client
    });
    drop(bob);
    for mut client in [ann, cy, di] {
        assert_eq!(client.line_starting("INFO_game_stopped"), "INFO_game_stopped 2");
        assert_eq!(
            [(); 3].map(|()| client.line()),
            ["INFO_game_list", "INFO_order game -", "ASK_game"]
        );
    }
}

fn a_long_line_is_refused_and_harms_nobody_else(runtime: Runtime) {
    let (_server, addr) = Spawned::tcp(runtime, machine(0), FRAMING);
    let (mut ann, mut wordy) = (enter(addr, "Ann", "create solo 4 den"), TcpClient::connect(addr));
    wordy.send([b'x'; 5000]);
    assert_eq!(wordy.line_starting("ERROR"), "ERROR limit the line is too long");
    assert!(wordy.rest().is_empty());
    ann.line_starting("ASK_bid");
}

fn a_seat_is_taken_back_and_bots_think_on_another_thread(runtime: Runtime) {
    let (server, addr) = Spawned::tcp(runtime, machine(1), FRAMING);
    let mut old = enter(addr, "Ann", "create solo 4 den level=medium");
    let back = old.line_starting("INFO_token").replace("INFO_token", "resume");
    let hand = old.line_starting("INFO_cards_in_hand");
    let mut new = enter(addr, "Ann", &back);
    assert!(old.rest().ends_with(b"ASK_bid\nINFO_replaced\n"));
    assert_eq!(new.line_starting("INFO_cards_in_hand"), hand);
    new.send_line("SAY_bid PASSE");
    for place in 2..=4 {
        let ServerEvent::Think(thought) = server.event() else { panic!("a bot is to bid") };
        assert_eq!(thought.knowledge.seat().place(), place);
        server.command(thought.think());
    }
    new.line_starting("INFO_order bid 4");
    assert_eq!(new.line().matches('-').count(), 1);
}

fn a_token_waits_for_its_save_and_the_last_save_comes_at_the_stop(runtime: Runtime) {
    let (mut machine, mut stored, wall) = (machine(0), Stored::default(), Duration::ZERO);
    machine.restore(Time::ZERO, wall, &stored).unwrap();
    let (server, addr) = Spawned::tcp(runtime, machine, FRAMING);
    let next_save =
        || server.find_event(|it| if let ServerEvent::Save(it) = it { Some(it) } else { None });
    server.command(next_save().saved(wall).into());

    let mut ann = TcpClient::connect(addr);
    ann.send_line("SAY_nick Ann");
    ann.line_starting("ASK_game");
    ann.send_line("SAY_game create solo 4 den");
    let save = next_save();
    TcpClient::connect(addr).line();
    ann.stream().set_nonblocking(true).unwrap();
    assert!(ann.stream().peek(&mut [0]).is_err());
    ann.stream().set_nonblocking(false).unwrap();
    server.command(save.saved(wall).into());
    ann.line_starting("ASK_bid");

    ann.send_line("SAY_bid CONTRE");
    ann.line_starting("INFO_taker");
    server.handle().stop();
    stored.apply(&next_save());
    assert!(str::from_utf8(&stored.records[&b"table den"[..]]).unwrap().contains("SAY_bid CONTRE"));
}
