//! One entity on a client.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;

use crate::engine::Time;
use crate::feed::history::PoseHistory;
use crate::feed::wire::Placement;
use crate::feed::{Data, EntityId, Pose, Property, Template};

/// An entity as a [`Replica`](super::Replica) has it.
#[derive(Clone, Debug)]
pub struct Remote {
    id: EntityId,
    template: u32,
    pub(super) owned: bool,
    pub(super) latest: Pose,
    pub(super) placement: Placement,
    pub(super) slot: Option<usize>,
    pub(super) history: PoseHistory,
    pub(super) predicted: Option<Pose>,
    /// In version 1, at how many more moments its pose may be echoed, and the last of them.
    pub(super) echoes: (u8, Time),
    values: Vec<(u8, Vec<u8>)>,
    /// The memory that those hold.
    pub(super) value_bytes: usize,
}

impl Remote {
    pub(super) fn new(id: EntityId, template: u32, latest: Pose) -> Remote {
        Remote {
            id,
            template,
            owned: false,
            latest,
            placement: Placement::default(),
            slot: None,
            history: PoseHistory::default(),
            predicted: None,
            echoes: (0, Time::ZERO),
            values: Vec::new(),
            value_bytes: 0,
        }
    }

    /// Its id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The number of its template.
    pub fn template(&self) -> u32 {
        self.template
    }

    /// Whether it is of that template.
    pub fn is(&self, template: &Template) -> bool {
        self.template == template.id()
    }

    /// Whether this client owns it.
    pub fn is_owned(&self) -> bool {
        self.owned
    }

    /// Its newest pose: the prediction, if this client steers it, or else the server's last word.
    pub fn pose(&self) -> Pose {
        self.predicted.unwrap_or(self.latest)
    }

    /// Where to draw it at a [view time](super::Replica::view_time).
    #[inline]
    pub fn pose_at(&self, time: Time) -> Pose {
        self.predicted.or_else(|| self.history.at(time)).unwrap_or(self.latest)
    }

    /// A property's value, if that belongs to its template and has been set.
    pub fn get<T: Data + ?Sized>(&self, property: Property<T>) -> Option<T::Value<'_>> {
        let (_, bytes) = self.properties().find(|&(id, _)| id == property.id())?;
        property.rule().belongs_to(self.template).then(|| T::read(bytes))?
    }

    /// All of its properties, as ids and bytes.
    pub fn properties(&self) -> impl Iterator<Item = (u8, &[u8])> {
        self.values.iter().map(|(id, bytes)| (*id, &bytes[..]))
    }

    /// Sets or unsets a property, and returns whether that is a change.
    pub(super) fn set(&mut self, property: u8, value: Option<&[u8]>) -> bool {
        match (self.values.binary_search_by_key(&property, |&(id, _)| id), value) {
            (Ok(at), Some(value)) if self.values[at].1 == value => return false,
            (Ok(at), Some(value)) => value.clone_into(&mut self.values[at].1),
            (Ok(at), None) => drop(self.values.remove(at)),
            (Err(at), Some(value)) => self.values.insert(at, (property, value.to_vec())),
            (Err(_), None) => return false,
        }
        let bytes = |value: &(u8, Vec<u8>)| size_of_val(value) + value.1.capacity();
        self.value_bytes = self.values.iter().map(bytes).sum();
        true
    }
}
