//! All that time decides at a table.

use core::time::Duration;

use super::{Context, Table};
use crate::engine::Time;
use crate::tarot::ServerConfig;
use crate::tarot::rules::Seat;
use crate::tarot::wire::{Closure, ServerLine, Topic};

/// So many timeouts in a row count as leaving.
const MAX_TIMEOUTS: u8 = 3;
/// It is repeated, which also finds out the connections that have died in silence.
const IDLE_NOTICE: &str =
    "nobody has moved for a long time: this table closes if its room is needed";
const IDLE_NOTICE_EVERY: Duration = Duration::from_mins(60);

impl Table {
    pub fn deadline(&self, config: &ServerConfig) -> Time {
        Time::earliest([self.turn_ends(config), self.absence_ends(), self.patience_ends()])
            .map_or(self.idle_at, |sooner| sooner.min(self.idle_at))
    }

    /// Acts on one deadline that has passed.
    pub fn expire(&mut self, cx: &mut Context<'_, '_>) {
        let passed = |deadline: Option<Time>| deadline.is_some_and(|deadline| deadline <= cx.now);
        if passed(self.turn_ends(cx.config)) {
            self.time_out(cx);
        } else if passed(self.patience_ends()) {
            for sitter in self.sitters.iter_mut().flatten() {
                sitter.expected_until.take_if(|until| *until <= cx.now);
            }
            self.advance(cx);
        } else if passed(self.absence_ends()) {
            if self.deal.is_some() {
                return self.close(ServerLine::TableClosed(Closure::Empty), cx);
            }
            self.end_reservations(cx.now);
            self.seats_freed(cx);
        } else if self.deal.is_some() && !self.is_kept() {
            (self.is_idle, self.idle_at) = (true, cx.now + IDLE_NOTICE_EVERY);
            self.tell(ServerLine::Notice(IDLE_NOTICE), cx);
        } else {
            self.close(ServerLine::TableClosed(Closure::Idle), cx);
        }
    }

    /// Runs the clock just while several people are playing. Returns whether that was news, which
    /// the table has then been told.
    pub(super) fn start_or_stop_clock(&mut self, cx: &mut Context<'_, '_>) -> bool {
        let several = self.audience.players().count() > 1;
        let runs = several && self.deal.is_some() && cx.config.turn_clock.is_some();
        let changed = core::mem::replace(&mut self.clock_runs, runs) != runs;
        if changed {
            self.turn.since = cx.now;
            self.tell(self.clock_line(cx), cx);
        }
        changed
    }

    pub(super) fn clock_line(&self, cx: &Context<'_, '_>) -> ServerLine<'static> {
        let seconds = |span: Duration| u32::try_from(span.as_secs()).unwrap_or(u32::MAX);
        let turn = cx.config.turn_clock.filter(|_| self.clock_runs);
        let left = turn.map(|turn| self.turn.since + turn - cx.now);
        ServerLine::Clock(turn.map(seconds), left.map(seconds))
    }

    /// Before the game, an absent guest keeps others from the seat, and so has it only briefly.
    pub(super) fn longest_absence(&self, seat: Seat, config: &ServerConfig) -> Duration {
        let is_guest = self.deal.is_none() && self.host != Some(seat);
        if is_guest { config.reservation.min(config.absence) } else { config.absence }
    }

    fn turn_ends(&self, config: &ServerConfig) -> Option<Time> {
        let turn = config.turn_clock.filter(|_| self.clock_runs && self.awaits_person())?;
        Some(self.turn.since + turn)
    }

    /// When the table next stops waiting for someone to dial again.
    fn patience_ends(&self) -> Option<Time> {
        self.sitters().filter_map(|(_, sitter)| sitter.expected_until).min()
    }

    /// Before the game, when the first reservation ends. During it, when a table
    /// with nobody present closes.
    fn absence_ends(&self) -> Option<Time> {
        let absences = self.sitters().filter_map(|(_, sitter)| sitter.kept_until);
        match self.deal {
            None => absences.min(),
            Some(_) if !self.is_attended() => absences.max(),
            Some(_) => None,
        }
    }

    fn time_out(&mut self, cx: &mut Context<'_, '_>) {
        // All who are late are noted before anyone goes, as a departure can start the next deal.
        let mut gone = self.audience.seats.map(|_| None);
        for seat in self.setup.players.seats() {
            let (Some(topic), Some(conn)) = (self.owed(seat), self.audience.conn(seat)) else {
                continue;
            };
            self.withdraw_question(conn, cx);
            self.turn.delegated = topic != Topic::PlayAgain;
            let sitter = self.sitter(seat);
            (sitter.agreed, sitter.timeouts) = (topic == Topic::PlayAgain, sitter.timeouts + 1);
            gone[seat.index()] = Some(conn).filter(|_| sitter.timeouts >= MAX_TIMEOUTS);
            cx.stats.timeouts += 1;
            let line = ServerLine::Timeout(seat, sitter.timeouts);
            self.tell(line, cx);
        }
        for conn in gone.into_iter().flatten() {
            if !self.closed {
                self.leave(conn, cx);
            }
        }
        self.advance(cx);
    }
}
