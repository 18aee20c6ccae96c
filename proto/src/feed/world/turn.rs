//! The end of a turn: what the world has to say goes to the outbox, a bounded amount at a time.

use alloc::vec::Vec;
use core::mem;

use super::{HIGH_WATER, World};
use crate::engine::{ConnId, Outbox, Time};
use crate::feed::{ClientId, Stats};

/// A turn stops at whichever comes first, so that a large tick stalls nobody for long.
pub const CLIENTS_PER_TURN: usize = 192;
const MOVES_PER_TURN: usize = 200_000;
const BYTES_PER_TURN: usize = 1 << 20;

impl World {
    pub(in crate::feed) fn set_now(&mut self, now: Time) {
        self.now = self.now.max(now);
    }

    /// Whether there is something to [`flush`](Self::flush).
    pub(in crate::feed) fn has_news(&self) -> bool {
        let idle = self.fresh.is_empty() && self.changed.is_empty() && self.restless.is_empty();
        !idle || self.post.bytes() > 0 || !self.kicked.is_empty() || self.is_ticking()
    }

    /// Whether a tick has scenes left to serve.
    pub(in crate::feed) fn is_ticking(&self) -> bool {
        !self.unserved.is_empty()
    }

    pub(in crate::feed) fn needs_tick(&self) -> bool {
        self.wants_tick || !self.moved.is_empty()
    }

    /// A client has taken all that it was sent.
    pub(in crate::feed) fn drained(&mut self, client: ClientId) {
        if let Some(link) = self.link(client).map(|link| &mut self.links[link]) {
            link.backlog = 0;
            link.stir(&mut self.restless);
        }
    }

    /// Does a turn's share of the work. Those who have fallen too far behind go in `too_slow`.
    pub(in crate::feed) fn flush<E>(
        &mut self,
        out: &mut Outbox<'_, E>,
        too_slow: &mut Vec<ConnId>,
    ) {
        self.reveal_fresh();
        let mut changed = mem::take(&mut self.changed);
        changed.drain(..).for_each(|index| self.send_changes(index));
        self.changed = changed;

        let (start, mut moves) = (self.post.recipients.len(), 0);
        let has_time = |world: &World| {
            world.post.recipients.len() < start + CLIENTS_PER_TURN
                && world.post.bytes() < BYTES_PER_TURN
        };
        while has_time(self)
            && moves < MOVES_PER_TURN
            && let Some((_, scene)) = self.unserved.pop()
        {
            moves += self.serve(scene, out);
        }
        // At least one, or ticks that take all of the time would keep joiners out.
        for _ in 0..self.restless.len() {
            self.restless.pop_front().into_iter().for_each(|link| self.catch_up(link, out));
            if !has_time(self) {
                break;
            }
        }
        self.deliver(out, too_slow);
    }

    /// Hands the post to the engine.
    pub(in crate::feed) fn deliver<E>(
        &mut self,
        out: &mut Outbox<'_, E>,
        too_slow: &mut Vec<ConnId>,
    ) {
        self.post.deliver(out);
        for link in self.post.recipients.drain(..) {
            let Some(link) = self.links.get_mut(link) else { continue };
            self.stats.bytes_sent += link.pay(self.now) as u64;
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
            views: self.scenes.len(),
            ..self.stats
        }
    }

    pub(super) fn reveal_fresh(&mut self) {
        let mut fresh = mem::take(&mut self.fresh);
        fresh.drain(..).for_each(|index| self.reveal(index));
        self.fresh = fresh;
    }

    fn catch_up<E>(&mut self, index: usize, out: &Outbox<'_, E>) {
        let Some(link) = self.links.get_mut(index) else { return };
        // Its scene's turn in this tick will do the same.
        let waits = link.scene.is_some_and(|scene| self.scenes[scene].unserved);
        if !mem::take(&mut link.restless) || waits {
            return;
        }
        // Half of the room, so that a joiner gets both the rest of the world and its movement.
        let allowance = self.allowance(index, out).min(HIGH_WATER / 2);
        if !self.links[index].stale.is_empty() {
            self.send_own_moves(index, allowance);
        }
        let partial =
            self.links[index].scene.is_some_and(|scene| self.scenes[scene].sphere.is_some());
        self.send_owed(index, !(partial && self.has_arrivals), out);
    }
}
