//! A table as a record, and back.

use alloc::vec::Vec;

use rand::RngExt;

use super::seats::Sitter;
use super::{Table, Turn};
use crate::engine::{Random, Time, WallClock};
use crate::tarot::ServerConfig;
use crate::tarot::rules::{BadLayout, Deal, Illegal, Layout};
use crate::tarot::wire::{BadLine, Holder, Kind, SavedLine, SavedSeat};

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

impl Table {
    /// A `tarot` table stops when a player drops, and so would not outlive a restart anyway.
    pub fn is_kept(&self) -> bool {
        self.setup.kind != Kind::Tarot
    }

    /// Starts the absence of those present, as the server stops. Returns whether there were any.
    pub fn adjourn(&mut self, kept_until: Time) -> bool {
        for (seat, _) in self.audience.players() {
            self.sitters[seat.index()].iter_mut().for_each(|it| it.kept_until = Some(kept_until));
        }
        self.audience.players().next().is_some()
    }

    pub fn write_record(&self, clock: WallClock, record: &mut Vec<u8>) {
        let mut write = |line: SavedLine<'_>| line.write_to(record);
        write(SavedLine::Table(self.id, self.creator, clock.to_millis(self.idle_at), self.setup));
        let holders = self.holders();
        for (place, sitter) in self.sitters() {
            let &Sitter { nick, token, kept_until, expected_until, agreed, .. } = sitter;
            let holder = holders[place.index()].filter(|_| expected_until.is_none());
            write(SavedLine::Seat(SavedSeat {
                place,
                nick,
                holder: holder.unwrap_or(Holder::Person),
                total: self.totals[place.index()],
                agreed,
                token,
                kept_until: kept_until.map(|until| clock.to_millis(until)),
            }));
        }
        self.sheet.write_to(record);
        let Some(deal) = &self.deal else { return };
        let mut write = |line: SavedLine<'_>| line.write_to(record);
        let layout = deal.layout();
        layout.players().seats().for_each(|seat| write(SavedLine::Hand(layout.hand(seat))));
        write(SavedLine::Deal(self.deals, deal.board().dealer(), layout.chien()));
        deal.history().for_each(|(_, action)| write(SavedLine::Move(action.into())));
    }

    /// The table of a record, with nobody present. Its deal is checked by playing it again.
    pub fn from_record(
        record: &[u8],
        (now, clock): (Time, WallClock),
        config: &ServerConfig,
        shuffles: Random,
    ) -> Result<Table, Damage> {
        let mut lines = SavedLine::read_all(record);
        let Some(SavedLine::Table(id, creator, idle_at, setup)) = lines.next().transpose()? else {
            return Err(Damage::Contradiction);
        };
        let idle_at = clock.to_time(idle_at).min(now + config.idle_table);
        let mut table = Table::new(id, setup, creator, idle_at, shuffles);
        let mut hands = Vec::new();
        for line in lines {
            match line? {
                SavedLine::Seat(seat) => table.restore_seat(seat, (now, clock), config)?,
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
                SavedLine::Runs(_) | SavedLine::Table(..) => return Err(Damage::Contradiction),
            }
        }
        require(table.is_kept() && table.sitters().any(|(_, sitter)| sitter.token.is_some()))?;
        // After a crash nobody knows when those present lost the server, so their absence starts now.
        for seat in setup.players.seats() {
            let most = now + table.longest_absence(seat, config);
            if let Some(Sitter { token: Some(_), kept_until, .. }) =
                &mut table.sitters[seat.index()]
            {
                *kept_until = Time::earliest([*kept_until, Some(most)]);
            }
        }
        (table.turn, table.bot_seed) = (Turn::new(now), table.shuffles.random());
        Ok(table)
    }

    fn restore_seat(
        &mut self,
        seat: SavedSeat,
        (now, clock): (Time, WallClock),
        config: &ServerConfig,
    ) -> Result<(), Damage> {
        let SavedSeat { place, nick, holder, total, agreed, token, kept_until } = seat;
        require(self.setup.players.seat(place.place()).is_some())?;
        require(token.is_none() == (holder == Holder::Bot))?;
        self.totals[place.index()] = total;
        self.sitters[place.index()] = Some(Sitter {
            kept_until: token.and(kept_until).map(|until| clock.to_time(until)),
            expected_until: (holder == Holder::Person).then(|| now + config.regroup),
            agreed,
            ..Sitter::new(nick, token)
        });
        Ok(())
    }
}

fn require(holds: bool) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(Damage::Contradiction) }
}
