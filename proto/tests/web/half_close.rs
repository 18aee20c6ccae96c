//! A client that shuts its writing side once it has asked.

use std::time::Duration;

use oudler_proto::engine::Rate;
use oudler_proto::web::Config;

use crate::site::{Rig, get, statuses};

#[test]
fn all_that_was_asked_before_the_end_is_answered() {
    let cases: [(&[&str], &[u16]); 2] = [
        (&["/query"], &[200]),
        (&["/large", "/", "/missing", "/query", "/"], &[200, 200, 404, 200, 200]),
    ];
    for (paths, expected) in cases {
        // The later requests must also wait for their address's rate.
        let mut rig = Rig::new(Config { requests: Rate::new(2, 1), ..Config::default() });
        let conn = rig.connect("192.0.2.1");
        let requests: String = paths.iter().map(|path| get(path, "")).collect();
        rig.engine.receive(rig.now, conn, requests.as_bytes());
        rig.engine.end_of_input(rig.now, conn);
        rig.wait(Duration::from_secs(4));
        assert_eq!(statuses(rig.wire.written(conn)), expected);
        assert_eq!(rig.engine.stats().connections, 0);
    }
}
