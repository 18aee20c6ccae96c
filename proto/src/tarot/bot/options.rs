//! The answers that a bot weighs.

use tinyvec::TinyVec;

use super::instinct;
use super::net::Net;
use super::view::{Relation, View};
use super::world::POINT;
use crate::tarot::rules::{Action, Bid, Card, Cards, Phase, Poignee};

/// People sit down to play, so a bot gives up a little to be the first to take.
const BOLDNESS: f32 = 2.0 * POINT;

/// A legal answer, and what instinct makes of it.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub action: Action,
    /// What it is worth beside the others, `liking` included.
    pub score: f32,
    /// What it is worth beyond the points that it wins.
    pub liking: f32,
}

/// What fills the unused slots of a list.
impl Default for Candidate {
    fn default() -> Self {
        Candidate { action: Action::Chelem(false), score: 0.0, liking: 0.0 }
    }
}

/// The answers to `question` that are worth a thought. There is at least one.
pub(super) fn candidates(
    view: &View<'_>,
    question: Phase,
    choices: Cards,
) -> TinyVec<[Candidate; 32]> {
    let mut candidates = TinyVec::new();
    let mut offer = |action, score: f32| {
        let opens = matches!(action, Action::Bid(Bid::Take(_))) && view.board.taker().is_none();
        let liking = if opens { BOLDNESS } else { 0.0 };
        candidates.push(Candidate { action, score: score + liking, liking });
    };
    match question {
        Phase::Chelem => {
            offer(Action::Chelem(false), 0.0);
            let trumps = view.hand & Cards::TRUMPS;
            if trumps.contains(Card::TWENTY_ONE) && 5 * trumps.len() >= 2 * view.hand.len() {
                offer(Action::Chelem(true), -6.0 * POINT);
            }
        }
        Phase::Poignee => {
            let shown = Poignee::largest(view.board.players(), choices).map(|(_, cards)| cards);
            offer(Action::Poignee(None), 0.0);
            offer(Action::Poignee(shown), if view.attacks() { 2.0 } else { -2.0 } * POINT);
        }
        Phase::Card if choices.contains(Card::PETIT) && ally_holds_trick(view) => {
            offer(Action::Card(Card::PETIT), 0.0);
        }
        _ => {
            let input = Net::trained(view.board.players()).input();
            instinct::options(view, input, |action, input| offer(action, input.score() as f32));
        }
    }
    candidates
}

/// Whether an ally leads the trick with a trump that no other seat can beat. No search is needed to
/// save the petit there, and no level may miss it.
fn ally_holds_trick(view: &View<'_>) -> bool {
    let contest = view.board.contest();
    contest.cards.intersects(Cards::TRUMPS - view.board.wild())
        && view.relation(contest.winner) == Relation::Ally
        && !view.unseen().intersects(contest.beating)
}
