//! Version 1, as an adapter. It has Spawn for Enter, and a Move of exact floats for each record of
//! Moves and for a Correction. It is sent none of the other packets of version 2.

use alloc::vec::Vec;

use super::members::Members;
use super::send_queue::{PacketRange, Recipient, SendQueue};
use crate::feed::index::Slot;
use crate::feed::wire::ToClient;
use crate::feed::{ClientId, Pose};

/// The bytes of a Move, framed.
pub const MOVE_BYTES: usize = 21;

/// Whether version 1 has this packet of version 2.
#[inline]
pub fn has(packet: &ToClient<'_>) -> bool {
    matches!(packet, ToClient::Destroy { .. } | ToClient::Ownership { .. } | ToClient::Rpc { .. })
}

pub fn encode_spawn(slot: Slot, members: Members<'_>, queue: &mut SendQueue) -> PacketRange {
    let (entity, pose) = (members.entity(slot), latest_pose(slot, members));
    queue.encode(ToClient::Spawn { entity: entity.id(), template: entity.template().id, pose })
}

/// The Moves of `slots`, but for those that `client` made itself.
pub fn encode_moves(
    slots: &[Slot],
    client: ClientId,
    members: Members<'_>,
    queue: &mut SendQueue,
) -> PacketRange {
    let mut range = queue.begin();
    for &slot in slots {
        let (entity, pose) = (members.entity(slot), latest_pose(slot, members));
        if entity.steerer(pose) != Some(client) {
            queue.append(&mut range, ToClient::Move { entity: entity.id(), pose });
        }
    }
    range
}

/// A group's Moves of one tick, of which each client gets all but its own.
#[derive(Default)]
pub struct SharedMoves {
    /// Who made each Move that an owner made, and its place in the queue. Sorted.
    steered: Vec<(ClientId, usize)>,
}

impl SharedMoves {
    pub fn encode(&mut self, members: Members<'_>, queue: &mut SendQueue) -> PacketRange {
        let mut range = queue.begin();
        self.steered.clear();
        for entity in members.group.moved().iter().map(|slot| members.entity(slot)) {
            let pose = entity.published();
            self.steered.extend(entity.steerer(pose).map(|client| (client, range.end)));
            queue.append(&mut range, ToClient::Move { entity: entity.id(), pose });
        }
        self.steered.sort_unstable();
        range
    }

    /// Sends the runs between a client's own Moves, of the `range` that was last encoded.
    pub fn send(
        &self,
        mut range: PacketRange,
        client: ClientId,
        to: &mut Recipient,
        queue: &mut SendQueue,
    ) {
        let own = &self.steered[self.steered.partition_point(|&(other, _)| other < client)..];
        for &(_, end) in own.iter().take_while(|&&(other, _)| other == client) {
            let bytes = (end - range.start) * MOVE_BYTES;
            queue.send(to, PacketRange { end, bytes, ..range });
            (range.start, range.bytes) = (end + 1, range.bytes - bytes - MOVE_BYTES);
        }
        queue.send(to, range);
    }
}

/// An entity's pose, unless since the last tick that has gone where the group may not see.
fn latest_pose(slot: Slot, members: Members<'_>) -> Pose {
    let entity = members.entity(slot);
    let is_visible = members.group.keeps(entity, entity.pose().position);
    if is_visible { entity.pose() } else { entity.published() }
}
