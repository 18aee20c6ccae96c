//! The fields that many games share, each kept once.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hasher};

use super::names::Name;
use super::shards::Shards;
use crate::engine::{Encode, KeyedHasher};
use crate::ogc::Game;
use crate::ogc::game::hash_name;
use crate::ogc::wire::extended::{Item, Kind};

#[derive(Debug)]
pub(super) struct Kinds {
    entries: Vec<Entry>,
    spare: Vec<u32>,
    index: Shards<u32>,
    hasher: KeyedHasher,
}

#[derive(Debug)]
struct Entry {
    /// Its [`Item::Kind`].
    item: Vec<u8>,
    name: Name,
    hash: u64,
    users: u32,
}

impl Kinds {
    pub fn new(hasher: KeyedHasher) -> Kinds {
        Kinds { entries: Vec::new(), spare: Vec::new(), index: Shards::new(), hasher }
    }

    /// Every kind's number is below this.
    pub fn bound(&self) -> usize {
        self.entries.len()
    }

    pub fn hash_name(&self, game: &[u8]) -> Name {
        let mut hasher = self.hasher.build_hasher();
        hash_name(game, &mut hasher);
        Name(hasher.finish())
    }

    pub fn name(&self, number: u32) -> Name {
        self.entries[number as usize].name
    }

    pub fn item(&self, number: u32) -> &[u8] {
        &self.entries[number as usize].item
    }

    pub fn get(&self, number: u32) -> Kind<'_> {
        match Item::decode_all(self.item(number)).next() {
            Some(Item::Kind(kind)) => kind,
            _ => unreachable!("a kind is stored as its item"),
        }
    }

    pub fn describes(&self, number: u32, game: &Game<&[u8]>) -> bool {
        self.get(number) == kind_of(game, number)
    }

    /// The number of a game's kind, which is kept until it is released.
    pub fn acquire(&mut self, game: &Game<&[u8]>) -> u32 {
        let hash = self.hasher.hash_one((game.game, game.version, game.net_type));
        let found = self.index.find(hash, |&number| self.describes(number, game)).copied();
        let number = found.unwrap_or_else(|| self.add(game, hash));
        self.entries[number as usize].users += 1;
        number
    }

    pub fn release(&mut self, number: u32) {
        let entry = &mut self.entries[number as usize];
        entry.users -= 1;
        if entry.users == 0 {
            self.index.remove(entry.hash, |&other| other == number);
            self.spare.push(number);
        }
    }

    fn add(&mut self, game: &Game<&[u8]>, hash: u64) -> u32 {
        let name = self.hash_name(game.game);
        let number = self.spare.pop().unwrap_or_else(|| {
            self.entries.push(Entry { item: Vec::new(), name, hash, users: 0 });
            self.entries.len() as u32 - 1
        });
        let entry = &mut self.entries[number as usize];
        (entry.name, entry.hash) = (name, hash);
        entry.item.clear();
        Item::Kind(kind_of(game, number)).encode(&mut entry.item);
        self.index.insert(hash, number, |&other| self.entries[other as usize].hash);
        number
    }
}

fn kind_of<'a>(game: &Game<&'a [u8]>, number: u32) -> Kind<'a> {
    Kind { number, game: game.game, version: game.version, net_type: game.net_type }
}
