//! What one connection knows of its view.

use alloc::vec::Vec;
use core::time::Duration;

use slab::Slab;

use super::bits::Bits;
use super::scene::Scene;
use crate::engine::{Bucket, ConnId, Rate, Time};
use crate::feed::ClientId;
use crate::feed::wire::Version;

/// The backlog at which a client is lagging, and how much of the world it is sent in one turn.
pub const HIGH_WATER: usize = 64 << 10;
/// A budget this far overdrawn is charged no more, or others' RPCs would stop a client's movement
/// for long after they end.
const DEEPEST_DEBT: Duration = Duration::from_secs(1);

/// A client's connection. The sets hold slots of its scene.
///
/// A link that knows every slot, and has none owed or stale, is in step: it gets the scene's own
/// packets. Joiners, laggards and those from whom something is hidden get packets of their own.
pub struct Link {
    pub index: usize,
    pub client: ClientId,
    pub conn: ConnId,
    pub version: Version,
    pub scene: Option<usize>,
    /// Its place among that scene's links.
    pub place: usize,
    /// It has had the entity's Spawn, and gets its RPCs.
    pub known: Bits,
    /// It is to be sent the whole entity, even if that is known, and no movement until then.
    /// One that is hidden from it may be here until its turn comes.
    pub owed: Bits,
    /// It missed a move, so a delta would mislead it.
    pub stale: Bits,
    /// It predicts the entity, and is to be sent a Correction.
    pub mistaken: Bits,
    /// The last Steer that was read.
    pub step: u64,
    pub loading: bool,
    /// Listed for catching up.
    pub restless: bool,
    /// The slot at which sending stale poses goes on, so that all have their turn.
    pub cursor: usize,

    /// Bytes in the post.
    pub queued: usize,
    /// Its last run of packets there.
    pub last_run: usize,
    /// Bytes in the engine, when last seen.
    pub backlog: usize,
    /// How many of those may be movement.
    pub droppable: usize,
    /// Bytes in all.
    pub sent: u64,
    pub budget: Option<Budget>,
    pub round_trip: Option<Duration>,
}

pub struct Budget {
    rate: Rate,
    bucket: Bucket,
    /// When each stale slot became so.
    pub waiting_since: Vec<Time>,
}

impl Link {
    pub fn new(index: usize, client: ClientId, conn: ConnId, version: Version) -> Link {
        Link {
            index,
            client,
            conn,
            version,
            scene: None,
            place: 0,
            known: Bits::default(),
            owed: Bits::default(),
            stale: Bits::default(),
            mistaken: Bits::default(),
            step: 0,
            loading: true,
            restless: false,
            cursor: 0,
            queued: 0,
            last_run: 0,
            backlog: 0,
            droppable: 0,
            sent: 0,
            budget: None,
            round_trip: None,
        }
    }

    /// Whether its scene has movement of this tick that it has yet to be sent.
    pub fn awaits_tick(&self, scenes: &Slab<Scene>) -> bool {
        let scene = self.scene.map(|scene| &scenes[scene]);
        scene.is_some_and(|scene| scene.unserved && self.place >= scene.served)
    }

    /// Everything that it has yet to take.
    pub fn load(&self) -> usize {
        self.backlog + self.queued
    }

    /// Drops all that it holds for a slot, and returns whether it must be sent a Destroy.
    pub fn forget(&mut self, slot: usize) -> bool {
        self.owed.remove(slot);
        self.stale.remove(slot);
        self.mistaken.remove(slot);
        self.known.remove(slot)
    }

    /// Lists it for catching up at the end of the turn.
    pub fn stir(&mut self, restless: &mut impl Extend<usize>) {
        if !core::mem::replace(&mut self.restless, true) {
            restless.extend([self.index]);
        }
    }

    /// What its budget still allows.
    pub fn funds(&self, now: Time) -> usize {
        let left = |budget: &Budget| budget.bucket.available(now, budget.rate) as usize;
        self.budget.as_ref().map_or(usize::MAX, |budget| left(budget).saturating_sub(self.queued))
    }

    /// Charges the budget for what was in the post, and returns how much that was.
    pub fn pay(&mut self, now: Time) -> usize {
        if let Some(Budget { rate, bucket, .. }) = &mut self.budget
            && bucket.ready_at(*rate, 1) <= now + DEEPEST_DEBT
        {
            bucket.charge(now, *rate, u32::try_from(self.queued).unwrap_or(u32::MAX));
        }
        core::mem::take(&mut self.queued)
    }
}

impl Budget {
    /// It can save up two ticks' worth, and always enough for a packet.
    pub fn new(bytes_per_second: u32, tick: Duration) -> Budget {
        let burst = (f64::from(bytes_per_second) * 2.0 * tick.as_secs_f64()) as u32;
        let rate = Rate::new(burst.max(64), bytes_per_second);
        Budget { rate, bucket: Bucket::default(), waiting_since: Vec::new() }
    }
}
