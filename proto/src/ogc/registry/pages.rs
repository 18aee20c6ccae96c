//! Packing a stretch of history into pages.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::ops::{ControlFlow, Range};

use super::log::{Mark, Name};
use super::store::{Store, decode};
use super::{EFFORT_OF_A_DATAGRAM, Out};
use crate::engine::{Encode, EncodeWith, Route};
use crate::ogc::Filter;
use crate::ogc::filter::Traits;
use crate::ogc::wire::extended::{Answer, Item, MAX_DATAGRAM, Next, Nonce, Page, Reply};

/// The records that one request may look at. A browser asks again for the rest.
pub(super) const EFFORT_OF_A_REQUEST: usize = 32 * EFFORT_OF_A_DATAGRAM;
const EFFORT_OF_DECODING: usize = 4;
const LONGEST_GONE: usize = 6;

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

/// What an [`Order`] came to.
#[derive(Debug, Default)]
pub(super) struct Sent {
    pub to: u64,
    pub pages: u8,
    pub bytes: usize,
    pub effort: usize,
}

#[derive(Debug, Default)]
pub(super) struct Pager {
    pub bytes_sent: u64,
    /// For each kind, the last page that defined it.
    defined_in: Vec<u64>,
    pages: u64,
}

impl Pager {
    /// Sends at least one page. All but the last are of one size, and so leave in one system call.
    pub fn send(&mut self, store: &Store, order: &Order<'_>, out: &mut Out<'_>) -> Sent {
        self.defined_in.resize(store.kinds.bound(), 0);
        let until = order.until.map_or(store.head, |until| until.clamp(order.at, store.head));
        let sent = Sent { to: order.from, ..Sent::default() };
        // Pages are packed straight into the engine's buffer.
        let state = RefCell::new((self, sent, false));
        while !state.borrow().2 {
            let pack = |buf: &mut Vec<u8>| {
                let (pager, sent, done) = &mut *state.borrow_mut();
                *done = pager.pack(store, order, until, sent, buf);
            };
            out.send_to(order.route, EncodeWith(pack));
        }
        state.into_inner().1
    }

    /// Returns whether this page is the last.
    fn pack(
        &mut self,
        store: &Store,
        order: &Order<'_>,
        until: u64,
        sent: &mut Sent,
        buf: &mut Vec<u8>,
    ) -> bool {
        let (start, from) = (buf.len(), sent.to);
        let heading = |page| Reply { nonce: order.nonce, answer: Answer::Page(page) };
        buf.reserve(MAX_DATAGRAM);
        heading(Page::default()).encode(buf);
        self.pages += 1;
        let mut packer = Packer {
            store,
            order,
            unwanted: order.filter.unwanted(),
            defined_in: &mut self.defined_in,
            page: self.pages,
            room: MAX_DATAGRAM - (buf.len() - start),
            run: (&[], 0..0),
            tag_effort: 0,
            buf,
        };
        let mut effort = EFFORT_OF_A_REQUEST - sent.effort;
        let to = packer.fill(from.max(order.at), until, &mut effort);
        packer.flush();
        effort = effort.saturating_sub(packer.tag_effort);

        (sent.to, sent.pages, sent.effort) = (to, sent.pages + 1, EFFORT_OF_A_REQUEST - effort);
        let last = to == until || sent.pages >= order.window || effort == 0;
        let next = match order.until {
            None if to == until => Next::End,
            None if last => Next::Ask,
            _ => Next::More,
        };
        heading(Page { from, to, serial: order.serial, next }).patch(&mut buf[start..]);
        if !last {
            buf.resize(start + MAX_DATAGRAM, 0);
        }
        sent.bytes += buf.len() - start;
        self.bytes_sent += (buf.len() - start) as u64;
        last
    }
}

struct Packer<'a> {
    store: &'a Store,
    order: &'a Order<'a>,
    unwanted: Traits,
    defined_in: &'a mut [u64],
    page: u64,
    room: usize,
    /// Neighbouring records of one block that are yet to be copied.
    run: (&'a [u8], Range<usize>),
    /// The effort of comparing tags, which a client could otherwise make as great as it liked.
    tag_effort: usize,
    buf: &'a mut Vec<u8>,
}

impl<'a> Packer<'a> {
    /// Packs games and removals in order, and returns the position reached.
    fn fill(&mut self, mut at: u64, until: u64, effort: &mut usize) -> u64 {
        let (store, name) = (self.store, self.order.name);
        let mut tombstones = store.tombstones(at.max(self.order.since));
        loop {
            let mut stop = until;
            let mut gone = None;
            for tombstone in tombstones.by_ref().take_while(|it| it.position <= until) {
                if store.concerns(tombstone, name) {
                    (stop, gone) = (tombstone.position - 1, Some(tombstone.id));
                    break;
                }
                // Half is kept for the games before it, or the page might get nowhere.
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
                Some(id) if at == stop && self.gone(id).is_continue() => at += 1,
                None if at == stop && stop < until => *effort = 0,
                _ => return at,
            }
            if *effort == 0 {
                return at;
            }
        }
    }

    #[inline]
    fn game(&mut self, mark: &Mark, block: &'a [u8]) -> ControlFlow<()> {
        let span = mark.span();
        let known_good = self.defined_in[mark.kind as usize] == self.page
            && !mark.traits.overlaps(self.unwanted)
            && self.order.filter.tags.is_empty();
        if !known_good && !self.judge(mark, &block[span.clone()])? {
            return ControlFlow::Continue(());
        }
        self.reserve(span.len())?;
        if self.run.1.end == span.start && core::ptr::eq(self.run.0.as_ptr(), block.as_ptr()) {
            self.run.1.end = span.end;
        } else {
            self.flush();
            self.run = (block, span);
        }
        ControlFlow::Continue(())
    }

    /// Says whether a game is wanted. If so its kind is defined; if not, it may need removing.
    #[inline(never)]
    fn judge(&mut self, mark: &Mark, record: &[u8]) -> ControlFlow<(), bool> {
        let (kinds, Order { filter, name, since, .. }) = (&self.store.kinds, self.order);
        if name.is_some_and(|name| name != kinds.name(mark.kind)) {
            return ControlFlow::Continue(false);
        }
        if !filter.tags.is_empty() {
            if self.tag_effort >= EFFORT_OF_A_REQUEST {
                return ControlFlow::Break(());
            }
            self.tag_effort += EFFORT_OF_DECODING + filter.tags.len() * record.len() / 64;
        }
        let defined = self.defined_in[mark.kind as usize] == self.page;
        let wanted = !mark.traits.overlaps(self.unwanted)
            && (defined
                || filter.version.is_none()
                || filter.wants_version(kinds.get(mark.kind).version))
            && (filter.tags.is_empty() || filter.wants_tags(decode(record).tags));
        if wanted && !defined {
            let item = kinds.item(mark.kind);
            self.reserve(item.len() + record.len())?;
            self.room += record.len();
            // A definition may overtake the run, as it need only come before its users.
            self.buf.extend_from_slice(item);
            self.defined_in[mark.kind as usize] = self.page;
        } else if !wanted && mark.position > *since {
            self.gone(decode(record).id)?;
        }
        ControlFlow::Continue(wanted)
    }

    fn gone(&mut self, id: u32) -> ControlFlow<()> {
        self.reserve(LONGEST_GONE)?;
        self.flush();
        let start = self.buf.len();
        Item::Gone(id).encode(self.buf);
        self.room += LONGEST_GONE - (self.buf.len() - start);
        ControlFlow::Continue(())
    }

    #[inline]
    fn reserve(&mut self, bytes: usize) -> ControlFlow<()> {
        let Some(room) = self.room.checked_sub(bytes) else { return ControlFlow::Break(()) };
        self.room = room;
        ControlFlow::Continue(())
    }

    #[inline]
    fn flush(&mut self) {
        let (block, span) = core::mem::take(&mut self.run);
        self.buf.extend_from_slice(&block[span]);
    }
}
