//! Reading one registry in the plain dialect, which never says that a list is over.

use alloc::collections::BTreeMap;
use core::net::SocketAddr;

use super::table::Source;
use super::{Out, Shared};
use crate::engine::{Printable, Time};
use crate::ogc::wire::plain::{Reply, Request};

/// The lists in a row that a game may be missing from. Then it is gone, and its DELENTRY was lost.
const MISSED_LISTS: u32 = 4;

#[derive(Debug)]
pub(super) struct Fallback {
    source: Source,
    next_list: Option<Time>,
    /// When the list under way is taken to be over.
    quiet_at: Option<Time>,
    /// The lists that have ended, and for each game the last that it was in.
    lists: u32,
    seen: BTreeMap<u32, u32>,
    /// The last list that drew an answer.
    answered: Option<u32>,
}

impl Fallback {
    pub fn new(source: Source, now: Time) -> Fallback {
        let (next_list, seen) = (Some(now), BTreeMap::new());
        Fallback { source, next_list, quiet_at: None, lists: 0, seen, answered: None }
    }

    /// Whether nothing has come since the last list that has ended began.
    pub fn is_silent(&self) -> bool {
        self.answered.is_none_or(|list| list + 1 < self.lists)
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.next_list, self.quiet_at])
    }

    pub fn refresh(&mut self, now: Time) {
        self.next_list = Some(now);
    }

    /// Returns whether a list has just ended. An empty one cannot be told from no answer.
    /// While the registry is silent at the first of its addresses, all are asked.
    pub fn on_timer(
        &mut self,
        now: Time,
        registry: &[SocketAddr],
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) -> bool {
        let config = &shared.config;
        if self.next_list.is_some_and(|due| due <= now) {
            let list = Request::List(config.filter.game.as_deref());
            let asked = if self.is_silent() { registry.len() } else { 1 };
            registry.iter().take(asked).for_each(|&addr| out.send_to(addr, &list));
            self.next_list = config.follow.then(|| now + config.plain_repeat);
            self.quiet_at = Some(now + config.plain_quiet);
        }
        if self.quiet_at.take_if(|quiet_at| *quiet_at <= now).is_none() {
            return false;
        }
        self.lists += 1;
        for (id, _) in self.seen.extract_if(.., |_, last| self.lists - *last > MISSED_LISTS) {
            shared.table.remove(self.source, id, out);
        }
        shared.table.sweep(self.source, out);
        if !config.follow {
            registry.iter().for_each(|&addr| out.send_to(addr, Request::ListQuit));
        }
        self.answered.is_some()
    }

    pub fn on_reply(
        &mut self,
        now: Time,
        (from, reply): (SocketAddr, Reply<'_>),
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        let id = match reply {
            Reply::Entry(ref listing) => listing.id,
            Reply::DelEntry(id) => id,
            Reply::Error(cause) => return log::warn!("{from}: {}", Printable(cause)),
        };
        self.answered = Some(self.lists);
        let mut last_in = None;
        match reply {
            Reply::Entry(listing)
                if self.seen.len() < shared.config.max_games || self.seen.contains_key(&id) =>
            {
                last_in = self.seen.insert(id, self.lists);
                if shared.config.filter.matches(&listing) {
                    shared.table.put(self.source, listing, None, out);
                } else {
                    shared.table.remove(self.source, id, out);
                }
            }
            _ => {
                self.seen.remove(&id);
                shared.table.remove(self.source, id, out);
            }
        }
        // A change to a game that this list has already shown says nothing of its progress.
        if last_in != Some(self.lists) && self.quiet_at.is_some() {
            self.quiet_at = Some(now + shared.config.plain_quiet);
        }
    }
}
