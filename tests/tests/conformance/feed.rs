//! The feed over real sockets.

use std::net::SocketAddr;

use oudler_runtimes::Runtime;
use oudler_runtimes::proto::engine::{Endpoint, Seed};
use oudler_runtimes::proto::feed::demo::{SAY, Tag, TagConfig, WANDERER};
use oudler_runtimes::proto::feed::wire::Reason;
use oudler_runtimes::proto::feed::{
    Ending, FRAMING, Pose, Replica, ReplicaConfig, ReplicaEvent, Server, ServerEvent,
};
use oudler_tests::{Spawned, TcpClient, on_each_runtime};

on_each_runtime!(
    version_one_is_the_table_byte_for_byte,
    another_version_or_a_malformed_packet_closes_only_its_sender,
    a_replica_loads_a_large_world_and_is_told_of_the_stop,
    a_dropped_client_resumes_with_its_avatar,
    a_reader_that_stalls_holds_nobody_up_and_ends_up_to_date,
);

fn serve(runtime: Runtime, wanderers: usize) -> (Spawned<Server<Tag>>, SocketAddr) {
    let config = TagConfig { wanderers, ..TagConfig::default() };
    Spawned::tcp(runtime, Tag::server(config, Seed::from_number(1)).unwrap(), FRAMING)
}

fn join(addr: SocketAddr) -> TcpClient {
    let mut client = TcpClient::connect(addr);
    client.send([5, 0, 0, 1, 0, 0, 0]);
    assert_eq!(client.bytes(8), [6, 0, 0, 1, 0, 0, 0, 1]);
    client
}

/// The next packet that is no ping.
fn next(client: &mut TcpClient) -> Vec<u8> {
    loop {
        match client.packet() {
            ping if ping.starts_with(&[1, 0]) => client.send_packet(&ping),
            packet => return packet,
        }
    }
}

fn skip_to(client: &mut TcpClient, start: &[u8]) -> Vec<u8> {
    std::iter::repeat_with(|| next(client)).find(|packet| packet.starts_with(start)).unwrap()
}

fn version_one_is_the_table_byte_for_byte(runtime: Runtime) {
    let (_server, addr) = serve(runtime, 0);
    let mut ann = join(addr);
    let spawn = next(&mut ann);
    assert_eq!((spawn.len(), &spawn[..10]), (23, &[1, 10, 1, 0, 0, 0, 1, 0, 0, 0][..]));
    assert_eq!(next(&mut ann), [2, 1, 0, 0, 0, 241, 1]);
    let mut bob = join(addr);
    assert_eq!(skip_to(&mut bob, &[1, 10, 1]), spawn);
    assert!(next(&mut ann).starts_with(&[1, 10, 2, 0, 0, 0]));

    let step = [2, 1, 0, 0, 0, 240, 0, 0, 0xc0, 0x3f, 0, 0, 0, 0xc0, 0, 0, 0x80, 0x3e, 64];
    ann.send_packet(&step);
    assert_eq!(next(&mut bob), step);
    let say = b"\x02\x01\0\0\0\0bonjour";
    ann.send_packet(say);
    assert_eq!([next(&mut ann), next(&mut bob)], [say, say]);
    drop(ann);
    assert_eq!(next(&mut bob), [1, 11, 1, 0, 0, 0]);
}

fn another_version_or_a_malformed_packet_closes_only_its_sender(runtime: Runtime) {
    let (_server, addr) = serve(runtime, 0);
    let mut bystander = join(addr);
    let mut future = TcpClient::connect(addr);
    future.send([5, 0, 0, 9, 0, 0, 0]);
    assert_eq!(future.rest(), [6, 0, 0, 2, 0, 0, 0, 0]);
    for (avatar, bytes) in (2..).zip([&[0, 0][..], &[1, 0, 7], &[2, 0, 1, 99], &[1, 0x40]]) {
        let mut client = join(addr);
        skip_to(&mut bystander, &[1, 10, avatar]);
        client.send(bytes);
        client.rest();
        assert_eq!(next(&mut bystander), [1, 11, avatar, 0, 0, 0]);
    }
}

fn a_replica_loads_a_large_world_and_is_told_of_the_stop(runtime: Runtime) {
    let (server, addr) = serve(runtime, 10_000);
    let replica =
        Spawned::client(runtime, Replica::new(ReplicaConfig::new(Endpoint::tcp(addr, FRAMING))));
    let avatar = replica.find_event(|event| match event {
        ReplicaEvent::Owned(avatar, true) => Some(avatar),
        _ => None,
    });
    replica.find_event(|event| (event == ReplicaEvent::Loaded).then_some(()));
    replica.command(Box::new(move |replica, _| replica.call(avatar, SAY, "hé").unwrap()));
    replica.find_event(|event| {
        matches!(event, ReplicaEvent::Called(_, call) if call.args(SAY) == Some("hé")).then_some(())
    });
    server.stop();
    let why = replica.find_event(|event| match event {
        ReplicaEvent::Reconnecting(why) => Some(why),
        _ => None,
    });
    assert!(matches!(why, Ending::Dismissed(Reason::Stopping, _)), "{why}");
    assert_eq!(replica.stop().entities().filter(|entity| entity.is(&WANDERER)).count(), 10_000);
}

fn a_dropped_client_resumes_with_its_avatar(runtime: Runtime) {
    let (server, addr) = serve(runtime, 0);
    let welcome = |join: &[u8]| {
        let mut client = TcpClient::connect(addr);
        client.send_packet(&[0, 2, 0, 0, 0]);
        client.send_packet(join);
        let welcome = skip_to(&mut client, &[1, 16]);
        assert_eq!(skip_to(&mut client, &[2]), [2, 1, 0, 0, 0, 241, 1]);
        welcome
    };
    let first = welcome(&[1, 16, 0]);
    server.find_event(|event| matches!(event, ServerEvent::Dropped(_)).then_some(()));
    let second = welcome(&[&[1, 16, 1], &first[3..19]].concat());
    assert_eq!((&second[..19], first[19], second[19]), (&first[..19], 0, 1));
}

fn a_reader_that_stalls_holds_nobody_up_and_ends_up_to_date(runtime: Runtime) {
    const ENTITIES: u32 = 20_000;
    const ROUNDS: u32 = 12;
    let mut server = Server::new((), Default::default(), Seed::from_number(1));
    let mut spawn = |_| server.world_mut().spawn(&WANDERER, Pose::default()).unwrap();
    let ids: &[_] = (0..ENTITIES).map(&mut spawn).collect::<Vec<_>>().leak();
    let (server, addr) = Spawned::tcp(runtime, server, FRAMING);
    let [mut slow, mut quick] = [join(addr), join(addr)];
    // Reads until all are at `x`, and returns how many packets that took.
    let follow = |client: &mut TcpClient, x: u32| {
        let (mut there, mut packets) = (std::collections::BTreeSet::new(), 0);
        while there.len() < ids.len() {
            let packet = next(client);
            let (id, pose) = if packet[0] == 1 { (2, 10) } else { (1, 6) };
            there.extend(
                packet[pose..]
                    .starts_with(&(x as f32).to_le_bytes())
                    .then(|| [packet[id], packet[id + 1]]),
            );
            packets += 1;
        }
        packets
    };
    follow(&mut slow, 0);
    for x in 1..=ROUNDS {
        let pose = Pose::at([x as f32, 0.0, 0.0]);
        server.command(Box::new(move |(), world| {
            ids.iter().for_each(|&id| world.set_pose(id, pose).unwrap())
        }));
        follow(&mut quick, x);
    }
    assert!(follow(&mut slow, ROUNDS) < ENTITIES * ROUNDS, "it lost no movement");
}
