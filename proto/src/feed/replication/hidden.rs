//! The entities that are hidden from particular clients, whatever their views.

use alloc::vec::Vec;

use crate::feed::ClientId;
use crate::feed::id::IdMap;
use crate::feed::index::EntityIndex;

/// Each entity's list is sorted.
#[derive(Default)]
pub struct Hidden(IdMap<EntityIndex, Vec<ClientId>>);

impl Hidden {
    #[inline]
    pub fn contains(&self, entity: EntityIndex, client: ClientId) -> bool {
        self.0.get(&entity).is_some_and(|clients| clients.binary_search(&client).is_ok())
    }

    /// Returns whether that is a change.
    pub fn set(&mut self, entity: EntityIndex, client: ClientId, hidden: bool) -> bool {
        if self.contains(entity, client) == hidden {
            return false;
        }
        let clients = self.0.entry(entity).or_default();
        match clients.binary_search(&client) {
            Ok(at) => _ = clients.remove(at),
            Err(at) => clients.insert(at, client),
        }
        true
    }

    /// Drops the clients that have left from an entity's list, but only once they are most of it, so
    /// that hiding from a whole crowd stays cheap. `present` clients remain.
    pub fn prune(&mut self, entity: EntityIndex, present: usize, keep: impl Fn(ClientId) -> bool) {
        if let Some(clients) = self.0.get_mut(&entity).filter(|it| it.len() > 2 * present) {
            clients.retain(|&client| keep(client));
        }
    }

    pub fn forget(&mut self, entity: EntityIndex) {
        if !self.0.is_empty() {
            self.0.remove(&entity);
        }
    }
}
