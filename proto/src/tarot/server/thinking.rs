//! Asking the application to think for the bots, and doing without when it does not.

use core::time::Duration;

use slotmap::SlotMap;

use super::{ServerCommand, ServerEvent};
use crate::engine::{Time, Timers};
use crate::tarot::bot::{self, Budget, Level};
use crate::tarot::rules::{Action, Knowledge, Phase};
use crate::tarot::table::{Context, TableId};

/// However long the queue, each thinker has about so many whole budgets of work ahead of it: less
/// than a tenth of a second, which nobody notices in a bot's move.
const BUDGETS_AHEAD: u64 = 16;
/// A beat grows by one `bot_pace` for so many thoughts that are ahead at each thinker, up to
/// `SLOWEST_BEAT` of them, so that the queue seldom makes a thought miss its first.
const THOUGHTS_IN_A_PACE: usize = 8;
const SLOWEST_BEAT: usize = 5;

/// A decision to be made away from the loop. It holds only what its seat has seen.
#[derive(Clone, Copy, Debug)]
pub struct Thought {
    /// What the seat knows.
    pub knowledge: Knowledge,
    /// How well it is to play.
    pub level: Level,
    /// The level's budget, or less when many thoughts are waiting.
    pub budget: Budget,
    /// With the other three, it repeats the decision.
    pub seed: u64,
    id: ThoughtId,
}

impl Thought {
    /// Does the work, which is slow.
    pub fn think(&self) -> ServerCommand {
        self.answer(bot::decide(&self.knowledge, self.level, self.budget, self.seed))
    }

    /// Answers with the choice of a bot of your own. For none, or an illegal one, the cheap bot
    /// chooses.
    pub fn answer(&self, action: Option<Action>) -> ServerCommand {
        ServerCommand::Decided(Decision { id: self.id, action })
    }
}

/// The outcome of a [`Thought`]. One that comes too late is dropped.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub(in crate::tarot) id: ThoughtId,
    pub(in crate::tarot) action: Option<Action>,
}

slotmap::new_key_type! {
    pub(in crate::tarot) struct ThoughtId;
}

/// The moments at which a decision may be shown. They are fixed before its thought starts, so they
/// say nothing of how hard it was.
#[derive(Clone, Copy, Debug)]
pub(in crate::tarot) struct Beat {
    start: Time,
    length: Duration,
}

impl Beat {
    fn next(self, now: Time) -> Time {
        if self.length.is_zero() {
            return now;
        }
        let beats = (now - self.start).as_nanos().div_ceil(self.length.as_nanos()).max(1);
        self.start + self.length.saturating_mul(beats.try_into().unwrap_or(u32::MAX))
    }
}

#[derive(Debug)]
struct Pending {
    table: TableId,
    asked: Time,
    /// None for a poignée. Only a hand that has one is asked, so it shares the beat of its card.
    beat: Option<Beat>,
    /// Set while it waits for its beat.
    decision: Option<Decision>,
}

/// The thoughts that the application holds, and the decisions that wait for their beat. A thought
/// that a table no longer wants still counts, as it still keeps a thinker busy.
#[derive(Debug, Default)]
pub(in crate::tarot) struct Thinking {
    pending: SlotMap<ThoughtId, Pending>,
    /// How many of those have no decision yet.
    waiting: usize,
    timers: Timers<ThoughtId>,
    last_answer: Option<Time>,
    /// Set when a whole timeout went by without any answer, and until the next.
    unanswered: bool,
}

impl Thinking {
    /// Asks for a thought, unless the cheap bot is to decide at once. Neither that nor the `beat`,
    /// which it sets if there is none, depends on the hand: even a forced card is thought of.
    pub fn ask(
        cx: &mut Context<'_, '_>,
        knowledge: &Knowledge,
        level: Level,
        seed: u64,
        beat: &mut Option<Beat>,
    ) -> Option<ThoughtId> {
        let (this, config) = (&mut *cx.thinking, cx.config);
        let waiting = this.waiting;
        if this.unanswered || waiting >= config.max_thoughts {
            return None;
        }
        let full = level.budget().0;
        let whole_budgets = BUDGETS_AHEAD.saturating_mul(config.thinkers as u64);
        let share = u64::from(full).saturating_mul(whole_budgets) / (waiting as u64 + 1);
        let budget = Budget(share.min(full.into()) as u32);
        if budget == Budget::ZERO {
            return None;
        }
        let paces = (1 + waiting / config.thinkers / THOUGHTS_IN_A_PACE).min(SLOWEST_BEAT);
        let length = config.bot_pace.saturating_mul(paces as u32);
        let beat = Some(*beat.get_or_insert(Beat { start: cx.now, length }));
        let beat = beat.filter(|_| knowledge.question() != Some(Phase::Poignee));
        let id = this.pending.insert(Pending { table: cx.id, asked: cx.now, beat, decision: None });
        this.waiting += 1;
        this.timers.set(id, cx.now + config.thinking_timeout);
        cx.out.emit(ServerEvent::Think(Thought { knowledge: *knowledge, level, budget, seed, id }));
        Some(id)
    }

    /// Notes an answer, and returns the table that is to have it at once, if any.
    pub fn answered(&mut self, now: Time, decision: Decision) -> Option<TableId> {
        (self.last_answer, self.unanswered) = (Some(now), false);
        let pending = self.pending.get_mut(decision.id).filter(|it| it.decision.is_none())?;
        self.waiting -= 1;
        if let Some(due) = pending.beat.map(|beat| beat.next(now)).filter(|&due| due > now) {
            pending.decision = Some(decision);
            self.timers.set(decision.id, due);
            return None;
        }
        self.timers.cancel(decision.id);
        self.pending.remove(decision.id).map(|pending| pending.table)
    }

    /// Takes one decision whose beat has come, or gives up on one thought whose time is up.
    pub fn pop_due(&mut self, now: Time) -> Option<(TableId, Decision)> {
        let id = self.timers.pop_due(now)?;
        let Pending { table, asked, decision, .. } = self.pending.remove(id)?;
        if decision.is_none() {
            self.waiting -= 1;
            self.unanswered = self.last_answer.is_none_or(|at| at <= asked);
        }
        Some((table, decision.unwrap_or(Decision { id, action: None })))
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn deadline(&self) -> Option<Time> {
        self.timers.deadline()
    }
}
