//! The way between the lobby and a table, and back to it after a lost connection.

use alloc::string::String;

use super::{Departure, Destination, Out, Player, PlayerEvent, Stop, Visit};
use crate::engine::{CloseReason, Time};
use crate::tarot::wire::{ClientLine, Entry, ErrorCode, Name, Setup};

/// How far this connection has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// `ASK_game` is to come, and `creating` is how to answer it for a `JoinOrCreate`.
    Expecting {
        creating: bool,
    },
    Lobby,
    Entering {
        to: Destination,
        creating: bool,
    },
    AtTable,
}

pub(super) const GREETING: Stage = Stage::Expecting { creating: false };

impl Player {
    pub(super) fn reach_lobby(&mut self, out: &mut Out<'_>) {
        let creating = match self.stage {
            Stage::Expecting { creating } => creating,
            // It answers a change of nick that was sent just before the entry.
            Stage::Entering { .. } => return,
            Stage::Lobby | Stage::AtTable => false,
        };
        let returning = self.stage != Stage::AtTable && self.destination.is_some();
        if !returning && self.visit.take().is_some() {
            out.emit(PlayerEvent::Left(self.departure));
        }
        if self.stage == Stage::AtTable {
            self.link.send(ClientLine::Nick(self.config.nick), out);
            self.stage = GREETING;
            return;
        }
        // For someone on the way back, the outage ends at the table.
        if self.visit.is_none() {
            self.link.established();
        }
        self.stage = Stage::Lobby;
        if !self.set_off(creating, out) {
            out.emit(PlayerEvent::Lobby);
        }
    }

    /// Leaves the lobby for the destination, if there is one.
    pub(super) fn set_off(&mut self, creating: bool, out: &mut Out<'_>) -> bool {
        let Some(to) = self.destination.take() else { return false };
        let entry = match to {
            Destination::Entry(entry) => entry,
            Destination::JoinOrCreate(id, setup) if creating => Entry::Create(id, setup),
            Destination::JoinOrCreate(id, _) => Entry::Join(id),
        };
        self.link.send(ClientLine::Game(entry), out);
        self.stage = Stage::Entering { to, creating };
        true
    }

    pub(super) fn reach_table(&mut self, id: Name, setup: Setup, out: &mut Out<'_>) {
        let way_back = match self.stage {
            Stage::Entering { to: Destination::Entry(entry), .. } => Some(entry),
            _ => None,
        };
        let way_back = way_back.filter(|way| matches!(way, Entry::Watch(_) | Entry::Resume(_)));
        match self.visit.replace(Visit::new(id, setup, way_back)) {
            Some(_) => self.link.established(),
            None => self.counted = 0,
        }
        (self.stage, self.departure) = (Stage::AtTable, Departure::Chosen);
        // The application has changed its mind on the way.
        if self.destination.is_some() {
            self.link.send(ClientLine::Leave, out);
        }
    }

    pub(super) fn refused(&mut self, code: ErrorCode, text: String, out: &mut Out<'_>) {
        // The seat is still kept, so this counts as one more failed dial.
        if let Stage::Entering { to: Destination::Entry(Entry::Resume(_)), .. } = self.stage
            && code == ErrorCode::Limit
            && self.visit.is_some()
        {
            log::debug!("tarot: cannot return yet: {text}");
            return self.link.hang_up(out);
        }
        // `unexpected` can only be about an earlier line, which crossed the end of a table.
        if let Stage::Entering { to, creating } = self.stage
            && code != ErrorCode::Unexpected
        {
            self.stage = GREETING;
            // Two who find no table both try to create it, and the loser joins.
            let try_other_way = if creating { ErrorCode::NameTaken } else { ErrorCode::NoTable };
            if matches!(to, Destination::JoinOrCreate(..))
                && code == try_other_way
                && self.destination.is_none()
            {
                (self.stage, self.destination) =
                    (Stage::Expecting { creating: !creating }, Some(to));
                return;
            }
        }
        self.visit.iter_mut().for_each(|visit| visit.repeating = code != ErrorCode::Illegal);
        self.last_limit = (code == ErrorCode::Limit).then(|| text.clone());
        out.emit(PlayerEvent::Refused(code, text));
    }

    pub(super) fn leave(&mut self, out: &mut Out<'_>) {
        self.departure = Departure::Chosen;
        if self.stage == Stage::AtTable {
            self.link.send(ClientLine::Leave, out);
        } else if self.visit.take().is_some() {
            out.emit(PlayerEvent::Left(Departure::Chosen));
        }
    }

    pub(super) fn disconnected(&mut self, now: Time, why: CloseReason, out: &mut Out<'_>) {
        let why = if self.link.is_dead() { CloseReason::Lost } else { why };
        let way_back = match core::mem::replace(&mut self.stage, GREETING) {
            Stage::Entering { to, .. } => Some(to),
            Stage::AtTable => self.visit.as_ref().and_then(|visit| visit.way_back).map(Into::into),
            Stage::Expecting { .. } | Stage::Lobby => None,
        };
        self.destination = self.destination.or(way_back);
        self.departure = Departure::Lost;
        if let Some(visit) = &mut self.visit {
            visit.live = false;
            visit.forget_question();
        }
        // A server that says why it closes is dialled again only for the sake of a seat.
        if let Some(limit) = self.last_limit.take().filter(|_| self.visit.is_none()) {
            return self.stop(Stop::Dismissed(limit), out);
        }
        match self.link.lost(now, &self.config, &mut self.random) {
            Some(wait) => out.emit(PlayerEvent::Reconnecting { why, wait }),
            None => self.stop(Stop::Unreachable(why), out),
        }
    }
}
