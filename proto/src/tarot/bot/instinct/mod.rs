//! A bot's first thought: a few sensible options, each described to a network that scores it.

mod opening;
mod play;

use super::net::{Input, Net, Sum};
use super::view::View;
use crate::tarot::rules::{Action, Card, Cards, Lane, Phase};

/// The option that the network likes best, for the seat to act.
#[inline]
pub(super) fn best(net: Net<'_>, view: &View<'_>) -> Action {
    if view.board.phase() == Phase::Card {
        return Action::Card(best_card(net, view));
    }
    // Only a chelem has no option, and instinct never announces one.
    let mut best = (i32::MIN, Action::Chelem(false));
    options(view, net.input(), |action, input| {
        if input.score() > best.0 {
            best = (input.score(), action);
        }
    });
    best.1
}

#[inline]
fn best_card(net: Net<'_>, view: &View<'_>) -> Card {
    let legal = view.board.choices(Phase::Card, view.hand);
    let mut best = (i32::MIN, legal.lowest().unwrap_or(Card::EXCUSE));
    if legal != Cards::of(best.1) {
        play::cards(view, legal, false, net.input(), |card, input: Sum<'_>| {
            best = best.max((input.score(), card));
        });
    }
    best.1
}

/// Offers each option worth a thought, with its features. Announcements have none.
pub(super) fn options<I: Input>(view: &View<'_>, input: I, mut offer: impl FnMut(Action, I)) {
    let choices = view.board.choices(view.board.phase(), view.hand);
    match view.board.phase() {
        Phase::Bid => opening::bids(view, input, offer),
        Phase::Call => opening::calls(view, choices, input, offer),
        Phase::Discard => opening::discards(view, choices, input, offer),
        Phase::Card => {
            let every_card = view.hand.len() <= 5;
            play::cards(view, choices, every_card, input, |card, input| {
                offer(Action::Card(card), input)
            });
        }
        Phase::Chelem | Phase::Poignee | Phase::Over => {}
    }
}

/// The jack, knight, queen and king of a suit's bits, as a value below 16.
#[inline]
fn courts(bits: u32) -> u32 {
    bits >> 10 & 15
}

/// How many cards of `lane` are among `cards`.
#[inline]
pub(super) fn length(lane: Lane, cards: Cards) -> u32 {
    count(lane.bits(cards))
}

/// The cards in a lane's bits. A table beats `count_ones` where that is not one instruction.
#[inline]
fn count(bits: u32) -> u32 {
    static COUNTS: [u8; 2048] = {
        let (mut counts, mut bits) = ([0; 2048], 0_usize);
        while bits < 2048 {
            counts[bits] = bits.count_ones() as u8;
            bits += 1;
        }
        counts
    };
    (COUNTS[bits as usize % 2048] + COUNTS[(bits >> 11) as usize % 2048]).into()
}

/// Cards that play alike share a class.
pub(super) const CLASSES: u32 = 16;

#[inline]
pub(super) fn class(card: Card) -> u32 {
    const PLAIN: [u8; 14] = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6];
    const TRUMPS: [u8; 22] =
        [7, 8, 8, 8, 8, 9, 9, 9, 9, 10, 10, 10, 10, 11, 11, 11, 12, 12, 13, 13, 14, 15];
    static CLASS: [u8; 78] = {
        let (mut classes, mut number) = ([0; 78], 0);
        while number < 78 {
            classes[number] = if number < 56 { PLAIN[number % 14] } else { TRUMPS[number - 56] };
            number += 1;
        }
        classes
    };
    CLASS[usize::from(card.number())].into()
}
