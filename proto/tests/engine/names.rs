//! Looking names up, and dialling them.

use std::net::IpAddr;

use oudler_proto::engine::{CloseReason, Endpoint, Engine, Framing, HostName, Service};
use oudler_proto::sim::{Faults, Host, Probe, World};

use crate::rig::{Rig, addr, seconds, silent};

fn name() -> HostName {
    HostName::new("club.example", 4000)
}

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

struct Net {
    world: World,
    client: Host<Probe>,
}

impl Net {
    fn new(addresses: &[&str]) -> Net {
        let mut world = World::new(1);
        world.set_name("Club.Example", &Vec::from_iter(addresses.iter().copied().map(ip)));
        Net { client: world.add(ip("10.0.0.99"), Engine::new(Probe::default())), world }
    }

    fn serve(&mut self, at: &str) -> Host<Probe> {
        let server = self.world.add(ip(at), Engine::new(Probe::default()));
        self.world.listen(server, 4000, Service::MAIN, Framing::Lines);
        server
    }

    fn black_hole(&mut self, at: &str) {
        let server = self.serve(at);
        self.world.set_reachable(server, false);
    }

    fn dial(&mut self) -> Result<(), CloseReason> {
        let (client, endpoint) = (self.client, Endpoint::tcp_named(name(), Framing::Lines));
        let conn = self.world.with(client, |_, _, out| out.dial(&endpoint));
        let outcome = |world: &World| {
            let Probe { opened, closed, .. } = world.machine(client);
            let failure = closed.iter().find(|it| it.0 == conn).map(|it| Err(it.1));
            failure.or(opened.contains(&conn).then_some(Ok(())))
        };
        self.world.run_until(seconds(60), |world| outcome(world).is_some());
        outcome(&self.world).expect("the dial never ended")
    }
}

#[test]
fn each_address_is_tried_past_those_that_refuse_or_are_silent() {
    let mut net = Net::new(&["10.0.0.1", "10.0.0.2", "2001:db8::1", "2001:db8::2"]);
    net.black_hole("10.0.0.1");
    let server = net.serve("2001:db8::2");
    assert_eq!(net.dial(), Ok(()));
    assert_eq!(net.world.machine(server).opened.len(), 1);
    assert!(net.world.now() < seconds(3).into());
}

#[test]
fn the_last_of_many_silent_addresses_gets_its_turn() {
    let addresses = Vec::from_iter((1..=9).map(|last| format!("10.0.0.{last}")));
    let mut net = Net::new(&Vec::from_iter(addresses.iter().map(String::as_str)));
    addresses[..8].iter().for_each(|at| net.black_hole(at));
    net.serve(&addresses[8]);
    assert_eq!(net.dial(), Ok(()));
}

#[test]
fn a_slow_address_is_tried_again_once_the_others_have_refused() {
    let mut net = Net::new(&["10.0.0.1", "2001:db8::1"]);
    net.serve("10.0.0.1");
    let (client, endpoint) = (net.client, Endpoint::tcp_named(name(), Framing::Lines));
    net.world.set_faults(Faults { latency: seconds(3) / 2, ..Faults::default() });
    net.world.with(client, |_, _, out| out.dial(&endpoint));
    net.world.run_for(seconds(4));
    net.world.set_faults(Faults::default());
    assert!(net.world.run_until(seconds(10), |world| world.machine(client).opened.len() == 1));
}

#[test]
fn a_dial_that_reaches_nobody_says_why() {
    assert_eq!(Net::new(&[]).dial(), Err(CloseReason::UnknownName));
    let mut net = Net::new(&["10.0.0.1", "10.0.0.2"]);
    assert_eq!(net.dial(), Err(CloseReason::Unreachable));
    ["10.0.0.1", "10.0.0.2"].into_iter().for_each(|at| net.black_hole(at));
    assert_eq!(net.dial(), Err(CloseReason::Unreachable));
    assert!(net.world.now() < seconds(11).into());
}

#[test]
fn each_dial_follows_a_name_that_moves_and_outlasts_a_failed_lookup() {
    let mut net = Net::new(&["10.0.0.1"]);
    let servers = ["10.0.0.1", "10.0.0.2"].map(|at| net.serve(at));
    for addresses in [&[ip("10.0.0.1")][..], &[ip("10.0.0.2")], &[]] {
        net.world.set_name("club.example", addresses);
        assert_eq!(net.dial(), Ok(()));
    }
    assert_eq!(servers.map(|server| net.world.machine(server).opened.len()), [1, 2]);
}

#[test]
fn a_machine_hears_one_answer_with_the_families_in_turn() {
    let mut rig = Rig::new(silent);
    (0..3).for_each(|_| rig.act(|out| out.resolve(&name())));
    assert_eq!(rig.wire.looked_up, [name()]);
    let found = ["[::2]:1", "[::3]:1", "10.0.0.1:1", "[::ffff:10.0.0.1]:1", "10.0.0.2:1"].map(addr);
    (0..2).for_each(|_| rig.engine.resolved(rig.now, &name(), &found));
    let in_turn = ["10.0.0.1:1", "[::2]:1", "10.0.0.2:1", "[::3]:1"].map(addr);
    assert_eq!(rig.heard().resolved, [(name(), in_turn.to_vec())]);
    assert_eq!(rig.settle(), None);
}

#[test]
fn a_lookup_that_hangs_fails_and_holds_up_no_other() {
    let (mut rig, other) = (Rig::new(silent), HostName::new("other.example", 1));
    rig.act(|out| {
        out.resolve(&name());
        out.dial(&Endpoint::tcp_named(name(), Framing::Lines));
        out.resolve(&other);
    });
    rig.engine.resolved(rig.now, &other, &[addr("10.0.0.1:1")]);
    assert_eq!(rig.heard().resolved.len(), 1);
    assert_eq!(rig.wait(seconds(30)), None);
    assert_eq!(rig.heard().resolved[1], (name(), Vec::new()));
    assert_eq!(rig.close_reasons(), [CloseReason::UnknownName]);
}

#[test]
fn a_dial_that_is_closed_during_its_lookup_dials_nothing() {
    let mut rig = Rig::new(silent);
    let conn = rig.act(|out| out.dial(&Endpoint::tcp_named(name(), Framing::Lines)));
    rig.act(|out| out.close(conn));
    rig.engine.resolved(rig.now, &name(), &[addr("10.0.0.1:1")]);
    rig.settle();
    assert_eq!((rig.close_reasons(), &rig.wire.dialled), (vec![CloseReason::Local], &vec![]));
}
