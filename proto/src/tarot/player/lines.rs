//! What the server says.

use alloc::borrow::ToOwned;
use alloc::string::ToString;

use super::{Change, Departure, Out, Player, PlayerEvent, Stage, Stop, TableView};
use crate::engine::{Printable, Time};
use crate::tarot::wire::{ClientLine, Entry, ServerLine};

impl Player {
    pub(super) fn receive(&mut self, now: Time, line: &ServerLine<'_>, out: &mut Out<'_>) {
        let harmless = |text: &str| Printable(text).to_string();
        self.last_limit = None;
        match *line {
            ServerLine::AskNick => self.link.send(ClientLine::Nick(self.config.nick), out),
            ServerLine::AskGame => self.reach_lobby(out),
            ServerLine::GameList(ref tables) => {
                tables[..].clone_into(&mut self.tables);
                out.emit(PlayerEvent::Listed);
            }
            ServerLine::Table(id, setup) => self.reach_table(id, setup, out),
            ServerLine::Token(ticket) => {
                self.ticket = Some(ticket);
                self.visit
                    .iter_mut()
                    .for_each(|visit| visit.way_back = Some(Entry::Resume(ticket)));
            }
            ServerLine::GameStopped(seat) if self.table().is_some_and(|t| t.seat != Some(seat)) => {
                self.departure = Departure::GameStopped(seat);
            }
            ServerLine::TableClosed(why) => self.departure = Departure::Closed(why),
            ServerLine::Replaced => self.stop(Stop::Replaced, out),
            ServerLine::Hint(answer) => {
                if let Some(action) = self.question().and_then(|open| answer.action(open.topic)) {
                    out.emit(PlayerEvent::Hint(action));
                }
            }
            ServerLine::Chat(seat, nick, text) => {
                out.emit(PlayerEvent::Chat { seat, nick, text: harmless(text) });
            }
            ServerLine::Notice(text) => out.emit(PlayerEvent::Notice(harmless(text))),
            ServerLine::Error(code, text) => self.refused(code, harmless(text), out),
            _ => self.follow_table(now, line, out),
        }
    }

    fn follow_table(&mut self, now: Time, line: &ServerLine<'_>, out: &mut Out<'_>) {
        let Some(visit) = self.visit.as_mut().filter(|_| self.stage == Stage::AtTable) else {
            return;
        };
        let Some(change) = visit.observe(now, line, self.config.sheet_rows, out) else { return };
        let TableView { seat, deal: Some(deal), .. } = &visit.view else { return };
        if deal.working.is_some() && deal.ending.is_some() && deal.number != self.counted {
            (self.counted, self.deals_played) = (deal.number, self.deals_played.saturating_add(1));
        }
        match change {
            Change::TimedOut(late, _) if Some(late) == *seat => {
                self.departure = Departure::TimedOut
            }
            Change::Asked => self.play_by_itself(now, out),
            _ => {}
        }
    }
}
