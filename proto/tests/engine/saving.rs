//! The saver, against a map and a store that fails at random.

use std::collections::BTreeMap;
use std::time::Duration;

use oudler_proto::engine::{Checkpoint, Save, Saver, Seed, Stored, Time};
use rand::RngExt;

/// Each record's version, padded so that a few fill a save.
type Records = BTreeMap<u8, u32>;

fn write(records: &Records, key: u8, save: &mut Save) {
    match records.get(&key) {
        Some(version) => save.put([key], version.to_be_bytes().repeat(20_000)),
        None => save.delete([key]),
    }
}

fn versions(stored: &Stored) -> Records {
    let version = |value: &[u8]| u32::from_be_bytes(value[..4].try_into().unwrap());
    stored.records.iter().map(|(key, value)| (key[0], version(value))).collect()
}

fn started<K: Copy + Eq + std::hash::Hash>() -> Saver<K> {
    let mut saver = Saver::new(1, &Seed::from_number(1));
    saver.start(Time::ZERO, Duration::ZERO, &Stored::default()).unwrap();
    saver
}

#[test]
fn the_store_catches_up_and_no_checkpoint_is_passed_early() {
    for seed in 0..20 {
        let (mut random, mut saver) = (Seed::from_number(seed).random(), started());
        let (mut records, mut stored, mut now) = (Records::new(), Stored::default(), Time::ZERO);
        let (mut on_its_way, mut promises) = (None::<Save>, Vec::<(Checkpoint, u8, u32)>::new());
        for step in 0..1500 {
            let (key, calm) = (random.random_range(0..30), step >= 1000);
            match random.random_range(if calm { 6..10 } else { 0..10 }) {
                0..4 => {
                    records.insert(key, step);
                    saver.changed(now, key);
                    promises
                        .extend(random.random_ratio(1, 4).then(|| (saver.hurry(now), key, step)));
                }
                4..6 => {
                    records.remove(&key);
                    saver.removed(now, key);
                    promises.retain(|&(_, promised, _)| promised != key);
                }
                6..9 => now += Duration::from_millis(random.random_range(0..1500)),
                _ => match on_its_way.take() {
                    Some(save) if calm || random.random() => {
                        stored.apply(&save);
                        saver.answered(now, save.saved(now - Time::ZERO));
                    }
                    Some(save) => saver.answered(now, save.failed()),
                    None => {}
                },
            }
            if let Some(save) = saver.poll(now, |key, save| write(&records, key, save)) {
                assert!(on_its_way.replace(save).is_none(), "two saves are on their way");
            }
            for (_, key, version) in promises.extract_if(.., |(it, ..)| saver.has_saved(*it)) {
                assert!(versions(&stored)[&key] >= version);
            }
        }
        assert_eq!((versions(&stored), saver.deadline()), (records, None));
        assert!(promises.is_empty() && !saver.is_failing());
    }
}

#[test]
fn records_that_come_and_go_while_the_store_fails_take_no_memory() {
    let (mut saver, mut now) = (started(), Time::ZERO);
    let mut churn = |keys: std::ops::Range<u32>| {
        for key in keys {
            now += Duration::from_secs(1);
            saver.changed(now, key + 10);
            saver.removed(now, key);
            if let Some(save) = saver.poll(now, |_, _| {}) {
                saver.answered(now, save.failed());
            }
        }
    };
    churn(0..1000);
    assert!(allocation_counter::measure(|| churn(1000..100_000)).bytes_max < 1000);
}
