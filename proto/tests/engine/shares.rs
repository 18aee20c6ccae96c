//! What one address may hold of the connections.

use std::net::IpAddr;

use oudler_proto::engine::{ConnectionCaps, Framing, Gate, Refusal, Service};

use crate::rig::{Rig, addr, silent};

fn take_all(gate: &mut Gate, ip: impl Into<IpAddr>) -> usize {
    let ip = ip.into();
    std::iter::from_fn(|| gate.admit(ip).ok()).count()
}

#[test]
fn a_club_behind_one_address_gets_in_beside_a_hoarder() {
    let mut gate = Gate::new(ConnectionCaps::default());
    assert_eq!(take_all(&mut gate, [192, 0, 2, 1]), 1638);
    assert_eq!(gate.admit([192, 0, 2, 1].into()), Err(Refusal::Crowded));
    assert_eq!(take_all(&mut gate, [192, 0, 2, 2]), 1311);
}

#[test]
fn a_hundred_hoarders_leave_room_for_modest_addresses() {
    let mut gate = Gate::new(ConnectionCaps::default());
    let hoarded: usize = (0..100).map(|last| take_all(&mut gate, [192, 0, 2, last])).sum();
    assert!(hoarded < 16_384 * 2 / 3, "{hoarded}");
    assert_eq!(take_all(&mut gate, [198, 51, 100, 1]), 32);
}

#[test]
fn a_share_grows_again_as_room_comes_back() {
    let mut gate = Gate::new(ConnectionCaps::default());
    let held = [1, 2].map(|last| take_all(&mut gate, [192, 0, 2, last]));
    (0..held[0]).for_each(|_| gate.release([192, 0, 2, 1].into()));
    assert_eq!(held[1] + take_all(&mut gate, [192, 0, 2, 2]), held[0]);
}

#[test]
fn one_address_cannot_use_up_the_open_files() {
    let mut rig = Rig::new(silent);
    rig.engine.set_capacity(1024);
    let accept =
        || rig.engine.accept(rig.now, Service::MAIN, addr("192.0.2.1:1"), Framing::Raw).ok();
    assert_eq!(std::iter::from_fn(accept).count(), 102);
}
