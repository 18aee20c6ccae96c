//! Reading one registry in the extended dialect: asking for pages, and again for those lost.

use alloc::vec::Vec;
use core::net::{Ipv4Addr, SocketAddr};
use core::ops::RangeInclusive;
use core::time::Duration;

use rand::RngExt;
use tinyvec::TinyVec;

use super::fallback::Fallback;
use super::history::History;
use super::table::Source;
use super::{BrowserEvent, Out, Shared};
use crate::engine::Time;
use crate::ogc::contact::{Challenges, Contact, backoff};
use crate::ogc::wire::extended::{
    Answer, Ask, Item, List, Next, Nonce, Page, Reach, Request, Token,
};
use crate::ogc::wire::plain;
use crate::ogc::{Address, Dialect, Family, Refusal};

const FIRST_TIMEOUT: Duration = Duration::from_millis(250);
const LEAST_TIMEOUT: Duration = Duration::from_millis(50);
const LEAST_WINDOW: u8 = 16;
/// The wait after being refused as too fast. It does not grow, or of those who share a budget the
/// unlucky would ask ever less often, and starve.
const SLOWED_WAIT: RangeInclusive<Duration> =
    Duration::from_millis(250)..=Duration::from_millis(750);
/// The silence after which a registry that has answered is tried at its other addresses.
const LOOK_ELSEWHERE_AFTER: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct Link {
    pub contact: Contact,
    pub nonce: Nonce,
    /// The registry's addresses, with that of the contact first. With none, the link rests.
    addrs: Vec<SocketAddr>,
    source: Source,
    history: Option<History>,
    fallback: Option<Fallback>,
    /// Whether the table may hold what the registry said in the extended dialect.
    has_rows: bool,
    /// How this round's list was read, once it is whole.
    whole: Option<Dialect>,
    /// Whether the application has been told so, which waits until earlier rounds are swept.
    listed: bool,
    refusal: Option<Refusal>,
    serial: u8,
    asked: Time,
    /// Whether the last request has drawn a page yet.
    answered: bool,
    /// The pages that it has drawn.
    pages: u8,
    window: u8,
    max_window: u8,
    tries: u32,
    challenges: Challenges,
    timeout: Duration,
    next_ask: Option<Time>,
}

impl Link {
    pub fn new(registry: usize, max_window: u8) -> Link {
        Link {
            contact: Contact::new((Ipv4Addr::UNSPECIFIED, 0).into()),
            nonce: Nonce::default(),
            addrs: Vec::new(),
            source: Source { registry, round: 0 },
            history: None,
            fallback: None,
            has_rows: false,
            whole: None,
            listed: false,
            refusal: None,
            serial: 0,
            asked: Time::ZERO,
            answered: false,
            pages: 0,
            window: max_window,
            max_window,
            tries: 0,
            challenges: Challenges::default(),
            timeout: FIRST_TIMEOUT,
            next_ask: None,
        }
    }

    pub fn is_awaited(&self) -> bool {
        !self.listed && !self.addrs.is_empty()
    }

    pub fn has(&self, addr: SocketAddr) -> bool {
        self.addrs.contains(&addr)
    }

    /// Takes the registry's addresses, and stays at the present one if it is among them.
    pub fn set_addresses(
        &mut self,
        now: Time,
        mut addrs: Vec<SocketAddr>,
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        if addrs.contains(&self.contact.addr) && !self.addrs.is_empty() {
            addrs.sort_by_key(|&addr| addr != self.contact.addr);
            self.addrs = addrs;
            return;
        }
        self.leave(now, shared, out);
        self.start_at(now, addrs, shared);
        if self.addrs.is_empty() {
            shared.table.sweep(self.source, out);
        }
    }

    /// Starts to read at one of these addresses.
    pub fn start_at(&mut self, now: Time, mut addrs: Vec<SocketAddr>, shared: &mut Shared) {
        // The registry's own games are of the family that it is reached by.
        if shared.config.filter.family == Some(Family::V6) {
            addrs.sort_by_key(SocketAddr::is_ipv4);
        }
        self.addrs = addrs;
        self.next_round(shared, None);
        if let Some(&addr) = self.addrs.first() {
            self.contact = Contact::new(addr);
        }
        self.refresh(now);
    }

    pub fn deadline(&self, shared: &Shared) -> Option<Time> {
        let sweep = shared.table.is_sweeping(self.source.registry).then_some(Time::ZERO);
        Time::earliest([sweep, self.next_ask, self.fallback.as_ref().and_then(Fallback::deadline)])
    }

    /// Asks for what has changed, and tells the application once it is all there.
    pub fn refresh(&mut self, now: Time) {
        (self.whole, self.listed) = (None, false);
        (self.answered, self.tries) = (false, 0);
        self.next_ask = (!self.addrs.is_empty()).then_some(now);
        self.fallback.iter_mut().for_each(|fallback| fallback.refresh(now));
    }

    /// Forgets what it has read, as the filter has changed.
    pub fn start_afresh(&mut self, now: Time, shared: &mut Shared, out: &mut Out<'_>) {
        self.next_round(shared, None);
        shared.table.sweep_at_once(self.source, out);
        self.refresh(now);
    }

    pub fn on_timer(&mut self, now: Time, shared: &mut Shared, out: &mut Out<'_>) {
        shared.table.go_on_sweeping(self.source.registry, out);
        if self.next_ask.is_some_and(|due| due <= now) {
            let is_silent = self.contact.silence(now) >= shared.config.patience;
            if is_silent && core::mem::take(&mut self.has_rows) {
                self.next_round(shared, None);
                shared.table.sweep(self.source, out);
                out.emit(BrowserEvent::Lost { registry: self.contact.addr });
            }
            self.contact.fall_back(now, shared.config.fallback_after);
            if self.contact.dialect == Some(Dialect::Plain) && self.fallback.is_none() {
                self.next_round(shared, None);
                (self.fallback, self.has_rows) = (Some(Fallback::new(self.source, now)), false);
            }
            self.ask(now, shared, out);
        }
        if self.fallback.as_mut().is_some_and(|it| it.on_timer(now, &self.addrs, shared, out)) {
            self.whole = Some(Dialect::Plain);
        }
        self.tell_if_listed(shared, out);
    }

    pub fn on_plain(
        &mut self,
        now: Time,
        (from, bytes): (SocketAddr, &[u8]),
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        let Some(reply) = plain::Reply::decode(bytes) else { return };
        if from != self.contact.addr && self.fallback.as_ref().is_some_and(Fallback::is_silent) {
            self.move_to(from, shared);
            self.contact.dialect = Some(Dialect::Plain);
            self.fallback = Some(Fallback::new(self.source, now));
        }
        if let Some(fallback) = self.fallback.as_mut().filter(|_| from == self.contact.addr) {
            fallback.on_reply(now, (from, reply), shared, out);
        }
    }

    pub fn on_answer(
        &mut self,
        now: Time,
        (from, answer, items): (SocketAddr, Answer, &[u8]),
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        if from != self.contact.addr {
            if !self.looks_elsewhere(now) {
                return;
            }
            self.leave(now, shared, out);
            self.move_to(from, shared);
        }
        self.contact.heard();
        match answer {
            Answer::Token { token, epoch, since, horizon } => {
                let holds = |it: &History| it.epoch == epoch && it.applied.max(it.since) >= horizon;
                let is_news = core::mem::replace(&mut self.contact.token, token) != token;
                let lost_place = !self.history.as_ref().is_some_and(holds);
                if lost_place {
                    self.next_round(shared, Some(History::new(epoch, since)));
                    self.has_rows = true;
                }
                if (is_news || lost_place) && self.challenges.answer_at_once() {
                    if !self.challenges.is_looping() {
                        self.tries = 0;
                    }
                    self.ask(now, shared, out);
                }
            }
            Answer::Page(page) => self.on_page(now, page, items, shared, out),
            Answer::Refused(Refusal::TooFast) => {
                self.tries = 0;
                self.next_ask = Some(now + shared.random.random_range(SLOWED_WAIT));
                out.emit(BrowserEvent::Slowed { registry: from });
            }
            Answer::Refused(why) => {
                self.next_ask = Some(now + shared.config.refresh);
                if self.refusal.replace(why) != Some(why) {
                    out.emit(BrowserEvent::Refused { registry: self.contact.addr, why });
                }
            }
            _ => {}
        }
    }

    pub fn leave(&mut self, now: Time, shared: &Shared, out: &mut Out<'_>) {
        if self.fallback.is_some() {
            self.addrs.iter().for_each(|&addr| out.send_to(addr, plain::Request::ListQuit));
        } else if self.history.is_some() && shared.config.follow {
            self.contact.ask(now, self.nonce, Ask::Leave, out);
        }
    }

    /// Whether the registry is silent here, so that any other of its addresses is better.
    fn looks_elsewhere(&self, now: Time) -> bool {
        self.history.is_none() || self.contact.silence(now) >= LOOK_ELSEWHERE_AFTER
    }

    fn move_to(&mut self, addr: SocketAddr, shared: &mut Shared) {
        self.addrs.sort_by_key(|&other| other != addr);
        (self.contact, self.challenges) = (Contact::new(addr), Challenges::default());
        self.next_round(shared, None);
    }

    /// What is already in the table stays until this round's list is whole.
    fn next_round(&mut self, shared: &mut Shared, history: Option<History>) {
        self.source.round += 1;
        (self.nonce, self.history) = (shared.random.random(), history);
        (self.fallback, self.whole, self.listed) = (None, None, false);
    }

    fn on_page(
        &mut self,
        now: Time,
        page: Page,
        items: &[u8],
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        let Some(history) = &mut self.history else { return };
        let (source, asked) = (self.source, self.contact.addr.ip());
        let epoch = history.epoch;
        let is_news = history.take(page, items, |items| {
            let mut kinds = TinyVec::<[_; 32]>::new();
            for item in Item::decode_all(items) {
                match item {
                    Item::Kind(kind) => kinds.push(Some(kind)),
                    Item::Game(record) => {
                        let kind = kinds.iter().flatten().find(|kind| kind.number == record.kind);
                        let Some(&kind) = kind else { continue };
                        let listing = record.listing(kind).reached_at(asked.into());
                        let run = (record.host == Address::Registry).then_some(epoch);
                        // A registry of 0.1.0 takes its own games to be of both families.
                        if run.is_none() || shared.config.filter.matches(&listing) {
                            shared.table.put(source, listing, run, out);
                        }
                    }
                    Item::Gone(id) => shared.table.remove(source, id, out),
                    Item::Padding => {}
                }
            }
        });
        let (is_whole, is_current) = (history.is_whole(), page.serial == self.serial);
        if is_current && !self.answered && self.tries == 1 {
            self.timeout = (self.timeout / 4 + (now - self.asked) * 2).max(LEAST_TIMEOUT);
        }
        self.answered |= is_current;
        self.pages = self.pages.saturating_add(u8::from(is_news));
        (self.challenges, self.refusal) = (Challenges::default(), None);
        if is_news || (is_current && is_whole) {
            self.tries = 0;
        }

        if is_whole && self.answered {
            if self.whole.replace(Dialect::Extended).is_none() {
                shared.table.sweep(source, out);
            }
            self.tell_if_listed(shared, out);
            if !shared.config.follow {
                self.next_ask = None;
            } else if self.pages > self.window / 2 {
                self.ask(now, shared, out);
            } else {
                self.next_ask = Some(self.asked + shared.config.refresh);
            }
        } else if is_current && page.next == Next::Ask {
            self.ask(now, shared, out);
        } else if is_news {
            // Pushes that keep coming must not put off the repair of a gap before them.
            let soon = now + self.timeout;
            let put_off = page.next == Next::More;
            self.next_ask = self.next_ask.filter(|&due| due < soon && !put_off).or(Some(soon));
        }
    }

    /// Asks for each gap, and for what follows the furthest page.
    fn ask(&mut self, now: Time, shared: &Shared, out: &mut Out<'_>) {
        if self.tries > 0 && self.looks_elsewhere(now) {
            // Any request without a token draws one.
            let hello = Request { nonce: self.nonce, token: Token::default(), ask: Ask::Leave };
            self.addrs.iter().skip(1).for_each(|&addr| out.send_to(addr, &hello));
        }
        let (config, unknown) = (&shared.config, History::default());
        let history = self.history.as_ref().unwrap_or(&unknown);
        let lossy = history.gaps().next().is_some() || (self.pages > 0 && self.tries > 0);
        let window = if lossy { self.window / 2 } else { self.window.saturating_add(LEAST_WINDOW) };
        self.window = window.max(LEAST_WINDOW).min(self.max_window);
        self.serial = self.serial.wrapping_add(1);

        let gaps = history.gaps().take(usize::from(self.window / 2));
        let share = self.window / 2 / gaps.clone().count().max(1) as u8;
        let mut rest = self.window;
        let mut send = |after, reach, window| {
            let (epoch, since, filter) = (history.epoch, history.since, config.filter.borrowed());
            let list = List { epoch, since, after, reach, window, serial: self.serial, filter };
            self.contact.ask(now, self.nonce, Ask::List(list), out);
        };
        for (after, until) in gaps {
            send(after, Reach::Until(until), share);
            rest -= share;
        }
        send(history.furthest, if config.follow { Reach::Follow } else { Reach::Head }, rest);

        (self.asked, self.answered, self.pages) = (now, false, 0);
        self.next_ask = Some(now + backoff(self.timeout, self.tries, config.refresh));
        self.tries = self.tries.saturating_add(1);
    }

    fn tell_if_listed(&mut self, shared: &Shared, out: &mut Out<'_>) {
        if let Some(dialect) = self.whole
            && !shared.table.is_sweeping(self.source.registry)
            && !core::mem::replace(&mut self.listed, true)
        {
            out.emit(BrowserEvent::Listed { registry: self.contact.addr, dialect });
        }
    }
}
