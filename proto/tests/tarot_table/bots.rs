//! Thinking off the loop, and hints.

use oudler_proto::tarot::bot::Level;
use oudler_proto::tarot::rules::{Action, Bid, Card, Contract};
use oudler_proto::tarot::{ServerConfig, ServerEvent, Thought};

use crate::rig::{Rig, after, config, secs};

fn thinking() -> Rig {
    Rig::new(ServerConfig { thinkers: 1, bot_pace: secs(0), ..config() })
}

fn thoughts(rig: &mut Rig) -> Vec<Thought> {
    let thought = |event| if let ServerEvent::Think(it) = event { Some(it) } else { None };
    rig.events.drain(..).filter_map(thought).collect()
}

#[test]
fn a_bot_plays_what_the_application_answers_if_that_is_legal() {
    let mut rig = thinking();
    let [ann] = rig.table("solo 3", "level=medium");
    rig.answer(ann, "SAY_bid PASSE");
    let [thought] = thoughts(&mut rig)[..] else { panic!("one bot is to move") };
    assert_eq!((thought.knowledge.seat().place(), thought.level), (2, Level::Medium));
    let answer = thought.answer(Some(Action::Bid(Bid::Take(Contract::Contre))));
    rig.command(answer.clone());
    rig.command(answer);
    assert_eq!(after(&rig.heard(ann), "INFO_bids"), "PASSE CONTRE - - -");
    let [thought] = thoughts(&mut rig)[..] else { panic!("one bot is to move") };
    rig.command(thought.answer(Some(Action::Card(Card::EXCUSE))));
    assert_eq!(after(&rig.heard(ann), "INFO_bids"), "PASSE CONTRE PASSE - -");
}

#[test]
fn an_application_that_never_answers_is_waited_for_once() {
    let mut rig = thinking();
    let [ann] = rig.table("solo 4", "");
    rig.step(&[ann]);
    rig.wait(config().thinking_timeout);
    rig.play_until(&[ann], "play_again");
    assert_eq!(thoughts(&mut rig).len(), 1);
}

#[test]
fn budgets_shrink_under_load() {
    let mut rig = thinking();
    for n in 0..200 {
        let conn = rig.enter("Ann", &format!("create solo 4 t{n}"));
        rig.step(&[conn]);
    }
    let budgets: Vec<_> = thoughts(&mut rig).iter().map(|thought| thought.budget.0).collect();
    assert_eq!(budgets[..16], [Level::Hard.budget().0; 16]);
    assert!(budgets[190] < budgets[0] / 10);
    assert!(budgets.iter().sum::<u32>() < 60 * budgets[0]);
}

#[test]
fn a_hint_is_thought_of_once_and_goes_to_the_asker_alone() {
    let mut rig = thinking();
    let [ann, bob, _] = rig.table("tarot 3", "");
    assert!(rig.ask(bob, "ASK_hint")[0].starts_with("ERROR unexpected"));
    assert!(rig.ask(ann, "ASK_hint").is_empty() && rig.ask(ann, "ASK_hint").is_empty());
    let [thought] = thoughts(&mut rig)[..] else { panic!("one hint is wanted") };
    rig.command(thought.answer(Some(Action::Bid(Bid::Take(Contract::Garde)))));
    assert_eq!(rig.heard(ann), ["INFO_hint SAY_bid GARDE"]);
    assert_eq!(rig.ask(ann, "ASK_hint"), ["INFO_hint SAY_bid GARDE"]);
    assert!(rig.heard(bob).is_empty());

    // One that comes after the move is dropped.
    rig.step(&[ann]);
    rig.say(bob, "ASK_hint");
    rig.step(&[bob]);
    rig.heard(bob);
    rig.wait(secs(5));
    assert!(rig.heard(bob).is_empty());
}

#[test]
fn hints_alone_play_whole_deals() {
    let mut rig = Rig::new(config());
    let [ann] = rig.table("solo 5", "");
    while rig.finished().len() < 20 {
        let answer = match rig.topic(ann) {
            "play_again" => "SAY_play_again YES".into(),
            _ => after(&rig.ask(ann, "ASK_hint"), "INFO_hint").to_owned(),
        };
        rig.answer(ann, &answer);
    }
}
