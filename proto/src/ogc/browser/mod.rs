//! The client that lists games.

mod fallback;
mod history;
mod link;
mod meetings;
mod table;
mod twins;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::net::SocketAddr;

use rand::RngExt;

use self::link::Link;
use self::meetings::Meetings;
use self::table::Table;
use super::directory::{Directory, Lookup};
use super::wire::extended::Reply;
use super::{BrowserConfig, Dialect, Filter, Listing, Refusal};
use crate::engine::{Input, Machine, Outbox, Random, Route, Seed, Time};

type Out<'a> = Outbox<'a, BrowserEvent>;

/// Keeps one table of the games in any number of registries.
///
/// Where several registries list the same host, port and game, it shows what one of them says.
/// A game that is listed by both IPv4 and IPv6 is one row, [with both](Listing::also).
/// The [module's example](super) shows a browser at work.
#[derive(Debug)]
pub struct Browser {
    directory: Directory,
    /// One for each registry of the directory.
    links: Vec<Link>,
    meetings: Meetings,
    shared: Shared,
    clock: Time,
}

/// What all of a browser's links use.
#[derive(Debug)]
struct Shared {
    config: BrowserConfig,
    table: Table,
    random: Random,
}

/// What the application asks of a [`Browser`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrowserCommand {
    /// Asks for what has changed. [`BrowserEvent::Listed`] follows.
    Refresh,
    /// Empties the table at once, and lists other games.
    SetFilter(Filter),
    /// Opens a path through NATs to a game's host. [`Met`](BrowserEvent::Met) or
    /// [`NotMet`](BrowserEvent::NotMet) follows within five seconds.
    Meet(Listing),
}

/// What a [`Browser`] tells the application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrowserEvent {
    /// A game entered the table.
    Added(Arc<Listing>),
    /// A game's row changed. Its host, port and game are as before. So is its id, unless it is the
    /// only row of those three, and another registry or a restarted one now speaks for it.
    Changed(Arc<Listing>),
    /// A game left the table.
    Removed(Arc<Listing>),
    /// A registry's whole list is in the table. In the plain dialect that is a guess from
    /// silence, and is never said of a registry that has sent nothing.
    Listed {
        /// Which registry.
        registry: SocketAddr,
        /// How it was read.
        dialect: Dialect,
    },
    /// A registry will not list. The browser goes on asking.
    Refused {
        /// Which registry.
        registry: SocketAddr,
        /// The cause.
        why: Refusal,
    },
    /// A registry has just refused a request as too fast: it is busy, or this address has spent
    /// its budget. The browser asks again within a second.
    Slowed {
        /// Which registry.
        registry: SocketAddr,
    },
    /// A name has no address. The browser goes on looking it up, and meanwhile uses the addresses
    /// that it had.
    Unresolved {
        /// Its index in [`BrowserConfig::names`].
        name: usize,
    },
    /// A registry has been silent past [`BrowserConfig::patience`], and its games are being dropped.
    Lost {
        /// Which registry.
        registry: SocketAddr,
    },
    /// Datagrams pass between this socket and a game's host.
    Met {
        /// The command's game.
        game: Arc<Listing>,
        /// Where to send them.
        peer: SocketAddr,
    },
    /// No path was opened.
    NotMet {
        /// The command's game.
        game: Arc<Listing>,
        /// The refusal, or `None` if nothing got through in time.
        why: Option<Refusal>,
    },
}

impl Browser {
    /// A browser that starts asking on its first timer. The seed must be secret.
    pub fn new(config: BrowserConfig, seed: Seed) -> Browser {
        let directory = Directory::new((&config.registries, &config.names), None, &seed);
        let window = (usize::from(config.window) / directory.len().max(1)).max(2) as u8;
        let table = Table::new(directory.len(), config.max_games, seed.hasher());
        let mut shared = Shared { config, table, random: seed.derive("nonces").random() };
        let link = |(index, addrs)| {
            let mut link = Link::new(index, window);
            link.start_at(Time::ZERO, addrs, &mut shared);
            link
        };
        let links = directory.distinct().into_iter().enumerate().map(link).collect();
        Browser { directory, links, meetings: Meetings::new(), shared, clock: Time::ZERO }
    }

    /// The table, in order of host and port.
    pub fn games(&self) -> impl ExactSizeIterator<Item = &Listing> {
        self.shared.table.games()
    }

    /// The registries whose whole list has yet to come.
    pub fn awaited(&self) -> impl Iterator<Item = SocketAddr> {
        self.links.iter().filter(|link| link.is_awaited()).map(|link| link.contact.addr)
    }

    /// The names that have had no address yet, by their index in [`BrowserConfig::names`].
    pub fn unresolved(&self) -> impl Iterator<Item = usize> {
        self.directory.unresolved()
    }

    fn follow_directory(&mut self, now: Time, out: &mut Out<'_>) {
        for (link, addrs) in self.links.iter_mut().zip(self.directory.distinct()) {
            link.set_addresses(now, addrs, &mut self.shared, out);
        }
    }

    fn on_datagram(&mut self, now: Time, from: Route, bytes: &[u8], out: &mut Out<'_>) {
        let link = self.links.iter_mut().find(|link| link.has(from.remote));
        match (Reply::decode(bytes), link) {
            (Some((reply, items)), Some(link)) if reply.nonce == link.nonce => {
                link.on_answer(now, (from.remote, reply.answer, items), &mut self.shared, out);
            }
            (Some((reply, _)), _) => {
                self.meetings.on_reply(now, (from, reply), &mut self.links, out);
            }
            (None, Some(link)) => link.on_plain(now, (from.remote, bytes), &mut self.shared, out),
            (None, None) => {}
        }
    }
}

impl Machine for Browser {
    type Command = BrowserCommand;
    type Event = BrowserEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.clock = now;
        match input {
            Input::Datagram { from, payload } => self.on_datagram(now, from, payload, out),
            Input::Resolved { name, addrs } => {
                for lookup in self.directory.on_resolved(now, name, addrs) {
                    match lookup {
                        Lookup::Found => self.follow_directory(now, out),
                        Lookup::Failed(name) => out.emit(BrowserEvent::Unresolved { name }),
                    }
                }
            }
            Input::Timer => {
                self.directory.on_timer(now, out);
                self.links.iter_mut().for_each(|link| link.on_timer(now, &mut self.shared, out));
                self.meetings.on_timer(now, &mut self.links, out);
            }
            Input::Stop => {
                self.links.iter_mut().for_each(|link| link.leave(now, &self.shared, out))
            }
            _ => {}
        }
    }

    fn command(&mut self, now: Time, command: BrowserCommand, out: &mut Out<'_>) {
        self.clock = now;
        let shared = &mut self.shared;
        match command {
            BrowserCommand::Refresh => self.links.iter_mut().for_each(|link| link.refresh(now)),
            BrowserCommand::SetFilter(filter) => {
                shared.config.filter = filter;
                self.links.iter_mut().for_each(|link| link.start_afresh(now, shared, out));
            }
            BrowserCommand::Meet(game) => {
                let ways = shared.table.introducers(&game);
                self.meetings.start(now, Arc::new(game), ways, shared.random.random(), out);
            }
        }
    }

    fn deadline(&self) -> Option<Time> {
        let links = self.links.iter().map(|link| link.deadline(&self.shared));
        let is_reading =
            self.shared.config.follow || self.awaited().count() + self.unresolved().count() > 0;
        let lookups = self.directory.deadline().filter(|_| is_reading);
        Time::earliest(links.chain([self.meetings.deadline(), lookups]))
    }

    fn clock(&self) -> Time {
        self.clock
    }
}
