//! The format of a saved world.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::entity::Entity;
use crate::engine::RestoreError;
use crate::feed::{ClientId, EntityId, Pose, Room, data};

const MAGIC: &[u8] = b"oudler feed\0";
const FORMAT: u32 = 1;

/// A [`World`](crate::feed::World) as bytes to store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    bytes: Vec<u8>,
    id_limit: u32,
}

impl Snapshot {
    /// What [`World::restore`](crate::feed::World::restore) takes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn id_limit(&self) -> u32 {
        self.id_limit
    }
}

/// What comes before the list of entities. Its counts include the ids that are set aside.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Header {
    pub first_id: EntityId,
    pub ids_given: u32,
    pub last_client: ClientId,
}

#[derive(Serialize, Deserialize)]
pub struct SavedEntity<'a> {
    pub id: EntityId,
    pub template: u32,
    pub pose: Pose,
    pub room: Room,
    pub always_visible: bool,
    pub values: Vec<(u8, Cow<'a, [u8]>)>,
}

/// A snapshot of `count` entities.
pub fn encode<'a>(
    header: Header,
    count: usize,
    entities: impl Iterator<Item = &'a Entity>,
) -> Snapshot {
    let mut bytes = MAGIC.to_vec();
    data::append(&(FORMAT.to_le_bytes(), header, count), &mut bytes);
    for entity in entities {
        let saved = SavedEntity {
            id: entity.id,
            template: entity.template.id,
            pose: entity.pose,
            room: entity.room,
            always_visible: entity.always_visible,
            values: entity.properties().map(|(rule, bytes)| (rule.id, bytes.into())).collect(),
        };
        data::append(&saved, &mut bytes);
    }
    bytes.extend(checksum(&bytes));
    Snapshot { bytes, id_limit: header.ids_given }
}

pub fn decode(bytes: &[u8]) -> Result<(Header, Vec<SavedEntity<'static>>), RestoreError> {
    let damaged = |why| RestoreError::damaged(b"world", why);
    let header = bytes.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk());
    let (&format, rest) = header.ok_or_else(|| damaged("it is not a feed's snapshot"))?;
    let found = u32::from_le_bytes(format);
    if found > FORMAT {
        return Err(RestoreError::Newer { found, known: FORMAT });
    }
    let whole = |&(_, sum): &(_, &[u8; 8])| *sum == checksum(&bytes[..bytes.len() - sum.len()]);
    let (body, _) =
        rest.split_last_chunk().filter(whole).ok_or_else(|| damaged("its checksum is wrong"))?;
    let (header, entities): (Header, _) =
        postcard::from_bytes(body).map_err(|_| damaged("it cannot be read"))?;
    if header.last_client.0 > u64::MAX / 2 {
        return Err(damaged("it has no client id left"));
    }
    Ok((header, entities))
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    SipHasher13::new().hash(bytes).to_le_bytes()
}
