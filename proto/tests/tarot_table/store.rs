//! A server with a store in memory.

use std::time::Duration;

use oudler_proto::engine::{ConnId, Restore, RestoreError, Save, Seed, Stored, Time};
use oudler_proto::tarot::{Fetch, Server, ServerConfig, ServerEvent};

use crate::rig::{Rig, config};
use crate::seats::way_back;

pub const EPOCH: Duration = Duration::from_secs(1_800_000_000);

/// A server and its store, in which alone its tables wait.
pub struct Saved {
    pub rig: Rig,
    pub stored: Stored,
    pub started: Duration,
    config: ServerConfig,
}

pub fn restore(stored: &Stored, wall: Duration) -> Result<Server, RestoreError> {
    let mut server = Server::new(config(), Seed::from_number(wall.as_secs()));
    server.restore(Time::ZERO, wall, stored).map(|()| server)
}

impl Saved {
    pub fn start(config: ServerConfig, stored: Stored, started: Duration) -> Saved {
        let mut server = Server::new(config.clone(), Seed::from_number(started.as_secs()));
        let mut indexer = server.restore_index(Time::ZERO, started, stored.format).unwrap();
        stored.records.iter().for_each(|(key, record)| indexer.add(key, record).unwrap());
        let mut saved = Saved { rig: Rig::of(server), stored, started, config };
        saved.write();
        saved
    }

    pub fn new() -> Saved {
        Saved::start(config(), Stored::default(), EPOCH)
    }

    pub fn wall(&self) -> Duration {
        self.started + (self.rig.now - Time::ZERO)
    }

    pub fn next_save(&mut self) -> Option<Save> {
        let save = |event| if let ServerEvent::Save(it) = event { Some(it) } else { None };
        let is_save = |event: &mut _| matches!(event, ServerEvent::Save(_));
        self.rig.events.extract_if(.., is_save).find_map(save)
    }

    pub fn next_fetch(&mut self) -> Option<Fetch> {
        let fetch = |event| if let ServerEvent::Fetch(it) = event { Some(it) } else { None };
        let is_fetch = |event: &mut _| matches!(event, ServerEvent::Fetch(_));
        self.rig.events.extract_if(.., is_fetch).find_map(fetch)
    }

    /// Reads and stores what the server asks for.
    pub fn write(&mut self) {
        while let Some(fetch) = self.next_fetch() {
            self.rig.command(fetch.found(&self.stored.records[fetch.key()][..]));
        }
        while let Some(save) = self.next_save() {
            self.stored.apply(&save);
            self.rig.command(save.saved(self.wall()).into());
        }
    }

    pub fn wait(&mut self, span: Duration) {
        self.rig.wait(span);
        self.write();
    }

    pub fn enter(&mut self, nick: &str, entry: &str) -> ConnId {
        let conn = self.rig.enter(nick, entry);
        self.write();
        conn
    }

    /// A solo table's player, and their way back.
    pub fn solo(&mut self, setup: &str) -> (ConnId, String) {
        let ann = self.enter("Ann", &format!("create solo {setup}"));
        (ann, way_back(&mut self.rig, ann))
    }

    pub fn crash(&self, downtime: Duration) -> Saved {
        Saved::start(self.config.clone(), self.stored.clone(), self.wall() + downtime)
    }

    pub fn stop(mut self, downtime: Duration) -> Saved {
        self.rig.engine.stop(self.rig.now);
        self.rig.settle();
        self.write();
        self.crash(downtime)
    }

    /// All that a returning player is told.
    pub fn account(&mut self, back: &str) -> (ConnId, Vec<String>) {
        let conn = self.enter("Again", back);
        (conn, self.rig.heard(conn))
    }
}
