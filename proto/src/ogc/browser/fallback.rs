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
    registry: SocketAddr,
    source: Source,
    next_list: Option<Time>,
    /// When the list under way is taken to be over.
    quiet_at: Option<Time>,
    /// The lists that have ended, and for each game the last that it was in.
    lists: u32,
    seen: BTreeMap<u32, u32>,
    heard: bool,
}

impl Fallback {
    pub fn new(registry: SocketAddr, source: Source, now: Time) -> Fallback {
        let (next_list, seen) = (Some(now), BTreeMap::new());
        Fallback { registry, source, next_list, quiet_at: None, lists: 0, seen, heard: false }
    }

    pub fn deadline(&self) -> Option<Time> {
        Time::earliest([self.next_list, self.quiet_at])
    }

    pub fn refresh(&mut self, now: Time) {
        self.next_list = Some(now);
    }

    /// Returns whether a list has just ended. An empty one cannot be told from no answer.
    pub fn on_timer(&mut self, now: Time, shared: &mut Shared, out: &mut Out<'_>) -> bool {
        let config = &shared.config;
        if self.next_list.is_some_and(|due| due <= now) {
            out.send_to(self.registry, Request::List(config.filter.game.as_deref()));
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
            out.send_to(self.registry, Request::ListQuit);
        }
        self.heard
    }

    pub fn on_reply(
        &mut self,
        now: Time,
        reply: Reply<'_>,
        shared: &mut Shared,
        out: &mut Out<'_>,
    ) {
        let id = match reply {
            Reply::Entry(ref listing) => listing.id,
            Reply::DelEntry(id) => id,
            Reply::Error(cause) => return log::warn!("{}: {}", self.registry, Printable(cause)),
        };
        self.heard = true;
        let mut last_in = None;
        match reply {
            Reply::Entry(listing)
                if self.seen.len() < shared.config.max_games || self.seen.contains_key(&id) =>
            {
                last_in = self.seen.insert(id, self.lists);
                if shared.config.filter.matches(&listing) {
                    shared.table.put(self.source, &listing, out);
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
