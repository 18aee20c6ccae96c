//! Self-play, which makes the networks' weights from nothing.

mod model;

use alloc::vec::Vec;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::model::{MOST_TERMS, Model, Rows};
use super::clues::{Clues, HOLDERS, NAT};
use super::net::Net;
use super::view::{Memory, View};
use super::world::{ASIDE, Goal, POINT, World};
use super::{gumbel, instinct};
use crate::tarot::rules::{Action, Card, Deal, HouseRules, Lane, Layout, Phase, Players, Seat};

/// The step size for the first half of the deals. It then falls to zero.
const RATE: f32 = 6.0;
/// How far behind the favourite an option can be and still be tried often.
const CURIOSITY: f32 = 2.0 * POINT;
/// The chance of going on with an option that scores as well as the favourite.
const STRAYING: f32 = 0.025;

/// Learns the bots' instinct for one table size by playing `deals` deals against itself, and gives
/// the bytes of its weights file. The same arguments give the same bytes.
///
/// At each decision it plays the deal out twice, after its favourite option and after another, and
/// moves the gap between their scores towards the gap between the two results. It also learns to
/// tell the true hidden cards from the same with two swapped.
pub fn train(players: Players, deals: u32, seed: u64) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut model = Model::new(&mut rng);
    let mut bytes = Vec::new();
    for deal in 0..deals {
        if deal % 256 == 0 {
            model.rate = RATE * (2.0 * (1.0 - deal as f32 / deals as f32)).min(1.0);
            bytes = model.bytes();
        }
        // An opening has few decisions and the most luck, so it gets more deals.
        let last = if deal % 3 == 0 { Phase::Card } else { Phase::Discard };
        Lesson { model: &mut model, net: Net::new(&bytes), rng: &mut rng }.play(players, last);
    }
    model.bytes()
}

struct Lesson<'a> {
    model: &'a mut Model,
    net: Net<'a>,
    rng: &'a mut ChaCha8Rng,
}

impl Lesson<'_> {
    /// Plays one deal, learning from each decision up to the phase `last`.
    fn play(&mut self, players: Players, last: Phase) {
        let layout = Layout::shuffled(players, self.rng);
        let board = *Deal::new(layout, players.dealer(0), HouseRules::default()).board();
        let holdings = core::array::from_fn(|at| {
            Seat::from_index(at).map_or(layout.chien(), |seat| layout.hand(seat))
        });
        let mut world = World { board, memory: Memory::of(&board), holdings };
        let mut expected: Option<World> = None;
        while let Some(seat) = world.board.turn().filter(|_| world.board.phase() <= last) {
            let view = world.view(seat);
            if self.rng.random_ratio(1, 16) {
                self.learn_places(view, &world);
            }
            let mut action = instinct::best(self.net, &view);
            if let Some((rival, gap)) = self.rival(&view, action) {
                let end =
                    *expected.get_or_insert_with(|| world.play_out(self.net, seat, action, &mut 0));
                let rival_end = world.play_out(self.net, seat, rival, &mut 0);
                let goal = Goal::new(&view);
                self.learn_gap(&view, [action, rival], goal.worth(&end) - goal.worth(&rival_end));
                // Straying now and then meets the situations that other players bring about.
                if self.rng.random_bool(f64::from(STRAYING / (1.0 + gap / CURIOSITY))) {
                    (action, expected) = (rival, Some(rival_end));
                }
            }
            world.apply(seat, action);
        }
    }

    /// Another option than `favourite`, likelier the better it scores, and how far behind it is.
    fn rival(&mut self, view: &View<'_>, favourite: Action) -> Option<(Action, f32)> {
        let (mut top, mut rival) = (0.0, None);
        instinct::options(view, self.net.input(), |action, input| {
            let score = input.score() as f32;
            let draw = score + gumbel(self.rng) * CURIOSITY;
            if action == favourite {
                top = score;
            } else if rival.is_none_or(|(_, _, best)| draw > best) {
                rival = Some((action, score, draw));
            }
        });
        let (action, gap) = rival.map(|(action, score, _)| (action, (top - score).max(0.0)))?;
        // What is plainly worse teaches little about what is best.
        (self.rng.random::<f32>() * gap < 2.0 * CURIOSITY).then_some((action, gap))
    }

    /// Teaches that the first action of `pair` ended `result` better than the second.
    fn learn_gap(&mut self, view: &View<'_>, pair: [Action; 2], result: f32) {
        let mut terms = [(Rows::default(), 1.0), (Rows::default(), -1.0)];
        instinct::options(view, Rows::default(), |action, rows| {
            if let Some(at) = pair.iter().position(|&other| other == action) {
                terms[at].0 = rows;
            }
        });
        let limit = 60.0 * POINT;
        self.model.learn(&terms, |gap| (result - gap).clamp(-limit, limit) / POINT);
    }

    /// Teaches that the hidden cards of `world` are likelier than the same with two swapped.
    fn learn_places(&mut self, view: View<'_>, world: &World) {
        let clues = Clues::new(view);
        let mut holdings = world.holdings;
        holdings[ASIDE] -= view.discard;
        let places = (0..HOLDERS)
            .flat_map(|at| (holdings[at] & clues.hidden).iter().map(move |card| (card, at)));
        let places: Vec<(Card, usize)> = places.collect();
        for _ in 0..12 {
            let (Some(&(a, from)), Some(&(b, to))) =
                (places.choose(self.rng), places.choose(self.rng))
            else {
                return;
            };
            if from == to || !clues.possible[to].contains(a) || !clues.possible[from].contains(b) {
                continue;
            }
            let mut terms = Vec::with_capacity(MOST_TERMS);
            for (holder, kept, other) in [(from, a, b), (to, b, a)] {
                let truth = holdings[holder];
                for (cards, card, sign) in
                    [(truth, kept, 1.0), (truth.without(kept).with(other), other, -1.0)]
                {
                    terms.push((clues.holding(Rows::default(), holder, card), sign));
                    for lane in [Lane::of(a), Lane::of(b)]
                        .into_iter()
                        .filter(|_| Lane::of(a) != Lane::of(b))
                    {
                        let count = cards.iter().filter(|&card| Lane::of(card) == lane).count();
                        terms.push((
                            clues.length(Rows::default(), holder, lane, count as u32),
                            sign,
                        ));
                    }
                }
            }
            self.model.learn(&terms, |odds| 1.0 / (1.0 + libm::expf(odds / NAT)));
        }
    }
}
