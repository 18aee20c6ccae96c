//! Asking the application to think for the bots, and doing without when it does not.

use slotmap::SlotMap;

use super::{ServerCommand, ServerEvent};
use crate::engine::{Time, Timers};
use crate::tarot::bot::{self, Budget, Level};
use crate::tarot::rules::{Action, Knowledge, Phase};
use crate::tarot::table::{Context, TableId};

/// However long the queue, each thinker has about so many whole budgets of work ahead of it: less
/// than a tenth of a second, which nobody notices in a bot's move.
const BUDGETS_AHEAD: u64 = 16;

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

/// The thoughts that the application holds. One that a table no longer wants still counts, as it
/// still keeps a thinker busy.
#[derive(Debug, Default)]
pub(in crate::tarot) struct Thinking {
    waiting: SlotMap<ThoughtId, (TableId, Time)>,
    timers: Timers<ThoughtId>,
    last_answer: Option<Time>,
    /// Set when a whole timeout went by without any answer, and until the next.
    unanswered: bool,
}

impl Thinking {
    /// Asks for a thought, unless the cheap bot is to decide at once.
    pub fn ask(
        cx: &mut Context<'_, '_>,
        knowledge: &Knowledge,
        level: Level,
        seed: u64,
    ) -> Option<ThoughtId> {
        let (this, config) = (&mut *cx.thinking, cx.config);
        let waiting = this.waiting.len();
        let forced = knowledge.question() == Some(Phase::Card) && knowledge.choices().len() == 1;
        if forced || this.unanswered || waiting >= config.max_thoughts {
            return None;
        }
        let full = level.budget().0;
        let whole_budgets = BUDGETS_AHEAD.saturating_mul(config.thinkers as u64);
        let share = u64::from(full).saturating_mul(whole_budgets) / (waiting as u64 + 1);
        let budget = Budget(share.min(full.into()) as u32);
        if budget == Budget::ZERO {
            return None;
        }
        let id = this.waiting.insert((cx.id, cx.now));
        this.timers.set(id, cx.now + config.thinking_timeout);
        cx.out.emit(ServerEvent::Think(Thought { knowledge: *knowledge, level, budget, seed, id }));
        Some(id)
    }

    /// Notes an answer, and returns the table that asked if it came in time.
    pub fn answered(&mut self, now: Time, decision: Decision) -> Option<TableId> {
        (self.last_answer, self.unanswered) = (Some(now), false);
        let (table, _) = self.waiting.remove(decision.id)?;
        self.timers.cancel(decision.id);
        Some(table)
    }

    /// Gives up on one thought whose time is up.
    pub fn pop_overdue(&mut self, now: Time) -> Option<(TableId, Decision)> {
        let id = self.timers.pop_due(now)?;
        let (table, asked) = self.waiting.remove(id)?;
        self.unanswered = self.last_answer.is_none_or(|at| at <= asked);
        Some((table, Decision { id, action: None }))
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub fn deadline(&self) -> Option<Time> {
        self.timers.deadline()
    }
}
