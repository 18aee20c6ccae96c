//! Views, and the scene that clients with equal views share.

use alloc::vec::Vec;

use super::Entity;
use super::bits::Bits;
use super::search::Search;
use crate::feed::pose::distance_squared;
use crate::feed::{EntityId, Room};

/// What a client may see. Clients whose views are equal share the work of encoding.
///
/// With a radius, an entity comes into view within that distance, and leaves it only
/// [a margin](crate::feed::ServerConfig::view_margin) further out. Distances are those of the last
/// tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// No entity.
    Nothing,
    /// All of a room.
    Room(Room),
    /// What is near a position.
    Around {
        /// The room.
        room: Room,
        /// The centre.
        position: [f32; 3],
        /// How far it reaches.
        radius: f32,
    },
    /// What is near an entity, in that entity's room. If it is destroyed, the view stays put.
    Following {
        /// The centre.
        entity: EntityId,
        /// How far it reaches.
        radius: f32,
    },
}

/// A view in a form that can be ordered.
pub type ViewKey = (u8, u32, [u32; 3], u32);

impl View {
    pub(super) fn key(self) -> ViewKey {
        match self {
            View::Nothing => (0, 0, [0; 3], 0),
            View::Room(room) => (1, room.0, [0; 3], 0),
            View::Around { room, position, radius } => {
                (2, room.0, position.map(f32::to_bits), radius.to_bits())
            }
            View::Following { entity, radius } => (3, entity.0, [0; 3], radius.to_bits()),
        }
    }

    /// The first and the last key that a view which follows `entity` can have.
    pub(super) fn keys_following(entity: EntityId) -> (ViewKey, ViewKey) {
        let key = |bits| View::Following { entity, radius: f32::from_bits(bits) }.key();
        (key(0), key(u32::MAX))
    }

    pub(super) fn radius(self) -> Option<f32> {
        match self {
            View::Nothing | View::Room(_) => None,
            View::Around { radius, .. } | View::Following { radius, .. } => Some(radius),
        }
    }
}

pub struct Scene {
    pub view: View,
    pub room: Room,
    /// None for a whole room.
    pub sphere: Option<Sphere>,
    /// How much further from the centre every member may get before one can be out of view.
    pub slack: f32,
    pub links: Vec<usize>,
    /// The entity in each slot that is `filled`.
    pub members: Vec<u32>,
    pub filled: Bits,
    free: Vec<usize>,
    /// The slots that moved at this tick, until it has been served.
    pub moved: Bits,
    pub unserved: bool,
    /// It has found who came and went at this tick, which must be done only once.
    pub patrolled: bool,
    /// How many of its links, which are the first, have had this tick meanwhile.
    pub served: usize,
    pub search: Option<Search>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub centre: [f32; 3],
    pub radius: f32,
    /// With the margin.
    pub outer_radius: f32,
}

impl Sphere {
    #[inline]
    pub fn admits(&self, position: [f32; 3]) -> bool {
        distance_squared(self.centre, position) <= self.radius * self.radius
    }

    #[inline]
    pub fn keeps(&self, position: [f32; 3]) -> bool {
        distance_squared(self.centre, position) <= self.outer_radius * self.outer_radius
    }
}

impl Scene {
    pub fn new(view: View, room: Room, sphere: Option<Sphere>) -> Scene {
        Scene {
            view,
            room,
            sphere,
            slack: 0.0,
            links: Vec::new(),
            members: Vec::new(),
            filled: Bits::default(),
            free: Vec::new(),
            moved: Bits::default(),
            unserved: false,
            patrolled: false,
            served: 0,
            search: None,
        }
    }

    pub fn seat(&mut self, entity: usize) -> usize {
        let slot = self.free.pop().unwrap_or(self.members.len());
        self.members.resize(self.members.len().max(slot + 1), 0);
        self.members[slot] = entity as u32;
        self.filled.insert(slot);
        slot
    }

    pub fn vacate(&mut self, slot: usize) {
        self.filled.remove(slot);
        self.moved.remove(slot);
        self.free.push(slot);
    }

    #[inline]
    pub fn member(&self, slot: usize) -> usize {
        self.members[slot] as usize
    }

    /// Removes the link at `place`, and returns the places that others have been moved to.
    pub fn remove_link(&mut self, place: usize) -> impl Iterator<Item = usize> + use<> {
        let mut hole = place;
        if place < self.served {
            self.served -= 1;
            hole = self.served;
            self.links.swap(place, hole);
        }
        self.links.swap_remove(hole);
        let len = self.links.len();
        [place, hole].into_iter().filter(move |&place| place < len)
    }

    /// Whether an entity is in its view.
    #[inline]
    pub fn wants(&self, entity: &Entity) -> bool {
        let near = self.sphere.is_none_or(|sphere| sphere.admits(entity.published.position));
        (near || entity.always_visible) && entity.room == self.room && !entity.fresh
    }

    pub fn keeps(&self, position: [f32; 3]) -> bool {
        self.sphere.is_none_or(|sphere| sphere.keeps(position))
    }
}
