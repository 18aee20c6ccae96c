//! What bots do at a table: moves for a seat, and hints for its player.

use super::{Context, Table};
use crate::tarot::bot::{self, Budget, Level};
use crate::tarot::rules::{Action, Knowledge, Record, Seat};
use crate::tarot::server::{Decision, Refusal, Thinking, ThoughtId};
use crate::tarot::wire::{Holder, ServerLine};

/// One is thought of for each question, however often it is asked for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Hint {
    Coming(ThoughtId),
    Ready(Action),
}

impl Table {
    /// Takes the outcome of a thought, if it is still wanted.
    pub fn decided(&mut self, decision: Decision, cx: &mut Context<'_, '_>) {
        let Some(known) = self.mover_knowledge() else { return };
        let legal = decision.action.filter(|&action| known.check(action).is_ok());
        let action = |level| legal.unwrap_or_else(|| cheap_move(&known, level, self.bot_seed));
        if self.turn.thought == Some(decision.id) {
            self.play_for(known.seat(), action(self.setup.level), cx);
            self.advance(cx);
        } else if matches!(self.turn.hint, Some(Hint::Coming(id)) if id == decision.id) {
            self.give_hint(known.seat(), action(Level::Hard), cx);
        }
    }

    /// Has a bot make this turn's move, at once or after a thought.
    pub(super) fn delegate(&mut self, known: &Knowledge, cx: &mut Context<'_, '_>) {
        let (level, seed) = (self.setup.level, self.bot_seed);
        self.turn.delegated = true;
        self.turn.thought = Thinking::ask(cx, known, level, seed, &mut self.turn.beat);
        if self.turn.thought.is_none() {
            self.play_for(known.seat(), cheap_move(known, level, seed), cx);
        }
    }

    pub(super) fn hint(&mut self, seat: Seat, cx: &mut Context<'_, '_>) -> Result<(), Refusal> {
        self.owed(seat).ok_or(Refusal::NotAsked)?;
        let known = self.mover_knowledge().ok_or(Refusal::AskedToPlayAgain)?;
        match self.turn.hint {
            Some(Hint::Coming(_)) => {}
            Some(Hint::Ready(action)) => self.give_hint(seat, action, cx),
            None => match Thinking::ask(cx, &known, Level::Hard, self.bot_seed, &mut None) {
                Some(id) => self.turn.hint = Some(Hint::Coming(id)),
                None => self.give_hint(seat, cheap_move(&known, Level::Hard, self.bot_seed), cx),
            },
        }
        Ok(())
    }

    fn play_for(&mut self, seat: Seat, action: Action, cx: &mut Context<'_, '_>) {
        if Record::writes(action) && self.holder(seat) != Some(Holder::Bot) {
            let moves = &mut self.stand_ins[seat.index()];
            *moves = moves.saturating_add(1);
        }
        self.play(seat, action, cx).expect("a bot's move is legal");
    }

    fn give_hint(&mut self, seat: Seat, action: Action, cx: &mut Context<'_, '_>) {
        self.turn.hint = Some(Hint::Ready(action));
        let asker = self.audience.conn(seat).filter(|_| !self.turn.delegated);
        cx.out.broadcast(asker, ServerLine::Hint(action.into()));
    }

    pub(super) fn mover_knowledge(&self) -> Option<Knowledge> {
        let deal = self.deal.as_ref()?;
        Some(deal.knowledge(deal.turn()?))
    }
}

fn cheap_move(known: &Knowledge, level: Level, seed: u64) -> Action {
    bot::decide(known, level, Budget::ZERO, seed).expect("it is this seat's turn")
}
