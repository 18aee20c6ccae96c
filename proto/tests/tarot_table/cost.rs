//! What a message and an idle hour cost.

use oudler_proto::engine::ConnId;
use oudler_proto::tarot::ServerConfig;

use crate::rig::{Rig, config};

fn busy_server() -> (Rig, Vec<ConnId>) {
    let mut rig = Rig::new(config());
    let mut conns = rig.table::<5>("tarot 5", "misere").to_vec();
    conns.push(rig.enter("Fay", "create solo 4 alone"));
    conns.push(rig.enter("Gus", "watch den"));
    (rig, conns)
}

#[test]
fn a_warm_server_allocates_nothing() {
    // A first run finds the answers, for a second that has only to send them.
    let (mut rig, conns) = busy_server();
    let mut script = Vec::new();
    for round in 0..6000 {
        let conn = conns[round % conns.len()];
        if let Some(answer) = rig.question(conn).map(|question| question.plain_answer()) {
            rig.answer(conn, &answer);
            script.push((conn, format!("{answer}\nSAY_chat hello\nSAY_card x\nASK_game_list\n")));
        }
    }
    let (Rig { mut engine, mut wire, now, .. }, _) = busy_server();
    let mut deals = 0;
    let mut run = |script: &[(ConnId, String)]| {
        deals = 0;
        for (conn, lines) in script {
            engine.receive(now, *conn, lines.as_bytes());
            wire.settle(now, &mut engine, |_| deals += 1);
            wire.clear();
        }
    };
    let (warm_up, measured) = script.split_at(script.len() / 2);
    // Buffers grow to the longest turn so far, so let that come first.
    run(&Vec::from_iter(conns.iter().map(|&conn| (conn, "SAY_chat hi\nASK_ping\n".repeat(200)))));
    run(warm_up);
    assert_eq!(allocation_counter::measure(|| run(measured)).count_total, 0);
    assert!(deals > 20);
}

#[test]
fn an_idle_server_wakes_only_for_what_expires() {
    let mut rig = Rig::new(ServerConfig { thinkers: 1, ..config() });
    assert_eq!(rig.deadline, None);
    let [ann] = rig.table("solo 4", "");
    assert_eq!(rig.deadline, Some(rig.now + config().idle_table));
    rig.say(ann, "SAY_leave");
    rig.cut(ann);
    assert_eq!(rig.deadline, Some(rig.now + config().absence));
    rig.wait(config().absence);
    assert_eq!(rig.deadline, None);
}
