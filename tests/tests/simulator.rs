//! A few seeds of the simulator. The `sim` binary runs more.

use oudler_tests::sim::{self, Report};

#[test]
fn no_seed_breaks_an_invariant() {
    let mut total = Report::default();
    for seed in 0..40 {
        total += sim::run(seed).unwrap_or_else(|violation| panic!("{violation}"));
    }
    // A run in which nothing happens would pass too.
    for what in [
        "fault: server crash",
        "fault: clock jump",
        "feed: calls checked for order",
        "feed: resumptions",
        "ogc: games restored exactly",
        "ogc: rows checked in browsers",
        "ogc: rows checked in plain browsers",
        "tarot: accounts of a deal checked",
        "tarot: results found again on a return",
        "tarot: seats found waiting in the aftermath",
        "tarot: tables fetched",
        "web: pages checked",
    ] {
        assert!(total.counts.contains_key(what), "no run had any {what}");
    }
}

#[test]
fn a_seed_replays_the_same_run() {
    let reports = || (0..4).map(|seed| sim::run(seed).ok()).collect::<Vec<_>>();
    let first = reports();
    assert_eq!(first, reports());
    assert_ne!(first[0], first[1]);
}
