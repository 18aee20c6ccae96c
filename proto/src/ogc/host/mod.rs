//! The client that announces games.

mod exchange;
mod links;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::net::SocketAddr;

use rand::RngExt;
use slotmap::SlotMap;

use self::links::{LinkId, Links};
use super::contact::Challenges;
use super::directory::{Directory, Lookup};
use super::game::short_status;
use super::punch::Punches;
use super::wire::extended::{Nonce, Reply, Secret};
use super::wire::plain;
use super::{Game, HostConfig, Refusal};
use crate::engine::{Bucket, Input, KeyedMap, Machine, Outbox, Random, Seed, Time, Timers};

type Out<'a> = Outbox<'a, HostEvent>;

/// Keeps any number of games listed in any number of registries, and greets the browsers that
/// they introduce. It withdraws its games when it stops.
///
/// The [module's example](super) shows one at work.
#[derive(Debug)]
pub struct Host {
    config: HostConfig,
    directory: Directory,
    links: Links,
    games: BTreeMap<u64, Hosted>,
    entries: SlotMap<EntryId, Entry>,
    by_nonce: KeyedMap<Nonce, EntryId>,
    due: Timers<EntryId>,
    pace: Bucket,
    visitors: Punches<u64>,
    random: Random,
    /// A game's tags, with the one that names its twin.
    tags: Vec<u8>,
    clock: Time,
}

/// What the application asks of a [`Host`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostCommand {
    /// Lists a game, or replaces what is listed under `key`. Repeating it costs nothing.
    Announce {
        /// The application's name for the game.
        key: u64,
        /// The port to join it on, or `None` for that of the host's own socket as the registry
        /// sees it. A plain registry can list only one game, and only one without a port.
        port: Option<u16>,
        /// All that is to be listed.
        game: Game,
    },
    /// Removes a game.
    Withdraw {
        /// The application's name for the game.
        key: u64,
    },
}

/// What a [`Host`] tells the application. Each comes when it becomes true, not at each heartbeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostEvent {
    /// A registry lists a game.
    Listed {
        /// Which game.
        key: u64,
        /// Which registry.
        registry: SocketAddr,
        /// The game's id there.
        id: u32,
    },
    /// An announcement changed nothing. The host goes on trying, unless it refused it itself.
    Refused {
        /// Which game.
        key: u64,
        /// Which registry, or `None` for the host's own [limits](HostConfig::fields).
        registry: Option<SocketAddr>,
        /// The cause.
        why: Refusal,
    },
    /// A registry ignores the extended dialect, being down or old, and now gets the plain one too.
    FellBack {
        /// Which registry.
        registry: SocketAddr,
    },
    /// A name has no address that the host can reach. The host goes on looking it up, and
    /// meanwhile uses the addresses that it had.
    Unresolved {
        /// Its index in [`HostConfig::names`].
        name: usize,
    },
    /// A browser was introduced, and datagrams pass between it and this socket.
    Met {
        /// The game that it wants.
        key: u64,
        /// Its address.
        peer: SocketAddr,
    },
}

slotmap::new_key_type! {
    struct EntryId;
}

#[derive(Debug)]
struct Hosted {
    port: Option<u16>,
    game: Game,
    entries: Vec<EntryId>,
}

/// One game at one address of a registry. Each has its own secret, so no registry can use it at another.
#[derive(Debug)]
struct Entry {
    /// `None` once withdrawn.
    key: Option<u64>,
    link: LinkId,
    secret: Secret,
    nonce: Nonce,
    revision: u32,
    /// Where it is listed, if the registry has said.
    listed_at: Option<SocketAddr>,
    /// Where the game is listed by the other family.
    twin: Option<SocketAddr>,
    /// Whether the game's tags leave room to say so, as far as is known.
    has_room_for_twin: bool,
    tries: u32,
    /// How often there was no room for it, since it was last listed.
    refusals: u8,
    challenges: Challenges,
    told: Option<HostEvent>,
}

impl Host {
    /// A host with no game yet. The seed must be secret.
    pub fn new(config: HostConfig, seed: Seed) -> Host {
        let registries = (&config.registries[..], &config.names[..]);
        let directory = Directory::new(registries, config.bound_address, &seed);
        let mut links = Links::default();
        links.set(directory.distinct());
        Host {
            directory,
            links,
            games: BTreeMap::new(),
            entries: SlotMap::with_key(),
            by_nonce: KeyedMap::with_hasher(seed.hasher()),
            due: Timers::default(),
            pace: Bucket::default(),
            visitors: Punches::new(config.max_visitors),
            random: seed.derive("secrets").random(),
            tags: Vec::new(),
            clock: Time::ZERO,
            config,
        }
    }

    /// The addresses that the name of that index in [`HostConfig::names`] now stands for.
    pub fn addresses(&self, name: usize) -> impl Iterator<Item = SocketAddr> {
        self.directory.addresses(name)
    }

    fn announce(&mut self, now: Time, key: u64, port: Option<u16>, mut game: Game) {
        game.status.truncate(short_status(&game.status).len());
        let port = port.filter(|&port| port != 0);
        let Some(hosted) = self.games.get_mut(&key) else {
            self.games.insert(key, Hosted { port, game, entries: Vec::new() });
            return self.enter(now, key);
        };
        if (hosted.port, &hosted.game) == (port, &game) {
            return;
        }
        (hosted.port, hosted.game) = (port, game);
        for &id in &hosted.entries {
            let entry = &mut self.entries[id];
            entry.has_room_for_twin = true;
            entry.revise(now, id, &mut self.due);
            let plain = &mut self.links[entry.link].plain;
            *plain = plain.map(|(sent, due)| (sent, if sent == key { now } else { due }));
        }
    }

    /// Gives a game an entry at each address where it has none.
    fn enter(&mut self, now: Time, key: u64) {
        let Some(Hosted { entries, .. }) = self.games.get_mut(&key) else { return };
        for index in 0..self.links.current().len() {
            let link = self.links.current()[index];
            if entries.iter().all(|&id| self.entries[id].link != link) {
                let entry = Entry::new(key, link, &mut self.random);
                let (nonce, id) = (entry.nonce, self.entries.insert(entry));
                self.by_nonce.insert(nonce, id);
                self.links.acquire(link);
                self.due.set(id, now);
                entries.push(id);
            }
        }
    }

    fn withdraw(&mut self, now: Time, key: u64, out: &mut Out<'_>) {
        for id in self.games.remove(&key).into_iter().flat_map(|hosted| hosted.entries) {
            self.withdraw_entry(now, id, out);
        }
    }

    fn withdraw_entry(&mut self, now: Time, id: EntryId, out: &mut Out<'_>) {
        let entry = &mut self.entries[id];
        let (key, link) = (entry.key.take(), &mut self.links[entry.link]);
        entry.tries = 0;
        self.due.set(id, now);
        if link.plain.take_if(|(sent, _)| Some(*sent) == key).is_some() {
            out.send_to(link.contact.addr, plain::Request::Quit);
        }
    }

    /// Moves the games to the addresses that the registries now have.
    fn follow_directory(&mut self, now: Time, out: &mut Out<'_>) {
        if !self.links.set(self.directory.distinct()) {
            return;
        }
        let mut left = Vec::new();
        for hosted in self.games.values_mut() {
            let has_left = |id: &mut _| !self.links.current().contains(&self.entries[*id].link);
            left.extend(hosted.entries.extract_if(.., has_left));
            // A spare address may be needed now.
            let untold = hosted.entries.iter().filter(|&&id| self.entries[id].told.is_none());
            untold.for_each(|&id| self.due.set(id, now));
        }
        left.into_iter().for_each(|id| self.withdraw_entry(now, id, out));
        for key in Vec::from_iter(self.games.keys().copied()) {
            self.enter(now, key);
            self.pair_up(now, key);
        }
    }

    /// Has each entry of a game name the address that the game has in the other family.
    fn pair_up(&mut self, now: Time, key: u64) {
        let ids = &self.games[&key].entries;
        for &id in ids {
            let listed = |&id: &EntryId| Some((self.entries[id].link, self.entries[id].listed_at?));
            let own = listed(&id);
            let twin = own.and_then(|own| self.links.twin(own, ids.iter().filter_map(listed)));
            let entry = &mut self.entries[id];
            if core::mem::replace(&mut entry.twin, twin) != twin {
                entry.revise(now, id, &mut self.due);
            }
        }
    }
}

impl Entry {
    fn new(key: u64, link: LinkId, random: &mut Random) -> Entry {
        Entry {
            key: Some(key),
            link,
            secret: random.random(),
            nonce: random.random(),
            revision: 0,
            listed_at: None,
            twin: None,
            has_room_for_twin: true,
            tries: 0,
            refusals: 0,
            challenges: Challenges::default(),
            told: None,
        }
    }

    /// Notes that what it announces has changed, and has that sent.
    fn revise(&mut self, now: Time, id: EntryId, due: &mut Timers<EntryId>) {
        (self.revision, self.tries) = (self.revision.saturating_add(1), 0);
        due.set(id, due.get(id).map_or(now, |due| due.min(now)));
    }
}

impl Machine for Host {
    type Command = HostCommand;
    type Event = HostEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        self.clock = now;
        match input {
            Input::Datagram { from, payload } => {
                if let Some(reply) = Reply::decode(payload) {
                    self.on_reply(now, from, reply, out);
                }
            }
            Input::Resolved { name, addrs } => {
                for lookup in self.directory.on_resolved(now, name, addrs) {
                    match lookup {
                        Lookup::Found => self.follow_directory(now, out),
                        Lookup::Failed(name) => out.emit(HostEvent::Unresolved { name }),
                    }
                }
            }
            Input::Timer => {
                self.directory.on_timer(now, out);
                self.visitors.on_timer(now, out);
                while self.pace.ready_at(self.config.pace, 1) <= now
                    && let Some(id) = self.due.pop_due(now)
                {
                    self.pace.charge(now, self.config.pace, 1);
                    self.send(now, id, out);
                }
            }
            Input::Stop => {
                while let Some((&key, _)) = self.games.first_key_value() {
                    self.withdraw(now, key, out);
                }
                while let Some(id) = self.due.pop_due(now) {
                    self.send(now, id, out);
                }
            }
            _ => {}
        }
    }

    fn command(&mut self, now: Time, command: HostCommand, out: &mut Out<'_>) {
        self.clock = now;
        match command {
            HostCommand::Announce { key, port, game } => match self.config.fields.check(&game) {
                Ok(()) => self.announce(now, key, port, game),
                Err(why) => out.emit(HostEvent::Refused { key, registry: None, why }),
            },
            HostCommand::Withdraw { key } => self.withdraw(now, key, out),
        }
    }

    fn deadline(&self) -> Option<Time> {
        let paced = self.due.deadline().map(|due| due.max(self.pace.ready_at(self.config.pace, 1)));
        let lookups = self.directory.deadline().filter(|_| !self.games.is_empty());
        Time::earliest([paced, lookups, self.visitors.deadline()])
    }

    fn clock(&self) -> Time {
        self.clock
    }
}
