//! What a game does to entities: making, moving and destroying them.

use core::mem;

use super::effort::ENTITY;
use super::{Entity, IDS, World, WorldError};
use crate::feed::{EntityId, Pose, Room, Template};

impl World {
    /// An entity, unless it is gone.
    #[inline]
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.index(id).ok().map(|index| &self.entities[index])
    }

    /// All entities, in a repeatable order.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = &Entity> {
        self.entities.iter().map(|(_, entity)| entity)
    }

    /// Creates an entity in room 0, owned by the server.
    pub fn spawn(
        &mut self,
        template: &'static Template,
        pose: Pose,
    ) -> Result<EntityId, WorldError> {
        if self.ids_given == IDS {
            return Err(WorldError::Full);
        }
        if self.id_limit.is_some_and(|limit| self.ids_given >= limit) {
            return Err(WorldError::Unsaved);
        }
        let first = self.config.first_id.0.clamp(1, IDS);
        let id = EntityId((first - 1 + self.ids_given) % IDS + 1);
        self.create(id, template, pose)?;
        self.ids_given += 1;
        Ok(id)
    }

    /// Destroys an entity, and returns whether there was one.
    pub fn destroy(&mut self, id: EntityId) -> bool {
        let Ok(index) = self.index(id) else { return false };
        self.preserve(index);
        if self.entities[index].followed {
            self.anchor_followers(id);
        }
        self.withdraw(index);
        self.by_id.remove(&id);
        if let Some(owner) = self.entities.remove(index).owner {
            self.client_mut(owner).owned.remove(&id);
        }
        true
    }

    /// Moves an entity. An owner that steers it is corrected.
    #[inline]
    pub fn set_pose(&mut self, id: EntityId, pose: Pose) -> Result<(), WorldError> {
        self.update_pose(id, |_| pose)
    }

    /// Moves an entity to a pose that depends on its present one.
    #[inline]
    pub fn update_pose(
        &mut self,
        id: EntityId,
        update: impl FnOnce(Pose) -> Pose,
    ) -> Result<(), WorldError> {
        let index = self.index(id)?;
        let from = self.entities[index].pose;
        let pose = update(from);
        self.check_bounds(pose.position)?;
        if self.put(index, pose) && self.entities[index].owner.is_some() {
            self.entities[index].note_mover(from, false);
            self.correct_prediction(index);
        }
        Ok(())
    }

    /// Takes an entity to another room, with the views that follow it.
    pub fn set_room(&mut self, id: EntityId, room: Room) -> Result<(), WorldError> {
        let index = self.index(id)?;
        if self.entities[index].room != room {
            self.preserve(index);
            self.withdraw(index);
            self.entities[index].room = room;
            self.fresh.push(index);
            self.bring_followers(index);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn index(&self, id: EntityId) -> Result<usize, WorldError> {
        self.by_id.get(&id).map(|&index| index as usize).ok_or(WorldError::Gone)
    }

    #[inline]
    pub(in crate::feed) fn check_bounds(&self, position: [f32; 3]) -> Result<(), WorldError> {
        let bounds = self.config.bounds.min(f32::MAX);
        let inside = position.iter().all(|value| value.abs() <= bounds);
        inside.then_some(()).ok_or(WorldError::OutOfBounds)
    }

    pub(super) fn create(
        &mut self,
        id: EntityId,
        template: &'static Template,
        pose: Pose,
    ) -> Result<usize, WorldError> {
        self.check_bounds(pose.position)?;
        if self.entities.len() >= self.config.max_entities {
            return Err(WorldError::Full);
        }
        self.post.effort.spend(3 * ENTITY);
        self.preserve(self.entities.vacant_key());
        let index = self.entities.insert(Entity::new(id, template, pose));
        if index == self.positions.len() {
            self.positions.push(pose.position);
            self.codes.grow();
        }
        self.by_id.insert(id, index as u32);
        self.fresh.push(index);
        Ok(index)
    }

    /// Returns whether that is a move.
    #[inline]
    pub(super) fn put(&mut self, index: usize, pose: Pose) -> bool {
        if self.entities[index].pose == pose {
            return false;
        }
        self.preserve(index);
        if self.due.contains(index) {
            self.publish_early(index);
        }
        let entity = &mut self.entities[index];
        entity.pose = pose;
        if entity.fresh {
            self.bring_followers(index);
        } else if !mem::replace(&mut entity.moved, true) {
            self.moved.insert(index);
        }
        true
    }
}
