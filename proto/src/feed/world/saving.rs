//! A world that outlives its process.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::hash::Hasher;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::bits::Bits;
use super::effort::{ENTITY, Effort};
use super::{Entity, IDS, World};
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

/// A snapshot that is being made.
pub struct Saving {
    snapshot: Snapshot,
    hasher: SipHasher13,
    /// The entities that are still as they were at its start, and have yet to be written.
    unsaved: Bits,
}

/// What comes before the list of entities.
#[derive(Serialize, Deserialize)]
struct Header {
    first_id: EntityId,
    ids_given: u32,
    clients_admitted: u64,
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
    ///
    /// This does all of its work at once. While clients play in a large world, use
    /// [`start_saving`](Self::start_saving).
    pub fn save(&mut self, ids_ahead: u32) -> Snapshot {
        self.start_saving(ids_ahead);
        self.advance_saving(|_| true).expect("nothing cuts it short")
    }

    /// Makes the same snapshot as [`save`](Self::save) would now, over as many turns as that takes,
    /// and gives it in [`Saved`](crate::feed::ServerEvent::Saved). One still being made is dropped.
    pub fn start_saving(&mut self, ids_ahead: u32) {
        let stored_limit = *self.id_limit.get_or_insert(self.ids_given);
        let id_limit = self.ids_given.saturating_add(ids_ahead).min(IDS);
        // This may replace a snapshot that set more aside, and may do so before it is confirmed.
        self.id_limit = Some(stored_limit.min(id_limit));
        let header = Header {
            first_id: self.config.first_id,
            ids_given: id_limit,
            clients_admitted: self.clients_admitted + CLIENTS_AHEAD,
        };
        let owned = self.clients.values().flat_map(|client| &client.owned);
        let doomed = owned.filter_map(|&id| self.entity(id)).filter(|it| !it.lasts()).count();
        let (mut bytes, mut hasher, mut unsaved) =
            (MAGIC.to_vec(), SipHasher13::new(), Bits::default());
        data::append(&(FORMAT.to_le_bytes(), header, self.entities.len() - doomed), &mut bytes);
        hasher.write(&bytes);
        unsaved.fill(self.positions.len());
        self.saving = Some(Saving { snapshot: Snapshot { bytes, id_limit }, hasher, unsaved });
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
        let (header, entities) = open(bytes)?;
        if header.clients_admitted > u64::MAX / 2 {
            return Err(RestoreError::damaged(b"world", "it has no client id left"));
        }
        self.config.first_id = header.first_id;
        self.ids_given = header.ids_given.min(IDS);
        (self.id_limit, self.clients_admitted) = (Some(self.ids_given), header.clients_admitted);
        entities.iter().try_for_each(|saved| {
            self.revive(saved, templates).map_err(|why| {
                RestoreError::damaged(alloc::format!("entity {}", saved.id).as_bytes(), why)
            })
        })
    }

    /// Goes on with the snapshot while there is time, and returns it once it is whole.
    pub(in crate::feed) fn advance_saving(
        &mut self,
        has_time: impl Fn(&Effort) -> bool,
    ) -> Option<Snapshot> {
        let mut next = 0;
        while let Some(index) = self.saving.as_ref()?.unsaved.iter_from(next).next() {
            if !has_time(&self.post.effort) {
                return None;
            }
            self.write_saved(index);
            next = index + 1;
        }
        let Saving { mut snapshot, hasher, .. } = self.saving.take()?;
        snapshot.bytes.extend(hasher.finish().to_le_bytes());
        Some(snapshot)
    }

    /// Must come before any change to what a snapshot holds of an entity.
    #[inline]
    pub(super) fn preserve(&mut self, index: usize) {
        if self.saving.is_some() {
            self.write_saved(index);
        }
    }

    fn write_saved(&mut self, index: usize) {
        let Some(Saving { snapshot, hasher, unsaved }) = &mut self.saving else { return };
        let is_due = unsaved.remove(index);
        let Some(it) = self.entities.get(index).filter(|it| is_due && it.lasts()) else { return };
        let saved = Saved {
            id: it.id,
            template: it.template.id,
            pose: it.pose,
            room: it.room,
            always_visible: it.always_visible,
            values: it.values().iter().map(|it| (it.rule.id, Cow::from(&it.bytes))).collect(),
        };
        let start = snapshot.bytes.len();
        data::append(&saved, &mut snapshot.bytes);
        hasher.write(&snapshot.bytes[start..]);
        self.post.effort.spend(ENTITY + 3 * (snapshot.bytes.len() - start));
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

impl Entity {
    fn lasts(&self) -> bool {
        self.owner.is_none() || self.template.outlives_owner
    }
}

fn open(bytes: &[u8]) -> Result<(Header, Vec<Saved<'static>>), RestoreError> {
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
