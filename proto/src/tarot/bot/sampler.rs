//! Deals of the hidden cards that agree with all that was seen, the likelier ones more often.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tinyvec::ArrayVec;

use super::clues::{Clues, HOLDERS, Holder, NAT};
use super::instinct::length;
use super::net::Net;
use super::world::Holdings;
use crate::tarot::rules::{Card, Cards, Lane};

/// A Metropolis chain over the places of the hidden cards. A step swaps two of them.
pub(super) struct Sampler<'a> {
    clues: &'a Clues<'a>,
    /// The cards that have more than one possible holder, and where each is now.
    loose: ArrayVec<[(Card, u8); 78]>,
    holdings: Holdings,
    lengths: [[u8; 5]; HOLDERS],
    /// Log-likelihoods, by holder and card number.
    holding_odds: [[i16; 78]; HOLDERS],
    /// Log-likelihoods, by holder, lane and length. The Excuse counts as a trump.
    length_odds: [[[i16; 23]; 5]; HOLDERS],
    drawn: u32,
}

/// Swaps alone cannot reach every deal when the clues are tight, so the chain starts afresh.
const RESTART_EVERY: u32 = 32;

impl<'a> Sampler<'a> {
    pub fn new(clues: &'a Clues<'a>, net: Net<'_>) -> Self {
        let mut holding_odds = [[0; 78]; HOLDERS];
        let mut length_odds = [[[0; 23]; 5]; HOLDERS];
        for holder in (0..HOLDERS).filter(|&holder| clues.sizes[holder] > 0) {
            for card in clues.possible[holder] {
                let odds = clues.holding(net.input(), holder, card).score();
                holding_odds[holder][usize::from(card.number())] = odds as i16;
            }
            for lane in Lane::ALL {
                for count in 0..=length(lane, clues.possible[holder]) + 1 {
                    let odds = clues.length(net.input(), holder, lane, count).score();
                    length_odds[holder][lane.index()][count as usize] = odds as i16;
                }
            }
        }
        let (loose, holdings, lengths) = Default::default();
        Self { clues, loose, holdings, lengths, holding_odds, length_odds, drawn: 0 }
    }

    /// The next deal of the hidden cards, or `None` if the clues contradict each other.
    pub fn draw(&mut self, rng: &mut ChaCha8Rng, work: &mut u32) -> Option<Holdings> {
        let mut sweeps = 2;
        if self.drawn.is_multiple_of(RESTART_EVERY) {
            self.restart(rng)?;
            sweeps = 10;
        }
        self.drawn += 1;
        let steps = sweeps * self.loose.len() as u32;
        (0..steps).for_each(|_| self.step(rng));
        // A step takes a small part of the time of a card.
        *work += 1 + steps / 6;
        Some(self.holdings)
    }

    /// Places the cards one by one, never where that would leave the rest without room.
    fn restart(&mut self, rng: &mut ChaCha8Rng) -> Option<()> {
        let Clues { hidden, possible, sizes, .. } = self.clues;
        let holders_of = |card| {
            let fits = |&holder: &Holder| sizes[holder] > 0 && possible[holder].contains(card);
            (0..HOLDERS).filter(fits).fold(0_usize, |set, holder| set | 1 << holder)
        };
        let mut cards: ArrayVec<[(Card, usize); 78]> =
            hidden.iter().map(|card| (card, holders_of(card))).collect();
        cards.shuffle(rng);

        // Hall's theorem: they fit as long as no set of holders is owed more than its room.
        let mut slack = [0_i8; 1 << HOLDERS];
        for (set, slack) in slack.iter_mut().enumerate() {
            let room: usize = members(set).map(|holder| sizes[holder]).sum();
            let owed = cards.iter().filter(|(_, holders)| holders & !set == 0).count();
            *slack = room.checked_sub(owed)? as i8;
        }
        (sizes.iter().sum::<usize>() == cards.len()).then_some(())?;

        (self.loose, self.holdings, self.lengths) = Default::default();
        for (card, holders) in cards {
            let elsewhere = |set: &usize| holders & !set != 0;
            let tight = (0..slack.len()).filter(|set| slack[*set] == 0 && elsewhere(set));
            let open = members(tight.fold(holders, |open, set| open & !set));
            let room = |holder: Holder| sizes[holder] - self.holdings[holder].len();
            let tickets = open.flat_map(|holder| core::iter::repeat_n(holder, room(holder)));
            let holder = tickets.clone().nth(rng.random_range(0..tickets.count().max(1)))?;
            for (set, slack) in slack.iter_mut().enumerate() {
                *slack -= i8::from(set >> holder & 1 == 1 && elsewhere(&set));
            }
            self.holdings[holder] |= Cards::of(card);
            self.lengths[holder][Lane::of(card).index()] += 1;
            if holders.count_ones() > 1 {
                self.loose.push((card, holder as u8));
            }
        }
        Some(())
    }

    #[inline]
    fn step(&mut self, rng: &mut ChaCha8Rng) {
        let bits: u64 = rng.random();
        let pick = |bits: u16| (usize::from(bits) * self.loose.len()) >> 16;
        let (first, second) = (pick(bits as u16), pick((bits >> 16) as u16));
        let ((a, from), (b, to)) = (self.loose[first], self.loose[second]);
        let (from, to) = (usize::from(from), usize::from(to));
        let possible = &self.clues.possible;
        if from == to || !possible[to].contains(a) || !possible[from].contains(b) {
            return;
        }
        let gain = self.gain(from, a, b) + self.gain(to, b, a);
        if gain < log_uniform((bits >> 32) as u32) {
            return;
        }
        for (holder, gone, come) in [(from, a, b), (to, b, a)] {
            self.holdings[holder] = self.holdings[holder].without(gone).with(come);
            self.lengths[holder][Lane::of(gone).index()] -= 1;
            self.lengths[holder][Lane::of(come).index()] += 1;
        }
        (self.loose[first].1, self.loose[second].1) = (to as u8, from as u8);
    }

    /// How much likelier `holder`'s cards get when it trades `gone` for `come`.
    #[inline]
    fn gain(&self, holder: Holder, gone: Card, come: Card) -> i32 {
        let holding = |card: Card| i32::from(self.holding_odds[holder][usize::from(card.number())]);
        let lengthen = |card: Card, by: isize| {
            let lane = Lane::of(card).index();
            let (odds, now) =
                (&self.length_odds[holder][lane], usize::from(self.lengths[holder][lane]));
            i32::from(odds[now.wrapping_add_signed(by)]) - i32::from(odds[now])
        };
        let moved = Lane::of(gone) != Lane::of(come);
        holding(come) - holding(gone)
            + if moved { lengthen(gone, -1) + lengthen(come, 1) } else { 0 }
    }
}

fn members(set: usize) -> impl Iterator<Item = Holder> + Clone {
    (0..HOLDERS).filter(move |holder| set >> holder & 1 == 1)
}

/// The logarithm of `bits` as a fraction of 2³², on the networks' scale. A float's own bits are its
/// logarithm in base 2, to within 0.09.
#[inline]
fn log_uniform(bits: u32) -> i32 {
    let log2 = ((bits | 1) as f32).to_bits() as f32 / (1 << 23) as f32 - (127.0 + 32.0);
    (log2 * core::f32::consts::LN_2 * NAT) as i32
}
