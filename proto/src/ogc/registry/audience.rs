//! The subscribers of one dialect, and whose turn it is.
//!
//! A subscriber is always in one of three places: idle under its name until that has news, in a
//! queue, or waiting for a rate. So a change costs nothing for those whom it does not concern.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::net::SocketAddr;
use core::time::Duration;

use hashbrown::hash_map::Entry;
use slotmap::SlotMap;

use super::limits::{Ledger, Standing, Tally};
use super::names::Name;
use crate::engine::{Bucket, KeyedHasher, KeyedMap, Route, Time, Timers};
use crate::ogc::{Allowance, Refusal};

/// Those whose waits end within this much of each other are queued at once, the earliest first.
pub(super) const TOGETHER: Duration = Duration::from_micros(1);

slotmap::new_key_type! {
    pub(super) struct SubscriberId;
}

#[derive(Debug)]
pub(super) struct Audience<C> {
    members: SlotMap<SubscriberId, Subscriber<C>>,
    by_address: KeyedMap<SocketAddr, SubscriberId>,
    groups: KeyedMap<Option<Name>, Group>,
    /// The untrusted, then the trusted.
    queues: [VecDeque<SubscriberId>; 2],
    waiting: Timers<SubscriberId>,
    /// When each that can lapse was last renewed.
    renewals: Timers<SubscriberId>,
    life: Option<Duration>,
    tally: Tally,
    /// The paces of those who left, so that coming back refills nothing.
    paces: Ledger<SocketAddr>,
}

#[derive(Debug)]
pub(super) struct Subscriber<C> {
    pub route: Route,
    pub name: Option<Name>,
    pub pace: Bucket,
    /// The position up to which it has been sent all that concerns it.
    pub at: u64,
    pub cursor: C,
    standing: Standing,
    /// Its index among its group's idle.
    idle: Option<usize>,
}

impl<C> Subscriber<C> {
    pub fn is_trusted(&self) -> bool {
        self.standing == Standing::Trusted
    }
}

#[derive(Debug, Default)]
struct Group {
    members: usize,
    idle: Vec<SubscriberId>,
}

impl<C> Audience<C> {
    pub fn new(allowance: &Allowance, hasher: &KeyedHasher) -> Self {
        Audience {
            members: SlotMap::with_key(),
            by_address: KeyedMap::with_hasher(hasher.clone()),
            groups: KeyedMap::with_hasher(hasher.clone()),
            queues: Default::default(),
            waiting: Timers::default(),
            renewals: Timers::default(),
            life: allowance.subscription_life,
            tally: Tally::new(allowance.subscribers, hasher),
            paces: Ledger::new(hasher),
        }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn find(&self, address: SocketAddr) -> Option<SubscriberId> {
        self.by_address.get(&address).copied()
    }

    pub fn get(&mut self, id: SubscriberId) -> &mut Subscriber<C> {
        &mut self.members[id]
    }

    /// Adds a subscriber to its queue, in place of any at its address. A full table drops the
    /// one renewed longest ago.
    pub fn join(
        &mut self,
        now: Time,
        (route, standing): (Route, Standing),
        name: Option<Name>,
        cursor: C,
    ) -> Result<SubscriberId, Refusal> {
        self.leave(now, route.remote);
        match self.tally.check(route.remote.ip(), standing) {
            Err(Refusal::Full) => {
                let oldest = self.renewals.pop_due(Time::MAX).ok_or(Refusal::Full)?;
                self.remove(now, oldest);
            }
            other => other?,
        }
        self.tally.add(route.remote.ip(), standing);
        let pace = self.paces.get(&route.remote);
        let subscriber = Subscriber { route, name, pace, at: 0, cursor, standing, idle: None };
        let id = self.members.insert(subscriber);
        self.by_address.insert(route.remote, id);
        self.groups.entry(name).or_default().members += 1;
        self.enqueue(id);
        Ok(id)
    }

    /// Starts a subscription's life, or starts it again. One that is never renewed never lapses.
    pub fn renew(&mut self, now: Time, id: SubscriberId) {
        self.renewals.set(id, now);
    }

    pub fn leave(&mut self, now: Time, address: SocketAddr) {
        if let Some(id) = self.find(address) {
            self.remove(now, id);
        }
    }

    /// Queues the idle whom a change to `name` concerns. Nothing up to `before` did.
    pub fn wake(&mut self, name: Name, before: u64) {
        if self.members.is_empty() {
            return;
        }
        for name in [Some(name), None] {
            for id in self.groups.get_mut(&name).into_iter().flat_map(|it| it.idle.drain(..)) {
                let subscriber = &mut self.members[id];
                (subscriber.idle, subscriber.at) = (None, before);
                self.queues[usize::from(subscriber.is_trusted())].push_back(id);
            }
        }
    }

    /// Queues a subscriber if it is idle, and says whether it was.
    pub fn rouse(&mut self, id: SubscriberId) -> bool {
        let was_idle = self.end_idling(id);
        if was_idle {
            self.enqueue(id);
        }
        was_idle
    }

    /// Whose turn it is. It must then be told to [idle](Self::idle), [wait](Self::wait) or
    /// [queue](Self::enqueue) again.
    pub fn next(&mut self, trusted: bool) -> Option<SubscriberId> {
        let queue = &mut self.queues[usize::from(trusted)];
        core::iter::from_fn(|| queue.pop_front()).find(|&id| self.members.contains_key(id))
    }

    pub fn is_queued(&self, trusted: bool) -> bool {
        !self.queues[usize::from(trusted)].is_empty()
    }

    pub fn enqueue(&mut self, id: SubscriberId) {
        let queue = &mut self.queues[usize::from(self.members[id].is_trusted())];
        // Those who left stay queued until their turn, which a flood could outrun.
        if queue.len() > 2 * self.members.len() {
            queue.retain(|&id| self.members.contains_key(id));
        }
        queue.push_back(id);
    }

    pub fn wait(&mut self, id: SubscriberId, until: Time) {
        self.waiting.set(id, until);
    }

    pub fn idle(&mut self, id: SubscriberId) {
        let subscriber = &mut self.members[id];
        let idle = &mut self.groups.entry(subscriber.name).or_default().idle;
        subscriber.idle = Some(idle.len());
        idle.push(id);
    }

    /// Drops up to `most` of the lapsed, and queues those whose wait is over. Returns how many
    /// it dropped.
    pub fn on_timer(&mut self, now: Time, most: usize) -> usize {
        let before = self.len();
        for _ in 0..most {
            let lapsed = self.lapse().filter(|&at| at <= now);
            let Some(id) = lapsed.and_then(|_| self.renewals.pop_due(now)) else { break };
            self.remove(now, id);
        }
        while let Some(id) = self.waiting.pop_due(now + TOGETHER) {
            self.enqueue(id);
        }
        before - self.len()
    }

    /// When [`on_timer`](Self::on_timer) has something to do.
    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.lapse(), self.waiting.deadline()])
    }

    fn lapse(&self) -> Option<Time> {
        Some(self.renewals.deadline()? + self.life?)
    }

    fn end_idling(&mut self, id: SubscriberId) -> bool {
        let Some(index) = self.members[id].idle.take() else { return false };
        let idle = &mut self.groups.entry(self.members[id].name).or_default().idle;
        idle.swap_remove(index);
        if let Some(&moved) = idle.get(index) {
            self.members[moved].idle = Some(index);
        }
        true
    }

    fn remove(&mut self, now: Time, id: SubscriberId) {
        self.end_idling(id);
        self.waiting.cancel(id);
        self.renewals.cancel(id);
        let Some(Subscriber { route, name, pace, standing, .. }) = self.members.remove(id) else {
            return;
        };
        self.by_address.remove(&route.remote);
        self.tally.remove(route.remote.ip(), standing);
        if pace.full_at() > now {
            *self.paces.entry(now, route.remote) = pace;
        }
        if let Entry::Occupied(mut group) = self.groups.entry(name) {
            group.get_mut().members -= 1;
            if group.get().members == 0 {
                group.remove();
            }
        }
    }
}
