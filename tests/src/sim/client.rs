//! A client as one machine: one of ours or a script, the whims of its user, and its checks.

use std::convert::Infallible;
use std::net::IpAddr;
use std::time::Duration;

use oudler_proto::engine::{Input, Machine, Outbox, Time};

use super::plan::Role;
use super::server::Server;
use super::stage::{Shared, Stage};
use super::{feed, ogc, tarot, vandal, visitor};

pub type Out<'a> = Outbox<'a, Infallible>;

pub trait Actor {
    /// Takes input from the network, and from the timer that [`deadline`](Self::deadline) sets.
    fn handle(&mut self, now: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>);

    fn deadline(&self) -> Option<Time> {
        None
    }

    /// Does what a user might do next. It is called at random moments, in every phase.
    fn whim(&mut self, now: Time, stage: &mut Stage, out: &mut Out<'_>);

    /// How it has yet to converge, if it has.
    fn unsettled(&self, _server: &Server, _stage: &Stage) -> Option<String> {
        None
    }
}

pub struct Client {
    pub actor: Box<dyn Actor>,
    next_whim: Time,
    stage: Shared,
}

impl Client {
    pub fn new(role: Role, number: usize, ip: IpAddr, shared: &Shared) -> Client {
        let stage = &mut *shared.borrow_mut();
        let actor: Box<dyn Actor> = match role {
            Role::Host => Box::new(ogc::Host::new(number, stage)),
            Role::Browser => Box::new(ogc::Browser::new(ip, stage)),
            Role::OldHost => Box::new(ogc::OldHost::new(number)),
            Role::OldBrowser => Box::new(ogc::OldBrowser::new(stage)),
            Role::Person => Box::new(tarot::Person::new(number, stage)),
            Role::Player => Box::new(feed::Player::new(ip, stage)),
            Role::Tagger => Box::new(feed::Tagger::default()),
            Role::Visitor => Box::new(visitor::Visitor::default()),
            Role::Vandal => Box::new(vandal::Vandal::new(stage)),
        };
        Client { actor, next_whim: Time::ZERO, stage: shared.clone() }
    }
}

impl Machine for Client {
    type Command = Infallible;
    type Event = Infallible;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        let stage = &mut *self.stage.borrow_mut();
        if input != Input::Timer || self.actor.deadline().is_some_and(|due| due <= now) {
            self.actor.handle(now, input, stage, out);
        }
        if input == Input::Timer && self.next_whim <= now {
            self.actor.whim(now, stage, out);
            let pause = stage.dice.millis(stage.plan.tempo / 8..=stage.plan.tempo);
            self.next_whim = now + pause + Duration::from_millis(1);
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Out<'_>) {}

    fn deadline(&self) -> Option<Time> {
        Time::earliest([self.actor.deadline(), Some(self.next_whim)])
    }
}
