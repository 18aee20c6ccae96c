//! The client that announces games.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::net::SocketAddr;
use core::time::Duration;

use rand::RngExt;
use slotmap::SlotMap;

use super::contact::{Challenges, Contact, backoff};
use super::game::short_status;
use super::punch::Punches;
use super::wire::extended::{Answer, Ask, Nonce, Reply, Secret};
use super::wire::plain;
use super::{Dialect, Game, HostConfig, Refusal};
use crate::engine::{Bucket, Input, KeyedMap, Machine, Outbox, Random, Route, Seed, Time, Timers};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const WITHDRAWAL_TRIES: u32 = 16;
/// How long a withdrawn game is remembered, in case a late announcement lists it again.
const LINGER: Duration = Duration::from_secs(5);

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

    fn send(&mut self, now: Time, id: EntryId, out: &mut Out<'_>) {
        let entry = &mut self.entries[id];
        let (Link { contact, plain }, secret) =
            (&mut self.registries[entry.registry], entry.secret);
        if entry.key.is_none() && entry.tries >= WITHDRAWAL_TRIES {
            self.by_nonce.remove(&entry.nonce);
            self.entries.remove(id);
            return;
        }
        self.due.set(id, now + backoff(FIRST_RETRY, entry.tries, self.config.heartbeat));
        entry.tries = entry.tries.saturating_add(1);
        let Some(key) = entry.key else {
            return contact.ask(now, entry.nonce, Ask::Withdraw { secret }, out);
        };

        let Hosted { port, ref game, revision, .. } = self.games[&key];
        if contact.fall_back(now, self.config.fallback_after) {
            entry.told = None;
            out.emit(HostEvent::FellBack { registry: contact.addr });
        }
        if contact.dialect == Some(Dialect::Plain)
            && port.is_none()
            && plain.is_none_or(|(sent, due)| sent == key && due <= now)
        {
            *plain = Some((key, now + self.config.heartbeat / 2));
            out.send_to(contact.addr, plain::Request::Game(game.borrowed()));
        }
        let (port, game) = (port.unwrap_or(0), game.borrowed());
        contact.ask(now, entry.nonce, Ask::Announce { secret, revision, port, game }, out);
    }

    fn on_reply(&mut self, now: Time, from: Route, reply: Reply, out: &mut Out<'_>) -> Option<()> {
        if let Answer::Punch { echo } = reply.answer {
            let (key, peer) = self.visitors.on_punch(from, (reply.nonce, echo), out)?;
            out.emit(HostEvent::Met { key, peer });
            return None;
        }
        let id = *self.by_nonce.get(&reply.nonce)?;
        let entry = &mut self.entries[id];
        let contact = &mut self.registries[entry.registry].contact;
        let registry = Some(contact.addr).filter(|&addr| addr == from.remote)?;
        contact.heard();
        if let Answer::Token { token, .. } | Answer::Listed { token, .. } = reply.answer {
            contact.token = token;
        }

        let (event, wait) = match (reply.answer, entry.key) {
            (Answer::Token { .. }, _) => {
                return entry.challenges.answer_at_once().then(|| self.due.set(id, now));
            }
            (Answer::Introduction { peer, ticket }, Some(key)) => {
                self.visitors.start(now, ticket, Route { remote: peer, ..from }, key);
                return None;
            }
            (Answer::Listed { id, revision, .. }, Some(key))
                if revision == self.games[&key].revision =>
            {
                (HostEvent::Listed { key, registry, id }, self.config.heartbeat)
            }
            (Answer::Refused(why), Some(key)) => {
                let wait = self.config.heartbeat / if why == Refusal::TooFast { 16 } else { 1 };
                (HostEvent::Refused { key, registry: Some(registry), why }, wait)
            }
            (Answer::Listed { .. }, None) => {
                entry.tries = 0;
                self.due.set(id, now);
                return None;
            }
            (Answer::Withdrawn | Answer::Refused(_), None) => {
                entry.tries = WITHDRAWAL_TRIES;
                self.due.set(id, now + LINGER);
                return None;
            }
            _ => return None,
        };
        (entry.tries, entry.challenges) = (0, Challenges::default());
        self.due.set(id, now + wait);
        (entry.told.replace(event) != Some(event)).then(|| out.emit(event))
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
