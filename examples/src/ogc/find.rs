//! Reading a list to its end, and choosing a server from it.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, bail};
use oudler_runtimes::proto::engine::{Child, Engine, Input, Machine, Outbox, Time};
use oudler_runtimes::proto::ogc::{
    Browser, BrowserConfig, BrowserEvent, Dialect, FieldLimits, Filter, Listing, Origin, Refusal,
};
use oudler_runtimes::{Node, os_seed};

use super::{resolve_all, table};
use crate::common::runtime;

/// How long registries may all be silent before they are given up on.
pub const PATIENCE: Duration = Duration::from_secs(3);

/// Asks `registries` for a server of `game`, and returns its `HOST:PORT`: the busiest with room,
/// among those whose address is vouched for if there are any.
pub fn server(registries: &[String], game: &str) -> anyhow::Result<String> {
    let filter = Filter { not_full: true, ..Filter::game(game) };
    let config =
        BrowserConfig { registries: resolve_all(registries)?, filter, ..Default::default() };
    let reading = whole_list(config, PATIENCE)?;
    let best =
        reading.games().min_by_key(|it| Reverse((it.origin != Origin::Plain, it.game.players)));
    best.map(table::address).with_context(|| {
        let registries = registries.join(", ");
        format!("{registries} lists no {game} server with room; try `oudler serve --announce`")
    })
}

/// Reads each registry's list once. It fails if none gave one, and warns of each that did not.
pub(super) fn whole_list(config: BrowserConfig, patience: Duration) -> anyhow::Result<Reading> {
    let reading = Reading::new(BrowserConfig { follow: false, ..config }, patience)?;
    let reading = runtime().run(Node::new(Engine::new(reading)), |news, control| {
        if news == News::Settled {
            control.stop();
        }
    })?;
    reading.report()?;
    Ok(reading)
}

/// A browser that says when its first list is as whole as it will get.
pub(super) struct Reading {
    browser: Child<Browser>,
    patience: Duration,
    /// When to stop waiting, until that has happened.
    give_up: Option<Time>,
    started: bool,
    listed: bool,
    refusals: Vec<(SocketAddr, Refusal)>,
}

#[derive(Debug, PartialEq)]
pub(super) enum News {
    Settled,
    /// Something that happened after that.
    Later(BrowserEvent),
}

impl Reading {
    pub fn new(config: BrowserConfig, patience: Duration) -> anyhow::Result<Reading> {
        FieldLimits::default().check_filter(&config.filter)?;
        let browser = Child::new(Browser::new(config, os_seed()?));
        let (give_up, refusals) = (Some(Time::MAX), Vec::new());
        Ok(Reading { browser, patience, give_up, started: false, listed: false, refusals })
    }

    pub fn games(&self) -> impl ExactSizeIterator<Item = &Listing> {
        self.browser.machine().games()
    }

    /// Fails if no registry gave a list, and warns of each that did not.
    pub fn report(&self) -> anyhow::Result<()> {
        let trouble = self.browser.machine().awaited().map(|addr| match self.refusal(addr) {
            Some(why) => format!("the registry at {addr} refuses: {why}"),
            None => format!("no list came from {addr} (is `oudler serve` running there?)"),
        });
        let trouble: Vec<_> = trouble.collect();
        if !self.listed {
            bail!("{}", trouble.join("; "));
        }
        trouble.iter().for_each(|trouble| log::warn!("{trouble}"));
        Ok(())
    }

    fn refusal(&self, addr: SocketAddr) -> Option<Refusal> {
        self.refusals.iter().find(|(registry, _)| *registry == addr).map(|&(_, why)| why)
    }
}

impl Machine for Reading {
    type Command = Infallible;
    type Event = News;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, News>) {
        let mut progress = !std::mem::replace(&mut self.started, true);
        for event in self.browser.handle(now, input, out) {
            match event {
                _ if self.give_up.is_none() => out.emit(News::Later(event)),
                BrowserEvent::Listed { registry, dialect } => {
                    self.listed = true;
                    if dialect == Dialect::Plain {
                        log::warn!("{registry} speaks the plain dialect: its list may lack games");
                    }
                }
                BrowserEvent::Refused { registry, why } => self.refusals.push((registry, why)),
                _ => progress = true,
            }
        }
        let Some(give_up) = self.give_up else { return };
        let give_up = if progress { now + self.patience } else { give_up };
        let waiting = self.browser.machine().awaited().any(|addr| self.refusal(addr).is_none());
        self.give_up = (waiting && now < give_up).then_some(give_up);
        if self.give_up.is_none() {
            out.emit(News::Settled);
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, News>) {}

    fn deadline(&self) -> Option<Time> {
        Time::earliest([self.browser.deadline(), self.give_up])
    }
}
