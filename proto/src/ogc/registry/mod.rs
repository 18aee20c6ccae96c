//! The server.
//!
//! `requests` reads datagrams, and `games` decides what is listed. `store` keeps the games in
//! order of last change, so a browser is only a position in that order: `subscribers` walks it
//! for plain ones, and `followers` for proven ones. `saving` writes what `unsaved` has noted.
//! `roll_call` finds the games of dead hosts, among those that `addresses` has at a wanted port.

mod addresses;
mod audience;
mod editions;
mod expiry;
mod followers;
mod games;
mod ids;
mod kinds;
mod limits;
mod log;
mod names;
mod pages;
mod policy;
mod requests;
mod roll_call;
mod saving;
mod shards;
mod stats;
mod store;
mod subscribers;
mod token;
mod tombstones;
mod unsaved;
mod waiting;

use alloc::vec::Vec;
use core::net::IpAddr;
use core::ops::ControlFlow;

use rand::RngExt;

use self::followers::Followers;
use self::games::Games;
use self::limits::Ledger;
use self::requests::Acknowledgement;
use self::roll_call::Verdict;
pub use self::stats::Stats;
use self::subscribers::Subscribers;
use self::token::Notary;
use self::waiting::Waiting;
use super::wire::extended::{Epoch, Reply};
use super::{Filter, Game, Listing, Origin, Refusal, RegistryConfig, twin};
use crate::engine::{Input, Machine, Outbox, Receipt, Route, Save, Seed, Time};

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
    waiting: Waiting,
    /// Answers that tell of ids which the store has yet to reserve.
    withheld: Vec<(Route, Acknowledgement)>,
    introductions: Ledger<IpAddr>,
    shares: Shares,
    stats: Stats,
    clock: Time,
}

/// The work that may still be done before the next timer, which comes at the end of the turn if any
/// is left undone.
#[derive(Debug)]
struct Shares {
    plain: usize,
    pushes: usize,
    lists: usize,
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
    /// The store's answer to a [`RegistryEvent::Save`].
    Saved(Receipt),
}

impl From<Receipt> for RegistryCommand {
    fn from(receipt: Receipt) -> Self {
        RegistryCommand::Saved(receipt)
    }
}

/// What a [`Registry`] tells the application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegistryEvent {
    /// A [`RegistryCommand::List`] changed nothing.
    Refused {
        /// The command's key.
        key: u64,
        /// What was wrong with it.
        why: Refusal,
    },
    /// Changes to store. None comes unless the registry was [restored](crate::engine::Restore).
    Save(Save),
}

impl Registry {
    /// An empty registry. The seed must be secret, and new for each run.
    pub fn new(config: RegistryConfig, seed: Seed) -> Registry {
        let hasher = seed.hasher();
        Registry {
            games: Games::new(&config, &seed),
            subscribers: Subscribers::new(&config, &hasher),
            followers: Followers::new(&config, &hasher),
            notary: Notary::new(&seed, config.token_life),
            epoch: seed.derive("epoch").random().random(),
            waiting: Waiting::new(config.waiting_lists),
            withheld: Vec::new(),
            introductions: Ledger::new(&hasher),
            shares: Shares::of(&config),
            stats: Stats::default(),
            clock: Time::ZERO,
            config,
        }
    }

    /// Lists one of the application's own games, or replaces what is listed under `key`, and
    /// returns its id. It never expires, and its Host is [`RegistryConfig::public_host`].
    pub fn list(&mut self, now: Time, key: u64, port: u16, game: &Game) -> Result<u32, Refusal> {
        self.clock = now;
        let key = self.games.key(Origin::Own, &key.to_le_bytes());
        let listed = self.games.list_own(now, &self.config, key, port, &game.borrowed());
        self.spread_news();
        self.renew_lease(now);
        listed
    }

    /// Removes one of the application's own games, if it is listed.
    pub fn unlist(&mut self, now: Time, key: u64) {
        self.clock = now;
        self.games.withdraw(now, &self.config, self.games.key(Origin::Own, &key.to_le_bytes()));
        self.spread_news();
    }

    /// Every game in order of last change, as listed to whoever reached this machine at `asked`.
    /// One that is listed by both IPv4 and IPv6 comes twice, as it does on the wire.
    pub fn games(&self, asked: IpAddr) -> impl Iterator<Item = Listing<&[u8]>> {
        let store = &self.games.store;
        store.log.records().map(move |record| store.listing(record).reached_at(asked.into()))
    }

    /// Shows `visit` the games that `filter` wants, in order of last change, from position `after`
    /// (0 at first). It stops at the game on which `visit` breaks, or after looking at about
    /// `effort`, and returns the position to go on from unless it reached the end.
    ///
    /// A game that is listed by both IPv4 and IPv6 comes once, [with both](Listing::also).
    /// A game that changes between two calls comes again. The host of the application's own games
    /// may be [`Address::Registry`](super::Address::Registry): see [`Listing::reached_at`].
    pub fn search<'a>(
        &'a self,
        filter: &Filter,
        after: u64,
        effort: usize,
        mut visit: impl FnMut(Listing<&'a [u8]>) -> ControlFlow<()>,
    ) -> Option<u64> {
        let store = &self.games.store;
        let name = filter.game.as_ref().map(|game| store.kinds.hash_name(game));
        let reached =
            store.log.scan((after, store.head), name, &mut effort.max(1), |mark, bytes| {
                let (mut listing, named) = twin::split(store.listing(&bytes[mark.span()]));
                if !filter.matches(&listing) {
                    return ControlFlow::Continue(());
                }
                let twin = named.and_then(|at| self.games.twin(&self.config, &listing, at));
                match twin.filter(|twin| filter.matches(twin)).and_then(|twin| twin.socket_addr()) {
                    Some(also) if also.is_ipv4() => return ControlFlow::Continue(()),
                    also => listing.also = also,
                }
                visit(listing)
            });
        (reached < store.head).then_some(reached)
    }

    fn on_timer(&mut self, now: Time, out: &mut Out<'_>) {
        self.shares = Shares::of(&self.config);
        let removals = self.config.work_per_turn.max(1).saturating_mul(2);
        for _ in 0..removals {
            let Some(is_removed) = self.games.expire_one(now, &self.config) else { break };
            self.stats.expired += u64::from(is_removed);
            out.progressed();
        }
        self.call_roll(now, out);
        let lapsed = self.subscribers.audience.on_timer(now, removals)
            + self.followers.audience.on_timer(now, removals);
        if lapsed > 0 {
            out.progressed();
        }
        self.spread_news();
        self.serve_waiting(now, out);
        self.save(now, false, out);
    }

    fn call_roll(&mut self, now: Time, out: &mut Out<'_>) {
        for _ in 0..self.config.work_per_turn.max(1) {
            let Games { roll_call, store, expiry, .. } = &mut self.games;
            match roll_call.poll(now, store, expiry) {
                Some(Verdict::Probe(slot)) => {
                    let (host, nonce) = (store.route(slot), store.slot(slot).nonce);
                    out.send_to(host, Reply { nonce, answer: self.challenge(now, host) });
                }
                Some(Verdict::Dead(slot)) => {
                    roll_call.note_missing(now, store.slot(slot).key, self.config.proven.game_life);
                    self.games.remove(now, &self.config, slot);
                    self.stats.expired += 1;
                }
                Some(Verdict::Settled) => {}
                None => return,
            }
            out.progressed();
        }
    }

    fn spread_news(&mut self) {
        for (name, before) in self.games.store.news.drain(..) {
            self.subscribers.audience.wake(name, before);
            self.followers.audience.wake(name, before);
        }
    }

    fn serve(&mut self, now: Time, out: &mut Out<'_>) {
        self.spread_news();
        self.renew_lease(now);
        if !self.awaits_lease() {
            self.withheld.drain(..).for_each(|(to, reply)| out.send_to(to, reply));
            let state = (&self.config, &self.games.store);
            self.followers.serve(now, state, &mut self.shares.pushes, out);
            self.subscribers.serve(now, state, &mut self.shares.plain, out);
        }
        self.games.store.tombstones.shown = self.followers.press.reached;
    }
}

impl Machine for Registry {
    type Command = RegistryCommand;
    type Event = RegistryEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.clock = now;
        match input {
            Input::Datagram { from, payload } => self.on_datagram(now, from, payload, out),
            Input::Timer => self.on_timer(now, out),
            Input::Stop => return self.save(now, true, out),
            _ => return,
        }
        self.serve(now, out);
    }

    fn command(&mut self, now: Time, command: RegistryCommand, out: &mut Out<'_>) {
        self.clock = now;
        match command {
            RegistryCommand::List { key, port, game } => {
                if let Err(why) = self.list(now, key, port, &game) {
                    out.emit(RegistryEvent::Refused { key, why });
                }
            }
            RegistryCommand::Unlist { key } => self.unlist(now, key),
            RegistryCommand::Saved(receipt) => self.on_receipt(now, receipt),
        }
        self.serve(now, out);
    }

    fn deadline(&self) -> Option<Time> {
        let lists = (!self.waiting.is_empty()).then_some(Time::ZERO);
        let browsers =
            Time::earliest([self.subscribers.deadline(), self.followers.deadline(), lists]);
        let browsers = browsers.filter(|_| !self.awaits_lease());
        Time::earliest([self.games.deadline(), self.games.unsaved.saver.deadline(), browsers])
    }

    fn clock(&self) -> Time {
        self.clock
    }
}

impl Shares {
    fn of(config: &RegistryConfig) -> Shares {
        let effort = config.work_per_turn.max(1).saturating_mul(EFFORT_OF_A_DATAGRAM);
        // New requests take what those that waited have left, so a turn may spend this twice.
        Shares { plain: effort, pushes: effort, lists: effort / 2 }
    }
}
