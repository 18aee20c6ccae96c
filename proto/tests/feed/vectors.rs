//! The codec against the bytes that other languages' clients check too.

use oudler_proto::engine::{Encode, Seed};
use oudler_proto::feed::wire::{Records, ToClient, ToServer};
use rand::RngExt;
use serde_json::{Value, json};

/// None in a packaged crate, which has only its own folder.
fn vectors(list: &str) -> Option<Vec<(Vec<u8>, Value)>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/vectors/feed.json");
    let file: Value = serde_json::from_slice(&std::fs::read(path).ok()?).unwrap();
    let bytes = |case: &Value| {
        let pairs = case["hex"].as_str().unwrap().split_whitespace();
        pairs.map(|pair| u8::from_str_radix(pair, 16).unwrap()).collect()
    };
    Some(file[list].as_array().unwrap().iter().map(|case| (bytes(case), case.clone())).collect())
}

fn encoded(packet: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    packet.encode(&mut bytes);
    bytes
}

#[test]
fn each_packet_reads_and_writes_as_its_vector_says() {
    for (bytes, case) in vectors("toServer").into_iter().flatten() {
        let packet = ToServer::decode(&bytes).unwrap();
        assert_eq!((json!(packet), encoded(packet)), (case["packet"].clone(), bytes));
    }
    for (bytes, case) in vectors("toClient").into_iter().flatten() {
        let packet = ToClient::decode(&bytes).unwrap();
        if let ToClient::Moves { records, .. } = packet {
            let records: Result<Vec<_>, _> = Records::new(records).collect();
            assert_eq!(json!(records.unwrap()), case["records"]);
        }
        assert_eq!((json!(packet), encoded(packet)), (case["packet"].clone(), bytes));
    }
    for (bytes, _) in vectors("malformedToClient").into_iter().flatten() {
        let sound = match ToClient::decode(&bytes) {
            Ok(ToClient::Moves { records, .. }) => Records::new(records).all(|it| it.is_ok()),
            other => other.is_ok(),
        };
        assert!(!sound, "{bytes:02x?}");
    }
}

#[test]
fn whatever_decodes_encodes_to_what_decodes_the_same() {
    let (mut dice, mut sound) = (Seed::from_number(1).random(), 0);
    for _ in 0..100_000 {
        let mut bytes = vec![dice.random_range(0..3), dice.random_range(0..27)];
        bytes.extend(
            (0..dice.random_range(0..24)).map(|_| dice.random::<u8>() >> dice.random_range(0..8)),
        );
        if let Ok(packet) = ToServer::decode(&bytes).map(encoded) {
            assert_eq!(ToServer::decode(&packet).map(encoded).as_ref(), Ok(&packet));
            sound += 1;
        }
        if let Ok(packet) = ToClient::decode(&bytes).map(encoded) {
            assert_eq!(ToClient::decode(&packet).map(encoded).as_ref(), Ok(&packet));
        }
        assert!(Records::new(&bytes).count() <= bytes.len());
    }
    assert!(sound > 10_000);
}
