//! One entity on the server.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::{fmt, mem};

use crate::engine::Time;
use crate::feed::buckets::TokenBuckets;
use crate::feed::history::PoseHistory;
use crate::feed::{ClientId, Data, EntityId, Pose, Property, Room, Rule, Template};

/// An entity as its [`World`](crate::feed::World) has it.
pub struct Entity {
    pub(super) id: EntityId,
    pub(super) template: &'static Template,
    pub(super) pose: Pose,
    published: Pose,
    pub(super) room: Room,
    pub(super) owner: Option<ClientId>,
    pub(super) always_visible: bool,
    pub(super) fresh: bool,
    /// One of its properties has changed.
    pub(super) changed: bool,
    /// Its pose is the one that its owner asked for.
    pub(super) steered: bool,
    /// The same of its published pose.
    pub(super) published_steered: bool,
    pub(super) details: Option<Box<Details>>,
}

/// What most entities of a large world do without.
#[derive(Default)]
pub struct Details {
    pub values: Vec<Value>,
    pub history: PoseHistory,
    pub owner_limits: OwnerLimits,
}

pub struct Value {
    pub rule: &'static Rule,
    pub bytes: Vec<u8>,
    pub changed: bool,
}

/// Rate limits that stay with an entity, so that handing it on does not refill them.
#[derive(Default)]
pub struct OwnerLimits {
    /// By RPC id.
    pub calls: TokenBuckets<u8>,
    /// The time up to which its steps have been paid for, under a speed limit.
    pub run_until: Time,
}

impl Entity {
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
        self.details.as_ref().and_then(|details| details.history.at(time)).unwrap_or(self.published)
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

    /// Its pose at the last tick: what views go by, and the baseline of the next delta.
    #[inline]
    pub(in crate::feed) fn published(&self) -> Pose {
        self.published
    }

    /// The centre of a view that follows it: where it was published, or where it will appear.
    pub(in crate::feed) fn viewpoint(&self) -> [f32; 3] {
        if self.fresh { self.pose.position } else { self.published.position }
    }

    /// Whether it has yet to appear in its room. Until then the game may hide it or set it up.
    #[inline]
    pub(in crate::feed) fn is_fresh(&self) -> bool {
        self.fresh
    }

    #[inline]
    pub(in crate::feed) fn is_always_visible(&self) -> bool {
        self.always_visible
    }

    /// Its owner, if that chose `pose` or a later one, and so need not be told of it.
    pub(in crate::feed) fn steerer(&self, pose: Pose) -> Option<ClientId> {
        self.owner.filter(|_| self.steered || self.published_steered && pose == self.published)
    }

    /// The properties that have been set.
    pub(in crate::feed) fn properties(&self) -> impl Iterator<Item = (&Rule, &[u8])> {
        self.values().iter().map(|value| (value.rule, &value.bytes[..]))
    }

    pub(super) fn new(id: EntityId, template: &'static Template, pose: Pose) -> Entity {
        Entity {
            id,
            template,
            pose,
            published: pose,
            room: Room::default(),
            owner: None,
            always_visible: false,
            fresh: true,
            changed: false,
            steered: false,
            published_steered: false,
            details: None,
        }
    }

    /// Makes its pose the published one, and returns the one before.
    #[inline]
    pub(super) fn publish(&mut self) -> Pose {
        self.published_steered = self.steered;
        mem::replace(&mut self.published, self.pose)
    }

    pub(super) fn values(&self) -> &[Value] {
        self.details.as_ref().map_or(&[], |details| &details.values)
    }

    pub(super) fn details(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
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
