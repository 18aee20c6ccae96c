//! The virtual network's crashes, clocks and tap.

use std::cell::Cell;
use std::rc::Rc;

use oudler_proto::engine::{CloseReason, Endpoint, Engine, Framing, Service, Time};
use oudler_proto::sim::{Faults, Host, Probe, World};

use crate::rig::seconds;

fn pair() -> (World, [Host<Probe>; 2]) {
    let mut world = World::new(1);
    let hosts =
        [1, 2].map(|last| world.add([10, 0, 0, last].into(), Engine::new(Probe::default())));
    (world, hosts)
}

#[test]
fn a_crashed_host_hears_nothing_and_refuses_dials_until_it_restarts() {
    let (mut world, [server, client]) = pair();
    let addr = world.listen(server, 4000, Service::MAIN, Framing::Lines);
    let dial = |world: &mut World| {
        world.with(client, |_, _, out| out.dial(&Endpoint::tcp(addr, Framing::Lines)));
        world.run_for(seconds(1));
    };
    dial(&mut world);
    world.crash(server);
    dial(&mut world);
    let reasons: Vec<_> = world.machine(client).closed.iter().map(|&(_, why)| why).collect();
    assert_eq!(reasons, [CloseReason::Lost, CloseReason::Unreachable]);
    assert_eq!(world.machine(server).closed, []);

    world.restart(server, Engine::new(Probe::default()));
    dial(&mut world);
    assert_eq!(world.machine(server).opened.len(), 1);
}

#[test]
fn a_clock_runs_on_from_where_it_is_set_and_a_machine_never_sees_it_go_back() {
    let (mut world, [host, other]) = pair();
    let seen = |world: &mut World, host| world.with(host, |_, now, _| now - Time::ZERO);
    world.set_clock(host, seconds(100).into());
    world.run_for(seconds(5));
    assert_eq!([seen(&mut world, host), seen(&mut world, other)], [seconds(105), seconds(5)]);
    world.set_clock(host, seconds(103).into());
    assert_eq!(seen(&mut world, host), seconds(105));
    world.run_for(seconds(5));
    assert_eq!(seen(&mut world, host), seconds(108));
}

#[test]
fn a_machine_that_has_run_before_counts_on_from_its_own_time() {
    let mut earlier = Engine::new(Probe::default());
    earlier.with(seconds(100).into(), |_, _, _| {});
    let mut world = World::new(1);
    let host = world.add([10, 0, 0, 1].into(), earlier);
    world.run_for(seconds(5));
    assert_eq!(world.with(host, |_, now, _| now - Time::ZERO), seconds(105));
}

#[test]
fn the_tap_sees_a_datagram_that_is_lost() {
    let (mut world, [server, client]) = pair();
    let (addr, tapped) = (world.bind(server, 4000, Service::MAIN), Rc::new(Cell::new(None)));
    let note = tapped.clone();
    world.set_tap(move |_, to, payload| note.set(Some((to, payload.len()))));
    world.set_faults(Faults { loss: 1.0, ..Faults::default() });
    world.with(client, |_, _, out| out.send_to(addr, "hello"));
    world.run_for(seconds(1));
    assert_eq!((tapped.get(), world.machine(server).datagrams.len()), (Some((addr, 5)), 0));
}
