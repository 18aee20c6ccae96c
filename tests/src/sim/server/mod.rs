//! The server's process: the bundle, the application around it, and the checks of each step.

mod boot;
mod contract;
mod disk;

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Duration;

use oudler_proto::bundle::{Bundle, Command, Event};
use oudler_proto::engine::{Child, Input, Machine, Time};
use oudler_proto::feed::{self, demo::Tag};
use oudler_proto::ogc::{Registry, RegistryEvent};
use oudler_proto::tarot::bot::Budget;
use oudler_proto::tarot::rules::{Action, Card};
use oudler_proto::tarot::{ServerCommand, ServerEvent, Thought};

use self::contract::Contract;
pub use self::disk::{Disk, Health, Part};
use super::client::Out;
use super::feed::Chaos;
use super::stage::{Phase, Shared, Stage};
use super::visitor;

pub struct Server {
    bundle: Child<Bundle>,
    chaos: Child<feed::Server<Chaos>>,
    /// When the game next changes its world from outside a tick.
    next_meddling: Option<Time>,
    contract: Contract,
    /// The answers that other threads are working on, soonest first.
    answers: VecDeque<(Time, Command)>,
    /// When the disk is next looked at.
    next_write: Option<Time>,
    /// What the wall clock showed at this process's start, going by what it shows now.
    pub wall_origin: Duration,
    stage: Shared,
}

impl Server {
    /// The process ends. After a clean stop, it first finishes its writes.
    pub fn die(&mut self, now: Time, cleanly: bool, out: &mut Out<'_>) {
        let stage = &mut *self.stage.borrow_mut();
        self.chaos.with(out, |feed, _| {
            let (game, world) = feed.parts_mut();
            if cleanly {
                stage.archive.save(game, world, true);
            }
            stage.archive.close(game);
        });
        let writes = if cleanly { usize::MAX } else { stage.dice.below(2) };
        for _ in 0..writes.min(stage.disk.backlog()) {
            write(stage, Duration::ZERO);
        }
        stage.disk.forget_backlog();
        stage.ledger.crashed();
        stage.registry.died(now, cleanly);
    }

    pub fn registry(&self) -> &Registry {
        self.bundle.machine().registry().expect("the bundle has a registry")
    }

    pub fn chaos(&self) -> &feed::Server<Chaos> {
        self.chaos.machine()
    }

    pub fn tag(&self) -> &feed::Server<Tag> {
        self.bundle.machine().feed().expect("the bundle has a feed")
    }

    /// Checks that nothing is left of clients who have long been gone, but the tables that wait.
    pub fn check_empty(&self, stage: &mut Stage) {
        let (registry, tarot) = (self.registry().stats(), self.bundle.machine().tarot());
        let tarot = tarot.expect("the bundle has tables").stats();
        assert_eq!(self.contract.connections(), 0, "connections outlive their clients");
        assert_eq!((tarot.clients, tarot.tables, tarot.thoughts), (0, 0, 0), "tarot leaks");
        assert_eq!((stage.registry.len(), registry.followers), (0, 0), "the registry leaks");
        let keys = stage.disk.stored(Part::Registry).records.keys();
        let keys: Vec<_> = keys.map(|key| key.escape_ascii().to_string()).collect();
        assert!(keys.len() <= 1, "the registry leaves records in its store: {keys:?}");
        if stage.plan.has_store {
            let stored = stage.disk.stored(Part::Tarot);
            assert_eq!(
                stored.records.len(),
                1 + tarot.waiting,
                "other tables are stored than wait"
            );
            if stage.is_durable() {
                stage.ledger.check_seats(stored, &mut stage.counts);
            }
        }
        for feed in [self.chaos().stats(), self.tag().stats()] {
            assert_eq!((feed.clients, feed.away, feed.views), (0, 0, 0), "a feed leaks");
        }
        let mut entities = self.chaos().world().entities().chain(self.tag().world().entities());
        assert!(entities.all(|it| it.owner().is_none()), "an entity's owner has long gone");
        assert_eq!(self.deadline(), None, "an idle server wakes");
    }

    fn order(&mut self, now: Time, command: Command, stage: &mut Stage, out: &mut Out<'_>) {
        log::trace!("{:?}: server is told {command:?}", now - Time::ZERO);
        let events: Vec<_> = self.bundle.command(now, command, out).collect();
        stage.registry.step(now, None, self.registry(), &mut stage.counts);
        events.into_iter().for_each(|event| self.on_event(now, event, stage));
    }

    fn on_event(&mut self, now: Time, event: Event, stage: &mut Stage) {
        match event {
            Event::Registry(RegistryEvent::Save(save)) => stage.disk.push(Part::Registry, save),
            Event::Tarot(ServerEvent::Save(save)) => {
                stage.ledger.saving(&save);
                stage.disk.push(Part::Tarot, save);
            }
            Event::Tarot(ServerEvent::Finished(finished)) => {
                let durable = stage.is_durable();
                stage.ledger.finished(finished, durable, &mut stage.counts);
            }
            Event::Tarot(ServerEvent::Think(thought)) => {
                let slowest = if stage.dice.one_in(50) { 5_000 } else { 100 };
                let at = now + stage.dice.millis(1..=slowest);
                think(thought, stage)
                    .into_iter()
                    .for_each(|it| self.answer(at, Command::Tarot(it)));
            }
            Event::Tarot(ServerEvent::Fetch(fetch)) => {
                let record = stage.disk.stored(Part::Tarot).records.get(fetch.key());
                let answer = fetch.found(record.expect("only a saved table is fetched").clone());
                let slowest = if stage.dice.one_in(20) { 15_000 } else { 100 };
                self.answer(now + stage.dice.millis(1..=slowest), Command::Tarot(answer));
                stage.counts.add("tarot: tables fetched");
            }
            Event::Web(query) => {
                let at = now + stage.dice.millis(1..=500);
                self.answer(at, Command::Web(visitor::answer(&query)));
            }
            Event::Tarot(ServerEvent::GameStopped(..)) | Event::Feed(_) => {}
            other => panic!("the server raised {other:?}"),
        }
        self.plan_write(now, stage);
    }

    fn answer(&mut self, at: Time, command: Command) {
        self.answers.insert(self.answers.partition_point(|(due, _)| *due <= at), (at, command));
    }

    /// Two saves may be queued, and each must be written well within the second that is promised.
    fn plan_write(&mut self, now: Time, stage: &mut Stage) {
        if self.next_write.is_none() && stage.disk.backlog() > 0 {
            self.next_write = Some(now + stage.dice.millis(1..=140));
        }
    }
}

impl Machine for Server {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        let shared = self.stage.clone();
        let stage = &mut *shared.borrow_mut();
        self.contract.observe(now, input, out, &mut stage.digest);
        // As in a runtime, commands that are waiting come before timers.
        while let Some((_, command)) =
            self.answers.pop_front_if(|(due, _)| input == Input::Timer && *due <= now)
        {
            self.order(now, command, stage, out);
        }
        let events: Vec<_> = self.bundle.handle(now, input, out).collect();
        stage.registry.step(now, Some(input), self.registry(), &mut stage.counts);
        events.into_iter().for_each(|event| self.on_event(now, event, stage));
        self.chaos.handle(now, input, out);
        if self.chaos().players() > 0
            && self.next_meddling.is_none()
            && !self.chaos().game().resting
        {
            self.next_meddling = Some(now + stage.dice.millis(20..=2_000));
        }
        if input != Input::Timer {
            return;
        }
        if self.next_meddling.take_if(|due| *due <= now).is_some() {
            let resting = stage.phase == Phase::Rest;
            let meddle = move |game: &mut Chaos, world: &mut feed::World| {
                game.resting = resting;
                game.meddle(world);
            };
            self.chaos.command(now, Box::new(meddle), out);
            if stage.dice.one_in(30) {
                self.chaos.with(out, |feed, _| {
                    let (game, world) = feed.parts_mut();
                    stage.archive.save(game, world, false);
                });
            }
        }
        if self.next_write.take_if(|due| *due <= now).is_some() {
            if let Some(receipt) = write(stage, self.wall_origin + (now - Time::ZERO)) {
                self.order(now, receipt, stage, out);
            }
            self.plan_write(now, stage);
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Out<'_>) {}

    fn deadline(&self) -> Option<Time> {
        let answer = self.answers.front().map(|&(due, _)| due);
        let machines = Time::earliest([self.bundle.deadline(), self.chaos.deadline()]);
        Time::earliest([machines, answer, self.next_write, self.next_meddling])
    }
}

/// Writes the oldest save, and returns its receipt.
fn write(stage: &mut Stage, wall: Duration) -> Option<Command> {
    let (part, save, written) = stage.disk.write()?;
    if part == Part::Tarot && written {
        stage.ledger.saved(&save);
    }
    let receipt = if written { save.saved(wall) } else { save.failed() };
    Some(match part {
        Part::Registry => Command::Registry(receipt.into()),
        Part::Tarot => Command::Tarot(receipt.into()),
    })
}

/// A thinker that is sometimes absent, empty-handed or wrong.
fn think(mut thought: Thought, stage: &mut Stage) -> Option<ServerCommand> {
    match stage.dice.below(100) {
        0 => None,
        1..5 => Some(thought.answer(None)),
        5..10 => Some(thought.answer(Some(Action::Card(Card::PETIT)))),
        roll => {
            thought.budget = if roll < 12 { Budget(300) } else { Budget::ZERO };
            Some(thought.think())
        }
    }
}
