//! Sending pages to proven browsers: those that they ask for, and changes while they follow.

use core::time::Duration;

use super::audience::{Audience, SubscriberId};
use super::editions::Editions;
use super::limits::{Purse, Standing, weight};
use super::pages::{Order, Pager, Sent};
use super::store::Store;
use super::{EFFORT_OF_A_DATAGRAM, Out};
use crate::engine::{KeyedHasher, Route, Time};
use crate::ogc::wire::extended::{List, MAX_DATAGRAM, Nonce, Reach};
use crate::ogc::{Filter, Refusal, RegistryConfig};

#[derive(Debug)]
pub(super) struct Followers {
    pub audience: Audience<Following>,
    pub press: Press,
}

/// A browser's last [`List`], and how far it has been served.
#[derive(Debug, Default)]
pub(super) struct Following {
    nonce: Nonce,
    serial: u8,
    filter: Filter,
    since: u64,
    /// Where its last page ended.
    sent: u64,
    /// The pages left of its window.
    credit: u8,
}

/// Sends pages, and has the untrusted pay for them.
#[derive(Debug)]
pub(super) struct Press {
    pub editions: Editions,
    pub bytes_sent: u64,
    /// The furthest position that any page has reached.
    pub reached: u64,
    pager: Pager,
    purse: Purse,
}

impl Followers {
    pub fn new(config: &RegistryConfig, hasher: &KeyedHasher) -> Self {
        let purse = Purse::new(config.proven.bytes, hasher);
        let (editions, pager) = (Editions::default(), Pager::new());
        let press = Press { editions, bytes_sent: 0, reached: 0, pager, purse };
        Followers { audience: Audience::new(&config.proven, hasher), press }
    }

    /// Answers a request whose positions are within what the store knows, and returns the work.
    pub fn list(
        &mut self,
        now: Time,
        (route, standing): (Route, Standing),
        (nonce, list): (Nonce, List<'_>),
        (config, store): (&RegistryConfig, &Store),
        out: &mut Out<'_>,
    ) -> Result<usize, Refusal> {
        let List { since, after, reach, serial, filter, .. } = list;
        config.fields.check_filter(&filter)?;
        let name = filter.game.map(|game| store.kinds.hash_name(game));
        let window = list.window.min(config.max_window).max(1);
        let until = if let Reach::Until(until) = reach { Some(until) } else { None };
        let (from, at) = (after, after);
        let mut order =
            Order { route, nonce, serial, filter, name, since, from, at, until, window };
        let sent = self.press.run(now, standing == Standing::Trusted, store, &mut order, out);
        let sent = sent.ok_or(Refusal::TooFast)?;
        if reach != Reach::Follow {
            return Ok(sent.work());
        }

        let audience = &mut self.audience;
        let known = audience.find(route.remote).filter(|&id| audience.get(id).name == name);
        // A browser for which there is no room still converges, by its own refreshes.
        let join = || audience.join(now, (route, standing), name, Following::default()).ok();
        let Some(id) = known.or_else(join) else { return Ok(sent.work()) };
        audience.renew(now, id);
        audience.rouse(id);
        let follower = audience.get(id);
        let filter = match core::mem::take(&mut follower.cursor.filter) {
            same if same.borrowed() == order.filter => same,
            _ => order.filter.owned(),
        };
        // One that has not reached the end asks again, and must not be pushed to meanwhile.
        let credit = if sent.to == store.head { window - sent.pages } else { 0 };
        (follower.route, follower.at) = (route, sent.to);
        follower.cursor = Following { nonce, serial, filter, since, sent: sent.to, credit };
        Ok(sent.work())
    }

    /// Pushes to the queued followers, while `effort` lasts.
    pub fn serve(
        &mut self,
        now: Time,
        (config, store): (&RegistryConfig, &Store),
        effort: &mut usize,
        out: &mut Out<'_>,
    ) {
        while *effort > 0
            && let Some(id) = self.audience.next(false).or_else(|| self.audience.next(true))
        {
            let sent = self.push(now, id, (config, store), out);
            *effort = effort.saturating_sub(sent.map_or(EFFORT_OF_A_DATAGRAM / 8, |it| it.work()));
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        let queued = self.audience.is_queued(false) || self.audience.is_queued(true);
        if queued { Some(Time::ZERO) } else { self.audience.deadline() }
    }

    fn push(
        &mut self,
        now: Time,
        id: SubscriberId,
        (config, store): (&RegistryConfig, &Store),
        out: &mut Out<'_>,
    ) -> Option<Sent> {
        let follower = self.audience.get(id);
        let Following { nonce, serial, since, sent: from, credit: window, .. } = follower.cursor;
        let (route, name, is_up_to_date) =
            (follower.route, follower.name, follower.at == store.head);
        // A game that once had its name does not wake it, yet may stand in for a page that it lost.
        let at = if store.last_renamed > from { from } else { follower.at };
        if window == 0 || is_up_to_date || at.max(since) < store.tombstones.horizon {
            // Unless it is up to date, only its next request can say where it stands.
            follower.cursor.credit *= u8::from(is_up_to_date);
            self.audience.idle(id);
            return None;
        }
        let ready_at = follower.pace.ready_at(config.push_pace, 1);
        if ready_at > now {
            self.audience.wait(id, ready_at);
            return None;
        }
        let (filter, until) = (follower.cursor.filter.borrowed(), None);
        let mut order =
            Order { route, nonce, serial, filter, name, since, from, at, until, window };
        let Some(sent) = self.press.run(now, follower.is_trusted(), store, &mut order, out) else {
            let ip = route.remote.ip();
            let ready_at = self.press.purse.ready_at(ip, weight(ip, MAX_DATAGRAM));
            self.audience.wait(id, ready_at.max(now + Duration::from_millis(1)));
            return None;
        };
        follower.pace.charge(now, config.push_pace, 1);
        (follower.at, follower.cursor.sent) = (sent.to, sent.to);
        follower.cursor.credit = if sent.to == store.head { window - sent.pages } else { 0 };
        self.audience.idle(id);
        Some(sent)
    }
}

impl Press {
    /// Sends as much of an order as its budget allows, if that is a page or more.
    fn run(
        &mut self,
        now: Time,
        trusted: bool,
        store: &Store,
        order: &mut Order<'_>,
        out: &mut Out<'_>,
    ) -> Option<Sent> {
        self.editions.renew(now, store);
        if trusted {
            return Some(self.send(store, order, out));
        }
        let ip = order.route.remote.ip();
        let page = weight(ip, MAX_DATAGRAM);
        let affordable = match self.purse.available(now, ip) / page {
            // A burst that is smaller than a page pays for one once it is full.
            0 => u32::from(self.purse.ready_at(ip, page) <= now),
            pages => pages,
        };
        order.window = order.window.min(u8::try_from(affordable).unwrap_or(u8::MAX));
        let sent = (order.window > 0).then(|| self.send(store, order, out))?;
        // A search that finds little costs as if each record looked at were a byte sent.
        let bytes = sent.bytes.max(sent.effort) as u32 + u32::from(sent.pages) * weight(ip, 0);
        self.purse.charge(now, ip, bytes);
        Some(sent)
    }

    fn send(&mut self, store: &Store, order: &Order<'_>, out: &mut Out<'_>) -> Sent {
        let sent = self.pager.send(store, order, self.editions.of(order), out);
        self.bytes_sent += sent.bytes as u64;
        self.reached = self.reached.max(sent.to);
        sent
    }
}
