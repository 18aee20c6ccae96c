//! Reading a list to its end, and choosing a server from it.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, bail};
use oudler_runtimes::proto::engine::{Child, Engine, HostName, Input, Machine, Outbox, Time};
use oudler_runtimes::proto::ogc::{
    Browser, BrowserConfig, BrowserEvent, Dialect, FieldLimits, Filter, Listing, Origin, Refusal,
};
use oudler_runtimes::{Node, os_seed};

use super::{names, no_such_name, table};
use crate::common::runtime;

/// How long registries may all be silent before they are given up on.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// How long a registry may refuse all pages as too fast before that is taken for its answer.
const PATIENCE_WHEN_SLOWED: Duration = Duration::from_secs(30);
/// A browser that is slowed asks again within a second.
const SLOWED_SILENCE: Duration = Duration::from_secs(2);

/// Asks `registries` for a server of `game`, and returns its `HOST:PORT`: the busiest with room,
/// among those whose address is vouched for if there are any.
pub fn server(registries: &[String], game: &str) -> anyhow::Result<String> {
    let filter = Filter { not_full: true, ..Filter::game(game) };
    let config = BrowserConfig { names: names(registries)?, filter, ..Default::default() };
    let reading = whole_list(config, PATIENCE)?;
    let best =
        reading.games().min_by_key(|it| Reverse((it.origin != Origin::Plain, it.game.players)));
    // Whoever reached the registries by IPv6 alone may have nothing else.
    let has_ipv4 = reading.listed.iter().any(SocketAddr::is_ipv4);
    let address = |game: &Listing| match game.also {
        Some(ipv6) if !has_ipv4 => ipv6.to_string(),
        _ => table::address(game),
    };
    best.map(address).with_context(|| {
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
    names: Vec<HostName>,
    /// When to stop waiting, until that has happened.
    give_up: Option<Time>,
    /// When the list last grew.
    progressed: Option<Time>,
    listed: Vec<SocketAddr>,
    refusals: Vec<(SocketAddr, Refusal)>,
    /// The registries that have slowed the list.
    slow: Vec<SocketAddr>,
    /// The names whose lookup has failed.
    unknown: Vec<usize>,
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
        Ok(Reading {
            names: config.names.clone(),
            browser: Child::new(Browser::new(config, os_seed()?)),
            patience,
            give_up: Some(Time::ZERO),
            progressed: None,
            listed: Vec::new(),
            refusals: Vec::new(),
            slow: Vec::new(),
            unknown: Vec::new(),
        })
    }

    pub fn games(&self) -> impl ExactSizeIterator<Item = &Listing> {
        self.browser.machine().games()
    }

    pub fn name(&self, index: usize) -> &HostName {
        &self.names[index]
    }

    /// Whether no name has had an address.
    pub fn has_no_registry(&self) -> bool {
        self.browser.machine().unresolved().count() == self.names.len()
    }

    /// Fails if no registry gave a list, and warns of each that did not.
    pub fn report(&self) -> anyhow::Result<()> {
        let browser = self.browser.machine();
        let unresolved = browser.unresolved().map(|index| match self.unknown.contains(&index) {
            true => no_such_name(&self.names[index]),
            false => format!("the name {:?} is still being looked up", self.names[index].host()),
        });
        let silent = browser.awaited().map(|addr| match self.refusal(addr) {
            Some(why) => format!("the registry at {addr} refuses: {why}"),
            None if self.slow.contains(&addr) => format!("{}; try again later", slowed(addr)),
            None => format!("no list came from {addr} (is `oudler serve` running there?)"),
        });
        let trouble: Vec<_> = unresolved.chain(silent).collect();
        if self.listed.is_empty() {
            bail!("{}", trouble.join("; "));
        }
        trouble.iter().for_each(|trouble| log::warn!("{trouble}"));
        Ok(())
    }

    fn refusal(&self, addr: SocketAddr) -> Option<Refusal> {
        self.refusals.iter().find(|(registry, _)| *registry == addr).map(|&(_, why)| why)
    }

    /// Takes what happens before the first list is settled, and says how long to wait from now.
    fn note(&mut self, now: Time, event: &BrowserEvent) -> Duration {
        match *event {
            BrowserEvent::Listed { registry, dialect } => {
                self.listed.push(registry);
                if dialect == Dialect::Plain {
                    log::warn!("{registry} speaks the plain dialect: its list may lack games");
                }
            }
            BrowserEvent::Refused { registry, why } => self.refusals.push((registry, why)),
            BrowserEvent::Unresolved { name } => self.unknown.push(name),
            BrowserEvent::Slowed { registry } => {
                if !self.slow.contains(&registry) {
                    self.slow.push(registry);
                    log::warn!("{}; the list will come slowly", slowed(registry));
                }
                if self.progressed.is_some_and(|at| now - at < PATIENCE_WHEN_SLOWED) {
                    return self.patience.max(SLOWED_SILENCE);
                }
            }
            _ => {
                self.progressed = Some(now);
                return self.patience;
            }
        }
        Duration::ZERO
    }

    /// Whether a list may still come. A lookup that is slow is waited for if it is the only hope.
    fn is_waiting(&self, now: Time) -> bool {
        let browser = self.browser.machine();
        let is_looking_up = browser.unresolved().any(|name| !self.unknown.contains(&name));
        let is_asking = browser.awaited().any(|addr| self.refusal(addr).is_none());
        let has_time = self.give_up.is_some_and(|give_up| now < give_up);
        (is_looking_up && self.listed.is_empty()) || (has_time && (is_looking_up || is_asking))
    }
}

fn slowed(registry: SocketAddr) -> String {
    format!("the registry at {registry} is busy, or this address is at its limit for lists")
}

impl Machine for Reading {
    type Command = Infallible;
    type Event = News;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Outbox<'_, News>) {
        let unresolved = self.browser.machine().unresolved().count();
        let events: Vec<_> = self.browser.handle(now, input, out).collect();
        let Some(mut give_up) = self.give_up else {
            return events.into_iter().for_each(|event| out.emit(News::Later(event)));
        };
        if self.progressed.is_none() || self.browser.machine().unresolved().count() < unresolved {
            (self.progressed, give_up) = (Some(now), now + self.patience);
        }
        let waits = events.iter().map(|event| self.note(now, event));
        self.give_up = Some(give_up.max(now + waits.max().unwrap_or_default()));
        if !self.is_waiting(now) {
            self.give_up = None;
            out.emit(News::Settled);
        }
    }

    fn command(&mut self, _: Time, _: Infallible, _: &mut Outbox<'_, News>) {}

    fn deadline(&self) -> Option<Time> {
        let give_up = self.give_up.filter(|&at| at > self.browser.clock());
        Time::earliest([self.browser.deadline(), give_up])
    }
}
