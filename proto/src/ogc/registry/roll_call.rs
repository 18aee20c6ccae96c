//! Asking hosts whether they still live, when a newcomer wants their port or their quota.
//!
//! A host that was killed and has started again looks just like a neighbour behind the same NAT.
//! Only silence tells them apart. The probe is a Token, which every host answers by announcing.

use alloc::collections::VecDeque;
use core::time::Duration;

use super::expiry::Expiry;
use super::store::{Key, Store};
use crate::engine::{KeyedHasher, KeyedMap, Time};

const INTERVAL: Duration = Duration::from_millis(250);
/// They are counted and not timed, so that a registry that stalls blames no host for it.
const PROBES: u8 = 14;

#[derive(Debug)]
pub(super) struct RollCall {
    /// By id.
    calls: KeyedMap<u32, Call>,
    /// When each is next looked at, soonest first.
    due: VecDeque<(Time, u32)>,
    /// Until when each game that was dropped may come back. Its host may only have stalled, or be
    /// behind a NAT that lets nothing in between its heartbeats.
    missing: KeyedMap<Key, Time>,
    /// The same, soonest first.
    missing_order: VecDeque<(Time, Key)>,
}

#[derive(Clone, Copy, Debug)]
struct Call {
    /// The game's expiry when it was called. Any word from its host moves that, so a heartbeat
    /// need not look here.
    expires: Time,
    probes: u8,
}

/// What is to be done about the game in a slot.
#[derive(Debug)]
pub(super) enum Verdict {
    Probe(u32),
    Dead(u32),
    /// It has answered, or left.
    Settled,
}

impl RollCall {
    pub fn new(hasher: KeyedHasher) -> RollCall {
        RollCall {
            calls: KeyedMap::with_hasher(hasher.clone()),
            due: VecDeque::new(),
            missing: KeyedMap::with_hasher(hasher),
            missing_order: VecDeque::new(),
        }
    }

    /// Remembers a game that was dropped for its silence, for as long as `life`.
    pub fn note_missing(&mut self, now: Time, key: Key, life: Duration) {
        // Two are forgotten for each that is added, so the stale ones cannot pile up.
        for _ in 0..2 {
            if let Some((_, old)) = self.missing_order.pop_front_if(|(until, _)| *until <= now)
                && !self.is_missing(now, old)
            {
                self.missing.remove(&old);
            }
        }
        self.missing.insert(key, now + life);
        self.missing_order.push_back((now + life, key));
    }

    pub fn is_missing(&self, now: Time, key: Key) -> bool {
        self.missing.get(&key).is_some_and(|&until| now < until)
    }

    /// Calls a game, unless it has yet to answer an earlier call.
    pub fn call(&mut self, now: Time, id: u32, expires: Time) {
        let new = Call { expires, probes: 0 };
        let call = self.calls.entry(id).or_insert_with(|| {
            self.due.push_back((now + INTERVAL, id));
            new
        });
        if call.expires != expires {
            *call = new;
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.due.front().map(|&(at, _)| at)
    }

    /// Judges one game whose turn has come.
    pub fn poll(&mut self, now: Time, store: &Store, expiry: &Expiry) -> Option<Verdict> {
        let (_, id) = self.due.pop_front_if(|(at, _)| *at <= now)?;
        let call = self.calls.remove(&id)?;
        Some(match store.find_id(id).filter(|&slot| expiry.of(slot) == call.expires) {
            None => Verdict::Settled,
            Some(slot) if call.probes == PROBES => Verdict::Dead(slot),
            Some(slot) => {
                self.calls.insert(id, Call { probes: call.probes + 1, ..call });
                self.due.push_back((now + INTERVAL, id));
                Verdict::Probe(slot)
            }
        })
    }
}
