//! A table as a record, and back.

use alloc::vec::Vec;
use core::net::IpAddr;

use rand::RngExt;

use super::seats::Sitter;
use super::{Table, Turn};
use crate::engine::{Random, Time};
use crate::tarot::ServerConfig;
use crate::tarot::rules::{BadLayout, Deal, Illegal, Layout};
use crate::tarot::wire::{BadLine, Holder, Kind, Name, SavedLine, SavedSeat, Setup};

/// What is wrong with a record.
#[derive(Debug, thiserror::Error)]
pub(in crate::tarot) enum Damage {
    #[error(transparent)]
    Line(#[from] BadLine),
    #[error(transparent)]
    Layout(#[from] BadLayout),
    #[error(transparent)]
    Move(#[from] Illegal),
    #[error("its lines contradict each other")]
    Contradiction,
}

/// The first line of a record, which is all that is needed of a table while it waits.
pub(in crate::tarot) struct Heading {
    pub id: Name,
    pub creator: Option<IpAddr>,
    pub last_use: u64,
    setup: Setup,
}

impl Heading {
    pub fn of(record: &[u8]) -> Result<Heading, Damage> {
        match SavedLine::read_all(record).next().transpose()? {
            Some(SavedLine::Table(id, creator, last_use, setup)) => {
                Ok(Heading { id, creator, last_use, setup })
            }
            _ => Err(Damage::Contradiction),
        }
    }
}

/// What a table needs to come back from its record.
pub(in crate::tarot) struct Waking<'a> {
    pub now: Time,
    /// When the server started. A reservation that a record holds was running when it went down.
    pub started: Time,
    pub config: &'a ServerConfig,
    pub namesake: u32,
    pub shuffles: Random,
}

impl Table {
    /// A `tarot` table stops when a player drops, and so would not outlive a restart anyway.
    pub fn is_kept(&self) -> bool {
        self.setup.kind != Kind::Tarot
    }

    /// Whether somebody has a ticket for it.
    pub fn has_tickets(&self) -> bool {
        !self.standby.is_empty() || self.sitters().any(|(_, sitter)| sitter.token.is_some())
    }

    pub fn write_record(&self, record: &mut Vec<u8>) {
        let mut write = |line: SavedLine<'_>| line.write_to(record);
        write(SavedLine::Table(self.id, self.creator, self.last_use, self.setup));
        let holders = self.holders();
        for (place, sitter) in self.sitters() {
            let &Sitter { nick, token, expected_until, agreed, .. } = sitter;
            let holder = holders[place.index()].filter(|_| expected_until.is_none());
            write(SavedLine::Seat(SavedSeat {
                place,
                nick,
                holder: holder.unwrap_or(Holder::Person),
                total: self.totals[place.index()],
                agreed,
                token,
                unused: None,
            }));
        }
        self.standby.iter().for_each(|(nick, token)| write(SavedLine::Standby(nick, token)));
        self.sheet.write_to(record);
        let Some(deal) = &self.deal else { return };
        let mut write = |line: SavedLine<'_>| line.write_to(record);
        let layout = deal.layout();
        layout.players().seats().for_each(|seat| write(SavedLine::Hand(layout.hand(seat))));
        write(SavedLine::Deal(self.deals, deal.board().dealer(), layout.chien()));
        deal.history().for_each(|(_, action)| write(SavedLine::Move(action.into())));
        for (seat, moves) in layout.players().seats().zip(self.stand_ins).filter(|it| it.1 > 0) {
            write(SavedLine::StandIn(seat, moves));
        }
    }

    /// The table of a record, with nobody present. Its deal is checked by playing it again.
    pub fn from_record(record: &[u8], waking: Waking<'_>) -> Result<Table, Damage> {
        let Waking { now, started, config, namesake, shuffles } = waking;
        let Heading { id, creator, last_use, setup } = Heading::of(record)?;
        let idle_at = now + config.idle_table;
        let mut table =
            Table { namesake, last_use, ..Table::new(id, setup, creator, idle_at, shuffles) };
        let mut hands = Vec::new();
        for line in SavedLine::read_all(record).skip(1) {
            match line? {
                SavedLine::Seat(seat) => table.restore_seat(seat, now + config.regroup)?,
                SavedLine::Standby(nick, token) => table.standby.push(nick, token),
                SavedLine::Sheet(row) => table.sheet.push(row, config.sheet_rows),
                SavedLine::Hand(cards) => hands.push(cards),
                SavedLine::Deal(number, dealer, chien) => {
                    let layout = Layout::new(&hands, chien)?;
                    require(layout.players() == setup.players && table.free_seat().is_none())?;
                    require(setup.players.seat(dealer.place()).is_some())?;
                    (table.deal, table.deals) =
                        (Some(Deal::new(layout, dealer, setup.rules)), number);
                }
                SavedLine::Move(answer) => {
                    let deal = table.deal.as_mut().ok_or(Damage::Contradiction)?;
                    let turn = deal.turn().zip(answer.action(deal.phase().into()));
                    let (seat, action) = turn.ok_or(Damage::Contradiction)?;
                    deal.apply(seat, action)?;
                }
                SavedLine::StandIn(seat, moves) => table.stand_ins[seat.index()] = moves,
                SavedLine::Runs(_) | SavedLine::Table(..) => return Err(Damage::Contradiction),
            }
        }
        require(table.is_kept() && table.has_tickets())?;
        require(table.standby.iter().len() <= table.free_seats())?;
        let absent_since = if table.deal.is_some() { now } else { started };
        for seat in setup.players.seats() {
            let until = absent_since + table.longest_absence(seat, config);
            if let Some(sitter) = &mut table.sitters[seat.index()] {
                sitter.kept_until = sitter.token.map(|_| until);
            }
        }
        table.end_reservations(now);
        (table.turn, table.bot_seed) = (Turn::new(now), table.shuffles.random());
        Ok(table)
    }

    fn restore_seat(&mut self, seat: SavedSeat, regrouped: Time) -> Result<(), Damage> {
        let SavedSeat { place, nick, holder, total, agreed, token, .. } = seat;
        require(self.setup.players.seat(place.place()).is_some())?;
        require(token.is_none() == (holder == Holder::Bot))?;
        self.totals[place.index()] = total;
        self.sitters[place.index()] = Some(Sitter {
            expected_until: (holder == Holder::Person).then_some(regrouped),
            agreed,
            ..Sitter::new(nick, token)
        });
        Ok(())
    }
}

fn require(holds: bool) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(Damage::Contradiction) }
}
