//! The store: what has been written, and what a crash would lose.

use std::collections::VecDeque;

use oudler_proto::engine::{Save, Stored};

#[derive(Default)]
pub struct Disk {
    pub health: Health,
    stores: [Stored; 2],
    backlog: VecDeque<(Part, Save)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Health {
    #[default]
    Sound,
    /// Writes fail.
    Full,
    /// Writes wait.
    Hung,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Registry,
    Tarot,
}

impl Disk {
    pub fn stored(&self, part: Part) -> &Stored {
        &self.stores[part as usize]
    }

    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    pub fn push(&mut self, part: Part, save: Save) {
        self.backlog.push_back((part, save));
    }

    /// Deals with the oldest save, and says whether it was written.
    pub fn write(&mut self) -> Option<(Part, Save, bool)> {
        let (part, save) = self.backlog.pop_front_if(|_| self.health != Health::Hung)?;
        let written = self.health == Health::Sound;
        if written {
            self.stores[part as usize].apply(&save);
        }
        Some((part, save, written))
    }

    pub fn forget_backlog(&mut self) {
        self.backlog.clear();
    }
}
