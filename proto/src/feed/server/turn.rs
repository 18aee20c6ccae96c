//! What a turn does of its own accord: timers, the game's tick, then the world's work.

use core::time::Duration;

use super::session::Phase;
use super::{Game, Out, Server, ServerEvent};
use crate::engine::Time;
use crate::feed::wire::Reason;
use crate::feed::world::effort::{Effort, WRITE};

impl<G: Game> Server<G> {
    pub(super) fn on_timer(&mut self, now: Time, out: &mut Out<'_>) {
        self.expire(now, out);
        let is_free = self.playing.is_none() && !self.world.is_ticking();
        if is_free && self.tick_deadline().is_some_and(|due| due <= now) {
            self.begin_tick(now);
        }
        // What the game's tick spawns and sets waits until that is whole.
        if self.play() {
            self.world.work(out);
        } else {
            self.world.put_off_searches();
        }
        self.world.effort().next_job();
        let snapshot = self.world.advance_saving(Effort::has_time);
        snapshot.into_iter().for_each(|snapshot| out.emit(ServerEvent::Saved(snapshot)));
        self.world.deliver(out, &mut self.too_slow);
        self.hasten_first_pings(now);
        self.expel(out);
        if self.world.effort().end_turn() {
            out.progressed();
        }
    }

    pub(super) fn tick_deadline(&self) -> Option<Time> {
        (self.world.needs_tick() || self.game.is_awake(&self.world)).then_some(self.next_tick)
    }

    fn expire(&mut self, now: Time, out: &mut Out<'_>) {
        self.world.effort().next_job();
        while self.world.effort().has_time() {
            if let Some(conn) = self.timers.pop_due(now) {
                match self.sessions[conn].phase {
                    Phase::Playing(client) => self.ping(now, conn, client, out),
                    _ => self.dismiss(conn, Reason::TimedOut, &"it did not join in time", out),
                }
            } else if let Some(&client) = self.leavers.first() {
                self.depart(client, out);
            } else if let Some(&(_, client)) = self.absences.first().filter(|it| it.0 <= now) {
                self.depart(client, out);
            } else {
                break;
            }
            self.world.effort().spend(WRITE);
        }
    }

    fn expel(&mut self, out: &mut Out<'_>) {
        while let Some(conn) = self.too_slow.pop() {
            self.dismiss(conn, Reason::TooSlow, &"it fell too far behind", out);
        }
        self.world.effort().next_job();
        while self.world.effort().has_time()
            && let Some((client, why)) = self.world.kicked.pop_first()
        {
            self.world.effort().spend(WRITE);
            match self.seats.get(&client).map(|seat| seat.conn) {
                Some(Some(conn)) => self.dismiss(conn, Reason::Kicked, &why, out),
                Some(None) => self.depart(client, out),
                None => {}
            }
        }
    }

    fn begin_tick(&mut self, now: Time) {
        let (tick, awake) = (self.world.config().tick, self.game.is_awake(&self.world));
        // A late tick keeps to the beat, so that clients see an even pace. A change from outside
        // that comes after a rest starts a new beat.
        let late = now - self.next_tick;
        let off_beat = if awake || late < tick / 4 { late.as_nanos() % tick.as_nanos() } else { 0 };
        let time = now - Duration::from_nanos(off_beat as u64);
        self.next_tick = time + tick;
        if awake {
            self.game.tick(&mut self.world);
            self.playing = Some((time, 0));
        } else {
            self.world.tick(time);
        }
    }

    /// Runs a turn's share of the parts of the game's tick. Returns whether none is left.
    fn play(&mut self) -> bool {
        let Some((time, mut part)) = self.playing.take() else { return true };
        let cost = usize::try_from(G::PART_COST.as_nanos()).unwrap_or(usize::MAX).max(1);
        self.world.effort().next_job();
        while self.game.tick_part(&mut self.world, part) {
            part += 1;
            self.world.effort().spend(cost);
            if !self.world.effort().has_time() {
                self.playing = Some((time, part));
                return false;
            }
        }
        self.world.tick(time);
        true
    }
}
