//! Output for more connections than one turn writes to.

use oudler_proto::engine::{ConnId, Framing, Wait};

use crate::rig::{Rig, echo};

fn crowd(size: usize) -> (Rig, Vec<ConnId>) {
    let mut rig = Rig::new(echo);
    let conns = (0..size).map(|_| rig.accept(Framing::Lines)).collect();
    (rig, conns)
}

fn broadcast(rig: &mut Rig, conns: &[ConnId], line: &str) -> Wait {
    rig.engine.with(rig.now, |_, _, out| out.broadcast(conns.iter().copied(), line));
    rig.engine.flush(rig.now, &mut rig.wire)
}

#[test]
fn a_large_broadcast_takes_several_turns_and_holds_up_no_answer() {
    let (mut rig, conns) = crowd(5000);
    let asker = rig.accept(Framing::Lines);
    assert_eq!(broadcast(&mut rig, &conns, "news"), Wait::Again);
    rig.engine.receive(rig.now, asker, b"hello\n");
    assert_eq!(rig.engine.flush(rig.now, &mut rig.wire), Wait::Again);
    assert_eq!(rig.wire.written(asker), b"hello\n");
    assert!(rig.wire.writes < 1000, "{} writes in two turns", rig.wire.writes);

    rig.settle();
    assert!(conns.iter().all(|&conn| rig.wire.written(conn) == b"news\n"));
}

#[test]
fn under_a_broadcast_each_turn_all_are_served_in_order() {
    let (mut rig, conns) = crowd(2000);
    let mut due = String::new();
    for number in 0..400 {
        let line = number.to_string();
        assert_eq!(broadcast(&mut rig, &conns, &line), Wait::Again);
        // Keeps the lines apart in the turn's output, and makes that outgrow its limit many times.
        rig.engine.with(rig.now, |_, _, out| out.send(conns[0], "x".repeat(50_000).as_str()));
        due += &format!("{line}\n");
    }
    let lines = |conn| rig.wire.written(conn).iter().filter(|&&byte| byte == b'\n').count();
    assert!(conns[1..].iter().all(|&conn| lines(conn) > 380), "one was left far behind");

    rig.settle();
    assert!(conns[1..].iter().all(|&conn| rig.wire.written(conn) == due.as_bytes()));
}

#[test]
fn a_stop_reaches_the_whole_crowd_after_its_last_words() {
    let (mut rig, conns) = crowd(2000);
    assert_eq!(broadcast(&mut rig, &conns, "bye"), Wait::Again);
    rig.engine.stop(rig.now);
    rig.settle();
    assert!(conns.iter().all(|&conn| rig.wire.written(conn) == b"bye\n"));
    assert_eq!(rig.wire.finished.len(), conns.len());
}

#[test]
fn each_who_is_behind_for_want_of_a_turn_is_drained() {
    let (mut rig, conns) = crowd(2000);
    let large = "x".repeat(50_000);
    rig.engine.with(rig.now, |_, _, out| {
        conns[..100].iter().for_each(|&conn| out.send(conn, large.as_str()));
    });
    assert_eq!(broadcast(&mut rig, &conns, "news"), Wait::Again);
    let behind = rig.act(|out| conns.iter().filter(|&&conn| out.is_behind(conn)).count());
    assert!(behind > 1000);
    assert_eq!(rig.engine.machine().drained, behind);
}
