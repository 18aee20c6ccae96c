//! Reading one registry in the extended dialect: asking for pages, and again for those lost.

use core::time::Duration;

use rand::RngExt;
use tinyvec::TinyVec;

use super::fallback::Fallback;
use super::history::History;
use super::table::Source;
use super::{BrowserEvent, Out, Shared};
use crate::engine::Time;
use crate::ogc::contact::{Challenges, Contact, backoff};
use crate::ogc::wire::extended::{Answer, Ask, Item, List, Next, Nonce, Page, Reach};
use crate::ogc::wire::plain;
use crate::ogc::{Dialect, Refusal};

const FIRST_TIMEOUT: Duration = Duration::from_millis(250);
const LEAST_TIMEOUT: Duration = Duration::from_millis(50);
const LEAST_WINDOW: u8 = 16;

#[derive(Debug)]
pub(super) struct Link {
    pub contact: Contact,
    pub nonce: Nonce,
    source: Source,
    history: Option<History>,
    fallback: Option<Fallback>,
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
    pub fn new(contact: Contact, registry: usize, max_window: u8, nonce: Nonce) -> Link {
        Link {
            contact,
            nonce,
            source: Source { registry, round: 0 },
            history: None,
            fallback: None,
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
            next_ask: Some(Time::ZERO),
        }
    }

    pub fn is_listed(&self) -> bool {
        self.listed
    }

    pub fn deadline(&self, shared: &Shared) -> Option<Time> {
        let sweep = shared.table.is_sweeping(self.source.registry).then_some(Time::ZERO);
        Time::earliest([sweep, self.next_ask, self.fallback.as_ref().and_then(Fallback::deadline)])
    }

    /// Asks for what has changed, and tells the application once it is all there.
    pub fn refresh(&mut self, now: Time) {
        (self.whole, self.listed) = (None, false);
        (self.answered, self.tries, self.next_ask) = (false, 0, Some(now));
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
            if self.history.is_some() && self.contact.silence(now) >= shared.config.patience {
                self.next_round(shared, None);
                shared.table.sweep(self.source, out);
                out.emit(BrowserEvent::Lost { registry: self.contact.addr });
            }
            self.contact.fall_back(now, shared.config.fallback_after);
            if self.contact.dialect == Some(Dialect::Plain) && self.fallback.is_none() {
                self.next_round(shared, None);
                self.fallback = Some(Fallback::new(self.contact.addr, self.source, now));
            }
            self.ask(now, shared, out);
        }
        if self.fallback.as_mut().is_some_and(|it| it.on_timer(now, shared, out)) {
            self.whole = Some(Dialect::Plain);
        }
        self.tell_if_listed(shared, out);
    }

    pub fn on_plain(&mut self, now: Time, bytes: &[u8], shared: &mut Shared, out: &mut Out<'_>) {
        if let Some((fallback, reply)) = self.fallback.as_mut().zip(plain::Reply::decode(bytes)) {
            fallback.on_reply(now, reply, shared, out);
        }
    }

    pub fn on_answer(
        &mut self,
        now: Time,
        (answer, items): (Answer, &[u8]),
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        self.contact.heard();
        match answer {
            Answer::Token { token, epoch, since, horizon } => {
                let holds = |it: &History| it.epoch == epoch && it.applied.max(it.since) >= horizon;
                let is_news = core::mem::replace(&mut self.contact.token, token) != token;
                let lost_place = !self.history.as_ref().is_some_and(holds);
                if lost_place {
                    self.next_round(shared, Some(History::new(epoch, since)));
                }
                if (is_news || lost_place) && self.challenges.answer_at_once() {
                    if !self.challenges.is_looping() {
                        self.tries = 0;
                    }
                    self.ask(now, shared, out);
                }
            }
            Answer::Page(page) => self.on_page(now, page, items, shared, out),
            Answer::Refused(Refusal::TooFast) => {}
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
            out.send_to(self.contact.addr, plain::Request::ListQuit);
        } else if self.history.is_some() && shared.config.follow {
            self.contact.ask(now, self.nonce, Ask::Leave, out);
        }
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
        let is_news = history.take(page, items, |items| {
            let mut kinds = TinyVec::<[_; 32]>::new();
            for item in Item::decode_all(items) {
                match item {
                    Item::Kind(kind) => kinds.push(Some(kind)),
                    Item::Game(record) => {
                        let kind = kinds.iter().flatten().find(|kind| kind.number == record.kind);
                        let Some(&kind) = kind else { continue };
                        shared.table.put(source, &record.listing(kind).seen_at(asked), out);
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
