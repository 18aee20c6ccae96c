//! Trying each option in many deals of the hidden cards.

use rand_chacha::ChaCha8Rng;

use super::clues::Clues;
use super::net::Net;
use super::options::Candidate;
use super::race::Race;
use super::sampler::Sampler;
use super::view::View;
use super::world::{ASIDE, Goal, POINT, World};
use super::{Budget, endgame};
use crate::tarot::rules::{Action, Phase};

/// Play is solved exactly from this many cards before the end. Earlier, the same work buys more in
/// deals played by instinct.
const EXACT_CARDS: usize = 12;

/// The best of `candidates`, which come in instinct's order.
///
/// Every option is played in the same deals, so that luck cancels between them.
pub(super) fn best(
    view: View<'_>,
    candidates: &[Candidate],
    budget: Budget,
    rng: &mut ChaCha8Rng,
) -> Option<Action> {
    // The more cards are left, the more luck there is in one deal, and the less in instinct.
    let held = view.hand.len();
    let trust = (held * held) as f32 / 6.0;
    // Instinct has met few hands fit for the highest bids, so it may not rule a bid out.
    let doubt = if view.board.phase() == Phase::Bid { 8.0 * POINT } else { f32::INFINITY };
    let floor = candidates.first()?.score - doubt;
    let mut race = Race::new(candidates.iter().map(|option| option.score.max(floor)), trust);
    if budget > Budget::ZERO && !race.is_over() {
        run(&mut race, view, candidates, budget, rng);
    }
    candidates.get(race.leader()).map(|option| option.action)
}

/// Stops early if the race is decided, or if what the seat was told fits no deal.
fn run(
    race: &mut Race,
    view: View<'_>,
    candidates: &[Candidate],
    Budget(budget): Budget,
    rng: &mut ChaCha8Rng,
) -> Option<()> {
    let (net, goal, clues) =
        (Net::trained(view.board.players()), Goal::new(&view), Clues::new(view));
    let cards_left =
        view.hand.len() * view.board.players().count() - view.board.trick().cards.len();
    let exact = view.board.phase() == Phase::Card && cards_left <= EXACT_CARDS;
    let (mut sampler, mut work) = (Sampler::new(&clues, net), 0);
    while work < budget && !race.is_over() {
        let mut holdings = sampler.draw(rng, &mut work)?;
        holdings[view.seat.index()] = view.hand;
        holdings[ASIDE] |= view.discard;
        let world = World { board: *view.board, memory: *view.memory, holdings };
        race.lap(|option| {
            let Candidate { action, liking, .. } = candidates[option];
            let worth = match exact {
                true => endgame::solve(&world, &goal, view.seat, action, &mut work, budget)?,
                false => goal.worth(&world.play_out(net, view.seat, action, &mut work)),
            };
            Some(worth + liking)
        })?;
    }
    Some(())
}
