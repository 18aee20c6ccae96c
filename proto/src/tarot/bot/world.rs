//! An imagined deal, with every card placed, and what it is worth.

use super::instinct;
use super::net::Net;
use super::view::{Memory, View};
use crate::tarot::rules::{Action, Board, Cards, Contract, Phase, Seat};

/// Where the cards not yet played are: with each seat, and then aside.
pub(super) type Holdings = [Cards; Seat::MAX + 1];
pub(super) const ASIDE: usize = Seat::MAX;

/// A deal that a bot plays in thought. It trusts its actions to be legal.
#[derive(Clone, Copy)]
pub(super) struct World {
    pub board: Board,
    pub memory: Memory,
    pub holdings: Holdings,
}

impl World {
    #[inline]
    pub fn view(&self, seat: Seat) -> View<'_> {
        let discarded = self.board.taker() == Some(seat) && !self.board.chien().is_empty();
        View {
            board: &self.board,
            memory: &self.memory,
            seat,
            hand: self.holdings[seat.index()],
            discard: if discarded { self.holdings[ASIDE] } else { Cards::EMPTY },
        }
    }

    #[inline]
    pub fn apply(&mut self, seat: Seat, action: Action) {
        match action {
            Action::Card(card) => {
                self.memory.note(&self.board, &self.board.contest(), seat, card);
                self.holdings[seat.index()] -= Cards::of(card);
            }
            Action::Discard(cards) => {
                self.holdings[seat.index()] -= cards;
                self.holdings[ASIDE] = cards;
            }
            _ => {}
        }
        self.board.advance(action);
        if let (Phase::Discard, Some(taker)) = (self.board.phase(), self.board.turn()) {
            let chien = core::mem::take(&mut self.holdings[ASIDE]);
            self.board.show_chien(chien);
            self.holdings[taker.index()] |= chien;
        }
    }

    /// The deal after `action`, played to its end by instinct. Each action adds one to `work`.
    pub fn play_out(&self, net: Net<'_>, seat: Seat, action: Action, work: &mut u32) -> Self {
        let mut world = *self;
        world.apply(seat, action);
        *work += 1;
        while let Some(seat) = world.board.turn() {
            world.apply(seat, instinct::best(net, &world.view(seat)));
            *work += 1;
        }
        world
    }
}

/// How a seat values the end of a deal when it has a decision to make.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    seat: Seat,
    /// Brings a score to the scale of the networks' output.
    scale: f32,
    /// Making the contract is a step in the score. Far from the end, a slope this many card points
    /// wide on each side has the same mean and much less noise.
    blur: f32,
}

/// The networks' output for one card point, once the contract is known.
pub(super) const POINT: f32 = 50.0;

impl Goal {
    pub fn new(view: &View<'_>) -> Self {
        let board = view.board;
        let shares = if view.is_taker() { [2, 3, 2][board.players().count() - 3] } else { 1 };
        let stake = match board.phase() {
            Phase::Bid => 12,
            _ => shares * board.contract().map_or(1, Contract::multiplier),
        };
        let blur = view.hand.len().saturating_sub(4) as f32 * 0.75;
        Self { seat: view.seat, scale: POINT / stake as f32, blur: blur.clamp(0.25, 9.0) }
    }

    /// What the finished `world` is worth, misères apart.
    pub fn worth(&self, world: &World) -> f32 {
        let Some(settled) = world.board.settle(world.holdings[ASIDE]) else { return 0.0 };
        let score = settled.score;
        let lead = f32::from(settled.outcome.points.halves()) / 2.0 - score.target as f32 + 0.25;
        let smoothing = (lead / self.blur).clamp(-1.0, 1.0) - if score.made { 1.0 } else { -1.0 };
        let unit = score.unit as f32 + smoothing * (25 * score.multiplier) as f32;
        let shares = match settled.partner {
            Some(partner) if self.seat == partner => 1.0,
            Some(_) if self.seat == settled.taker => 2.0,
            None if self.seat == settled.taker => settled.outcome.players.count() as f32 - 1.0,
            _ => -1.0,
        };
        unit * shares * self.scale
    }
}
