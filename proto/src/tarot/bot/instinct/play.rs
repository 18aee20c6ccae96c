//! The cards worth playing, and what matters about each.

use super::{CLASSES, class, count, courts, length};
use crate::tarot::bot::net::{Head, Input};
use crate::tarot::bot::view::{Relation, View};
use crate::tarot::rules::{Card, Cards, Lane};

/// Offers the `legal` cards that differ in a way that matters, or every one of them.
#[inline(always)]
pub(super) fn cards<I: Input>(
    view: &View<'_>,
    legal: Cards,
    every_card: bool,
    input: I,
    mut offer: impl FnMut(Card, I),
) {
    let (board, hand, contest) = (view.board, view.hand, view.board.contest());
    let unseen = view.unseen();
    let behind = Behind::new(view);
    let led = contest.led.lowest().map(Lane::of);
    let head = match (led.is_some(), view.attacks()) {
        (false, true) => Head::AttackLead,
        (false, false) => Head::DefenceLead,
        (true, true) => Head::AttackFollow,
        (true, false) => Head::DefenceFollow,
    };
    let mut input = situation(view, &behind, input.ask(head));
    let mut winner = 0;
    if let Some(led) = led {
        winner = view.relation(contest.winner) as u32;
        input = trick(view, &behind, led, winner, input);
    } else {
        input = input.with(0_u32, TRICK_ROWS);
    }

    for lane in Lane::ALL {
        let playable = lane.bits(legal);
        let excuse = lane == Lane::TRUMPS && legal.contains(Card::EXCUSE);
        if playable == 0 && !excuse {
            continue;
        }
        let (mine, theirs) = (lane.bits(hand), lane.bits(unseen));
        let (beating, threats) = (lane.bits(contest.beating), lane.bits(behind.threats));
        let trumps = u32::from(lane == Lane::TRUMPS);
        let plain = |value: u32| if trumps == 1 { 0 } else { 1 + value };
        let opened_by_taker = view.memory.opener[lane.index()] == board.taker();
        let rounds = u32::from(view.memory.rounds[lane.index()].min(3));
        let called = board.called().filter(|&card| Lane::of(card) == lane);
        let input = input
            .with(plain(count(mine)), 10)
            .with(plain(count(theirs)), 13)
            .with(plain(courts(mine)), 17)
            .with(plain(courts(theirs)), 17)
            .with(plain(behind.voids(lane)), 17)
            .with(rounds * 4 + u32::from(opened_by_taker) * 2 + trumps, 16)
            .with(
                match called {
                    Some(card) => 4 + u32::from(unseen.contains(card)),
                    None => plain(length(lane, board.chien() & unseen).min(2)),
                },
                6,
            );
        let mut picks = if every_card { playable } else { picks(lane, playable, beating, led) };
        picks |= u32::from(excuse) << 21;
        while picks != 0 {
            let bit = picks.trailing_zeros();
            picks &= picks - 1;
            let card = lane.card(bit);
            let wins = beating >> bit & 1;
            let place = u32::from(mine >> bit > 1) + 2 * u32::from(mine & ((1 << bit) - 1) != 0);
            let input = input
                .with(class(card) * 2 + wins, CLASSES * 2)
                .with(class(card) * 3 + if wins == 1 { 0 } else { winner }, CLASSES * 3)
                .with(count(threats >> bit).min(5) * 4 + trumps * 2 + wins, 24)
                .with(count(theirs >> bit).min(3) * 8 + place * 2 + trumps, 32);
            offer(card, input);
        }
    }
}

/// The lowest and highest of a suit; when following, the cheapest winner and the courts too.
#[inline(always)]
fn picks(lane: Lane, playable: u32, beating: u32, led: Option<Lane>) -> u32 {
    let lowest = |bits: u32| bits & bits.wrapping_neg();
    let highest = |bits: u32| bits & 1 << (bits | 1).ilog2();
    let ends = lowest(playable) | highest(playable);
    if lane == Lane::TRUMPS {
        let second = if led.is_some() { highest(playable & !ends) } else { 0 };
        ends | lowest(playable & !1) | second
    } else if led == Some(lane) {
        ends | lowest(playable & beating) | playable & 15 << 10
    } else {
        ends
    }
}

#[inline(always)]
fn situation<I: Input>(view: &View<'_>, behind: &Behind, input: I) -> I {
    let (board, hand, unseen) = (view.board, view.hand, view.unseen());
    let (mine, theirs) = (Lane::TRUMPS.bits(hand), Lane::TRUMPS.bits(unseen));
    let taker = board.taker().unwrap_or(view.seat);
    let seats = board.players().count();
    let to_taker = taker.index() + if taker < view.seat { seats } else { 0 } - view.seat.index();
    let petit = [hand, board.contest().cards, unseen & board.chien(), unseen]
        .iter()
        .fold(0, |found, cards| found * 2 + u32::from(cards.contains(Card::PETIT)));
    let masters = count(mine >> (theirs | 1).ilog2()).min(3);
    let taker_has_trumps = (unseen - view.memory.lacks[taker.index()]).intersects(Cards::TRUMPS);
    input
        .with((board.players().hand_size() - board.tricks().len()) as u32 - 1, 20)
        .with(to_taker as u32 * 5 + board.trick().cards.len() as u32, 25)
        .with(count(mine), 12)
        .with(count(theirs), 16)
        .with(petit * 2 + u32::from(hand.contains(Card::EXCUSE)), 18)
        .with(masters * 4 + u32::from(taker_has_trumps) * 2 + (theirs >> 20), 16)
        .with(behind.foes_with_trumps.min(3) * 3 + behind.allies_with_trumps.min(2), 12)
        .with(
            length(Lane::TRUMPS, board.played_by(taker)) / 2 * 2
                + u32::from(view.hidden_call().is_some()),
            12,
        )
}

/// The rows that [`trick`] takes.
const TRICK_ROWS: u32 = 24 + 12 + 17 + 17 + 11 + 9;

#[inline(always)]
fn trick<I: Input>(view: &View<'_>, behind: &Behind, led: Lane, winner: u32, input: I) -> I {
    let contest = view.board.contest();
    let unseen = led.bits(view.unseen());
    let trumped = u32::from(contest.cards.intersects(Cards::TRUMPS));
    let threats = behind.threats & contest.beating;
    let open = u32::from(threats.intersects(contest.led))
        + 2 * u32::from(threats.intersects(Cards::TRUMPS));
    let plain = |value: u32| if led == Lane::TRUMPS { 0 } else { 1 + value };
    let stake = (contest.cards - view.board.wild()).points().halves();
    input
        .with(winner * 8 + open * 2 + trumped, 24)
        .with(u32::from(stake).saturating_sub(view.board.trick().cards.len() as u32) / 2, 12)
        .with(plain(behind.voids(led)), 17)
        .with(plain(courts(unseen)), 17)
        .with(plain(count(unseen)), 11)
        .with(behind.foes.min(2) * 3 + behind.allies.min(2), 9)
}

/// What is known of the seats that play after this one in the trick.
#[derive(Default)]
struct Behind {
    /// The cards that those who are not known allies may hold.
    threats: Cards,
    foes: u32,
    allies: u32,
    foes_with_trumps: u32,
    allies_with_trumps: u32,
    /// Four bits for each suit: a foe or an ally is void in it, with or without trumps.
    voids: u32,
}

impl Behind {
    #[inline(always)]
    fn new(view: &View<'_>) -> Self {
        let (board, unseen) = (view.board, view.unseen());
        let mut behind = Self::default();
        let mut seat = view.seat;
        for _ in board.trick().cards.len() + 1..board.players().count() {
            seat = board.players().after(seat);
            let elsewhere = if board.taker() == Some(seat) { Cards::EMPTY } else { board.chien() };
            let may_hold = unseen - view.memory.lacks[seat.index()] - elsewhere;
            let trumps = u32::from(may_hold.intersects(Cards::TRUMPS));
            let void = |lane: Lane| u32::from(lane.bits(may_hold) == 0) << (4 * lane.index());
            let voids = Lane::PLAIN.into_iter().map(void).sum::<u32>() << trumps;
            // An unknown seat is more likely a defender.
            let relation = view.relation(seat);
            let ally =
                relation == Relation::Ally || relation == Relation::Unknown && !view.attacks();
            if relation != Relation::Ally {
                behind.threats |= may_hold;
            }
            let (ally, foe) = (u32::from(ally), u32::from(!ally));
            behind.voids |= voids << (2 * ally);
            behind.allies += ally;
            behind.foes += foe;
            behind.allies_with_trumps += ally & trumps;
            behind.foes_with_trumps += foe & trumps;
        }
        behind
    }

    #[inline(always)]
    fn voids(&self, lane: Lane) -> u32 {
        self.voids >> (4 * lane.index()) & 15
    }
}
