//! Handshakes, admission, pings, resuming and being told why.

use oudler_proto::engine::{Engine, Seed};
use oudler_proto::feed::ReplicaEvent::*;
use oudler_proto::feed::wire::{Reason, ToClient, ToServer, Version};
use oudler_proto::feed::{Call, Ending, Game, Server, ServerConfig, ServerEvent, World};

use crate::support::*;

fn goodbye(packets: &[ToClient<'_>]) -> Option<Reason> {
    let ToClient::Goodbye { reason, .. } = packets.last()? else { return None };
    Some(*reason)
}

#[test]
fn a_version_that_is_not_spoken_gets_the_highest_and_a_close() {
    let mut rig = Rig::new();
    for (asked, version, accepted) in
        [(1, 1, true), (2, 2, true), (0, 2, false), (-1, 2, false), (3, 2, false)]
    {
        let raw = rig.connect();
        rig.send(raw, ToServer::Handshake { version: asked });
        rig.settle();
        assert_eq!(rig.packets(raw), [ToClient::HandshakeAnswer { version, accepted }]);
        assert_eq!(rig.is_closed(raw), !accepted);
    }
}

#[test]
fn a_client_has_five_seconds_to_join() {
    let mut rig = Rig::new();
    let [silent, halfway] = [rig.connect(), rig.connect()];
    rig.send(halfway, ToServer::Handshake { version: 2 });
    rig.run(4900);
    assert!(!rig.is_closed(silent) && !rig.is_closed(halfway));
    rig.run(200);
    assert!(rig.is_closed(silent) && rig.is_closed(halfway));
    assert_eq!(goodbye(&rig.packets(halfway)), Some(Reason::TimedOut));
}

#[test]
fn a_malformed_packet_closes_its_sender_and_nobody_else() {
    let mut rig = Rig::new();
    let bystander = rig.join(Version::Two);
    let too_long = [&[2, 1, 0, 0, 0, 0][..], &[0; 16_379]].concat();
    let for_both: [&[u8]; 10] = [
        &[],
        &[3],
        &[1],
        &[1, 99],
        &[1, 199, 0],
        &[1, 0, 1, 2, 3],
        &[2, 1, 0, 0, 0],
        &[2, 1, 0, 0, 0, 240, 0],
        &[0, 1, 0, 0, 0],
        &too_long,
    ];
    let out_of_turn =
        [(Version::One, &[1, 17][..]), (Version::One, &[1, 200, 0]), (Version::Two, &[1, 16, 0])];
    let cases = VERSIONS.iter().flat_map(|&version| for_both.map(|packet| (version, packet)));
    for (version, packet) in cases.chain(out_of_turn) {
        let raw = rig.raw(version);
        rig.send(raw, packet);
        rig.settle();
        assert!(rig.is_closed(raw), "{version:?} {packet:?}");
        let told = (version == Version::Two).then_some(Reason::Malformed);
        assert_eq!(goodbye(&rig.packets(raw)), told);
    }
    let early = rig.connect();
    rig.send(early, ToServer::Pong { timestamp: 0 });
    rig.settle();
    assert!(rig.is_closed(early));
    assert_eq!((rig.events(bystander), rig.world().clients().len()), (vec![], 1));
}

#[test]
fn a_joiner_is_told_why_it_is_refused() {
    let mut config = ServerConfig::default();
    config.connections.per_address = 1;
    let mut rig = Rig::with(config);
    let refusal = |rig: &mut Rig, name| {
        let host = rig.start(rig.config(Version::Two, name));
        rig.settle();
        match &rig.net.events(host)[..] {
            [Ended(Ending::Dismissed(reason, text))] => (*reason, text.clone()),
            events => panic!("{events:?}"),
        }
    };
    assert_eq!(refusal(&mut rig, "troll"), (Reason::Refused, "no trolls".into()));
    let guest = rig.join(Version::Two);
    assert_eq!(refusal(&mut rig, "").0, Reason::Full);
    assert_eq!(rig.server().stats().refusals, 2);

    rig.net.reset_connections(guest.host);
    rig.settle();
    assert!(rig.replica(guest).is_connected(), "a full server still takes back its own");
}

#[test]
fn a_client_that_owes_a_pong_for_fifteen_seconds_is_closed() {
    let mut rig = Rig::new();
    rig.set_latency(4);
    let (mute, honest) = (rig.raw(Version::Two), rig.join(Version::One));
    for _ in 0..19 {
        rig.send(mute, ToServer::Pong { timestamp: 12_345 });
        rig.run(1000);
    }
    assert!(!rig.is_closed(mute));
    rig.run(1000);
    let packets = rig.packets(mute);
    assert_eq!((packets.len(), goodbye(&packets)), (4, Some(Reason::TimedOut)));
    assert_eq!(rig.world().round_trip(honest.id).unwrap().as_millis(), 8);
}

#[test]
fn a_client_that_drops_resumes_with_its_entities() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    let hero = rig.spawn(&HERO, 1.0, Some(guest.id));
    rig.settle();
    rig.events(guest);
    rig.net.set_reachable(guest.host, false);
    rig.net.reset_connections(guest.host);
    rig.edit(|world| world.set(hero, SECRET, &7).unwrap());
    rig.run(5000);
    rig.net.set_reachable(guest.host, true);
    rig.run(15_000);
    let events = rig.events(guest);
    assert!(matches!(events[0], Reconnecting(_)));
    let again = [
        Destroyed(hero),
        Joined { resumed: true },
        Spawned(hero),
        Changed(hero, 1),
        Owned(hero, true),
        Loaded,
    ];
    assert_eq!(events[1..], again);
    let story =
        [ServerEvent::Joined, ServerEvent::Dropped, ServerEvent::Resumed].map(|it| it(guest.id));
    assert_eq!(rig.net.events(rig.server), story);
    assert_eq!(rig.act(guest, |replica| replica.steer(hero, [1.0; 3], 0)), Ok(()));
}

#[test]
fn a_token_replaces_the_old_connection_and_dies_with_the_grace_period() {
    let mut rig = Rig::new();
    let join = |rig: &mut Rig, token| {
        let raw = rig.connect();
        rig.send(raw, ToServer::Handshake { version: 2 });
        rig.send(raw, ToServer::Join { token, credentials: b"" });
        rig.settle();
        let ToClient::Welcome { client, token, resumed, .. } = rig.packets(raw)[1] else {
            panic!()
        };
        (Raw { id: client, ..raw }, token, resumed)
    };
    let (first, token, _) = join(&mut rig, None);
    let hero = rig.spawn(&HERO, 0.0, Some(first.id));
    let (second, _, resumed) = join(&mut rig, Some(token));
    assert!(resumed && second.id == first.id && rig.is_closed(first));
    assert_eq!(goodbye(&rig.packets(first)), Some(Reason::Replaced));

    rig.net.reset_connections(second.host);
    rig.run(29_900);
    assert!(rig.world().entity(hero).is_some());
    rig.run(200);
    assert!(rig.world().entity(hero).is_none());
    let (third, new_token, resumed) = join(&mut rig, Some(token));
    assert!(!resumed && third.id != first.id && new_token != token);
}

#[test]
fn leaving_and_being_kicked_have_no_grace_period() {
    let mut rig = Rig::new();
    let [leaver, kicked] = [rig.join(Version::Two), rig.join(Version::Two)];
    rig.act(leaver, |replica| replica.leave());
    rig.edit(|world| {
        world.send([kicked.id], VOTE, &1).unwrap();
        world.kick(kicked.id, "cheating");
    });
    rig.settle();
    assert_eq!(rig.events(leaver), [Ended(Ending::Left)]);
    let events = rig.events(kicked);
    assert!(
        matches!(&events[..], [Commanded(_), Ended(Ending::Dismissed(Reason::Kicked, why))] if why == "cheating")
    );
    assert_eq!(rig.world().clients().len(), 0);
}

#[test]
fn a_replica_outlasts_a_restart_and_gives_up_on_a_server_that_stays_away() {
    let mut rig = Rig::new();
    let guests = VERSIONS.map(|version| rig.join(version));
    let server = Server::new(Yard::default(), ServerConfig::default(), Seed::from_number(2));
    rig.net.restart(rig.server, Engine::new(server));
    rig.settle();
    for guest in guests {
        assert_eq!(rig.events(guest)[1], Joined { resumed: false });
    }
    rig.net.stop(rig.server);
    rig.run(40_000);
    let events = rig.events(guests[1]);
    assert!(matches!(events[..], [Reconnecting(Ending::Dismissed(Reason::Stopping, _)), Ended(_)]));
}

#[test]
fn a_version_one_replica_that_is_turned_away_backs_off_and_gives_up() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::One);
    let mut config = ServerConfig::default();
    config.connections.total = 0;
    rig.net.restart(
        rig.server,
        Engine::new(Server::new(Yard::default(), config, Seed::from_number(2))),
    );
    rig.run(40_000);
    assert!(matches!(rig.events(guest)[..], [Reconnecting(_), Ended(Ending::Refused)]));
    assert!((2..30).contains(&rig.server().stats().refusals));
}

#[test]
fn resuming_does_not_refill_a_clients_rates() {
    let mut rig = Rig::new();
    let guest = rig.join(Version::Two);
    for _ in 0..2 {
        (0..5).for_each(|_| rig.act(guest, |replica| replica.send(VOTE, &1).unwrap()));
        rig.run(50);
        rig.net.reset_connections(guest.host);
        rig.settle();
    }
    assert_eq!((rig.server().stats().resumes, rig.server().game().heard.len()), (2, 2));
}

#[test]
fn what_a_client_sent_after_the_call_that_had_it_kicked_is_dropped() {
    struct Strict;
    impl Game for Strict {
        fn called(&mut self, world: &mut World, call: &Call<'_>) {
            world.kick(call.client, "no waving");
        }
    }
    let mut rig = Rig::serving(Server::new(Strict, ServerConfig::default(), Seed::from_number(1)));
    let hero = rig.spawn(&HERO, 0.0, None);
    let [rude, witness] = [(); 2].map(|()| rig.join(Version::Two));
    rig.act(rude, |replica| (0..10).for_each(|n| replica.call(hero, WAVE, &n).unwrap()));
    rig.settle();
    assert_eq!((rig.events(witness).len(), rig.server().stats().dropped), (1, 9));
}

#[test]
fn a_version_one_client_past_the_cap_gets_status_zero() {
    let mut config = ServerConfig::default();
    config.connections.total = 1;
    let mut rig = Rig::with(config);
    for accepted in [true, false] {
        let raw = rig.connect();
        rig.send(raw, ToServer::Handshake { version: 1 });
        rig.settle();
        assert_eq!(rig.packets(raw), [ToClient::HandshakeAnswer { version: 1, accepted }]);
        assert_eq!(rig.is_closed(raw), !accepted);
    }
}

#[test]
fn a_hundred_people_behind_one_address_join_and_resume() {
    let mut config = ServerConfig::default();
    config.connections.trust = "none".parse().unwrap();
    let mut rig = Rig::with(config);
    let hosts: Vec<_> = (0..100).map(|_| rig.start(rig.config(Version::Two, ""))).collect();
    rig.settle();
    assert_eq!(rig.server().stats().joins, 100);
    hosts.iter().for_each(|&host| rig.net.reset_connections(host));
    rig.run(5000);
    let stats = rig.server().stats();
    assert_eq!((stats.clients, stats.resumes, stats.refusals), (100, 100, 0));
}

#[cfg(feature = "web")]
#[test]
fn a_malformed_packet_closes_a_websocket_with_a_protocol_error() {
    use oudler_proto::engine::{Framing, Payload, Service, Time};

    let (now, framing) = (Time::ZERO, Framing::WebSocket(Payload::Binary));
    let mut server = Engine::new(Server::new((), ServerConfig::default(), Seed::from_number(1)));
    // Binary frames, masked with zeros: an unknown packet, and the head of one of 65,535 bytes.
    let frames: [&[u8]; 2] = [&[0x82, 0x81, 0, 0, 0, 0, 3], &[0x82, 0xfe, 0xff, 0xff, 0, 0, 0, 0]];
    for (frame, code) in frames.into_iter().zip([1002u16, 1009]) {
        let conn = server.accept(now, Service::MAIN, ([127, 0, 0, 1], 9).into(), framing).unwrap();
        server.receive(now, conn, frame);
        let mut wire = oudler_proto::sim::Recorder::default();
        wire.settle(now, &mut server, drop);
        assert_eq!(wire.written(conn), [[0x88, 2], code.to_be_bytes()].concat());
    }
}
