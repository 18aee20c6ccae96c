//! A world that outlives its process.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::{IDS, World};
use crate::engine::RestoreError;
use crate::feed::schema::Kind;
use crate::feed::{EntityId, Pose, Room, Template, data};

const MAGIC: &[u8] = b"oudler feed\0";
const FORMAT: u32 = 1;
/// More clients than can join between two saves.
const CLIENTS_AHEAD: u64 = 1 << 32;

/// A [`World`] as bytes to store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    bytes: Vec<u8>,
    id_limit: u32,
}

impl Snapshot {
    /// What [`World::restore`] takes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    first_id: EntityId,
    ids_given: u32,
    clients_admitted: u64,
    entities: Vec<Saved<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    id: EntityId,
    template: u32,
    pose: Pose,
    room: Room,
    always_visible: bool,
    values: Vec<(u8, Cow<'a, [u8]>)>,
}

impl World {
    /// The entities as they would be if every client left: clients do not outlive the process.
    ///
    /// So that a crash makes no id be given twice, the snapshot sets aside `ids_ahead` ids, which a
    /// restored world skips. From its first save or restore on, a world gives only ids that a
    /// [stored](Self::stored) snapshot has set aside. At a clean stop, none need be.
    pub fn save(&mut self, ids_ahead: u32) -> Snapshot {
        let stored_limit = *self.id_limit.get_or_insert(self.ids_given);
        let id_limit = self.ids_given.saturating_add(ids_ahead).min(IDS);
        // This may replace a snapshot that set more aside, and may do so before it is confirmed.
        self.id_limit = Some(stored_limit.min(id_limit));
        let lasting = self.entities().filter(|it| it.owner.is_none() || it.template.outlives_owner);
        let entities = lasting.map(|it| Saved {
            id: it.id,
            template: it.template.id,
            pose: it.pose,
            room: it.room,
            always_visible: it.always_visible,
            values: it.values().iter().map(|it| (it.rule.id, Cow::from(&it.bytes))).collect(),
        });
        let contents = Contents {
            first_id: self.config.first_id,
            ids_given: id_limit,
            clients_admitted: self.clients_admitted + CLIENTS_AHEAD,
            entities: entities.collect(),
        };
        let mut bytes = MAGIC.to_vec();
        data::append(&(FORMAT.to_le_bytes(), contents), &mut bytes);
        bytes.extend(checksum(&bytes));
        Snapshot { bytes, id_limit }
    }

    /// Says that the latest snapshot is safely stored, so that its ids may be given.
    pub fn stored(&mut self, snapshot: &Snapshot) {
        self.id_limit = Some(snapshot.id_limit);
    }

    /// Fills a new world from a snapshot's bytes. [`save`](Self::save) it before the first spawn.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged or of a later format, or hold what `templates` or the limits do not
    /// allow. Drop the server, and leave the bytes alone.
    ///
    /// # Panics
    ///
    /// If the world has already had an entity or a client.
    pub fn restore(
        &mut self,
        bytes: &[u8],
        templates: &[&'static Template],
    ) -> Result<(), RestoreError> {
        assert!(self.ids_given == 0 && self.clients_admitted == 0, "only a new world is restored");
        let contents = open(bytes)?;
        if contents.clients_admitted > u64::MAX / 2 {
            return Err(RestoreError::damaged(b"world", "it has no client id left"));
        }
        self.config.first_id = contents.first_id;
        self.ids_given = contents.ids_given.min(IDS);
        (self.id_limit, self.clients_admitted) = (Some(self.ids_given), contents.clients_admitted);
        contents.entities.iter().try_for_each(|saved| {
            self.revive(saved, templates).map_err(|why| {
                RestoreError::damaged(alloc::format!("entity {}", saved.id).as_bytes(), why)
            })
        })
    }

    fn revive(
        &mut self,
        saved: &Saved<'_>,
        templates: &[&'static Template],
    ) -> Result<(), &'static str> {
        let template = templates.iter().find(|template| template.id == saved.template);
        let template = *template.ok_or("its template is not among those given")?;
        if self.by_id.contains_key(&saved.id) {
            return Err("it is there twice");
        }
        let index = self.create(saved.id, template, saved.pose);
        let index = index.or(Err("it is out of bounds, or past max_entities"))?;
        let entity = &mut self.entities[index];
        (entity.room, entity.always_visible) = (saved.room, saved.always_visible);
        for (id, value) in &saved.values {
            let rule = template.rule(Kind::Property, *id).filter(|rule| rule.accepts(value));
            self.store(index, rule.ok_or("a property is no longer declared as it was")?, value);
        }
        Ok(())
    }
}

fn open(bytes: &[u8]) -> Result<Contents<'static>, RestoreError> {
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
    postcard::from_bytes(body).map_err(|_| damaged("it cannot be read"))
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    SipHasher13::new().hash(bytes).to_le_bytes()
}
