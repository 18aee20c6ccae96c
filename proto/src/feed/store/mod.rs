//! The store: entities, their state and its history.
//!
//! It notes what is new, what has moved and which properties have changed, for the layers above to
//! take. To it, an owner is only an id.

mod entity;
mod ids;
mod snapshot;

use alloc::borrow::ToOwned;
use alloc::collections::{BTreeSet, VecDeque};
use core::{mem, ops};

use self::entity::Value;
pub use self::entity::{Entity, OwnerLimits};
use self::ids::IdAllocator;
pub use self::snapshot::Snapshot;
use super::history::Retention;
use super::id::IdMap;
use super::index::{Arena, EntityIndex, IndexSet};
use super::schema::Kind;
use super::{ClientId, EntityId, Pose, Room, Rule, ServerConfig, Template, WorldError};
use crate::engine::{RestoreError, Time};

pub struct Store {
    entities: Arena<EntityIndex, Entity>,
    by_id: IdMap<EntityId, EntityIndex>,
    by_owner: BTreeSet<(ClientId, EntityId)>,
    ids: IdAllocator,

    /// The entities that have moved since the last tick.
    moved: IndexSet<EntityIndex>,
    // These two may name an entity twice, or one that has gone. Its own flags decide.
    fresh: VecDeque<EntityIndex>,
    changed: VecDeque<EntityIndex>,

    max_entities: usize,
    bounds: f32,
    retention: Retention,
}

impl Store {
    pub fn new(config: &ServerConfig) -> Store {
        let (tick, span) = (config.tick.into(), config.rewind.into());
        Store {
            entities: Arena::new(),
            by_id: IdMap::default(),
            by_owner: BTreeSet::new(),
            ids: IdAllocator::new(config.first_id),
            moved: IndexSet::default(),
            fresh: VecDeque::new(),
            changed: VecDeque::new(),
            max_entities: config.max_entities,
            bounds: config.bounds.min(f32::MAX),
            retention: Retention { tick, span, min_spacing: Time::ZERO },
        }
    }

    #[inline]
    pub fn find(&self, id: EntityId) -> Result<EntityIndex, WorldError> {
        self.by_id.get(&id).copied().ok_or(WorldError::Gone)
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        self.find(id).ok().map(|index| &self[index])
    }

    pub fn entities(&self) -> impl ExactSizeIterator<Item = &Entity> {
        self.entities.values()
    }

    pub fn owned_by(&self, owner: ClientId) -> impl Iterator<Item = EntityId> {
        let from = self.by_owner.range((owner, EntityId(0))..);
        from.take_while(move |&&(other, _)| other == owner).map(|&(_, id)| id)
    }

    #[inline]
    pub fn check_bounds(&self, position: [f32; 3]) -> Result<(), WorldError> {
        let inside = position.iter().all(|value| value.abs() <= self.bounds);
        inside.then_some(()).ok_or(WorldError::OutOfBounds)
    }

    pub fn spawn(
        &mut self,
        template: &'static Template,
        pose: Pose,
    ) -> Result<EntityId, WorldError> {
        let id = self.ids.peek()?;
        self.insert(Entity::new(id, template, pose))?;
        self.ids.advance();
        Ok(id)
    }

    pub fn remove(&mut self, index: EntityIndex) {
        self.set_owner(index, None);
        self.moved.remove(index);
        self.by_id.remove(&self.entities.remove(index).id);
    }

    /// Moves an entity, `steered` if its owner chose that pose. Returns whether the pose is new.
    #[inline]
    pub fn set_pose(&mut self, index: EntityIndex, pose: Pose, steered: bool) -> bool {
        let entity = &mut self.entities[index];
        if entity.pose == pose {
            return false;
        }
        (entity.pose, entity.steered) = (pose, steered);
        if !entity.fresh {
            self.moved.insert(index);
        }
        true
    }

    /// Notes that an entity's owner does not know where it is.
    pub fn overrule(&mut self, index: EntityIndex) {
        let entity = &mut self.entities[index];
        (entity.steered, entity.published_steered) = (false, false);
    }

    /// Takes an entity to another room, where it is fresh again and has no past.
    pub fn set_room(&mut self, index: EntityIndex, room: Room) {
        let entity = &mut self.entities[index];
        entity.room = room;
        entity.details.iter_mut().for_each(|details| details.history.clear());
        self.moved.remove(index);
        if !mem::replace(&mut entity.fresh, true) {
            self.fresh.push_back(index);
        }
    }

    pub fn set_always_visible(&mut self, index: EntityIndex, always: bool) {
        self.entities[index].always_visible = always;
    }

    pub fn set_owner(&mut self, index: EntityIndex, owner: Option<ClientId>) {
        self.overrule(index);
        let entity = &mut self.entities[index];
        if let Some(old) = mem::replace(&mut entity.owner, owner) {
            self.by_owner.remove(&(old, entity.id));
        }
        self.by_owner.extend(owner.map(|owner| (owner, entity.id)));
    }

    pub fn set_property(&mut self, index: EntityIndex, rule: &'static Rule, data: &[u8]) {
        let entity = &mut self.entities[index];
        let values = &mut entity.details().values;
        match values.iter_mut().find(|value| value.rule.id == rule.id) {
            Some(value) if value.bytes == data => return,
            Some(value) => {
                data.clone_into(&mut value.bytes);
                value.changed = true;
            }
            None => values.push(Value { rule, bytes: data.to_vec(), changed: true }),
        }
        if !mem::replace(&mut entity.changed, true) {
            self.changed.push_back(index);
        }
    }

    pub fn owner_limits(&mut self, index: EntityIndex) -> &mut OwnerLimits {
        &mut self.entities[index].details().owner_limits
    }

    /// Whether there may be something for [`next_fresh`](Self::next_fresh) or
    /// [`next_changed`](Self::next_changed).
    pub fn has_changes(&self) -> bool {
        !self.fresh.is_empty() || !self.changed.is_empty()
    }

    /// The next entity to [`reveal`](Self::reveal).
    pub fn next_fresh(&mut self) -> Option<EntityIndex> {
        self.fresh.pop_front()
    }

    /// Publishes the first pose of an entity, and returns whether it was fresh.
    pub fn reveal(&mut self, index: EntityIndex) -> bool {
        let Some(entity) = self.entities.get_mut(index).filter(|it| it.fresh) else { return false };
        entity.publish();
        entity.fresh = false;
        true
    }

    /// The next entity to give to [`take_changes`](Self::take_changes).
    pub fn next_changed(&mut self) -> Option<EntityIndex> {
        self.changed.pop_front()
    }

    /// Visits each property of an entity that has changed since the last call.
    #[inline]
    pub fn take_changes(
        &mut self,
        index: EntityIndex,
        mut each: impl FnMut(&Entity, &Rule, &[u8]),
    ) {
        let Some(entity) = self.entities.get_mut(index).filter(|it| it.changed) else { return };
        for value in entity.values().iter().filter(|value| value.changed) {
            each(entity, value.rule, &value.bytes);
        }
        entity.details().values.iter_mut().for_each(|value| value.changed = false);
        entity.changed = false;
    }

    /// The entities that have moved since the last tick.
    pub fn moved(&self) -> &IndexSet<EntityIndex> {
        &self.moved
    }

    /// Makes the present poses those of the tick at `time`. Visits each entity that has moved, with
    /// the pose that it had at the last tick.
    #[inline]
    pub fn publish(&mut self, time: Time, mut each: impl FnMut(EntityIndex, &Entity, Pose)) {
        for index in self.moved.iter() {
            let entity = &mut self.entities[index];
            let (from, to) = (entity.publish(), entity.pose);
            if entity.template.rewindable {
                entity.details().history.record(time, [from, to], self.retention);
            }
            each(index, entity, from);
        }
        self.moved.clear();
    }

    /// The entities that would be left if their owners went, with `ids_ahead` ids set aside.
    /// `last_client` is kept for the caller, which gets it back from [`restore`](Self::restore).
    pub fn save(&mut self, ids_ahead: u32, last_client: ClientId) -> Snapshot {
        let (first_id, ids_given) = (self.ids.first(), self.ids.set_aside(ids_ahead));
        let is_lasting = |it: &&Entity| it.owner.is_none() || it.template.outlives_owner;
        let owned = self.by_owner.iter().filter_map(|&(_, id)| self.get(id));
        let count = self.entities.len() - owned.filter(|it| !is_lasting(it)).count();
        let header = snapshot::Header { first_id, ids_given, last_client };
        snapshot::encode(header, count, self.entities().filter(is_lasting))
    }

    /// Lets the ids that `snapshot` set aside be given.
    pub fn stored(&mut self, snapshot: &Snapshot) {
        self.ids.allow(snapshot.id_limit());
    }

    /// Fills a store that has given no id. Returns the snapshot's first id and last client.
    pub fn restore(
        &mut self,
        bytes: &[u8],
        templates: &[&'static Template],
    ) -> Result<(EntityId, ClientId), RestoreError> {
        assert!(self.ids.is_unused(), "only a new world is restored");
        let (header, entities) = snapshot::decode(bytes)?;
        self.ids = IdAllocator::resume(header.first_id, header.ids_given);
        for saved in &entities {
            self.restore_entity(saved, templates).map_err(|why| {
                RestoreError::damaged(alloc::format!("entity {}", saved.id).as_bytes(), why)
            })?;
        }
        Ok((header.first_id, header.last_client))
    }

    fn restore_entity(
        &mut self,
        saved: &snapshot::SavedEntity<'_>,
        templates: &[&'static Template],
    ) -> Result<(), &'static str> {
        let template = templates.iter().find(|template| template.id == saved.template);
        let template = *template.ok_or("its template is not among those given")?;
        if self.by_id.contains_key(&saved.id) {
            return Err("it is there twice");
        }
        let mut entity = Entity::new(saved.id, template, saved.pose);
        (entity.room, entity.always_visible) = (saved.room, saved.always_visible);
        let index = self.insert(entity).or(Err("it is out of bounds, or past max_entities"))?;
        for (id, value) in &saved.values {
            let rule = template.rule(Kind::Property, *id).filter(|rule| rule.accepts(value));
            let rule = rule.ok_or("a property is no longer declared as it was")?;
            self.set_property(index, rule, value);
        }
        Ok(())
    }

    fn insert(&mut self, entity: Entity) -> Result<EntityIndex, WorldError> {
        self.check_bounds(entity.pose.position)?;
        if self.entities.len() >= self.max_entities {
            return Err(WorldError::Full);
        }
        let id = entity.id;
        let index = self.entities.insert_with(|_| entity);
        self.by_id.insert(id, index);
        self.fresh.push_back(index);
        Ok(index)
    }
}

impl ops::Index<EntityIndex> for Store {
    type Output = Entity;

    #[inline]
    fn index(&self, index: EntityIndex) -> &Entity {
        &self.entities[index]
    }
}
