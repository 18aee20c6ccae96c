//! IPv4 and IPv6 at one registry.

use std::net::{IpAddr, SocketAddr};

use oudler_proto::ogc::wire::extended::{Ask, Item, List, Reply, Request};
use oudler_proto::ogc::*;

use crate::desk::{Desk, NONCE};
use crate::extended::first_list;
use crate::{addr, far};

fn own_game(net_type: &str, public_host: Option<&str>) -> Desk {
    let mut desk = Desk::with(|config| config.public_host = public_host.map(Into::into));
    let game = Game { net_type: net_type.into(), ..Game::new("Go") };
    desk.engine.command(desk.now, RegistryCommand::List { key: 0, port: 7, game });
    desk
}

fn is_listed_to(desk: &mut Desk, browser: SocketAddr, family: Family) -> bool {
    let (token, list) = first_list(desk, browser);
    let filter = Filter { family: Some(family), ..Filter::default() };
    desk.send(browser, Request { nonce: NONCE, token, ask: Ask::List(List { filter, ..list }) });
    let page = desk.take(browser).remove(0);
    Item::decode_all(Reply::decode(&page).unwrap().1).any(|item| matches!(item, Item::Game(_)))
}

#[test]
fn the_registrys_own_game_is_of_the_family_that_it_is_shown_in() {
    let (v4, v6) = (far(1), addr("[2001:db8::1]:5"));
    for (net_type, public_host, browser, families) in [
        ("TCP", None, v4, [true, false]),
        ("TCP", None, v6, [false, true]),
        ("TCP", Some("2001:db8::7"), v4, [false, true]),
        ("TCP", Some("example.org"), v4, [true, true]),
        ("TCP4", Some("example.org"), v6, [true, false]),
    ] {
        let mut desk = own_game(net_type, public_host);
        let listed = [Family::V4, Family::V6].map(|it| is_listed_to(&mut desk, browser, it));
        assert_eq!(listed, families, "{net_type} at {public_host:?} to {browser}");
    }
}

#[test]
fn a_net_type_without_a_family_gets_that_of_its_host() {
    for (public_host, asked, expected) in [
        (None, "192.0.2.1", "192.0.2.1\t7\tGo\t\tTCP4"),
        (None, "2001:db8::2", "2001:db8::2\t7\tGo\t\tTCP6"),
        (Some("2001:db8::7"), "192.0.2.1", "2001:db8::7\t7\tGo\t\tTCP6"),
    ] {
        let (mut desk, asked) = (own_game("TCP", public_host), asked.parse::<IpAddr>().unwrap());
        desk.send(oudler_proto::engine::Route { remote: far(1), local: Some(asked) }, "LISTALL:");
        assert_eq!(desk.lines(far(1)), [format!("ENTRY:1\t{expected}\t\t\t0\t0")]);
    }
}
