//! The turns of a game: whose it is, asking them, and taking the answer.

use core::net::IpAddr;

use rand::RngExt;

use super::bots::Hint;
use super::{Context, Table, by_seat};
use crate::engine::{ConnId, Time};
use crate::tarot::rules::{Action, Deal, Illegal, Layout, Phase, Seat, Settlement};
use crate::tarot::server::{Beat, Out, Refusal, ThoughtId};
use crate::tarot::wire::{Announcement, ClientLine, Kind, ServerLine, SheetRow, Topic};
use crate::tarot::{FinishedDeal, ServerConfig, ServerEvent};

/// The wait for one move, or for everyone's agreement to play again.
///
/// A poignée and the card after it are one turn, so that the clock gives nothing away.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub since: Time,
    /// Whether a bot makes this move, even if the seat's player is there or comes back.
    pub delegated: bool,
    /// The seats whose connection has dropped during it.
    pub dropped: [bool; Seat::MAX],
    pub thought: Option<ThoughtId>,
    /// Set by the first thought of the turn.
    pub beat: Option<Beat>,
    pub hint: Option<Hint>,
}

impl Turn {
    pub fn new(since: Time) -> Turn {
        Turn {
            since,
            delegated: false,
            dropped: [false; Seat::MAX],
            thought: None,
            beat: None,
            hint: None,
        }
    }
}

impl Table {
    /// What the client has been asked and has yet to answer.
    pub fn owed_by(&self, conn: ConnId) -> Option<Topic> {
        self.owed(self.audience.seat_of(conn)?)
    }

    pub fn ask_again(&self, conn: ConnId, out: &mut Out<'_>) {
        if let Some(seat) = self.audience.seat_of(conn) {
            self.ask(seat, out);
        }
    }

    pub(super) fn owed(&self, seat: Seat) -> Option<Topic> {
        let deal = self.deal.as_ref().filter(|_| self.audience.conn(seat).is_some())?;
        let owes = match deal.turn() {
            Some(turn) => turn == seat && !self.turn.delegated,
            None => self.sitters[seat.index()].as_ref().is_some_and(|sitter| !sitter.agreed),
        };
        owes.then(|| deal.phase().into())
    }

    pub(super) fn answer(
        &mut self,
        seat: Seat,
        from: IpAddr,
        line: &ClientLine<'_>,
        cx: &mut Context<'_, '_>,
    ) -> Result<(), Refusal> {
        let (Some(topic), Some(deal)) = (self.owed(seat), &self.deal) else {
            return Err(Refusal::NotAsked);
        };
        // Strangers can play on at a table that its creator has left, and do so at their own cost.
        if self.played_from.is_none() || self.creator == Some(from) {
            self.played_from = Some(from);
        }
        match (topic, line) {
            (Topic::PlayAgain, &ClientLine::PlayAgain(again)) => {
                let sitter = self.sitter(seat);
                (sitter.agreed, sitter.timeouts) = (true, 0);
                if !again {
                    self.retire(seat, cx);
                }
            }
            (Topic::PlayAgain, _) => return Err(Refusal::AskedToPlayAgain),
            _ => {
                let action = match line {
                    ClientLine::Announce(Announcement::None) if topic == Topic::Call => {
                        deal.default_call().map(Action::Call)
                    }
                    _ => line.action(topic),
                };
                self.play(seat, action.ok_or(Refusal::AskedFor(deal.phase()))?, cx)?;
                if topic != Topic::Poignee {
                    self.sitter(seat).timeouts = 0;
                }
            }
        }
        self.advance(cx);
        Ok(())
    }

    /// Plays on until a person or a thought must be waited for. With no person present, nothing
    /// moves, so this never runs past one round of the table and the taker's steps.
    ///
    /// Every change to the game or its seats ends here, and so is noted for saving.
    pub(super) fn advance(&mut self, cx: &mut Context<'_, '_>) {
        cx.saving.changed(cx.now, cx.id, self);
        while self.is_attended()
            && self.turn.thought.is_none()
            && !self.awaits_person()
            && !self.awaits_return()
        {
            let Some(known) = self.mover_knowledge() else {
                if self.free_seat().is_some() {
                    return;
                }
                self.start_deal(cx);
                continue;
            };
            self.delegate(&known, cx);
        }
    }

    pub(super) fn awaits_person(&self) -> bool {
        match self.deal.as_ref().and_then(Deal::turn) {
            Some(seat) => self.owed(seat).is_some(),
            None => self.setup.players.seats().any(|seat| self.owed(seat).is_some()),
        }
    }

    /// Notes that an answer which the client owes is no longer wanted.
    pub(super) fn withdraw_question(&self, conn: ConnId, cx: &mut Context<'_, '_>) {
        if let (Some(topic), Some(client)) = (self.owed_by(conn), cx.clients.get_mut(conn)) {
            client.withdrawn = Some((topic, cx.now));
        }
    }

    fn awaits_return(&self) -> bool {
        let turn = self.deal.as_ref().and_then(Deal::turn);
        self.sitters().any(|(seat, sitter)| {
            sitter.expected_until.is_some() && turn.map_or(!sitter.agreed, |turn| turn == seat)
        })
    }

    /// Whether a player could know the hands of this deal, or of one to come.
    pub(super) fn has_knowable_deals(&self, config: &ServerConfig) -> bool {
        let mut remaining = (self.deals as usize).saturating_sub(1)..config.deals.len();
        config.shuffle_seed.is_some() || remaining.any(|at| self.set_deal(at, config).is_some())
    }

    fn set_deal(&self, index: usize, config: &ServerConfig) -> Option<Layout> {
        // Someone alone could look at the set deals before playing them with others.
        let set = config.deals.get(index).filter(|_| self.setup.kind != Kind::Solo);
        set.copied().filter(|layout| layout.players() == self.setup.players)
    }

    fn start_deal(&mut self, cx: &mut Context<'_, '_>) {
        let (players, earlier) = (self.setup.players, self.deals as usize);
        let layout = self.set_deal(earlier, cx.config);
        let layout = layout.unwrap_or_else(|| Layout::shuffled(players, &mut self.shuffles));
        let deal = Deal::new(layout, players.dealer(earlier), self.setup.rules);
        self.sitters.iter_mut().flatten().for_each(|sitter| sitter.agreed = false);
        (self.deal, self.deals) = (Some(deal), self.deals.saturating_add(1));
        (self.turn, self.stand_ins) = (Turn::new(cx.now), [0; Seat::MAX]);
        (self.idle_at, self.is_idle) = (cx.now + cx.config.idle_table, false);
        self.bot_seed = self.shuffles.random();

        self.start_or_stop_clock(cx);
        self.tell_totals(cx);
        self.narrator(cx.out).opening(self.deals, &deal);
        self.open_turn(cx);
    }

    pub(super) fn play(
        &mut self,
        seat: Seat,
        action: Action,
        cx: &mut Context<'_, '_>,
    ) -> Result<(), Illegal> {
        let deal = self.deal.as_mut().ok_or(Illegal::WrongPhase(Phase::Over))?;
        deal.apply(seat, action)?;
        super::Narrator { audience: &self.audience, out: cx.out }.action(deal, seat, action);
        (self.idle_at, self.is_idle) = (cx.now + cx.config.idle_table, false);
        self.bot_seed = self.bot_seed.wrapping_add(1);
        cx.stats.moves += 1;
        if action.phase() == Phase::Poignee {
            (self.turn.thought, self.turn.hint) = (None, None);
            self.ask(seat, cx.out);
        } else {
            self.turn = Turn::new(cx.now);
            self.open_turn(cx);
        }
        Ok(())
    }

    fn open_turn(&mut self, cx: &mut Context<'_, '_>) {
        let Some(deal) = &self.deal else { return };
        match deal.turn() {
            Some(seat) => {
                self.narrator(cx.out).turn(deal, self.audience.conn(seat));
                self.ask(seat, cx.out);
            }
            None => self.finish_deal(*deal, cx),
        }
    }

    fn finish_deal(&mut self, deal: Deal, cx: &mut Context<'_, '_>) {
        let row = deal.settlement().map(|settled| self.write_on_sheet(&settled, cx));
        let (table, number, nicks) = (self.id, self.deals, self.nicks());
        let (address, stand_ins) = (self.played_from.take().or(self.creator), self.stand_ins);
        let finished = FinishedDeal { table, number, address, nicks, stand_ins, deal };
        cx.out.emit(ServerEvent::Finished(finished));
        cx.stats.deals += 1;
        self.safety.promised = cx.saving.promise(cx.now, self, self.audience.all(), cx.out);
        self.narrator(cx.out).ending(&deal, row);
        self.setup.players.seats().for_each(|seat| self.ask(seat, cx.out));
    }

    fn write_on_sheet(&mut self, settled: &Settlement, cx: &Context<'_, '_>) -> SheetRow {
        for (total, score) in self.totals.iter_mut().zip(settled.scores) {
            *total = total.saturating_add(score);
        }
        let row = SheetRow {
            deal: self.deals,
            taker: settled.taker,
            partner: settled.partner,
            contract: settled.outcome.contract,
            made: settled.score.made,
            scores: by_seat(self.setup.players, |seat| Some(settled.scores[seat.index()])),
            totals: by_seat(self.setup.players, |seat| Some(self.totals[seat.index()])),
        };
        self.sheet.push(row, cx.config.sheet_rows);
        row
    }

    fn ask(&self, seat: Seat, out: &mut Out<'_>) {
        let (Some(topic), Some(conn), Some(deal)) =
            (self.owed(seat), self.audience.conn(seat), &self.deal)
        else {
            return;
        };
        match topic {
            Topic::Chelem | Topic::PlayAgain => {}
            Topic::Bid => out.send(conn, ServerLine::Choices(deal.board().legal_bids().collect())),
            _ => out.send(conn, ServerLine::Choices(deal.choices().into())),
        }
        out.send(conn, ServerLine::Order(topic, Some(seat)));
        out.send(conn, ServerLine::ask(topic));
    }
}
