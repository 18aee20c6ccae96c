//! Exact play of the last tricks, with every card face up.

use super::world::{ASIDE, Goal, World};
use crate::tarot::rules::{Action, Cards, Lane, Phase, Seat};

/// What `action` is worth to `seat` if both sides then play perfectly. Each card adds one to
/// `work`, and there is no answer if that passes `limit`.
pub(super) fn solve(
    world: &World,
    goal: &Goal,
    seat: Seat,
    action: Action,
    work: &mut u32,
    limit: u32,
) -> Option<f32> {
    let board = &world.board;
    let attacks = |seat: Seat| {
        let dealt = world.holdings[seat.index()] | board.played_by(seat);
        board.taker() == Some(seat) || board.called().is_some_and(|card| dealt.contains(card))
    };
    let mut allies = [false; Seat::MAX];
    board
        .players()
        .seats()
        .for_each(|other| allies[other.index()] = attacks(other) == attacks(seat));
    Solver { goal, allies, work, limit }.after(world, seat, action, f32::MIN, f32::MAX)
}

struct Solver<'a> {
    goal: &'a Goal,
    allies: [bool; Seat::MAX],
    work: &'a mut u32,
    limit: u32,
}

impl Solver<'_> {
    /// Alpha-beta: a value outside `low..high` only needs to be on the right side of it.
    fn after(
        &mut self,
        world: &World,
        seat: Seat,
        action: Action,
        mut low: f32,
        mut high: f32,
    ) -> Option<f32> {
        if *self.work >= self.limit {
            return None;
        }
        let mut world = *world;
        world.apply(seat, action);
        *self.work += 1;
        let (seat, cards) = loop {
            let Some(seat) = world.board.turn() else { return Some(self.goal.worth(&world)) };
            let cards = distinct(&world, seat);
            match cards.lowest() {
                Some(only) if cards == Cards::of(only) => world.apply(seat, Action::Card(only)),
                _ => break (seat, cards),
            }
            *self.work += 1;
        };
        let ally = self.allies[seat.index()];
        for card in cards {
            let value = self.after(&world, seat, Action::Card(card), low, high)?;
            (low, high) = if ally { (low.max(value), high) } else { (low, high.min(value)) };
            if low >= high {
                break;
            }
        }
        Some(if ally { low } else { high })
    }
}

/// The legal cards, less those that play just like the one below them.
fn distinct(world: &World, seat: Seat) -> Cards {
    let legal = world.board.choices(Phase::Card, world.holdings[seat.index()]);
    let live = (world.memory.unplayed - world.holdings[ASIDE]) | world.board.contest().cards;
    let small = legal - Cards::COURTS - Cards::OUDLERS;
    let repeats = small.iter().filter_map(|card| {
        (live & Lane::of(card).cards() & Cards::above(card))
            .lowest()
            .filter(|&next| small.contains(next))
    });
    legal - repeats.collect()
}
