//! Sending lists and changes to plain browsers, one game a datagram, within their budgets.

use alloc::vec::Vec;
use core::net::IpAddr;
use core::ops::ControlFlow;
use core::time::Duration;

use super::audience::{Audience, Subscriber, SubscriberId, TOGETHER};
use super::limits::{Purse, Standing, weight};
use super::names::Name;
use super::store::Store;
use super::{EFFORT_OF_A_DATAGRAM, Out};
use crate::engine::{Encode, KeyedHasher, Route, Time};
use crate::ogc::wire::plain::Reply;
use crate::ogc::{Refusal, RegistryConfig};

/// A budget must hold this much whatever is sent, so that short entries get no advantage.
const AMPLE_BYTES: u32 = 512;
/// Those who wait for a budget wake only at multiples of this, and so together.
const ROUND: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(super) struct Subscribers {
    pub audience: Audience<Pass>,
    pub bytes_sent: u64,
    purse: Purse,
    /// The last datagram, and the change and address that it was encoded for.
    encoded: (Vec<u8>, Option<(u64, IpAddr)>),
}

/// One walk up to where the head stood at its start: first the removals, then the games.
///
/// What changes meanwhile waits for the next, so no churn keeps a browser from the rest.
#[derive(Debug, Default)]
pub(super) struct Pass {
    /// Where the subscriber stood at the start. It has heard of no game born later.
    floor: u64,
    end: u64,
    /// The position up to which removals are dealt with.
    buried: u64,
    /// Removals after this are sent in any case, to repair losses.
    repair_after: Option<u64>,
    /// Whether it sends the whole list.
    listing: bool,
    /// Whether the next must.
    repeat: bool,
    /// The turns in a row in which a budget held it back.
    misses: u16,
}

enum Step<'a> {
    Entry { position: u64, record: &'a [u8] },
    DelEntry { position: u64, id: u32 },
    OutOfEffort,
    UpToDate,
}

impl Subscribers {
    pub fn new(config: &RegistryConfig, hasher: &KeyedHasher) -> Self {
        Subscribers {
            audience: Audience::new(&config.plain, hasher),
            bytes_sent: 0,
            purse: Purse::new(config.plain.bytes, hasher),
            encoded: Default::default(),
        }
    }

    /// Takes a LISTGAMES or a LISTALL.
    pub fn subscribe(
        &mut self,
        now: Time,
        (route, standing): (Route, Standing),
        name: Option<Name>,
        head: u64,
    ) -> Result<(), Refusal> {
        let audience = &mut self.audience;
        let id = match audience.find(route.remote).filter(|&id| audience.get(id).name == name) {
            Some(id) => {
                let was_idle = audience.rouse(id);
                let subscriber = audience.get(id);
                subscriber.route = route;
                subscriber.cursor.repeat = !subscriber.cursor.listing;
                if was_idle {
                    subscriber.at = head;
                }
                id
            }
            None => {
                let first = Pass { end: head, buried: head, listing: true, ..Pass::default() };
                audience.join(now, (route, standing), name, first)?
            }
        };
        if standing != Standing::Trusted {
            audience.renew(now, id);
        }
        Ok(())
    }

    /// Gives each queued subscriber a datagram in turn, while `effort` lasts.
    pub fn serve(
        &mut self,
        now: Time,
        (config, store): (&RegistryConfig, &Store),
        effort: &mut usize,
        out: &mut Out<'_>,
    ) {
        while *effort > 0 {
            let affordable = self.purse.total_ready_at(AMPLE_BYTES) <= now;
            let untrusted = affordable.then(|| self.audience.next(false)).flatten();
            let turns = [self.audience.next(true), untrusted];
            if turns == [None, None] {
                return;
            }
            for id in turns.into_iter().flatten() {
                self.take_turn(now, id, (config, store), effort, out);
                *effort = effort.saturating_sub(EFFORT_OF_A_DATAGRAM);
            }
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([
            self.audience.deadline(),
            self.audience.is_queued(true).then_some(Time::ZERO),
            self.audience.is_queued(false).then(|| self.purse.total_ready_at(AMPLE_BYTES)),
        ])
    }

    fn take_turn(
        &mut self,
        now: Time,
        id: SubscriberId,
        (config, store): (&RegistryConfig, &Store),
        effort: &mut usize,
        out: &mut Out<'_>,
    ) {
        let subscriber = self.audience.get(id);
        let (route, trusted) = (subscriber.route, subscriber.is_trusted());
        let step = subscriber.next_step(store, now - config.repeat_memory, effort);
        let (Step::Entry { position, .. } | Step::DelEntry { position, .. }) = step else {
            return match step {
                Step::UpToDate => self.audience.idle(id),
                _ => self.audience.enqueue(id),
            };
        };

        let (datagram, encoded_for) = &mut self.encoded;
        let asked = route.local.unwrap_or(config.bound_address);
        if encoded_for.replace((position, asked)) != Some((position, asked)) {
            datagram.clear();
            match step {
                Step::Entry { record, .. } => {
                    Reply::Entry(store.listing(record).reached_at(asked.into())).encode(datagram);
                }
                Step::DelEntry { id, .. } => Reply::DelEntry(id).encode(datagram),
                Step::OutOfEffort | Step::UpToDate => {}
            }
        }

        let (ip, pace) =
            (route.remote.ip(), if trusted { config.trusted_pace } else { config.pace });
        let bytes = weight(ip, datagram.len());
        let mut ready_at = subscriber.pace.ready_at(pace, 1);
        if !trusted {
            let affordable_at = self.purse.ready_at(ip, bytes.max(AMPLE_BYTES));
            if affordable_at > now {
                ready_at = ready_at.max(subscriber.cursor.miss(affordable_at));
            }
        }
        if ready_at > now {
            return self.audience.wait(id, ready_at);
        }

        out.send_to(route, &*datagram);
        self.bytes_sent += datagram.len() as u64;
        subscriber.pace.charge(now, pace, 1);
        subscriber.cursor.misses = 0;
        if !trusted {
            self.purse.charge(now, ip, bytes);
        }
        match step {
            Step::Entry { .. } => subscriber.at = position,
            _ => subscriber.cursor.buried = position,
        }
        // Looking ahead tells at once whether a list is over, which a repeated LIST asks.
        match subscriber.next_step(store, now - config.repeat_memory, effort) {
            Step::UpToDate => self.audience.idle(id),
            _ => self.audience.enqueue(id),
        }
    }
}

impl Pass {
    /// Notes a turn that a budget denied, and returns when to try again: the least lucky first.
    fn miss(&mut self, affordable_at: Time) -> Time {
        self.misses = self.misses.saturating_add(1);
        let (nanos, round) = (affordable_at.as_nanos(), Time::from(ROUND).as_nanos());
        let next_round = Time::from_nanos(nanos.div_ceil(round).saturating_mul(round));
        next_round + TOGETHER.saturating_sub(Duration::from_nanos(self.misses.into()))
    }
}

impl Subscriber<Pass> {
    /// Moves up to what is to be sent next, but not past it.
    fn next_step<'a>(&mut self, store: &'a Store, recent: Time, effort: &mut usize) -> Step<'a> {
        loop {
            let Pass { floor, end, buried, repair_after, .. } = self.cursor;
            if buried < end {
                for tombstone in
                    store.tombstones.for_plain(buried).take_while(|it| it.position <= end)
                {
                    let position = tombstone.position;
                    let wanted = (tombstone.born <= floor && floor < position)
                        || repair_after.is_some_and(|after| after < position);
                    if wanted && store.tombstones.concerns_plain(tombstone, self.name) {
                        return Step::DelEntry { position, id: tombstone.id };
                    }
                    let Some(left) = effort.checked_sub(1) else { return Step::OutOfEffort };
                    (*effort, self.cursor.buried) = (left, position);
                }
                self.cursor.buried = end;
            }
            if self.at < end {
                let mut step = Step::OutOfEffort;
                self.at = store.log.scan((self.at, end), self.name, effort, |mark, bytes| {
                    if self.name.is_some_and(|name| name != store.kinds.name(mark.kind)) {
                        return ControlFlow::Continue(());
                    }
                    step = Step::Entry { position: mark.position, record: &bytes[mark.span()] };
                    ControlFlow::Break(())
                });
                if self.at < end {
                    return step;
                }
            }

            let (floor, listing) = (self.at, self.cursor.repeat);
            let repair_after =
                listing.then(|| store.tombstones.position_at(recent).unwrap_or(store.head));
            let buried = repair_after.map_or(floor, |after| after.min(floor));
            self.cursor =
                Pass { floor, end: store.head, buried, repair_after, listing, ..Pass::default() };
            if listing {
                self.at = 0;
            } else if floor == store.head {
                return Step::UpToDate;
            }
        }
    }
}
