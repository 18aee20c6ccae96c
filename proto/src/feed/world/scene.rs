//! Views, and the scene that clients with equal views share.

use alloc::vec::Vec;

use super::bits::Bits;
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

/// A view in a form that can be hashed.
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

    pub fn keeps(&self, position: [f32; 3]) -> bool {
        self.sphere.is_none_or(|sphere| sphere.keeps(position))
    }
}
