//! The client that announces games.

mod exchange;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::net::SocketAddr;

use rand::RngExt;
use slotmap::SlotMap;

use super::contact::{Challenges, Contact};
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
    registries: Vec<Link>,
    games: BTreeMap<u64, Hosted>,
    entries: SlotMap<EntryId, Entry>,
    by_nonce: KeyedMap<Nonce, EntryId>,
    due: Timers<EntryId>,
    pace: Bucket,
    visitors: Punches<u64>,
    random: Random,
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
struct Link {
    contact: Contact,
    /// The game that was sent in the plain dialect, and when to send it again.
    plain: Option<(u64, Time)>,
}

#[derive(Debug)]
struct Hosted {
    port: Option<u16>,
    game: Game,
    revision: u32,
    entries: Vec<EntryId>,
}

/// One game in one registry. Each has its own secret, so no registry can use it at another.
#[derive(Debug)]
struct Entry {
    /// `None` once withdrawn.
    key: Option<u64>,
    registry: usize,
    secret: Secret,
    nonce: Nonce,
    tries: u32,
    challenges: Challenges,
    told: Option<HostEvent>,
}

impl Host {
    /// A host with no game yet. The seed must be secret.
    pub fn new(config: HostConfig, seed: Seed) -> Host {
        let link = |contact| Link { contact, plain: None };
        Host {
            registries: Contact::each(&config.registries).map(link).collect(),
            games: BTreeMap::new(),
            entries: SlotMap::with_key(),
            by_nonce: KeyedMap::with_hasher(seed.hasher()),
            due: Timers::default(),
            pace: Bucket::default(),
            visitors: Punches::new(config.max_visitors),
            random: seed.derive("secrets").random(),
            config,
        }
    }

    fn announce(&mut self, now: Time, key: u64, port: Option<u16>, mut game: Game) {
        game.status.truncate(short_status(&game.status).len());
        let port = port.filter(|&port| port != 0);
        match self.games.get_mut(&key) {
            Some(hosted) if (hosted.port, &hosted.game) == (port, &game) => return,
            Some(hosted) => {
                hosted.revision = hosted.revision.saturating_add(1);
                (hosted.port, hosted.game) = (port, game);
            }
            None => {
                let entries = (0..self.registries.len()).map(|it| self.enter(key, it)).collect();
                self.games.insert(key, Hosted { port, game, revision: 0, entries });
            }
        }
        for &id in &self.games[&key].entries {
            let entry = &mut self.entries[id];
            entry.tries = 0;
            self.due.set(id, self.due.get(id).map_or(now, |due| due.min(now)));
            let plain = &mut self.registries[entry.registry].plain;
            *plain = plain.map(|(sent, due)| (sent, if sent == key { now } else { due }));
        }
    }

    fn enter(&mut self, key: u64, registry: usize) -> EntryId {
        let (key, secret, nonce) = (Some(key), self.random.random(), self.random.random());
        let entry = Entry {
            key,
            registry,
            secret,
            nonce,
            tries: 0,
            challenges: Challenges::default(),
            told: None,
        };
        let id = self.entries.insert(entry);
        self.by_nonce.insert(nonce, id);
        id
    }

    fn withdraw(&mut self, now: Time, key: u64, out: &mut Out<'_>) {
        for id in self.games.remove(&key).into_iter().flat_map(|hosted| hosted.entries) {
            let entry = &mut self.entries[id];
            (entry.key, entry.tries) = (None, 0);
            self.due.set(id, now);
            let link = &mut self.registries[entry.registry];
            if link.plain.take_if(|(sent, _)| *sent == key).is_some() {
                out.send_to(link.contact.addr, plain::Request::Quit);
            }
        }
    }
}

impl Machine for Host {
    type Command = HostCommand;
    type Event = HostEvent;

    fn handle(&mut self, now: Time, input: Input<'_>, out: &mut Out<'_>) {
        match input {
            Input::Datagram { from, payload } => {
                if let Some((reply, _)) = Reply::decode(payload) {
                    self.on_reply(now, from, reply, out);
                }
            }
            Input::Timer => {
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
        Time::earliest([paced, self.visitors.deadline()])
    }
}
