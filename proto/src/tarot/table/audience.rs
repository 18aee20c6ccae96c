//! The connections at a table.

use alloc::vec::Vec;

use crate::engine::ConnId;
use crate::tarot::rules::Seat;
use crate::tarot::wire::BySeat;

#[derive(Debug, Default)]
pub(super) struct Audience {
    pub seats: BySeat<ConnId>,
    /// In order, so that one who leaves is soon found.
    watchers: Vec<ConnId>,
}

impl Audience {
    pub fn only(conn: ConnId, seat: Option<Seat>) -> Audience {
        let mut audience = Audience::default();
        match seat {
            Some(seat) => audience.seats[seat.index()] = Some(conn),
            None => audience.watchers.push(conn),
        }
        audience
    }

    pub fn all(&self) -> impl Iterator<Item = ConnId> {
        self.seats.iter().flatten().chain(&self.watchers).copied()
    }

    pub fn players(&self) -> impl Iterator<Item = (Seat, ConnId)> {
        self.seats.iter().enumerate().filter_map(|(index, &conn)| Seat::from_index(index).zip(conn))
    }

    pub fn watchers(&self) -> &[ConnId] {
        &self.watchers
    }

    pub fn conn(&self, seat: Seat) -> Option<ConnId> {
        self.seats[seat.index()]
    }

    pub fn seat_of(&self, conn: ConnId) -> Option<Seat> {
        Seat::from_index(self.seats.iter().position(|&seated| seated == Some(conn))?)
    }

    pub fn add_watcher(&mut self, conn: ConnId) {
        self.watchers.insert(self.watchers.partition_point(|&other| other < conn), conn);
    }

    pub fn remove(&mut self, conn: ConnId) {
        match self.seat_of(conn) {
            Some(seat) => self.seats[seat.index()] = None,
            None => _ = self.watchers.binary_search(&conn).map(|at| self.watchers.remove(at)),
        }
    }
}
