//! The server.
//!
//! `requests` reads datagrams, and `games` decides what is listed. `store` keeps the games in
//! order of last change, so a browser is only a position in that order: `subscribers` walks it
//! for plain ones, and `followers` for proven ones.

mod audience;
mod expiry;
mod followers;
mod games;
mod kinds;
mod limits;
mod log;
mod pages;
mod requests;
mod store;
mod subscribers;
mod token;

use core::net::IpAddr;

use rand::RngExt;

use self::followers::Followers;
use self::games::Games;
use self::limits::Ledger;
use self::subscribers::Subscribers;
use self::token::Notary;
use super::wire::extended::Epoch;
use super::{Game, Listing, Origin, Refusal, RegistryConfig};
use crate::engine::{Input, Machine, Outbox, Seed, Time};

/// Work is counted in records looked at, of which about this many take as long as a datagram.
const EFFORT_OF_A_DATAGRAM: usize = 1024;

type Out<'a> = Outbox<'a, RegistryEvent>;

/// The registry: lists the games that hosts announce, to browsers of both dialects.
///
/// ```
/// use oudler_proto::engine::{Seed, Time};
/// use oudler_proto::ogc::{Game, Registry, RegistryConfig};
///
/// let mut registry = Registry::new(RegistryConfig::default(), Seed::from_number(1));
/// registry.list(Time::ZERO, 0, 4241, &Game::new("Chess"))?;
///
/// let chess = registry.games("192.0.2.1".parse()?).next().unwrap();
/// assert_eq!(chess.socket_addr(), Some("192.0.2.1:4241".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Registry {
    config: RegistryConfig,
    games: Games,
    subscribers: Subscribers,
    followers: Followers,
    notary: Notary,
    epoch: Epoch,
    introductions: Ledger<IpAddr>,
    /// What each dialect may still do before the next timer.
    efforts: [usize; 2],
    stats: Stats,
}

/// What the application asks of a [`Registry`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegistryCommand {
    /// See [`Registry::list`].
    List {
        /// The application's name for the game.
        key: u64,
        /// The port to join it on.
        port: u16,
        /// All that is to be listed.
        game: Game,
    },
    /// See [`Registry::unlist`].
    Unlist {
        /// The application's name for the game.
        key: u64,
    },
}

/// What a [`Registry`] tells the application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegistryEvent {
    /// A [`RegistryCommand::List`] changed nothing.
    Refused {
        /// The command's key.
        key: u64,
        /// What was wrong with it.
        why: Refusal,
    },
}

/// A registry's gauges, then its counters, which only rise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The games that are listed.
    pub games: usize,
    /// Those of them that came in the plain dialect.
    pub plain_games: usize,
    /// The plain browsers that are subscribed.
    pub subscribers: usize,
    /// The proven browsers that are following.
    pub followers: usize,
    /// The changes to the list so far. While this stands still, so does the list.
    pub changes: u64,
    /// The games so far that left because their host fell silent.
    pub expired: u64,
    /// The datagrams so far.
    pub received: u64,
    /// The bytes of lists and pushes so far, without IP and UDP headers.
    pub bytes_sent: u64,
    /// The introductions so far.
    pub introductions: u64,
    /// The datagrams so far that were malformed or refused.
    pub refused: u64,
    /// The requests so far that came without proof of address.
    pub challenged: u64,
}

impl Registry {
    /// An empty registry. The seed must be secret, and new for each run.
    pub fn new(config: RegistryConfig, seed: Seed) -> Registry {
        let hasher = seed.hasher();
        Registry {
            games: Games::new(&config, &hasher),
            subscribers: Subscribers::new(&config, &hasher),
            followers: Followers::new(&config, &hasher),
            notary: Notary::new(&seed, config.token_life),
            epoch: seed.derive("epoch").random().random(),
            introductions: Ledger::new(&hasher),
            efforts: [config.effort_per_turn(); 2],
            stats: Stats::default(),
            config,
        }
    }

    /// Lists one of the application's own games, or replaces what is listed under `key`, and
    /// returns its id. It never expires, and its Host is [`RegistryConfig::public_host`].
    pub fn list(&mut self, now: Time, key: u64, port: u16, game: &Game) -> Result<u32, Refusal> {
        let key = self.games.key(Origin::Own, key);
        let listed = self.games.list_own(now, &self.config, (key, port), &game.borrowed());
        self.spread_news();
        listed
    }

    /// Removes one of the application's own games, if it is listed.
    pub fn unlist(&mut self, now: Time, key: u64) {
        self.games.withdraw(now, &self.config, self.games.key(Origin::Own, key));
        self.spread_news();
    }

    /// Every game in order of last change, as listed to whoever reached this machine at `asked`.
    pub fn games(&self, asked: IpAddr) -> impl Iterator<Item = Listing<&[u8]>> {
        let store = &self.games.store;
        store.log.records().map(move |record| store.listing(record).seen_at(asked))
    }

    /// Its counts, at a cost that does not grow with them.
    pub fn stats(&self) -> Stats {
        Stats {
            games: self.games.store.len(),
            plain_games: self.games.count(Origin::Plain),
            bytes_sent: self.subscribers.bytes_sent + self.followers.bytes_sent(),
            subscribers: self.subscribers.audience.len(),
            followers: self.followers.audience.len(),
            changes: self.games.store.head,
            ..self.stats
        }
    }

    fn on_timer(&mut self, now: Time) {
        self.efforts = [self.config.effort_per_turn(); 2];
        for _ in 0..4 * self.config.work_per_turn.max(1) {
            if !self.games.expire_one(now, &self.config) {
                break;
            }
            self.stats.expired += 1;
        }
        self.subscribers.audience.on_timer(now);
        self.followers.audience.on_timer(now);
    }

    fn spread_news(&mut self) {
        for (name, before) in self.games.store.news.drain(..) {
            self.subscribers.audience.wake(name, before);
            self.followers.audience.wake(name, before);
        }
    }

    fn serve(&mut self, now: Time, out: &mut Out<'_>) {
        self.spread_news();
        let (state, [plain, proven]) = ((&self.config, &self.games.store), &mut self.efforts);
        self.followers.serve(now, state, proven, out);
        self.subscribers.serve(now, state, plain, out);
    }
}

impl Machine for Registry {
    type Command = RegistryCommand;
    type Event = RegistryEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Datagram { from, payload } => self.on_datagram(now, from, payload, out),
            Input::Timer => self.on_timer(now),
            _ => return,
        }
        self.serve(now, out);
    }

    fn command(&mut self, now: Time, command: RegistryCommand, out: &mut Out<'_>) {
        match command {
            RegistryCommand::List { key, port, game } => {
                if let Err(why) = self.list(now, key, port, &game) {
                    out.emit(RegistryEvent::Refused { key, why });
                }
            }
            RegistryCommand::Unlist { key } => self.unlist(now, key),
        }
        self.serve(now, out);
    }

    fn deadline(&self) -> Option<Time> {
        let (subscribers, followers) = (self.subscribers.deadline(), self.followers.deadline());
        Time::earliest([self.games.deadline(), subscribers, followers])
    }
}

impl RegistryConfig {
    fn effort_per_turn(&self) -> usize {
        self.work_per_turn.max(1).saturating_mul(EFFORT_OF_A_DATAGRAM)
    }
}
