//! Packing a stretch of history into pages.

use alloc::vec::Vec;
use core::ops::ControlFlow::{self, Break, Continue};

use super::editions::Edition;
use super::log::Mark;
use super::names::Name;
use super::store::{Store, decode};
use super::{EFFORT_OF_A_DATAGRAM, Out};
use crate::engine::{Encode, Route};
use crate::ogc::Filter;
use crate::ogc::filter::Traits;
use crate::ogc::wire::extended::{Item, MAX_DATAGRAM, Next, Nonce, Page};

/// The records that one request may look at. A browser asks again for the rest.
const EFFORT_OF_A_REQUEST: usize = 96 * EFFORT_OF_A_DATAGRAM;
const EFFORT_OF_DECODING: usize = 8;
const LONGEST_GONE: usize = 6;
/// Most records are no longer, and copying a fixed size takes no branch that depends on theirs.
const STRIDE: usize = 64;

/// Who wants which pages.
#[derive(Debug)]
pub(super) struct Order<'a> {
    pub route: Route,
    pub nonce: Nonce,
    pub serial: u8,
    pub filter: Filter<&'a [u8]>,
    pub name: Option<Name>,
    /// The browser holds no game that left its filter at or before this position.
    pub since: u64,
    /// Where the first page says that it starts.
    pub from: u64,
    /// Where to look from, if nothing between `from` and this concerns the browser.
    pub at: u64,
    /// The end of a gap, or `None` for the head.
    pub until: Option<u64>,
    pub window: u8,
}

impl Order<'_> {
    pub fn unwanted(&self) -> Traits {
        self.filter.unwanted(Some(self.route.remote.ip()))
    }
}

/// What an [`Order`] came to.
#[derive(Debug, Default)]
pub(super) struct Sent {
    pub to: u64,
    pub pages: u8,
    pub bytes: usize,
    pub effort: usize,
}

impl Sent {
    /// What it counts for against a turn's share. Pages that leave together are cheap.
    pub fn work(&self) -> usize {
        self.effort + (3 + usize::from(self.pages)) * EFFORT_OF_A_DATAGRAM / 4
    }

    fn add(&mut self, order: &Order<'_>, to: u64, next: Next, page: &mut [u8], out: &mut Out<'_>) {
        Page { from: self.to, to, serial: order.serial, next }.head(order.nonce, page);
        out.send_to(order.route, &*page);
        (self.to, self.pages, self.bytes) = (to, self.pages + 1, self.bytes + page.len());
    }
}

#[derive(Debug)]
pub(super) struct Pager {
    /// For each kind, the number of the last page that defined it.
    defined_in: Vec<u64>,
    page_number: u64,
    page: [u8; MAX_DATAGRAM + STRIDE],
    gone: Vec<u8>,
}

impl Pager {
    pub fn new() -> Pager {
        let (defined_in, page, gone) = (Vec::new(), [0; MAX_DATAGRAM + STRIDE], Vec::new());
        Pager { defined_in, page_number: 1, page, gone }
    }

    /// Sends at least one page: first those that `edition` has, then new ones, which it keeps. All
    /// but the last are of one size, and so leave in one system call.
    pub fn send(
        &mut self,
        store: &Store,
        order: &Order<'_>,
        mut edition: Option<&mut Edition>,
        out: &mut Out<'_>,
    ) -> Sent {
        let mut sent = Sent { to: order.from, ..Sent::default() };
        for (to, page) in edition.iter_mut().flat_map(|edition| edition.after(order.from)) {
            let next = if sent.pages + 1 < order.window { Next::More } else { Next::Ask };
            sent.add(order, *to, next, page, out);
            if next == Next::Ask {
                return sent;
            }
        }

        self.defined_in.resize(store.kinds.bound(), 0);
        let (at, mut effort) = (sent.to.max(order.at), EFFORT_OF_A_REQUEST);
        let until = order.until.map_or(store.head, |until| until.clamp(at, store.head));
        let (unwanted, wants_tags) = (order.unwanted(), !order.filter.tags.is_empty());
        let len = Page::HEADING;
        let mut packer =
            Packer { pager: self, store, order, edition, out, unwanted, wants_tags, len, sent };
        let to = packer.fill(at, until, &mut effort);
        let next = match order.until {
            None if to == until => Next::End,
            None => Next::Ask,
            Some(_) => Next::More,
        };
        packer.send_page(to, next);
        Sent { effort: packer.sent.effort + (EFFORT_OF_A_REQUEST - effort), ..packer.sent }
    }
}

struct Packer<'a, 'o> {
    pager: &'a mut Pager,
    store: &'a Store,
    order: &'a Order<'a>,
    edition: Option<&'a mut Edition>,
    out: &'a mut Out<'o>,
    unwanted: Traits,
    wants_tags: bool,
    /// How much of the page is filled.
    len: usize,
    /// Its effort is that of comparing text, which a client could otherwise make very great.
    sent: Sent,
}

impl Packer<'_, '_> {
    /// Packs games and removals in order, and returns the position reached.
    fn fill(&mut self, mut at: u64, until: u64, effort: &mut usize) -> u64 {
        let (store, name) = (self.store, self.order.name);
        let tombstones = store.tombstones.for_proven(at.max(self.order.since));
        let mut tombstones = tombstones.take_while(|it| it.position <= until);
        loop {
            let (mut stop, mut gone) = (until, None);
            for tombstone in tombstones.by_ref() {
                if tombstone.concerns_proven(name) {
                    (stop, gone) = (tombstone.position - 1, Some(tombstone.id));
                    break;
                }
                // Half is kept for the games before it, or the request might get nowhere.
                if *effort <= EFFORT_OF_A_REQUEST / 2 {
                    stop = tombstone.position;
                    break;
                }
                *effort -= 1;
            }
            if at < stop {
                at = store.log.scan((at, stop), name, effort, |mark, block| self.game(mark, block));
            }
            match gone {
                Some(id) if at == stop && self.gone(id, stop + 1).is_continue() => at += 1,
                _ => return at,
            }
        }
    }

    #[inline]
    fn game(&mut self, mark: &Mark, block: &[u8]) -> ControlFlow<()> {
        let (span, pager) = (mark.span(), &mut *self.pager);
        let is_like_the_last = pager.defined_in[mark.kind as usize] == pager.page_number
            && !mark.traits.overlaps(self.unwanted)
            && !self.wants_tags;
        match block[span.start..].first_chunk::<STRIDE>() {
            Some(stride)
                if is_like_the_last
                    && span.len() <= STRIDE
                    && self.len + span.len() <= MAX_DATAGRAM =>
            {
                pager.page[self.len..][..STRIDE].copy_from_slice(stride);
                self.len += span.len();
                Continue(())
            }
            _ => self.judge(mark, &block[span]),
        }
    }

    /// Packs a game after its kind if it is wanted, or else its removal if the browser may have it.
    #[inline(never)]
    fn judge(&mut self, mark: &Mark, record: &[u8]) -> ControlFlow<()> {
        let (kinds, Order { filter, name, since, .. }) = (&self.store.kinds, self.order);
        let is_named = name.is_none_or(|name| name == kinds.name(mark.kind));
        if !is_named && !mark.is_renamed() {
            return Continue(());
        }
        if self.sent.effort >= EFFORT_OF_A_REQUEST {
            return Break(());
        }
        let mut wanted = is_named && !mark.traits.overlaps(self.unwanted);
        if wanted && filter.version.is_some() {
            self.sent.effort += EFFORT_OF_DECODING;
            wanted = filter.wants_version(kinds.get(mark.kind).version);
        }
        if wanted && self.wants_tags {
            self.sent.effort += 3 * EFFORT_OF_DECODING + filter.tags.len() * record.len() / 64;
            wanted = filter.wants_tags(decode(record).tags);
        }
        if !wanted {
            let may_have_it = mark.position > *since;
            return if may_have_it {
                self.gone(decode(record).id, mark.position)
            } else {
                Continue(())
            };
        }

        let (kind, index) = (kinds.item(mark.kind), mark.kind as usize);
        let is_defined = |pager: &Pager| pager.defined_in[index] == pager.page_number;
        let needed = record.len() + if is_defined(self.pager) { 0 } else { kind.len() };
        self.make_room(needed, mark.position)?;
        if !is_defined(self.pager) {
            self.pager.defined_in[index] = self.pager.page_number;
            self.put(kind);
        }
        self.put(record);
        Continue(())
    }

    fn gone(&mut self, id: u32, position: u64) -> ControlFlow<()> {
        self.make_room(LONGEST_GONE, position)?;
        let mut item = core::mem::take(&mut self.pager.gone);
        item.clear();
        Item::Gone(id).encode(&mut item);
        self.put(&item);
        self.pager.gone = item;
        Continue(())
    }

    /// Turns the page if what stands at `position` does not fit, unless it is the window's last.
    fn make_room(&mut self, bytes: usize, position: u64) -> ControlFlow<()> {
        if self.len + bytes > MAX_DATAGRAM {
            if self.sent.pages + 1 >= self.order.window {
                return Break(());
            }
            self.pager.page[self.len..MAX_DATAGRAM].fill(0);
            self.len = MAX_DATAGRAM;
            self.send_page(position - 1, Next::More);
        }
        Continue(())
    }

    fn put(&mut self, item: &[u8]) {
        self.pager.page[self.len..][..item.len()].copy_from_slice(item);
        self.len += item.len();
    }

    fn send_page(&mut self, to: u64, next: Next) {
        let page = &mut self.pager.page;
        if next != Next::End {
            page[self.len..].fill(0);
            if let Some((edition, padded)) = self.edition.as_mut().zip(page.first_chunk()) {
                edition.keep(self.sent.to, to, padded);
            }
        }
        self.sent.add(self.order, to, next, &mut page[..self.len], self.out);
        self.pager.page_number += 1;
        self.len = Page::HEADING;
    }
}
