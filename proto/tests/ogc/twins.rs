//! One game that is announced by both IPv4 and IPv6.

use std::net::SocketAddr;
use std::ops::ControlFlow;

use oudler_proto::engine::{Engine, Machine, Service};
use oudler_proto::ogc::*;
use oudler_proto::sim::Recorder;

use crate::desk::Desk;
use crate::{MINUTE, SECOND, addr, chess, local};

const REGISTRY: [&str; 2] = ["192.0.2.1:11111", "[2001:db8::1]:11111"];
const HOST: [&str; 2] = ["198.51.100.7:5000", "[2001:db8:7::7]:5000"];
const BROWSER: [&str; 2] = ["203.0.113.9:9", "[2001:db8:9::9]:9"];

/// A registry, a host and a browser that each have both families.
struct Rig {
    desk: Desk,
    host: Engine<Host>,
    /// How many of the host's families work.
    families: usize,
    browser: Engine<Browser>,
    /// The table as its events describe it.
    mirror: Vec<Listing>,
}

impl Rig {
    fn new(asked: &[&str]) -> Rig {
        let seed = oudler_proto::engine::Seed::from_number;
        let host = HostConfig { registries: REGISTRY.map(addr).into(), ..Default::default() };
        let registries = asked.iter().copied().map(addr).collect();
        let browser = BrowserConfig { registries, ..Default::default() };
        Rig {
            desk: Desk::new(),
            host: Engine::new(Host::new(host, seed(2))),
            families: 2,
            browser: Engine::new(Browser::new(browser, seed(3))),
            mirror: Vec::new(),
        }
    }

    fn announce(&mut self, game: Game) {
        self.host.command(self.desk.now, HostCommand::Announce { key: 0, port: Some(5000), game });
        self.run_for(2 * SECOND);
    }

    fn run_for(&mut self, span: std::time::Duration) {
        for _ in 0..span.as_millis() / 100 {
            exchange(&mut self.desk, &mut self.host, &HOST[..self.families], drop);
            exchange(&mut self.desk, &mut self.browser, &BROWSER, |event| {
                let mut take = |game: &Listing| {
                    let is_it = |it: &Listing| it.socket_addr() == game.socket_addr();
                    self.mirror.remove(self.mirror.iter().position(is_it).unwrap());
                };
                if let BrowserEvent::Changed(game) | BrowserEvent::Removed(game) = &event {
                    take(game);
                }
                if let BrowserEvent::Changed(game) | BrowserEvent::Added(game) = &event {
                    self.mirror.push(Listing::clone(game));
                }
            });
            self.desk.run_for(SECOND / 10);
        }
    }

    fn table(&self) -> Vec<Listing> {
        let table: Vec<_> = self.browser.machine().games().cloned().collect();
        assert!(
            table.len() == self.mirror.len() && table.iter().all(|it| self.mirror.contains(it))
        );
        table
    }

    fn search(&self, filter: &Filter) -> Vec<Listing> {
        let mut found = Vec::new();
        self.desk.engine.machine().search(filter, 0, 1000, |listing| {
            found.push(listing.owned());
            ControlFlow::Continue(())
        });
        found.sort_by_key(Listing::socket_addr);
        found
    }

    /// Each row's addresses, on which the browser and the registry's own search must agree.
    fn rows(&self) -> Vec<(SocketAddr, Option<SocketAddr>)> {
        assert_eq!(self.table(), self.search(&Filter::default()));
        self.table().iter().map(|it| (it.socket_addr().unwrap(), it.also)).collect()
    }
}

fn exchange<M: Machine>(
    desk: &mut Desk,
    client: &mut Engine<M>,
    own: &[&str],
    on_event: impl FnMut(M::Event),
) {
    let mut wire = Recorder::default();
    wire.settle(desk.now, client, on_event);
    for (own, registry) in own.iter().copied().map(addr).zip(REGISTRY.map(addr)) {
        let asked = wire.datagrams().filter(|it| it.route.remote == registry);
        asked.for_each(|it| desk.send(own, it.payload));
        desk.take(own).iter().for_each(|it| client.datagram(desk.now, Service::MAIN, registry, it));
    }
}

#[test]
fn a_game_announced_by_both_families_is_one_row_with_two_addresses() {
    let [v4, v6] = HOST.map(addr);
    for asked in [&REGISTRY[..1], &REGISTRY[1..], &REGISTRY] {
        let mut rig = Rig::new(asked);
        for players in 0..2 {
            rig.announce(chess(players).with_tag("clock", "5+3"));
            assert_eq!(rig.rows(), [(v4, Some(v6))]);
            assert_eq!(rig.table()[0].game, chess(players).with_tag("clock", "5+3"));
        }
        rig.families = 1;
        rig.run_for(2 * MINUTE);
        assert_eq!(rig.rows(), [(v4, None)]);
        rig.families = 2;
        rig.run_for(MINUTE);
        assert_eq!(rig.rows(), [(v4, Some(v6))]);
        rig.host.command(rig.desk.now, HostCommand::Withdraw { key: 0 });
        rig.run_for(SECOND);
        assert_eq!(rig.rows(), []);
    }
}

#[test]
fn a_plain_browser_and_a_filter_by_family_get_each_address_with_its_net_type() {
    let mut rig = Rig::new(&REGISTRY);
    rig.announce(Game { net_type: "UDP".into(), ..Game::new("Go") });
    rig.desk.send(local(1), "LISTALL:");
    let mut entries = rig.desk.lines(local(1));
    entries.sort();
    let expected = [
        "ENTRY:1\t198.51.100.7\t5000\tGo\t\tUDP4\t\t\t0\t0",
        "ENTRY:2\t2001:db8:7::7\t5000\tGo\t\tUDP6\t\t\t0\t0",
    ];
    assert_eq!(entries, expected);

    let filter = Filter { family: Some(Family::V6), ..Filter::default() };
    rig.browser.command(rig.desk.now, BrowserCommand::SetFilter(filter.clone()));
    rig.run_for(SECOND);
    assert_eq!(rig.table(), rig.search(&filter));
    assert!(matches!(&rig.table()[..], [it] if it.socket_addr() == Some(addr(HOST[1]))));
}

#[test]
fn a_stranger_can_neither_join_a_game_nor_hide_it() {
    let ([v4, v6], mut rig) = (HOST.map(addr), Rig::new(&REGISTRY[..1]));
    rig.announce(chess(0));
    let strangers = [addr("192.0.2.66:5000"), addr("[2001:db8:66::66]:5000")];
    rig.desk.announce(strangers[0], 1, &chess(0).with_tag("also-at", HOST[1])).unwrap();
    rig.desk.announce(strangers[1], 2, &chess(0).with_tag("also-at", HOST[0])).unwrap();
    rig.run_for(SECOND);
    assert_eq!(rig.rows(), [(strangers[0], None), (v4, Some(v6)), (strangers[1], None)]);
}

#[test]
fn a_game_whose_tags_leave_no_room_stays_listed_as_two() {
    let mut rig = Rig::new(&REGISTRY[..1]);
    rig.announce(chess(0).with_tag("k", "v".repeat(250)));
    rig.run_for(2 * MINUTE);
    assert_eq!(rig.rows(), HOST.map(|it| (addr(it), None)));
}

#[test]
fn the_registrys_own_game_is_one_row_to_a_browser_that_asks_by_both_families() {
    let mut rig = Rig::new(&REGISTRY);
    rig.desk
        .engine
        .command(rig.desk.now, RegistryCommand::List { key: 0, port: 7, game: chess(0) });
    rig.run_for(SECOND);
    let rows: Vec<_> = rig.table().iter().map(|it| (it.socket_addr(), it.also)).collect();
    assert_eq!(rows, [(Some(addr("192.0.2.1:7")), Some(addr("[2001:db8::1]:7")))]);
}
