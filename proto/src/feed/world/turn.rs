//! The end of a turn: each job gets its share, and what the world has to say goes to the outbox.

use alloc::vec::Vec;

use super::effort::{Effort, STEP};
use super::tick::Stage;
use super::{HIGH_WATER, World};
use crate::engine::{ConnId, Outbox, Time};
use crate::feed::{ClientId, Stats};

const BUSY_BYTES: u64 = 16 << 10;

impl World {
    pub(in crate::feed) fn set_now(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    pub(in crate::feed) fn effort(&mut self) -> &mut Effort {
        &mut self.post.effort
    }

    /// Whether there is something to [`work`](Self::work) on or to [`deliver`](Self::deliver).
    pub(in crate::feed) fn has_news(&self) -> bool {
        let queues = [&self.fresh, &self.changed, &self.searching];
        queues.iter().any(|queue| !queue.is_empty())
            || !self.restless.is_empty()
            || !(self.post.is_empty() && self.kicked.is_empty() && self.abandoned.is_empty())
            || self.is_ticking()
            || self.saving.is_some()
    }

    /// A client has taken all that it was sent.
    pub(in crate::feed) fn drained(&mut self, client: ClientId) {
        if let Some(link) = self.link(client).map(|link| &mut self.links[link]) {
            link.backlog = 0;
            link.stir(&mut self.restless);
        }
    }

    /// Does a turn's share of each job.
    pub(in crate::feed) fn work<E>(&mut self, out: &Outbox<'_, E>) {
        self.post.effort.next_job();
        self.clear_abandoned();
        self.post.effort.next_job();
        let holds_tick = self.advance_searches();
        self.post.effort.next_job();
        while self.post.effort.has_time() && !self.fresh.is_empty() {
            self.reveal_next();
        }
        self.post.effort.next_job();
        while self.post.effort.has_time()
            && let Some(index) = self.changed.pop()
        {
            self.send_changes(index);
        }
        self.post.effort.next_job();
        if !holds_tick {
            self.advance_tick(out);
        }
        // What is being revealed for a tick goes out with it, in the same write.
        if holds_tick || !matches!(self.stage, Stage::Revealing(..)) {
            self.post.effort.next_job();
            self.catch_all_up(out);
        }
    }

    /// Hands the post to the engine. Those who have fallen too far behind go in `too_slow`.
    pub(in crate::feed) fn deliver<E>(
        &mut self,
        out: &mut Outbox<'_, E>,
        too_slow: &mut Vec<ConnId>,
    ) {
        self.post.deliver(out);
        for link in self.post.recipients.drain(..) {
            let Some(link) = self.links.get_mut(link) else { continue };
            let bytes = link.pay(self.now) as u64;
            if link.sent < BUSY_BYTES && link.sent + bytes >= BUSY_BYTES {
                self.busy.push(link.conn);
            }
            link.sent += bytes;
            self.stats.bytes_sent += bytes;
            link.backlog = out.backlog(link.conn);
            if link.backlog.saturating_sub(link.droppable) > self.config.max_backlog {
                too_slow.push(link.conn);
            }
        }
    }

    pub(in crate::feed) fn stats(&self) -> Stats {
        Stats {
            clients: self.links.len(),
            away: self.clients.len() - self.links.len(),
            entities: self.entities.len(),
            views: self.by_view.len(),
            ..self.stats
        }
    }

    fn catch_all_up<E>(&mut self, out: &Outbox<'_, E>) {
        self.scratch.introductions.forget();
        let mut left = self.restless.len();
        while left > 0
            && self.post.effort.has_time()
            && let Some(index) = self.restless.pop_front()
        {
            left -= 1;
            self.post.effort.spend(STEP);
            let Some(link) = self.links.get_mut(index) else { continue };
            // Its turn in this tick will do the same.
            if !core::mem::take(&mut link.restless) || link.awaits_tick(&self.scenes) {
                continue;
            }
            // Half of the room, so that a joiner gets both the rest of the world and its movement.
            let allowance = self.allowance(index, out).min(HIGH_WATER / 2);
            if !self.links[index].stale.is_empty() {
                self.send_own_moves(index, allowance);
            }
            self.send_owed(index, out);
            self.count_write(index);
        }
    }
}
