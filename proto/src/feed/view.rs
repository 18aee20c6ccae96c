//! What a client looks at.

use super::{EntityId, Room};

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

impl View {
    pub(super) fn radius(self) -> Option<f32> {
        match self {
            View::Nothing | View::Room(_) => None,
            View::Around { radius, .. } | View::Following { radius, .. } => Some(radius),
        }
    }
}
