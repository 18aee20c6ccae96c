//! The extended dialect, datagram by datagram.

use std::net::SocketAddr;

use oudler_proto::engine::{Rate, Service};
use oudler_proto::ogc::wire::extended::*;
use oudler_proto::ogc::{Field, Filter, Game, Origin, Refusal};
use oudler_proto::sim::Recorder;

use crate::desk::{Desk, NONCE, announcement, bytes, secret};
use crate::{MINUTE, SECOND, chess, far, far_ip, local};

/// Proves an address, and returns its token and a first request for everything.
pub fn first_list(desk: &mut Desk, from: SocketAddr) -> (Token, List<'static>) {
    let [Answer::Token { token, epoch, since, .. }] = desk.request(from, [0; 8], Ask::Leave)[..]
    else {
        panic!("no token came");
    };
    let filter = Filter::default();
    (token, List { epoch, since, after: 0, reach: Reach::Head, window: 80, serial: 1, filter })
}

fn pages(answers: Vec<Answer>) -> Vec<Page> {
    let page = |answer| if let Answer::Page(page) = answer { page } else { panic!("{answer:?}") };
    answers.into_iter().map(page).collect()
}

#[test]
fn before_proof_nothing_is_done_and_no_answer_is_larger() {
    let (mut desk, game) = (Desk::new(), chess(0));
    desk.announce(far(1), 1, &game).unwrap();
    let (others_token, list) = first_list(&mut desk, SocketAddr::new(far_ip(2), 1));
    let (before, withdraw) = (desk.games(), Ask::Withdraw { secret: secret(1) });
    for ask in [announcement(2, 0, &game), withdraw, Ask::List(list), Ask::Meet { id: 1 }] {
        let request = bytes(Request { nonce: NONCE, token: others_token, ask });
        desk.send(far(2), &request);
        let [answer] = &desk.take(far(2))[..] else { panic!("not one answer") };
        assert!(matches!(Reply::decode(answer).unwrap().0.answer, Answer::Token { .. }));
        assert!(answer.len() <= request.len());
        desk.send(far(2), &request[..MIN_REQUEST - 1]);
        assert!(desk.sent.is_empty() && desk.games() == before);
    }
    let largest = Answer::Token { token: [0; 8], epoch: [0; 8], since: !0, horizon: !0 };
    assert!(bytes(Reply { nonce: NONCE, answer: largest }).len() <= MIN_REQUEST);
}

#[test]
fn a_token_runs_out_but_an_acknowledgement_renews_it() {
    let (mut desk, game) = (Desk::new(), chess(0));
    let first = desk.token(far(1));
    let mut current = first;
    for _ in 0..25 {
        desk.run_for(MINUTE);
        match desk.request(far(1), current, announcement(1, 0, &game))[..] {
            [Answer::Listed { id: 1, token, .. }] => current = token,
            ref other => panic!("{other:?}"),
        }
    }
    assert!(matches!(desk.request(far(1), first, Ask::Leave)[..], [Answer::Token { .. }]));
}

#[test]
fn a_game_leaves_ninety_seconds_after_its_last_heartbeat() {
    let mut desk = Desk::new();
    desk.send(local(1), "LISTALL:");
    for _ in 0..2 {
        desk.announce(far(1), 1, &chess(0)).unwrap();
        desk.run_for(89 * SECOND);
    }
    assert_eq!(desk.ids(local(1)), [1]);
    desk.run_for(SECOND);
    assert_eq!(desk.ids(local(1)), [-1]);
}

#[test]
fn the_secret_owns_a_game_and_its_address_does_not() {
    let mut desk = Desk::new();
    assert_eq!(desk.announce(far(1), 1, &chess(0)), Ok(1));
    desk.send(far(1), "QUIT:");
    desk.game(far(1), "Chess", 2);
    assert_eq!(desk.ask(far(1), Ask::Withdraw { secret: secret(2) }), Answer::Withdrawn);
    assert!(matches!(&desk.games()[..], [game] if game.game == chess(0)));

    let moved = SocketAddr::new(far_ip(1), 6000);
    assert_eq!(desk.announce(moved, 1, &chess(0)), Ok(1));
    assert_eq!(desk.games()[0].socket_addr(), Some(moved));
    assert_eq!(desk.ask(far(2), Ask::Withdraw { secret: secret(1) }), Answer::Withdrawn);
    assert_eq!(desk.games(), []);
}

#[test]
fn moving_takes_no_address_past_its_quota() {
    let mut desk = Desk::new();
    (0..32).for_each(|owner| _ = desk.announce(far(1), owner, &chess(0)).unwrap());
    desk.announce(far(2), 99, &chess(0)).unwrap();
    assert_eq!(desk.announce(far(1), 99, &chess(0)), Err(Answer::Refused(Refusal::Quota)));
    desk.announce(far(2), 0, &chess(0)).unwrap();
    assert_eq!(desk.announce(far(1), 99, &chess(0)), Ok(33));
}

#[test]
fn a_late_announcement_undoes_nothing() {
    let mut desk = Desk::new();
    desk.ask(far(1), announcement(1, 2, &chess(2)));
    for revision in [1, 2] {
        let answer = desk.ask(far(1), announcement(1, revision, &chess(1)));
        assert!(matches!(answer, Answer::Listed { id: 1, revision: 2, .. }));
    }
    assert_eq!(desk.games()[0].game.players, 2);
}

#[test]
fn a_refusal_names_its_field() {
    let (mut desk, game) = (Desk::new(), chess(0).with_tag("k", "v".repeat(255)));
    let too_long = |field| Answer::Refused(Refusal::TooLong(field));
    assert_eq!(desk.announce(far(1), 1, &game), Err(too_long(Field::Tags)));
    let (_, list) = first_list(&mut desk, far(1));
    let filter = Filter { version: Some(&[b'v'; 33][..]), ..Filter::default() };
    assert_eq!(desk.ask(far(1), Ask::List(List { filter, ..list })), too_long(Field::Version));
}

#[test]
fn plain_browsers_see_proven_games_at_their_own_port() {
    let mut desk = Desk::new();
    let game = Game { name: "a\tb\nENTRY:2".into(), ..chess(1) }.with_tag("clock", "5+3");
    let game = game.borrowed();
    desk.ask(far(1), Ask::Announce { secret: secret(1), revision: 0, port: 4241, game });
    desk.send(local(1), "LISTALL:");
    let entry = "ENTRY:1\t32.0.1.1\t4241\tChess\t1.0\t\ta?b?ENTRY:2\t\t1\t2";
    assert_eq!(desk.lines(local(1)), [entry]);
    assert_eq!(desk.games()[0].origin, Origin::Proven);
}

#[test]
fn a_list_comes_no_faster_than_it_is_asked_for_and_has_an_end() {
    let mut desk = Desk::new();
    (1..=1000).for_each(|host| desk.game(far(host), "Go", 0));
    let (token, list) = first_list(&mut desk, far(0));
    let mut list = List { window: 4, reach: Reach::Follow, ..list };
    loop {
        let pages = pages(desk.request(far(0), token, Ask::List(list.clone())));
        for page in &pages {
            assert_eq!(std::mem::replace(&mut list.after, page.to), page.from);
        }
        desk.run_for(SECOND);
        assert!(pages.len() <= 4 && desk.sent.is_empty());
        match pages.last().unwrap().next {
            Next::End => break,
            next => assert_eq!(next, Next::Ask),
        }
    }
    assert_eq!(list.after, 1000);

    desk.request(far(0), token, Ask::List(list));
    for players in 1..=10 {
        desk.game(far(1), "Go", players);
        desk.run_for(SECOND);
    }
    assert_eq!(pages(desk.answers(far(0))).len(), 3, "pushes use what is left of the window");
    desk.run_for(MINUTE);
    assert_eq!(desk.stats().followers, 0);
}

#[test]
fn positions_that_the_registry_cannot_serve_draw_a_token() {
    let mut desk = Desk::with(|config| config.tombstones = 2);
    let (token, list) = first_list(&mut desk, far(0));
    for host in 1..=3 {
        desk.game(far(host), "Go", 0);
        desk.ask(far(9), Ask::List(list.clone()));
        desk.send(far(host), "QUIT:");
    }
    let future = List { after: 7, ..list.clone() };
    let other_run = List { epoch: [0; 8], after: 6, ..list.clone() };
    for list in [list, future, other_run] {
        let answers = desk.request(far(0), token, Ask::List(list));
        assert!(matches!(answers[..], [Answer::Token { since: 6, horizon: 2, .. }]));
    }
}

#[test]
fn lists_past_a_turns_share_wait_in_order_and_past_the_limit_are_refused() {
    let mut desk = Desk::with(|config| (config.work_per_turn, config.waiting_lists) = (1, 3));
    desk.game(far(9), "Go", 0);
    let requests: Vec<_> = (0..5).map(|browser| first_list(&mut desk, far(browser))).collect();
    for (browser, (token, list)) in (0..).zip(requests) {
        let request = bytes(Request { nonce: NONCE, token, ask: Ask::List(list) });
        desk.engine.datagram(desk.now, Service::MAIN, far(browser), &request);
    }
    let mut wire = Recorder::default();
    let mut turn = || {
        wire.clear();
        let _ = desk.engine.flush(desk.now, &mut wire);
        let is_page = |it| matches!(Reply::decode(it).unwrap().0.answer, Answer::Page(_));
        wire.datagrams().map(|it| (it.route.remote, is_page(it.payload))).collect::<Vec<_>>()
    };
    assert_eq!(turn(), [(far(0), true), (far(4), false), (far(1), true)]);
    assert_eq!([turn(), turn(), turn()], [vec![(far(2), true)], vec![(far(3), true)], vec![]]);
}

#[test]
fn a_proven_address_has_a_budget_too() {
    let mut desk = Desk::new();
    (1..=4000).for_each(|host| desk.game(far(host), "Go", 0));
    let (token, list) = first_list(&mut desk, far(0));
    let answers = (0..60).flat_map(|_| desk.request(far(0), token, Ask::List(list.clone())));
    assert_eq!(answers.last(), Some(Answer::Refused(Refusal::TooFast)));
    assert!((3 << 20..4 << 20).contains(&desk.stats().bytes_sent));
}

#[test]
fn a_burst_smaller_than_a_page_slows_a_list_and_does_not_stop_it() {
    let mut desk = Desk::with(|config| config.proven.bytes.per_address = Rate::new(1000, 1000));
    (1..=200).for_each(|host| desk.game(far(host), "Go", 0));
    let (_, list) = first_list(&mut desk, far(0));
    for _ in 0..2 {
        assert!(matches!(desk.ask(far(0), Ask::List(list.clone())), Answer::Page(_)));
        assert_eq!(desk.ask(far(0), Ask::List(list.clone())), Answer::Refused(Refusal::TooFast));
        desk.run_for(2 * SECOND);
    }
}

#[test]
fn an_introduction_tells_each_of_the_other() {
    let mut desk = Desk::new();
    desk.announce(far(1), 1, &chess(0)).unwrap();
    desk.game(far(2), "Go", 0);
    let Answer::Introduction { peer, ticket } = desk.ask(far(3), Ask::Meet { id: 1 }) else {
        panic!("no introduction came");
    };
    assert_eq!(peer, far(1));
    assert_eq!(desk.answers(far(1)), [Answer::Introduction { peer: far(3), ticket }]);
    for id in [2, 3] {
        assert_eq!(desk.ask(far(3), Ask::Meet { id }), Answer::Refused(Refusal::NoSuchHost));
    }
    (0..300).for_each(|_| _ = desk.ask(far(3), Ask::Meet { id: 1 }));
    assert_eq!((desk.take(far(1)).len(), desk.stats().introductions), (255, 256));
}

/// The bytes that docs/ogc-extended.md shows.
#[test]
fn the_wire_is_as_documented() {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let mut desk = Desk::new();
    let game = Game { status: "open".into(), net_type: "TCP4".into(), ..chess(1) };
    let game = game.with_tag("clock", "5+3");
    let ask = Ask::Announce { secret: [0x53; 16], revision: 0, port: 5000, game: game.borrowed() };
    assert_eq!(
        hex(&bytes(Request { nonce: [0x4e; 8], token: [0x54; 8], ask: ask.clone() })),
        "ff3f31 4e4e4e4e4e4e4e4e 5454545454545454 00 53535353535353535353535353535353 00 8827 \
         054368657373 03312e30 06467269646179 0454435034 01 02 046f70656e 00 09636c6f636b3d352b33"
            .replace(' ', "")
    );
    desk.ask(crate::addr("198.51.100.7:40000"), ask);
    desk.run_for(SECOND);
    let (token, list) = first_list(&mut desk, far(0));
    let shown = Ask::List(List { epoch: [0x45; 8], ..list.clone() });
    assert_eq!(
        hex(&bytes(Request { nonce: [0x4e; 8], token: [0x54; 8], ask: shown })),
        "ff3f31 4e4e4e4e4e4e4e4e 5454545454545454 02 4545454545454545 01 00 00 50 01 \
         000000000000 000000000000000000"
            .replace(' ', "")
    );
    desk.send(far(0), Request { nonce: [0x4e; 8], token, ask: Ask::List(list) });
    assert_eq!(
        hex(&desk.take(far(0)).concat()),
        "ff2131 4e4e4e4e4e4e4e4e 04 0000000000000000 0100000000000000 01 02 \
         01 00 054368657373 03312e30 0454435034 \
         02 01 00 01 00c6336407 8827 01 02 06467269646179 046f70656e 00 09636c6f636b3d352b33"
            .replace(' ', "")
    );
}
