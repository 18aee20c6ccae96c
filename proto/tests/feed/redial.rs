//! Coming back to a server that restarts.

use std::collections::BTreeSet;
use std::time::Duration;

use oudler_proto::engine::Engine;
use oudler_proto::feed::wire::Version;
use oudler_proto::sim::Probe;

use crate::support::Rig;

#[test]
fn replicas_that_lose_their_server_together_dial_apart() {
    let mut rig = Rig::new();
    let replicas = Vec::from_iter((0..20).map(|_| rig.start(rig.config(Version::Two, "ann"))));
    rig.settle();
    assert!(replicas.iter().all(|&replica| rig.net.machine(replica).is_connected()));

    rig.net.crash(rig.server);
    let door = rig.net.add(rig.addr.ip(), Engine::new(Probe::default()));
    rig.net.listen(door, rig.addr.port(), Default::default(), oudler_proto::feed::FRAMING);
    let (mut instants, mut dials) = (BTreeSet::new(), 0);
    assert!(rig.net.run_until(Duration::from_secs(1), |net| {
        if net.machine(door).opened.len() > dials {
            dials = net.machine(door).opened.len();
            instants.insert(net.now().as_nanos() / 1_000_000);
        }
        dials == 20
    }));
    assert!(instants.len() > 10, "{instants:?}");
}
