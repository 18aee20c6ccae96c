//! One entity on the server.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use tinyvec::TinyVec;

use super::grid::Spot;
use crate::engine::Time;
use crate::feed::buckets::Buckets;
use crate::feed::trail::Trail;
use crate::feed::{Audience, ClientId, Data, EntityId, Pose, Property, Room, Rule, Template};

/// An entity as its [`World`](super::World) has it.
pub struct Entity {
    pub(super) id: EntityId,
    pub(super) template: &'static Template,
    pub(super) pose: Pose,
    /// Its pose at the last tick: what views go by, and the baseline of the next delta.
    pub(super) published: Pose,
    pub(super) room: Room,
    pub(super) spot: Spot,
    /// Nobody can see it before the end of the turn, so the game may still hide it or dress it.
    pub(super) fresh: bool,
    /// It has moved since the last tick.
    pub(super) moved: bool,
    /// Its pose is the one that its owner asked for, who need not be told.
    pub(super) steered: bool,
    /// The same of its published pose, once it has `moved` on from there.
    pub(super) was_steered: bool,
    pub(super) always_visible: bool,
    /// A view may be following it.
    pub(super) followed: bool,
    pub(super) owner: Option<ClientId>,
    /// The scenes that hold it, in order.
    pub(super) watchers: TinyVec<[Watcher; 6]>,
    pub(super) details: Option<Box<Details>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Watcher {
    pub scene: u32,
    pub slot: u32,
}

/// What most entities of a large world do without.
#[derive(Default)]
pub struct Details {
    pub values: Vec<Value>,
    /// In order.
    pub hidden_from: Vec<ClientId>,
    /// What is left of its owner's rates, by RPC.
    pub buckets: Buckets<u8>,
    /// The time up to which its steps have been paid for, under a speed limit.
    pub run_until: Time,
    pub trail: Trail,
}

pub struct Value {
    pub rule: &'static Rule,
    pub bytes: Vec<u8>,
    pub changed: bool,
}

impl Entity {
    pub(super) fn new(id: EntityId, template: &'static Template, pose: Pose) -> Entity {
        Entity {
            id,
            template,
            pose,
            published: pose,
            room: Room::default(),
            spot: Spot::default(),
            fresh: true,
            moved: false,
            steered: false,
            was_steered: false,
            always_visible: false,
            followed: false,
            owner: None,
            watchers: TinyVec::new(),
            details: None,
        }
    }

    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// What kind of entity it is.
    pub fn template(&self) -> &'static Template {
        self.template
    }

    /// Where it is.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// Where clients drew it at `time`, such as a [call's](crate::feed::Call::seen), if it is
    /// [rewindable](Template::rewindable). Otherwise, where it stood at the last tick.
    pub fn pose_at(&self, time: Time) -> Pose {
        self.details.as_ref().and_then(|details| details.trail.at(time)).unwrap_or(self.published)
    }

    /// Its room.
    pub fn room(&self) -> Room {
        self.room
    }

    /// Its owner, unless that is the server.
    pub fn owner(&self) -> Option<ClientId> {
        self.owner
    }

    /// A property's value, if that belongs to its template and has been set.
    pub fn get<T: Data + ?Sized>(&self, property: Property<T>) -> Option<T::Value<'_>> {
        let id = self.template.declared(&property.rule())?.id;
        T::read(&self.values().iter().find(|value| value.rule.id == id)?.bytes)
    }

    pub(super) fn values(&self) -> &[Value] {
        self.details.as_ref().map_or(&[], |details| &details.values)
    }

    pub(super) fn details(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    pub(super) fn is_hidden_from(&self, client: ClientId) -> bool {
        self.details.as_ref().is_some_and(|it| it.hidden_from.binary_search(&client).is_ok())
    }

    /// The owner, if that need not be told of `pose` because it chose that or a later one.
    pub(super) fn steerer(&self, pose: Pose) -> Option<ClientId> {
        let is_own =
            |_: &ClientId| self.steered || self.was_steered && self.moved && pose == self.published;
        self.owner.filter(is_own)
    }

    /// Notes whether its owner chose the move that it has just made `from` a pose.
    pub(super) fn note_mover(&mut self, from: Pose, steered: bool) {
        if from == self.published {
            self.was_steered = self.steered;
        }
        self.steered = steered;
    }

    pub(super) fn shows(&self, value: &Value, client: ClientId) -> bool {
        value.rule.audience != Audience::Owner || self.owner == Some(client)
    }

    /// Its place among the watchers, or where it would go.
    pub(super) fn watcher(&self, scene: usize) -> Result<usize, usize> {
        self.watchers.binary_search_by_key(&scene, |watcher| watcher.scene as usize)
    }

    pub(super) fn slot_in(&self, scene: usize) -> Option<usize> {
        self.watcher(scene).ok().map(|at| self.watchers[at].slot as usize)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Entity { id, template, pose, room, owner, .. } = self;
        f.debug_struct("Entity")
            .field("id", id)
            .field("template", &template.id)
            .field("pose", pose)
            .field("room", room)
            .field("owner", owner)
            .finish_non_exhaustive()
    }
}
