//! A replica inside a game's frame loop: no thread and no lock, just one poll a frame.
//!
//! `cargo run --example frame_loop`

use std::time::Duration;

use oudler_runtimes::proto::engine::{Endpoint, Engine, Service};
use oudler_runtimes::proto::feed::demo::{Tag, TagConfig};
use oudler_runtimes::proto::feed::{self, Replica, ReplicaConfig, ReplicaEvent};
use oudler_runtimes::{Node, mio, os_seed};

const FRAME: Duration = Duration::from_micros(16_667);

fn main() -> anyhow::Result<()> {
    let mut server = Node::new(Engine::new(Tag::server(TagConfig::default(), os_seed()?)?));
    let addr = server.listen("127.0.0.1:0".parse()?, Service::MAIN, feed::FRAMING)?;
    std::thread::spawn(|| mio::run(server, |_, _| {}));

    let replica = Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, feed::FRAMING)));
    let mut network = mio::Driver::new(Node::new(Engine::new(replica)))?;
    let (mut avatar, mut path) = (None, Vec::new());
    // A timeout of zero does what there is to do, and never waits.
    while network.poll(Some(Duration::ZERO), |event, control| match event {
        ReplicaEvent::Owned(id, true) => avatar = Some(id),
        ReplicaEvent::Ended(_) => control.stop(),
        _ => {}
    })? {
        let mut control = network.control();
        if let Some(avatar) = avatar {
            // The player's input: a step to the right. It shows at once, and goes out next poll.
            control.with(|replica, _, _| replica.steer(avatar, [0.05, 0.0, 0.0], 0))?;
            for (entity, pose) in control.machine().poses(control.now()) {
                // A game draws each entity here.
                path.extend((entity.id() == avatar).then_some(pose));
            }
        }
        if path.len() == 30 {
            control.stop();
            avatar = None;
        }
        std::thread::sleep(FRAME);
    }
    println!("in 30 frames the avatar went from {:?} to {:?}", path[0], path[29]);
    assert_ne!(path[0], path[29]);
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
