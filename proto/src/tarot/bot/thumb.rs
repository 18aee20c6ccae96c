//! Decisions by rules of thumb.

use crate::tarot::rules::{Action, Bid, Cards, Contract, Knowledge, Phase};

pub(super) fn decide(known: &Knowledge) -> Option<Action> {
    let (board, hand, choices) = (known.board(), known.hand(), known.choices());
    Some(match known.question()? {
        Phase::Bid => {
            let strength = (hand & Cards::TRUMPS).len() + 2 * usize::from(hand.oudlers());
            let takes = board.contract().is_none() && 2 * strength >= hand.len();
            Action::Bid(if takes { Bid::Take(Contract::Prise) } else { Bid::Pass })
        }
        Phase::Call => Action::Call((choices - hand).lowest()?),
        Phase::Discard => {
            Action::Discard(choices.iter().take(board.players().chien_size()).collect())
        }
        Phase::Chelem => Action::Chelem(false),
        Phase::Poignee => Action::Poignee(None),
        Phase::Card | Phase::Over => {
            let winning = choices & board.contest().beating;
            Action::Card(winning.or(choices - board.wild()).or(choices).lowest()?)
        }
    })
}
