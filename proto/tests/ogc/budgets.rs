//! How much goes to addresses that have proved nothing.

use std::net::SocketAddr;

use oudler_proto::engine::Time;

use crate::desk::Desk;
use crate::{MINUTE, SECOND, addr, far, far_ip, local};

const KIB: f64 = 1024.0;

fn with_games(games: u32) -> Desk {
    let mut desk = Desk::new();
    (1..=games).for_each(|host| desk.game(far(100_000 + host), "BomberClone", 0));
    desk
}

/// Checks that no stretch of time holds more than a burst and its share of the rate, and that
/// the rate was used.
#[track_caller]
fn assert_held_to(desk: &Desk, weigh: fn(&[u8]) -> f64, burst: f64, per_second: f64) {
    let mut sent: Vec<_> = desk.sent.values().flatten().map(|(at, it)| (*at, weigh(it))).collect();
    sent.sort_by_key(|&(at, _)| at);
    let (mut level, mut last) = (0.0, Time::ZERO);
    for &(at, weight) in &sent {
        level = f64::max(0.0, level - (at - last).as_secs_f64() * per_second) + weight;
        assert!(level <= burst + 0.01, "{level} at {at:?}");
        last = at;
    }
    let total: f64 = sent.iter().map(|(_, weight)| weight).sum();
    assert!(total > 0.95 * (burst + (last - Time::ZERO).as_secs_f64() * per_second), "{total}");
}

fn with_headers(payload: &[u8]) -> f64 {
    payload.len() as f64 + 28.0
}

#[test]
fn one_address_has_one_budget_whatever_it_sends() {
    let mut desk = with_games(1000);
    for round in 0..30 {
        for from in (1..=100).map(|port| SocketAddr::new(far_ip(0), port + round)) {
            desk.send(from, "LISTQUIT:");
            desk.send(from, "LISTALL:");
        }
        desk.run_for(SECOND);
    }
    assert_held_to(&desk, with_headers, 32.0 * KIB, 2.0 * KIB);
}

#[test]
fn one_ipv6_network_is_one_address_with_longer_headers() {
    let mut desk = with_games(1000);
    (1..=10).for_each(|n| desk.send(addr(&format!("[2001:db8::{n}]:5")), "LISTALL:"));
    desk.run_for(30 * SECOND);
    assert_held_to(&desk, |payload| with_headers(payload) + 20.0, 32.0 * KIB, 2.0 * KIB);
}

#[test]
fn one_site_has_one_budget() {
    let mut desk = with_games(1000);
    (1..=100).for_each(|n| desk.send(addr(&format!("203.0.113.{n}:5")), "LISTALL:"));
    desk.run_for(30 * SECOND);
    assert_held_to(&desk, with_headers, 128.0 * KIB, 8.0 * KIB);
    assert_shared_in_turn(&mut desk, 100);
}

#[test]
fn all_strangers_share_one_budget_in_turn() {
    let mut desk = with_games(1000);
    (1..=1000).for_each(|n| desk.send(far(n), "LISTALL:"));
    desk.run_for(20 * SECOND);
    assert_held_to(&desk, with_headers, 512.0 * KIB, 128.0 * KIB);
    assert_shared_in_turn(&mut desk, 1000);
}

/// After the bursts, which go to whoever came first.
#[track_caller]
fn assert_shared_in_turn(desk: &mut Desk, subscribers: usize) {
    desk.sent.clear();
    desk.run_for(20 * SECOND);
    let counts = || desk.sent.values().map(Vec::len);
    assert_eq!(counts().len(), subscribers);
    assert!(
        counts().max().unwrap() <= counts().min().unwrap() + 3,
        "{:?}",
        Vec::from_iter(counts())
    );
}

#[test]
fn a_browser_that_reads_forty_eight_a_second_gets_every_game() {
    let mut desk = with_games(1000);
    desk.send(far(0), "LISTALL:");
    desk.run_for(MINUTE);
    // Its socket holds 256.
    let (mut unread, mut last) = (0.0, Time::ZERO);
    for &(at, _) in &desk.sent[&far(0)] {
        unread = f64::max(0.0, unread - (at - last).as_secs_f64() * 48.0) + 1.0;
        assert!(unread <= 64.0);
        last = at;
    }
    assert_eq!(desk.ids(far(0)), Vec::from_iter(1..=1000));
}

#[test]
fn a_trusted_browser_is_paced_but_has_no_budget() {
    let mut desk = with_games(5000);
    desk.send(local(1), "LISTALL:");
    desk.run_for(SECOND);
    assert_held_to(&desk, |_| 1.0, 128.0, 5000.0);
    assert_eq!(desk.take(local(1)).len(), 5000);
}

#[test]
fn coming_back_refills_no_pace() {
    let mut desk = with_games(100);
    for _ in 0..20 {
        desk.send(far(0), "LISTQUIT:");
        desk.send(far(0), "LISTALL:");
        desk.run_for(SECOND / 10);
    }
    assert_held_to(&desk, |_| 1.0, 64.0, 40.0);
}
