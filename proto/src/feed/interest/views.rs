//! The group of each distinct view.

use alloc::collections::BTreeMap;

use crate::feed::index::GroupIndex;
use crate::feed::{EntityId, Room, View};

#[derive(Default)]
pub struct Views(BTreeMap<Key, GroupIndex>);

/// A view with its floats as bits, so that it can be ordered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Nothing,
    Room(Room),
    Around(Room, [u32; 3], u32),
    Following(EntityId, u32),
}

impl Views {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, view: View) -> Option<GroupIndex> {
        self.0.get(&key(view)).copied()
    }

    pub fn insert(&mut self, view: View, group: GroupIndex) {
        self.0.insert(key(view), group);
    }

    pub fn remove(&mut self, view: View) {
        self.0.remove(&key(view));
    }

    pub fn following(&self, entity: EntityId) -> impl Iterator<Item = GroupIndex> {
        let radii = Key::Following(entity, 0)..=Key::Following(entity, u32::MAX);
        self.0.range(radii).map(|(_, &group)| group)
    }
}

fn key(view: View) -> Key {
    match view {
        View::Nothing => Key::Nothing,
        View::Room(room) => Key::Room(room),
        View::Around { room, position, radius } => {
            Key::Around(room, position.map(f32::to_bits), radius.to_bits())
        }
        View::Following { entity, radius } => Key::Following(entity, radius.to_bits()),
    }
}
