//! The options before the first card: bids, calls and discards.

use core::cmp::Reverse;

use tinyvec::ArrayVec;

use super::{count, courts, length};
use crate::tarot::bot::net::{Head, Input};
use crate::tarot::bot::view::View;
use crate::tarot::rules::{Action, Bid, Card, Cards, Lane};

pub(super) fn bids<I: Input>(view: &View<'_>, input: I, mut offer: impl FnMut(Action, I)) {
    let (board, hand) = (view.board, view.hand);
    let spoken = board.bids().iter().flatten().count() as u32;
    let mut input = trumps(input.ask(Head::Bid), hand)
        .with(spoken, 5)
        .with(board.contract().map_or(0, |contract| 1 + contract as u32), 5)
        .with((hand & Cards::KINGS).len() as u32, 5)
        .with(u32::from((hand & Cards::COURTS).points().halves()) / 3, 24);
    let mut suits = Lane::PLAIN.map(|lane| lane.bits(hand));
    suits.sort_unstable_by_key(|&bits| (count(bits), bits));
    for bits in suits {
        input = input.with(count(bits), 11).with(courts(bits), 16);
    }
    for bid in board.legal_bids() {
        let rank = Bid::ALL.iter().filter(|&&other| other < bid).count() as u32;
        // One feature has too little range to move every unit, so the bid is given thrice.
        offer(Action::Bid(bid), input.with(rank, 5).with(rank, 5).with(rank, 5));
    }
}

pub(super) fn calls<I: Input>(
    view: &View<'_>,
    choices: Cards,
    input: I,
    mut offer: impl FnMut(Action, I),
) {
    let input = trumps(input.ask(Head::Call), view.hand)
        .with(view.board.contract().map_or(0, |contract| contract as u32), 4)
        .with((view.hand & Cards::KINGS).len() as u32, 5);
    for card in choices {
        let bits = Lane::of(card).bits(view.hand);
        let input = input.with(view.hand.contains(card), 2).with(count(bits), 9);
        offer(Action::Call(card), input.with(courts(bits), 16));
    }
}

/// Each discard empties up to two suits as far as it can, then fills up in one of three ways.
pub(super) fn discards<I: Input>(
    view: &View<'_>,
    choices: Cards,
    input: I,
    mut offer: impl FnMut(Action, I),
) {
    let (hand, size) = (view.hand, view.board.players().chien_size());
    let input = trumps(input.ask(Head::Discard), hand);
    let called = view.board.called().map(Lane::of);
    let mut describe = |discard: Cards| {
        let kept = hand - discard;
        let mut lanes = Lane::PLAIN;
        lanes.sort_unstable_by_key(|&lane| (length(lane, kept), lane.bits(kept), lane.index()));
        let mut input = input.with(u32::from(discard.points().halves()) / 2, 20);
        for lane in lanes {
            let bits = lane.bits(kept);
            input = input
                .with(count(bits) * 2 + (bits >> 13), 24)
                .with(courts(bits), 16)
                .with(length(lane, discard), 7)
                .with(if called == Some(lane) { 1 + count(bits) } else { 0 }, 7);
        }
        offer(Action::Discard(discard), input);
    };
    if choices.intersects(Cards::TRUMPS) {
        return describe(choices.iter().take(size).collect());
    }

    let rank = |card: &Card| card.rank().map_or(0, |rank| rank.value());
    let guarded = |card: &Card| hand.intersects(Lane::of(*card).cards() & Cards::KINGS);
    let suit_length = |card: &Card| length(Lane::of(*card), hand);
    let mut orders = [choices.iter().collect::<ArrayVec<[Card; 30]>>(); 3];
    orders[0].sort_unstable_by_key(|c| (guarded(c), Reverse(c.points()), suit_length(c), *c));
    orders[1].sort_unstable_by_key(|c| (suit_length(c), Lane::of(*c).index(), Reverse(rank(c))));
    orders[2].sort_unstable_by_key(|c| (guarded(c) && rank(c) > 11, Reverse(rank(c)), *c));

    let mut shortest = Lane::PLAIN.map(|lane| choices & lane.cards());
    shortest.sort_unstable_by_key(|suit| (suit.len(), suit.lowest()));
    let [a, b, c, _] = shortest;
    let none = Cards::EMPTY;
    let mut offered = ArrayVec::<[Cards; 24]>::new();
    for (first, second) in [(none, none), (a, none), (b, none), (c, none), (a, b), (b, a), (a, c)] {
        for order in &orders {
            let emptied = first.iter().rev().chain(second.iter().rev());
            let rest = order.iter().copied().filter(|&card| !(first | second).contains(card));
            let discard = emptied.chain(rest).take(size).collect();
            if !offered.contains(&discard) {
                offered.push(discard);
                describe(discard);
            }
        }
    }
}

fn trumps<I: Input>(input: I, hand: Cards) -> I {
    let bits = Lane::TRUMPS.bits(hand);
    let oudlers = (bits & 1) | (bits >> 20) << 1 | u32::from(hand.contains(Card::EXCUSE)) << 2;
    input
        .with(count(bits), 15)
        .with(oudlers, 8)
        .with(if bits & 1 == 1 { count(bits) } else { 0 }, 12)
        .with(bits >> 17 & 7, 8)
        .with(count(bits >> 12 & 31), 6)
}
